"""The reference fits of the latent models beside their peers: `python benchmarks/latent.py [--hmmlearn PYTHON]`.

A peer runs on its defaults, and again with a tight tolerance if those stop short of the maximum. Each row shows the
fastest peer. A time is the best of five in processor time. hmmlearn has no build for this Python, so it runs, and
times itself, in the interpreter that is named.
"""

import argparse
import json
import subprocess
import warnings
from functools import partial

import numpy as np
from regressions import SIZES, in_python
from sklearn.decomposition import FactorAnalysis
from sklearn.mixture import GaussianMixture
from statsmodels.multivariate.factor import Factor
from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression

import mlecheck
from mlecheck.models.registry import get_model
from mlecheck.reference.gap import tolerance

SETS = 3  # Data sets for each row, whose times are added.

_HMMLEARN = """
import json, logging, sys, time, timeit
import numpy as np
from hmmlearn.hmm import GaussianHMM
logging.disable()
x, options, repeats = json.load(sys.stdin)
x = np.array(x)[:, None]
run = lambda: GaussianHMM(2, random_state=0, **options).fit(x)
print(min(timeit.repeat(run, timer=time.process_time, number=1, repeat=repeats)), run().score(x))
"""
_FACTANAL = """
x <- jsonlite::fromJSON(file("stdin")); run <- function() factanal(x, %d); n <- nrow(x);
seconds <- min(replicate(5, sum(system.time(for (i in 1:10) run(), gcFirst = FALSE)[1:2]))) / 10;
saturated <- -n / 2 * (ncol(x) * (1 + log(2 * pi)) + log(det(cov(x) * (n - 1) / n)));
cat(sprintf("%%.17g", c(seconds, saturated - n / 2 * run()$criteria[["objective"]])))
"""


def _elsewhere(command, given):
    output = subprocess.run(command, input=json.dumps(given), capture_output=True, text=True, check=True).stdout
    return tuple(map(float, output.split()))


# Each peer takes the data and whether to run to convergence. It gives its seconds and its ℓ.


def hmmlearn(python, x, tight):
    options = {"n_iter": 1000, "tol": 1e-4, "covars_prior": 0} if tight else {}
    return _elsewhere([python, "-c", _HMMLEARN], [x.tolist(), options, 5])


def markov_regression(x, tight):
    run = partial(MarkovRegression(x, 2, switching_variance=True).fit, cov_type="none", maxiter=1000 if tight else 100)
    return in_python(run, 1), run().llf


def scikit_learn(estimator, converged, x, tight):
    run = partial(estimator(random_state=0, **(converged if tight else {})).fit, x)
    return in_python(run, 1), run().score(x) * len(x)


def factanal(k, x, tight):
    return _elsewhere(["Rscript", "-e", " ".join((_FACTANAL % k).split())], x.tolist())


def statsmodels_factor(k, x, tight):
    def run():
        return Factor(x, k, method="ml").fit()

    found, sds = run(), x.std(axis=0)
    point = {"loadings": found.loadings * sds[:, None], "uniquenesses": found.uniqueness * sds**2}
    model = get_model(f"factor_analysis({k})")
    return in_python(run, 1), model.loglik(model.read({"x": x}), point | {"mean": x.mean(axis=0)})


def problems(python):
    """Each model with its number of columns and its peers."""
    if python:
        yield "normal_hmm", 1, {"hmmlearn": partial(hmmlearn, python)}
    yield "normal_hmm(2,stationary)", 1, {"statsmodels": markov_regression}
    for k in (2, 3):
        peer = partial(scikit_learn, partial(GaussianMixture, k), {"tol": 1e-7, "max_iter": 1000})
        yield f"mvnormal_mixture({k})", 3, {"scikit-learn": peer}
    for k in (1, 2):
        peer = partial(scikit_learn, partial(FactorAnalysis, k), {"tol": 1e-4, "svd_method": "lapack"})
        others = {"R": partial(factanal, k), "statsmodels": partial(statsmodels_factor, k)}
        yield f"factor_analysis({k})", 7, {"scikit-learn": peer} | others


def measure(model, dim, peers, n):
    """Our seconds. For each peer, its seconds on its defaults, the sets that it left short, and its seconds run on."""
    rng, ours, theirs = np.random.default_rng(0), 0.0, {name: np.zeros(3) for name in peers}
    for _ in range(SETS):
        data = model.simulate(rng, n, model.draw(dict.fromkeys(model.parameters, 0.5), rng, dim))
        fit = partial(mlecheck.fit, model, data.x)
        ours, best = ours + in_python(fit, 1), fit().loglik
        for name, peer in peers.items():
            seconds, loglik = peer(data.x, False)
            assert loglik < best + 1e-5, f"{name} beats our {model.name} by {loglik - best}"
            short = loglik < best - tolerance(data)
            theirs[name] += seconds, short, peer(data.x, True)[0] if short else seconds
    return ours, theirs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hmmlearn", metavar="PYTHON", help="an interpreter that has hmmlearn")
    parser.add_argument("--only", default="", help="the start of a model's name")
    options, ratios = parser.parse_args(), []
    warnings.simplefilter("ignore")
    print("| Model | N | mlecheck, ms | Fastest peer | Its ms | Speed-up | Sets it left short | Speed-up, run on |")
    print("|---|--:|--:|---|--:|--:|--:|--:|")
    for name, dim, peers in problems(options.hmmlearn):
        for n in SIZES if name.startswith(options.only) else ():
            ours, theirs = measure(get_model(name), dim, peers, n)
            peer = min(theirs, key=lambda peer: theirs[peer][0])
            (default, short, _), converged = theirs[peer], min(times[2] for times in theirs.values())
            ratios.append((default / ours, converged / ours))
            times = f"{ours / SETS * 1e3:.3g} | {peer} | {default / SETS * 1e3:.3g} | {default / ours:.1f}×"
            print(f"| `{name}` | {n:,} | {times} | {short:.0f} of {SETS} | {converged / ours:.1f}× |", flush=True)
    print("\nGeometric means: {:.1f}× on defaults, and {:.1f}× run on.".format(*np.exp(np.log(ratios).mean(axis=0))))
    if not options.hmmlearn:
        print("`normal_hmm` was not timed: it needs --hmmlearn.")


if __name__ == "__main__":
    main()
