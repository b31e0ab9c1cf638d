import numpy as np
from scipy import special

from mlecheck.models.families import logistic
from mlecheck.models.regression._ordered import OrderedRegression
from mlecheck.models.regression._ordered_objective import ErrorLaw
from mlecheck.numerics.special import log_logistic_cdf


class OrderedLogit(OrderedRegression):
    """The proportional-odds model: P(y ≤ k) = 1 / (1 + exp(x · coef - cuts[k])), for k from 0 to K - 2."""

    name = "ordered_logit"
    siblings = {"ordered_probit": "the fit with a probit link, not a logit"}
    law = ErrorLaw(
        log_cdf=log_logistic_cdf,
        log_pdf=logistic.MODEL.log_density,
        log_pdf_slope=lambda z: -np.tanh(z / 2),
        quantile=special.logit,
    )


MODEL = OrderedLogit()
