"""The maximum for one data set, by the family's own estimator or the general maximiser."""

from collections.abc import Iterable

import numpy as np

from mlecheck.errors import NoMaximum
from mlecheck.families.family import Family
from mlecheck.families.likelihood import loglik
from mlecheck.families.sample import Sample
from mlecheck.numerics.types import Params
from mlecheck.reference.climb import climb


def maximise(family: Family, data: Sample, fixed: Params, hints: Iterable[Params] = ()) -> Params:
    """The highest regular maximum that can be found. `hints` are further points to climb from."""
    if len(fixed) == len(family.parameters):
        if loglik(family, data, fixed) == -np.inf:
            raise NoMaximum("there is no maximum: the fixed parameters make the data impossible")
        return {name: fixed[name] for name in family.parameters}
    found = family.estimate(data, fixed)
    if found is None:
        starts = [start | fixed for start in [*family.starts(data, fixed), *hints]]
        summits = [climb(family, data, start, fixed) for start in starts if family.contains(start)]
        summits = [top for top in summits if top.strict and family.regular(data, top.params)]
        found = max(summits, key=lambda top: top.loglik).params if summits else None
    if found is None or not family.contains(found):
        how = "" if data.complete else ", and enough of it must be seen exactly"
        raise NoMaximum(f"the {family.name} likelihood has no maximum on this data: {family.needs}{how}")
    return found if fixed else family.ordered(found)
