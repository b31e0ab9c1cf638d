"""One subject on one family: which tasks there are, and running each into a record of its own."""

import inspect
import traceback
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from mlecheck.cases.case import admit
from mlecheck.cases.crossing import combinations
from mlecheck.cases.generation import derive
from mlecheck.cases.regime import Regime
from mlecheck.cases.regimes import CROSSED, LIKE, REGIMES, regimes_of
from mlecheck.cases.regimes.like import regime_like
from mlecheck.cases.scope import Scope, overlap
from mlecheck.checks.definition import claim, examine
from mlecheck.checks.registry import CHECKS, STUDIES
from mlecheck.core.keywords import KEYWORDS
from mlecheck.core.model import Model
from mlecheck.engine.arithmetic import own_arithmetic
from mlecheck.engine.budget import WITHOUT_BUDGET, Round
from mlecheck.engine.examiner import Examiner
from mlecheck.engine.known import excused
from mlecheck.engine.options import EFFORTS, Options
from mlecheck.engine.privacy import shareable
from mlecheck.engine.regime_task import FirstCase, run_regime
from mlecheck.engine.resolve import resolve_model, source_of
from mlecheck.engine.study_task import run_study, study_sizes
from mlecheck.engine.tally import MakeResult
from mlecheck.engine.versions import versions
from mlecheck.errors import UsageError
from mlecheck.record.assemble import assemble
from mlecheck.record.types import DEFINITION, Failure, Omission, Record, Result, Run
from mlecheck.reference.maximum import maximise
from mlecheck.reference.problem import pose
from mlecheck.subjects.subject import Subject
lazy from mlecheck.engine.penalty import with_penalty

_MOST_CUT_SHORT = 3  # Tasks that end in a hang or a crash before the rest are given up.


class Session:
    """It pickles, so that another process can run any of its tasks."""

    def __init__(
        self,
        subject: Subject,
        family: str | Model,
        options: Options,
        components: int | None = None,
        penalty: Any = None,
    ) -> None:
        self.subject, self.options = subject, options
        self.model = resolve_model(family, components)
        self._sources = {"family": source} if (source := source_of(family)) else {}
        if penalty is not None:
            self.model, self._sources["penalty"] = with_penalty(self.model, penalty)
        self.first_cases: dict[str, list[FirstCase]] = {}  # By regime.
        self._like = LIKE
        self._tasks_cut_short = 0

    @own_arithmetic()
    def search_near(self, columns: Mapping[str, Any]) -> None:
        """Keep the run to data like this, and to any regimes that were named. Call it before anything else."""
        model, self.options = self.model, replace(self.options, regimes=(*(self.options.regimes or ()), LIKE.name))
        sample = model.read({name: column for name, column in columns.items() if name != "fixed"})
        posed, fixed = pose(model, sample, columns.get("fixed"))
        if posed is not model:
            raise UsageError("in `like`, `fixed` must hold whole parameters: no subject is given single entries")
        estimate = maximise(model, model.effective(sample), fixed)
        own = admit(model, sample, fixed, hint=estimate)
        if own is None:
            raise UsageError("the data in `like` is too ill-conditioned for any code to fit it in floating point")
        if lacking := own.keywords.keys() - self.examiner.keywords.keys():
            raise UsageError(f"the data in `like` has {min(lacking)}, but the subject does not take that keyword")
        own.ingredients, own.hard = (LIKE.name,), True  # Nobody knows whether this data is ordinary.
        self.first_cases[LIKE.name] = [FirstCase(own)]
        self._like = regime_like(sample, fixed, estimate, costly=sample.n > EFFORTS["normal"].largest)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("examiner", "regimes")}

    @cached_property
    def regimes(self) -> dict[str, Regime]:
        """Those that apply to the model, in the order of a run."""
        own = regimes_of(self.model) | {CROSSED.name: CROSSED, LIKE.name: self._like}
        return {name: own[name] for name in (*REGIMES, *own) if name in own}

    @cached_property
    def examiner(self) -> Examiner:
        return Examiner(self.subject, self.model, self.options)

    @cached_property
    def scope(self) -> Scope:
        options = self.options
        largest = EFFORTS[options.effort].largest
        if limit := self.model.size_limit:
            largest = limit[0]
        scope = Scope(options.sizes, options.dims, options.ranges or {}, largest=largest)
        scope.validate(self.model)
        return replace(scope, regimes=self._crossable(scope))

    def _crossable(self, scope: Scope) -> tuple[str, ...]:
        """The regimes in play. If the user chose `crossed` alone, that is all of them."""
        chosen = set(self.options.regimes or ()) - {CROSSED.name}
        # A regime that is known to fail would spread its failure to those that it was crossed with.
        known = [
            entry
            for entry in self.options.known or ()
            if entry.concerns(self.subject.name, self.model.name) and not entry.names(CROSSED.name)
        ]
        return tuple(
            name
            for name, regime in self.regimes.items()
            if regime.steps and name in (chosen or self.regimes) and not self._unfit(regime, scope)
            if name != LIKE.name
            if not any(entry.names(name) for entry in known)
        )

    def _unfit(self, regime: Regime, scope: Scope) -> str | None:
        """Why the subject cannot be tried in a regime, if it cannot."""
        if regime.name == LIKE.name and not regime.steps:
            return "no data was given as `like`"
        if regime.keyword and regime.keyword not in self.examiner.keywords:
            return self.subject.lacks_keyword
        if regime.sizes and not overlap(regime.sizes(self.model, scope), scope.sizes):
            return "outside the sizes given"
        return "a command sees only JSON numbers" if regime.name == "dtypes" and not self.subject.typed else None

    def _why_not(self, task: str) -> str | None:
        chosen, regime = self.options.regimes, self.regimes.get(task)
        if regime is None:
            if not self.options.wants(task) or "ordinary" not in (chosen or ["ordinary"]):
                return "left out by the user"
            if self.model.pseudo:
                return self.model.pseudo
            return None if study_sizes(STUDIES[task], self.scope) else "the sizes given span less than a factor of 10"
        if regime is CROSSED:
            pairs = combinations([self.regimes[name] for name in self.scope.regimes], 2)
            return None if pairs else "left out by the user" if chosen else "there are no two regimes to cross"
        unfit = self._unfit(regime, self.scope)
        return "left out by the user" if chosen and task not in chosen and not (unfit and regime.keyword) else unfit

    @cached_property
    def _plan(self) -> dict[str, str | None]:
        """Each task, with the reason if it is left out."""
        plan = {task: self._why_not(task) for task in (*self.regimes, *STUDIES)}
        if LIKE.name not in (self.options.regimes or ()):
            del plan[LIKE.name]
        inapplicable = [name for name in self.options.regimes or () if name not in plan]
        named = [name for name in self.examiner.keywords if name in KEYWORDS]
        inapplicable += [name for name in named if name not in self.model.keywords and name not in plan]
        return plan | dict.fromkeys(inapplicable, f"it does not apply to {self.model.name}")

    @cached_property
    def tasks(self) -> list[str]:
        if self.model.unjudged:
            return [DEFINITION]
        tasks = [task for task, reason in self._plan.items() if reason is None]
        if not tasks:
            reasons = "; ".join(f"{task}: {self._plan[task]}" for task in self.options.regimes or ())
            raise UsageError(f"nothing is left to check ({reasons}). Choose other regimes")
        return tasks if self.model.trusted else [DEFINITION, *tasks]

    @cached_property
    def _definition(self) -> tuple[int, str | None]:
        model = self.model.unpenalised
        return (0, None) if model.trusted else examine(model, derive(self.options.seed, DEFINITION))

    def maker(self, task: str | None) -> MakeResult:
        own: dict[str, Any] = {"subject": self.subject.name, "family": self.model.name}
        own["regime"] = task if task in self.regimes else None
        return lambda check, status, cases, **rest: Result(check=check, status=status, cases=cases, **own, **rest)

    def _results(self, task: str, make: MakeResult, advance: Callable[[float], None], round: Round) -> list[Result]:
        check = "answers" if task in self.regimes else task
        if self.model.unjudged:
            return [make(check, "skip", 0, reason=self.model.unjudged)]
        points, flaw = self._definition
        if task == DEFINITION:
            cause = "the model's definition is at fault, so the fitter was not judged."
            failure = Failure(message=flaw, diagnosis=cause, cause=DEFINITION) if flaw else None
            return [make(check, "fail" if flaw else "pass", points, failure=failure)]
        if flaw or self._tasks_cut_short >= _MOST_CUT_SHORT:
            why = f"the run stopped early, after the subject hung or crashed in {_MOST_CUT_SHORT} tasks"
            return [make(check, "skip", 0, reason="the model's definition is at fault" if flaw else why)]
        seed = derive(self.options.seed, task, round.number) if round.number else derive(self.options.seed, task)
        self.examiner.begin(seed, round)
        if regime := self.regimes.get(task):
            first = () if round.number else self.first_cases.get(task, ())
            results, hung_or_died = run_regime(self.examiner, regime, self.scope, seed, make, advance, first)
        else:
            results, hung_or_died = run_study(self.examiner, STUDIES[task], self.scope, seed, make, advance)
        self._tasks_cut_short += hung_or_died
        return results

    @own_arithmetic()
    def run(
        self, task: str, advance: Callable[[float], None] = lambda share: None, round: Round = WITHOUT_BUDGET
    ) -> Record:
        """`advance` is told each share of the task that is done."""
        try:
            return self.record(self._results(task, self.maker(task), advance, round))
        except UsageError:
            raise
        except Exception:  # It is ours or Hypothesis's, because the subject's own errors are caught earlier.
            return self.broken(task, f"mlecheck broke, through no fault of the subject:\n{traceback.format_exc(-12)}")

    def broken(self, task: str, reason: str) -> Record:
        check = "answers" if task in self.regimes else task
        return self.record([self.maker(task)(check, "error", 0, reason=reason)])

    def record(self, results: list[Result]) -> Record:
        sentences = {name: regime.description for name, regime in self.regimes.items()}
        sentences |= {name: inspect.getdoc(check.judge) or "" for name, check in (CHECKS | STUDIES).items()}
        sentences[DEFINITION] = claim(self.model)
        named = dict.fromkeys(name for result in results for name in (result.check, result.regime) if name)
        record = assemble(
            [excused(result, self.options.known or ()) for result in results],
            self.options.seed,
            runs=[self._described()],
            glossary={name: sentences.get(name) or "" for name in named},
            versions=versions() | dict(self.subject.versions),
        )
        return shareable(record)

    def _described(self) -> Run:
        options, model = self.options, self.model
        source = self.subject.source | self._sources
        run = Run(subject=self.subject.name, family=model.name, options=options.changed(), source=source)
        run.function = self.subject.function
        if model.unjudged:
            return run
        run.omitted = [Omission(what=task, reason=reason) for task, reason in self._plan.items() if reason]
        run.omitted += [
            Omission(what=name, reason="left out by the user") for name in CHECKS if not options.wants(name)
        ]
        run.omitted += [
            Omission(what=f"{name}=", reason="a keyword that mlecheck does not know keeps its default")
            for name in self.examiner.keywords
            if name not in KEYWORDS
        ]
        limits = {"N": options.sizes, "dimensions": options.dims} | (options.ranges or {})
        run.omitted += [
            Omission(what=f"{name} outside {span[0]:g} to {span[1]:g}", reason="left out by the user")
            for name, span in limits.items()
            if span
        ]
        run.unreached = self.examiner.unreached
        run.notes = [
            *self.subject.notes,
            *(f"The key {key!r} of its answers was ignored." for key in sorted(self.examiner.ignored)),
        ]
        if LIKE.name in self.first_cases:
            run.notes.append("Cases were made from your own data, so a failure on `like` data may show rows of it.")
        if stored := sum(len(cases) for regime, cases in self.first_cases.items() if regime != LIKE.name):
            run.notes.append(f"Stored failures of earlier runs were tried first: {stored}.")
        if not model.trusted and model.variables:
            run.notes.append(f"The support of {model.name} is taken as {model.support.words}.")
        if "penalty" in self._sources:
            run.notes.append("The subject was judged on the log-likelihood less the penalty.")
        if not model.trusted and (reason := model.unpenalised.pseudo):
            run.notes.append(f"The score and the information of {model.name} were not tested: {reason}.")
        if (limit := model.size_limit) and not options.sizes:
            run.omitted.append(Omission(what=f"N above {limit[0]:,}", reason=f"{limit[1]}. Give sizes to go further"))
        return run

    def close(self) -> None:
        self.subject.close()
