"""How a case is made. A plan makes the same case each time, and a plan with one change makes a similar one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from mlecheck.cases.case import Case, admit
from mlecheck.cases.draft import Draft, Recipe, Unsuitable
from mlecheck.cases.order import sort_at_times
from mlecheck.cases.regime import Regime, Stage
from mlecheck.cases.scope import Scope
from mlecheck.core.model import Model
from mlecheck.numerics.types import Params

# Where hard things meet, their rounding errors multiply. Such a case must leave room for an answer that is out by
# this many rounding steps, as that of any code which sums its data in order can be.
_ROOM = 16
_MOST_COUNT = 1e10  # A far regressor can give a log link counts that nobody has, and that swamp the digits of ℓ.


@dataclass(frozen=True)
class Plan:
    """Ordinary data from a recipe, which then takes one step of each of the `regimes`."""

    model: Model
    scope: Scope
    regimes: tuple[Regime, ...]
    recipe: Recipe
    salt: int
    hardness: Mapping[str, float] = field(default_factory=dict)  # By regime, in place of the recipe's.
    widened: bool = False
    steered: bool = False  # It was chosen in the light of the subject's answers, or of its code.
    # Each of these overrules what the recipe and the regimes would choose.
    n: int | None = None
    dim: int | None = None
    choice: int | None = None  # Of the steps, counted round and round.
    truth: Params = field(default_factory=dict)

    @property
    def ingredients(self) -> tuple[str, ...]:
        return tuple(regime.name for regime in self.regimes if regime.name != "ordinary")

    @property
    def hard(self) -> bool:
        return self.widened or any(regime.may_refuse for regime in self.regimes)

    @property
    def costly(self) -> bool:
        """Whether a right subject may run out of time or memory on its case."""
        return self.widened or any(regime.costly for regime in self.regimes)

    def without(self, ingredient: str) -> Plan:
        regimes = tuple(regime for regime in self.regimes if regime.name != ingredient)
        return replace(self, regimes=regimes, n=None if ingredient == "large-n" else self.n)

    @np.errstate(all="ignore")
    def draft(self) -> Draft:
        draft = Draft(self.model, self.recipe, self.scope, self.salt, self.ingredients)
        usual, actions = draft.hardness, []
        for regime in self.regimes:
            rng, choices = draft.stream(regime.name), regime.choices(self.widened)
            place = rng.integers(len(choices)) if self.choice is None else self.choice % len(choices)
            step, hardness = choices[place], self.hardness.get(regime.name, usual)
            actions.append((step.stage, step.apply, rng, hardness))
            if step.prepare:
                actions.append((Stage.SIMULATION, step.prepare, rng, hardness))
        actions.append((Stage.SIMULATION, self._simulate, draft.rng, usual))
        actions.append((Stage.ORDER, sort_at_times, draft.stream("order"), usual))
        for _, act, rng, hardness in sorted(actions, key=lambda action: action[0]):
            draft.rng, draft.hardness = rng, hardness
            act(draft)
        return draft

    def _simulate(self, draft: Draft) -> None:
        draft.n, draft.dim = self.n or draft.n, self.dim or draft.dim
        draft.simulate(self.truth)

    @np.errstate(all="ignore")
    def case(self, without_maximum: bool = False) -> Case | None:
        """The case, or None if it has to be drawn again. See `admit` for `without_maximum`."""
        unusual = len(self.ingredients) > 1 or self.widened or self.steered
        try:
            draft = self.draft()
        except Unsuitable:
            return None
        except ValueError, IndexError, ArithmeticError:
            # Simulators and scenarios are written for ordinary data. One regime can leave the next too little of it.
            if unusual:
                return None
            raise
        if not self.scope.holds(draft.truth) or not self.scope.allows_size(draft.sample.size):
            return None
        if self.model.support.discrete and draft.sample.y is not None and (draft.sample.y > _MOST_COUNT).any():
            return None
        room = _ROOM if unusual else 0
        case = admit(self.model, draft.sample, draft.fixed, draft.dtype, draft.truth, room, without_maximum)
        if case is None:
            return None
        case.truth, case.altered, case.plan = draft.truth, draft.altered, self
        case.ingredients, case.hard, case.form = self.ingredients, self.hard, draft.form
        case.magnitude = float(draft.sample.size if draft.magnitude is None else draft.magnitude)
        return case
