"""ARMA and GARCH reference fits beside R's arima, statsmodels and arch: `python benchmarks/series.py [--growth]`.

A time is a mean over several ordinary series, in processor time; R times itself. Each peer runs on its defaults. If it
then stops short of the maximum by more than the tolerance, it is timed again with a tight stopping rule.
"""

import json
import subprocess
import sys
import time
import timeit
import tracemalloc
import warnings
from functools import partial

import numpy as np
from arch import arch_model
from statsmodels.tsa.arima.model import ARIMA

import mlecheck
from mlecheck.core.data import Data
from mlecheck.models.registry import get_model
from mlecheck.reference.gap import tolerance

SERIES = {200: 10, 20_000: 2}  # How many of each length.
REPEATS = 3

_R = """
xs <- jsonlite::fromJSON(file("stdin"));
run <- function(i) with(arima(xs[i, ], c(%d, 0, %d), method = "%s", optim.control = list(%s)), c(coef, sqrt(sigma2)));
all <- function() t(sapply(seq_len(nrow(xs)), run));
found <- all();
seconds <- min(replicate(%d, sum(system.time(all(), gcFirst = FALSE)[1:2])));
cat(jsonlite::toJSON(list(seconds / nrow(xs), found), digits = NA))
"""


def timed(fit, xs):
    """The seconds for one fit, and the answers."""
    answers = [fit(x) for x in xs]
    runs = timeit.repeat(lambda: [fit(x) for x in xs], timer=time.process_time, number=1, repeat=REPEATS)
    return min(runs) / len(xs), answers


def in_r(model, xs, tight):
    p, q = model.p, model.q
    script = _R % (p, q, "CSS" if model.conditional else "CSS-ML", "reltol = 1e-12, maxit = 1000" * tight, REPEATS)
    command = ["Rscript", "-e", script.replace("\n", " ")]
    output = subprocess.run(command, input=json.dumps(xs.tolist()), capture_output=True, text=True, check=True).stdout
    (seconds,), rows = json.loads(output)
    return seconds, [{"ar": v[:p], "ma": v[p : p + q], "mean": v[-2], "sd": v[-1]} for v in np.array(rows)]


def in_statsmodels(model, xs, tight):
    def fit(x):
        options = {"maxiter": 1000, "factr": 10, "pgtol": 1e-10} if tight else {}
        v = ARIMA(x, order=(model.p, 0, model.q)).fit(method_kwargs=options).params
        return {"mean": v[0], "ar": v[1 : 1 + model.p], "ma": v[1 + model.p : -1], "sd": np.sqrt(v[-1])}

    return timed(fit, xs[:1] if xs.shape[1] > 1000 else xs)  # A long series takes it seconds.


def in_arch(model, xs, tight):
    def fit(x):
        options = {"tol": 1e-12, "options": {"maxiter": 1000}} if tight else {}
        v = arch_model(x, p=model.p, q=model.q).fit(disp="off", **options).params.to_numpy()
        return {"mean": v[0], "omega": v[1], "alpha": v[2 : 2 + model.p], "beta": v[2 + model.p :]}

    return timed(fit, xs)


PEERS = {
    "arma(1,1)": {"R": in_r, "statsmodels": in_statsmodels},
    "arma(1,1,conditional)": {"R": in_r},
    "arma(2,1)": {"R": in_r},
    "garch(1,1)": {"arch": in_arch},
    "garch(1,1,backcast)": {"arch": in_arch},
}


def simulate(model, count, n):
    rng = np.random.default_rng(0)
    truths = [model.draw({name: rng.random() for name in model.parameters}, rng, 1) for _ in range(count)]
    return np.array([model.simulate(rng, n, truth).x for truth in truths])


def shortfalls(name, xs, answers):
    """On how many series the answers are more than the tolerance below the maximum. arch has only its own start."""
    model = get_model(name.replace("garch(1,1)", "garch(1,1,backcast)"))
    pairs = zip(map(Data, xs), answers, strict=False)
    return sum(mlecheck.fit(model, data.x).loglik - model.loglik(data, at) > tolerance(data) for data, at in pairs)


def speed():
    print("| Model | N | mlecheck, ms | Fastest peer | Its ms | Speed-up | Short on | Run to convergence |")
    print("|---|--:|--:|---|--:|--:|--:|---|")
    ratios = []
    for name, peers in PEERS.items():
        model = get_model(name)
        for n, count in SERIES.items():
            xs = simulate(model, count, n)
            own, runs = timed(partial(mlecheck.fit, name), xs)[0], {key: peers[key](model, xs, False) for key in peers}
            peer = min(runs, key=lambda key: runs[key][0])
            (other, answers), again = runs[peer], ""
            if short := shortfalls(name, xs, answers):
                seconds, answers = peers[peer](model, xs, True)
                again = f"{seconds * 1e3:.3g} ms, {seconds / own:.1f}×, short on {shortfalls(name, xs, answers)}"
            ratios.append(other / own)
            times = f"{own * 1e3:.3g} | {peer} | {other * 1e3:.3g} | {other / own:.1f}×"
            print(f"| `{name}` | {n:,} | {times} | {short} of {len(answers)} | {again} |", flush=True)
    print(f"\nGeometric mean of the speed-ups: {np.exp(np.log(ratios).mean()):.1f}×")


def growth():
    print("| Model | N | µs a value | Bytes a value |\n|---|--:|--:|--:|")
    for name in ("arma(1,1)", "garch(1,1)"):
        for n in (10_000, 100_000, 1_000_000):
            (x,) = simulate(get_model(name), 1, n)
            tracemalloc.start()
            start = time.process_time()
            mlecheck.fit(name, x)
            seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            print(f"| `{name}` | {n:,} | {1e6 * seconds / n:.2f} | {peak / n:.0f} |", flush=True)


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        growth() if "--growth" in sys.argv else speed()
