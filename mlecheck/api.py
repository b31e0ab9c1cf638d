"""The Python interface: `check` and `replay`."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

lazy import loky

from mlecheck.errors import UsageError
from mlecheck.subjects.factory import make_subject
from mlecheck.subjects.subject import Subject
from mlecheck.views.files import Where, require_writable
lazy from mlecheck.core.model import Model
lazy from mlecheck.engine.journal import Journal
lazy from mlecheck.engine.known import read_known
lazy from mlecheck.engine.options import Options
lazy from mlecheck.engine.replay import not_replayed, replay_failures
lazy from mlecheck.engine.runner import Task
lazy from mlecheck.engine.schedule import Schedule
lazy from mlecheck.engine.session import Session
lazy from mlecheck.engine.stored import StoredFailures, under_pytest
lazy from mlecheck.picking.pick import TableFile
lazy from mlecheck.record.assemble import assemble, merge
lazy from mlecheck.record.codec import load
lazy from mlecheck.record.types import Run
lazy from mlecheck.views.progress import progress
lazy from mlecheck.views.report import Report
lazy from mlecheck.views.words import inert

Fitter = str | Callable[..., Any] | Subject | None

_SUBJECT_OPTIONS = ("command", "accepts", "in_process", "name", "python")
# The stored options that are plain data. A replay treats any other as naming code.
_DATA_OPTIONS = [
    "returns",
    "timeout",
    "regimes",
    "checks",
    "effort",
    "strict",
    "tolerance",
    "sizes",
    "dims",
    "ranges",
    "known",
    "budget",
    "exitfirst",
    "among",
    "components",
]


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with the report on what had been judged by then."""

    def __init__(self, report: Report) -> None:
        self.report = report


def _search_near(session: Session, like: Any) -> None:
    """`like` is a table's file, a dict of the subject's arguments and keywords, a tuple of arguments, or one."""
    arguments = session.model.arguments
    if isinstance(like, str | os.PathLike):
        picked = (like if isinstance(like, TableFile) else TableFile(like)).pick(session.model)
        with picked.by_line():
            session.search_near(picked.keywords)
    elif isinstance(like, Mapping) and "x" in arguments:  # The data of a user's own model may itself be a dict.
        session.search_near({"x": None} | dict(like))
    elif isinstance(like, tuple) and len(like) == len(arguments) > 1:
        session.search_near(dict(zip(arguments, like, strict=True)))
    else:
        session.search_near({"x": like})


@contextlib.contextmanager
def open_session(subject: Fitter, family: str | Model | None, eager: bool = True, **options: Any) -> Iterator[Session]:
    if family is None:
        raise UsageError("name the family that the subject fits; `mlecheck families` lists them")
    code = make_subject(subject, **{name: options.pop(name) for name in _SUBJECT_OPTIONS if name in options})
    try:
        if eager:  # The subject starts up while we do our own heavy imports.
            code.start()
        components, penalty, like = (options.pop(name, None) for name in ("components", "penalty", "like"))
        session = Session(code, family, Options.read(**options), components, penalty)
        if like is not None:
            _search_near(session, like)
        yield session
    finally:
        code.close()


def require_outputs(html: Where, json: Where, write_known: Where, **others: Any) -> None:
    """Refuse before the run any output that could not be written after it."""
    require_writable(html, json, write_known, **others)
    if write_known and os.path.isfile(write_known):
        read_known(write_known)


def run_and_report(
    tasks: Sequence[Task],
    html: Where,
    json: Where,
    jobs: int,
    executor: Executor | None,
    journal: Journal | None = None,
    write_known: Where = None,
) -> Report:
    """Run the tasks that the journal lacks. After Ctrl-C the report is saved too, and raised in `Interrupted`."""
    schedule = Schedule(tasks, jobs, tasks[0].session.options.budget, journal.done if journal else {})
    left = len(tasks) - len(schedule.done)
    with contextlib.suppress(KeyboardInterrupt), progress(left, schedule.budget) as advance:
        schedule.run(advance, executor, journal)
    report = Report(schedule.record())
    report.write(html, json, write_known)
    if report.record.partial:
        raise Interrupted(report)
    return report


def check(
    subject: Fitter = None,
    family: str | Model | None = None,
    *,
    html: Where = None,
    json: Where = None,
    write_known: Where = None,
    jobs: int | None = None,
    database: bool = True,
    executor: Executor | None = None,
    **options: Any,
) -> Report:
    """Test whether `subject` returns the maximum-likelihood estimate for `family`.

    `subject` is a callable `fit(x)`, or its "FILE.py:NAME" or "MODULE:NAME". The options are those of
    `mlecheck check`:

    seed: by default a random one, which the report shows.
    returns: names for the places of a tuple, as ("mean", "var"), or for keys, as "mu=mean".
    effort: "quick", "normal" or "thorough".
    budget: a time to search for, such as "10m". It uses all cores, unless `jobs` says otherwise.
    like: your own data, to search round: an array, (x, y), a dict of arguments and keywords, or a table's file.
    exitfirst: stop at the first failure.
    database: whether failures are kept in .hypothesis/mlecheck, and tried first next time. Not with a seed.
    timeout: seconds for one call; 60.
    tolerance, strict: the gap that fails in nats, 0.01 at small N; and whether a tenth of it does.
    regimes, checks: the names of those to run.
    sizes, dims, ranges: (low, high) for N, for the dimension, and by name for true parameters.
    known: known failures, as a TOML file or a list of dicts.
    write_known: a TOML file, to which an entry is added for each failure of this run.
    components: the number in a mixture.
    penalty: a function of the parameters by name, or its "FILE.py:NAME". The objective is then ℓ - penalty.
    command, accepts: a program to check in place of `subject`, and the keywords that it takes.
    python: another interpreter in which to run the subject. It needs only NumPy.
    in_process: call the subject here, for a debugger, with no timeout and no capture.
    name: what the report calls the subject.
    html, json: where to save the report and the record.
    jobs, executor: processes to use, or any `concurrent.futures` executor, or a Dask client.

    Raises `UsageError` if the call is wrong. A subject that is wrong gives a report whose `ok` is false.
    """
    inputs = [str(one).rpartition(":")[0] for one in (subject, family)]
    inputs += [os.fspath(one) for name in ("known", "like") if isinstance(one := options.get(name), str | os.PathLike)]
    require_outputs(html, json, write_known, spare=inputs)
    with open_session(subject, family, **options) as session:
        tasks = [Task(session, name) for name in session.tasks]
        if jobs is None:  # A subject that cannot be stopped is one that has to run in this process.
            jobs = loky.cpu_count() if session.options.budget and session.subject.can_time_out else 1
        stored = None
        if database and options.get("seed") is None and not under_pytest():
            stored = StoredFailures(session)
            stored.recall()
        report = run_and_report(tasks, html, json, jobs, executor, write_known=write_known)
        if stored:
            stored.update(report.record)
        return report


def _stored_code(run: Run, path: Path) -> dict[str, Any]:
    """Everything in a stored run that could name code. A file is also looked for beside the record."""

    def found(file: str) -> str:
        places = [os.path.expanduser(file), *(os.path.abspath(path.parent / one) for one in (file, Path(file).name))]
        return next(filter(os.path.isfile, places), file)

    def located(name: str, value: Any) -> Any:
        if name == "command" and isinstance(value, list):
            return [found(word) if "." in str(word) else word for word in value]
        file, colon, attribute = str(value).rpartition(":")
        if file.endswith(".py"):
            return found(file) + colon + attribute
        return found(str(value)) if name == "python" else value

    code = {name: value for name, value in run.options.items() if name not in _DATA_OPTIONS} | run.source
    if ":" in run.family:
        code.setdefault("family", run.family)
    return {name: located(name, value) for name, value in code.items()}


def _replay_arguments(run: Run, path: Path, given: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `open_session` for a stored run. `given` holds those that the user named."""
    data = {name: value for name, value in run.options.items() if name in _DATA_OPTIONS}
    if not isinstance(data.get("known", []), list):  # A path would have us read a file of the record's choosing.
        raise UsageError(f"{path} is damaged: its known failures are not a list")
    defaults = {"subject": None, "family": run.family} | data
    code = {name: value for name, value in _stored_code(run, path).items() if name not in given}
    if "subject" in given or "command" in given:
        # These two define the likelihood, so the failure cannot be judged without them.
        for name in ("family", "penalty"):
            if name in code:
                raise UsageError(
                    f"the record takes its {name} from {code[name]!r}, which you did not name. "
                    f"If you trust that code, name it with --{name}"
                )
        return defaults | given
    if not code.keys() & {"subject", "command"}:
        raise UsageError(f"the record does not say where to find {run.subject}. Name the subject too")
    named = ", ".join(f"{name} {value!r}" for name, value in code.items() if value)
    print(inert(f"Running what {path} names: {named}"), file=sys.stderr, flush=True)
    return defaults | {"name": run.subject} | code | given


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

    If `subject` or `command` is given, no code runs but what the arguments name. Otherwise the code that the
    record names is shown on standard error, and then run.
    """
    require_writable(html, json, spare=[os.fspath(record)])
    stored = load(record)
    failed = [result for result in stored.results if result.status in ("fail", "known")]
    if not failed:
        raise UsageError(f"{os.fspath(record)} holds no failure to replay")
    named = options | {"subject": subject, "family": family}
    given = {"seed": stored.seed} | {name: value for name, value in named.items() if value is not None}
    plans = []  # All of them are shown, or refused, before any runs.
    for run in stored.runs:
        if own := [result for result in failed if (result.subject, result.family) == (run.subject, run.family)]:
            plans.append((_replay_arguments(run, Path(record), given), own))
            failed = [result for result in failed if (result.subject, result.family) != (run.subject, run.family)]
    records = []
    for arguments, own in plans:
        with open_session(**arguments) as session:
            records += replay_failures(session, own)
    if failed:
        untested = [not_replayed(result, "the record does not say how it was run") for result in failed]
        records.append(assemble(untested, stored.seed))
    report = Report(merge(records))
    report.write(html, json)
    return report
