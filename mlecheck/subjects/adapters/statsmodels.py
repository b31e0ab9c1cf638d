"""statsmodels: its regressions, `ARIMA`, `MixedLM`, and its models of counts and shares on a column of ones."""

from functools import partial
from typing import Any

import numpy as np
import statsmodels.api as sm
from scipy.special import expit
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.othermod.betareg import BetaModel

from .readers.statsmodels.dependent import arma_estimate, mixed_estimate
from .readers.statsmodels.regressions import estimate

KNOWN = [
    {"family": "linear", "check": "stderr", "reason": "OLS's errors use the unbiased variance, as its docs say"},
    {"family": "gamma", "check": "maximum", "reason": "a GLM's `scale` is Pearson's estimate, as its docs say"},
]
MODELS = {"cox__breslow": "cox(breslow)", "linear_mixed__REML": "linear_mixed(reml)"}
CALLS = {
    "*__GLM": "statsmodels.api.GLM",
    "arma": "statsmodels.api.tsa.ARIMA",
    "beta*": "statsmodels.othermod.betareg.BetaModel",
    "cox*": "statsmodels.api.PHReg",
    "linear": "statsmodels.api.OLS",
    "linear_mixed*": "statsmodels.api.MixedLM",
    "logit": "statsmodels.api.Logit",
    "multinomial_logit": "statsmodels.api.MNLogit",
    "negative_binomial*": "statsmodels.api.NegativeBinomial",
    "ordered*": "statsmodels.miscmodels.ordinal_model.OrderedModel",
    "poisson*": "statsmodels.api.Poisson",
    "probit": "statsmodels.api.Probit",
    "zero_inflated*": "statsmodels.api.ZeroInflatedPoisson",
}


def _regression(result: Any, converged: bool) -> dict:
    """The coefficients' errors come first, except in a zero-inflated model."""
    found, first = estimate(result), getattr(result.model, "k_inflate", 0)
    stderr = {"coef": result.bse[first : first + len(found["coef"])]}
    return found | {"stderr": stderr, "loglik": result.llf, "converged": converged}


def _discrete(model: Any, x: Any, y: Any, offset: Any = None) -> dict:
    result = model(y, x, **{} if offset is None else {"offset": offset}).fit(disp=0)
    return _regression(result, result.mle_retvals["converged"])


def _glm(family: Any, x: Any, y: Any, weights: Any = None, offset: Any = None) -> dict:
    result = sm.GLM(y, x, family=family, freq_weights=weights, offset=offset).fit()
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


def beta_regression(x: Any, y: Any) -> dict:
    return _discrete(BetaModel, x, y)


def multinomial_logit(x: Any, y: Any) -> dict:
    return _discrete(sm.MNLogit, x, y)


def zero_inflated_poisson_regression(x: Any, y: Any, offset: Any = None) -> dict:
    return _discrete(partial(sm.ZeroInflatedPoisson, exog_infl=x), x, y, offset)


def _cox(ties: str, x: Any, y: Any, censored: Any = None, entry: Any = None, offset: Any = None) -> dict:
    if entry is not None:  # PHReg has a row at risk at the very time that it enters.
        entry = np.where(entry > 0, np.nextafter(entry, np.inf), 0.0)
    result = sm.PHReg(y, x, None if censored is None else 1 - censored, entry, offset=offset, ties=ties).fit()
    return _regression(result, True)


def _mixed(reml: bool, x: Any, y: Any, groups: Any, z: Any = None) -> dict:
    result = sm.MixedLM(y, x, groups, z).fit(reml=reml)
    return mixed_estimate(result) | {"loglik": result.llf, "converged": result.converged}


def arma(x: Any) -> dict:
    result = sm.tsa.ARIMA(x, order=(1, 0, 1)).fit()
    return arma_estimate(result) | {"loglik": result.llf, "converged": result.mle_retvals["converged"]}


cox = partial(_cox, "efron")
cox__breslow = partial(_cox, "breslow")
linear_mixed = partial(_mixed, False)
linear_mixed__REML = partial(_mixed, True)
negative_binomial_regression = partial(_discrete, sm.NegativeBinomial)
ordered_logit = partial(_discrete, partial(OrderedModel, distr="logit"))
ordered_probit = partial(_discrete, OrderedModel)
logit = partial(_discrete, sm.Logit)
probit = partial(_discrete, sm.Probit)
poisson_regression = partial(_discrete, sm.Poisson)
logit__GLM = partial(_glm, sm.families.Binomial())
probit__GLM = partial(_glm, sm.families.Binomial(sm.families.links.Probit()))
poisson_regression__GLM = partial(_glm, sm.families.Poisson())
