"""Plans that are like one that came close to showing a fault."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mlecheck.cases.aims import drawn_range
from mlecheck.cases.case import Case
from mlecheck.cases.draft import TOP, Recipe
from mlecheck.cases.plan import Plan
from mlecheck.cases.regime import Regime
from mlecheck.cases.regimes.sizes import LARGE

_STRIDE = 0.15  # The sd of one change, as a share of its range.
_MOST_INGREDIENTS = 3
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
    plan = _at_estimate(case).crossed_with(LARGE)
    return plan and replace(plan, n=n)


def crossings(plan: Plan, regimes: Sequence[Regime], rng: Generator) -> list[Plan]:
    """The plan with each step of each further regime, far along its range, and for hard data at both ends too.

    A regime that the plan has already is taken to those levels as well.
    """
    plans = []
    for regime in regimes:
        levels = [rng.uniform(0.6, 0.9), *((0.0, 1.0) if regime.may_refuse and not regime.sizes else ())]
        for steps in [{}] if regime.name in plan.ingredients else [{regime.name: step} for step in regime.steps]:
            crossed = replace(plan, steps={**plan.steps, **steps}, steered=True).crossed_with(regime)
            if crossed and regime.name != "ordinary" and len(crossed.ingredients) <= _MOST_INGREDIENTS:
                plans += [replace(crossed, hardness={**plan.hardness, regime.name: level}) for level in levels]
    return [plans[index] for index in rng.permutation(len(plans))]
