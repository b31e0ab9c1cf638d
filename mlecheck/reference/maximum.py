"""The maximum for one data set, by the model's own estimator or the general maximiser."""

from collections.abc import Iterable, Sequence

import numpy as np

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.errors import NoMaximum, UsageError
from mlecheck.numerics.types import Params
from mlecheck.optimise.newton import DIVERGING, ESCAPED, PLATEAU, Optimum
from mlecheck.reference.climb import local_maximum
from mlecheck.reference.ridge import point_on_ridge

_FEW = 50  # On this few values, peaks stand too close together for a path to tell them apart.
_VERY_FEW = 20  # On this few, the peak nearest the truth is often not the highest.
_PATH = np.linspace(1, 0, 7)[:, None]


def _leads_to(model: Model, data: Data, start: Params, peak: Optimum, fixed: Params) -> bool:
    """Whether ℓ rises all along the straight path from `start` to a known peak, so that a search would find that."""
    if not peak.converged or len({*model.kinks} - {*model.end_points, *fixed}) > 1:
        return False
    coordinates = Coordinates(model, data, peak.point, fixed)
    # No path in the coordinates leaves an edge that the peak is on.
    whole = coordinates.size and {*coordinates.places, *fixed} == model.parameters.keys()
    return bool(whole and (np.diff(coordinates.loglik(_PATH * coordinates.step_to(start))) > 0).all())


def _is_near(model: Model, data: Data, hint: Params, peak: Optimum) -> bool:
    """Whether the peak is no further above the hint than a maximum is above the truth, by Wilks's theorem."""
    free = sum(kind.n_coordinates(peak.point[name]) for name, kind in model.parameters.items())
    enough = data.count > _VERY_FEW or not model.vectorised
    return bool(enough and peak.value - model.loglik(data, hint) < 5 + free)


def _all_escaped(data: Data, found: list[Optimum]) -> bool:
    """Whether enough searches have run to a pole or a limit, and none elsewhere, that one more would find no peak."""
    enough = 1 if data.count <= _VERY_FEW else 2
    return len(found) >= enough and all(end.status == ESCAPED for end in found)


def _search(model: Model, data: Data, fixed: Params, hints: Iterable[Params], wide: bool) -> Params | None:
    """The highest local maximum from several starts, unless a limit of ℓ is higher."""
    found = []
    for hint in filter(model.contains, (hint | fixed for hint in hints)):
        found.append(end := local_maximum(model, data, hint, fixed))
        one_peak = data.complete and not model.unpenalised.multimodal
        if end.converged and not wide and (one_peak or _is_near(model, data, hint, end)):
            return end.point
        # On few values, a search from the truth that rises this far, or up a spike, has found ℓ unbounded.
        diverged_on_few = end.status == DIVERGING and not wide and data.count <= _VERY_FEW
        if diverged_on_few and (end.value > model.loglik(data, hint) + 10 or model.on_spike(data, end.point, fixed)):
            return None
        if not wide and _all_escaped(data, found):
            return None
    starts = [start | fixed for start in model.starts(data, fixed)]
    if wide and starts:
        starts += model.other_starts(data, starts[0], fixed)
    starts = list(filter(model.contains, starts))
    for start in starts:
        if not wide and _all_escaped(data, found):
            return None
        if (wide and data.count <= _FEW) or not any(_leads_to(model, data, start, end, fixed) for end in found):
            found.append(local_maximum(model, data, start, fixed))
    peak = max((end for end in found if end.converged), key=lambda end: end.value, default=None)
    plateau = max((end for end in found if end.status == PLATEAU), key=lambda end: end.value, default=None)
    # A local maximum below a limit of ℓ is no answer: a right fitter would leave it.
    if plateau is None or (peak is not None and plateau.value < peak.value + 1e-4):
        return None if peak is None else peak.point
    if not (starts and data.complete and {*model.end_points} <= fixed.keys()):
        return None
    return point_on_ridge(model, data, plateau, starts[-1], fixed)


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


def find_maximum(
    model: Model, data: Data, fixed: Params, hints: Sequence[Params] = (), wide: bool = True, highest: bool = True
) -> Params | None:
    """The highest regular maximum that can be found, or None. `hints` are further points to start from.

    A `wide` search also looks for peaks that are narrow or close together. A hint on the right peak replaces it.
    Unless the `highest` is asked for, any regular peak uphill from a hint will do.
    """
    if model.unjudged:
        raise UsageError(f"{model.name} cannot be fitted or judged: {model.unjudged}")
    if len(fixed) == len(model.parameters):
        return {name: fixed[name] for name in model.parameters} if model.loglik(data, fixed) > -np.inf else None
    found = None
    if hints and not highest and model.contains(hint := hints[0] | fixed):
        found = model.estimate_near(data, fixed, hint)
    found = found or model.estimate(data, fixed)
    if found is None and (found := _search(model, data, fixed, hints, wide)):
        found = {name: found[name] for name in model.parameters}
    if found is None or not model.contains(found):
        return None
    return found if fixed else model.ordered(found)


def maximise(model: Model, data: Data, fixed: Params, hints: Sequence[Params] = (), wide: bool = True) -> Params:
    """`find_maximum`, with an error that says why there is none."""
    if (found := find_maximum(model, data, fixed, hints, wide)) is not None:
        return found
    if len(fixed) == len(model.parameters):
        raise NoMaximum("there is no maximum: the fixed parameters make the data impossible")
    raise no_maximum(model, data, fixed)
