"""One data set to put to a subject, with its maximum."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.core.variables import Variable
from mlecheck.errors import UsageError
from mlecheck.numerics.types import Array, Number, Params
from mlecheck.record.types import Arguments
from mlecheck.reference.fitting import plain
from mlecheck.reference.gap import tolerance
from mlecheck.reference.maximum import find_maximum

WORST_CONDITION = 1e12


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
        return arguments | {"x": self.sample.x.astype(self.dtype)} if self.retyped else arguments

    @property
    def args(self) -> tuple[Any, ...]:
        return tuple(self.arguments.values())

    @property
    def keywords(self) -> dict[str, Any]:
        """The keywords that this case uses."""
        given = self.sample.columns() | {"window": self.sample.window, "fixed": plain(self.fixed) or None}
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

    def vary(self, sample: Data, **changes: Any) -> Case | None:
        """A case like this one on other data, if that can be answered."""
        same: dict[str, Any] = {"fixed": self.fixed, "dtype": self.dtype, "hint": self.best}
        return admit(self.model, sample, **same | changes)

    def transformed(self, variable: Variable, shift: Number, factor: Number) -> Case | None:
        """This case with one of its variables at `shift + factor * values`."""
        fixed, hint = (variable.transform_params(params, shift, factor) for params in (self.fixed, self.best))
        return self.vary(variable.transform_data(self.sample, shift, factor), fixed=fixed, hint=hint, dtype=None)

    def stored(self) -> Arguments:
        return Arguments(dtype=self.dtype, **listed(self.arguments | self.keywords))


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


def admit(
    model: Model, sample: Data, fixed: Params, dtype: str | None = None, hint: Params | None = None
) -> Case | None:
    """A case, or None for data that has no maximum or that no code could answer in floating point."""
    dtype = dtype or usual_dtype(model)
    if not sample.n or not _possible(model, sample, dtype):
        return None
    data = model.effective(sample)
    best = find_maximum(model, data, fixed, [hint] if hint else [], wide=not hint)
    if best is None:
        return None
    top = float(model.loglik(data, best))
    if not np.isfinite(top) or model.condition(data, best) > WORST_CONDITION:
        return None
    if top - model.loglik(data, _rounded(model, best, fixed, dtype)) > tolerance(data) / 100:
        return None
    return Case(model, sample, data, fixed, dtype, best, top)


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
    return admit(model, sample, fixed, stored.dtype, hint)
