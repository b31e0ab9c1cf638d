"""Try to beat the reference: on data from every regime, by scipy.stats and by the general maximiser.

    python benchmarks/reference_sweep.py [--count 1000] [--starts 2] [FAMILY ...]

Data with no maximum is kept, so a maximum that the reference misses counts against it too.
"""

import argparse
import itertools
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

import mlecheck
from mlecheck.cases.draft import TOP, Draft, Recipe
from mlecheck.cases.regimes import regimes_of
from mlecheck.cases.scope import Scope
from mlecheck.families.family import Family
from mlecheck.families.likelihood import loglik
from mlecheck.families.registry import family_names, get_family
from mlecheck.numerics.types import Params
from mlecheck.reference.chart import Chart
from mlecheck.reference.climb import climb
from mlecheck.reference.gap import prove


def drafts(family: Family, seed: int) -> Iterator[tuple[str, Draft]]:
    """Data from each regime in turn. Large samples come a quarter as often."""
    rng = np.random.default_rng(seed)
    for turn in itertools.count():
        for name, regime in regimes_of(family).items():
            if regime.costly and turn % 4:
                continue
            places = rng.integers(TOP + 1, size=4 + len(family.parameters)).tolist()
            draft = Draft(family, Recipe(*places[:4], tuple(places[4:])), Scope(keywords=family.keywords), seed)
            with np.errstate(all="ignore"):
                regime.build(draft)
            yield name, draft


def rivals(draft: Draft, starts: int, with_scipy: bool) -> Iterator[tuple[str, Params, bool]]:
    """Other people's answers, and whether each is known to be a strict maximum."""
    family, data, fixed = draft.family, draft.sample.effective(), draft.fixed
    if with_scipy and data.complete and data.weights is None and not fixed:
        with suppress(Exception):
            if (found := family.scipy_fit(data)) is not None:
                yield "scipy", {name: np.asarray(value, float)[()] for name, value in found.items()}, False
    chart = Chart(family, data, draft.truth | fixed, fixed)
    for distance in np.linspace(0, 2, starts):
        start = chart.at(distance * draft.rng.standard_normal(chart.size))
        if family.contains(start):
            top = climb(family, data, start, fixed)
            # Towards the edge of a regular region ℓ can rise with no peak, on its way to a spike.
            if top.strict or not family.region:
                yield "climb", top.params, top.strict and not family.end_points


def sweep(family: Family, count: int, starts: int, with_scipy: bool, seed: int) -> Counter[str]:
    tally: Counter[str] = Counter()
    for index, (regime, draft) in enumerate(drafts(family, seed)):
        if tally["data sets"] == count:
            break
        sample, data, best = draft.sample, draft.sample.effective(), None
        try:
            with warnings.catch_warnings(action="error"):
                best = mlecheck.fit(family, **sample.columns(), window=sample.window, fixed=draft.fixed)
        except mlecheck.NoMaximum:
            tally["no maximum"] += 1
        except mlecheck.UsageError:
            continue  # The regime left the support, and would have drawn again.
        tally["data sets"] += 1
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            for who, point, strict in rivals(draft, starts, with_scipy):
                if not (family.contains(point) and family.regular(data, point)):
                    continue
                tally["scipy fits"] += who == "scipy"
                if best is None:
                    gap = np.inf if strict else 0.0
                elif (gap := loglik(family, data, point) - best.loglik) > 1e-8:
                    gap = prove(family, data, best.params, point).gap
                if gap > 1e-8 + 1e-12 * data.n:
                    tally[f"beaten by {who}"] += 1
                    given = [*sample.columns(), *draft.fixed, *["window"] * bool(sample.window)][1:]
                    print(
                        f"  #{index} {regime} {given} N={data.n}: {who} by {gap:.3g} at {point}, not {best and best.params}"
                    )
                    break
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=family_names())
    parser.add_argument("--count", type=int, default=1000, help="data sets for each family")
    parser.add_argument("--starts", type=int, default=2, help="climbs of the general maximiser on each")
    parser.add_argument("--scipy", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in options.families:
        tally = sweep(get_family(name), options.count, options.starts, options.scipy, options.seed)
        print(name, ", ".join(f"{what}: {number}" for what, number in tally.items()), flush=True)


if __name__ == "__main__":
    main()
