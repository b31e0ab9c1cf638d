"""The maximum for one data set, by the family's own estimator or the general maximiser."""

from collections.abc import Iterable

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.errors import NoMaximum, UsageError
from mlecheck.models.user.probed import ProbedFamily
from mlecheck.numerics.types import Params
from mlecheck.reference.climb import climb
from mlecheck.reference.smooth import Visited


def _search(model: Model, data: Data, fixed: Params, starts: list[Params], visited: Visited) -> Params | None:
    inside = filter(model.contains, (start | fixed for start in starts))
    summits = [climb(model, data, start, fixed, visited) for start in inside]
    peaks = [top for top in summits if top.strict and model.regular(data, top.params)]
    best = max(peaks, key=lambda top: top.loglik, default=None)
    # A local maximum below a limit of ℓ is no answer: a right fitter would leave it.
    if best is None or any(top.level and top.loglik > best.loglik + 1e-4 for top in summits):
        return None
    return {name: best.params[name] for name in model.parameters}


def no_maximum(model: Model, data: Data, fixed: Params, where: str = "this data") -> NoMaximum:
    """The error, with each further reason that this call leaves open."""
    reasons = {
        "the fixed values must allow it": bool(fixed),
        "enough of it must be seen exactly": data.censored is not None or data.upper is not None,
        "ℓ must not keep rising as the distribution moves out of the window": data.window is not None,
        "values this large can overflow, so try other units": np.any(abs(data.x[np.isfinite(data.x)]) > 1e150),
    }
    why = "; ".join([model.why_no_maximum(data, fixed), *(reason for reason, applies in reasons.items() if applies)])
    return NoMaximum(f"the {model.name} likelihood has no maximum on {where}: {why}")


def maximise(model: Model, data: Data, fixed: Params, hints: Iterable[Params] = (), wide: bool = True) -> Params:
    """The highest regular maximum that can be found. `hints` are further points to climb from.

    A `wide` search also looks for peaks that are narrow or close together. A hint on the right hill replaces it.
    """
    if model.unjudged:
        raise UsageError(f"{model.name} cannot be fitted or judged: {model.unjudged}")
    if len(fixed) == len(model.parameters):
        if model.loglik(data, fixed) == -np.inf:
            raise NoMaximum("there is no maximum: the fixed parameters make the data impossible")
        return {name: fixed[name] for name in model.parameters}
    found = model.estimate(data, fixed)
    if found is None:
        starts = model.starts(data, fixed)
        hills = model.other_hills(data, starts[0] | fixed, fixed) if wide and isinstance(model, ProbedFamily) else ()
        found = _search(model, data, fixed, [*hints, *starts, *hills], Visited(wide=wide))
    if found is None or not model.contains(found):
        raise no_maximum(model, data, fixed)
    return found if fixed else model.ordered(found)
