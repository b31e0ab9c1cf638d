"""The linear mixed model's reference fit.

`python benchmarks/grouped.py` times it beside lme4 and statsmodels, and up to a million rows.
`python benchmarks/grouped.py peaks [COUNT]` sets it against the best of 50 starts of BFGS, on COUNT data sets a model
from across the regimes. That likelihood is the zoo's, which shares no code with the reference.
"""

import sys
import warnings
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import statsmodels.api as sm
from categories import growth
from regressions import COEF, SIZES, Problem, measure

from mlecheck.cases.generation import draw_cases
from mlecheck.cases.regimes import regimes_of
from mlecheck.cases.scope import Scope
from mlecheck.models.registry import get_model
from mlecheck.reference.gap import tolerance

STARTS = 50
MODELS = ("linear_mixed", "linear_mixed(reml)")


@dataclass(frozen=True)
class Grouped(Problem):
    def columns(self, n):
        return get_model(self.model).simulate(np.random.default_rng(0), n, self.truth).columns()


def _problem(model, cov, label):
    reml, effects = "reml" in model, "1" if len(cov) == 1 else "z - 1"
    return Grouped(
        model,
        {"coef": COEF, "group_cov": np.array(cov), "sd": 1.0},
        f"lme4::lmer(y ~ x - 1 + ({effects} | groups), REML = {str(reml).upper()})",
        lambda x, y, groups, z=None: sm.MixedLM(y, x, groups, z).fit(reml=reml),
        label=label,
    )


PROBLEMS = [
    _problem(model, cov, label)
    for model in MODELS
    for cov, label in (([[1.0]], ""), ([[1.0, 0.3], [0.3, 0.5]], ", a slope"))
]


def speed():
    warnings.simplefilter("ignore")
    print("| Model | N | mlecheck, ms | Fastest peer | Its ms | Speed-up |\n|---|--:|--:|---|--:|--:|")
    for problem in PROBLEMS:
        for n in SIZES:
            own, peer, other = measure(problem, n)
            times = f"{own * 1e3:.3g} | {peer} | {other * 1e3:.3g} | {other / own:.1f}×"
            print(f"| `{problem.model}`{problem.label} | {n:,} | {times} |", flush=True)
    print()
    growth(PROBLEMS[:2])


@np.errstate(all="ignore")
def peaks(count):
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from zoo.grouped import woodbury

    rng = np.random.default_rng(0)
    for model in map(get_model, MODELS):
        regimes = [regime for name, regime in regimes_of(model).items() if name not in ("large-n", "fixed")]
        each = -(-count // len(regimes))
        cases = (case for regime in regimes for case in draw_cases(model, regime, Scope(), each, seed=0))
        gaps, short = [], 0
        for case in islice(cases, count):
            data, shape = case.data, case.best["group_cov"].shape
            starts = rng.standard_normal((STARTS, *shape)) * np.exp(rng.uniform(-3, 3, (STARTS, 1, 1)))
            answers = [woodbury(data.x, data.y, data.groups, data.z, None, model.restricted, root) for root in starts]
            gaps.append(max(model.loglik(data, answer) for answer in answers) - case.loglik)
            short += gaps[-1] > tolerance(data)
        print(f"{model.name}: short on {short} of {len(gaps)} data sets. The largest gap is {max(gaps):.2g} nats.")


if __name__ == "__main__":
    if sys.argv[1:2] == ["peaks"]:
        peaks(int(sys.argv[2]) if sys.argv[2:] else 1000)
    else:
        speed()
