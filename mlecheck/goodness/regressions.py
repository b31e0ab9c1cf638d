"""Responses against the distribution that the fit gives each row."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from mlecheck.core.data import Data
from mlecheck.goodness import empirical, tails
from mlecheck.goodness.picture import Estimate, Picture, Points, against_diagonal, thinned
from mlecheck.numerics.types import Array

_MOST_CLASSES = 12


def calibration(fit: Estimate, name: str, classes: Sequence[str]) -> Iterator[Picture]:
    """For each class, the share seen against the mean fitted probability, in up to ten bins of equal weight."""
    data, weights = fit.data, fit.data.row_weights
    codes = [1] if data.y.max() <= 1 else np.unique(data.y).astype(int)[:_MOST_CLASSES]
    for code in codes:
        chance = np.exp(fit.model.terms(replace(data, y=np.full(data.n, float(code))), fit.params))
        levels = np.linspace(0, 1, int(np.clip(weights.sum() / 8, 3, 10)) + 1)[1:-1]
        bins = np.searchsorted(empirical.quantiles_of(chance, weights)(levels), chance)
        fitted, seen = (
            np.bincount(bins, weights * one) / np.bincount(bins, weights) for one in (chance, data.y == code)
        )
        label = classes[code] if classes else code
        yield Picture("calibration", f"{name} = {label}", [thinned(fitted, seen)], [Points([0, 1], [0, 1])])


def _replicates(fit: Estimate) -> Array:
    """Responses simulated from the fit, with a column for each row of the data."""
    data, rng = fit.data, np.random.default_rng(0)
    design = Data(data.x, 1, offset=data.offset, groups=data.groups, z=data.z)
    count = int(np.clip(8e6 / data.n, 30, 1000))
    return np.array([fit.model.respond(rng, design, fit.params).y for _ in range(count)])  # type: ignore[attr-defined]


def _standardised(values: Array, replicates: Array) -> tuple[Array, Array]:
    """Values and half of their replicates, each in standard deviations from the mean of the other half."""
    half = len(replicates) // 2
    mean, sd = replicates[:half].mean(axis=0), replicates[:half].std(axis=0)
    sd = np.where(sd > 0, sd, sd.mean() or 1.0)
    return (values - mean) / sd, (replicates[half:] - mean) / sd


def _rootogram(fit: Estimate, name: str, replicates: Array) -> Picture:
    y, weights = fit.data.y, fit.data.row_weights
    low, high = empirical.bulk(*empirical.masses(y, weights))
    edges = empirical.bin_edges(0 if 0 < low < high - low + 3 else low, high, 1)
    expected = np.mean([np.histogram(one, edges, weights=weights)[0] for one in replicates], axis=0)
    hidden = int(((y < edges[0]) | (y > edges[-1])).sum())
    return empirical.rootogram(name, edges, np.histogram(y, edges, weights=weights)[0], expected, hidden)


def _groups(fit: Estimate, name: str, replicates: Array) -> Iterator[Picture]:
    members = np.unique(fit.data.groups, return_inverse=True)[1]
    sizes, centre = np.bincount(members), replicates.mean(axis=0)
    means, *simulated = (np.bincount(members, y - centre) / sizes for y in (fit.data.y, *replicates))
    ranks = 1.0 + means.argsort().argsort()
    line = thinned(np.sort(ranks), np.sort(means))
    yield Picture("groups", name, [thinned(ranks[members], fit.data.y - centre)], [line])
    seen, expected = _standardised(means, np.array(simulated))
    yield empirical.quantile_plot("group_quantiles", name, *empirical.masses(seen), empirical.quantiles_of(expected))


def response_pictures(fit: Estimate, name: str) -> Iterator[Picture]:
    """For responses that were all seen exactly."""
    data = fit.data
    # Simulation knows nothing of a window.
    replicates = _replicates(fit) if data.window is None and hasattr(fit.model, "respond") else None
    if replicates is not None:
        if fit.model.support.discrete:
            yield _rootogram(fit, name, replicates)
        yield against_diagonal("means", name, replicates.mean(axis=0), data.y)
        if data.groups is not None:
            yield from _groups(fit, name, replicates)
    if tails.has_tails(fit):
        # Dunn and Smyth's quantile residuals. Past 38 the lower tail has no digits left.
        residuals = np.clip(-special.ndtri_exp(tails.log_survival(fit, data.y, data)), -38, 1e6)
        yield empirical.quantile_plot("residuals", name, *empirical.masses(residuals, data.weights), special.ndtri)
    elif replicates is not None:
        seen, expected = _standardised(data.y, replicates)
        weights = None if data.weights is None else np.broadcast_to(data.weights, expected.shape)
        quantile = empirical.quantiles_of(expected, weights)
        yield empirical.quantile_plot("residuals", name, *empirical.masses(seen, data.weights), quantile)
