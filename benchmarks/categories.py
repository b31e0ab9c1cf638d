"""Cox's model and the regressions of class labels, as rows of `regressions.py`.

On its own, `python benchmarks/categories.py` gives the time and the peak memory of a Cox fit up to a million rows.
"""

import time
import tracemalloc

import numpy as np
import statsmodels.api as sm
from regressions import COEF, Problem, right_censored
from statsmodels.miscmodels.ordinal_model import OrderedModel

import mlecheck


def tied(rng, data):
    """Censored, and then rounded up to two decimals."""
    columns = right_censored(rng, data)
    return columns | {"y": np.ceil(100 * columns["y"]) / 100}


def delayed(rng, data):
    columns = right_censored(rng, data)
    return columns | {"entry": columns["y"] * rng.random(data.n)}


def _cox(model, ties, observe, label):
    times = "entry, y" if observe is delayed else "y"
    call = f'coxph(Surv({times}, !censored) ~ x, ties = "{ties}", timefix = FALSE)'
    return Problem(model, {"coef": COEF}, call, observe=observe, label=label)


def _ordered(link, method):
    return Problem(
        f"ordered_{link}",
        {"coef": COEF, "cuts": np.array([-1.0, 0.0, 1.2])},
        f'polr(factor(y) ~ x, method = "{method}")',
        lambda x, y: OrderedModel(y, x, distr=link).fit(method="bfgs", disp=0),
    )


# statsmodels' PHReg is left out: it loops over the times in Python, and is many times slower than coxph.
COX = [
    _cox("cox", "efron", right_censored, ""),
    _cox("cox", "efron", tied, ", ties"),
    _cox("cox", "efron", delayed, ", entry"),
    _cox("cox(breslow)", "breslow", tied, ", ties"),
]
PROBLEMS = [
    *COX,
    Problem(
        "multinomial_logit",
        {"coef": np.c_[COEF, -COEF[::-1], np.roll(COEF, 2)]},
        "multinom(factor(y) ~ x - 1, trace = FALSE)",
        lambda x, y: sm.MNLogit(y, x).fit(disp=0),
    ),
    _ordered("logit", "logistic"),
    _ordered("probit", "probit"),
]


def growth(problems):
    """Print each fit's processor time and peak memory for each row, as N grows."""
    print("| Model | N | Seconds | µs a row | Bytes a row |\n|---|--:|--:|--:|--:|")
    for problem in problems:
        for n in (10_000, 100_000, 1_000_000):
            columns = problem.columns(n)
            tracemalloc.start()
            start = time.process_time()
            mlecheck.fit(problem.model, **columns)
            seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
            figures = f"{seconds:.3g} | {1e6 * seconds / n:.2f} | {peak / n:.0f}"
            print(f"| `{problem.model}`{problem.label} | {n:,} | {figures} |", flush=True)


if __name__ == "__main__":
    growth(COX[:3])
