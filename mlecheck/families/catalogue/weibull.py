from mlecheck.families.catalogue import gumbel_min
from mlecheck.families.counterpart import Counterpart
from mlecheck.families.transformed import Exponentiated


class Weibull(Exponentiated):
    """P(X > x) = exp(-(x / scale)^shape) for x > 0. Its log is a Gumbel of minima."""

    name = "weibull"
    base = gumbel_min.FAMILY
    scipy = Counterpart.renaming("weibull_min", {"shape": "c", "scale": "scale"}, held={"loc": 0})


FAMILY = Weibull()
