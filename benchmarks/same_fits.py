"""Tests for mutants.py: a mutant of the general maximiser must find the maxima that the original found.

    python benchmarks/mutants.py mlecheck/reference/{climb,corners,smooth,spikes}.py \\
        --only benchmarks/survivors.txt --tests benchmarks/same_fits.py --budget 99

Their first run, with no mutant, leaves each answer in the environment. Every mutant should survive.
"""

import os
import zlib

import numpy as np
import pytest
from own_models import DEFINITIONS, own

from mlecheck import NoMaximum, UsageError, fit
from mlecheck.models.registry import get_model

SCIPY = "t gamma weibull_min genextreme pareto uniform laplace skewnorm lognorm truncnorm nbinom expon cauchy"
CATALOGUE = "gamma weibull laplace pareto student_t gev gpd cauchy"  # With intervals or a window, they are climbed.
NAMES = [f"own.{name}" for name in DEFINITIONS if name != "scalar_lognormal"]
NAMES += [f"scipy.stats.{name}" for name in SCIPY.split()] + CATALOGUE.split()
WAYS = [(9, "plain"), (15, "plain"), (30, "fixed"), (30, "extreme"), (100, "plain"), (300, "fixed"), (1500, "plain")]


@pytest.mark.parametrize(("n", "way"), WAYS)
@pytest.mark.parametrize("name", NAMES)
def test_the_same_maximum(name, n, way, quiet):
    family, key = own(name[4:]) if name.startswith("own.") else get_model(name), f"FIT {name} {n} {way}"
    rng = np.random.default_rng(zlib.crc32(key.encode()))
    truth = family.draw({one: rng.random() for one in family.parameters}, rng, 1, way == "extreme")
    x, held = family.simulate(rng, n, truth).x, str(rng.choice(list(truth)))
    keywords = {"fixed": {held: truth[held]}} if way == "fixed" else {}
    if "." not in name:
        upper = {"upper": x + np.ptp(np.quantile(x, [0.1, 0.6])) * rng.random(n)}
        keywords |= {"window": (x.min(), None)} if n % 100 == 0 and "window" in family.keywords else upper
    try:
        top = fit(family, x, **keywords).loglik
    except NoMaximum, UsageError:  # The second, if a draw was rounded onto an open end.
        top = -np.inf
    assert top == pytest.approx(float(os.environ.setdefault(key, repr(top))), rel=0, abs=1e-4)
