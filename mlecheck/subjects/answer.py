"""Reading a subject's answer by name. Nothing is guessed from a position."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mlecheck.core.model import Model
from mlecheck.core.parametrisation import Parametrisation
from mlecheck.errors import UsageError, unknown
from mlecheck.numerics.types import Array, Params

REPORTED = ("loglik", "aic", "bic", "stderr", "vcov", "converged")


class Unreadable(Exception):
    """An answer in which a parameter cannot be found. The message follows "the subject"."""


@dataclass(slots=True)
class Answer:
    params: Params  # By the model's own names.
    given: Params  # By the names that the subject used, in its order. What is not a number is its `repr`.
    parametrisations: list[Parametrisation]
    loglik: Any = None
    stderr: Any = None
    vcov: Any = None
    converged: bool = True
    ignored: list[str] = field(default_factory=list)
    aic: Any = None
    bic: Any = None
    rounding: dict[str, float] = field(default_factory=dict)  # How far a typed loglik, aic or bic may have moved.

    def as_returned(self, params: Params) -> Params:
        """Any point, by the names that the subject used."""
        for parametrisation in self.parametrisations:
            params = parametrisation.write(params)
        return params


class Reader:
    """Reads the answers of one subject. `returns` names the places of a tuple, or renames keys (`mu=mean`)."""

    def __init__(self, model: Model, returns: str | Iterable[str] | Mapping[str, str] | None = None) -> None:
        self.model = model
        if isinstance(returns, Mapping):
            returns = [f"{key}={name}" for key, name in returns.items()]
        entries = [entry.strip() for entry in (returns.split(",") if isinstance(returns, str) else returns or ())]
        pairs = [entry.split("=", 1) for entry in entries if "=" in entry]
        self.renames = {key.strip(): name.strip() for key, name in pairs}
        self.places = [entry for entry in entries if "=" not in entry]
        known = [
            *model.parameters,
            *(name for parametrisation in model.parametrisations for name in parametrisation.theirs),
            *REPORTED,
        ]
        self.names = frozenset([*known, *self.renames])
        named = [name for name in (*self.places, *self.renames.values()) if name != "_"]
        for name in named:
            if name not in known:
                raise unknown(f"name in `returns` for {model.name}:", name, known)
        if len(set(named)) < len(named) or (self.places and self.renames):
            raise UsageError("`returns` either names each place once (mean,sd) or renames each key once (mu=mean)")
        if self.places and (missing := self._parametrisations(self.places)[1]):
            raise UsageError(f"`returns` leaves out {', '.join(missing)}, which {model.name} needs")

    def _parametrisations(self, present: Collection[str]) -> tuple[list[Parametrisation], list[str]]:
        """The parametrisations that these names use, and the parameters that they still lack."""
        missing, used = [name for name in self.model.parameters if name not in present], []
        for parametrisation in self.model.parametrisations:
            if set(parametrisation.ours) & set(missing) and all(name in present for name in parametrisation.theirs):
                used.append(parametrisation)
                missing = [name for name in missing if name not in parametrisation.ours]
        return used, missing

    def _how_to_name(self) -> str:
        """A bare value could be in any parametrisation, so the hint lists them all and prefers none."""
        names = list(self.model.parameters)
        choices = [names]
        for other in self.model.parametrisations:
            renamed = dict(zip(other.ours, other.theirs, strict=True))
            choices.append([renamed.get(name, name) for name in names])
        listed = " or ".join(",".join(choice) for choice in choices)
        return f"Name them in its own order, with returns= or --returns. {self.model.name} takes {listed}"

    def _by_name(self, value: Any) -> dict[str, Any]:
        if isinstance(value, dict):
            if not (self.places and 0 in value):  # A named tuple has both keys and places.
                return self._renamed(value)
            value = tuple(item for key, item in value.items() if isinstance(key, int))
        if value is None or isinstance(value, str):
            raise Unreadable(f"returned {value}, which holds no parameter")
        if not self.places:
            raise Unreadable(f"returned values with no names. {self._how_to_name()}")
        items = tuple(value) if isinstance(value, tuple) or np.ndim(value) else (value,)
        if len(self.places) == 1:
            kind = self.model.parameters.get(self.places[0]) or next(iter(self.model.parameters.values()))
            items = (value,) if kind.ndim and not (len(items) == 1 and isinstance(value, tuple)) else items
        if len(items) != len(self.places):
            raise Unreadable(
                f"returned {len(items)} values, but `returns` names {len(self.places)}. Name each place; _ skips one"
            )
        return {name: item for name, item in zip(self.places, items, strict=True) if name != "_"}

    def _renamed(self, values: dict[Any, Any]) -> dict[str, Any]:
        shadowed = {name for key, name in self.renames.items() if key in values} - self.renames.keys()
        return {self.renames.get(k, k): v for k, v in values.items() if isinstance(k, str) and k not in shadowed}

    def _errors(self, errors: Any, given: Params) -> Any:
        """`stderr` or `vcov` by our names. Labels for the entries of the only vector, such as `coef`, are dropped."""
        if not isinstance(errors, dict):
            return _masked(errors)
        named = self._renamed({k: self._renamed(v) if isinstance(v, dict) else _masked(v) for k, v in errors.items()})
        vectors = [name for name, kind in self.model.parameters.items() if kind.ndim == 1]
        if named.keys() & self.names or [np.size(given.get(name, ())) for name in vectors] != [len(named)]:
            return named
        return _array([[row.get(key) for key in named] if isinstance(row, dict) else row for row in named.values()])

    def _how_to_supply(self, missing: Sequence[str], values: dict[str, Any]) -> str:
        others = [key for key in values if key not in self.names]
        for key in others:
            # As in an optimiser's own result, whose `x` or `par` is every parameter. No renaming can help.
            is_vector = isinstance(values[key], list | np.ndarray) and np.size(_array(values[key])) > 1
            if key in ("x", "par", "params") and is_vector and missing[1:]:
                return f"Return each parameter under its own name, and not all of them in {key}"
        return f"Return it by that name, or rename a key, as in --returns {(others or ['KEY'])[0]}={missing[0]}"

    def read(self, value: Any) -> Answer:
        values = self._by_name(value)
        parametrisations, missing = self._parametrisations(values)
        if missing:
            raise Unreadable(
                f"returned no {' and no '.join(missing)}; its answer holds {', '.join(values) or 'nothing'}. "
                + self._how_to_supply(missing, values)
            )
        own = {*self.model.parameters} - {name for parametrisation in parametrisations for name in parametrisation.ours}
        own |= {name for parametrisation in parametrisations for name in parametrisation.theirs}
        given = {name: np.nan if value is None else value for name, value in values.items() if name in own}
        stderr, vcov = (self._errors(values.get(name), given) for name in ("stderr", "vcov"))
        converged = values.get("converged")
        ignored = [name for name in values if name not in own and name not in REPORTED]
        for key, errors in (("stderr", stderr), ("vcov", vcov)):
            if isinstance(errors, dict):
                ignored += [f"{key}.{name}" for name in errors if name not in own]
        return Answer(
            self._own_names(given, parametrisations),
            given,
            parametrisations,
            values.get("loglik"),
            stderr,
            vcov,
            converged is None or bool(np.all(converged)),
            ignored,
            values.get("aic"),
            values.get("bic"),
        )

    def _own_names(self, given: Params, parametrisations: list[Parametrisation]) -> Params:
        kinds = dict(self.model.parameters)
        for parametrisation in parametrisations:
            kinds |= {
                theirs: kinds[ours] for ours, theirs in zip(parametrisation.ours, parametrisation.theirs, strict=True)
            }
        params = {name: kinds[name].tidy(_array(value)) for name, value in given.items()}
        for parametrisation in parametrisations:
            try:
                params = parametrisation.read(params)
            except ValueError, IndexError:  # A wrong shape, which `answers` will name.
                params |= {
                    ours: params[theirs]
                    for ours, theirs in zip(parametrisation.ours, parametrisation.theirs, strict=True)
                }
        return {name: params[name] for name in self.model.parameters}


def _masked(errors: Any) -> Any:
    """A list of errors as an array, in which None is masked: unlike NaN, it says that none is reported."""
    if not isinstance(errors, list | tuple):
        return errors
    missing = np.equal(np.array(errors, dtype=object), np.array(None))
    values = _array(errors)
    return np.ma.array(values, mask=missing) if missing.any() and missing.shape == values.shape else values


def _array(value: Any) -> Array:
    try:
        return np.asarray(value, dtype=float)
    except TypeError, ValueError:
        return np.asarray(np.nan)
