"""What an exact check is."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from mlecheck.cases.case import Case
from mlecheck.checks.narrow_types import overflows_as_right_code
from mlecheck.checks.trial import Fault, Trial

FOLLOW_EVERY = 8  # One case in so many gets the further calls that checks ask for.
UNREPORTED = "the subject does not report it in a form that can be read, or not at a regular maximum"
_OVERFLOW = "integer overflow: sums or products outgrow the type. Convert the data first, as with x.astype(float)."


@dataclass(frozen=True)
class Check:
    """A function of one trial, whose docstring is the sentence that the report and the docs show."""

    name: str
    rank: int  # Its place in the report.
    judge: Callable[[Trial], Fault | None]
    applies: Callable[[Trial], bool] = lambda trial: trial.judged
    skipped: str = "no answer could be judged"  # Why, when it applied to no trial. If empty, it has no result.
    # For a trial that it does not apply to: why not, if the report should say so.
    why_not: Callable[[Trial], str | None] = lambda trial: None
    # The case for another call of the subject, which the engine makes for a share of the right answers.
    follow_up: Callable[[Trial], Case | None] | None = None
    proposes: bool = False  # It only proposes better points, so a known failure of `maximum` covers it.

    def fault(self, trial: Trial) -> Fault | None:
        """What `judge` finds, except that some overflow only warns: `sum(x) / len(x)` is right code."""
        fault = self.judge(trial)
        if fault is None or fault.severity != "fail" or trial.rerun is None:
            return fault
        if trial.reply.lost or trial.reply.changed or not overflows_as_right_code(trial, self._passes, trial.rerun):
            return fault
        # A subject that is only unsteady would be right the second time, whatever the type.
        if self._passes(trial.rerun(trial.case)):
            return fault
        return replace(fault, severity="warn", cause="overflow", diagnosis=_OVERFLOW)

    def _passes(self, trial: Trial) -> bool:
        if not trial.right:
            return False
        fault = self.judge(trial) if self.applies(trial) else None
        return fault is None or fault.severity != "fail"


def check(name: str, rank: int, **options: Any) -> Callable[[Callable[[Trial], Fault | None]], Check]:
    return lambda judge: Check(name, rank, judge, **options)
