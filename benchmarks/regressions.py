"""Regression fits beside statsmodels: `python benchmarks/regressions.py`.

Each has five columns. A time is the best of seven in processor time, taken in turn with the other's.
"""

import time
import timeit
from functools import partial

import numpy as np
import statsmodels.api as sm

import mlecheck
from mlecheck.models.registry import get_model

PEERS = {
    "linear": lambda x, y: sm.OLS(y, x).fit(),
    "logit": lambda x, y: sm.Logit(y, x).fit(disp=0),
    "probit": lambda x, y: sm.Probit(y, x).fit(disp=0),
    "poisson_regression": lambda x, y: sm.Poisson(y, x).fit(disp=0),
}
TRUTH = {"coef": np.array([0.3, 0.8, -0.5, 0.2, 0.0]), "sd": 1.0}


def seconds(call, calls):
    return timeit.timeit(call, timer=time.process_time, number=calls) / calls


def main():
    print("| Family | N | mlecheck, ms | statsmodels, ms | Speed-up |\n|---|--:|--:|--:|--:|")
    for name, peer in PEERS.items():
        family = get_model(name)
        for n, calls in ((100, 50), (100_000, 1)):
            data = family.simulate(np.random.default_rng(0), n, {key: TRUTH[key] for key in family.parameters})
            ours, theirs = partial(mlecheck.fit, name, data.x, data.y), partial(peer, data.x, data.y)
            np.testing.assert_allclose(ours().params["coef"], theirs().params, atol=1e-7)
            own, other = np.min([[seconds(call, calls) for call in (ours, theirs)] for _ in range(7)], axis=0)
            print(f"| {name} | {n:,} | {own * 1e3:.3g} | {other * 1e3:.3g} | {other / own:.1f}× |")


if __name__ == "__main__":
    main()
