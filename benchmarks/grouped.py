"""The linear mixed model's reference fit, timed beside lme4 and statsmodels, and up to a million rows."""

import warnings
from dataclasses import dataclass

import numpy as np
import statsmodels.api as sm
from categories import growth
from regressions import COEF, SIZES, Problem, measure

from mlecheck.models.registry import get_model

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


if __name__ == "__main__":
    speed()
