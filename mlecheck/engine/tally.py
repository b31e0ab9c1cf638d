"""Judging the trials of one task, and summing them up as results."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable

import numpy as np

from mlecheck.checks.check import Check
from mlecheck.checks.trial import Trial
from mlecheck.engine.examiner import Examiner
from mlecheck.engine.known import excused
from mlecheck.engine.witness import Investigation, Sighting
from mlecheck.record.types import Result

_KEPT_RIGHT = 6

# A result of the task in hand, given its check, status and number of cases.
MakeResult = Callable[..., Result]


class Tally:
    def __init__(self, checks: Iterable[Check]) -> None:
        self.checks = list(checks)
        self.cases: Counter[str] = Counter()
        self.refused = 0
        self.right: deque[Trial] = deque(maxlen=_KEPT_RIGHT)
        self.worst_gap: float | None = None
        self._sightings: dict[tuple[str, str], list[Sighting]] = defaultdict(list)

    def judge(self, trial: Trial, checks: Iterable[Check] | None = None) -> bool:
        """Returns whether any check failed."""
        severities = set()
        for check in self.checks if checks is None else checks:
            if check.applies(trial):
                # A second look at a case that the check has judged is not another case.
                self.cases[check.name] += trial.first is None or not check.applies(trial.first)
                if fault := check.judge(trial):
                    self._sightings[check.name, fault.severity].append(Sighting(trial, fault))
                    severities.add(fault.severity)
        if trial.first is None:
            self.refused += trial.refused
            if trial.right:
                self.right.append(trial)
            if trial.judged:
                self.worst_gap = float(np.fmax(self.worst_gap or 0.0, trial.gap))
        return "fail" in severities

    def results(self, examiner: Examiner, make: MakeResult, shrinks: bool = True) -> list[Result]:
        def is_news(check: Check) -> bool:
            return excused(make(check.name, "fail", 0), examiner.options.known or ()).status == "fail"

        investigation = Investigation(examiner, self.right, lambda check: shrinks and is_news(check))
        results = {check.name: self._result(check, investigation, make) for check in self.checks}
        results["answers"].refused = self.refused
        if "maximum" in results:
            results["maximum"].worst_gap = self.worst_gap
        if investigation.impure and "purity" in results and results["purity"].status != "fail":
            results["purity"] = make("purity", "fail", self.cases["purity"], failure=investigation.impure)
        return [result for result in results.values() if result.status != "skip" or result.reason]

    def _result(self, check: Check, investigation: Investigation, make: MakeResult) -> Result:
        cases = self.cases[check.name]
        for severity in ("fail", "warn"):
            if failure := investigation.failure(check, self._sightings[check.name, severity]):
                return make(check.name, severity, cases, failure=failure)
        if not cases:
            unanswered = self.worst_gap is None and check.skipped and self.cases["answers"]
            return make(check.name, "skip", 0, reason=Check.skipped if unanswered else check.skipped)
        remarks = self._sightings[check.name, "pass"]
        remark = f"{remarks[0].fault.message} in {len(remarks)} of {cases} cases" if remarks else None
        return make(check.name, "pass", cases, reason=remark)
