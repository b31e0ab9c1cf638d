"""The reference's speed beside scipy.stats, as ratios from one run, and its peak memory.

    python benchmarks/fits.py [--only speed,peers,memory] [FAMILY ...]

Each time is CPU time, the best of several, taken in turn with scipy's so that both meet the same load.
"""

import argparse
import time
import tracemalloc
import warnings
from collections.abc import Callable
from functools import partial
from itertools import groupby
from statistics import geometric_mean

import numpy as np

import mlecheck
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.models.registry import get_model, model_names

TWELVE = "normal exponential gamma weibull lognormal beta logistic gumbel cauchy student_t gev gpd".split()  # noqa: SIM905
WORK = ("N = 100", "N = 10⁵", "N = 10⁶", "1,000 × 100")
PATIENCE = 0.1  # Seconds of scipy's time after which a timing is not repeated.


def simulate(family: Family, size: int | tuple[int, int]) -> np.ndarray:
    rng = np.random.default_rng(0)
    truth = family.draw(dict.fromkeys(family.parameters, 0.55), rng, 3)
    return family.simulate(rng, size, truth).x


def seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def race(ours: Callable[[], object], theirs: Callable[[], object]) -> tuple[float, float]:
    own, other = [], []
    while sum(other) < PATIENCE:
        other.append(seconds(theirs))
        own += [seconds(ours) for _ in range(2)]
    return min(own), min(other)


def scipy_call(family: Family) -> Callable[[np.ndarray], object]:
    """scipy's fit with as little of ours around it as can be."""
    peer = family.scipy
    if peer.bounds or family.support.ndim:
        return lambda x: family.scipy_fit(Data(x, family.support.ndim))
    return partial(peer.distribution.fit, **{f"f{name}": value for name, value in peer.held.items()})


def speed(family: Family) -> dict[str, tuple[float, float]]:
    """Our seconds and scipy's, for each kind of work."""
    ours, theirs, batch = partial(mlecheck.fit, family.name), scipy_call(family), simulate(family, (1000, 100))
    ours(batch[0]), theirs(batch[0])
    some = batch[mlecheck.fit_many(family, batch).found][: 10 if family.scipy.bounds else 20]
    own, other = (total / len(some) for total in race(lambda: list(map(ours, some)), lambda: list(map(theirs, some))))
    times = {WORK[0]: (own, other)}
    # scipy.stats.fit takes minutes on large samples of counts.
    for work, n in () if family.scipy.bounds else zip(WORK[1:3], (10**5, 10**6), strict=True):
        x = simulate(family, n)
        times[work] = race(partial(ours, x), partial(theirs, x))
    many = min(seconds(partial(mlecheck.fit_many, family.name, batch)) for _ in range(5))
    return times | {WORK[3]: (many, other * len(batch))}


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def speed_table(families: list[Family]) -> None:
    row("Family", "One fit of 100, µs", *WORK)
    row("---", *["--:"] * 5)
    ratios: dict[str, dict[str, float]] = {}
    for family in filter(lambda family: family.scipy, families):
        times = speed(family)
        ratios[family.name] = found = {work: other / own for work, (own, other) in times.items()}
        cells = (f"{found[work]:,.{int(found[work] < 100)}f}×" if work in found else "" for work in WORK)
        row(f"`{family.name}`", f"{1e6 * times[WORK[0]][0]:.0f}", *cells)
    for label, names in (("all", list(ratios)), ("the twelve", TWELVE)):
        columns = [[ratios[name][work] for name in names if work in ratios.get(name, ())] for work in WORK]
        if all(columns):
            row(f"**Geometric mean, {label}**", "", *(f"**{geometric_mean(column):.1f}×**" for column in columns))


def peers() -> None:
    import openturns
    import surpyval

    x = simulate(get_model("weibull"), 100)
    limit = np.quantile(x, 0.7)
    seen, censored, points = np.minimum(x, limit), x > limit, openturns.Sample(x[:, None])
    factory = openturns.MaximumLikelihoodFactory(openturns.WeibullMin())
    factory.setKnownParameter([2], [0.0])
    plain, flagged = partial(mlecheck.fit, "weibull", x), partial(mlecheck.fit, "weibull", seen, censored=censored)
    row("Weibull, N = 100", "Theirs, µs", "Ours, µs", "Ratio")
    row("---", *["--:"] * 3)
    for name, ours, theirs in (
        ("OpenTURNS", plain, lambda: factory.build(points)),
        ("surpyval, 30% censored", flagged, lambda: surpyval.Weibull.fit(seen, c=censored.astype(int))),
    ):
        theirs()
        own, other = race(ours, theirs)
        row(name, f"{1e6 * other:,.0f}", f"{1e6 * own:.0f}", f"{other / own:.0f}×")


def memory(families: list[Family]) -> None:
    peaks = {}
    for family in families:
        x = simulate(family, 10**7 // (3 if family.support.ndim else 1))
        tracemalloc.start()
        assert np.isfinite(mlecheck.fit(family, x).loglik)
        peaks[family.name] = 1 + tracemalloc.get_traced_memory()[1] / x.nbytes
        tracemalloc.stop()
    row("Peak memory on 10⁷ numbers, the data included", "Families")
    row("--:", "---")
    for peak, names in groupby(sorted(peaks, key=peaks.get), lambda name: f"{peaks[name]:.1f}×"):
        row(peak, ", ".join(names))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*")
    parser.add_argument("--only", default="speed,peers,memory")
    options = parser.parse_args()
    families = [get_model(name) for name in options.families or model_names()]
    families = [family for family in families if isinstance(family, Family) and family.name != "normal_mixture"]
    parts = {"speed": partial(speed_table, families), "peers": peers, "memory": partial(memory, families)}
    with warnings.catch_warnings(action="ignore"):
        for part in options.only.split(","):
            parts[part]()
            print()


if __name__ == "__main__":
    main()
