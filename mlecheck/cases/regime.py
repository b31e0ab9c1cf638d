"""What a regime is: one way of making ordinary data hard."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from mlecheck.cases.draft import Draft
from mlecheck.cases.scope import Scope, Span
from mlecheck.core.model import Model, Scenario

_CLASHES = (
    {"small-n", "large-n"},
    # Libraries disagree on what an interval means beside another kind of censoring or truncation.
    {"upper", "censored"},
    {"upper", "window"},
    {"upper", "entry"},
    {"upper", "dtypes"},  # The ends of an interval need not fit the type.
    {"boundary", "entry"},  # A life of length 0 is never at risk.
)


class Stage(IntEnum):
    """The order in which steps are taken, so that none undoes an earlier one."""

    SIZE = auto()
    SIMULATION = auto()  # The steps above choose what to simulate, and those below change the sample.
    SCENARIO = auto()
    EXPOSURE = auto()
    KEYWORD_SCENARIO = auto()
    WINDOW = auto()
    ENTRY = auto()
    OUTLIERS = auto()
    BOUNDARY = auto()
    TIES = auto()
    UNITS = auto()
    OFFSET = auto()
    DTYPES = auto()
    CENSORING = auto()
    WEIGHTS = auto()
    FIXED = auto()
    ORDER = auto()


@dataclass(frozen=True)
class Step:
    """One thing that a regime can do to a draft."""

    stage: Stage
    apply: Callable[[Draft], None]  # Its docstring is what the report and the docs show.
    applies: Callable[[Model], bool] = lambda model: True
    prepare: Callable[[Draft], None] | None = None  # What it needs of the simulation, once sizes have been chosen.
    widened: bool = False  # It goes beyond the regime's usual range, so a refusal is honest.
    share: int = 1  # How often it is chosen, against the regime's other steps.

    @classmethod
    def of(cls, scenario: Scenario, stage: Stage) -> Step:
        def apply(draft: Draft) -> None:
            draft.sample, draft.truth = scenario.build(draft.rng, draft.sample, draft.truth, draft.hardness)

        def lengthen(draft: Draft) -> None:
            draft.n = draft.n or draft.count(draft.model.sizes, 0.55 + 0.45 * draft.size)

        apply.__doc__ = scenario.build.__doc__
        return cls(stage, apply, prepare=lengthen if scenario.long else None, widened=scenario.widened)


@dataclass(frozen=True)
class Regime:
    """Each of its cases takes one of its steps. Those here serve every model, and a model's scenarios add more."""

    name: str
    steps: tuple[Step, ...] = ()
    magnitude: str = "N"  # What `Draft.magnitude` measures.
    keyword: str | None = None  # The keyword that it tests.
    sizes: Callable[[Model, Scope], Span] | None = None  # Its own range of N, if that is what makes it hard.
    costly: bool = False  # It has a tenth of the cases, smallest first, and its calls may be too slow to finish.
    summary: str = ""  # For a regime that has no steps of its own.

    @property
    def description(self) -> str:
        return self.summary or " ".join(" ".join(inspect.getdoc(step.apply) or "" for step in self.steps).split())

    @property
    def may_refuse(self) -> bool:
        """Whether its data is hard, so that saying "I can't" is an honest answer."""
        return self.name not in ("ordinary", "crossed") and not self.keyword

    def choices(self, widened: bool) -> list[Step]:
        """The steps to choose among, each as often as its share."""
        return [step for step in self.steps if step.widened == widened for _ in range(step.share)]


def compatible(regimes: Sequence[Regime]) -> bool:
    names = {regime.name for regime in regimes}
    return not any(clash <= names for clash in _CLASHES)
