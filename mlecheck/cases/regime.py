"""What a regime is: ordinary data made hard in one way."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mlecheck.cases.case import Case, admit
from mlecheck.cases.draft import Draft, Recipe
from mlecheck.cases.scope import Scope, Span
from mlecheck.core.model import Model, Scenario


def _sentence(function: Callable[..., object]) -> str:
    return " ".join((inspect.getdoc(function) or "").split())


@dataclass(frozen=True)
class Regime:
    """Each case comes from `build`, which serves every model, or from one of a model's own `scenarios`."""

    name: str
    build: Callable[[Draft], None] | None  # Its docstring is what the report and the docs show.
    magnitude: str = "N"  # What `Draft.magnitude` measures.
    applies: Callable[[Model], bool] = lambda model: True  # Whether `build` does.
    keyword: str | None = None  # The keyword that it tests.
    sizes: Callable[[Model, Scope], Span] | None = None  # Its own range of N, if that is what makes it hard.
    costly: bool = False  # It has a tenth of the cases, smallest first, and its calls may be too slow to finish.
    scenarios: tuple[Scenario, ...] = ()

    @property
    def description(self) -> str:
        builders = [self.build, *(scenario.build for scenario in self.scenarios)]
        return " ".join(_sentence(builder) for builder in builders if builder)

    @property
    def may_refuse(self) -> bool:
        """Whether saying "I can't" is an honest answer here."""
        return self.name != "ordinary" and not self.keyword

    def _fill(self, draft: Draft) -> None:
        ways: list[Scenario | Callable[[Draft], None]] = [*self.scenarios, *([self.build] if self.build else [])]
        way = draft.choose(ways) if len(ways) > 1 else ways[0]
        if not isinstance(way, Scenario):
            way(draft)
            return
        draft.simulate(draft.count(draft.model.sizes, 0.55 + 0.45 * draft.size) if way.long else None)
        draft.sample, draft.truth = way.build(draft.rng, draft.sample, draft.truth, draft.hardness)

    @np.errstate(all="ignore")
    def case(self, model: Model, recipe: Recipe, scope: Scope, salt: int = 0) -> Case | None:
        """The case that a recipe makes, or None if it has to be drawn again."""
        draft = Draft(model, recipe, scope, salt)
        self._fill(draft)
        if not scope.holds(draft.truth) or not scope.allows_size(draft.sample.size):
            return None
        case = admit(model, draft.sample, draft.fixed, draft.dtype, draft.truth)
        if case is not None:
            case.truth, case.altered = draft.truth, draft.altered
            case.magnitude = float(
                draft.sample.size if self.magnitude == "N" or draft.magnitude is None else draft.magnitude
            )
        return case
