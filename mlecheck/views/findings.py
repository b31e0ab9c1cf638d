"""Results gathered by their cause, so that one fault reads as one finding however many checks it trips."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from mlecheck.record.types import Failure, Result, Status
from mlecheck.views.witness import length
from mlecheck.views.words import listed, rough

# Worst first.
SEVERITY: tuple[Status, ...] = ("fail", "error", "warn", "known", "pass", "skip")
LEAST_GAP = 1e-8  # Smaller gaps are rounding error.


def worst_status(results: Iterable[Result]) -> Status:
    return min((result.status for result in results), key=SEVERITY.index, default="skip")


def _gaps(result: Result) -> list[float | None]:
    failure = result.failure
    return [result.worst_gap, *((failure.gap, failure.worst and failure.worst.gap) if failure else ())]


def worst_gap(results: Iterable[Result]) -> float | None:
    gaps = (gap for result in results for gap in _gaps(result))
    return max((gap for gap in gaps if isinstance(gap, float | int) and not math.isnan(gap)), default=None)


def kind_of_data(result: Result) -> str:
    """Its regime, or the ingredients that its failure needs, such as "small-n + offset"."""
    failure = result.failure
    if failure and failure.hard is not None:
        return " + ".join(failure.ingredients) or (result.regime if result.regime != "crossed" else "") or "ordinary"
    return result.regime or ""


def place(result: Result) -> str:
    """Such as "my_fit on normal, ordinary data"."""
    return f"{result.subject} on {result.family}" + (f", {kind_of_data(result)} data" if result.regime else "")


@dataclass
class Finding:
    """Results with one cause, in the order of the run."""

    results: list[Result]

    @property
    def lead(self) -> Result:
        """The one whose witness is shown."""
        return min(self.results, key=_clarity)

    @property
    def failure(self) -> Failure:
        return self.lead.failure or Failure(message=self.lead.reason or "no reason was recorded")

    @property
    def headline(self) -> str:
        failure = self.failure
        text = f"Likely cause: {failure.diagnosis}" if failure.diagnosis else failure.message
        # Any other first word may be a name, which keeps its case.
        return re.sub("^(the|it|with|in) ", lambda word: word[0].title(), text.strip().partition("\n")[0])

    @property
    def kind_of_data(self) -> str:
        return kind_of_data(self.lead)

    @property
    def plain(self) -> bool:
        """Whether the message says no more than the better point does."""
        return self.failure.message == "the answer is not the maximum"

    @property
    def extent(self) -> str:
        """The regimes in which it shows at its worst status, or else the checks."""
        status = self.lead.status
        results = [result for result in self.results if result.status == status]
        regimes = listed(result.regime for result in results if result.regime)
        return f"{regimes} data" if regimes else listed(result.check for result in results)

    @property
    def remarks(self) -> list[tuple[str, str]]:
        """What is said under the witness, each with its label."""
        failure = self.failure
        remarks = [
            ("Likely cause", failure.diagnosis),
            ("Known", self.lead.reason if self.lead.status == "known" else None),
            ("Worse than known", self._excess),
            *self._worst(),
            ("Silent", "it came with no warning." if failure.silent else None),
            (
                "Not silent",
                "it came with converged false." if failure.silent is False and not failure.warnings else None,
            ),
            *(("It warned", warning) for warning in failure.warnings),
            *self._reach(),
        ]
        return [(label, text) for label, text in remarks if text]

    @property
    def _excess(self) -> str | None:
        """Why a known-failure entry that matches does not excuse it."""
        return next((r.reason for r in self.results if r.status == "fail" and r.failure and r.reason), None)

    def _worst(self) -> Iterable[tuple[str, str]]:
        seen = [(worst.gap, worst.n, r.regime) for r in self.results if r.failure and (worst := r.failure.worst)]
        if seen:
            gap, n, regime = max(seen, key=lambda case: case[0])
            label = "Worst before shrinking" if 1.01 * gap < (self.failure.gap or 0) else "Worst case seen"
            yield label, f"{rough(gap)} nats short, at N = {n:,}" + (f" on {regime} data." if regime else ".")

    def _reach(self) -> Iterable[tuple[str, str]]:
        if len(self.results) == 1:
            return
        said: set[str | None] = set()
        for status, verb in {"fail": "Fails", "known": "Fails", "warn": "Warns", "error": "Broke"}.items():
            results = [result for result in self.results if result.status == status and result.regime not in said]
            if results:
                said |= {result.regime for result in results}
                regimes = listed(result.regime for result in results if result.regime)
                yield verb, listed(result.check for result in results) + (f", on {regimes} data." if regimes else ".")


def _cause(result: Result) -> tuple[str, str | None]:
    failure = result.failure
    if failure is None:
        return "reason", result.reason
    if failure.cause:
        return "cause", failure.cause
    return ("check", result.check) if failure.gap is None else ("gap", None)


def _clarity(result: Result) -> tuple[int | bool, ...]:
    """Sorts the easiest witness to read first."""
    points = length(result.failure) if result.failure else 0
    unusual = result.check != "maximum", result.regime != "ordinary", result.regime == "crossed"
    # Among witnesses of about one length, a point more matters less than plain data does.
    return SEVERITY.index(result.status), not points, max(points, 8).bit_length(), *unusual, points


def _explains(finding: Finding, study: Result) -> bool:
    """Studies draw ordinary data, so only a fault that shows there accounts for one that fails."""
    shows = any(result.regime in ("ordinary", "large-n") for result in finding.results)
    bears = finding.failure.gap is not None or finding.lead.check == "answers"
    bears |= (finding.lead.check, study.check) == ("stderr", "coverage")
    return shows and bears and finding.lead.status == study.status


def findings(results: Iterable[Result]) -> list[Finding]:
    """The distinct findings among the results of one subject on one family, worst first."""
    groups: dict[object, list[Result]] = defaultdict(list)
    studies = []
    for result in results:
        if result.failure and result.study:
            studies.append(result)
        elif result.failure or result.status in ("fail", "error"):
            groups[result.status == "known", _cause(result)].append(result)
    found = sorted(map(Finding, groups.values()), key=rank)
    for study in sorted(studies, key=_clarity):
        if explanation := next((finding for finding in found if _explains(finding, study)), None):
            explanation.results.append(study)
        else:
            found.append(Finding([study]))
    return sorted(found, key=rank)


def rank(finding: Finding) -> tuple[int, bool, float]:
    """By status, then what shows on ordinary data, then by the size of the gap."""
    ordinary = any(result.regime == "ordinary" for result in finding.results)
    return SEVERITY.index(finding.lead.status), not ordinary, -(worst_gap(finding.results) or 0)
