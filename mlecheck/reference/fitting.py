"""`mlecheck.fit`."""

from collections.abc import Callable, Mapping
from functools import cached_property
from numbers import Real
from typing import Any, Unpack

import numpy as np
from scipy import special

from mlecheck.core.data import Data
from mlecheck.core.entries import count_free_numbers
from mlecheck.core.keywords import DataKeywords
from mlecheck.core.model import Model
from mlecheck.errors import UsageError, unknown
from mlecheck.models.registry import get_model
from mlecheck.numerics.types import Array, Params
from mlecheck.reference.intervals import profile_intervals
from mlecheck.reference.kept import Kept
from mlecheck.reference.maximum import maximise
from mlecheck.reference.problem import pose
from mlecheck.reference.uncertainty import estimate_roots, fixed_places, standard_errors

MOST_WITH_ERRORS = 2000
MOST_WITH_PROFILES = 100


def plain(params: Params) -> Params:
    """Scalars as Python floats."""
    return {name: value if type(value) is np.ndarray and value.ndim else float(value) for name, value in params.items()}


def _require_at_most(most: int, count: int, what: str, unit: str) -> None:
    if count > most:
        raise UsageError(f"{what} for up to {most:,} {unit}, and this fit has {count:,}")


class Fit(Kept):
    """A maximum-likelihood estimate. All but `params` is computed on demand."""

    def __init__(self, model: Model, data: Data, fixed: Params, params: Params) -> None:
        super().__init__(data)
        self.model, self.fixed, self._point = model, fixed, params
        self.params = plain(params)

    @property
    def _free(self) -> int:
        return count_free_numbers(self.model, self._point, self.fixed) - self.model.unidentified(self.fixed)

    @property
    def _penalised(self) -> bool:
        return self.model.unpenalised is not self.model

    @cached_property
    @np.errstate(all="ignore")
    def loglik(self) -> float:
        return float(self.model.loglik(self.data, self._point))

    @cached_property
    @np.errstate(all="ignore")
    def _roots(self) -> Params:
        _require_at_most(MOST_WITH_ERRORS, self._free, "standard errors are computed", "free numbers")
        return estimate_roots(self.model, self.data, self.fixed, self._point)

    @property
    def stderr(self) -> Params:
        """From the observed information. 0 for what is fixed; NaN on an edge or under a penalty, which have none."""
        if self.model.standard_errors and not self.fixed:
            errors = self.model.standard_errors(self.data, **self._point)
        else:
            errors = standard_errors(self._roots)
        # A share of 0 is on an edge too, though its vector is not.
        fixed = fixed_places(self.model, self.fixed)
        return plain({name: np.where(fixed[name], 0.0, np.where(e > 0, e, np.nan)) for name, e in errors.items()})

    @property
    def vcov(self) -> Array:
        """The covariance of the parameters in order. A matrix counts as its lower triangle, row by row."""
        kinds = self.model.parameters
        rows = np.concatenate([kinds[name].entries(root) for name, root in self._roots.items()], axis=1)
        _require_at_most(MOST_WITH_ERRORS, rows.shape[1], "vcov is computed", "rows")
        return rows.T @ rows

    @property
    def aic(self) -> float:
        """Akaike's criterion, which counts the numbers that were free to vary. It is NaN under a penalty."""
        return np.nan if self._penalised else 2 * self._free - 2 * self.loglik

    @np.errstate(all="ignore")
    def interval(self, level: float = 0.95, method: str = "wald") -> dict[str, tuple[Array, Array]]:
        """A confidence interval (low, high) for each parameter, entry by entry for a vector or a matrix.

        "wald" is the estimate ± z standard errors. "profile" holds the values whose profile likelihood is
        within z² / 2 nats of the maximum, so it stays in the domain and exists on an edge of it.
        """
        if not (isinstance(level, Real) and 0 < level < 1):
            raise UsageError(f"level must be between 0 and 1, such as 0.95, not {level!r}")
        if method not in ("wald", "profile"):
            raise unknown("interval method", method, ("wald", "profile"))
        z = float(special.ndtri((1 + level) / 2))
        if method == "wald":
            errors = self.stderr
            return {name: (value - z * errors[name], value + z * errors[name]) for name, value in self.params.items()}
        if self._penalised:
            raise UsageError("a penalised likelihood has no profile intervals: they rest on the unpenalised theory")
        _require_at_most(MOST_WITH_PROFILES, self._free, "profile intervals are computed", "free numbers")
        return profile_intervals(self.model, self.data, self.fixed, self._point, z * z / 2)

    def _repr_markdown_(self) -> str:
        rows = [
            f"| `{name}{list(at) if at else ''}` | {entry:.6g} | {np.asarray(errors)[at]:.3g} |"
            for name, errors in self.stderr.items()
            for at, entry in np.ndenumerate(self.params[name])
        ]
        table = ["| Parameter | Estimate | Standard error |", "|---|--:|--:|", *rows]
        return "\n".join([*table, "", f"Log-likelihood: {self.loglik:.4f}"])

    def __repr__(self) -> str:
        return f"Fit({self.model.name!r}, params={self.params}, loglik={self.loglik})"


@np.errstate(all="ignore")
def fit(
    family: str | Model,
    x: Any,
    y: Any = None,
    *,
    fixed: Mapping[str, Any] | None = None,
    penalty: Callable[..., Any] | None = None,
    **keywords: Unpack[DataKeywords],
) -> Fit:
    """The maximum-likelihood estimate of a family's parameters.

    `fixed` holds parameters, or with `{"coef": {2: 0.0}}` single entries. With a `penalty`, which is called with
    the parameters by name, the estimate maximises ℓ - penalty, and `loglik` is that difference.

    Raises `NoMaximum` where the data has none, and `UsageError` for data that the family cannot have made.
    Both are `ValueError`s.
    """
    model = get_model(family)
    data = model.effective(model.read({"x": x, **keywords} if y is None else {"x": x, "y": y, **keywords}))
    model, held = pose(model, data, fixed, penalty)
    return Fit(model, data, held, maximise(model, data, held))
