import numpy as np
from scipy import special

from mlecheck.models.regression._ordered import OrderedRegression
from mlecheck.models.regression._ordered_objective import ErrorLaw


class OrderedLogit(OrderedRegression):
    """The proportional-odds model: P(y ≤ k) = 1 / (1 + exp(x · coef - cuts[k])), for k from 0 to K - 2."""

    name = "ordered_logit"
    siblings = {"ordered_probit": "the fit with a probit link, not a logit"}
    law = ErrorLaw(
        log_cdf=lambda z: np.minimum(z, 0) - np.log1p(np.exp(-abs(z))),
        log_pdf=lambda z: -abs(z) - 2 * np.log1p(np.exp(-abs(z))),
        log_pdf_slope=lambda z: -np.tanh(z / 2),
        quantile=special.logit,
    )


MODEL = OrderedLogit()
