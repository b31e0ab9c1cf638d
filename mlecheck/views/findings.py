"""Results gathered by their cause, so that one fault reads as one finding however many checks it trips."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from mlecheck.record.types import LISTING_ORDER, Failure, Result, Status
from mlecheck.views.ranking import faulty_cases, importance, is_refusal, largest_gap
from mlecheck.views.witness import length
from mlecheck.views.words import counted, listed, rough

# Worst first.
SEVERITY: tuple[Status, ...] = ("fail", "error", "warn", "known", "pass", "skip")
_MOST_NAMED = 3  # Kinds of data in a title.

_EXCEPTION = re.compile(r"\b(?:raised|declined:|reported an error:) (.*)")
_NUMBERS = re.compile(r"\[.*\]|[-+]?\b(\d[\d.]*(e[-+]?\d+)?|nan|inf)\b", re.DOTALL)


def worst_status(results: Iterable[Result]) -> Status:
    return min((result.status for result in results), key=SEVERITY.index, default="skip")


def worst_gap(results: Iterable[Result]) -> float | None:
    return max((gap for gap in map(largest_gap, results) if gap is not None), default=None)


def kind_of_data(result: Result) -> str:
    """Its regime, or the ingredients that its failure needs, such as "small-n + offset"."""
    failure = result.failure
    if failure and failure.hard is not None:
        return " + ".join(failure.ingredients) or (result.regime if result.regime != "crossed" else "") or "ordinary"
    return result.regime or ""


def place(result: Result) -> str:
    """Such as "my_fit on normal, ordinary data"."""
    return f"{result.subject} on {result.family}" + (f", {kind_of_data(result)} data" if result.regime else "")


def _exception(failure: Failure) -> str | None:
    """The exception that a failure reports, without its numbers."""
    match = _EXCEPTION.search(failure.message) if failure.gap is None else None
    return _NUMBERS.sub("", match[1]) if match else None


class Share(NamedTuple):
    """How many of some cases showed a fault. It is not `exact` if an older record gave no count."""

    faulty: int
    cases: int
    exact: bool

    def __str__(self) -> str:
        return f"{'' if self.exact else 'at least '}{self.faulty:,} of {counted(self.cases, 'case')}"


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
        # Two exceptions may have one cause, and their findings must not read alike.
        explained = failure.diagnosis and not _exception(failure)
        text = f"Likely cause: {failure.diagnosis}" if explained else failure.message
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
    def refusal(self) -> bool:
        return is_refusal(self.lead)

    @property
    def gap(self) -> float | None:
        """The largest, if the fault is a gap."""
        return worst_gap(result for result in self.results if result.failure and result.failure.gap is not None)

    @property
    def worst_results(self) -> list[Result]:
        """Those that have the finding's own status."""
        status = self.lead.status
        return [result for result in self.results if result.status == status]

    @property
    def shares(self) -> dict[str | None, Share]:
        """How often it showed in each regime. The checks of a regime read the same cases, so only one is counted."""
        shares: dict[str | None, Share] = {}
        for result in sorted(self.worst_results, key=lambda result: result.check != "maximum"):
            count = faulty_cases(result)
            if result.failure and not result.study and result.cases and count != 0:
                shares.setdefault(result.regime, Share(count or 1, max(result.cases, count or 1), count is not None))
        return shares

    @property
    def extent(self) -> str:
        """Such as "fails in 9 of 57 cases of ordinary and units data". It follows the fitter's name."""
        lead, shares = self.lead, self.shares
        if lead.status == "error":
            return "could not be judged" + (f" on {lead.regime} data" if lead.regime else "")
        verb = "gets a warning" if lead.status == "warn" else "fails"
        if not shares:
            where = "data that has no maximum" if faulty_cases(lead) == 0 else f"the {lead.check} check"
            return f"{'refuses' if self.refusal else verb} on {where}"
        faulty, cases, exact = zip(*shares.values(), strict=True)
        said = f"{'refuses' if self.refusal else f'{verb} in'} {Share(sum(faulty), sum(cases), all(exact))}"
        regimes = [regime for regime in shares if regime]
        if len(regimes) > _MOST_NAMED:
            return f"{said} of {', '.join(regimes[:2])} and {len(regimes) - 2} other kinds of data"
        return f"{said} of {listed(regimes)} data" if regimes else said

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
            *self._others(),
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

    def _others(self) -> Iterable[tuple[str, str]]:
        """The different faults that the same check met, for which the record has no witness."""
        for result in self.worst_results:
            for message, count in result.failure.others.items() if result.failure else ():
                where = f" of {result.regime} data" if result.regime else ""
                yield "A different fault", f"in {counted(count, 'case')}{where}, {message}"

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


def _cause(result: Result) -> tuple[object, ...]:
    """What the results of one finding share."""
    failure = result.failure
    if failure is None:
        return "reason", result.reason
    if exception := _exception(failure):
        return "exception", exception, failure.cause, is_refusal(result)
    if failure.cause:
        return "cause", failure.cause
    if failure.gap is not None:
        return ("gap",)
    # `answers` objects to things that have nothing in common, such as a hang, a NaN and a false alarm.
    return "check", result.check, _NUMBERS.sub("", failure.message) if result.check == "answers" else ""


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
    """By status, with honest refusals last, and then by importance."""
    return LISTING_ORDER.index(finding.lead.status), finding.refusal, -max(map(importance, finding.worst_results))
