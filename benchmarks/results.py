"""The cost of `verify(result)` on 10,000 rows, beside that of the library's own fit: python benchmarks/results.py"""

import time
import warnings

import numpy as np
import statsmodels.api as sm
from arch import arch_model
from scipy import stats
from sklearn.linear_model import Lasso, LogisticRegression
from sklearn.mixture import GaussianMixture

import mlecheck

N = 10_000
rng = np.random.default_rng(0)
x = sm.add_constant(rng.normal(size=(N, 4)))
eta, slopes, groups = x @ [0.3, 0.5, -0.5, 0.2, 0], x[:, 1:], rng.integers(100, size=N)
y, times = eta + rng.normal(size=N), rng.gamma(3, np.exp(eta))
blobs = rng.normal(size=(N, 3)) + 3 * rng.integers(3, size=(N, 1))
series = sm.tsa.arma_generate_sample([1, -0.6], [1, 0.3], N, distrvs=rng.standard_normal)

# Each gives the arguments of `verify`.
FITS = {
    "OLS": lambda: [sm.OLS(y, x).fit()],
    "NegativeBinomial": lambda: [sm.NegativeBinomial(rng.poisson(times), x).fit(disp=0)],
    "PHReg": lambda: [sm.PHReg(np.ceil(3 * times), slopes).fit()],
    "MixedLM": lambda: [sm.MixedLM(y + rng.normal(size=100)[groups], x, groups).fit()],
    "ARIMA": lambda: [sm.tsa.ARIMA(series, order=(1, 0, 1)).fit()],
    "LogisticRegression": lambda: [LogisticRegression().fit(slopes, y > 0), slopes, y > 0],
    "Lasso": lambda: [Lasso(0.05).fit(slopes, y), slopes, y],
    "GaussianMixture": lambda: [GaussianMixture(3, random_state=0).fit(blobs), blobs],
    "arch_model": lambda: [arch_model(y * np.exp(series / 4)).fit(disp="off")],
    "gumbel_r": lambda: [stats.gumbel_r(*stats.gumbel_r.fit(y)), y],
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    mlecheck.verify(stats.norm(0, 1), y)  # Our own imports.
    print("| Fit | verify, seconds | As a multiple of the fit |\n|---|--:|--:|")
    for name, fit in FITS.items():
        began = time.process_time()
        arguments = fit()
        fitted = time.process_time()
        mlecheck.verify(*arguments)
        seconds = time.process_time() - fitted
        print(f"| {name} | {seconds:.2f} | {seconds / (fitted - began):.2g} |")
