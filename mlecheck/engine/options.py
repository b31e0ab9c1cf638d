"""The options of a run, checked once for every interface."""

import math
import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING, dataclass, field, fields
from typing import Any, NamedTuple

from mlecheck.cases.regimes import regime_names
from mlecheck.checks.registry import CHECKS, STUDIES
from mlecheck.engine.budget import seconds_of
from mlecheck.engine.known import read_known
from mlecheck.errors import UsageError, unknown
from mlecheck.reference.gap import DEFAULT_TOLERANCE

MOST_POINTS = 10**7
MOST_DIMENSIONS = 100


class Effort(NamedTuple):
    cases: int  # In each regime.
    largest: int  # The top of `large-n`.
    replicates: float  # As a multiple of each study's own number.
    shrinks: int  # Calls of the subject to shrink one failure.
    crossed: int  # Cases that cross regimes, or as many as it takes to cover every pair.
    further: int  # In a regime that has not failed, about the most cases that are aimed, and that are steered.


EFFORTS = {
    "quick": Effort(25, 20_000, 0.5, 60, 15, 4),
    "normal": Effort(100, 20_000, 1, 150, 200, 20),
    "thorough": Effort(500, 1_000_000, 4, 600, 1500, 100),
}


def _names(
    what: str, given: str | Iterable[str] | None, choices: Callable[[], Iterable[str]]
) -> tuple[str, ...] | None:
    if given is None:
        return None
    names = tuple(name.strip() for name in (given.split(",") if isinstance(given, str) else given))
    for name in names or ("",):
        if name not in choices():
            raise unknown(what, name, choices())
    return names


def _span(name: str, given: Any, most: int) -> tuple[int, int] | None:
    match given:
        case None:
            return None
        case int(low) as high if 1 <= low <= most:
            return low, high
        case (int(low), int(high)) if 1 <= low <= high <= most:
            return low, high
    raise UsageError(f"{name} must be two whole numbers (low, high) from 1 to {most:,}, not {given!r}")


@dataclass
class Options:
    """See `mlecheck.check`."""

    seed: int = field(default_factory=lambda: secrets.randbelow(10**9))
    returns: Any = None
    timeout: float = 60.0
    regimes: Any = None
    checks: Any = None
    effort: str = "normal"
    strict: bool = False
    tolerance: float = DEFAULT_TOLERANCE
    sizes: Any = None
    dims: Any = None
    ranges: Any = None
    known: Any = None
    budget: Any = None
    exitfirst: bool = False
    among: int = 1  # The number of subjects that share the run's false-alarm budget.

    @classmethod
    def read(cls, **given: Any) -> Options:
        """From a user's keywords, among which None asks for the default."""
        for name in given.keys() - {option.name for option in fields(cls)}:
            raise unknown("option", name, [option.name for option in fields(cls)], "See help(mlecheck.check)")
        return cls(**{name: value for name, value in given.items() if value is not None})

    def __post_init__(self) -> None:
        if not hasattr(self.seed, "__index__"):
            raise UsageError(f"the seed must be a whole number, not {self.seed!r}")
        self.seed = int(self.seed)
        if self.effort not in EFFORTS:
            raise unknown("effort", self.effort, EFFORTS)
        for name in ("timeout", "tolerance"):
            if not (isinstance(value := getattr(self, name), int | float) and 0 < value < math.inf):
                raise UsageError(f"the {name} must be a number above 0, not {value!r}")
        self.budget = None if self.budget is None else seconds_of(self.budget)
        self.regimes = _names("regime", self.regimes, regime_names)
        self.checks = _names("check", self.checks, lambda: [*CHECKS, *STUDIES])
        self.sizes = _span("sizes", self.sizes, MOST_POINTS)
        self.dims = _span("dims", self.dims, MOST_DIMENSIONS)
        try:
            self.ranges = self.ranges and {name: (float(a), float(b)) for name, (a, b) in self.ranges.items()}
        except AttributeError, TypeError, ValueError:
            raise UsageError(f"ranges must map parameter names to (low, high), not {self.ranges!r}") from None
        self.known = read_known(self.known) if self.known else None
        if self.returns is not None and not isinstance(self.returns, str | Mapping):
            self.returns = tuple(self.returns)

    def wants(self, check: str) -> bool:
        """`answers` cannot be left out: a subject that gives none has not passed anything."""
        return self.checks is None or check in (*self.checks, "answers")

    def changed(self) -> dict[str, Any]:
        """Those that are not at their defaults, but for the seed."""
        defaults = {option.name: option.default for option in fields(self) if option.default is not MISSING}
        return {name: getattr(self, name) for name, default in defaults.items() if getattr(self, name) != default}
