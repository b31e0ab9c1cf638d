"""Try to beat the reference, on data from every regime.

    python benchmarks/reference_sweep.py scipy|climb|suite [--count N] [--seed S] [FAMILY ...]

`scipy` sets scipy.stats against it on plain data, and `climb` the general maximiser from two starts, with every
keyword. Data with no maximum is kept, so a maximum that the reference misses counts against it too. `suite` runs
`mlecheck.check` on the reference at its own tolerance. The exit code is 1 if it was ever beaten.
"""

import argparse
import itertools
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

import mlecheck
from mlecheck.cases.case import WORST_CONDITION
from mlecheck.cases.draft import TOP, Draft, Recipe, Unsuitable
from mlecheck.cases.plan import Plan
from mlecheck.cases.regimes import regimes_of
from mlecheck.cases.scope import Scope
from mlecheck.core.coordinates import Coordinates
from mlecheck.core.family import Family
from mlecheck.models.registry import get_model, model_names
from mlecheck.numerics.types import Params
from mlecheck.reference.climb import local_maximum
from mlecheck.reference.gap import prove

COLUMNS = {
    "suite": ("cases", "beaten"),
    "scipy": ("data sets", "no maximum", "compared", "rival lower by 0.01", "beaten"),
}
COLUMNS["climb"] = COLUMNS["scipy"]


def drafts(family: Family, seed: int, keywords: bool) -> Iterator[tuple[str, Draft]]:
    """Data from each regime in turn. Large samples come a tenth as often."""
    rng = np.random.default_rng(seed)
    for turn in itertools.count():
        for name, regime in regimes_of(family).items():
            if (regime.costly and turn % 10) or (regime.keyword and not keywords):
                continue
            recipe = Recipe.of(rng.integers(TOP + 1, size=4 + len(family.parameters)).tolist())
            try:
                draft = Plan(family, Scope(), (regime,), recipe, int(rng.integers(2**32))).draft()
            except Unsuitable:
                continue
            yield name, draft


def by_scipy(draft: Draft) -> Iterator[tuple[Params, bool]]:
    """A rival gives points, and whether each is known to be a strict maximum."""
    with suppress(Exception):  # scipy refuses some data, with errors of many kinds.
        if (found := draft.model.scipy_fit(draft.sample)) is not None:
            yield {name: np.asarray(value, float)[()] for name, value in found.items()}, False


def by_climbing(draft: Draft) -> Iterator[tuple[Params, bool]]:
    family, data, fixed = draft.model, draft.sample.effective(), draft.fixed
    coordinates = Coordinates(family, data, draft.truth | fixed, fixed)
    for distance in (0, 2):
        start = coordinates.at(distance * draft.rng.standard_normal(coordinates.size))
        if family.contains(start):
            top = local_maximum(family, data, start, fixed)
            # Towards the edge of a regular region ℓ can rise with no peak, on its way to a spike.
            if top.converged or not family.region:
                yield top.point, top.converged and not family.end_points


def lead_of(best: mlecheck.Fit | None, draft: Draft, point: Params, strict: bool) -> float:
    """How far a rival's point is above the reference's."""
    if best is None:
        return np.inf if strict else 0.0
    gap = draft.model.loglik(best.data, point) - best.loglik
    return prove(draft.model, best.data, best.params, point).gap if gap > 1e-8 else gap


def sweep(family: Family, rival: str, count: int, seed: int) -> Counter[str]:
    tally: Counter[str] = Counter()
    for index, (regime, draft) in enumerate(drafts(family, seed, rival == "climb")):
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
            leads = [
                lead_of(best, draft, point, strict)
                for point, strict in (by_scipy if rival == "scipy" else by_climbing)(draft)
                if family.contains(point)
                and family.regular(data, point)
                and family.condition(data, point) < WORST_CONDITION
            ]
        tally["compared"] += bool(leads and best)
        tally["rival lower by 0.01"] += max(leads, default=0) < -0.01
        if max(leads, default=0) > 1e-8 + 1e-12 * data.n:
            tally["beaten"] += 1
            print(f"{family.name} #{index}, {regime}, N = {data.n}: beaten by {max(leads):.3g}", file=sys.stderr)
    return tally


def suite(family: Family, seed: int) -> Counter[str]:
    def reference(x, weights=None, censored=None, fixed=None, upper=None, window=None):
        best = mlecheck.fit(family, x, weights=weights, censored=censored, fixed=fixed, upper=upper, window=window)
        return best.params | {"loglik": best.loglik, "stderr": best.stderr}

    report = mlecheck.check(reference, family, seed=seed, tolerance=1e-8, in_process=True)
    if not report.ok:
        print(report, file=sys.stderr)
    cases = sum(result.cases for result in report.results if result.check == "maximum")
    return Counter(cases=cases, beaten=sum(result.status in ("fail", "error") for result in report.results))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rival", choices=COLUMNS)
    parser.add_argument("families", nargs="*")
    parser.add_argument("--count", type=int, default=1000, help="data sets for each family")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_intermixed_args()
    columns, total = COLUMNS[options.rival], Counter()
    print("| Family |", " | ".join(columns), "|\n|---|" + "--:|" * len(columns))
    for family in map(get_model, options.families or model_names()):
        if options.families or (isinstance(family, Family) and family.name != "normal_mixture"):
            if options.rival == "suite":
                tally = suite(family, options.seed)
            else:
                tally = sweep(family, options.rival, options.count, options.seed)
            total.update(tally)
            print(f"| `{family.name}` |", " | ".join(f"{tally[name]:,}" for name in columns), "|", flush=True)
    print("| All |", " | ".join(f"{total[name]:,}" for name in columns), "|")
    sys.exit(bool(total["beaten"]))


if __name__ == "__main__":
    main()
