"""Independent draws from one distribution, against the fitted one."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.kinds.circle import CIRCLE, wrapped
from mlecheck.goodness import empirical, tails
from mlecheck.goodness.lifetimes import probability_plot
from mlecheck.goodness.picture import Estimate, Picture, Points, points, thinned
from mlecheck.numerics.types import Array

MOST_COLUMNS = 12
_MOST_COUNTS = 100_000


def _draws(fit: Estimate) -> Array:
    """Enough draws from the fit to place the data's extreme quantiles, with a column for each dimension."""
    count = min(max(20 * fit.data.n, 200_000), 4_000_000 // fit.data.dim)
    draws = fit.model.simulate(np.random.default_rng(0), (count,), fit.params).x
    if window := fit.data.window:
        draws = draws[(draws >= window[0]) & (draws <= window[1])]
    return draws if fit.data.ndim else draws[:, None]


def _density(fit: Estimate, x: Array) -> Array:
    return np.exp(fit.model.terms(Data(x, window=fit.data.window), fit.params))


def _curve(fit: Estimate, edges: Array) -> Points:
    support, (low, high), margin = fit.model.support, tails.limits(fit), np.ptp(edges) / 10
    # A density can be infinite where its support begins.
    grid = np.linspace(max(edges[0] - margin, low + margin / 10), min(edges[-1] + margin, high - margin / 10), 200)
    if support is CIRCLE:
        grid = np.linspace(edges[0] - margin, edges[-1] + margin, 200)
    grid = np.rint(grid) if support.discrete else grid
    return points(grid, _density(fit, grid))


def _frequencies(fit: Estimate, name: str, x: Array, draws: Array | None) -> Picture:
    """A histogram or a rootogram. Its bins depend on the data alone, so that every family gets the same ones."""
    values, mass = empirical.masses(x, fit.data.weights)
    low, high = empirical.bulk(values, mass)
    hidden, count = int(((x < low) | (x > high)).sum()), float(fit.data.count)
    if fit.model.support.discrete and not fit.data.ndim and high - low < _MOST_COUNTS:
        # Counts that never came up are evidence too.
        floor = np.ceil(tails.limits(fit)[0])
        edges = empirical.bin_edges(floor if low - floor < high - low + 3 else low, high, 1)
        grid = np.arange(edges[0] + 0.5, edges[-1])
        grid = grid[fit.model.support.contains(grid) & (grid <= tails.limits(fit)[1])]
        seen, expected = (
            np.histogram(at, edges, weights=p)[0] for at, p in ((values, mass), (grid, _density(fit, grid)))
        )
        return empirical.rootogram(name, edges, count * seen, count * expected, hidden)
    step = empirical.rounding_step(values)
    edges = empirical.bin_edges(low, high, step, empirical.bins_for(count if step else len(x)))
    if fit.data.ndim and draws is not None:
        curve = empirical.histogram(draws, np.full(len(draws), 1 / len(draws)), edges)
    else:
        curve = _curve(fit, edges)
    return Picture("density", name, [empirical.histogram(values, mass, edges)], [curve], hidden)


def _complete(fit: Estimate, names: Sequence[str]) -> Iterator[Picture]:
    exact = tails.has_tails(fit)
    simulated = None if exact else _draws(fit)
    for place, name in enumerate(names[: min(fit.data.dim, MOST_COLUMNS)]):
        x, draws = fit.data.x.reshape(fit.data.n, -1)[:, place], None if simulated is None else simulated[:, place]
        if fit.model.support is CIRCLE and draws is not None:
            # The circle is cut open opposite the fit's direction.
            centre = np.angle(np.exp(1j * draws).sum()) % (2 * np.pi)
            x, draws = (centre + wrapped(angles - centre) for angles in (x, draws))
        values, mass = empirical.masses(x, fit.data.weights)
        if len(values) > 1 or fit.model.support.discrete:
            yield _frequencies(fit, name, x, draws)
        if len(values) > 2 and (draws is None or len(draws)):
            quantile = partial(tails.quantile, fit) if draws is None else empirical.quantiles_of(draws)
            yield empirical.quantile_plot("quantiles", name, values, mass, quantile)


def _lifetimes(fit: Estimate, name: str) -> Iterator[Picture]:
    data = fit.data
    values, mass = empirical.masses(data.x, data.weights, tails.interval_ends(data) == np.inf, data.entry)
    times = data.x[np.isfinite(data.x)]
    floor = tails.limits(fit)[0]
    start = data.entry.min() if data.entry is not None else floor if floor > -np.inf else times.min()
    grid = np.linspace(start, times.max(), 200)
    # Nothing is known of the time before the first entry, so both curves start there.
    reached = 0.0 if data.entry is None else tails.log_survival(fit, grid[:1])
    curve = points(grid, np.exp(tails.log_survival(fit, grid) - reached))
    yield Picture("survival", name, [empirical.survival_steps(values, mass, start, times.max())], [curve])
    if len(values) > 2:
        yield empirical.quantile_plot(
            "quantiles", name, values, mass, lambda levels: tails.quantile(fit, 1 - (1 - levels) * np.exp(reached))
        )


def _intervals(fit: Estimate, name: str) -> Picture:
    low, high = fit.data.x, tails.interval_ends(fit.data)
    ends = np.append(low, high)
    ends = ends[np.isfinite(ends)]
    grid = np.linspace(ends.min(), ends.max(), 200)
    curve = points(grid, -np.expm1(tails.log_survival(fit, grid)))
    return Picture("intervals", name, [thinned(*empirical.turnbull(low, high, fit.data.row_weights))], [curve])


def sample_pictures(fit: Estimate, names: Sequence[str]) -> Iterator[Picture]:
    data = fit.data
    if data.censored is None and data.upper is None and data.entry is None:
        yield from _complete(fit, names)
    elif tails.only_right_censored(data):
        yield from _lifetimes(fit, names[0])
    elif data.entry is None:
        yield _intervals(fit, names[0])
    else:
        yield probability_plot(fit, lambda times, _: -tails.log_survival(fit, times), names[0])
