import numpy as np
from scipy import special

from mlecheck.core.data import Data
from mlecheck.models.regression._glm import Binary
from mlecheck.models.regression._links import LOGIT
from mlecheck.models.regression._rowwise import Derivatives, Triangle
from mlecheck.numerics.special import log_logistic_cdf
from mlecheck.numerics.types import Array


class Logit(Binary):
    """P(y = 1) = 1 / (1 + exp(-x · coef))."""

    name = "logit"
    link = LOGIT

    def logpdf(self, y: Array, eta: Array) -> Array:
        return log_logistic_cdf((2 * y - 1) * eta)

    def derivatives(self, data: Data, eta: Array) -> Derivatives:
        y, bounded = data.y, np.maximum(eta, -700.0)
        p = 1.0 / (1.0 + np.exp(-bounded))
        return np.log(p) - bounded + y * eta, [y - p], [[p - p * p]]

    def expected(self, data: Data, eta: Array) -> Triangle:
        return [[special.expit(eta) * special.expit(-eta)]]

    def first_guess(self, y: Array) -> Array:
        return 4.0 * y - 2.0


MODEL = Logit()
