"""Running tasks: in turn, or on any `concurrent.futures` executor."""

import itertools
import os
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import ExitStack
from typing import NamedTuple

lazy import cloudpickle
lazy import loky

from mlecheck.cases.regimes import regime_names
from mlecheck.checks.registry import STUDIES
from mlecheck.engine.arithmetic import own_arithmetic
from mlecheck.engine.budget import WITHOUT_BUDGET, Round
from mlecheck.engine.known import with_stale_reported
from mlecheck.engine.session import Session
from mlecheck.errors import UsageError
from mlecheck.record.assemble import merge
from mlecheck.record.codec import from_json, to_json
from mlecheck.record.types import DEFINITION, Record

type Advance = Callable[[str, float], None]

_IDLE_SECONDS = 5.0
# Sessions that this process ran for another, kept a moment so that the next task need not start the subject.
_idle: dict[tuple[int, bytes], tuple[Session, threading.Timer]] = {}


class Task(NamedTuple):
    session: Session
    name: str
    round: Round = WITHOUT_BUDGET

    @property
    def label(self) -> str:
        return f"{self.session.subject.name} on {self.session.model.name}: {self.name}"


def _retire(*keys: tuple[int, bytes]) -> None:
    for key in keys:
        if entry := _idle.pop(key, None):
            entry[1].cancel()
            entry[0].close()


def _run_sent(payload: bytes, task: str, round: Round) -> str:
    key = (threading.get_ident(), payload)
    session, timer = _idle.pop(key, None) or (cloudpickle.loads(payload), None)
    if timer:
        timer.cancel()
    try:
        return to_json(session.run(task, round=round))
    finally:
        timer = threading.Timer(_IDLE_SECONDS, _retire, [key])
        timer.daemon = True
        _idle[key] = session, timer
        timer.start()


def _in_turn(tasks: Iterable[Task], advance: Advance) -> Iterator[tuple[Task, Record]]:
    running = None
    for task in tasks:
        if running and running is not task.session:
            running.close()
        running, done = task.session, 0.0

        def step(share: float, label: str = task.label) -> None:
            nonlocal done
            done += share
            advance(label, share)

        record = task.session.run(task.name, step, task.round)
        advance(task.label, 1 - done)
        yield task, record


def _on(executor: Executor, tasks: Iterator[Task], at_once: int, advance: Advance) -> Iterator[tuple[Task, Record]]:
    payloads: dict[Session, bytes] = {}
    futures: dict[Future[str], Task] = {}
    try:
        while True:
            for task in itertools.islice(tasks, at_once - len(futures)):
                if task.session not in payloads:
                    payloads[task.session] = cloudpickle.dumps(task.session)
                    task.session.close()
                futures[executor.submit(_run_sent, payloads[task.session], task.name, task.round)] = task
            if not futures:
                return
            for future in wait(futures, return_when=FIRST_COMPLETED).done:
                task = futures.pop(future)
                try:
                    record = from_json(future.result())
                except UsageError:
                    raise
                except Exception as error:  # Each executor has its own ways to lose a task.
                    record = task.session.broken(task.name, f"the executor lost this task: {error!r}")
                advance(task.label, 1)
                yield task, record
    finally:
        for future in futures:
            future.cancel()
        _retire(*_idle)


def _end_with(parent: int) -> None:
    """In a pool's process, which would otherwise finish its task after the run was killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def run_tasks(
    tasks: Sequence[Task],
    further: Iterator[Task] | None,
    advance: Advance,
    jobs: int = 1,
    executor: Executor | None = None,
) -> Generator[tuple[Task, Record]]:
    """Each task with its record, as it finishes. Close the iterator to stop every subject.

    The `further` tasks are taken one at a time, as there is room for them.
    """
    if executor is not None and hasattr(executor, "get_executor"):  # A Dask client has futures of its own kind.
        executor = executor.get_executor(pure=False)
    if executor is not None and not hasattr(executor, "submit"):
        raise UsageError(f"executor must be a concurrent.futures executor or a Dask client, not {executor!r}")
    # Each task sets the arithmetic too, but on threads they could restore each other's settings.
    with own_arithmetic(), ExitStack() as stack:
        for session in dict.fromkeys(task.session for task in tasks):
            stack.callback(session.close)
        at_once = jobs if further else max(len(tasks), 1)
        if executor is None and jobs > 1:
            # Unlike the standard library's pool, loky's does not run the user's script again.
            pool = loky.ProcessPoolExecutor(min(jobs, at_once), initializer=_end_with, initargs=(os.getpid(),))
            executor = pool
            stack.callback(pool.shutdown, kill_workers=True)
        every = itertools.chain(tasks, further or ())
        yield from _on(executor, every, at_once, advance) if executor else _in_turn(every, advance)


def conclude(records: Sequence[Record], partial: bool = False) -> Record:
    """The record of a whole run, from those of its tasks in order."""
    return with_stale_reported(merge(records, partial))


def task_order(record: Record) -> int:
    """Where a task's record comes in a serial run."""
    names = [DEFINITION, *regime_names(), *STUDIES]
    task = record.results[-1].regime or record.results[-1].check if record.results else ""
    return names.index(task) if task in names else len(names)
