"""Runs in the Python that has lifelines and hmmlearn. It reads (name, keywords) and writes that fit's state."""

import enum
import pickle
import sys
import warnings

import lifelines
import numpy as np
import pandas as pd
from hmmlearn.hmm import GaussianHMM
from scipy.optimize import minimize

warnings.simplefilter("ignore")
N = 120
rng = np.random.default_rng(0)
dose, site = 3 * rng.normal(size=N), rng.integers(3, size=N)
T = np.ceil(20 * np.exp(0.2 * dose + 0.3 * site) * rng.weibull(1.5, N))
E, W, ENTRY = rng.random(N) < 0.8, rng.integers(1, 3, N), np.floor(T * rng.random(N) / 2)
TABLE = pd.DataFrame({"T": T, "E": E, "W": W, "entry": ENTRY, "dose": dose, "site": site})
COLUMNS = {"weights_col": "W", "entry_col": "entry"}
SERIES = (rng.normal(size=200) + 2.5 * (np.cumsum(rng.random(200) < 0.1) % 2))[:, None]


def loose_minimize(*arguments, options, **keywords):
    return minimize(*arguments, **keywords, tol=1e9)


def univariate(fitter, method, *data, early=False, **keywords):
    """No option reaches its first search, so scipy's tolerance is loosened from outside."""
    keywords.setdefault("initial_point", np.full(len(fitter._fitted_parameter_names), 2.0) if early else None)
    lifelines.fitters.minimize = loose_minimize if early else minimize
    result = getattr(fitter, method)(*data, **keywords)
    lifelines.fitters.minimize = minimize
    return (result,)


def regression(fitter, early=False, **keywords):
    loose = {"max_steps": 2} if isinstance(fitter, lifelines.CoxPHFitter) else {"ftol": 1e9, "gtol": 1e9}
    return fitter.fit(TABLE, "T", "E", **COLUMNS, **keywords, fit_options=loose if early else {}), TABLE


def hmm(early=False, x=SERIES, lengths=None, **keywords):
    options = {"n_iter": 2 if early else 500, "tol": 1e-7, "random_state": 0, **keywords}
    return GaussianHMM(2, **options).fit(x, lengths), x


FITS = {
    "weibull": lambda **k: univariate(lifelines.WeibullFitter(), "fit", T, E, entry=ENTRY, weights=W, **k),
    "lognormal": lambda **k: univariate(lifelines.LogNormalFitter(), "fit_left_censoring", T, E, **k),
    "log-logistic": lambda **k: univariate(lifelines.LogLogisticFitter(), "fit_interval_censoring", T, T + 5 * E, **k),
    "exponential": lambda **k: univariate(lifelines.ExponentialFitter(), "fit", T, E, **k),
    "weibull aft": lambda penalizer=0, **k: regression(lifelines.WeibullAFTFitter(penalizer=penalizer), **k),
    "lognormal aft": lambda **k: regression(lifelines.LogNormalAFTFitter(), formula="dose + C(site)", **k),
    "log-logistic aft": lambda **k: regression(lifelines.LogLogisticAFTFitter(), **k),
    "cox": lambda **k: regression(lifelines.CoxPHFitter(), formula="dose + C(site)", **k),
    "ridge cox": lambda l1_ratio=0, **k: regression(lifelines.CoxPHFitter(penalizer=0.2, l1_ratio=l1_ratio), **k),
    "hmm": hmm,
    "small hmm": lambda: hmm(x=SERIES / 100),
    "hmm of pieces": lambda: hmm(x=np.sort(SERIES.reshape(-1, 2), axis=1).reshape(-1, 1), lengths=[2] * 100),
}


def state(value):
    """An object of either library as its module, its class's name and its attributes. Anything else as it is."""
    kind = type(value)
    if not kind.__module__.startswith(("lifelines", "hmmlearn")):
        return value
    attributes = {"value": value.value} if isinstance(value, enum.Enum) else vars(value)
    kept = {name: state(one) for name, one in attributes.items() if not callable(one)}
    return {"module": kind.__module__, "class": kind.__name__, "attributes": kept}


while sys.stdin.buffer.peek(1):
    name, keywords = pickle.load(sys.stdin.buffer)
    result, *data = FITS[name](**keywords)
    loglik = result.score(*data) if "hmm" in name else result.log_likelihood_
    sys.stdout.buffer.write(pickle.dumps((state(result), data, loglik)))
    sys.stdout.flush()
