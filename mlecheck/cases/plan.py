"""How a case is made. A plan makes the same case each time, and a plan with one change makes a similar one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from mlecheck.cases.case import ROOM, Case, admit
from mlecheck.cases.draft import TOP, Draft, Recipe, Unsuitable
from mlecheck.cases.order import sort_at_times
from mlecheck.cases.regime import Regime, Stage, Step, compatible
from mlecheck.cases.scope import Scope
from mlecheck.core.model import Model
from mlecheck.numerics.types import Params

_CORRECTIONS = 2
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
    steps: Mapping[str, Step] = field(default_factory=dict)  # By regime, in place of a choice among the usual.
    steered: bool = False  # It was chosen in the light of the subject's answers, or of its code.
    # Each of these overrules what the recipe and the regimes would choose.
    n: int | None = None
    dim: int | None = None
    truth: Params = field(default_factory=dict)

    @classmethod
    def middling(cls, model: Model, scope: Scope, *regimes: Regime) -> Plan:
        """A plan in the middle of every range, for others to be made from."""
        return cls(model, scope, regimes, Recipe.of([TOP // 2] * Recipe.width(model)), 0)

    @property
    def ingredients(self) -> tuple[str, ...]:
        return tuple(regime.name for regime in self.regimes if regime.name != "ordinary")

    @property
    def widened(self) -> bool:
        return any(self.steps[name].widened for name in self.ingredients if name in self.steps)

    @property
    def hard(self) -> bool:
        return self.widened or any(regime.may_refuse for regime in self.regimes)

    @property
    def costly(self) -> bool:
        """Whether a right subject may run out of time or memory on its case."""
        return self.widened or any(regime.costly for regime in self.regimes)

    def crossed_with(self, regime: Regime) -> Plan | None:
        """The plan with one more regime, unless the user rules that out or the data could not be fair.

        Widened data already takes most of the digits that floats have. It meets one other regime only, and one of
        the two must be a keyword or a size.
        """
        if regime.name in self.ingredients:
            return self
        crossed = replace(self, regimes=(*self.regimes, regime), n=None if regime.sizes else self.n)
        mild = len(crossed.ingredients) == 2 and any(one.keyword or one.costly for one in crossed.regimes)
        fair = compatible(crossed.regimes) and (mild or not crossed.widened)
        return crossed if fair and regime.name in self.scope.regimes else None

    def without(self, ingredient: str) -> Plan:
        regimes = tuple(regime for regime in self.regimes if regime.name != ingredient)
        return replace(self, regimes=regimes, n=None if ingredient == "large-n" else self.n)

    @np.errstate(all="ignore")
    def draft(self) -> Draft:
        draft = Draft(self.model, self.recipe, self.scope, self.salt, self.ingredients)
        usual, actions = draft.hardness, []
        for regime in self.regimes:
            rng, choices = draft.stream(regime.name), regime.choices(widened=False) or regime.steps
            step = self.steps.get(regime.name, choices[rng.integers(len(choices))])
            hardness = self.hardness.get(regime.name, usual)
            actions.append((step.stage, step.apply, rng, hardness))
            if step.prepare:
                actions.append((Stage.SIMULATION, step.prepare, rng, hardness))
        actions.append((Stage.SIMULATION, self._simulate, draft.rng, usual))
        if self.ingredients:  # It comes first in its stage, so that a regime's own order stands.
            actions.insert(0, (Stage.ORDER, sort_at_times, draft.stream("order"), usual))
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
        room = ROOM if unusual else 0
        case = admit(
            self.model, draft.sample, draft.fixed, draft.dtype, draft.truth, room, without_maximum, highest=True
        )
        if case is None:
            return None
        case.truth, case.altered, case.plan = draft.truth, draft.altered, self
        case.ingredients, case.hard, case.costly, case.form = self.ingredients, self.hard, self.costly, draft.form
        case.magnitude = float(draft.sample.size if draft.magnitude is None else draft.magnitude)
        return case

    def case_on_target(self) -> Case | None:
        """The case, with the truth corrected until the estimate is about where `truth` was put."""
        case = self.case()
        for _ in range(_CORRECTIONS if self.truth else 0):
            if case is None or case.plan is None or case.altered:
                break
            truth = {name: case.plan.truth[name] + target - case.best[name] for name, target in self.truth.items()}
            case = replace(self, truth=truth).case() or case
        return case
