from mlecheck.families.catalogue import gumbel
from mlecheck.families.counterpart import Counterpart
from mlecheck.families.transformed import Exponentiated


class Frechet(Exponentiated):
    """P(X ≤ x) = exp(-(x / scale)^(-shape)) for x > 0. Its log is a Gumbel."""

    name = "frechet"
    base = gumbel.FAMILY
    scipy = Counterpart.renaming("invweibull", {"shape": "c", "scale": "scale"}, held={"loc": 0})


FAMILY = Frechet()
