"""The HTML report: one file that needs no network and no script."""

import base64
import hashlib
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from mlecheck.record.markup import as_html
from mlecheck.record.types import Record
from mlecheck.reference.gap import DEFAULT_TOLERANCE
from mlecheck.views import drawing, findings, plots, witness, words
from mlecheck.views.layout import arranged
from mlecheck.views.recovery import recovery_plot
from mlecheck.views.structured import data_plot
from mlecheck.views.summary import Summary, summaries, verdict

# Characters of reproducers and output on one page. The longest are left to the JSON record.
_ROOM = 600_000


def _shown(value: Any) -> Any:
    return words.inert(value) if type(value) is str else value


def _coded(text: str) -> Markup:
    """Text, with what stands between backticks set as code."""
    return Markup(as_html(words.inert(text)))


def _prose(text: str) -> Markup:
    return _coded(words.sentence(text))


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    style, script = ((files(__package__) / "templates" / name).read_text("utf-8") for name in ("page.css", "page.js"))
    environment.globals.update(
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        default_tolerance=DEFAULT_TOLERANCE,
        drawing=drawing,
        severity=findings.SEVERITY,
        plots=plots,
        recovery_plot=recovery_plot,
        data_plot=data_plot,
        witness=witness,
    )
    environment.filters.update(rough=words.rough, counted=words.counted, sentence=words.sentence)
    environment.filters.update(prose=_prose, coded=_coded)
    return environment


def render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


def _longest_listing(parts: list[Summary]) -> int:
    """The length up to which every reproducer and output can be shown."""
    failures = [finding.failure for part in parts for finding in part.findings]
    room = _ROOM
    for length in sorted(len(text or "") for failure in failures for text in (failure.reproducer, failure.output)):
        room -= length
        if room < 0:
            return length - 1
    return _ROOM


def _regimes(parts: list[Summary]) -> list[str | None]:
    """Every regime, each placed before the one that follows it in its own run."""
    merged: list[str | None] = []
    for part in sorted(parts, key=lambda part: -len(part.regimes)):
        place = len(merged)
        for regime in reversed(part.regimes):
            if regime not in merged:
                merged.insert(place, regime)
            place = merged.index(regime)
    return sorted(merged, key=lambda regime: regime is None)


def page(records: Sequence[Record], names: Sequence[str] = ()) -> str:
    """One record, or several side by side. `names` tell them apart."""
    parts = summaries(records, names)
    sections, entries = arranged(parts)
    word, said = verdict(records, parts)
    regimes = _regimes(parts)
    return render(
        "report.html",
        word=word,
        said=said,
        records=records,
        names=names,
        parts=parts,
        sections=sections,
        entries=entries,
        regimes=regimes,
        unnamed="studies" if len(regimes) > 1 else "all cases",
        checks=list({result.check: None for part in parts for result in part.results}),
        glossary={name: text for record in records for name, text in record.glossary.items()},
        statements=sorted((one for record in records for one in record.statements), key=lambda one: one.name),
        longest=_longest_listing(parts),
    )
