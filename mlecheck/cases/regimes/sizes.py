"""Regimes that differ only in N."""

from mlecheck.cases.draft import Draft
from mlecheck.cases.regime import Regime, Stage, Step
from mlecheck.cases.scope import Scope, Span
from mlecheck.core.model import Model


def ordinary(draft: Draft) -> None:
    """10 to 500 points from the model, or more for a series, with scales from 0.1 to 10 and moderate shapes."""


def _small_sizes(model: Model, scope: Scope) -> Span:
    return 1, model.sizes[0] - 1


def small(draft: Draft) -> None:
    """From the fewest points that have a maximum, up to the fewest of ordinary data."""
    model, most = draft.model, _small_sizes(draft.model, draft.scope)[1]
    dim, fewest_dims = draft.draw_dim(), (draft.scope.dims or model.dims)[0]
    while dim > fewest_dims and model.fewest(dim) > most:
        dim -= 1
    draft.n, draft.dim = draft.count((min(model.fewest(dim), most), most)), dim


def _large_sizes(model: Model, scope: Scope) -> Span:
    # A user who asks for data beyond our own range gets all of theirs.
    beyond = scope.sizes is not None and scope.sizes[1] > scope.largest
    return model.sizes[1] + 1, scope.sizes[1] if scope.sizes and beyond else scope.largest


def large(draft: Draft) -> None:
    """Up to 20,000 points, or a million at thorough effort."""
    draft.n = draft.count(_large_sizes(draft.model, draft.scope))


ORDINARY = Regime("ordinary", (Step(Stage.SIZE, ordinary),))
SMALL = Regime("small-n", (Step(Stage.SIZE, small),), sizes=_small_sizes)
LARGE = Regime("large-n", (Step(Stage.SIZE, large),), sizes=_large_sizes, costly=True)
