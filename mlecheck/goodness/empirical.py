"""The distribution that the data shows without a model."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from mlecheck.goodness.picture import Kind, Picture, Points, against_diagonal, points, thinned
from mlecheck.numerics.types import Array

_MOST_BINS = 40
_TAIL = 100
_EM_STEPS = 1000


def masses(
    x: Array, weights: ArrayLike | None = None, censored: ArrayLike | None = None, entry: Array | None = None
) -> tuple[Array, Array]:
    """The distinct values seen exactly, and the Kaplan–Meier probability of each."""
    values, groups = np.unique(x, return_inverse=True)
    counts = np.ones(len(x)) if weights is None else np.asarray(weights, dtype=float)
    events = np.bincount(groups, counts if censored is None else counts * np.logical_not(censored))
    seen = events > 0
    survival = np.cumprod(1 - np.minimum(events[seen] / at_risk(values[seen], x, counts, entry), 1))
    return values[seen], -np.diff(survival, prepend=1.0)


def at_risk(times: Array, x: Array, weights: Array, entry: Array | None) -> Array:
    """The weight of the rows with entry < time ≤ x, at each of some increasing times."""

    def from_then_on(values: Array) -> Array:
        passed = np.searchsorted(times, values, side="right")
        return np.bincount(passed, weights, len(times) + 1)[::-1].cumsum()[::-1][1:]

    return from_then_on(x) if entry is None else from_then_on(x) - from_then_on(entry)


def survival_steps(values: Array, mass: Array, start: float, end: float) -> Points:
    """The Kaplan–Meier curve from `start` to `end`."""
    x, y = map(np.array, thinned(np.append(start, values), np.append(1, 1 - mass.cumsum())))
    return points(np.append(np.repeat(x, 2)[1:], end), np.repeat(y, 2))


def turnbull(low: Array, high: Array, weights: Array) -> tuple[Array, Array]:
    """Turnbull's estimate of the distribution function from intervals (low, high], where the data determines it."""
    low = np.where(low == high, np.nextafter(low, -np.inf), low)
    ends = np.unique([low, high])
    # Probability lies only between a lower end and the upper end that follows it directly.
    rights = ends[1:][np.isin(ends[:-1], low) & np.isin(ends[1:], high)]
    spans, rows = np.unique(np.searchsorted(rights, [low, high], side="right"), axis=1, return_inverse=True)
    (first, last), shares = spans, np.bincount(rows.ravel(), weights) / weights.sum()
    mass = np.full(len(rights), 1 / len(rights))
    for _ in range(_EM_STEPS):
        cdf = np.append(0, mass.cumsum())
        ratios = shares / (cdf[last] - cdf[first])
        factor = (np.bincount(first, ratios, len(cdf)) - np.bincount(last, ratios, len(cdf))).cumsum()[:-1]
        mass = mass * factor
        if factor.max() < 1 + 1e-3:
            break
    return rights, mass.cumsum()


def rounding_step(values: Array) -> float:
    """The step to which some distinct, increasing values were rounded, or 0 if they show none."""
    gaps = np.diff(values)
    if len(gaps) < 2:
        return 0.0
    multiples = gaps / gaps.min()
    # A few finer values, as where most people round to five, do not undo the rounding of the rest.
    return float(gaps.min()) if np.mean(np.abs(multiples - np.rint(multiples)) < 0.01) > 0.9 else 0.0


def bin_edges(low: float, high: float, step: float, bins: int = _MOST_BINS) -> Array:
    """With a `step`, each bin holds as many of the values that rounding allows, and none lies on an edge."""
    if not step:
        return np.unique(np.linspace(low, high, bins + 1))
    possible = np.rint((high - low) / step) + 1
    width = np.ceil(possible / bins)
    return np.unique(low + step * (width * np.arange(np.ceil(possible / width) + 1) - 0.5))


def bins_for(n: float) -> int:
    return min(2 + int(1.5 * n**0.4), _MOST_BINS)


def histogram(values: Array, mass: Array, edges: Array) -> Points:
    """The outline of a histogram, on the scale of a density."""
    heights = np.histogram(values, edges, weights=mass)[0] / np.diff(edges)
    return points(np.repeat(edges, 2), np.concatenate([[0], np.repeat(heights, 2), [0]]))


def bulk(values: Array, mass: Array) -> tuple[float, float]:
    """The range of some increasing values, less those so far out that they would squeeze the rest into one bar."""
    first, third = values[np.searchsorted(mass.cumsum(), mass.sum() * np.array([0.25, 0.75]))]
    reach = 5 * (third - first) or np.inf
    near = values[(values >= first - reach) & (values <= third + reach)]
    return near[0], near[-1]


def rootogram(name: str, edges: Array, seen: Array, expected: Array, hidden: int) -> Picture:
    """Tukey's hanging rootogram of the frequencies in some bins."""
    top, sides = np.sqrt(expected), np.repeat(edges, 2)[1:-1]
    outline = np.append(np.repeat(top, 2), np.repeat(top - np.sqrt(seen), 2)[::-1])
    bars = points(np.append(sides, sides[::-1]), outline)
    return Picture("rootogram", name, [bars], [points(edges[:-1] / 2 + edges[1:] / 2, top)], hidden)


def quantile_plot(kind: Kind, name: str, values: Array, mass: Array, quantile: Callable[[Array], Array]) -> Picture:
    """A Q–Q plot that keeps both tails whole, and both sides of every gap in the values."""
    count = len(values)
    by_value = np.searchsorted(values, np.linspace(values[0], values[-1], 200))
    tails = np.append(np.arange(_TAIL), count - 1 - np.arange(_TAIL))
    chosen = np.concatenate([np.linspace(0, count - 1, 200).astype(int), by_value, by_value - 1, tails])
    places = np.unique(chosen.clip(0, count - 1))
    return against_diagonal(kind, name, quantile((mass.cumsum() - mass / 2)[places]), values[places])


def quantiles_of(draws: Array, weights: Array | None = None) -> Callable[[Array], Array]:
    return lambda levels: np.quantile(draws, levels, method="inverted_cdf", weights=weights)
