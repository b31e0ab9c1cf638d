"""Fits drawn against their data.

A fit's quantiles come from its own sampler, which every family has, with a fixed seed.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.kinds.circle import CIRCLE, wrapped
from mlecheck.models.regression._regression import Regression
from mlecheck.numerics.types import Array
from mlecheck.reference.fitting import Fit
from mlecheck.views import estimates
from mlecheck.views.drawing import Plot, Series
from mlecheck.views.histogram import bars, masses
from mlecheck.views.html import render
from mlecheck.views.residuals import regression_plots

_DRAWS = 200_000
_MOST_POINTS = 400
_MOST_COLUMNS = 12


def _simulated(fit: Fit) -> Array:
    """Draws of what was observed, with a column for each dimension."""
    family, data, rng = fit.model, fit.data, np.random.default_rng(0)
    draws = family.simulate(rng, (_DRAWS,), fit.params).x
    if data.window:
        draws = draws[(draws >= data.window[0]) & (draws <= data.window[1])]
    return draws if data.ndim else draws[:, None]


def _observed(data: Data) -> tuple[Array, Array]:
    """A column for each dimension, and which rows are censored. An interval stands at its middle."""
    x = data.x
    censored = np.zeros(data.n, bool) if data.censored is None else data.censored
    if data.upper is not None:
        censored = censored | (data.upper == np.inf)
        x = np.where(censored, x, np.where(np.isfinite(x), x / 2 + data.upper / 2, data.upper))
    return x.reshape(data.n, -1), censored


def _density(fit: Fit, name: str, values: Array, mass: Array, draws: Array) -> Plot:
    family, discrete = fit.model, fit.model.support.discrete
    # Far values would squeeze the rest into one bar. The Q–Q plot shows them.
    first, third = values[np.searchsorted(mass.cumsum(), mass.sum() * np.array([0.25, 0.75]))]
    reach = 5 * (third - first) or np.inf
    # The bins depend on the data alone, so that every family is drawn over the same ones.
    low, high = max(values[0], first - reach), min(values[-1], third + reach)
    low = 0 if 0 < 3 * low < high else low
    n = min(fit.data.n, 5 * len(values)) if fit.data.censored is None else len(values)
    if fit.data.ndim:
        outline = bars(draws, np.full(len(draws), 1 / len(draws)), low, high, discrete, n)
        curve = outline._replace(shape="line", role="better", label=family.name)
    else:
        margin = (high - low) / 10
        grid = np.linspace(low - margin, high + margin, 200)
        grid = np.unique(np.rint(grid)) + 0.0 if discrete else grid
        # A density can be infinite where its support begins.
        grid = grid[family.support.contains(grid) & (discrete | (grid > family.support.low + margin / 10))]
        if window := fit.data.window:
            grid = grid[(grid >= window[0]) & (grid <= window[1])]
        heights = np.exp(family.terms(Data(grid, window=fit.data.window), fit.params))
        curve = Series("dots" if discrete else "line", "better", grid.tolist(), heights.tolist(), family.name)
    series = [bars(values, mass, low, high, discrete, n), curve]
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
def plots_of(fit: Fit, names: Sequence[str]) -> list[Plot]:
    if isinstance(fit.model, Regression):
        return regression_plots(fit.model, fit, names[0])
    plots = []
    columns, censored = _observed(fit.data)
    for name, x, draws in zip(names[:_MOST_COLUMNS], columns.T, _simulated(fit).T, strict=False):
        if fit.model.support is CIRCLE:
            # The circle is cut open opposite the fit's direction.
            centre = np.angle(np.exp(1j * draws).sum()) % (2 * np.pi)
            x, draws = (centre + wrapped(angles - centre) for angles in (x, draws))
        values, mass = masses(x, fit.data.weights, censored)
        if len(values) > 1:
            plots.append(_density(fit, name, values, mass, draws))
        if len(values) > 2 and len(draws):
            plots.append(_quantiles(name, values, mass, draws))
    return plots


def page(document: dict[str, Any], fits: Sequence[Fit], names: Sequence[str]) -> str:
    """`fits` are those that `document` describes, and `names` the columns that they model."""
    pictures = [plots_of(fit, names) for fit in fits]
    return render("fit.html", document=document, data=fits[0].data, names=names, pictures=pictures, views=estimates)
