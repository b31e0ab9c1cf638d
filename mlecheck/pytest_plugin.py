"""The pytest door. pytest loads it in every run, so it imports and does nothing until a suite is met.

xdist carries only built-in types, so each item's record rides on its report as JSON text, and the controller
alone writes the one report.
"""

from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import pytest

from mlecheck.errors import UsageError

if TYPE_CHECKING:
    from mlecheck.engine.session import Session
    from mlecheck.record.types import Record

DEFAULT_SEED = 0
_SENT = pytest.StashKey[list[tuple[str, list[str | None]]]]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("mlecheck")
    group.addoption("--mlecheck-html", metavar="PATH", help="write one HTML report on all suites")
    group.addoption("--mlecheck-json", metavar="PATH", help="write one JSON record of all suites")
    group.addoption("--mlecheck-seed", type=int, metavar="SEED", help=f"the seed of every suite ({DEFAULT_SEED})")
    group.addoption("--mlecheck-effort", choices=["quick", "normal", "thorough"], help="the effort of every suite")


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(_Suites(config), "mlecheck-suites")
    if not hasattr(config, "workerinput"):
        config.pluginmanager.register(_Reporter(config), "mlecheck-reporter")


@pytest.fixture
def mlecheck_record(request: pytest.FixtureRequest) -> Callable[..., None]:
    """Add a record, such as `mlecheck.check_gradient(...).record`, to the run's report."""
    from mlecheck.record.codec import to_json

    def add(record: Record, *paths: Any) -> None:
        request.node.stash.setdefault(_SENT, []).append((to_json(record), [path and str(path) for path in paths]))

    return add


class _Suites:
    """Makes items of suites, and keeps one subject running at a time."""

    def __init__(self, config: pytest.Config) -> None:
        given = {name: config.getoption(f"mlecheck_{name}") for name in ("seed", "effort")}
        self._overrides = {name: value for name, value in given.items() if value is not None}
        self._sessions = ExitStack()
        self._running: Session | None = None

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if not hasattr(metafunc.function, "mlecheck_suite"):
            return
        from mlecheck.api import open_session
        from mlecheck.views.files import require_writable

        options, paths = metafunc.function.mlecheck_suite
        seed = DEFAULT_SEED if options.get("seed") is None else options["seed"]
        try:
            require_writable(*paths)
            opening = open_session(eager=False, **options | {"seed": seed} | self._overrides)
            session = self._sessions.enter_context(opening)
            tasks = session.tasks
        except UsageError as error:
            pytest.fail(f"{metafunc.definition.name}: {error}", pytrace=False)
        session.close()
        metafunc.parametrize("mlecheck_task", [(session, task, paths) for task in tasks], ids=tasks, indirect=True)

    @pytest.fixture
    def mlecheck_task(self, request: pytest.FixtureRequest, mlecheck_record: Callable[..., None]) -> Callable[[], None]:
        """One task of a suite."""
        session, task, paths = request.param

        def run() -> None:
            if self._running and self._running is not session:
                self._running.close()
            self._running = session
            try:
                record = session.run(task)
            except UsageError as error:
                raise pytest.fail.Exception(str(error), pytrace=False) from None
            mlecheck_record(record, *paths)
            _conclude_item(record)

        return run

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if report.when == "call" and _SENT in item.stash:
            report.mlecheck = item.stash[_SENT]  # type: ignore[attr-defined]
            del item.stash[_SENT]
        return report

    def pytest_unconfigure(self) -> None:
        self._sessions.close()


def _conclude_item(record: Record) -> None:
    from mlecheck.record.types import DEFINITION
    from mlecheck.views import terminal

    by_status = {result.status: result for result in reversed(record.results)}
    if by_status.keys() & {"fail", "error"}:
        pytest.fail(terminal.text(record), pytrace=False)
    if "known" in by_status:
        pytest.xfail(by_status["known"].reason or "")
    if not record.ok and (record.results[0].check, record.results[0].status) != (DEFINITION, "pass"):
        first = record.results[0]
        pytest.skip(first.reason or (first.failure.message if first.failure else "nothing could be judged"))


class _Reporter:
    """On the controller: gathers the items' records, and writes and summarises them."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._sent: list[tuple[str, str, list[str | None]]] = []
        self._lines: list[str] = []

    @property
    def _paths(self) -> list[str | None]:
        return [self._config.getoption(f"mlecheck_{name}") for name in ("html", "json")]

    def pytest_sessionstart(self) -> None:
        if any(self._paths):
            from mlecheck.views.files import require_writable

            try:
                require_writable(*self._paths)
            except UsageError as error:
                raise pytest.UsageError(str(error)) from None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._sent += [(report.nodeid, text, paths) for text, paths in getattr(report, "mlecheck", ())]

    def _suites(self, partial: bool) -> Iterator[tuple[Record, list[str | None]]]:
        """One record for each test function, in an order that does not depend on the workers."""
        from mlecheck.engine.runner import conclude, task_order
        from mlecheck.record.assemble import renamed
        from mlecheck.record.codec import from_json

        parts: dict[str, list[Record]] = {}
        paths = {}
        for nodeid, text, own in sorted(self._sent, key=lambda sent: sent[0]):
            owner = nodeid.partition("[")[0] if own else nodeid
            parts.setdefault(owner, []).append(from_json(text))
            paths[owner] = own
        taken: set[tuple[str, str]] = set()
        for owner, records in parts.items():
            record = conclude(sorted(records, key=task_order), partial)
            names = {(result.subject, result.family) for result in record.results}
            # Two lambdas, or one fitter under two sets of options, are two subjects.
            yield renamed(record, f" ({owner})") if names & taken else record, paths[owner]
            taken |= names

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if not self._sent:
            return
        from mlecheck.record.assemble import merge
        from mlecheck.views.report import Report

        suites = list(self._suites(partial=exitstatus == pytest.ExitCode.INTERRUPTED or bool(session.shouldfail)))
        whole = merge([record for record, _ in suites])
        for record, paths in [*suites, (whole, self._paths)]:
            Report(record).write(*paths)
            self._lines += [f"mlecheck wrote {path}" for path in paths if path]
        for record, _ in suites:
            self._lines += [
                f"mlecheck: {r.subject}: {r.reason}" for r in record.results if r.status == "warn" and r.reason
            ]
            if record.results and record.exit_code == 2 and exitstatus == pytest.ExitCode.OK:
                self._lines.append(
                    f"mlecheck: nothing could be judged of {record.results[0].subject}, which is not a pass"
                )
                session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        for line in self._lines:
            terminalreporter.write_line(line)
