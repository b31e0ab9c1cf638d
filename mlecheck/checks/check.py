"""What an exact check is."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mlecheck.cases.case import Case
from mlecheck.checks.trial import Fault, Trial

UNREPORTED = "the subject does not report it in a form that can be read, or not at a regular maximum"


@dataclass(frozen=True)
class Check:
    """A function of one trial, whose docstring is the sentence that the report and the docs show."""

    name: str
    rank: int  # Its place in the report.
    judge: Callable[[Trial], Fault | None]
    applies: Callable[[Trial], bool] = lambda trial: trial.judged
    skipped: str = "no answer could be judged"  # Why, when it applied to no trial. If empty, it has no result.
    # The case for another call of the subject, which the engine makes for a share of the right answers.
    follow_up: Callable[[Trial], Case | None] | None = None
    proposes: bool = False  # It only proposes better points, so a known failure of `maximum` covers it.


def check(name: str, rank: int, **options: Any) -> Callable[[Callable[[Trial], Fault | None]], Check]:
    return lambda judge: Check(name, rank, judge, **options)
