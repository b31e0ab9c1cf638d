"""Calling a subject on cases, and reading its answers."""

import time
from collections import deque

import numpy as np
from numpy.random import Generator

from mlecheck.cases.case import Case
from mlecheck.cases.generation import draw_cases
from mlecheck.cases.regimes import regimes_of
from mlecheck.cases.scope import Scope
from mlecheck.checks.trial import Standard, Trial
from mlecheck.core.model import Model
from mlecheck.engine.budget import WITHOUT_BUDGET, Round
from mlecheck.engine.options import Options
from mlecheck.errors import UsageError
from mlecheck.record.assemble import unreached_by_both
from mlecheck.subjects.answer import Answer, Reader, Unreadable
from mlecheck.subjects.subject import Reply, Subject

_REMEMBERED = 4
_PROBES = 5
_PATIENCE = 10.0  # Seconds for data that has no maximum, on which right code may search for ever.


class Examiner:
    """Turns each case into a trial, and remembers the subject's last few calls."""

    def __init__(self, subject: Subject, model: Model, options: Options) -> None:
        self.subject, self.model, self.options = subject, model, options
        self.reader = Reader(model, options.returns)
        self.keywords = subject.keywords(model.arguments)
        self.rng: Generator = np.random.default_rng(0)
        self.ignored: set[str] = set()  # Keys of its answers that mean nothing to us.
        self.unreached: dict[str, list[int]] = {}  # In this task. See `Run.unreached`.
        self._recent: deque[Case] = deque(maxlen=_REMEMBERED)
        self._readable = False
        self._seed = 0
        self.round, self._end = WITHOUT_BUDGET, WITHOUT_BUDGET.deadline
        self.repeats_failures = False  # A fresh process has repeated one of its failures.

    def begin(self, seed: int, round: Round = WITHOUT_BUDGET) -> None:
        """Start a task, whose outcome is not to depend on which tasks came before."""
        self.rng, self._seed = np.random.default_rng(seed), seed
        self.unreached = {}
        self.round, self._end = round, round.end()
        self.reseed()

    @property
    def out_of_time(self) -> bool:
        """Whether the task has used its share of the run's time budget."""
        return time.time() >= self._end

    def reseed(self) -> None:
        self.subject.seed(self._seed)

    def standard(self, may_refuse: bool) -> Standard:
        return Standard(self.options.tolerance, self.options.strict, may_refuse)

    def keywords_for(self, case: Case) -> dict[str, object]:
        return {name: case.neutral(name) for name, always in self.keywords.items() if always} | case.keywords

    def _call(self, case: Case) -> Reply:
        timeout = self.options.timeout if case.has_maximum else min(self.options.timeout, _PATIENCE)
        return self.subject.call(case.arguments, self.keywords_for(case), self.reader.names, timeout)

    def _read(self, reply: Reply) -> Answer | None:
        if reply.outcome != "answered":
            return None
        try:
            answer = self.reader.read(reply.value)
        except Unreadable as error:
            self._require_readable(error)
            reply.message = str(error).partition(". ")[0]
            return None
        self._readable = True
        self.ignored.update(answer.ignored)
        return answer

    def _require_readable(self, error: Unreadable) -> None:
        """Raise `UsageError` if no answer can be read. An unreadable one among readable ones is a failure."""
        scope = Scope(self.options.sizes, self.options.dims, self.options.ranges or {})
        for case in draw_cases(self.model, regimes_of(self.model)["ordinary"], scope, _PROBES, 0):
            if self._readable:
                break
            try:
                reply = self._call(case)
                self._readable = reply.outcome == "answered" and bool(self.reader.read(reply.value))
            except Unreadable as again:
                error = again
        if not self._readable:
            raise UsageError(f"{self.subject.name} {error}")

    def attempt(self, case: Case, standard: Standard, index: int = 0, first: Trial | None = None) -> Trial:
        reply = self._call(case)
        if reply.unreached:
            self.unreached = unreached_by_both(self.unreached, reply.unreached)
        trial = Trial(case, reply, self._read(reply), standard, self.rng, index, first, tuple(self._recent))
        trial.rerun = lambda other: self.attempt(other, standard, index, first)
        self._recent.append(case)
        return trial

    def in_fresh_process(self, trial: Trial, earlier: tuple[Case, ...] = ()) -> Trial | None:
        """The same trial on a new process that has seen only `earlier`. None if the subject cannot restart."""
        if not self.subject.close():
            return None
        self._recent.clear()
        self.reseed()
        for case in earlier:
            self.attempt(case, trial.standard)
        return self.attempt(trial.case, trial.standard, first=trial.first)
