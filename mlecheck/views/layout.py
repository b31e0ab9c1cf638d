"""What the HTML report links together: each fitter's section, its findings, and its cells in the table."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from mlecheck.record.types import Result, Status
from mlecheck.views.findings import Finding, rank
from mlecheck.views.ranking import LEAST_GAP, is_refusal, largest_gap
from mlecheck.views.summary import Summary
from mlecheck.views.words import rough

# The statuses in each regime, for the filters. Under "" are those of the whole.
type Statuses = dict[str, list[Status]]

_NO_REGIME = "studies"
# In a reproducer: the adapter's line for the fitter, and the distribution in scipy.stats.
_LIBRARY_NAMES = re.compile(r"^\w+ = (.{1,200})\nfit = \w+$|(stats\.\w+)\(\*\*params", re.MULTILINE)


class Mark(NamedTuple):
    """One status in a cell of the table, and the id of what it links to."""

    status: Status
    word: str
    remark: str
    target: str


@dataclass(eq=False)
class Entry:
    """A finding on the page. Its `id` names the fitter, the check and the regime, so a link outlasts a new run."""

    section: Section = field(repr=False)
    finding: Finding
    id: str
    number: int = 0  # Its place in the ranking.

    @property
    def statuses(self) -> Statuses:
        statuses: Statuses = {"": [self.finding.lead.status]}
        for result in self.finding.results:
            seen = statuses.setdefault(result.regime or _NO_REGIME, [])
            if result.status not in seen:
                seen.append(result.status)
        return statuses


class Section:
    """One subject on one family. `taken` holds the ids that the page already has."""

    def __init__(self, part: Summary, taken: set[str]) -> None:
        self.part = part
        self.id = _new_id(part.name.replace(" on ", " "), taken)
        self.entries = [
            Entry(self, finding, _new_id(f"{self.id} {finding.lead.check} {finding.lead.regime or ''}", taken))
            for finding in part.findings
        ]
        self.evidence = {regime: _new_id(f"{self.id} {regime or _NO_REGIME}", taken) for regime in part.regimes}
        self.cells = {regime: list(self._marks(regime)) for regime in part.regimes}

    @property
    def names(self) -> str:
        """All that a search may call it. An older record has the library's own names only in its reproducers."""
        scripts = [] if self.part.run.function else [entry.finding.failure.reproducer for entry in self.entries]
        found = ["".join(groups) for script in scripts for groups in _LIBRARY_NAMES.findall(script or "")]
        return " ".join(dict.fromkeys([self.part.name, self.part.run.function, *found]))

    @property
    def statuses(self) -> Statuses:
        cells = {regime or _NO_REGIME: [mark.status for mark in marks] for regime, marks in self.cells.items()}
        whole = [self.part.status, *(entry.finding.lead.status for entry in self.entries)]
        return {"": list(dict.fromkeys(whole))} | cells

    def _marks(self, regime: str | None) -> Iterator[Mark]:
        results = self.part.regimes[regime]
        for status in self.part.regime_statuses(regime):
            # The mark's words and its link must speak of the same result.
            blamed = [
                (result, entry)
                for entry in self.entries
                for result in entry.finding.results
                if result.regime == regime and result.status == status
            ]
            if blamed:
                result, entry = min(blamed, key=lambda pair: (not _shows_gap(pair[0]), is_refusal(pair[0])))
                word = "refused" if is_refusal(result) else status
                yield Mark(status, word, _remark(result), entry.id)
            elif status in ("pass", "skip"):
                gaps = [result.worst_gap for result in results if result.worst_gap is not None]
                yield Mark(status, status, _gap(max(gaps, default=None)), self.evidence[regime])
            else:
                check = next(result.check for result in results if result.status == status)
                yield Mark(status, status, check, self.evidence[regime])


def _new_id(name: str, taken: set[str]) -> str:
    """One that has a hyphen, as none of the page's own ids does."""
    stem = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:120]
    unique, copies = stem, 1
    while unique in taken or "-" not in unique:
        copies += 1
        unique = f"{stem}-{copies}"
    taken.add(unique)
    return unique


def _shows_gap(result: Result) -> bool:
    return result.check == "maximum" and result.failure is not None and result.failure.gap is not None


def _gap(gap: float | None) -> str:
    if gap is None:
        return ""
    return f"< {rough(LEAST_GAP)}" if gap < LEAST_GAP else rough(gap, 2)


def _remark(result: Result) -> str:
    """The worst gap on a regime's own data, the share that was refused, or else the check that objected."""
    if _shows_gap(result):
        # A shrunk witness may have left the regime, so its gap is the last resort.
        return _gap(largest_gap(result) if result.worst_gap is None else result.worst_gap)
    if is_refusal(result):
        return f"{result.refused} of {result.cases}" if result.refused else ""
    return result.check


def arranged(parts: list[Summary]) -> tuple[list[Section], list[Entry]]:
    """A section for each fitter, and all their findings with those that matter most first."""
    taken: set[str] = set()
    sections = [Section(part, taken) for part in parts]
    entries = sorted((entry for section in sections for entry in section.entries), key=lambda one: rank(one.finding))
    for number, entry in enumerate(entries, 1):
        entry.number = number
    return sections, entries
