"""Points that look like a peak only because floats are finite."""

import numpy as np

from mlecheck.families.family import Family
from mlecheck.families.likelihood import loglik
from mlecheck.families.sample import Sample
from mlecheck.numerics.types import Params
from mlecheck.reference.chart import Chart


def on_spike(chart: Chart) -> bool:
    """Whether ℓ owes its height to a pole of the density that sits on an observation."""
    nearby = chart.loglik(1e-6 * np.random.default_rng(0).standard_normal((32, chart.size))).max()
    drop = loglik(chart.family, chart.data, chart.centre) - nearby
    return bool(0.2 + 1e-4 * chart.data.count < drop < np.inf)


def is_needle(family: Family, data: Sample, params: Params) -> bool:
    """Whether the density piles up on a few floats. Such a spike stops rising only because they run out."""
    return bool((family.log_densities(data, **params) + np.log(np.spacing(np.abs(data.x))) > np.log(1e-4)).any())
