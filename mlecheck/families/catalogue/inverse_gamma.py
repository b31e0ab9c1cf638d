import numpy as np

from mlecheck.families.catalogue import gamma
from mlecheck.families.counterpart import Counterpart
from mlecheck.families.support import POSITIVE
from mlecheck.families.transformed import Transformed, reciprocal, same
from mlecheck.numerics.types import Array


class InverseGamma(Transformed):
    """f(x) = scale^shape x^(-shape - 1) exp(-scale / x) / Γ(shape) for x > 0. Its reciprocal is a gamma."""

    name = "inverse_gamma"
    base = gamma.FAMILY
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


FAMILY = InverseGamma()
