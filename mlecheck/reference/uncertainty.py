"""The covariance of an estimate, from the observed or the expected information."""

from collections.abc import Callable

import numpy as np

from mlecheck.families.family import Family
from mlecheck.families.likelihood import terms
from mlecheck.families.sample import Sample
from mlecheck.numerics.triangular import cholesky, invert_lower
from mlecheck.numerics.types import Array, Params
from mlecheck.reference.chart import Chart

_STEP = 1e-3


def on_cliffs(family: Family, data: Sample, best: Params) -> set[str]:
    """The end points that an observation pins. Intervals or censoring can leave one free, and then it has an error."""
    if not family.end_points:
        return set()
    chart = Chart(family, data, best, family.parameters.keys() - family.end_points)
    steps = 1e-4 * np.eye(chart.size)
    pinned = (chart.loglik(steps) == -np.inf) | (chart.loglik(-steps) == -np.inf)
    return {name for name in family.end_points if name not in chart.places or pinned[chart.places[name]].any()}


def observed_information(chart: Chart) -> Array:
    """Minus the Hessian of ℓ, in the chart's coordinates."""
    local = chart.expand()
    if local.finite and not (chart.family.canonical and chart.family.score and chart.data.complete):
        local = chart.expand(local.basis(chart.data.count))
    return -local.hessian


def score_information(chart: Chart) -> Array:
    """The summed outer products of each observation's score, for where a kink leaves ℓ with no Hessian."""
    steps = _STEP * np.eye(chart.size)
    up, down = (terms(chart.family, chart.data, chart.at(side * steps)) for side in (1, -1))
    scores = (up - down) / (2 * _STEP)
    return chart.data.total(scores[:, None] * scores)


def covariance_roots(chart: Chart, information: Array, spell: Callable[[Params], Params] = dict) -> Params:
    """For each parameter as `spell` writes it, its change along each of `size` independent unit errors.

    The errors lie along the first axis: summing squares over it gives variances, and products covariances.
    """
    axes = invert_lower(cholesky(information))
    # Short enough to be linear, long enough to show beside a location of 10⁹ scales.
    lengths = _STEP / np.linalg.norm(axes, axis=1)
    steps = axes * lengths[:, None]
    up, down, far_up, far_down = (spell(chart.at(times * steps)) for times in (1, -1, 2, -2))
    roots = {}
    for name, centre in spell(chart.centre).items():
        change = (8 * (up[name] - down[name]) - (far_up[name] - far_down[name])) / 12
        moved = np.ndim(change) > np.ndim(centre)
        roots[name] = (change.T / lengths).T if moved else np.zeros((chart.size, *np.shape(centre)))
    return roots


def standard_errors(roots: Params) -> Params:
    return {name: np.sqrt((root * root).sum(axis=0)) for name, root in roots.items()}
