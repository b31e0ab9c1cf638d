"""A record's verdict in words, and what qualifies it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from mlecheck.record.types import DEFINITION, Record, Result, Run, Status
from mlecheck.views.findings import Finding, findings, worst_gap, worst_status
from mlecheck.views.notes import folded, unidentified, unreached
from mlecheck.views.words import counted, listed, sentence


def _by_reason(results: Iterable[Result]) -> dict[str, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        if result.reason:
            groups[result.reason].append(result)
    return groups


def _beside_known(worst: Status, results: list[Result]) -> list[Status]:
    """The worst status, and `known` too if it would otherwise be hidden."""
    hidden = worst != "known" and any(result.status == "known" for result in results)
    return [worst, "known"] if hidden else [worst]


@dataclass(eq=False)
class Summary:
    """What a record says of one subject on one family."""

    run: Run
    results: list[Result]
    origin: str  # The record's name, where several are shown.

    @property
    def name(self) -> str:
        return f"{self.run.subject} on {self.run.family}" + (f" ({self.origin})" if self.origin else "")

    @property
    def title(self) -> str:
        """Its name, with the library's own name for the function where the record has that."""
        return (self.run.function or self.run.subject) + self.name.removeprefix(self.run.subject)

    @cached_property
    def findings(self) -> list[Finding]:
        return findings(self.results)

    @cached_property
    def regimes(self) -> dict[str | None, list[Result]]:
        regimes = defaultdict(list)
        for result in self.results:
            regimes[result.regime].append(result)
        return dict(regimes)

    @cached_property
    def judged(self) -> list[Result]:
        return [result for result in self.results if result.judged]

    @property
    def status(self) -> Status:
        status = worst_status(self.results)
        if status == "skip" and self.judged:  # Each regime was cut short, and the verdict says so.
            return "pass"
        return "skip" if status in ("pass", "warn") and not self.judged else status

    def regime_status(self, regime: str | None) -> Status:
        status = worst_status(self.regimes[regime])
        judged = any(result.regime == regime for result in self.judged)
        return "skip" if status == "pass" and not judged else status

    @property
    def statuses(self) -> list[Status]:
        return _beside_known(self.status, self.results)

    def regime_statuses(self, regime: str | None) -> list[Status]:
        return _beside_known(self.regime_status(regime), self.regimes[regime])

    @property
    def has_gaps(self) -> bool:
        """Whether it was judged by its likelihood, as a derivative is not."""
        return worst_gap(self.results) is not None

    @property
    def cases(self) -> int:
        """Data sets judged. The checks of one regime read the same ones."""
        regimes = defaultdict(list)
        for result in self.judged:
            regimes[result.regime].append(result.cases)
        return sum(map(max, regimes.values()))

    @property
    def refused(self) -> list[str]:
        """The regimes in which the subject refused every case."""
        judged = {result.regime for result in self.judged}
        return [r.regime for r in self.results if r.refused and r.regime and r.regime not in judged]

    def _scope(self, results: list[Result]) -> str:
        """The checks among `results`, and their regimes unless that is all of those checks' regimes."""
        checks = [result.check for result in results]
        regimes = [result.regime for result in results if result.regime]
        # A note covers a check if it is made wherever that check ran.
        ran = results[0].status != "skip"
        whole = len(results) == sum(r.check in checks and not (ran and r.status == "skip") for r in self.results)
        return listed(checks) + ("" if whole or not regimes else f" on {listed(regimes)} data")

    @cached_property
    def untested(self) -> list[tuple[str, str]]:
        """What was not tested and why, with each reason said once."""
        refused = self.refused
        gaps = [(f"{listed(refused)} data", "the subject refused every case")] if refused else []
        omitted = defaultdict(list)
        for omission in self.run.omitted:
            omitted[omission.reason].append(omission.what)
        # A check that ran elsewhere is no gap in a regime that other checks judged.
        checks = {result.check for result in self.results if result.status != "skip"}
        regimes = {result.regime for result in self.judged if result.regime}
        skips = _by_reason(
            r
            for r in self.results
            if r.status == "skip" and r.regime not in refused and not (r.check in checks and r.regime in regimes)
        )
        gaps += [(listed(names), reason) for reason, names in omitted.items()]
        return gaps + [(self._scope(results), reason) for reason, results in skips.items()]

    @property
    def notes(self) -> list[str]:
        remarks = folded(r for r in self.results if r.status in ("pass", "warn") and not r.failure)
        return [
            *self.run.notes,
            *unidentified(self.results),
            *(f"{self._scope(group)}: {remark}" for group, remark in remarks),
            *(unreached(self.run) if self.status in ("pass", "warn") else ()),
        ]

    @property
    def _failing(self) -> str:
        """Where it fails, if it was tried on several kinds of data."""
        tried = [regime for regime in self.regimes if regime and self.regime_status(regime) != "skip"]
        failing = [regime for regime in tried if self.regime_status(regime) == "fail"]
        if len(tried) < 2 or not failing:
            return ""
        return f", on {listed(failing)} data" if len(failing) < 4 else f", in {len(failing)} of {len(tried)} regimes"

    @property
    def _hardness(self) -> str:
        """Whether it takes hard data to make it fail. A keyword alone does not make data hard."""
        hard = {r.failure.hard for r in self.results if r.status == "fail" and r.failure and r.regime}
        if False in hard:
            in_ordinary = "ordinary" in self.regimes and self.regime_status("ordinary") == "fail"
            return ". Ordinary data shows it" if in_ordinary else ". It takes no hard data to show it"
        return ". Only hard data shows it" if hard == {True} and "ordinary" in self.regimes else ""

    @property
    def verdict(self) -> str:
        """Follows the subject's name."""
        tally = [
            counted(count, noun)
            for status, noun in (("fail", "finding"), ("warn", "warning"), ("known", "known failure"))
            if (count := sum(finding.lead.status == status for finding in self.findings))
        ]
        if any(result.check == DEFINITION and result.status == "fail" for result in self.results):
            return "was not judged, because the model's definition is at fault"
        if self.status == "fail":
            return f"does not conform: {listed(tally)}{self._failing}{self._hardness}"
        if self.status == "error":
            return "could not be judged, because the run broke"
        if self.status == "skip":
            return "was not judged: no answer of its could be checked"
        tried = [regime for regime in self.regimes if regime and regime not in self.refused]
        whole = {result.regime for result in self.judged if result.status != "skip"}
        unjudged = [regime for regime in tried if regime not in whole]
        regimes = len(tried) - len(unjudged)
        extent = f"conforms in {counted(self.cases, 'case')}"
        extent += f" across {counted(regimes, 'regime')}" if regimes else ""
        extent += f", with {listed(tally)}" if tally else ""
        extent += f". It was not judged in full on {listed(unjudged)} data" if unjudged else ""
        return extent + (f". It refused all {listed(self.refused)} data" if self.refused else "")


def summaries(records: Sequence[Record], names: Sequence[str] = ()) -> list[Summary]:
    """Across several records, those of one family stand together."""
    parts = []
    for record, name in zip_longest(records, names if len(records) > 1 else ()):
        runs = {(run.subject, run.family): run for run in record.runs}
        groups = defaultdict(list)
        for result in record.results:
            groups[result.subject, result.family].append(result)
        for key in dict.fromkeys([*groups, *runs]):
            parts.append(Summary(runs.get(key) or Run(subject=key[0], family=key[1]), groups[key], name or ""))
    return sorted(parts, key=lambda part: part.run.family) if len(records) > 1 else parts


def verdict(records: Sequence[Record], parts: list[Summary]) -> tuple[str, str]:
    """A word for all that the records hold, and a sentence."""
    partial = any(record.partial for record in records)
    failing = sum(part.status == "fail" for part in parts)
    ok = all(record.ok for record in records)
    if ok:
        word = "PASS"
    elif failing:
        word = "FAIL"
    else:
        word = "PARTIAL" if partial else "NO VERDICT"
    if partial:
        found = f"{counted(failing, 'subject')} had failed by then" if failing else "it is no pass"
        return word, f"The run was interrupted, so its record is partial: {found}."
    if len(parts) == 1:
        return word, sentence(f"{parts[0].name} {parts[0].verdict}")
    if not parts:
        verified = sum(len(record.statements) for record in records)
        return (
            word,
            f"{counted(verified, 'mathematical statement')} verified." if ok else "Nothing was checked.",
        )
    unjudged = sum(part.status in ("skip", "error") for part in parts)
    outcomes = (
        (failing, "fails", "fail"),
        (len(parts) - failing - unjudged, "conforms", "conform"),
        (unjudged, "went unjudged", "went unjudged"),
    )
    tally = listed(f"{count} {one if count == 1 else several}" for count, one, several in outcomes if count)
    alone = len(records) == 1 and len({part.run.subject for part in parts}) == 1
    counted_as = f"families fitted by {parts[0].run.subject}" if alone else "pairs of subject and family"
    return word, f"Of {len(parts)} {counted_as}, {tally}."
