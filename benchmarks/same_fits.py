"""The general maximiser's maxima and times on hard small problems, to compare two versions of it.

    python benchmarks/same_fits.py FILE.json

The first run writes the file. A later one lists each maximum that differs from it, and the ratio of the times.
"""

import json
import sys
import time
import zlib
from pathlib import Path

import numpy as np

from mlecheck import NoMaximum, UsageError, fit
from mlecheck.models.registry import get_model

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from own_models import DEFINITIONS, own

SCIPY = "t gamma weibull_min genextreme pareto uniform laplace skewnorm lognorm truncnorm nbinom expon cauchy"
CATALOGUE = "gamma weibull laplace pareto student_t gev gpd cauchy"  # With intervals or a window, they are climbed.
NAMES = [f"own.{name}" for name in DEFINITIONS if name != "scalar_lognormal"]
NAMES += [f"scipy.stats.{name}" for name in SCIPY.split()] + CATALOGUE.split()
WAYS = [(9, "plain"), (15, "plain"), (30, "fixed"), (30, "extreme"), (100, "plain"), (300, "fixed"), (1500, "plain")]


@np.errstate(all="ignore")
def loglik_and_seconds(name: str, n: int, way: str) -> tuple[float, float]:
    family, key = own(name[4:]) if name.startswith("own.") else get_model(name), f"FIT {name} {n} {way}"
    rng = np.random.default_rng(zlib.crc32(key.encode()))
    truth = family.draw({one: rng.random() for one in family.parameters}, rng, 1, way == "extreme")
    x, held = family.simulate(rng, n, truth).x, str(rng.choice(list(truth)))
    keywords = {"fixed": {held: truth[held]}} if way == "fixed" else {}
    if "." not in name:
        upper = {"upper": x + np.ptp(np.quantile(x, [0.1, 0.6])) * rng.random(n)}
        keywords |= {"window": (x.min(), None)} if n % 100 == 0 and "window" in family.keywords else upper
    assert family.kinks is not None  # Probing for them is not part of the time.
    start = time.process_time()
    try:
        loglik = fit(family, x, **keywords).loglik
    except NoMaximum, UsageError:  # The second, if a draw was rounded onto an open end.
        loglik = -np.inf
    return loglik, time.process_time() - start


def main(path: Path) -> None:
    now = {f"{name} {n} {way}": loglik_and_seconds(name, n, way) for name in NAMES for n, way in WAYS}
    if not path.exists():
        path.write_text(json.dumps(now))
        return
    before = json.loads(path.read_text())
    for key, (loglik, _) in now.items():
        if not np.isclose(loglik, before[key][0], rtol=0, atol=1e-4):
            print(f"{key}: {before[key][0]} became {loglik}")
    seconds = np.array([[now[key][1], before[key][1]] for key in now])
    total, typical = np.divide(*seconds.sum(axis=0)), np.exp(np.log(np.divide(*seconds.T)).mean())
    print(f"{len(now)} fits. Time: {total:.2f}× in all, and {typical:.2f}× as a geometric mean.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
