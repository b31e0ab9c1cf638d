"""One data set to put to a subject, with its maximum."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mlecheck.errors import NoMaximum
from mlecheck.families.family import Family
from mlecheck.families.likelihood import loglik
from mlecheck.families.sample import COLUMNS, Sample
from mlecheck.numerics.types import Array, Params
from mlecheck.record.types import Data
from mlecheck.reference.fitting import plain
from mlecheck.reference.gap import tolerance
from mlecheck.reference.maximum import maximise

WORST_CONDITION = 1e12


@dataclass(slots=True)
class Case:
    """A subject is called as `fit(*case.args, **case.keywords)`, and `best` is the answer to match."""

    family: Family
    sample: Sample  # As the subject sees it, but in float64.
    data: Sample  # The part of it that bears on ℓ.
    fixed: Params
    dtype: str
    best: Params
    loglik: float  # At `best`.
    truth: Params | None = None
    magnitude: float = float("nan")  # Of whatever the regime varies.

    @property
    def x(self) -> Array:
        return self.sample.x.astype(self.dtype)

    @property
    def retyped(self) -> bool:
        """Whether `x` is not of the type that subjects usually get."""
        return self.dtype != usual_dtype(self.family)

    @property
    def args(self) -> tuple[Array, ...]:
        if self.sample.y is None:
            return (self.x,)
        return self.x, self.sample.y.astype("int64" if self.family.support.discrete else "float64")

    @property
    def keywords(self) -> dict[str, Any]:
        """The keywords that this case uses."""
        given = self.sample.columns() | {"window": self.sample.window, "fixed": plain(self.fixed) or None}
        return {name: value for name, value in given.items() if name not in ("x", "y") and value is not None}

    def neutral(self, keyword: str) -> Any:
        """The value of a keyword that changes nothing."""
        x, n = self.sample.x, self.sample.n
        values = {"weights": np.ones(n), "censored": np.zeros(n, bool), "upper": x.copy(), "fixed": {}}
        return values.get(keyword, (-np.inf, np.inf))

    def vary(self, sample: Sample, **changes: Any) -> "Case | None":
        """A case like this one on other data, if that can be answered."""
        same: dict[str, Any] = {"fixed": self.fixed, "dtype": self.dtype, "hint": self.best}
        return admit(self.family, sample, **same | changes)

    def transformed(self, shift: Array, factor: Array) -> "Case | None":
        """This case with its data at `shift + factor * x`."""
        family = self.family
        fixed, hint = (family.transform_params(params, shift, factor) for params in (self.fixed, self.best))
        return self.vary(family.transform_data(self.sample, shift, factor), fixed=fixed, hint=hint, dtype="float64")

    def stored(self) -> Data:
        arguments = dict(zip("xy", self.args, strict=False)) | self.keywords
        return Data(dtype=self.dtype, **listed(arguments))


def listed(values: dict[str, Any]) -> dict[str, Any]:
    """Arrays as lists, as the record holds them."""
    return {
        name: listed(value) if isinstance(value, dict) else value.tolist() if hasattr(value, "tolist") else value
        for name, value in values.items()
    }


def usual_dtype(family: Family) -> str:
    return "int64" if family.support.discrete and not family.regression else "float64"


def _possible(family: Family, sample: Sample, dtype: str) -> bool:
    """Whether the family could have made these values, and the type can hold them."""
    seen = family.support.contains(sample.x if sample.y is None else sample.y)
    if sample.upper is not None:
        seen = (seen & (sample.x == sample.upper)) | (sample.x < sample.upper)
    elif not np.abs(sample.x).max() < 1e150:  # Past this, squares overflow.
        return False
    if sample.window and (sample.x.min() < sample.window[0] or sample.x.max() > sample.window[1]):
        return False
    if sample.weights is not None and not sample.weights.any():
        return False
    return bool(seen.all()) and (dtype == "float64" or bool((sample.x.astype(dtype) == sample.x).all()))


def _rounded(family: Family, best: Params, fixed: Params, dtype: str) -> Params:
    """The answer as the data's float type would hold it. An end point is a data value, and stays."""
    free = {name: value for name, value in best.items() if name not in fixed and name not in family.end_points}
    if dtype == "float32":
        return best | {name: np.float32(value).astype(float) for name, value in free.items()}
    return best | {name: value * (1 - 2.0**-53) for name, value in free.items()}


def admit(family: Family, sample: Sample, fixed: Params, dtype: str, hint: Params | None = None) -> Case | None:
    """A case, or None for data that has no maximum or that no code could answer in floating point."""
    if not sample.n or not _possible(family, sample, dtype):
        return None
    data = sample.effective()
    try:
        best = maximise(family, data, fixed, [hint] if hint else [], wide=not hint)
    except NoMaximum:
        return None
    top = float(loglik(family, data, best))
    if not np.isfinite(top) or family.condition(data, best) > WORST_CONDITION:
        return None
    if top - loglik(family, data, _rounded(family, best, fixed, dtype)) > tolerance(data) / 100:
        return None
    return Case(family, sample, data, fixed, dtype, best, top)


def restore(family: Family, stored: Data) -> Case | None:
    """The case that `Case.stored` wrote."""
    columns = {
        name: np.asarray(values, dtype=bool if name == "censored" else float)
        for name in COLUMNS
        if (values := getattr(stored, name)) is not None
    }
    sample = Sample(ndim=columns["x"].ndim - 1, window=stored.window, **columns)
    fixed = {name: np.asarray(value, dtype=float)[()] for name, value in (stored.fixed or {}).items()}
    better = getattr(stored, "better", None) or {}
    hint = {name: np.asarray(value, dtype=float)[()] for name, value in better.items()}
    return admit(family, sample, fixed, stored.dtype, hint)
