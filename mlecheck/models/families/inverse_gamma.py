import numpy as np

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.support import POSITIVE
from mlecheck.models.families import gamma
from mlecheck.models.families._transformed import Transformed, identity, reciprocal
from mlecheck.numerics.types import Array


class InverseGamma(Transformed):
    """f(x) = scale^shape x^(-shape - 1) exp(-scale / x) / Γ(shape) for x > 0. Its reciprocal is a gamma."""

    name = "inverse_gamma"
    base = gamma.MODEL
    parameters = base.parameters
    links = {"shape": ("shape", identity, identity), "scale": ("scale", reciprocal, reciprocal)}
    increasing = False
    support = POSITIVE
    scipy = Counterpart.renaming("invgamma", {"shape": "a", "scale": "scale"}, held={"loc": 0})
    needs = base.needs
    canonical = True

    def to_base_values(self, x: Array) -> Array:
        return reciprocal(x)

    from_base_values = to_base_values

    def log_derivative(self, x: Array) -> Array:
        return -2 * np.log(x)

    def jacobian(self, **params: Array) -> list[list[int]]:
        return [[1, 0], [0, -1]]


MODEL = InverseGamma()
