"""The maximum for one data set, by the family's own estimator or the general maximiser."""

from collections.abc import Iterable

import numpy as np

from mlecheck.errors import NoMaximum, UsageError
from mlecheck.families.family import Family
from mlecheck.families.likelihood import loglik
from mlecheck.families.probed import ProbedFamily
from mlecheck.families.sample import Sample
from mlecheck.numerics.types import Params
from mlecheck.reference.climb import climb
from mlecheck.reference.smooth import Trails


def _search(family: Family, data: Sample, fixed: Params, starts: list[Params], trails: Trails) -> Params | None:
    inside = filter(family.contains, (start | fixed for start in starts))
    summits = [climb(family, data, start, fixed, trails) for start in inside]
    peaks = [top for top in summits if top.strict and family.regular(data, top.params)]
    best = max(peaks, key=lambda top: top.loglik, default=None)
    # A local maximum below a limit of ℓ is no answer: a right fitter would leave it.
    if best is None or any(top.level and top.loglik > best.loglik + 1e-4 for top in summits):
        return None
    return {name: best.params[name] for name in family.parameters}


def no_maximum(family: Family, data: Sample, fixed: Params, where: str = "this data") -> NoMaximum:
    """The error, with each further reason that this call leaves open."""
    reasons = {
        "the fixed values must allow it": bool(fixed),
        "enough of it must be seen exactly": data.censored is not None or data.upper is not None,
        "ℓ must not keep rising as the distribution moves out of the window": data.window is not None,
        "values this large can overflow, so try other units": np.any(abs(data.x[np.isfinite(data.x)]) > 1e150),
    }
    why = "; ".join([family.needs, *(reason for reason, applies in reasons.items() if applies)])
    return NoMaximum(f"the {family.name} likelihood has no maximum on {where}: {why}")


def maximise(family: Family, data: Sample, fixed: Params, hints: Iterable[Params] = (), wide: bool = True) -> Params:
    """The highest regular maximum that can be found. `hints` are further points to climb from.

    A `wide` search also looks for peaks that are narrow or close together. A hint on the right hill replaces it.
    """
    if family.unjudged:
        raise UsageError(f"{family.name} cannot be fitted or judged: {family.unjudged}")
    if len(fixed) == len(family.parameters):
        if loglik(family, data, fixed) == -np.inf:
            raise NoMaximum("there is no maximum: the fixed parameters make the data impossible")
        return {name: fixed[name] for name in family.parameters}
    found = family.estimate(data, fixed)
    if found is None:
        starts = family.starts(data, fixed)
        hills = family.other_hills(data, starts[0] | fixed, fixed) if wide and isinstance(family, ProbedFamily) else ()
        found = _search(family, data, fixed, [*hints, *starts, *hills], Trails(wide=wide))
    if found is None or not family.contains(found):
        raise no_maximum(family, data, fixed)
    return found if fixed else family.ordered(found)
