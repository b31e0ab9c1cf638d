"""Plans that are like one that came close to showing a fault."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mlecheck.cases.aims import drawn_range
from mlecheck.cases.case import Case
from mlecheck.cases.crossing import compatible
from mlecheck.cases.draft import TOP, Recipe
from mlecheck.cases.plan import Plan
from mlecheck.cases.regimes.sizes import LARGE

_STRIDE = 0.15  # The sd of one change, as a share of its range.
_TRANSFORMING = {"units", "offset", "dtypes", "exposure"}  # After these, the estimate is not in the simulation's units.


def varied(plan: Plan, rng: Generator) -> Plan:
    """The plan with a step in its size, its hardness, its dimension or a parameter, and at times a fresh sample."""
    recipe = plan.recipe
    places = np.array([*recipe[:4], *recipe.parameters], float)
    moving = rng.random(len(places)) < 0.4
    places = np.clip(places + moving * rng.normal(0, _STRIDE * TOP, len(places)), 0, TOP)
    places[3] = rng.integers(TOP + 1) if moving[3] or plan.truth or not moving.any() else recipe.seed
    hardness = {name: float(np.clip(level + rng.normal(0, _STRIDE), 0, 1)) for name, level in plan.hardness.items()}
    return replace(plan, recipe=Recipe.of(places.round().astype(int).tolist()), hardness=hardness, steered=True)


def _at_estimate(case: Case) -> Plan:
    """The case's plan with its estimate for the truth, since more data would draw the estimate away to the truth."""
    plan, model = case.plan, case.model
    assert plan
    truth = {}
    for name, kind in model.parameters.items():
        if not kind.ndim and not (_TRANSFORMING.intersection(plan.ingredients) and (kind.shifts or kind.rescales)):
            low, high = drawn_range(model, name, "shape" in plan.ingredients)
            if low <= case.best[name] <= high:
                truth[name] = case.best[name]
    return replace(plan, truth=truth, steered=True)


def longest(case: Case) -> Plan:
    """A plan for data like the case's, as long as its own regimes allow."""
    plan = _at_estimate(case)
    return plan if plan.costly else replace(plan, recipe=plan.recipe._replace(size=TOP), n=None)


def enlarged(case: Case, n: int) -> Plan | None:
    """A plan for data like the case's, crossed with `large-n`, if the user and its regimes allow that."""
    plan = _at_estimate(case)
    regimes = plan.regimes if LARGE.name in plan.ingredients else (*plan.regimes, LARGE)
    if LARGE.name not in plan.scope.regimes or plan.widened or not compatible(regimes):
        return None
    return replace(plan, regimes=regimes, n=n)
