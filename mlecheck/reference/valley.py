"""Telling a limit of ℓ that is a hill of its own from one on the slope of the peak."""

from collections.abc import Collection

import numpy as np

from mlecheck.families.family import Family
from mlecheck.families.likelihood import loglik
from mlecheck.families.sample import Sample
from mlecheck.numerics.types import Params
from mlecheck.reference.chart import Chart
from mlecheck.reference.climb import climb

_PROFILE = np.arange(1, 12) / 12


def beyond_valley(family: Family, data: Sample, point: Params, peak: Params, held: Collection[str]) -> bool:
    """Whether every way from `point` to a higher `peak` first leads down.

    So it does from a limit of ℓ that is a local supremum, where a climb alone sees only a plateau.
    """
    chart, height = Chart(family, data, peak, held), loglik(family, data, point)
    way = chart.step_to(point)
    if not chart.size or not np.isfinite(way).all():
        return False
    # Steps in a location are in units of the peak's scale, which a limit can leave far behind.
    reach = {name: np.abs(way[place]).max() for name, place in chart.places.items()}
    name = max(reach, key=lambda name: (not family.parameters[name].rescales and reach[name] > 1, reach[name]))
    params = peak
    for share in _PROFILE * min(1.0, 8 / reach[name]):
        top = climb(family, data, params | {name: chart.at(share * way)[name]}, {*held, name})
        if top.strict and top.loglik < height - 1e-4:
            return True
        params = top.params if top.strict else params
    return False
