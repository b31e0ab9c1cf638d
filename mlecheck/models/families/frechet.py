from mlecheck.core.counterpart import Counterpart
from mlecheck.models.families import gumbel
from mlecheck.models.families._transformed import Exponentiated


class Frechet(Exponentiated):
    """P(X ≤ x) = exp(-(x / scale)^(-shape)) for x > 0. Its log is a Gumbel."""

    name = "frechet"
    base = gumbel.MODEL
    scipy = Counterpart.renaming("invweibull", {"shape": "c", "scale": "scale"}, held={"loc": 0})


MODEL = Frechet()
