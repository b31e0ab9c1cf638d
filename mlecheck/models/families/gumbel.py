import operator

from mlecheck.core.counterpart import Counterpart
from mlecheck.models.families import gumbel_min
from mlecheck.models.families._transformed import Transformed, identity
from mlecheck.numerics.types import Array


class Gumbel(Transformed):
    """The law of maxima: f(x) = exp(-z - exp(-z)) / scale, with z = (x - loc) / scale."""

    name = "gumbel"
    base = gumbel_min.MODEL
    parameters = base.parameters
    links = {"loc": ("loc", operator.neg, operator.neg), "scale": ("scale", identity, identity)}
    increasing = False
    scipy = Counterpart.renaming("gumbel_r", {"loc": "loc", "scale": "scale"}, slow=False)
    needs = base.needs

    def to_base_values(self, x: Array) -> Array:
        return -x

    from_base_values = to_base_values

    def log_derivative(self, x: Array) -> float:
        return 0.0

    def jacobian(self, **params: Array) -> list[list[int]]:
        return [[-1, 0], [0, 1]]


MODEL = Gumbel()
