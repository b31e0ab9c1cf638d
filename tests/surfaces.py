"""Families whose ℓ is any function of the parameters, so that the maximiser and the checks meet a known shape."""

import numpy as np

from mlecheck.cases.case import Case
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Interval, Kind
from mlecheck.models.user.probed import ProbedFamily

ONE = Data(np.zeros(1))


def copies(count):
    """Data on which ℓ is `count` times a surface's height."""
    return Data(np.zeros(1), weights=np.array([float(count)]))


def point(**values):
    return {name: np.float64(value) for name, value in values.items()}


def surface(height, probed=False, **given):
    """Kinds name the parameters, by default one called `t`. Anything else is an attribute of the family."""

    class Surface(ProbedFamily if probed else Family):
        name, kinks, end_points = "surface", (), ()
        parameters = {name: kind for name, kind in given.items() if isinstance(kind, Kind)} or {"t": Interval()}

        def logpdf(self, x, **params):
            return height(**params) + 0 * x

        def sample(self, rng, size, **params):
            return np.zeros(size)

        def estimate(self, data, fixed):
            return None

    family = Surface()
    vars(family).update({name: value for name, value in given.items() if not isinstance(value, Kind)})
    return family


def case_on(family, **best):
    return Case(family, ONE, ONE, {}, "float64", point(**best), float(family.loglik(ONE, point(**best))))
