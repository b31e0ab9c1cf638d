"""From the faults that a task met to the failures that it shows: confirmed, shrunk, diagnosed and proven."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import msgspec
import numpy as np

from mlecheck.cases.case import Case, listed
from mlecheck.cases.regimes import REGIMES
from mlecheck.checks import curves
from mlecheck.checks.check import Check
from mlecheck.checks.exact.purity import UNSTEADY, purity
from mlecheck.checks.proof import disagreement
from mlecheck.checks.registry import DIAGNOSES
from mlecheck.checks.trial import Fault, Trial
from mlecheck.engine.diagnose import diagnose, predicted, second_data_set
from mlecheck.engine.examiner import Examiner
from mlecheck.engine.options import EFFORTS
from mlecheck.engine.reproducer import reproducer
from mlecheck.engine.shrink import shrink
from mlecheck.record.types import Failure, Worst
from mlecheck.reference.gap import MOST_PRECISE, Proof, prove

_MOST_PRECISE_WORST = 200  # Numbers that are worth 50 digits in the worst case, which is shown beside the witness.
_SAMPLES = 3
_MOST_OTHERS = 5  # Kinds of fault that are named beside the one that has a witness.
_STATE = "state", "it keeps state: in a fresh process the same data gets a right answer, until the earlier call."
_CHANCE = "state", "state or chance: in a fresh process the same data gets a right answer."


class Occurrence(NamedTuple):
    """A fault, with the trial in which it was found."""

    trial: Trial
    fault: Fault


@dataclass
class _Witness:
    """The occurrence that a report shows, with its likely cause and any calls that must come first."""

    occurrence: Occurrence
    cause: tuple[str, str | None] | None = None
    earlier: tuple[Case, ...] = ()


def proven(occurrence: Occurrence, most: float = MOST_PRECISE) -> Proof | None:
    """The proof of a fault's gap, if the gap is as large as its severity says."""
    trial, fault = occurrence
    assert fault.better
    proof = prove(trial.model, trial.data, trial.point, fault.better, most)
    return proof if proof.gap > (trial.limit if fault.severity == "fail" else trial.notable) else None


def _on_edge(case: Case) -> bool:
    variables = [variable for variable in case.model.variables if variable.column == "x"]
    return any(np.isin(variable.values(case.sample), variable.support.edges).any() for variable in variables)


def _ingredients(case: Case) -> list[str]:
    """Those that are left, now that shrinking may have dropped a keyword."""
    keywords = {name: regime.keyword for name, regime in REGIMES.items() if regime.keyword}
    return [name for name in case.ingredients if name not in keywords or keywords[name] in case.keywords]


def _kind(fault: Fault) -> str:
    """A message without its numbers, so that shrinking keeps to one fault. All gaps are of one kind."""
    if fault.better:
        return fault.cause or "gap"
    return re.sub(r"\[.*\]|[-+]?(\d[\d.]*(e[-+]?\d+)?|nan|inf)", "", fault.message, flags=re.DOTALL)[:80]


@dataclass
class Investigation:
    """The failures of one task. Checks that fail for one reason share the work, and the witness."""

    examiner: Examiner
    right: Sequence[Trial] = ()  # Some right answers of the same task.
    shrinks: Callable[[Check], bool] = lambda check: True
    impure: Failure | None = None  # Set if a fresh process answered differently.
    _first_witness: _Witness | None = None  # The first witness to a gap.
    _stopped: bool = False
    _proofs: dict[tuple[int, float], Proof | None] = field(default_factory=dict)

    def _rerun(self, like: Trial) -> Callable[[Case | None], Trial | None]:
        def rerun(case: Case | None) -> Trial | None:
            if case is None or self._stopped:
                return None
            trial = self.examiner.attempt(case, like.standard, first=like.first)
            self._stopped = trial.reply.lost  # A better witness is not worth a second hang.
            return None if self._stopped else trial

        return rerun

    @staticmethod
    def _again(check: Check, trial: Trial | None, like: Fault) -> Occurrence | None:
        """The same fault in another trial, if it is there."""
        fault = check.fault(trial) if trial and check.applies(trial) else None
        if trial and fault and fault.severity == like.severity and _kind(fault) == _kind(like):
            return Occurrence(trial, fault)
        return None

    def _depends_on_history(self, check: Check, seen: Occurrence) -> _Witness | None:
        """If a fresh process gets the case right, the earlier calls that make it wrong."""
        trial, case = seen.trial, seen.trial.case
        # A restart can cost a hundred calls, so there are no more once a fresh process has repeated a failure.
        fresh = (
            None if self.examiner.repeats_failures and check is not purity else self.examiner.in_fresh_process(trial)
        )
        self.examiner.reseed()
        if fresh is None or not fresh.right or (check is purity and self._again(check, fresh, seen.fault)):
            self.examiner.repeats_failures = True
            return None
        same_shape = case.resimulated(trial.rng, case.sample.size, dtype=None)
        for earlier in (trial.earlier[-1:], (same_shape,) if same_shape else (), trial.earlier):
            if earlier and (again := self._again(check, self.examiner.in_fresh_process(trial, earlier), seen.fault)):
                return _Witness(again, _STATE, earlier)
        return _Witness(seen, _CHANCE, trial.earlier)

    def _reduced(self, check: Check, seen: Occurrence) -> Occurrence:
        """The same fault on a case that has only the ingredients that it needs."""
        rerun, plan = self._rerun(seen.trial), seen.trial.case.plan
        if plan is None or len(plan.ingredients) < 2:
            return seen
        for ingredient in plan.ingredients:
            fewer = plan.without(ingredient)
            # The same draws come first. A fault that shows only now and then gets a few other samples.
            for seed in range(fewer.recipe.seed, fewer.recipe.seed + _SAMPLES):
                simpler = replace(fewer, recipe=fewer.recipe._replace(seed=seed % 256), steered=True)
                if again := self._again(check, rerun(simpler.case()), seen.fault):
                    seen, plan = again, simpler
                    break
        return seen

    def _shrunk(self, check: Check, seen: Occurrence, shows_cause: Callable[[Trial], bool]) -> Occurrence:
        """The smallest data found with the same fault, among those on which its cause can still be told."""
        found, rerun, options = [seen], self._rerun(seen.trial), self.examiner.options
        # Fewer points, or rounder ones, would make a refusal an honest one.
        rows_only, model = seen.trial.refused, seen.trial.model
        # A series of a few values has so many peaks that no cause could be told from it.
        shortest = model.fewest(seen.trial.data.dim) if model.structure.in_order else 1
        fewest = options.sizes[0] if options.sizes else model.sizes[0] if rows_only else shortest

        def fails(case: Case) -> bool:
            if _on_edge(case) and not _on_edge(seen.trial.case):  # A zero could bring in another fault.
                return False
            if case.sample.size < fewest or (options.dims and case.sample.dim < options.dims[0]):
                return False
            again = self._again(check, rerun(case), seen.fault)
            if again and not again.fault.gap <= 2 * again.trial.limit:
                found.append(again)
            return found[-1] is again

        # Other values could lie outside what the user's code claims.
        shrink(seen.trial.case, fails, EFFORTS[options.effort].shrinks, rows_only or bool(options.ranges))
        smaller = (one for one in reversed(found[1:]) if shows_cause(one.trial))
        return next((one for one in smaller if not one.fault.better or self._proof(one)), seen)

    def _proof(self, seen: Occurrence) -> Proof | None:
        key = (id(seen.trial), seen.fault.gap)
        if key not in self._proofs:
            self._proofs[key] = proven(seen)
        return self._proofs[key]

    def _investigate(self, check: Check, seen: Occurrence, occurrences: list[Occurrence]) -> _Witness:
        trial = seen.trial
        alike = [one for one in occurrences if one is not seen and _kind(one.fault) == _kind(seen.fault)]
        # Near the tolerance, an optimiser's last digits blur what the mistake did. So clearer cases are preferred.
        clear = [one for one in alike if not one.fault.gap < 10 * one.trial.tolerance]
        alike = sorted(clear if len(clear) > 2 else alike, key=lambda one: one.fault.gap)
        # The mildest, a middling and the worst case tell apart causes that agree on any one of them.
        wrong = [trial, *(alike[i].trial for i in {0, len(alike) // 2, len(alike) - 1} if alike)]
        if trial.reply.lost:
            return _Witness(seen)
        if seen.fault.cause:
            return _Witness(seen, (seen.fault.cause, seen.fault.diagnosis))
        if seen.fault.severity != "fail":
            return _Witness(seen, diagnose(wrong, self.right) if seen.fault.better else None)
        if check is purity and not trial.reply.changed:
            return self._depends_on_history(check, seen) or _Witness(seen, None, trial.earlier)
        cause = None if trial.right else predicted(wrong, self.right)
        if not trial.right and not cause and (stateful := self._depends_on_history(check, seen)):
            self.impure = self._failure(stateful, UNSTEADY)
            return stateful
        seen = self._reduced(check, seen)
        # Only after the search for state, which a known failure of another check must not hide.
        if not self.shrinks(check):
            return _Witness(seen, diagnose(wrong, self.right) if seen.fault.better else None)
        # On a few values a subject may land on another peak, where the same mistake no longer gives its answer.
        among = [DIAGNOSES[cause[0]]] if cause else []
        small = self._shrunk(check, seen, lambda other: not among or bool(diagnose([other, trial], among=among)))
        wrong = wrong if small is seen else [small.trial, *wrong]
        # A wrong standard error or a changed input is not explained by what else is wrong with the answer.
        about_answer = seen.fault.better or trial.flaw or trial.moved
        if not about_answer:
            return _Witness(small)
        rerun = self._rerun(trial)
        if not alike and (second := second_data_set(trial, rerun, lambda other: self._again(check, other, seen.fault))):
            wrong.append(second)
        return _Witness(small, diagnose(wrong, self.right, rerun))

    def _witness(self, check: Check, seen: Occurrence, occurrences: list[Occurrence]) -> _Witness:
        if seen.fault.cause:
            return self._investigate(check, seen, occurrences)
        lead = self._first_witness
        if not (lead and seen.fault.better and check.proposes):
            witness = self._investigate(check, seen, occurrences)
            self._first_witness = lead or (witness if seen.fault.better and seen.fault.severity == "fail" else None)
            return witness
        first = lead.occurrence.trial if check.follow_up else None
        if again := self._again(check, replace(lead.occurrence.trial, index=0, first=first), seen.fault):
            return replace(lead, occurrence=again)
        return replace(lead, occurrence=seen, earlier=seen.trial.earlier if lead.earlier else ())

    def failure(self, check: Check, occurrences: list[Occurrence]) -> Failure | None:
        """What to show for faults of one severity. None if no gap among them stands up to proof."""

        # A hang ended the task, so it comes first. A gap near the limit leaves no room to shrink.
        def usefulness(seen: Occurrence) -> tuple[int, ...]:
            trial, case = seen.trial, seen.trial.case
            near_limit = seen.fault.gap <= 2 * trial.limit
            return not case.has_maximum, not trial.reply.lost, case.hard, near_limit, trial.data.x.size

        for seen in sorted(occurrences, key=usefulness):
            witness = self._witness(check, seen, occurrences)
            if not witness.occurrence.fault.better or self._proof(witness.occurrence):
                failure = self._failure(witness, with_plots=check.name in ("maximum", "equivariance"))
                # The other checks see the gaps that `maximum` does, unless they make calls of their own.
                if check.name == "maximum" or check.follow_up or not self.examiner.options.wants("maximum"):
                    failure.worst = _worst(occurrences, failure)
                failure.count, others = _counts(occurrences, seen)
                failure.others = others if check.name == "answers" else {}
                return failure
            self._first_witness = None
        return None

    def disagreement(self, occurrences: list[Occurrence]) -> str | None:
        """For failing gaps of which none stood up to proof: why no verdict can be given, if that is so."""
        for trial, fault in occurrences:
            if fault.better:
                proof = prove(trial.model, trial.data, trial.point, fault.better, MOST_PRECISE)
                if reason := disagreement(trial, fault.gap, proof):
                    return reason
        return None

    def _failure(self, witness: _Witness, message: str | None = None, with_plots: bool = False) -> Failure:
        trial, fault = witness.occurrence
        reply, answer = trial.reply, trial.answer
        failure = Failure(
            **msgspec.structs.asdict(trial.case.stored()),
            message=message or fault.message,
            returned=listed(answer.params) if answer else None,
            earlier=[case.stored() for case in witness.earlier],
            silent=not reply.warnings and answer.converged if answer and not trial.right else None,
            in_order=trial.model.structure.in_order,
            warnings=reply.warnings,
            output=reply.output,
            reproducer=reproducer(self.examiner, trial, fault.better, witness.earlier),
            ingredients=_ingredients(trial.case),
            hard=trial.case.hard,
        )
        failure.cause, failure.diagnosis = witness.cause or (None, None)
        if fault.better and (proof := self._proof(witness.occurrence)):
            failure.better = listed(fault.better)
            failure.returned_loglik, failure.better_loglik, failure.gap, failure.confirmed = proof
            if with_plots:
                failure.slice = curves.slice_through(trial, fault.better)
                failure.densities = curves.densities(trial, fault.better)
        return failure


def _counts(occurrences: list[Occurrence], shown: Occurrence) -> tuple[int, dict[str, int]]:
    """The number of cases with the fault that is shown, and with each of the commonest other kinds."""
    kinds = defaultdict(list)
    for seen in occurrences:
        kinds[_kind(seen.fault)].append(seen)

    def cases(alike: list[Occurrence]) -> int:
        # A follow-up call belongs to the case that it follows.
        return len({id(seen.trial.first or seen.trial) for seen in alike if seen.trial.case.has_maximum})

    count = cases(kinds.pop(_kind(shown.fault)))
    others = Counter({alike[0].fault.message: cases(alike) for alike in kinds.values() if cases(alike)})
    return count, dict(others.most_common(_MOST_OTHERS))


def _worst(occurrences: list[Occurrence], shown: Failure) -> Worst | None:
    worst = max((seen for seen in occurrences if seen.fault.better), key=lambda seen: seen.fault.gap, default=None)
    if not worst or not shown.better or not (proof := proven(worst, _MOST_PRECISE_WORST)):
        return None
    returned, better = listed(worst.trial.point), listed(worst.fault.better or {})
    return Worst(gap=proof.gap, n=worst.trial.case.sample.n, returned=returned, better=better, confirmed=proof.method)
