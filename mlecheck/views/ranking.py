"""How often a fault showed, and how much it matters beside others."""

import math

from mlecheck.record.types import Result
lazy from mlecheck.cases.regimes import REGIMES

LEAST_GAP = 1e-8  # Smaller gaps are rounding error.
_LEAST_FAILING = 0.01  # A case that failed with a smaller gap is taken to have failed another check.

# Each is a factor in a fault's importance. They order a list, and no verdict depends on them.
_KEYWORD = 0.6  # Ordinary data with a keyword, such as `censored`.
_HARD = 0.2  # For each way in which the data is hard.
_NO_GAP = 0.25  # The size of a fault that is not a gap, such as a crash. A gap of 5 nats has about the same.
_NOT_SILENT = 0.5
_HOPELESS = 1000  # Nats. A larger gap, even an infinite one, is no worse to a user.


def largest_gap(result: Result) -> float | None:
    """Among the regime's cases and the shrunk witness."""
    failure = result.failure
    gaps = [result.worst_gap, *((failure.gap, failure.worst and failure.worst.gap) if failure else ())]
    return max((gap for gap in gaps if isinstance(gap, float | int) and not math.isnan(gap)), default=None)


def is_refusal(result: Result) -> bool:
    """Whether its only fault is that the subject said that it could not answer, where that is allowed."""
    return result.status == "warn" and result.failure is not None and "the subject refused" in result.failure.message


def faulty_cases(result: Result) -> int | None:
    """How many of its cases showed its fault. None if an older record does not tell."""
    failure = result.failure
    if failure is None:
        return None
    if failure.count is not None:
        return failure.count
    if is_refusal(result):
        return result.refused or None
    if result.sweep and result.status != "warn":
        cases = zip(result.sweep.gaps, result.sweep.failed, strict=True)
        return sum(failed and gap > _LEAST_FAILING for gap, failed in cases) or None
    return None


def _ordinariness(result: Result) -> float:
    """1 for ordinary data, and less for each ingredient that the fault needs."""
    assert result.failure
    hard = result.failure.hard
    ingredients = [result.regime] if hard is None else result.failure.ingredients
    keywords = [name for name in ingredients if name in REGIMES and REGIMES[name].keyword]
    others = [name for name in ingredients if name not in (*keywords, "ordinary", None)]
    # Widened data is hard, although it has no hard ingredient.
    return _KEYWORD ** len(keywords) * _HARD ** max(len(others), bool(hard))


def importance(result: Result) -> float:
    """From 0 to 1: the product of how ordinary the data is, how often it fails, by how much, and how silently."""
    failure = result.failure
    if failure is None:
        return 0.0
    # A regime stops after a few failures, so the share is rough. Its square root counts for less.
    share = (faulty_cases(result) or 1) / max(result.cases, 1)
    gap = None if failure.gap is None else largest_gap(result)
    size = _NO_GAP if gap is None else math.log1p(min(max(gap, 0), _HOPELESS)) / math.log1p(_HOPELESS)
    noticed = failure.silent is False or result.check == "answers"
    return _ordinariness(result) * math.sqrt(min(share, 1)) * size * (_NOT_SILENT if noticed else 1)
