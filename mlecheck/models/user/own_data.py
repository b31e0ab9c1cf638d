"""The data of a user's own model: one array, or a dict of arrays and numbers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.inputs import MOST_NUMBERS, numbers
from mlecheck.errors import UsageError
from mlecheck.numerics.types import Array, Params

type Value = Any  # As the user's functions see it.
type Key = str | None  # The name of one part of a value. A bare array has none.


def parts(value: Value) -> Iterator[tuple[Key, Any]]:
    return iter(value.items() if isinstance(value, dict) else [(None, value)])


def map_arrays(function: Callable[[Array], Any], value: Value) -> Value:
    """The value with a function applied to each of its arrays. Single numbers stay as they are."""
    if isinstance(value, dict):
        return {key: function(part) if isinstance(part, np.ndarray) else part for key, part in value.items()}
    return function(value) if isinstance(value, np.ndarray) else value


def copied(value: Value) -> Value:
    return map_arrays(np.ndarray.copy, value)


def lengths(value: Value) -> dict[Key, int]:
    return {key: len(part) for key, part in parts(value) if isinstance(part, np.ndarray)}


@dataclass(slots=True)
class OwnData(Data):
    """A user's data, which is `value`. `x` only lists its finite numbers, for code that asks how many there are."""

    value: Value = None
    length: int = 0  # N.
    asked: int = 0  # The n that `simulate` was given.
    by_row: tuple[Key, ...] = ()  # The arrays that have an entry for each row, if a structure was declared.
    truth: Params | None = None  # The parameters that it was simulated at.

    @classmethod
    def of(cls, value: Value, asked: int | None = None, by_row: tuple[Key, ...] = ()) -> OwnData:
        flat = np.concatenate([np.ravel(part) for _, part in parts(value)], dtype=float)
        counted = [length for key, length in lengths(value).items() if key in by_row or not by_row]
        length = max(counted, default=1)
        x = flat[np.isfinite(flat)]
        return cls(x if x.size else np.zeros(1), value=value, length=length, asked=asked or length, by_row=by_row)

    @property
    def n(self) -> int:
        return self.length

    @property
    def size(self) -> int:
        return self.asked

    def take(self, rows: Any) -> OwnData:
        picked = {key: part[rows] if key in self.by_row else part for key, part in parts(self.value)}
        taken = OwnData.of(picked.get(None, picked), None, self.by_row)
        taken.asked, taken.truth = max(round(self.asked * taken.n / self.n), 1), self.truth
        return taken


def _part(name: str, given: Any) -> Any:
    """A number, or a NumPy array of our own with the type that it came in."""
    if type(given) in (int, float, bool):
        return given
    if hasattr(given, "requires_grad"):  # A PyTorch tensor.
        given = given.detach().cpu().numpy()
    floats = numbers(name, given)
    if floats.size > MOST_NUMBERS:
        raise UsageError(f"{name} holds {floats.size:,} numbers, and the limit is {MOST_NUMBERS:,}")
    array = np.asarray(given)
    return np.array(array if array.dtype.kind in "biuf" else floats)[()]


def _label(key: Key) -> str:
    return "the data" if key is None else f"data[{key!r}]"


def from_simulator(given: Any) -> Value:
    """What `simulate` returned, with lists and tensors as NumPy arrays."""
    named = hasattr(given, "keys") and getattr(given, "ndim", 2) > 1  # A pandas Series has keys too.
    if given is None or isinstance(given, tuple) or (named and not len(given.keys())):
        kind = "nothing" if not isinstance(given, tuple) else "a tuple"
        raise UsageError(f"it must return one array, or a dict of arrays and numbers, but it returned {kind}")
    if not named:
        return _part(_label(None), given)
    if not all(isinstance(key, str) for key in given.keys()):  # noqa: SIM118
        raise UsageError("the keys of its dict must be strings")
    return {key: _part(_label(key), given[key]) for key in given.keys()}  # noqa: SIM118


def _like(name: str, given: Any, example: Any) -> Any:
    """One part of a user's data, with the type and the number of axes that the simulator gives it."""
    array, wanted = np.asarray(_part(name, given)), np.asarray(example)
    if not array.size and wanted.ndim > 1:  # JSON forgets the other axes of an empty array.
        array = array.reshape(0, *wanted.shape[1:])
    if array.ndim == wanted.ndim + 1 and array.shape[-1] == 1:
        array = array[..., 0]
    if array.ndim != wanted.ndim:
        needed = f"an array of shape such as {wanted.shape}" if wanted.ndim else "one number"
        raise UsageError(f"{name} has shape {array.shape}, where simulate gives {needed}")
    with np.errstate(invalid="ignore", over="ignore"):
        cast = array.astype(wanted.dtype)
    array = cast if np.array_equal(cast, array, equal_nan=True) else array
    return array if array.ndim else array.item()


def from_user(given: Any, example: Value) -> Value:
    """A user's data in the form of a simulated `example`. Parts that the example lacks are left out."""
    if not isinstance(example, dict):
        if isinstance(given, dict):
            raise UsageError("the data must be one array, as simulate returns, and not a dict")
        return _like(_label(None), given, example)
    needed = ", ".join(map(repr, example))
    if not hasattr(given, "keys"):
        raise UsageError(f"the data must be a dict with the keys {needed}, as simulate returns")
    if missing := [key for key in example if key not in given]:
        raise UsageError(f"the data lacks {missing[0]!r}. It needs {needed}, as simulate returns")
    return {key: _like(_label(key), given[key], part) for key, part in example.items()}
