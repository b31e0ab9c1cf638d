"""What changed between two records: after a library's upgrade, or a commit."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from mlecheck.engine.known import SEED_FACTOR, failing_gap, leading_check
from mlecheck.errors import UsageError
from mlecheck.record.types import Record, Result
from mlecheck.views.findings import SEVERITY, place
from mlecheck.views.terminal import Line, heading, indented
from mlecheck.views.words import counted, rough

type _Key = tuple[str, str, str, str | None]


def _fails(result: Result | None) -> bool:
    return result is not None and result.status in ("fail", "known")


def _judged(result: Result | None) -> bool:
    return result is not None and result.status not in ("skip", "error")


def _index(record: Record, by_subject: bool) -> dict[_Key, Result]:
    """The worst result in each place. The checks that only propose better points count as `maximum`."""
    groups: dict[_Key, list[Result]] = defaultdict(list)
    for result in record.results:
        groups[result.subject if by_subject else "", result.family, leading_check(result), result.regime].append(result)
    return {key: min(results, key=_worst_first) for key, results in groups.items()}


def _worst_first(result: Result) -> tuple[bool, int, float]:
    return not _fails(result), SEVERITY.index(result.status), -(failing_gap(result) or 0.0)


def _is_new(was: Result | None, now: Result) -> bool:
    """A check that used to pass has broken, even if a known-failure entry happens to match it."""
    return not _fails(was) and (now.status == "fail" or (now.status == "known" and _judged(was)))


def _is_much_worse(was: Result | None, now: Result) -> bool:
    """Whether a failure's gap has grown by more than another seed would explain, or past its `max_gap`."""
    if was is None or not (_fails(was) and _fails(now)):
        return False
    if was.status == "known" and now.status == "fail" and now.reason:
        return True
    old_gap, new_gap = failing_gap(was), failing_gap(now)
    return old_gap is not None and new_gap is not None and new_gap > SEED_FACTOR * old_gap


@dataclass
class Comparison:
    old: Record
    new: Record
    broke: list[tuple[Result | None, Result]]
    worse: list[tuple[Result, Result]]
    mended: list[tuple[Result, Result]]
    unchanged: list[Result]  # Failures in both.
    dropped: list[Result]  # Judged in the old record only.

    @property
    def failed(self) -> bool:
        return bool(self.broke or self.worse)

    @property
    def incomplete(self) -> bool:
        """Whether the new run broke, was interrupted or gave no verdict."""
        return self.new.partial or self.new.broke or self.new.exit_code == 2


def compare(old: Record, new: Record) -> Comparison:
    """If each record has one subject, those two are compared whatever their names."""
    by_subject = any(len({result.subject for result in record.results}) > 1 for record in (old, new))
    before, after = _index(old, by_subject), _index(new, by_subject)
    if not any(_judged(result) and _judged(before.get(key)) for key, result in after.items()):
        raise UsageError("the two records have no judged check in common. Compare runs on the same families")
    pairs = [(before.get(key), result) for key, result in after.items()]
    return Comparison(
        old,
        new,
        broke=[(was, now) for was, now in pairs if _is_new(was, now)],
        worse=[(was, now) for was, now in pairs if was and _is_much_worse(was, now)],
        mended=[(was, now) for was, now in pairs if was and _fails(was) and _judged(now) and not _fails(now)],
        unchanged=[now for was, now in pairs if _fails(was) and _fails(now) and not _is_much_worse(was, now)],
        dropped=[was for key, was in before.items() if _judged(was) and not _judged(after.get(key))],
    )


def _why(result: Result) -> str:
    if (failure := result.failure) is None:
        return result.reason or "no reason was recorded"
    worst = failing_gap(result)
    gap = f" (up to {rough(worst)} nats short)" if worst is not None else ""
    return (failure.diagnosis or failure.message).strip().partition("\n")[0] + gap


def lines(comparison: Comparison) -> Iterator[Line]:
    old, new = comparison.old, comparison.new
    for was, now in comparison.broke:
        yield heading("BROKE" if _judged(was) else "NEW", f"{now.check}   {place(now)}")[0], "bold red"
        yield from indented([_why(now)])
        if not _judged(was):
            yield from indented(["This was not tested before."])
    for was, now in comparison.worse:
        yield heading("WORSE", f"{now.check}   {place(now)}")[0], "bold red"
        yield from indented([f"Was: {_why(was)}", f"Now: {_why(now)}"])
    for was, now in comparison.mended:
        yield heading("MENDED", f"{was.check}   {place(now)}")[0], "bold green"
        yield from indented([f"Was: {_why(was)}"])
        if now.status == "warn":
            yield from indented([f"It now warns: {_why(now)}"])
    for was in filter(_fails, comparison.dropped):
        yield heading("UNTESTED", f"{was.check}   {place(was)}")
        yield from indented([f"Was: {_why(was)}"])
    counts = f"{len(comparison.mended):,} mended, {len(comparison.unchanged):,} still failing"
    if comparison.worse:
        counts = f"{len(comparison.worse):,} much worse, {counts}"
    word = "FAIL" if comparison.failed else "ERROR" if comparison.incomplete else "PASS"
    yield heading(word, f"{counted(len(comparison.broke), 'new failure')}, {counts}.")
    notes = [
        f"{name} went from {old.versions[name]} to {now}."
        for name, now in new.versions.items()
        if old.versions.get(name, now) != now
    ]
    if comparison.dropped:
        notes.append(f"The new run left out {counted(len(comparison.dropped), 'check')} that the old one judged.")
    if old.seed != new.seed:
        notes.append(f"The seeds differ, so a rare failure can come or go by chance. Rerun with --seed {old.seed}.")
    yield from indented(notes, "dim")
