import numpy as np

from mlecheck.families.catalogue import normal
from mlecheck.families.counterpart import Counterpart
from mlecheck.families.kinds import LogScale, Shape
from mlecheck.families.sample import Sample
from mlecheck.families.transformed import Exponentiated, same
from mlecheck.numerics.types import Array, Params


class Lognormal(Exponentiated):
    """log X is normal, with mean `meanlog` and standard deviation `sdlog`."""

    name = "lognormal"
    base = normal.FAMILY
    parameters = {"meanlog": LogScale(), "sdlog": Shape(ordinary=(0.1, 2.0), extreme=(1e-3, 10.0))}
    links = {"meanlog": ("mean", same, same), "sdlog": ("sd", same, same)}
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

    def units(self, data: Sample, params: Params) -> Params:
        return {"meanlog": params["sdlog"]}


FAMILY = Lognormal()
