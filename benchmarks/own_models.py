"""Verdicts on families and models of the user's own: how often they are right, and how long one takes.

    python benchmarks/own_models.py [--only verdicts,examples,time,scipy] [--seeds 50] [--effort normal] [MODEL ...]

The time is the best of three whole commands, beside the import of scipy.stats and Hypothesis. For scipy's
families with a shape and a free end, it is the processor time of one verdict less that of the fitter.
"""

import argparse
import os
import runpy
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy import optimize, special

import mlecheck
from mlecheck.api import open_session

FOLDER = Path(__file__).parents[1] / "examples"
EXAMPLE = runpy.run_path(str(FOLDER / "lomax.py"))
# Each file's model and its wrong fitter.
EXAMPLES = {
    "learning.py": ("learning", "on_a_grid"),
    "items.py": ("rasch", "by_margins"),
    "hawkes.py": ("hawkes", "without_edge"),
}
FREE_END = ("weibull_min", "gamma", "lognorm", "genpareto")

kumaraswamy = mlecheck.define_family(
    "kumaraswamy",
    parameters={"a": mlecheck.Shape(), "b": mlecheck.Shape()},
    logpdf=lambda x, a, b: np.log(a * b) + (a - 1) * np.log(x) + (b - 1) * np.log1p(-(x**a)),
    sample=lambda rng, n, a, b: (1 - rng.random(n) ** (1 / b)) ** (1 / a),
)
yule_simon = mlecheck.define_family(
    "yule_simon",
    parameters={"rho": mlecheck.Shape()},
    logpdf=lambda x, rho: np.log(rho) + special.betaln(x, rho + 1),
    sample=lambda rng, n, rho: rng.geometric(np.exp(-rng.exponential(1 / rho, n))),
)
wald = mlecheck.define_family(
    "wald",
    parameters={"mean": mlecheck.Scale(), "shape": mlecheck.Scale()},
    logpdf=lambda x, mean, shape: (np.log(shape / (2 * np.pi * x**3)) - shape * (x / mean - 1) ** 2 / x) / 2,
    sample=lambda rng, n, mean, shape: rng.wald(mean, shape, n),
)


def minimum(loss: Callable[[float], float]) -> float:
    """The positive number at which a function with one valley is least."""
    log, least = 0.0, loss(1.0)
    for step in (1, -1):
        while -np.inf < (ahead := loss(np.exp(log + step))) < least:
            log, least = log + step, ahead
    found = optimize.minimize_scalar(lambda log: loss(np.exp(log)), bounds=(log - 1, log + 1), options={"xatol": 1e-7})
    return float(np.exp(found.x))


@np.errstate(all="ignore")
def fit_kumaraswamy(x: np.ndarray) -> dict[str, float]:
    logs = np.log(x, dtype=float)

    def tail(a: float) -> float:
        """The mean of -log(1 - xᵃ), which is 1 / b at the best b."""
        return -np.where(a * logs > -1, np.log(-np.expm1(a * logs)), np.log1p(-np.exp(a * logs))).mean()

    a = minimum(lambda a: np.log((mean := tail(a)) / a) - a * logs.mean() - mean)
    return {"a": a, "b": 1 / tail(a)}


@np.errstate(all="ignore")
def kumaraswamy_by_moments(x: np.ndarray) -> dict[str, float]:
    orders = np.array([1, 2])
    seen = np.log([np.mean(np.float64(x) ** order) for order in orders])
    logs = optimize.fsolve(lambda at: at[1] + special.betaln(1 + orders / np.exp(at[0]), np.exp(at[1])) - seen, [0, 0])
    return dict(zip("ab", np.exp(logs), strict=True))


def fit_yule_simon(x: np.ndarray) -> dict[str, float]:
    values, counts = np.unique(np.float64(x), return_counts=True)
    return {"rho": minimum(lambda rho: -counts @ (np.log(rho) + special.betaln(values, rho + 1)))}


def yule_simon_by_moments(x: np.ndarray) -> dict[str, float]:
    return {"rho": 1 + 1 / (np.float64(x).mean() - 1)}


def fit_wald(x: np.ndarray) -> dict[str, float]:
    x = np.asarray(x, dtype=float)
    return {"mean": x.mean(), "shape": 1 / np.mean((x / x.mean() - 1) ** 2 / x)}


MODELS = {
    "lomax": (EXAMPLE["lomax"], EXAMPLE["fit"], EXAMPLE["by_moments"]),
    "kumaraswamy": (kumaraswamy, fit_kumaraswamy, kumaraswamy_by_moments),
    "yule_simon": (yule_simon, fit_yule_simon, yule_simon_by_moments),
}


def verdicts(name: str, seeds: range, effort: str) -> None:
    family, right, by_moments = MODELS[name]
    tally: Counter[str] = Counter()
    for seed in seeds:
        report = mlecheck.check(right, family, seed=seed, effort=effort, in_process=True)
        tally["passed"] += report.ok
        if not report.ok:
            print(report)
        # A failure in one regime is a failure of the whole run.
        with open_session(by_moments, family, seed=seed, effort=effort, in_process=True, checks="maximum") as session:
            results = session.run("ordinary").results
        tally["failed"] += any(result.status == "fail" for result in results if result.check == "maximum")
    print(f"| {name} | {tally['passed']} of {len(seeds)} | {tally['failed']} of {len(seeds)} |", flush=True)


def examples(seeds: range, effort: str) -> None:
    print("\n| Example | Right fitter: passed | Wrong fitter: failed |\n|---|--:|--:|")
    for file, (model, wrong) in EXAMPLES.items():
        names, passed, failed = runpy.run_path(str(FOLDER / file)), 0, 0
        for seed in seeds:
            options = {"seed": seed, "effort": effort, "in_process": True}
            passed += (report := mlecheck.check(names["fit"], names[model], **options)).ok
            if not report.ok:
                print(report)
            # A failure in one regime is a failure of the whole run.
            results = mlecheck.check(names[wrong], names[model], regimes="ordinary", checks="maximum", **options)
            failed += any(one.status == "fail" and one.check == "maximum" for one in results.record.results)
        print(f"| {file} | {passed} of {len(seeds)} | {failed} of {len(seeds)} |", flush=True)


def seconds(*arguments: str) -> tuple[float, float]:
    """On the clock, and of the processor."""
    start = os.times()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    _, _, user, system, elapsed = np.subtract(os.times(), start)
    return elapsed, user + system


def verdict_time() -> None:
    commands = [
        ("-c", "import scipy.stats, hypothesis"),
        ("-m", "mlecheck", "check", f"{__file__}:fit_wald", "--family", f"{__file__}:wald", "--seed", "0"),
    ]
    imports, verdict = np.min([[seconds(*command) for command in commands] for _ in range(3)], axis=0)
    print("\n| Time | Imports, s | Verdict, s | Ratio |\n|---|--:|--:|--:|")
    for clock, least, whole in zip(("Elapsed", "Processor"), imports, verdict, strict=True):
        print(f"| {clock} | {least:.2f} | {whole:.1f} | {whole / least:.1f}× |")


def scipy_verdict_seconds(name: str) -> float:
    """The reference is the fitter, because a wrong one would end its tasks early."""
    in_fitter = 0.0

    def fit(x: np.ndarray) -> dict[str, float]:
        nonlocal in_fitter
        start = time.process_time()
        try:
            return mlecheck.fit(name, x).params
        finally:
            in_fitter += time.process_time() - start

    start = time.process_time()
    report = mlecheck.check(fit, name, seed=0, in_process=True)
    spent = time.process_time() - start - in_fitter
    if not report.ok:
        print(report)
    return spent


def scipy_times() -> None:
    imports = min(seconds("-c", "import scipy.stats, hypothesis")[1] for _ in range(3))
    print("\n| Family | Verdict less the fitter, s | Ratio |\n|---|--:|--:|")
    for name in FREE_END:
        spent = imports + scipy_verdict_seconds(f"scipy.stats.{name}")
        print(f"| `scipy.stats.{name}` | {spent:.1f} | {spent / imports:.1f}× |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="*", default=list(MODELS))
    parser.add_argument("--only", default="verdicts,examples,time,scipy")
    parser.add_argument("--seeds", type=int, default=50)
    parser.add_argument("--effort", default="normal")
    options = parser.parse_args()
    if "verdicts" in options.only:
        print("| Family | Right fitter: passed | Moments: failed |\n|---|--:|--:|")
        for name in options.models:
            verdicts(name, range(options.seeds), options.effort)
    if "examples" in options.only:
        examples(range(options.seeds), options.effort)
    if "time" in options.only:
        verdict_time()
    if "scipy" in options.only:
        scipy_times()


if __name__ == "__main__":
    main()
