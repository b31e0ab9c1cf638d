"""The general maximiser: a safeguarded Newton method that needs only the density."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from mlecheck.families.family import Family
from mlecheck.families.likelihood import loglik
from mlecheck.families.sample import Sample
from mlecheck.numerics.types import Params
from mlecheck.reference.chart import Chart

_LENGTHS = 2.0 ** np.array([0, 1, 3, -1, -2, -4, -6, -9, -13, -18])
_LONGEST_STEP = 2.0
_MOST_STEPS = 100


class Summit(NamedTuple):
    """Where a climb ended. It is `strict` at a proper local maximum: not a slope, a plateau or a spike."""

    params: Params
    loglik: float
    strict: bool


def climb(family: Family, data: Sample, start: Params, held: Collection[str] = ()) -> Summit:
    """Go uphill from `start` in every smooth parameter that is not held, within the regular region."""
    params, value, basis = start, float(loglik(family, data, start)), None
    for _ in range(_MOST_STEPS):
        chart = Chart(family, data, params, [*held, *family.kinks])
        if not chart.size:
            return Summit(params, value, bool(np.isfinite(value)))
        basis = basis if basis is not None and len(basis) == chart.size else None
        local = chart.expand(basis)
        if not local.finite:
            break
        step, curvatures = local.newton()
        length, gain = np.linalg.norm(step), local.gradient @ step / 2
        settled = curvatures[0] > 0 and length < 1e-3
        if settled and gain < 1e-12 * data.count:
            # ℓ can no longer see the gain, but the parameters still win digits.
            last = chart.at(step)
            last_value = float(loglik(family, data, last))
            return (
                Summit(last, last_value, True) if last_value > value - 1e-7 else Summit(params, value, True)
            )
        steps = _LENGTHS[:, None] * step * min(1.0, _LONGEST_STEP / (length or 1.0))
        points = chart.at(steps)
        allowed = family.contains(points) & family.regular(data, points)
        values = np.where(allowed, loglik(family, data, points), -np.inf)
        if not values.max() > value + 1e-14 * data.count:
            return Summit(params, value, bool(settled))
        params, value, basis = chart.at(steps[values.argmax()]), float(values.max()), local.basis(data.count)
    return Summit(params, value, False)
