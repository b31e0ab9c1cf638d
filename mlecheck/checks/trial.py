"""One case with the subject's reply, and what every check wants to know of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.random import Generator

from mlecheck.cases.case import Case
from mlecheck.core.coordinates import Coordinates
from mlecheck.core.inputs import shape_fault
from mlecheck.numerics.derivatives import Expansion
from mlecheck.numerics.types import Array, Params
from mlecheck.reference.climb import climb
from mlecheck.reference.gap import DEFAULT_TOLERANCE, WARNING_SHARE, tolerance
from mlecheck.reference.optimum import Optimum
from mlecheck.reference.valley import beyond_valley
from mlecheck.subjects.answer import Answer
from mlecheck.subjects.subject import Reply

_FEWEST_SEEN = 3
_SAME = 1e-6  # In local coordinates: room for single precision, and for a round trip through a logarithm.


@dataclass(frozen=True)
class Standard:
    """What a subject is held to."""

    tolerance: float = DEFAULT_TOLERANCE
    strict: bool = False
    may_refuse: bool = False


@dataclass(frozen=True)
class Fault:
    """What a check found. One of severity `pass` is only a remark."""

    message: str
    severity: Literal["fail", "warn", "pass"] = "fail"
    better: Params | None = None
    gap: float = float("nan")


@dataclass
class Trial:
    case: Case
    reply: Reply
    answer: Answer | None  # None if the reply holds none; then `reply.message` says why.
    standard: Standard
    rng: Generator
    index: int = 0  # The case's place in its task.
    first: Trial | None = None  # For a follow-up call, the trial that it follows.
    earlier: tuple[Case, ...] = ()  # The calls just before this one.

    def __post_init__(self) -> None:
        self.model, self.data = self.case.model, self.case.data
        self.tolerance = tolerance(self.data, self.standard.tolerance)
        self.notable = WARNING_SHARE * self.tolerance
        self.limit = self.notable if self.standard.strict else self.tolerance

    @cached_property
    def flaw(self) -> str | None:
        """Why there is no answer inside the domain. It follows "the subject"."""
        if self.answer is None:
            return self.reply.message
        for name, given in self.answer.given.items():
            if isinstance(given, str | dict):
                return f"returned {name} = {given}, which is not a number"
        for name, value in self.answer.params.items():
            if fault := shape_fault(self.model, self.data, name, value):
                return f"returned an answer in which {fault}"
            if not (kind := self.model.parameters[name]).contains(value):
                shown = f"a {name}" if np.ndim(value) > 1 and np.isfinite(value).all() else f"{name} = {value}"
                return f"returned {shown}, but it must be {kind.words}"
        return None

    @cached_property
    def moved(self) -> list[str]:
        """The fixed parameters that did not come back as they were given."""
        if not self.case.fixed or self.answer is None:
            return []
        units, moved = self.model.units(self.data, self.case.best), []
        for name, given in self.case.fixed.items():
            kind, returned = self.model.parameters[name], self.answer.params[name]
            if np.shape(given) != np.shape(returned) or not (
                np.allclose(returned, given, rtol=_SAME / 8, atol=0)
                or np.abs(kind.step_to(given, returned, units.get(name))).max() < _SAME
            ):
                moved.append(name)
        return moved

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
        return Coordinates(self.model, self.data, self.point, [*self.case.fixed, *self.model.kinks])

    @cached_property
    def expansion(self) -> Expansion:
        return self.coordinates.expand()

    @cached_property
    def local_optimum(self) -> Optimum:
        """Where the reference gets to when it starts from the answer."""
        top = climb(self.model, self.data, self.point, self.case.fixed)
        return top._replace(strict=top.strict and bool(self.model.regular(self.data, top.params)))

    @cached_property
    def _on_lower_hill(self) -> bool:
        """Whether the answer is at a peak, or at a limit from which the way to the best point leads down first."""
        top = self.local_optimum
        return top.loglik - self.loglik <= self.limit and (
            top.strict or beyond_valley(self.model, self.data, self.point, self.best.params, self.case.fixed)
        )

    @cached_property
    def best(self) -> Optimum:
        """The highest regular maximum known."""
        known = Optimum(self.case.best, self.case.loglik, True)
        ahead = self.loglik - known.loglik
        if ahead > self.notable or (self.model.multimodal and ahead < -self.notable):
            top = self.local_optimum
            return top if top.loglik > known.loglik and (top.strict or not self.model.region) else known
        return known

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
        return self.reply.outcome == "refused" or (self.reply.outcome == "mistyped" and self.case.retyped)

    @cached_property
    def excused(self) -> bool:
        """Whether it refused data that is hard: by its regime, or because censoring left hardly any values."""
        if not self.refused:
            return False
        x, censored = self.data.x, self.data.censored
        return self.standard.may_refuse or (censored is not None and len(set(x[~censored])) < _FEWEST_SEEN)

    @property
    def judged(self) -> bool:
        """Whether the answer is one to hold to the maximum."""
        return self.valid and not self.excused

    def challenge(self, better: Params, message: str, value: float | None = None) -> Fault | None:
        """The fault that a proposed point shows, if it is a witness. `value` is its ℓ, if that is known."""
        value = float(self.model.loglik(self.data, better)) if value is None else value
        if not value - self.loglik > self.notable:
            return None
        if not (value < np.inf and self.model.contains(better) and self.model.regular(self.data, better)):
            return None
        if self.model.region and value > self.best.loglik:  # It may be on its way up a spike.
            return self.challenge(self.best.params, message, self.best.loglik)
        gap = value - self.loglik
        if gap > self.limit and self.model.multimodal and self._on_lower_hill:
            return Fault("the answer is a local maximum, but there is a higher one", "warn", better, gap)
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
