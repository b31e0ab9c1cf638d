"""Whether the reference finds the highest peak: `python benchmarks/peaks.py [--sets 1000] [--models arma garch]`.

On data sets from every regime, it is set against the best of 50 starts of another optimiser: scipy's L-BFGS-B on ℓ
alone for a series, and otherwise the zoo's right fitter, which shares no code with the reference. It may be lower by
more than the tolerance on at most 0.5% of them. To add a model, give it an entry in `RIVALS`.
"""

import argparse
import itertools
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import optimize

from mlecheck.cases.generation import derive, draw_cases
from mlecheck.cases.regimes import regimes_of
from mlecheck.cases.scope import Scope
from mlecheck.models.registry import get_model
from mlecheck.models.series._polynomials import from_partial
from mlecheck.reference.gap import tolerance

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from zoo.grouped import woodbury
from zoo.latent import factors, hidden_markov, mixture

MOST_MISSED = 0.005
STEP = 1e-6


class Box(NamedTuple):
    """The points that can be witnesses on one data set, as the image of a box."""

    bounds: list[tuple[float | None, float | None]]
    start: Callable  # From a generator to a random vector.
    params: Callable  # From vectors along the last axis to parameters.


def arma_box(model, data):
    """The mean, the log of sd, and the partial autocorrelations of each polynomial."""
    centre, spread, p, q = data.x.mean(), data.x.std(), model.p, model.q

    def params(v):
        every = {"mean": centre + spread * v[..., 0], "sd": spread * np.exp(v[..., 1])}
        every |= {"ar": from_partial(v[..., 2 : 2 + p]), "ma": -from_partial(v[..., 2 + p :])}
        return {name: every[name] for name in model.parameters}

    bounds = [(None, None), (-12, 6)] + [(-1 + 1e-5, 1 - 1e-5)] * (p + q)
    return Box(bounds, lambda rng: np.r_[0, 0, np.sin(rng.uniform(-1.55, 1.55, p + q))], params)


def garch_box(model, data):
    """The mean, the root of omega, and the share that each of alpha and beta takes of what is left below 1."""
    centre, spread, p, q = data.x.mean(), data.x.std(), model.p, model.q

    def params(v):
        weights = -np.diff(np.cumprod(1 - v[..., 2:], axis=-1), prepend=1.0)
        every = {"mean": centre + spread * v[..., 0], "omega": (spread * v[..., 1]) ** 2}
        every |= {"alpha": weights[..., :p], "beta": weights[..., p:]}
        return {name: every[name] for name in model.parameters}

    def start(rng):
        shares = np.r_[rng.random(p) ** 3, 1 - rng.random(q) ** 3].clip(0, 0.9999)
        return np.r_[rng.normal(0, 0.05), np.sqrt(np.prod(1 - shares)), shares]

    return Box([(None, None), (1e-7, None)] + [(0, 1 - 2 * STEP)] * (p + q), start, params)


def within(box):
    """The rival that sees only ℓ, in a model's box."""

    def rival(case, starts, rng):
        model, data = case.model, case.data
        bounds, start, params = box(model, data)
        steps = STEP * np.eye(len(bounds) + 1, len(bounds), -1) / 10

        def falling(vector):
            values = np.fmin(case.loglik - model.loglik(data, params(vector + steps)), 1e12)
            return values[0], (values[1:] - values[0]) / (STEP / 10)

        options = {"ftol": 1e-6, "maxfun": 200}
        for _ in range(starts):
            found = optimize.minimize(falling, start(rng), jac=True, method="L-BFGS-B", bounds=bounds, options=options)
            yield params(found.x)

    return rival


def hmm_rival(case, starts, rng):
    return hidden_markov(case.data.x, k=case.model.components, stationary=case.model.stationary, starts=starts)


def mixture_rival(case, starts, rng):
    return mixture(case.data.x, k=case.model.components, starts=starts - 8)  # It adds eight of its own.


def factor_rival(case, starts, rng):
    return (
        factors(case.data.x, k=case.model.factors, start=at) for at in rng.uniform(0.05, 1, (starts, case.data.dim))
    )


def mixed_rival(case, starts, rng):
    data, shape = case.data, case.best["group_cov"].shape
    roots = rng.standard_normal((starts, *shape)) * np.exp(rng.uniform(-3, 3, (starts, 1, 1)))
    return (woodbury(data.x, data.y, data.groups, data.z, None, case.model.restricted, root) for root in roots)


# Each gives the points where its searches end.
RIVALS = {
    "arma": within(arma_box),
    "garch": within(garch_box),
    "normal_hmm": hmm_rival,
    "mvnormal_mixture": mixture_rival,
    "factor_analysis": factor_rival,
    "linear_mixed": mixed_rival,
}
MODELS = [
    *("arma(1,1)", "arma(1,1,conditional)", "garch(1,1)", "garch(1,1,backcast)"),
    *("normal_hmm", "normal_hmm(2,stationary)", "mvnormal_mixture", "factor_analysis", "factor_analysis(2)"),
    *("linear_mixed", "linear_mixed(reml)"),
]


def rival(case, starts, rng):
    """The highest ℓ at a point that could be a witness, and that point."""
    model, data, best = case.model, case.data, (-np.inf, None)
    for found in RIVALS[model.name.partition("(")[0]](case, starts, rng):
        point = {name: found[name] for name in model.parameters}
        if model.contains(point) and (value := model.loglik(data, point)) > best[0] and model.regular(data, point):
            best = value, point
    return best


def cases(model, sets, seed):
    """One from each regime in turn, but a tenth as many from `large-n`. `fixed` and `weights` are left out."""
    regimes = [regime for regime in regimes_of(model).values() if regime.keyword not in ("fixed", "weights")]
    each = -(-sets // (len(regimes) - 1))
    streams = [
        zip(
            itertools.repeat(regime.name),
            draw_cases(
                model, regime, Scope(), max(each // 10, 1) if regime.costly else each, derive(seed, regime.name)
            ),
        )
        for regime in regimes
    ]
    return itertools.islice(filter(None, itertools.chain(*itertools.zip_longest(*streams))), sets)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=1000, help="data sets for each model")
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--starts", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=np.inf, help="the most processor time for each model")
    options, failed = parser.parse_args(), False
    print("| Model | Data sets | Reference lower | Worst, in nats | Rival lower |\n|---|--:|--:|--:|--:|")
    for model in map(get_model, options.models):
        rng, gaps, limits, began = np.random.default_rng(options.seed), [], [], time.process_time()
        for regime, case in cases(model, options.sets, options.seed):
            value, point = rival(case, options.starts, rng)
            gaps.append(value - case.loglik)
            limits.append(tolerance(case.data))
            if gaps[-1] > limits[-1]:
                print(f"{regime}, N = {case.data.n}: {point} is {gaps[-1]:.3g} above {case.best}", file=sys.stderr)
            if time.process_time() - began > options.seconds:
                break
        missed, ahead = np.greater(gaps, limits).sum(), np.greater(np.negative(gaps), limits).sum()
        print(f"| `{model.name}` | {len(gaps):,} | {missed} | {max(0, *gaps):.2g} | {ahead} |", flush=True)
        failed |= missed > MOST_MISSED * len(gaps)
    return failed


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        sys.exit(int(main()))
