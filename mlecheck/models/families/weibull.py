from mlecheck.core.counterpart import Counterpart
from mlecheck.models.families import gumbel_min
from mlecheck.models.families._transformed import Exponentiated


class Weibull(Exponentiated):
    """P(X > x) = exp(-(x / scale)^shape) for x > 0. Its log is a Gumbel of minima."""

    name = "weibull"
    base = gumbel_min.MODEL
    scipy = Counterpart.renaming("weibull_min", {"shape": "c", "scale": "scale"}, held={"loc": 0})


MODEL = Weibull()
