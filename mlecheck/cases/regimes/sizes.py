"""Regimes that differ only in N."""

from mlecheck.cases.draft import ORDINARY_SIZES, Draft, Regime
from mlecheck.cases.scope import Scope, Span

_MOST_SMALL = 9


def ordinary(draft: Draft) -> None:
    """10 to 500 points from the model, with scales from 0.1 to 10 and moderate shapes."""
    draft.simulate()


def small(draft: Draft) -> None:
    """From the fewest points that have a maximum, up to 9."""
    draft.simulate(draft.count((min(draft.dim(), _MOST_SMALL), _MOST_SMALL)))


def _large_sizes(scope: Scope) -> Span:
    return ORDINARY_SIZES[1] + 1, scope.largest


def large(draft: Draft) -> None:
    """Up to 20,000 points, or a million at thorough effort."""
    draft.simulate(draft.count(_large_sizes(draft.scope)))


ORDINARY = Regime("ordinary", ordinary)
SMALL = Regime("small-n", small, sizes=lambda scope: (1, _MOST_SMALL))
LARGE = Regime("large-n", large, sizes=_large_sizes, costly=True)
