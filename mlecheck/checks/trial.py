"""One case with the subject's reply, and how far that falls short of the maximum."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from mlecheck.cases.case import Case
from mlecheck.checks.validity import moved_parameters, why_invalid
from mlecheck.core.coordinates import Coordinates
from mlecheck.numerics.derivatives import Expansion
from mlecheck.numerics.types import Array, Params
from mlecheck.optimise.newton import Optimum
from mlecheck.reference.climb import local_maximum
from mlecheck.reference.gap import DEFAULT_TOLERANCE, WARNING_SHARE, tolerance
from mlecheck.reference.ridge import with_ignored_entries
from mlecheck.reference.valley import beyond_valley, on_plateau
from mlecheck.subjects.answer import Answer
from mlecheck.subjects.subject import Reply

type Severity = Literal["fail", "warn", "pass"]

LOWER_PEAK = "lower peak"
AT_LOWER_PEAK = "the answer is a local maximum, but there is a higher one"
_FEWEST_SEEN = 3  # Distinct values that censoring must leave, or the subject may refuse.


@dataclass(frozen=True)
class Standard:
    """What a subject is held to."""

    tolerance: float = DEFAULT_TOLERANCE
    strict: bool = False
    may_refuse: bool = False
    highest_peak: bool = False  # Whether one answer at a lower local maximum fails, and does not only warn.


@dataclass(frozen=True)
class Fault:
    """What a check found. One of severity `pass` is only a remark."""

    message: str
    severity: Severity = "fail"
    better: Params | None = None
    gap: float = float("nan")
    # Where the check itself knows the cause: its short name, and a sentence if the message does not say it all.
    cause: str | None = None
    diagnosis: str | None = None


class Maximum(NamedTuple):
    params: Params
    loglik: float


@dataclass
class Trial:
    """One call of the subject. What several checks need is worked out once."""

    case: Case
    reply: Reply
    answer: Answer | None  # None if the reply holds none; then `reply.message` says why.
    standard: Standard
    rng: Generator
    index: int = 0  # The case's place in its task.
    first: Trial | None = None  # For a follow-up call, the trial that it follows.
    earlier: tuple[Case, ...] = ()  # The calls just before this one.
    rerun: Callable[[Case], Trial] | None = None  # Calls the subject on another case, if there is a subject.

    def __post_init__(self) -> None:
        self.model, self.data = self.case.model, self.case.data
        if self.answer is not None and not self.model.trusted:
            params = with_ignored_entries(self.model, self.data, self.answer.params, self.case.best)
            self.answer = replace(self.answer, params=params)
        self.tolerance = tolerance(self.data, self.standard.tolerance)
        self.notable = WARNING_SHARE * self.tolerance  # A larger gap warns.
        self.limit = self.notable if self.standard.strict else self.tolerance  # A larger gap fails.

    @cached_property
    def flaw(self) -> str | None:
        """Why there is no answer inside the domain. It follows "the subject"."""
        return self.reply.message if self.answer is None else why_invalid(self.case, self.answer)

    @cached_property
    def moved(self) -> list[str]:
        """The fixed parameters that did not come back as they were given."""
        return [] if self.answer is None else moved_parameters(self.case, self.answer)

    @cached_property
    def valid(self) -> bool:
        """Whether the answer is a point whose gap means something."""
        return self.flaw is None and not self.moved

    @cached_property
    def point(self) -> Params:
        assert self.answer
        return self.answer.params | self.case.fixed

    @cached_property
    def loglik(self) -> float:
        return float(self.model.loglik(self.data, self.point))

    @cached_property
    def coordinates(self) -> Coordinates:
        """Coordinates at the answer, in the free parameters in which ℓ is smooth."""
        held = [*self.case.fixed, *self.model.kinks, *self.model.always_on_edge]
        return Coordinates(self.model, self.data, self.point, held)

    @cached_property
    def expansion(self) -> Expansion:
        return self.coordinates.expand()

    def forget_expansion(self) -> None:
        """A task keeps its trials, and the Hessian of a large model takes far more memory than its data."""
        vars(self).pop("expansion", None)

    @cached_property
    def local_optimum(self) -> Optimum:
        """Where the reference gets to when it starts from the answer."""
        return local_maximum(self.model, self.data, self.point, self.case.fixed)

    @cached_property
    def _at_local_maximum(self) -> bool:
        """Whether the answer is at a peak, or at a limit from which the way to the best point leads down first."""
        nearest = self.local_optimum
        if not nearest.value - self.loglik <= self.limit:
            # A search from a plateau takes long steps, and one of them can cross the valley.
            way = (self.model, self.data, self.point, nearest.point, self.case.fixed)
            return nearest.converged and on_plateau(*way, self.limit) and beyond_valley(*way)
        return nearest.converged or beyond_valley(self.model, self.data, self.point, self.best.params, self.case.fixed)

    @cached_property
    def unrestricted(self) -> bool:
        """Whether the answer rightly ignores a restriction on witnesses. It must then be a local maximum."""
        return self.valid and self.model.unrestricted(self.data, self.point)

    @cached_property
    def best(self) -> Maximum:
        """The highest regular maximum known. The answer is one more start, where it might lead to a higher one."""
        known = Maximum(self.case.best, self.case.loglik)
        if self.valid and not self.case.fixed:  # So that the two points can be compared entry by entry.
            known = known._replace(params=self.model.aligned(known.params, self.point))
        if not self.case.has_maximum:
            return known
        ahead = self.loglik - known.loglik
        if self.unrestricted and ahead < -self.limit:
            return known
        if self.unrestricted or ahead > self.notable or (self.model.multimodal and ahead < -self.notable):
            nearest = self.local_optimum
            at_regular_peak = nearest.converged and self.model.regular(self.data, nearest.point)
            if nearest.value > known.loglik and (self.unrestricted or at_regular_peak or not self._may_have_no_peak):
                return Maximum(nearest.point, float(nearest.value))
        return known

    @property
    def _may_have_no_peak(self) -> bool:
        """Whether a point above the best peak may be on its way up a spike or to a limit, and so be no witness."""
        return bool(self.model.region) or self.model.multimodal

    @property
    def unbeatable(self) -> bool:
        """Whether no proposed point can be a witness: the answer is at the best peak, and none above that counts."""
        return self._may_have_no_peak and self.gap <= self.notable

    @cached_property
    def gap(self) -> float:
        return self.best.loglik - self.loglik if self.valid else float("nan")

    @property
    def right(self) -> bool:
        return self.gap <= self.limit

    @cached_property
    def refused(self) -> bool:
        """Whether the subject said that it could not answer."""
        if self.answer is not None:
            return not self.answer.converged and not self.right
        unusual = self.case.retyped or self.case.form is not None
        return self.reply.outcome == "refused" or (self.reply.outcome == "mistyped" and unusual)

    @cached_property
    def excused(self) -> bool:
        """Whether it refused data that is hard: by its regime, or because censoring left hardly any values."""
        if not self.refused:
            return False
        values, censored = self.data.response, self.data.censored
        return self.standard.may_refuse or (censored is not None and len(set(values[~censored])) < _FEWEST_SEEN)

    @property
    def judged(self) -> bool:
        """Whether the answer is one to hold to the maximum."""
        return self.valid and not self.excused

    def challenge(self, better: Params, message: str, value: float | None = None) -> Fault | None:
        """The fault that a proposed point shows, if it is a witness. `value` is its ℓ, if that is known."""
        value = float(self.model.loglik(self.data, better)) if value is None else value
        if not value - self.loglik > self.notable:
            return None
        if not (
            value < np.inf
            and self.model.contains(better)
            and (self.unrestricted or self.model.regular(self.data, better))
        ):
            return None
        if self._may_have_no_peak and value > self.best.loglik:
            return self.challenge(self.best.params, message, self.best.loglik)
        gap = value - self.loglik
        if gap > self.limit and self.model.multimodal and self._at_local_maximum:
            return Fault(AT_LOWER_PEAK, "fail" if self.standard.highest_peak else "warn", better, gap, LOWER_PEAK)
        return Fault(message, "fail" if gap > self.limit else "warn", better, gap)

    def challenge_steps(self, coordinates: Coordinates, steps: Array, message: str) -> Fault | None:
        """`challenge` with the best of several steps."""
        values = coordinates.loglik(steps)
        for index in np.argsort(-values)[:3]:
            if not values[index] - self.loglik > self.notable:
                break
            if fault := self.challenge(coordinates.at(steps[index]), message):
                return fault
        return None
