"""The maximum for one data set, by the family's own estimator or the general maximiser."""

from collections.abc import Iterable

import numpy as np

from mlecheck.errors import NoMaximum, UsageError
from mlecheck.families.family import Family
from mlecheck.families.likelihood import loglik
from mlecheck.families.probed import ProbedFamily
from mlecheck.families.sample import Sample
from mlecheck.numerics.types import Params
from mlecheck.reference.chart import Chart
from mlecheck.reference.climb import Summit, climb

_PATH = np.linspace(1, 0, 7)[:, None]


def _leads_to(family: Family, data: Sample, fixed: Params, start: Params, peak: Summit) -> bool:
    """Whether ℓ rises all the way along the straight path from `start` to a known peak."""
    chart = Chart(family, data, peak.params, fixed)
    return bool(chart.size and (np.diff(chart.loglik(_PATH * chart.step_to(start))) > 0).all())


def _search(family: Family, data: Sample, fixed: Params, starts: list[Params]) -> Params | None:
    summits: list[Summit] = []
    peaks: list[Summit] = []
    # A probed family's starts are guesses, and most lie on one hill. The catalogue's each have a purpose.
    guesses = isinstance(family, ProbedFamily)
    for start in filter(family.contains, (start | fixed for start in starts)):
        if not (guesses and any(_leads_to(family, data, fixed, start, peak) for peak in peaks)):
            summits.append(top := climb(family, data, start, fixed))
            peaks += [top] if top.strict and family.regular(data, top.params) else []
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


def maximise(family: Family, data: Sample, fixed: Params, hints: Iterable[Params] = ()) -> Params:
    """The highest regular maximum that can be found. `hints` are further points to climb from."""
    if family.unjudged:
        raise UsageError(f"{family.name} cannot be fitted or judged: {family.unjudged}")
    if len(fixed) == len(family.parameters):
        if loglik(family, data, fixed) == -np.inf:
            raise NoMaximum("there is no maximum: the fixed parameters make the data impossible")
        return {name: fixed[name] for name in family.parameters}
    found = family.estimate(data, fixed)
    if found is None:
        found = _search(family, data, fixed, [*hints, *family.starts(data, fixed)])
    if found is None or not family.contains(found):
        raise no_maximum(family, data, fixed)
    return found if fixed else family.ordered(found)
