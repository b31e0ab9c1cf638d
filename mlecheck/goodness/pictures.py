"""The pictures of a fit, chosen by the structure of its data, its support and how its values were seen."""

from collections.abc import Iterator, Sequence

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.structures import RiskSets, Series
from mlecheck.goodness import empirical, lifetimes, regressions
from mlecheck.goodness.picture import Estimate, Picture
from mlecheck.goodness.samples import MOST_COLUMNS, sample_pictures
from mlecheck.goodness.series import series_pictures
from mlecheck.numerics.types import Array

_SIMULATIONS = 20


def _named_arrays(given: object, names: Sequence[str]) -> dict[str, Array]:
    if isinstance(given, dict):
        return {name: np.ravel(values).astype(float) for name, values in given.items()}
    columns = np.asarray(given, float).reshape(len(np.atleast_1d(given)), -1).T
    return dict(zip(names, columns, strict=False))


def _against_simulations(fit: Estimate, names: Sequence[str]) -> Iterator[Picture]:
    """Where nothing is known of the data, each of its arrays is set against those that the fit simulates."""
    model, rng = fit.model, np.random.default_rng(0)
    sets = [fit.data, *(model.simulate(rng, fit.data.size, fit.params) for _ in range(_SIMULATIONS))]
    seen, *simulated = (_named_arrays(model.call_arguments(data)[model.arguments[0]], names) for data in sets)
    for name in [name for name, values in seen.items() if len(values) > 2][:MOST_COLUMNS]:
        if draws := [one[name] for one in simulated if len(one.get(name, ()))]:
            quantile = empirical.quantiles_of(np.concatenate(draws))
            yield empirical.quantile_plot("simulated", name, *empirical.masses(seen[name]), quantile)


def _pictures(fit: Estimate, names: Sequence[str], classes: Sequence[str]) -> Iterator[Picture]:
    model, data = fit.model, fit.data
    if type(data) is not Data:
        return _against_simulations(fit, names)
    if isinstance(model.structure, Series):
        return series_pictures(fit, names[0])
    if isinstance(model.structure, RiskSets):
        return lifetimes.lifetime_pictures(fit, lifetimes.proportional_hazard(fit), names[0])
    if data.y is None:
        return sample_pictures(fit, names) if model.structure.independent else _against_simulations(fit, names)
    if model.support.discrete and model.support.high < np.inf and model.structure.independent:
        return regressions.calibration(fit, names[0], classes)
    if data.censored is None and data.upper is None and data.entry is None:
        return regressions.response_pictures(fit, names[0])
    return lifetimes.lifetime_pictures(fit, lifetimes.parametric_hazard(fit), names[0])


@np.errstate(all="ignore")
def pictures(fit: Estimate, names: Sequence[str], classes: Sequence[str] = ()) -> list[Picture]:
    """`names` are the columns that are modelled, and `classes` any labels behind their codes."""
    params = {name: np.asarray(value, float)[()] for name, value in fit.params.items()}
    return list(_pictures(fit._replace(params=params), names, classes))
