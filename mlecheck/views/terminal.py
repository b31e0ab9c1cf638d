"""A record as text for a terminal: the findings, and last of all the verdict."""

import shlex
import sys
from collections.abc import Iterable, Iterator
from os import PathLike, fspath

lazy from rich.console import Console

from mlecheck.record.types import Failure, Record
from mlecheck.views.findings import Finding, place
from mlecheck.views.summary import Summary, summaries, verdict
from mlecheck.views.witness import calls, comparison, gain, length
from mlecheck.views.words import aligned, counted, inert, sentence

# A line is its text and Rich's name for its style.
Line = tuple[str, str]

_COLOURS = {"FAIL": "red", "ERROR": "magenta", "WARN": "yellow", "KNOWN": "cyan", "PASS": "green"}
_MOST_NUMBERS = 24
_MOST_OUTPUT = 20
_MOST_ACROSS = 6
_MOST_LISTINGS = 5  # With more findings than this, output and reproducers would bury the verdict.
_BLANK: Line = ("", "")


def heading(word: str, rest: str) -> Line:
    return f"{word}  {rest}".replace("\n", " "), f"bold {_COLOURS.get(word, 'yellow')}"


def indented(texts: Iterable[str], style: str = "", depth: int = 1) -> list[Line]:
    """Every line of other people's text is indented, so that none of it can pass for a verdict."""
    return [(("  " * depth + line).rstrip(), style) for text in texts for line in text.split("\n")]


def table(failure: Failure) -> list[str]:
    """The answer beside the better point, with the gap at the end."""
    rows, hidden = comparison(failure, _MOST_ACROSS)
    lines = aligned(rows)
    if lines and failure.gap is not None:
        lines[-1] = f"{lines[-1].ljust(len(lines[0]))}   {gain(failure)}"
    return lines + ([f"… and {hidden:,} more entries"] if hidden else [])


def _finding(finding: Finding, replay: str | None, listings: bool) -> Iterator[Line]:
    lead, failure = finding.lead, finding.failure
    yield heading(lead.status.upper(), f"{lead.check}   {place(lead)}")
    if lead.status in ("warn", "known"):
        remarks = [f"{label}: {text}" for label, text in finding.remarks if label not in ("Silent", "Not silent")]
        yield from indented([failure.message, *calls(failure, _MOST_NUMBERS // 3), *remarks])
        yield _BLANK
        return
    remarks = [f"{label}: {text}" for label, text in finding.remarks]
    if replay and length(failure):
        remarks.append(f"Replay: mlecheck replay {shlex.quote(replay)}")
    for block in ([] if finding.plain else [failure.message], calls(failure, _MOST_NUMBERS), table(failure), remarks):
        if block:
            yield _BLANK
            yield from indented(block)
    output = failure.output.rstrip().splitlines()
    if len(output) > _MOST_OUTPUT:
        output = [f"… {counted(len(output) - _MOST_OUTPUT, 'earlier line')}", *output[-_MOST_OUTPUT:]]
    code = (failure.reproducer or "").rstrip().splitlines()
    if sum(map(len, code)) > 4000:
        code = ["The data is too long to show here. The report (--html) and the record (--json) hold it."]
    for label, block in (("Its output:", output), ("To reproduce:", code)):
        if block and listings:
            yield from (_BLANK, *indented([label]), *indented(block, "dim", 2))
    yield _BLANK


def _caveats(part: Summary) -> list[Line]:
    untested = [sentence(f"Not tested: {what} ({reason.rstrip('.')})") for what, reason in part.untested]
    return indented([*untested, *(sentence(f"Note: {note}") for note in part.notes)], "dim")


def _lines(record: Record, replay: str | PathLike[str] | None) -> Iterator[Line]:
    parts = summaries([record])
    listings = sum(finding.lead.status == "fail" for part in parts for finding in part.findings) <= _MOST_LISTINGS
    for part in parts:
        # Only a fitter's run can be replayed.
        stored = fspath(replay) if replay and part.run in record.runs else None
        for finding in part.findings:
            yield from _finding(finding, stored, listings)
    alone = len(parts) == 1
    if not alone:
        for part in parts:
            yield heading(part.status.upper(), sentence(f"{part.name} {part.verdict}"))
            yield from _caveats(part)
        if parts:
            yield _BLANK
    yield heading(*verdict([record], parts))
    if alone:
        yield from _caveats(parts[0])
    if not listings:
        yield from indented(["The HTML report and the JSON record hold the reproducers."], "dim")
    yield from indented([f"Seed {record.seed}."], "dim")


def text(record: Record, replay: str | PathLike[str] | None = None) -> str:
    """`replay` is where the record was saved, if it was."""
    return "\n".join(inert(line) for line, _ in _lines(record, replay))


def show(record: Record, replay: str | PathLike[str] | None = None) -> None:
    """Print `text`, in colour on a terminal."""
    emit(_lines(record, replay))


def emit(lines: Iterable[Line]) -> None:
    """Print lines, with an escape for any character that standard output cannot carry."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    safe = [(inert(line).encode(encoding, "backslashreplace").decode(encoding), style) for line, style in lines]
    if not sys.stdout.isatty():
        print("\n".join(line for line, _ in safe))
        return
    console = Console(highlight=False)
    for line, style in safe:
        console.out(line, style=style)
