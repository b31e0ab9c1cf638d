from mlecheck.core.counterpart import Counterpart
from mlecheck.models.families import logistic
from mlecheck.models.families._transformed import Exponentiated


class LogLogistic(Exponentiated):
    """P(X > x) = 1 / (1 + (x / scale)^shape) for x > 0. Its log is logistic."""

    name = "log_logistic"
    base = logistic.MODEL
    scipy = Counterpart.renaming("fisk", {"shape": "c", "scale": "scale"}, held={"loc": 0})


MODEL = LogLogistic()
