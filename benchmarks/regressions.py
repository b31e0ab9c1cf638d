"""Regression fits beside statsmodels: `python benchmarks/regressions.py`."""

import time
import timeit
from functools import partial

import numpy as np
import statsmodels.api as sm

import mlecheck
from mlecheck.families.registry import get_family

PEERS = {
    "linear": lambda x, y: sm.OLS(y, x).fit(),
    "logit": lambda x, y: sm.Logit(y, x).fit(disp=0),
    "probit": lambda x, y: sm.Probit(y, x).fit(disp=0),
    "poisson_regression": lambda x, y: sm.Poisson(y, x).fit(disp=0),
}
TRUTH = {"coef": np.array([0.3, 0.8, -0.5, 0.2, 0.0]), "sd": 1.0}


def seconds(call, calls):
    return min(timeit.repeat(call, timer=time.process_time, number=calls, repeat=7)) / calls


def main():
    print(f"{'family':20}{'N':>8}{'mlecheck':>13}{'statsmodels':>13}{'speed-up':>10}")
    for name, peer in PEERS.items():
        family = get_family(name)
        for n, calls in ((100, 50), (100_000, 1)):
            data = family.simulate(np.random.default_rng(0), n, {key: TRUTH[key] for key in family.parameters})
            ours, theirs = partial(mlecheck.fit, name, data.x, data.y), partial(peer, data.x, data.y)
            np.testing.assert_allclose(ours().params["coef"], theirs().params, atol=1e-7)
            own, other = seconds(ours, calls), seconds(theirs, calls)
            print(f"{name:20}{n:8}{own * 1e3:10.3f} ms{other * 1e3:10.3f} ms{other / own:9.1f}×")


if __name__ == "__main__":
    main()
