"""statsmodels: its regressions, and its models of counts and shares on a column of ones."""

from functools import partial
from typing import Any

import numpy as np
import statsmodels.api as sm
from scipy.special import expit
from statsmodels.othermod.betareg import BetaModel

KNOWN = [
    {"family": "linear", "check": "stderr", "reason": "OLS's errors use the unbiased variance, as its docs say"},
    {"family": "gamma", "check": "maximum", "reason": "a GLM's `scale` is Pearson's estimate, as its docs say"},
]


def _regression(result: Any, converged: bool) -> dict:
    return {"coef": result.params, "stderr": {"coef": result.bse}, "loglik": result.llf, "converged": converged}


def _discrete(model: Any, x: Any, y: Any) -> dict:
    result = model(y, x).fit(disp=0)
    return _regression(result, result.mle_retvals["converged"])


def _glm(family: Any, x: Any, y: Any, weights: Any = None) -> dict:
    result = sm.GLM(y, x, family=family, freq_weights=weights).fit()
    return _regression(result, result.converged)


def _constant(model: Any, x: Any) -> tuple[Any, Any, dict]:
    result = model(x, np.ones((len(x), 1))).fit(disp=0)
    return result.params, result.bse, {"loglik": result.llf, "converged": result.mle_retvals["converged"]}


def linear(x: Any, y: Any) -> dict:
    result = sm.OLS(y, x).fit()
    return _regression(result, True) | {"var": result.ssr / result.nobs}  # The variance at which `llf` is taken.


def poisson(x: Any) -> dict:
    (log_rate,), (error,), rest = _constant(sm.Poisson, x)
    return {"rate": np.exp(log_rate), "stderr": {"rate": np.exp(log_rate) * error}, **rest}


def negative_binomial(x: Any) -> dict:
    (log_mean, alpha), errors, rest = _constant(sm.NegativeBinomial, x)
    stderr = {"mean": np.exp(log_mean) * errors[0], "size": errors[1] / alpha**2}
    return {"mean": np.exp(log_mean), "size": 1 / alpha, "stderr": stderr, **rest}


def zero_inflated_poisson(x: Any) -> dict:
    (log_odds, log_rate), errors, rest = _constant(sm.ZeroInflatedPoisson, x)
    stderr = {"rate": np.exp(log_rate) * errors[1], "inflation": expit(log_odds) * expit(-log_odds) * errors[0]}
    return {"rate": np.exp(log_rate), "inflation": expit(log_odds), "stderr": stderr, **rest}


def beta(x: Any) -> dict:
    (log_odds, log_precision), _, rest = _constant(BetaModel, x)
    return {"a": expit(log_odds) * np.exp(log_precision), "b": expit(-log_odds) * np.exp(log_precision), **rest}


def gamma__GLM(x: Any) -> dict:
    result = sm.GLM(x, np.ones((len(x), 1)), family=sm.families.Gamma(sm.families.links.Log())).fit()
    scale = result.mu[0] * result.scale
    return {"shape": 1 / result.scale, "scale": scale, "loglik": result.llf, "converged": result.converged}


logit = partial(_discrete, sm.Logit)
probit = partial(_discrete, sm.Probit)
poisson_regression = partial(_discrete, sm.Poisson)
logit__GLM = partial(_glm, sm.families.Binomial())
probit__GLM = partial(_glm, sm.families.Binomial(sm.families.links.Probit()))
poisson_regression__GLM = partial(_glm, sm.families.Poisson())
