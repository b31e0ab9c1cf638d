"""The record of a pytest run: what the suites' tasks found, and which of them broke or did not run."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import pytest
from msgspec.structs import replace

from mlecheck.cases.regimes import regime_names
from mlecheck.engine.runner import conclude, task_order
from mlecheck.record.assemble import assemble, merge, renamed
from mlecheck.record.codec import from_json
from mlecheck.record.types import Omission, Record, Result
from mlecheck.views.report import NotSaved, Report

# Where to write the HTML report, the JSON record and the known failures.
type Paths = list[str | None]
# A suite, in the built-in types that xdist can carry: its `record` with no results as JSON, its `tasks`, its
# `paths`, and the task of each item that was `selected`.
type Plan = dict[str, Any]


def _records(reports: list[pytest.TestReport]) -> list[Record]:
    return [from_json(text) for report in reports for text in getattr(report, "mlecheck", ())]


def _trouble(reports: list[Any], records: list[Record]) -> str | None:
    """Why pytest failed an item, if the item's own records do not account for that."""
    for report in reports:
        if report.failed and not (report.when == "call" and any(not record.ok for record in records)):
            causes = {
                "collect": "it could not be collected",
                "setup": "a fixture failed",
                "call": "the test failed",
                "teardown": "a fixture failed in its teardown",
            }
            # Not pytest's own text, which holds the user's paths.
            return f"{causes.get(report.when, 'its worker crashed')}. pytest's output has the details"
    return None


def _suite_record(plan: Plan, reports: dict[str, list[pytest.TestReport]], partial: bool) -> Record:
    empty = from_json(plan["record"])
    (run,) = empty.runs
    records, omitted = [], []
    for nodeid, task in sorted(plan["selected"].items()):
        own = _records(reports[nodeid])
        if trouble := _trouble(reports[nodeid], own):
            check, regime = ("answers", task) if task in regime_names() else (task, None)
            error = Result(
                subject=run.subject,
                family=run.family,
                check=check,
                regime=regime,
                status="error",
                cases=0,
                reason=trouble,
            )
            own.append(assemble([error], empty.seed))
        if not own:
            skipped = any(report.skipped for report in reports[nodeid])
            omitted.append(Omission(what=task, reason=f"not run: {'skipped' if skipped else 'pytest stopped early'}"))
            partial |= not skipped
        records += own
    deselected = [task for task in plan["tasks"] if task not in plan["selected"].values()]
    omitted += [Omission(what=task, reason="not run: deselected") for task in deselected]
    empty.runs = [replace(run, omitted=run.omitted + omitted)]
    return conclude([empty, *sorted(records, key=task_order)], partial)


def _other_record(nodeid: str, reports: list[pytest.TestReport], partial: bool) -> Record | None:
    """The record of an item that is not of a suite, or of a file that could not be collected."""
    records = _records(reports)
    if trouble := _trouble(reports, records):
        error = Result(
            subject=nodeid, family="pytest", check="run", regime=None, status="error", cases=0, reason=trouble
        )
        records.append(assemble([error], records[0].seed if records else 0))
    return conclude(records, partial) if records else None


def _parts(
    plans: dict[str, Plan], reports: dict[str, list[pytest.TestReport]], partial: bool
) -> Iterator[tuple[str, Record, Paths]]:
    """Each test function's record and its own outputs."""
    for name, plan in plans.items():
        # A suite of which nothing was selected keeps the files of its last run.
        yield name, _suite_record(plan, reports, partial), plan["paths"] if plan["selected"] else []
    in_suites = {nodeid for plan in plans.values() for nodeid in plan["selected"]}
    for nodeid in reports.keys() - in_suites:
        if record := _other_record(nodeid, reports[nodeid], partial):
            yield nodeid, record, []


def write_reports(plans: dict[str, Plan], seen: list[Any], paths: Paths, partial: bool) -> tuple[list[str], bool]:
    """Write every output. Returns lines for pytest's summary, and whether the run must fail."""
    reports = defaultdict(list)
    for report in seen:
        reports[report.nodeid].append(report)
    lines, must_fail = [], False
    taken: set[tuple[str, str]] = set()
    # For each kind of output and path, the records that go there. Suites may share a path.
    outputs: dict[tuple[str, str], list[Record]] = defaultdict(list)
    kinds = ("html", "json", "known")
    for name, record, own_paths in sorted(_parts(plans, reports, partial), key=lambda part: part[0]):
        # Two lambdas, or one fitter under two sets of options, are two subjects.
        subjects = {(one.subject, one.family) for one in record.results}
        subjects |= {(run.subject, run.family) for run in record.runs}
        distinct = renamed(record, f" ({name})") if subjects & taken else record
        taken |= subjects
        for kind, path in dict.fromkeys([*zip(kinds, own_paths, strict=False), *zip(kinds, paths, strict=True)]):
            if path and kind != "known":
                outputs[kind, path].append(distinct)
            elif path and name in plans:  # An entry names the subject as its own suite does.
                outputs[kind, path].append(record)
        lines += [f"mlecheck: {r.subject}: {r.reason}" for r in record.results if r.status == "warn" and r.reason]
        if record.results and record.exit_code == 2 and not (record.broke or record.partial):
            lines.append(f"mlecheck: nothing could be judged of {record.results[0].subject}, which is not a pass")
            must_fail = True
    for kind, path in zip(kinds[:2], paths, strict=False):
        if path:  # An earlier record left in place would pass for this run's.
            outputs.setdefault((kind, path), [assemble([], 0, partial)])
    for (kind, path), records in outputs.items():
        try:
            Report(merge(records)).write(**{kind: path})
            lines.append(f"mlecheck wrote {path}")
        except NotSaved as error:
            lines.append(f"mlecheck: {error}")
            must_fail = True
    return lines, must_fail
