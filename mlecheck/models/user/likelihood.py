"""A user's log-likelihood of a whole data set, evaluated for a batch of points by the fastest route that it allows."""

import contextlib
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from mlecheck.core.words import described
from mlecheck.errors import UsageError
from mlecheck.models.user.autodiff import library_of
from mlecheck.models.user.batch_array import BatchArray
from mlecheck.models.user.own_data import OwnData, Value, copied, map_arrays
from mlecheck.numerics.precise import Precise
from mlecheck.numerics.types import Array, Params

# How plain code says that parameters are absurd, as a maximiser's often are: `math` raises, NumPy gives NaN.
UNDEFINED = (ArithmeticError, ValueError, AssertionError, RuntimeError)
_BLOCK = 1 << 16  # Numbers in one call: temporaries of this size stay in the cache.
_FEWEST = 4  # Points that are worth a batch.

type Route = Callable[[Value, Params], Array]  # Every parameter has the points along its first axis.


class Likelihood:
    """`function(data, **params)`, which gives ℓ or its terms. Each call gets copies, which it is free to change.

    A faster route than a call for each point is used only if it gives the same numbers on every example.
    """

    def __init__(
        self, function: Callable[..., Any], axes: Mapping[str, int], examples: Sequence[tuple[Params, OwnData]]
    ) -> None:
        self.function, self._axes, self._examples = function, axes, examples
        self.library = library_of(function, examples[0][1].value, examples[0][0])
        self.route: Route | None = None
        self.quadratic = False  # Whether its memory grows as the square of the data's size.

    def at(self, value: Value, params: Params) -> Array:
        """The terms at one point. Any error is the user's own."""
        found = (self.library or self.function)(copied(value), **copied(params))
        if found is None:
            raise TypeError("it returned None, where a number or an array is needed")
        terms = np.asarray(found).ravel()
        return np.where(terms.imag == 0, terms.real, np.nan) if terms.dtype.kind == "c" else terms.astype(float)

    def _at_or_nan(self, value: Value, params: Params) -> Array:
        try:
            return self.at(value, params)
        except UNDEFINED:
            return np.full(1, np.nan)
        except Exception as error:
            raise UsageError(f"loglik raised {error!r} at {described(params)}") from error

    def _by_point(self, value: Value, params: Params) -> Array:
        points = zip(*params.values(), strict=True)
        return _stacked([self._at_or_nan(value, dict(zip(params, point, strict=True)))[None] for point in points])

    def _traced(self, value: Value, params: Params) -> Array:
        # The points go to the last axis and come back. `np.moveaxis` would take longer than many likelihoods do.
        batches = {name: BatchArray(each.transpose(*range(1, each.ndim), 0).copy()) for name, each in params.items()}
        found = self.function(copied(value), **batches).values
        return found.transpose(-1, *range(found.ndim - 1))

    def _broadcast(self, value: Value, params: Params) -> Array:
        """For code that needs true arrays, as scipy.stats does: each parameter is a column."""
        found = np.asarray(self.function(copied(value), **{name: np.c_[column] for name, column in params.items()}))
        if found.ndim != 2 or len(found) != len(next(iter(params.values()))):
            raise ValueError("the result has no row for each point")
        return found

    def choose_route(self, loops: bool) -> None:
        """Batches would not shorten a Python loop over the data, unless a compiler unrolled it, which takes longer."""
        routes: list[Route] = [self.library.batch] if self.library else [self._traced, self._broadcast]
        points = {name: np.array([params[name] for params, _ in self._examples]) for name in self._axes}
        examples = self._examples[: 1 if self.library else None]
        for route in () if loops else routes:
            with contextlib.suppress(Exception):  # Code for one point can refuse a batch with any error.
                pairs = [(route(data.value, points), self._by_point(data.value, points)) for _, data in examples]
                if all(_same(fast.reshape(slow.shape), slow, single=bool(self.library)) for fast, slow in pairs):
                    self.route = route
                    return

    def _piece(self, value: Value, params: Params, count: int) -> Array:
        if self.route and (count >= _FEWEST or self._compiled):
            with contextlib.suppress(Exception):  # As when the points take different branches.
                return self.route(value, params).astype(float, copy=False).reshape(count, -1)
        return self._by_point(value, params)

    @property
    def _compiled(self) -> bool:
        return bool(self.route and self.library and self.library.recompiles)

    def terms(self, data: OwnData, params: Params, summed: bool = False) -> Array:
        """The terms along the last axis, for parameters with any leading axes. If `summed`, only their sum."""
        values = {name: np.asarray(params[name], dtype=float) for name in self._axes}
        leading = {name: value.shape[: value.ndim - self._axes[name]] for name, value in values.items()}
        if not any(leading.values()) and not self._compiled:
            return self._at_or_nan(data.value, {name: value[()] for name, value in values.items()})
        shapes = set(leading.values())
        batch = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
        count, columns = math.prod(batch), {}
        if not count:
            return np.zeros((*batch, 1))
        for name, value in values.items():
            shape = value.shape[len(leading[name]) :]
            full = value if leading[name] == batch else np.broadcast_to(value, batch + shape)
            columns[name] = full.reshape(count, *shape)
        length = max(_BLOCK // data.x.size ** (2 if self.quadratic else 1), 16 if self._compiled else 1)
        pieces = []
        for start in range(0, count, length):
            piece = {name: column[start : start + length] for name, column in columns.items()}
            found = self._piece(data.value, piece, min(length, count - start))
            pieces.append(found.sum(axis=-1, keepdims=True) if summed else found)
        return _stacked(pieces).reshape(*batch, -1)

    def precise(self, value: Value, params: Params) -> Precise:
        """The terms at 50 digits. Whole numbers stay as they are, since they may be indices."""
        lifted = map_arrays(lambda array: Precise(array) if array.dtype.kind == "f" else array.copy(), value)
        found = self.function(lifted, **{name: Precise(params[name]) for name in self._axes})
        if self.library or not isinstance(found, Precise):
            raise TypeError("the likelihood left high precision")
        return Precise(found.values.ravel())

    def runs_precisely(self) -> bool:
        """Whether the function accepts the high-precision array, and means the same on it."""
        params, data = self._examples[0]
        try:
            return _same(self.precise(data.value, params).rounded(), self.at(data.value, params))
        except Exception:  # It can refuse with any error.
            return False


def _same(first: Array, second: Array, single: bool = False) -> bool:
    """Whether two results differ only by rounding. Compiled code may round in `single` precision, and differently."""
    margin = 1e-5 if single else 1e-10
    return bool(np.isfinite(second).any() and np.allclose(first, second, rtol=margin, atol=margin, equal_nan=True))


def _stacked(pieces: list[Array]) -> Array:
    """Rows of terms as one array. Where the number of terms varies, as after `return -inf`, zeros fill the rest."""
    if len(pieces) == 1:
        return pieces[0]
    most = max(piece.shape[1] for piece in pieces)
    return np.concatenate([p if p.shape[1] == most else np.pad(p, [(0, 0), (0, most - p.shape[1])]) for p in pieces])
