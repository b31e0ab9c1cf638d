import numpy as np

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import LogScale, Shape
from mlecheck.models.families import normal
from mlecheck.models.families._transformed import Exponentiated, identity
from mlecheck.numerics.types import Array, Params


class Lognormal(Exponentiated):
    """log X is normal, with mean `meanlog` and standard deviation `sdlog`."""

    name = "lognormal"
    base = normal.MODEL
    parameters = {"meanlog": LogScale(), "sdlog": Shape(ordinary=(0.1, 2.0), extreme=(1e-3, 10.0))}
    links = {"meanlog": ("mean", identity, identity), "sdlog": ("sd", identity, identity)}
    scipy = Counterpart(
        "lognorm",
        lambda meanlog, sdlog: {"s": sdlog, "scale": np.exp(meanlog)},
        lambda s, scale: {"meanlog": np.log(scale), "sdlog": s},
        held={"loc": 0},
        slow=False,
    )
    canonical = True

    def jacobian(self, **params: Array) -> Array:
        return np.eye(2)

    def units(self, data: Data, params: Params) -> Params:
        return {"meanlog": params["sdlog"]}


MODEL = Lognormal()
