"""statsforecast: `ARIMA`."""

from typing import Any

import numpy as np
from statsforecast.models import ARIMA

CALLS = {"arma": "statsforecast.models.ARIMA"}


def arma(x: Any) -> dict:
    fit = ARIMA(order=(1, 0, 1)).fit(x).model_
    found = {"mean": fit["coef"]["intercept"], "ar": [fit["coef"]["ar1"]], "ma": [fit["coef"]["ma1"]]}
    # Its sigma2 is corrected for degrees of freedom. This is the variance at which `loglik` is taken.
    return found | {"var": np.mean(fit["residuals"] ** 2), "loglik": fit["loglik"], "converged": fit["code"] == 0}
