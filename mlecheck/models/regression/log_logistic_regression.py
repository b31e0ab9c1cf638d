from mlecheck.models.families import log_logistic, logistic
from mlecheck.models.regression._location_scale import AcceleratedFailureTime


class LogLogisticRegression(AcceleratedFailureTime):
    """P(Y > y) = 1 / (1 + (y / scale)^shape), with log scale = x · coef. ℓ is that of y, not of its log."""

    name = "log_logistic_regression"
    family, errors = log_logistic.MODEL, logistic.MODEL
    proportional = "odds of failure"


MODEL = LogLogisticRegression()
