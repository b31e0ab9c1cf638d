from mlecheck.families.catalogue import logistic
from mlecheck.families.counterpart import Counterpart
from mlecheck.families.transformed import Exponentiated


class LogLogistic(Exponentiated):
    """P(X > x) = 1 / (1 + (x / scale)^shape) for x > 0. Its log is logistic."""

    name = "log_logistic"
    base = logistic.FAMILY
    scipy = Counterpart.renaming("fisk", {"shape": "c", "scale": "scale"}, held={"loc": 0})


FAMILY = LogLogistic()
