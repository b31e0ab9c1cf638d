"""The pytest plugin's hooks. pytest loads them in every run, so they import and do nothing until a suite is met.

xdist carries only built-in types, so each item's record rides on its report as JSON text, and the controller
alone writes the outputs.
"""

import os
from collections.abc import Callable, Generator
from contextlib import ExitStack
from typing import Any

import pytest

from mlecheck.errors import UsageError
lazy from mlecheck.api import open_session, require_outputs
lazy from mlecheck.engine.runner import Task
lazy from mlecheck.engine.schedule import run_alone
lazy from mlecheck.engine.session import Session
lazy from mlecheck.pytest_report import Paths, Plan, write_reports
lazy from mlecheck.record.codec import to_json
lazy from mlecheck.record.types import DEFINITION, Record
lazy from mlecheck.views import terminal

DEFAULT_SEED = 0
_SENT = pytest.StashKey[list[str]]()


def _absolute(paths: Any) -> Paths:
    """A test may change the current folder before the outputs are written."""
    return [os.path.abspath(path) if path else None for path in paths]


class Suites:
    """Makes items of suites, and keeps one subject running at a time."""

    def __init__(self, config: pytest.Config) -> None:
        given = {name: config.getoption(f"mlecheck_{name}") for name in ("seed", "effort")}
        self._overrides = {name: value for name, value in given.items() if value is not None}
        self._sessions = ExitStack()
        self._running: Session | None = None
        self.plans: dict[str, Plan] = {}
        self._plans_sent = False

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if not hasattr(metafunc.function, "mlecheck_suite"):
            return
        options, paths = metafunc.function.mlecheck_suite
        seed = DEFAULT_SEED if options.get("seed") is None else options["seed"]
        try:
            require_outputs(*paths)
            opening = open_session(eager=False, **options | {"seed": seed} | self._overrides)
            session = self._sessions.enter_context(opening)
            tasks = session.tasks
        except UsageError as error:
            pytest.fail(f"{metafunc.definition.name}: {error}", pytrace=False)
        name = metafunc.definition.nodeid
        empty = to_json(session.record([]))
        self.plans[name] = {"record": empty, "tasks": tasks, "paths": _absolute(paths), "selected": {}}
        session.close()
        metafunc.parametrize("mlecheck_task", [(session, task, name) for task in tasks], ids=tasks, indirect=True)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            if hasattr(item, "callspec") and "mlecheck_task" in item.callspec.params:
                _, task, name = item.callspec.params["mlecheck_task"]
                self.plans[name]["selected"][item.nodeid] = task

    @pytest.fixture
    def mlecheck_record(self, request: pytest.FixtureRequest) -> Callable[[Record], None]:
        """Add a record, such as `mlecheck.check_gradient(...).record`, to the run's report."""
        return lambda record: request.node.stash.setdefault(_SENT, []).append(to_json(record))

    @pytest.fixture
    def mlecheck_task(
        self, request: pytest.FixtureRequest, mlecheck_record: Callable[[Record], None]
    ) -> Callable[[], None]:
        """One task of a suite."""
        session, task, _ = request.param

        def run() -> None:
            if self._running and self._running is not session:
                self._running.close()
            self._running = session
            try:
                session.subject.refresh()  # Fixtures may have patched it.
                record = run_alone(Task(session, task))
            except UsageError as error:
                raise pytest.fail.Exception(str(error), pytrace=False) from None
            mlecheck_record(record)
            _conclude_item(record)

        return run

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, Any]:
        report = yield
        if self.plans and not self._plans_sent:  # Sent at once, because a worker that crashes sends nothing more.
            report.mlecheck_plans, self._plans_sent = self.plans, True
        if "mlecheck_record" in getattr(item, "fixturenames", ()):
            report.mlecheck, item.stash[_SENT] = item.stash.get(_SENT, []), []
        return report

    def pytest_unconfigure(self) -> None:
        self._sessions.close()


def _conclude_item(record: Record) -> None:
    by_status = {result.status: result for result in reversed(record.results)}
    if by_status.keys() & {"fail", "error"}:
        pytest.fail(terminal.text(record), pytrace=False)
    if "known" in by_status:
        pytest.xfail(by_status["known"].reason or "")
    if not record.ok and (record.results[0].check, record.results[0].status) != (DEFINITION, "pass"):
        first = record.results[0]
        pytest.skip(first.reason or (first.failure.message if first.failure else "nothing could be judged"))


class Reporter:
    """On the controller: gathers the reports that bear on mlecheck's record, and writes it at the end."""

    def __init__(self, config: pytest.Config, plans: dict[str, Plan]) -> None:
        self._config, self._plans = config, plans
        self._reports: list[pytest.TestReport | pytest.CollectReport] = []
        self._paths: Paths = []
        self._lines: list[str] = []
        self._ran = False

    def pytest_sessionstart(self) -> None:
        self._paths = _absolute(self._config.getoption(f"mlecheck_{name}") for name in ("html", "json", "write_known"))
        if any(self._paths):
            try:
                require_outputs(*self._paths)
            except UsageError as error:
                raise pytest.UsageError(str(error)) from None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:  # The file may hold a suite.
            self._reports.append(report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self) -> None:
        self._ran = not (self._config.option.collectonly or self._config.getoption("setuponly", False))

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._plans.update(getattr(report, "mlecheck_plans", {}))
        # xdist's report of a crash does not say whether the item was one of ours.
        crashed = report.when not in ("setup", "call", "teardown")
        if crashed or hasattr(report, "mlecheck"):
            self._reports.append(report)

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._plans.update(getattr(node, "workeroutput", {}).get("mlecheck_plans", {}))

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        has_records = self._plans or any(getattr(report, "mlecheck", None) for report in self._reports)
        if not self._ran or not (has_records or any(self._paths)):
            return
        stopped = exitstatus in (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR) or session.shouldfail
        self._lines, must_fail = write_reports(self._plans, self._reports, self._paths, bool(stopped))
        if must_fail and exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        for line in self._lines:
            terminalreporter.write_line(line)
