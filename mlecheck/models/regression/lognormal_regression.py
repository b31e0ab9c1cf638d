from mlecheck.models.families import lognormal
from mlecheck.models.regression._design import Coefficients
from mlecheck.models.regression.linear import NormalErrors


class LognormalRegression(NormalErrors):
    """log y is normal, with mean x · coef and standard deviation sdlog. ℓ is that of y, not of its log."""

    name = "lognormal_regression"
    family, on = lognormal.MODEL, "meanlog"
    parameters = {"coef": Coefficients(), "sdlog": lognormal.MODEL.parameters["sdlog"]}
    logged = True


MODEL = LognormalRegression()
