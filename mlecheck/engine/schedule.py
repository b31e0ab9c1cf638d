"""Which tasks a run starts, in what order, and when it is over."""

import itertools
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing

from mlecheck.checks.registry import STUDIES
from mlecheck.engine.budget import OUT_OF_TIME, Round, with_round
from mlecheck.engine.journal import Journal
from mlecheck.engine.runner import Advance, Task, conclude, run_tasks
from mlecheck.errors import UsageError
from mlecheck.record.types import DEFINITION, Omission, Record


class Schedule:
    """Each task runs once. A time budget adds further rounds of the regimes, and `exitfirst` ends the run early."""

    def __init__(
        self, tasks: Sequence[Task], jobs: int = 1, budget: float | None = None, done: Mapping[str, Record] = {}
    ) -> None:
        if not isinstance(jobs, int) or jobs < 1:
            raise UsageError(f"jobs must be a whole number from 1 up, not {jobs!r}")
        self.tasks, self.jobs, self.budget = tasks, jobs, budget
        self.done = dict(done)  # By the task's label.
        self.deadline = time.time() + (budget or math.inf)
        self._exitfirst = tasks[0].session.options.exitfirst
        # A subject's studies are its longest tasks. Started last, they would leave one process working alone.
        studies_first = jobs > 1 and not (budget or self._exitfirst)
        sessions = {session: place for place, session in enumerate(dict.fromkeys(task.session for task in tasks))}

        def urgency(task: Task) -> tuple[int, bool, bool, bool]:
            stored = task.name in task.session.first_cases
            study = task.name in STUDIES
            return sessions[task.session], task.name != DEFINITION, not stored, not (study and studies_first)

        self._in_order = sorted(tasks, key=urgency)

    def _first_round(self) -> list[Task]:
        """The tasks that are not done. Each gets an equal share of the time that the earlier ones have left."""
        left = [task for task in self._in_order if task.label not in self.done]
        shares = [1 / math.ceil(count / self.jobs) for count in range(len(left), 0, -1)]
        return [task._replace(round=Round(0, self.deadline, share)) for task, share in zip(left, shares, strict=True)]

    def _can_go_on(self, task: Task) -> bool:
        """Whether further cases of a task could add to what is known. A study's false alarms would add up."""
        if task.name not in task.session.regimes:
            return False
        if (record := self.done.get(task.label)) is None:
            return True
        hopeless = any(r.check == "answers" and r.status == "skip" and r.reason != OUT_OF_TIME for r in record.results)
        return not (record.failed or record.broke or hopeless)

    def _was_cut_short(self, task: Task) -> bool:
        record = self.done.get(task.label)
        return record is not None and any(result.reason == OUT_OF_TIME for result in record.results)

    def _further_rounds(self, budget: float) -> Iterator[Task]:
        """Each task is taken from here only when a process is free for it, since it depends on what is done by then."""
        for number in itertools.count(1):
            going = [task for task in self.tasks if self._can_go_on(task)]
            if not going:
                return
            going.sort(key=lambda task: not self._was_cut_short(task))
            longest = budget / math.ceil(len(going) / self.jobs)
            for task in filter(self._can_go_on, going):
                if time.time() >= self.deadline:
                    return
                yield task._replace(round=Round(number, self.deadline, longest=longest))

    def _add(self, task: Task, record: Record) -> None:
        earlier = self.done.get(task.label)
        self.done[task.label] = with_round(earlier, record) if earlier else record

    def run_here(self) -> None:
        """Run the tasks in this process, and leave their subjects running for whatever comes next."""
        for task in itertools.chain(self._first_round(), self._further_rounds(self.budget) if self.budget else ()):
            self._add(task, task.session.run(task.name, round=task.round))

    def run(self, advance: Advance, executor: Executor | None = None, journal: Journal | None = None) -> None:
        if self._up_to_failure():  # The journal held one.
            return
        further = self._further_rounds(self.budget) if self.budget else None
        with closing(run_tasks(self._first_round(), further, advance, self.jobs, executor)) as finished:
            for task, record in finished:
                self._add(task, record)
                if journal and (not task.round.number or record.failed):
                    journal.add(task.label, self.done[task.label])
                if self._up_to_failure():
                    return

    def _up_to_failure(self) -> list[Task] | None:
        """The tasks that count once `exitfirst` has ended the run, or None if it has not."""
        if not self._exitfirst:
            return None
        if self.budget:
            failed = any(record.failed for record in self.done.values())
            return [task for task in self._in_order if task.label in self.done] if failed else None
        # An earlier task that is still running may fail too. Waiting for it gives one record for any number of jobs.
        for place, task in enumerate(self._in_order):
            if task.label not in self.done:
                break
            if self.done[task.label].failed:
                return self._in_order[: place + 1]
        return None

    def record(self) -> Record:
        """The record of the whole run. It is partial if tasks are missing for no reason of the schedule's."""
        counted = self._up_to_failure()
        labels = {task.label for task in counted} if counted else self.done.keys()
        records = [self.done[task.label] for task in self.tasks if task.label in labels]
        if not counted:
            return conclude(records or [self.tasks[0].session.record([])], partial=len(records) < len(self.tasks))
        heads = {session: session.record([]) for session in dict.fromkeys(task.session for task in self.tasks)}
        for task in self.tasks:
            if task.label not in labels:
                (run,) = heads[task.session].runs
                run.omitted.append(Omission(what=task.name, reason="not run: the run stopped at its first failure"))
        return conclude([*heads.values(), *records])


def run_alone(task: Task) -> Record:
    """The record of one task, as pytest runs it, with an equal share of any time budget."""
    budget = task.session.options.budget
    schedule = Schedule([task], budget=budget and budget / len(task.session.tasks))
    schedule.run_here()
    return schedule.done[task.label]
