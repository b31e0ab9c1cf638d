"""`mlecheck.fit`."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from mlecheck.families.family import Family
from mlecheck.families.likelihood import loglik
from mlecheck.families.registry import get_family
from mlecheck.families.sample import Sample
from mlecheck.numerics.types import Array, Params
from mlecheck.reference.chart import Chart
from mlecheck.reference.inputs import read_fixed, read_sample
from mlecheck.reference.maximum import maximise
from mlecheck.reference.uncertainty import covariance_roots, observed_information, standard_errors


def plain(params: Params) -> Params:
    """Scalars as Python floats."""
    return {name: value if getattr(value, "ndim", 0) else float(value) for name, value in params.items()}


class Fit:
    """A maximum-likelihood estimate. All but `params` is computed when first read."""

    def __init__(self, family: Family, data: Sample, fixed: Params, params: Params) -> None:
        self.family, self.data, self.fixed, self._point = family, data, fixed, params
        self.params = plain(params)

    @cached_property
    @np.errstate(all="ignore")
    def loglik(self) -> float:
        return float(loglik(self.family, self.data, self._point))

    @cached_property
    @np.errstate(all="ignore")
    def _roots(self) -> Params:
        chart = Chart(self.family, self.data, self._point, [*self.fixed, *self.family.kinks])
        roots = covariance_roots(chart, observed_information(chart)) if chart.size else {}
        for name in self._point.keys() - chart.places.keys():
            shape = (max(chart.size, 1), *np.shape(self._point[name]))
            roots[name] = np.full(shape, 0.0 if name in self.fixed else np.nan)
        return {name: roots[name] for name in self._point}

    @property
    def stderr(self) -> Params:
        """From the observed information. 0 for a fixed parameter; NaN for one on an edge, which has none."""
        return plain(standard_errors(self._roots))

    @property
    def vcov(self) -> Array:
        """The covariance of the parameters in order. A matrix counts as its lower triangle, row by row."""
        kinds = self.family.parameters
        rows = np.concatenate([kinds[name].entries(root) for name, root in self._roots.items()], axis=1)
        return rows.T @ rows

    def __repr__(self) -> str:
        return f"Fit({self.family.name!r}, params={self.params}, loglik={self.loglik})"


@np.errstate(all="ignore")
def fit(
    family: str | Family,
    x: Any,
    y: Any = None,
    *,
    weights: Any = None,
    censored: Any = None,
    fixed: Mapping[str, Any] | None = None,
    upper: Any = None,
    window: tuple[float | None, float | None] | None = None,
) -> Fit:
    """The maximum-likelihood estimate of a family's parameters.

    Raises `NoMaximum` where the data has none, and `UsageError` for data that the family cannot have made.
    Both are `ValueError`s.
    """
    family = get_family(family)
    data = read_sample(family, x, y, weights, censored, upper, window).effective()
    held = read_fixed(family, data, fixed)
    return Fit(family, data, held, maximise(family, data, held))
