"""One data set to put to a subject, with its maximum."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.core.variables import Variable
from mlecheck.errors import UsageError
from mlecheck.numerics.types import Array, Number, Params
from mlecheck.record.types import Arguments, Form
from mlecheck.reference.fitting import plain
from mlecheck.reference.gap import tolerance
from mlecheck.reference.maximum import find_maximum

if TYPE_CHECKING:
    from mlecheck.cases.plan import Plan

WORST_CONDITION = 1e12
# Where hard things meet, their rounding errors multiply. Such a case must leave room for an answer that is out by
# this many rounding steps, as that of any code which sums its data in order can be.
ROOM = 16
NO_MAXIMUM = "no maximum"  # The cause of a failure on such data.


@dataclass(slots=True)
class Case:
    """A subject is called as `fit(*case.args, **case.keywords)`, and `best` is the answer to match."""

    model: Model
    sample: Data  # As the subject sees it, but in float64.
    data: Data  # The part of it that bears on ℓ.
    fixed: Params
    dtype: str
    best: Params
    loglik: float  # At `best`.
    truth: Params | None = None
    altered: bool = False  # Whether values were changed in a way that the model at `truth` does not describe.
    magnitude: float = float("nan")  # Of whatever the regime varies.
    plan: Plan | None = None  # What makes it again, unless it was derived from another case.
    ingredients: tuple[str, ...] = ()  # The regimes that made it, or the case that it was derived from.
    hard: bool = False  # Whether any of those is hard or was widened, so that a refusal is honest.
    costly: bool = False  # Whether a right subject may run out of time or memory on it.
    has_maximum: bool = True  # If not, `best` is only the point that the data was made from.
    form: Form | None = None
    room: int = 0  # See `admit`. A case that is derived from this one must leave as much.

    @property
    def typical(self) -> bool:
        """Whether it is a plain draw from its regime, so that it counts towards how often a subject misses."""
        return self.truth is not None and not (self.plan and (self.plan.steered or self.plan.widened))

    @property
    def x(self) -> Array:
        return self.args[0]

    @property
    def retyped(self) -> bool:
        """Whether `x` is not of the type that subjects usually get."""
        return self.dtype != usual_dtype(self.model)

    @property
    def arguments(self) -> dict[str, Any]:
        """What the subject gets by position, under the names in its signature."""
        arguments = self.model.call_arguments(self.sample)
        if self.retyped or self.form == "by column":
            return arguments | {"x": self.sample.x.astype(self.dtype, order="F" if self.form == "by column" else "C")}
        return arguments

    @property
    def args(self) -> tuple[Any, ...]:
        return tuple(self.arguments.values())

    @property
    def keywords(self) -> dict[str, Any]:
        """The keywords that this case uses."""
        given = self.sample.columns() | {"window": self.sample.window, "fixed": plain(self.fixed) or None}
        if self.form == "integers":
            given |= {name: _as_integers(given.get(name)) for name in ("weights", "fixed")}
        return {name: value for name, value in given.items() if name in self.model.keywords and value is not None}

    def neutral(self, keyword: str) -> Any:
        """The value of a keyword that changes nothing."""
        n = self.sample.n
        values = {
            "weights": np.ones(n),
            "censored": np.zeros(n, bool),
            "upper": self.sample.response.copy(),
            "window": (-np.inf, np.inf),
            "entry": np.zeros(n),
            "offset": np.zeros(n),
            "z": np.ones((n, 1)),
            "fixed": {},
        }
        return values.get(keyword)

    @np.errstate(all="ignore")
    def gap(self, params: Mapping[str, Any]) -> float:
        """How many nats these parameters fall short of the maximum: infinitely many, outside their domain."""
        point = {name: np.asarray(params[name], dtype=float)[()] for name in self.model.parameters}
        return self.loglik - float(self.model.loglik(self.data, point)) if self.model.contains(point) else np.inf

    def vary(self, sample: Data, **changes: Any) -> Case | None:
        """A case like this one on other data, if that can be answered."""
        same: dict[str, Any] = {"fixed": self.fixed, "dtype": self.dtype, "hint": self.best, "room": self.room}
        case = admit(self.model, sample, **same | changes)
        if case is not None:
            case.ingredients, case.hard, case.costly, case.form = self.ingredients, self.hard, self.costly, self.form
        return case

    def resimulated(self, rng: Generator, size: int, **changes: Any) -> Case | None:
        """A case like this one on fresh data from its true parameters, if such data can be made and answered."""
        truth = self.truth or self.best
        try:
            sample = self.model.simulate(rng, size, truth)
        except ValueError, ArithmeticError:  # On ordinary regressors, slopes for other units can overflow a mean.
            return None
        return self.vary(sample, hint=truth, **changes)

    def transformed(self, variable: Variable, shift: Number, factor: Number) -> Case | None:
        """This case with one of its variables at `shift + factor * values`."""
        fixed, hint = (variable.transform_params(params, shift, factor) for params in (self.fixed, self.best))
        return self.vary(variable.transform_data(self.sample, shift, factor), fixed=fixed, hint=hint, dtype=None)

    def stored(self) -> Arguments:
        return Arguments(dtype=self.dtype, form=self.form, **listed(self.arguments | self.keywords))


def _as_integers(value: Any) -> Any:
    """A number, an array or a dict of them, with each that is whole as integers."""
    if isinstance(value, dict):
        return {name: _as_integers(part) for name, part in value.items()}
    if value is None or not np.all((np.abs(value) < 2**53) & (np.floor(value) == value)):
        return value
    return value.astype("int64") if np.ndim(value) else int(value)


def listed(values: dict[str, Any]) -> dict[str, Any]:
    """Arrays as lists, as the record holds them."""
    return {
        name: listed(value) if isinstance(value, dict) else value.tolist() if hasattr(value, "tolist") else value
        for name, value in values.items()
    }


def usual_dtype(model: Model) -> str:
    """The type of `x`, outside the `dtypes` regime."""
    return "int64" if model.support.discrete and model.response.column == "x" else "float64"


def _possible(model: Model, sample: Data, dtype: str) -> bool:
    """Whether the model could have made these values, and the type can hold them."""
    if not model.variables:  # Then no value was altered.
        return True
    values = sample.response
    seen = model.support.contains(values)
    if sample.upper is not None:
        seen = (seen & (values == sample.upper)) | (values < sample.upper)
    elif not max(np.abs(sample.x).max(), np.abs(values).max()) < 1e150:  # Past this, squares overflow.
        return False
    if sample.window and (values.min() < sample.window[0] or values.max() > sample.window[1]):
        return False
    if sample.entry is not None and not ((sample.entry < values) | (sample.entry == 0)).all():
        return False
    if sample.weights is not None and not sample.weights.any():
        return False
    return bool(seen.all()) and (dtype == "float64" or bool((sample.x.astype(dtype) == sample.x).all()))


def _rounded(model: Model, best: Params, fixed: Params, dtype: str) -> Params:
    """The answer as the data's float type would hold it. An end point is a data value, and stays."""
    free = {name: value for name, value in best.items() if name not in fixed and name not in model.end_points}
    if dtype == "float32":
        return best | {name: np.float32(value).astype(float) for name, value in free.items()}
    return best | {name: value * (1 - 2.0**-53) for name, value in free.items()}


def _nudged(model: Model, best: Params, fixed: Params, dtype: str, steps: int) -> Params:
    """The answer with each entry out by so many rounding steps, upwards and downwards in turn."""
    share, nudged = steps * (2.0**-24 if dtype == "float32" else 2.0**-53), dict(best)
    for name, value in best.items():
        if name not in fixed and name not in model.end_points:
            moved = value * (1 - share * (-1.0) ** np.indices(np.shape(value)).sum(axis=0))
            nudged[name] = model.parameters[name].tidy(np.asarray(moved))
    return nudged if model.contains(nudged) else best


def admit(
    model: Model,
    sample: Data,
    fixed: Params,
    dtype: str | None = None,
    hint: Params | None = None,
    room: int = 0,
    without_maximum: bool = False,
    highest: bool = False,
) -> Case | None:
    """A case, or None for data that has no maximum or that no code could answer in floating point.

    `room` is a number of rounding steps by which the answer must be free to err. If `without_maximum`, data that
    has none is a case too, with the `hint` in place of its maximum. Unless the `highest` peak is asked for, the one
    uphill from the `hint` may serve. That is a witness against any fault but a lower peak.
    """
    dtype = dtype or usual_dtype(model)
    if not sample.n or not _possible(model, sample, dtype):
        return None
    data = model.effective(sample)
    best = find_maximum(model, data, fixed, [hint] if hint else [], wide=not hint, highest=highest)
    if best is None:
        if not (without_maximum and hint):
            return None
        return Case(model, sample, data, fixed, dtype, hint, float(model.loglik(data, hint)), has_maximum=False)
    if fixed and model.unrestricted(data, best):  # A fitter that imposes the usual restrictions may refuse it.
        return None
    top = float(model.loglik(data, best))
    if not np.isfinite(top) or model.condition(data, best) > WORST_CONDITION:
        return None
    beside = [_rounded(model, best, fixed, dtype), *([_nudged(model, best, fixed, dtype, room)] if room else [])]
    # A rise counts as well as a fall: it shows that our own ℓ has too few digits to judge by.
    if any(abs(top - model.loglik(data, point)) > tolerance(data) / 100 for point in beside):
        return None
    return Case(model, sample, data, fixed, dtype, best, top, room=room)


def restore(model: Model, stored: Arguments) -> Case | None:
    """The case that `Case.stored` wrote."""
    names = [name for name in (*model.arguments, *model.keywords) if name != "fixed"]
    try:
        sample = model.read({name: getattr(stored, name) for name in names})
    except UsageError:
        return None
    fixed = {name: np.asarray(value, dtype=float)[()] for name, value in (stored.fixed or {}).items()}
    better = getattr(stored, "better", None) or {}
    hint = {name: np.asarray(value, dtype=float)[()] for name, value in better.items()}
    case = admit(model, sample, fixed, stored.dtype, hint, without_maximum=getattr(stored, "cause", "") == NO_MAXIMUM)
    if case is not None:
        case.ingredients, case.hard = tuple(getattr(stored, "ingredients", ())), bool(getattr(stored, "hard", False))
        case.form = stored.form
    return case
