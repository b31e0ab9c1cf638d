"""The maximum for one data set, by the family's own estimator or the general maximiser."""

from collections.abc import Iterable

import numpy as np

from mlecheck.errors import NoMaximum
from mlecheck.families.family import Family
from mlecheck.families.likelihood import loglik
from mlecheck.families.sample import Sample
from mlecheck.numerics.types import Params
from mlecheck.reference.climb import climb


def _search(family: Family, data: Sample, fixed: Params, starts: list[Params]) -> Params | None:
    starts = [start | fixed for start in starts]
    summits = [climb(family, data, start, fixed) for start in starts if family.contains(start)]
    peaks = [top for top in summits if top.strict and family.regular(data, top.params)]
    best = max(peaks, key=lambda top: top.loglik, default=None)
    # A local maximum below a limit of ℓ is no answer: a right fitter would leave it.
    if best is None or any(top.level and top.loglik > best.loglik + 1e-4 for top in summits):
        return None
    return best.params


def maximise(family: Family, data: Sample, fixed: Params, hints: Iterable[Params] = ()) -> Params:
    """The highest regular maximum that can be found. `hints` are further points to climb from."""
    if len(fixed) == len(family.parameters):
        if loglik(family, data, fixed) == -np.inf:
            raise NoMaximum("there is no maximum: the fixed parameters make the data impossible")
        return {name: fixed[name] for name in family.parameters}
    found = family.estimate(data, fixed)
    if found is None:
        found = _search(family, data, fixed, [*hints, *family.starts(data, fixed)])
    if found is None or not family.contains(found):
        how = "" if data.complete else ", and enough of it must be seen exactly"
        raise NoMaximum(f"the {family.name} likelihood has no maximum on this data: {family.needs}{how}")
    return found if fixed else family.ordered(found)
