"""Each regression's reference fit beside the fastest of R and statsmodels.

    python benchmarks/regressions.py [MODEL ...]

Designs have five columns. A time is the best of five in processor time. R times itself, so neither its start nor
passing it the data counts. Every peer's ℓ is compared with ours, so that both solve the same problem.
Further rows come from `categories.PROBLEMS`.
"""

import json
import subprocess
import sys
import time
import timeit
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path

import numpy as np
import statsmodels.api as sm
from statsmodels.othermod.betareg import BetaModel

import mlecheck
from mlecheck.models.registry import get_model

SIZES = (200, 20_000)
REPEATS = 5
COEF = np.array([0.3, 0.8, -0.5, 0.2, 0.0])

_R = """
suppressMessages({library(survival); library(MASS); library(nnet)})
invisible(list2env(jsonlite::fromJSON(file("stdin")), globalenv()))
if (exists("upper")) y[is.na(y)] <- -Inf
run <- function() %s
loglik <- logLik(run())
once <- function() sum(system.time(for (i in seq_len(%d)) run(), gcFirst = FALSE)[1:2])
cat(sprintf("%%.17g", c(min(replicate(%d, once())), loglik)))
"""


def right_censored(rng, data):
    """A third or so of the times, each at its own time."""
    ends = np.quantile(data.y, rng.uniform(0.3, 1, data.n))
    return {"y": np.minimum(data.y, ends), "censored": data.y > ends}


def left_censored(rng, data):
    return {"y": np.where(data.y > 0, data.y, -np.inf), "upper": np.maximum(data.y, 0)}


@dataclass(frozen=True)
class Problem:
    model: str
    truth: dict
    r: str | None = None  # An R call on the columns, whose result has a logLik.
    statsmodels: Callable | None = None  # (**columns) -> a result with `llf`.
    observe: Callable | None = None  # (rng, data) -> columns that replace y or join it.
    label: str = ""
    same_loglik: bool = True  # False where a peer's estimate of a dispersion is not the MLE.

    def columns(self, n):
        rng = np.random.default_rng(0)
        data = get_model(self.model).simulate(rng, n, self.truth)
        return {"x": data.x, "y": data.y} | (self.observe(rng, data) if self.observe else {})


def _survreg(model, spread, dist):
    call = f'survreg(Surv(y, !censored) ~ x - 1, dist = "{dist}")'
    return Problem(model, {"coef": COEF} | spread, call, observe=right_censored, label=", censored")


def _quietly(model):
    return lambda x, y: model(y, x).fit(disp=0)


PROBLEMS = [
    Problem("linear", {"coef": COEF, "sd": 1.0}, "lm(y ~ x - 1)", lambda x, y: sm.OLS(y, x).fit()),
    Problem(
        "linear",
        {"coef": COEF, "sd": 1.0},
        'survreg(Surv(upper, upper == y, type = "left") ~ x - 1, dist = "gaussian")',
        observe=left_censored,
        label=", Tobit",
    ),
    Problem("logit", {"coef": COEF}, "glm(y ~ x - 1, binomial)", _quietly(sm.Logit)),
    Problem("probit", {"coef": COEF}, 'glm(y ~ x - 1, binomial("probit"))', _quietly(sm.Probit)),
    Problem("poisson_regression", {"coef": COEF}, "glm(y ~ x - 1, poisson)", _quietly(sm.Poisson)),
    _survreg("weibull_regression", {"shape": 1.5}, "weibull"),
    _survreg("log_logistic_regression", {"shape": 2.0}, "loglogistic"),
    _survreg("lognormal_regression", {"sdlog": 0.7}, "lognormal"),
    Problem(
        "gamma_regression",
        {"coef": COEF, "shape": 3.0},
        'glm(y ~ x - 1, Gamma("log"))',
        lambda x, y: sm.GLM(y, x, sm.families.Gamma(sm.families.links.Log())).fit(),
        same_loglik=False,
    ),
    Problem(
        "negative_binomial_regression", {"coef": COEF, "size": 2.0}, "glm.nb(y ~ x - 1)", _quietly(sm.NegativeBinomial)
    ),
    Problem("beta_regression", {"coef": COEF, "precision": 20.0}, statsmodels=_quietly(BetaModel)),
    Problem(
        "zero_inflated_poisson_regression",
        {"coef": COEF + np.eye(5)[0], "zero_coef": -COEF[::-1] - np.eye(5)[0]},
        statsmodels=lambda x, y: sm.ZeroInflatedPoisson(y, x, exog_infl=x).fit(disp=0, maxiter=200),
    ),
]


def in_python(call, calls):
    return min(timeit.repeat(call, timer=time.process_time, number=calls, repeat=REPEATS)) / calls


def in_r(call, columns, calls):
    """The seconds for one fit, and its ℓ."""
    listed = {name: np.where(np.isfinite(values), values, None).tolist() for name, values in columns.items()}
    command = ["Rscript", "-e", " ".join(f"{line};" for line in (_R % (call, calls, REPEATS)).strip().splitlines())]
    output = subprocess.run(command, input=json.dumps(listed), capture_output=True, text=True, check=True).stdout
    seconds, loglik = map(float, output.split()[-2:])
    return seconds / calls, loglik


def measure(problem, n):
    """Our seconds, and the name and seconds of the fastest peer."""
    columns, calls = problem.columns(n), 10 if n < 1000 else 1
    ours, peers = partial(mlecheck.fit, problem.model, **columns), {}
    if problem.r:
        peers["R"] = in_r(problem.r, columns, 2 * calls if n < 1000 else calls)  # Its clock counts milliseconds.
    if problem.statsmodels:
        theirs = partial(problem.statsmodels, **columns)
        peers["statsmodels"] = in_python(theirs, calls), theirs().llf
    for name, (_, loglik) in peers.items():
        gap = ours().loglik - loglik
        assert gap > -1e-6, f"{name} beats our {problem.model} by {-gap}"
        assert gap < 0.01 or not problem.same_loglik, f"{name} is {gap} short on {problem.model}"
    fastest = min(peers, key=lambda name: peers[name][0])
    return in_python(ours, calls), fastest, peers[fastest][0]


def main(names):
    warnings.simplefilter("ignore")
    others = import_module("categories").PROBLEMS if Path(__file__).with_name("categories.py").exists() else []
    print("| Model | N | mlecheck, ms | Fastest peer | Its ms | Speed-up |\n|---|--:|--:|---|--:|--:|")
    ratios = []
    for problem in (problem for problem in [*PROBLEMS, *others] if not names or problem.model in names):
        for n in SIZES:
            own, peer, other = measure(problem, n)
            ratios.append(other / own)
            times = f"{own * 1e3:.3g} | {peer} | {other * 1e3:.3g} | {other / own:.1f}×"
            print(f"| `{problem.model}`{problem.label} | {n:,} | {times} |", flush=True)
    print(f"\nGeometric mean: {np.exp(np.mean(np.log(ratios))):.1f}×. Least: {min(ratios):.1f}×.")


if __name__ == "__main__":
    main(sys.argv[1:])
