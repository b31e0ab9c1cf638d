"""Judging the trials of one task, and summing them up as results."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from mlecheck.checks import lower_peaks, no_maximum
from mlecheck.checks.check import Check
from mlecheck.checks.trial import LOWER_PEAK, Severity, Trial
from mlecheck.engine.diagnose import diagnose
from mlecheck.engine.examiner import Examiner
from mlecheck.engine.known import excused
from mlecheck.engine.witness import Investigation, Occurrence
from mlecheck.record.types import Result

_KEPT_RIGHT = 6

# A result of the task in hand, given its check, status and number of cases.
MakeResult = Callable[..., Result]


class Tally:
    """What the checks have found in one task so far."""

    def __init__(self, checks: Iterable[Check]) -> None:
        self.checks = list(checks)
        self.cases: Counter[str] = Counter()
        self.refused = 0
        self._typical = 0  # Answers judged on cases that were plain draws.
        self.right: deque[Trial] = deque(maxlen=_KEPT_RIGHT)
        self.worst_gap: float | None = None
        self._occurrences: dict[tuple[str, str], list[Occurrence]] = defaultdict(list)  # By check and severity.
        self._untested: dict[str, Counter[str]] = defaultdict(Counter)  # Why each check left cases out.

    def judge(self, trial: Trial, checks: Iterable[Check] | None = None) -> bool:
        """Run the checks on one trial, and return whether any failed."""
        if not trial.case.has_maximum:
            return self._judge_without_maximum(trial)
        severities = set()
        for check in self.checks if checks is None else checks:
            if check.applies(trial):
                # A second look at a case that the check has judged is not another case.
                if trial.first is None or not check.applies(trial.first):
                    self.cases[check.name] += 1
                if fault := check.fault(trial):
                    self._occurrences[check.name, fault.severity].append(Occurrence(trial, fault))
                    severities.add(fault.severity)
            elif reason := check.why_not(trial):
                self._untested[check.name][reason] += 1
        trial.forget_expansion()
        if trial.first is None:
            self.refused += trial.refused
            if trial.right:
                self.right.append(trial)
            if trial.judged:
                self._typical += trial.case.typical
                self.worst_gap = float(np.fmax(self.worst_gap or 0.0, trial.gap))
        return "fail" in severities

    @property
    def has_failures(self) -> bool:
        """Whether any check has failed a trial, before the proof."""
        return any(seen for (_, severity), seen in self._occurrences.items() if severity == "fail")

    def _judge_without_maximum(self, trial: Trial) -> bool:
        """Such data does not count among the cases."""
        faults = {"answers": no_maximum.unanswered(trial), "maximum": no_maximum.below_truth(trial)}
        found = [(check.name, fault) for check in self.checks if (fault := faults.get(check.name))]
        for name, fault in found:
            self._occurrences[name, fault.severity].append(Occurrence(trial, fault))
        return any(fault.severity == "fail" for _, fault in found)

    def results(self, examiner: Examiner, make: MakeResult, shrinks: bool = True) -> list[Result]:
        def is_unexpected(check: Check) -> bool:
            return excused(make(check.name, "fail", 0), examiner.options.known or ()).status == "fail"

        # Over the many rounds of a time budget, a search that seldom misses would miss too often in one by chance.
        self._weigh_lower_peaks(may_fail=not examiner.round.number)
        investigation = Investigation(examiner, self.right, lambda check: shrinks and is_unexpected(check))
        results = {check.name: self._result(check, investigation, make) for check in self.checks}
        results["answers"].refused = self.refused
        if "maximum" in results:
            results["maximum"].worst_gap = self.worst_gap
        if investigation.impure and "purity" in results and results["purity"].status != "fail":
            results["purity"] = make("purity", "fail", self.cases["purity"], failure=investigation.impure)
        return [result for result in results.values() if result.status != "skip" or result.reason]

    def _weigh_lower_peaks(self, may_fail: bool) -> None:
        """Say how often the answer was at a lower peak, and make that a failure if it was too often."""
        warnings = self._occurrences["maximum", "warn"]
        lower = [seen for seen in warnings if seen.fault.cause == LOWER_PEAK]
        if not lower:
            return
        failing, extent = lower_peaks.assess([seen.trial for seen in lower], self.cases["maximum"], self._typical)
        # An answer that is at no peak at all is the plainer witness.
        if self._occurrences["maximum", "fail"] or not may_fail:
            failing = []
        # A mistake can put the answer on a peak, as a variance held at 0 does.
        mistake = diagnose([seen.trial for seen in lower[:3]], self.right) if len(lower) > 1 else None
        cause, diagnosis = mistake or (LOWER_PEAK, None)
        warnings[:] = [seen for seen in warnings if seen.fault.cause != LOWER_PEAK]
        for trial, fault in lower:
            severity: Severity = "fail" if any(trial is one for one in failing) else "warn"
            message = f"{fault.message}: {extent}"
            counted = replace(fault, message=message, severity=severity, cause=cause, diagnosis=diagnosis)
            self._occurrences["maximum", severity].append(Occurrence(trial, counted))

    def _result(self, check: Check, investigation: Investigation, make: MakeResult) -> Result:
        cases, failing = self.cases[check.name], self._occurrences[check.name, "fail"]
        if failure := investigation.failure(check, failing):
            return make(check.name, "fail", cases, failure=failure)
        if reason := investigation.disagreement(failing):
            return make(check.name, "error", cases, reason=reason)
        # What is left of the failing gaps lies at the tolerance, within rounding error.
        borderline = [Occurrence(trial, replace(fault, severity="warn")) for trial, fault in failing]
        if failure := investigation.failure(check, [*borderline, *self._occurrences[check.name, "warn"]]):
            return make(check.name, "warn", cases, failure=failure)
        if not cases:
            return make(check.name, "skip", 0, reason=self._why_skipped(check))
        counts = Counter(seen.fault.message for seen in self._occurrences[check.name, "pass"])
        counts.update("the gap was within the bound on rounding error" for _ in failing)
        remarks = [f"{message} in {count} of {cases} cases" for message, count in counts.most_common()]
        remarks += [f"{count} more not tested: {why}" for why, count in self._untested[check.name].most_common()]
        return make(check.name, "pass", cases, reason="; ".join(remarks) or None)

    def _why_skipped(self, check: Check) -> str:
        if self._untested[check.name]:
            return "; ".join(self._untested[check.name])
        unanswered = self.worst_gap is None and check.skipped and self.cases["answers"]
        return Check.skipped if unanswered else check.skipped
