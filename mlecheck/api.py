"""The Python door: `check` and `replay`."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mlecheck.errors import UsageError
from mlecheck.subjects.factory import make_subject
from mlecheck.subjects.subject import Subject
from mlecheck.views.files import Where, require_writable

if TYPE_CHECKING:
    from mlecheck.core.model import Model
    from mlecheck.engine.journal import Journal
    from mlecheck.engine.runner import Task
    from mlecheck.engine.session import Session
    from mlecheck.record.types import Run
    from mlecheck.views.report import Report

Fitter = str | Callable[..., Any] | Subject | None

_SUBJECT_OPTIONS = ("command", "accepts", "in_process", "name")


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with the report on what had been judged by then."""

    def __init__(self, report: Report) -> None:
        self.report = report


@contextlib.contextmanager
def open_session(subject: Fitter, family: str | Model | None, eager: bool = True, **options: Any) -> Iterator[Session]:
    if family is None:
        raise UsageError("name the family that the subject fits; `mlecheck families` lists them")
    code = make_subject(subject, **{name: options.pop(name) for name in _SUBJECT_OPTIONS if name in options})
    try:
        if eager:  # The subject starts up while we do our own heavy imports.
            code.start()
        from mlecheck.engine.options import Options
        from mlecheck.engine.session import Session

        components = options.pop("components", None)
        yield Session(code, family, Options.read(**options), components)
    finally:
        code.close()


def run_and_report(
    tasks: Sequence[Task],
    html: Where,
    json: Where,
    jobs: int,
    executor: Executor | None,
    journal: Journal | None = None,
) -> Report:
    """Run the tasks that the journal lacks. After Ctrl-C the report is saved too, and raised in `Interrupted`."""
    from mlecheck.engine.runner import conclude, run_tasks
    from mlecheck.views.progress import progress
    from mlecheck.views.report import Report

    done = dict(journal.done) if journal else {}
    left = [task for task in tasks if task.label not in done]
    with (
        contextlib.suppress(KeyboardInterrupt),
        progress(len(tasks)) as advance,
        contextlib.closing(run_tasks(left, advance, jobs, executor)) as finished,
    ):
        advance("", len(tasks) - len(left))
        for task, record in finished:
            done[task.label] = record
            if journal:
                journal.add(task.label, record)
    records = [done[task.label] for task in tasks if task.label in done]
    report = Report(conclude(records or [tasks[0].session.record([])], partial=len(records) < len(tasks)))
    report.write(html, json)
    if report.record.partial:
        raise Interrupted(report)
    return report


def check(
    subject: Fitter = None,
    family: str | Model | None = None,
    *,
    html: Where = None,
    json: Where = None,
    jobs: int = 1,
    executor: Executor | None = None,
    **options: Any,
) -> Report:
    """Test whether `subject` returns the maximum-likelihood estimate for `family`.

    `subject` is a callable `fit(x)`, or its "FILE.py:NAME" or "MODULE:NAME". The options are those of
    `mlecheck check`:

    seed: by default a random one, which the report shows.
    returns: names for the places of a tuple, as ("mean", "var"), or for keys, as "mu=mean".
    effort: "quick", "normal" or "thorough".
    timeout: seconds for one call; 60.
    tolerance, strict: the gap that fails in nats, 0.01 at small N; and whether a tenth of it does.
    regimes, checks: the names of those to run.
    sizes, dims, ranges: (low, high) for N, for the dimension, and by name for true parameters.
    known: known failures, as a TOML file or a list of dicts.
    components: the number in a mixture.
    command, accepts: a program to check in place of `subject`, and the keywords that it takes.
    in_process: call the subject here, for a debugger, with no timeout and no capture.
    name: what the report calls the subject.
    html, json: where to save the report and the record.
    jobs, executor: processes to use, or any `concurrent.futures` executor.

    Raises `UsageError` if the call is wrong. A subject that is wrong gives a report whose `ok` is false.
    """
    inputs = [str(one).rpartition(":")[0] for one in (subject, family)] + [str(options.get("known"))]
    require_writable(html, json, spare=inputs)
    with open_session(subject, family, **options) as session:
        from mlecheck.engine.runner import Task

        return run_and_report([Task(session, name) for name in session.tasks], html, json, jobs, executor)


def _stored_subject(run: Run, path: Path) -> dict[str, Any]:
    """Where the record says that its subject and family are. A file is also looked for beside the record."""

    def located(target: Any) -> Any:
        file = str(target).rpartition(":")[0]
        beside = file.endswith(".py") and not os.path.exists(file) and (path.parent / file).exists()
        return str(path.parent / target) if beside else target

    return {"subject": None, "family": run.family} | {key: located(value) for key, value in run.source.items()}


def replay(
    record: str | os.PathLike[str],
    subject: Fitter = None,
    family: str | Model | None = None,
    *,
    html: Where = None,
    json: Where = None,
    **options: Any,
) -> Report:
    """Put a saved record's failing data to the subject as it is now.

    This runs the code or the command that the record names, unless `subject` is given in its place.
    """
    from mlecheck.engine.replay import replay as replay_failures
    from mlecheck.record.assemble import merge
    from mlecheck.record.codec import load
    from mlecheck.views.report import Report

    require_writable(html, json, spare=[os.fspath(record)])
    stored, records = load(record), []
    for run in stored.runs:
        own = [result for result in stored.results if (result.subject, result.family) == (run.subject, run.family)]
        if not (failed := [result for result in own if result.status in ("fail", "known")]):
            continue
        source = _stored_subject(run, Path(record)) | {"name": run.subject}
        if subject is not None or options.get("command"):
            source = {"subject": subject, "family": source["family"]}
        elif not run.source.keys() - {"family"}:
            raise UsageError(f"the record does not say where to find {run.subject}. Name the subject too")
        given = {name: value for name, value in (options | {"family": family}).items() if value is not None}
        arguments: dict[str, Any] = run.options | source | {"seed": stored.seed} | given
        with open_session(**arguments) as session:
            records += replay_failures(session, failed)
    if not records:
        raise UsageError(f"{os.fspath(record)} holds no failure to replay")
    report = Report(merge(records))
    report.write(html, json)
    return report
