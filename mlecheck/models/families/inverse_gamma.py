import numpy as np

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.support import POSITIVE
from mlecheck.models.families import gamma
from mlecheck.models.families._transformed import Transformed, reciprocal, same
from mlecheck.numerics.types import Array


class InverseGamma(Transformed):
    """f(x) = scale^shape x^(-shape - 1) exp(-scale / x) / Γ(shape) for x > 0. Its reciprocal is a gamma."""

    name = "inverse_gamma"
    base = gamma.MODEL
    parameters = base.parameters
    links = {"shape": ("shape", same, same), "scale": ("scale", reciprocal, reciprocal)}
    increasing = False
    support = POSITIVE
    scipy = Counterpart.renaming("invgamma", {"shape": "a", "scale": "scale"}, held={"loc": 0})
    needs = base.needs
    canonical = True

    def inward(self, x: Array) -> Array:
        return reciprocal(x)

    outward = inward

    def log_stretch(self, x: Array) -> Array:
        return -2 * np.log(x)

    def jacobian(self, **params: Array) -> Array:
        return [[1, 0], [0, -1]]


MODEL = InverseGamma()
