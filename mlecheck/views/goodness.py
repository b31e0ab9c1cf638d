"""Fits drawn against their data.

A fit's quantiles come from its own sampler, which every family has, with a fixed seed.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlecheck.families.likelihood import terms
from mlecheck.families.sample import Sample
from mlecheck.numerics.types import Array
from mlecheck.reference.fitting import Fit
from mlecheck.views import estimates
from mlecheck.views.drawing import Plot, Series
from mlecheck.views.histogram import bars, masses
from mlecheck.views.html import render

_DRAWS = 200_000
_MOST_POINTS = 400
_MOST_COLUMNS = 12


def _simulated(fit: Fit) -> Array:
    """Draws of what was observed, with a column for each dimension."""
    family, data, rng = fit.family, fit.data, np.random.default_rng(0)
    if respond := getattr(family, "respond", None):
        shares = None if data.weights is None else data.weights / data.count
        return respond(rng, data.x[rng.choice(data.n, _DRAWS, p=shares)], fit.params).y[:, None]
    draws = family.simulate(rng, (_DRAWS,), fit.params).x
    if data.window:
        draws = draws[(draws >= data.window[0]) & (draws <= data.window[1])]
    return draws if data.ndim else draws[:, None]


def _observed(data: Sample) -> tuple[Array, Array]:
    """A column for each dimension, and which rows are censored. An interval stands at its middle."""
    x = data.x if data.y is None else data.y
    censored = np.zeros(data.n, bool) if data.censored is None else data.censored
    if data.upper is not None:
        censored = censored | (data.upper == np.inf)
        x = np.where(censored, x, np.where(np.isfinite(x), x / 2 + data.upper / 2, data.upper))
    return x.reshape(data.n, -1), censored


def _density(fit: Fit, name: str, values: Array, mass: Array, draws: Array) -> Plot:
    family, discrete = fit.family, fit.family.support.discrete
    # Far values would squeeze the rest into one bar. The Q–Q plot shows them.
    first, third = values[np.searchsorted(mass.cumsum(), mass.sum() * np.array([0.25, 0.75]))]
    reach = 5 * (third - first) or np.inf
    ends = np.quantile(np.append(draws, first), [0.005, min(0.995, mass.sum())], method="inverted_cdf")
    low, high = max(min(values[0], ends[0]), first - reach), min(max(values[-1], ends[1]), third + reach)
    if fit.data.ndim:
        outline = bars(draws, np.full(len(draws), 1 / len(draws)), low, high, discrete, len(values))
        curve = outline._replace(shape="line", role="better", label=family.name)
    else:
        grid = np.linspace(low, high, 200)
        grid = np.unique(np.rint(grid)) if discrete else grid[2:]
        heights = np.exp(terms(family, Sample(grid, window=fit.data.window), fit.params))
        curve = Series("dots" if discrete else "line", "better", grid.tolist(), heights.tolist(), family.name)
    series = [bars(values, mass, low, high, discrete, len(values)), curve]
    return Plot("The fit over the data.", name, "probability" if discrete else "density", series)


def _quantiles(name: str, values: Array, mass: Array, draws: Array) -> Plot:
    places = np.unique(np.linspace(0, len(values) - 1, _MOST_POINTS).astype(int))
    levels = (mass.cumsum() - mass / 2)[places]
    # Further out, too few draws remain to give a quantile.
    sure = np.minimum(levels, 1 - levels) * len(draws) >= 10
    fitted, seen = np.quantile(draws, levels[sure], method="inverted_cdf"), values[places][sure]
    ends = [min(fitted, default=0), max(fitted, default=0)]
    series = [Series("line", "guide", ends, ends), Series("dots", "better", fitted.tolist(), seen.tolist())]
    return Plot("Q–Q plot: a good fit follows the dotted line.", "quantile of the fit", name, series)


@np.errstate(all="ignore")
def _plots(fit: Fit, names: Sequence[str]) -> list[Plot]:
    plots = []
    columns, censored = _observed(fit.data)
    for name, x, draws in zip(names[:_MOST_COLUMNS], columns.T, _simulated(fit).T, strict=False):
        values, mass = masses(x, fit.data.weights, censored)
        if len(values) > 1:
            plots.append(_density(fit, name, values, mass, draws))
        if len(values) > 2 and len(draws):
            plots.append(_quantiles(name, values, mass, draws))
    return plots


def page(document: dict[str, Any], fits: Sequence[Fit]) -> str:
    """`fits` are those that `document` describes."""
    names = document["columns"].get("y", document["columns"]["x"])
    pictures = [_plots(fit, names) for fit in fits]
    return render("fit.html", document=document, names=names, pictures=pictures, views=estimates)
