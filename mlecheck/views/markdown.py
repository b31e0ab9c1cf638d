"""A record as a short Markdown summary, for a CI page."""

import re
from collections.abc import Iterator, Sequence

from mlecheck.record.types import Record
from mlecheck.views.findings import Finding, place, worst_gap
from mlecheck.views.summary import summaries, verdict
from mlecheck.views.terminal import table
from mlecheck.views.witness import calls
from mlecheck.views.words import inert, rough, sentence


def _backticks(text: str, fewest: int) -> str:
    """A run of backticks that is longer than any in the text."""
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def code_span(text: str) -> str:
    """Text as a code span on one line. GitHub makes mentions and links of escaped text, but never of code."""
    line = " ".join(inert(text).split())
    ticks, pad = _backticks(line, 1), " " if "`" in line else ""
    return f"{ticks}{pad}{line}{pad}{ticks}" if line else ""


def fenced(lines: list[str], language: str = "text") -> str:
    body = inert("\n".join(lines))
    fence = _backticks(body, 3)
    return f"{fence}{language}\n{body}\n{fence}"


def _finding(finding: Finding) -> Iterator[str]:
    lead, failure = finding.lead, finding.failure
    yield f"### {lead.status.upper()}: {code_span(f'{lead.check}, {place(lead)}')}"
    if evidence := [*calls(failure, 24), *table(failure)]:
        yield fenced(evidence)
    remarks = [("Found", failure.message), *finding.remarks]
    yield "\n".join(f"- **{label}:** {code_span(text)}" for label, text in remarks)


def summary(records: Sequence[Record], names: Sequence[str] = ()) -> str:
    parts = summaries(records, names)
    word, said = verdict(records, parts)
    rows = ["| Subject | Status | Cases | Worst gap (nats) |", "|---|---|--:|--:|"]
    caveats = []
    for part in parts:
        gap = worst_gap(part.results)
        name = code_span(part.name).replace("|", r"\|")  # A bar ends a cell even inside a code span.
        cells = (name, part.status, f"{part.cases:,}", rough(gap) if gap else "")
        rows.append(f"| {' | '.join(cells)} |")
        remarks = [*(f"not tested: {what} ({reason})" for what, reason in part.untested), *part.notes]
        caveats += [f"- **{code_span(part.name)}:** {code_span(sentence(remark))}" for remark in remarks]
    blocks = [
        f"## mlecheck: {word}",
        code_span(said),
        "\n".join(rows) if parts else "",
        *(block for part in parts for finding in part.findings for block in _finding(finding)),
        "### Limits of this verdict",
        "\n".join([*caveats, f"- Seed {', '.join(str(record.seed) for record in records)}."]),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"
