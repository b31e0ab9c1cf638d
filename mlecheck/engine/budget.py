"""A time budget: reading it, sharing it among tasks, and adding up the rounds of a search."""

import math
import re
import time
from datetime import timedelta
from numbers import Real
from typing import NamedTuple

from msgspec.structs import replace

from mlecheck.errors import UsageError
from mlecheck.record.assemble import merge
from mlecheck.record.types import LISTING_ORDER, Record, Result

OUT_OF_TIME = "the time budget ran out"

_SECONDS = {"h": 3600, "m": 60, "s": 1}
_PART = r"(\d+\.?\d*|\.\d+)\s*(h(?:ours?|rs?)?|m(?:inutes?|ins?)?|s(?:econds?|ecs?)?|$)\s*"


def seconds_of(budget: object) -> float:
    """A number of seconds, a `timedelta`, or text such as "90s", "10m" or "1h30m"."""
    seconds = math.nan
    if isinstance(budget, timedelta):
        seconds = budget.total_seconds()
    elif isinstance(budget, Real) and not isinstance(budget, bool):
        seconds = float(budget)
    elif isinstance(budget, str) and re.fullmatch(f"(?:{_PART})+", text := budget.strip().lower()):
        parts = re.findall(_PART, text)
        if len(parts) == 1 or all(unit for _, unit in parts):  # The 30 of 1h30 could be minutes or seconds.
            seconds = sum(float(number) * _SECONDS[unit[:1] or "s"] for number, unit in parts)
    if not 0 < seconds < math.inf:
        raise UsageError(f"the budget must be a length of time above 0, such as 90s, 10m or 1h30m, not {budget!r}")
    return seconds


class Round(NamedTuple):
    """One run of a task. Without a budget there is only round 0. Each later round draws new cases."""

    number: int = 0
    deadline: float = math.inf  # By the wall clock, which processes and machines share.
    share: float = 1.0  # Of the time that is left when the task starts.
    longest: float = math.inf  # In seconds.

    def end(self) -> float:
        """When a task that starts now must take no further case."""
        now = time.time()
        return now + min(self.share * (self.deadline - now), self.longest)


WITHOUT_BUDGET = Round()


def _added(earlier: Result, later: Result) -> Result:
    """Two rounds of one check in one regime as one result, which shows the worse of them."""
    shown, other = sorted((earlier, later), key=lambda result: LISTING_ORDER.index(result.status))
    failure = shown.failure
    if failure and other.failure and (shown.status, failure.cause) == (other.status, other.failure.cause):
        failure = replace(failure, count=(failure.count or 0) + (other.failure.count or 0))
    gaps = [result.worst_gap for result in (shown, other) if result.worst_gap is not None]
    return replace(
        shown,
        failure=failure,
        cases=shown.cases + other.cases,
        refused=shown.refused + other.refused,
        worst_gap=max(gaps, default=None),
    )


def with_round(earlier: Record, later: Record) -> Record:
    """The record of one task, with a further round added. Its size does not grow with the number of rounds."""
    results = {result.check: result for result in earlier.results}
    for result in later.results:
        results[result.check] = _added(results[result.check], result) if result.check in results else result
    return merge([replace(earlier, results=list(results.values())), replace(later, results=[])])
