"""A record as a short Markdown summary, for a CI page."""

import re
from collections.abc import Iterator, Sequence

from mlecheck.record.types import Record
from mlecheck.views.findings import Finding, place, worst_gap
from mlecheck.views.summary import summaries, verdict
from mlecheck.views.terminal import table
from mlecheck.views.witness import calls
from mlecheck.views.words import inert, rough, sentence


def _escaped(text: str) -> str:
    """One line in which nothing is markup, a mention, or a link made from a bare address."""
    return re.sub(r"[\\`*_\[\]<>|&~$#!@]|:(?=\S)|(?<=www)\.", r"\\\g<0>", " ".join(inert(text).split()))


def _fenced(lines: list[str]) -> str:
    body = inert("\n".join(lines))
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}text\n{body}\n{fence}"


def _finding(finding: Finding) -> Iterator[str]:
    lead, failure = finding.lead, finding.failure
    yield f"### {lead.status.upper()}: {_escaped(f'{lead.check}, {place(lead)}')}"
    if evidence := [*calls(failure, 24), *table(failure)]:
        yield _fenced(evidence)
    remarks = [("Found", failure.message), *finding.remarks]
    yield "\n".join(f"- **{label}:** {_escaped(text)}" for label, text in remarks)


def summary(records: Sequence[Record], names: Sequence[str] = ()) -> str:
    parts = summaries(records, names)
    word, said = verdict(records, parts)
    rows = ["| Subject | Status | Cases | Worst gap (nats) |", "|---|---|--:|--:|"]
    caveats = []
    for part in parts:
        gap = worst_gap(part.results)
        cells = (part.name, part.status, f"{part.cases:,}", rough(gap) if gap else "")
        rows.append(f"| {' | '.join(map(_escaped, cells))} |")
        remarks = [*(f"not tested: {what} ({reason})" for what, reason in part.untested), *part.notes]
        caveats += [f"- **{_escaped(part.name)}:** {_escaped(sentence(remark))}" for remark in remarks]
    blocks = [
        f"## mlecheck: {word}",
        _escaped(said),
        "\n".join(rows) if parts else "",
        *(block for part in parts for finding in part.findings for block in _finding(finding)),
        "### Limits of this verdict",
        "\n".join([*caveats, f"- Seed {', '.join(str(record.seed) for record in records)}."]),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"
