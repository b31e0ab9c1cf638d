import operator

from mlecheck.core.counterpart import Counterpart
from mlecheck.models.families import gumbel_min
from mlecheck.models.families._transformed import Transformed, same
from mlecheck.numerics.types import Array


class Gumbel(Transformed):
    """The law of maxima: f(x) = exp(-z - exp(-z)) / scale, with z = (x - loc) / scale."""

    name = "gumbel"
    base = gumbel_min.MODEL
    parameters = base.parameters
    links = {"loc": ("loc", operator.neg, operator.neg), "scale": ("scale", same, same)}
    increasing = False
    scipy = Counterpart.renaming("gumbel_r", {"loc": "loc", "scale": "scale"}, slow=False)
    needs = base.needs

    def inward(self, x: Array) -> Array:
        return -x

    outward = inward

    def log_stretch(self, x: Array) -> Array:
        return 0.0

    def jacobian(self, **params: Array) -> Array:
        return [[-1, 0], [0, 1]]


MODEL = Gumbel()
