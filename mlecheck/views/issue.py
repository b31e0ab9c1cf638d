"""One finding as a bug report in Markdown, for the maintainer of the code that was checked."""

from collections.abc import Iterator, Sequence

from mlecheck.errors import UsageError
from mlecheck.record.types import Arguments, Failure, Record, Result
from mlecheck.subjects.library import r_fitter
from mlecheck.subjects.library_source import r_literal
from mlecheck.views.findings import Finding
from mlecheck.views.layout import arranged
from mlecheck.views.markdown import code_span, fenced
from mlecheck.views.summary import Summary, summaries
from mlecheck.views.terminal import table

_OWN_TOOLS = ("mlecheck", "hypothesis")  # A reproducer needs neither.


def _script_in_r(name: str, definition: str, failure: Failure) -> list[str]:
    given = {key: getattr(failure, key) for key in Arguments.__struct_fields__ if key not in ("dtype", "form", "data")}
    given = {key: value for key, value in given.items() if value is not None}
    data = [f"{key} <- {r_literal(value)}" for key, value in given.items()]
    return [definition, *data, f"print(unlist({name}({', '.join(f'{key} = {key}' for key in given)})), digits = 15)"]


def _reproducer(part: Summary, failure: Failure) -> str:
    """An R library's maintainer gets R, unless the failure needs the earlier calls that only the stored script has."""
    if (fitter := r_fitter(part.run.subject, part.run.family)) and not failure.earlier:
        return fenced(_script_in_r(*fitter, failure), "r")
    return fenced([failure.reproducer or ""], "python")


def _frequency(result: Result) -> str | None:
    where = f"{result.regime} data" if result.regime else "the study"
    if result.failure and result.failure.count:
        return f"- {result.failure.count} of {result.cases} data sets, on {code_span(where)}"
    if result.sweep and any(result.sweep.failed):
        return f"- {sum(result.sweep.failed)} of {len(result.sweep.failed)} data sets, on {code_span(where)}"
    return f"- At least 1 of {result.cases} data sets, on {code_span(where)}" if result.regime else None


def _sections(part: Summary, finding: Finding, record: Record) -> Iterator[str]:
    failure = finding.failure
    fitter = code_span(part.run.function or part.run.subject)
    yield f"# {fitter} on {code_span(part.run.family)}: {code_span(failure.message)}"
    yield "## Reproducer"
    yield _reproducer(part, failure)
    yield "## Expected and got"
    if failure.gap is not None:
        yield "I expected the maximum of the likelihood. On this data, the `better` parameters are more likely:"
    yield fenced(table(failure)) if table(failure) else f"It should fit this data, but: {code_span(failure.message)}"
    if remarks := [(label, text) for label, text in finding.remarks if label not in ("Fails", "Warns", "Broke")]:
        yield "\n".join(f"- **{label}:** {code_span(text)}" for label, text in remarks)
    yield "## How often"
    by_regime = {result.regime: result for result in sorted(finding.results, key=lambda one: one.sweep is not None)}
    yield "\n".join(filter(None, map(_frequency, by_regime.values())))
    yield (
        "The data sets are simulated, and each kind is hard in one way. The search seeks out failures and stops after "
        "a few, so these counts are not rates for real data."
    )
    yield "## Versions"
    versions = {name: version for name, version in record.versions.items() if name not in _OWN_TOOLS}
    yield "\n".join(f"- {code_span(f'{name} {version}')}" for name, version in versions.items())
    yield f"Found with mlecheck, at seed {record.seed}."


def bug_report(records: Sequence[Record], number: int) -> str:
    """The finding that has this number in the HTML report, where 1 is the one that matters most."""
    if len(records) > 1:
        raise UsageError("a bug report is written from one record")
    _, entries = arranged(summaries(records))
    if not 1 <= number <= len(entries):
        choice = f"its findings run from 1 to {len(entries)}" if entries else "it has none"
        raise UsageError(f"the record has no finding {number}: {choice}")
    entry = entries[number - 1]
    if not entry.finding.failure.reproducer:
        raise UsageError(f"no one data set shows finding {number}, so it has no reproducer to report")
    return "\n\n".join(_sections(entry.section.part, entry.finding, records[0])) + "\n"
