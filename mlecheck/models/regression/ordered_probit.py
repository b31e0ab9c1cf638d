import numpy as np
from scipy import special

from mlecheck.models.regression._ordered import OrderedRegression
from mlecheck.models.regression._ordered_objective import ErrorLaw


class OrderedProbit(OrderedRegression):
    """P(y ≤ k) = Φ(cuts[k] - x · coef) for k from 0 to K - 2, where Φ is the standard normal distribution function."""

    name = "ordered_probit"
    siblings = {"ordered_logit": "the fit with a logit link, not a probit"}
    law = ErrorLaw(
        log_cdf=special.log_ndtr,
        log_pdf=lambda z: -(z * z + np.log(2 * np.pi)) / 2,
        log_pdf_slope=np.negative,
        quantile=special.ndtri,
    )


MODEL = OrderedProbit()
