"""Rows in an order, as a table that someone has sorted has them."""

import numpy as np

from mlecheck.cases.draft import Draft
from mlecheck.core.model import Model
from mlecheck.core.structures import Exchangeable

_SORTED_SHARE = 1 / 6


def can_be_sorted(model: Model) -> bool:
    return bool(model.variables) and isinstance(model.structure, Exchangeable)


def sort_rows(draft: Draft) -> None:
    """Sort by the values or by a keyword's column, upwards or downwards, as a whole or in batches.

    Some rows are only nearly sorted, as records are that come in a little late.
    """
    sample = draft.sample
    keys = [sample.response, draft.choose_variable(lambda variable: True).values(sample)]
    keys += [column for column in (sample.groups, sample.censored, sample.weights, sample.entry) if column is not None]
    key = draft.choose([key for key in keys if key.size]).reshape(sample.n, -1)[:, 0].astype(float)
    batch = np.arange(sample.n) * draft.choose((1, 1, 1, 2, 2, 3, 5)) // sample.n
    order = np.lexsort((draft.choose((1, -1)) * key, batch))
    delays = draft.choose((0, 0, 0, 4)) * draft.rng.random(sample.n)
    draft.sample = sample.take(order[np.argsort(np.arange(sample.n) + delays)])


def sort_at_times(draft: Draft) -> None:
    """Sort one case in six.

    Sorting would add to the rounding error of right code in single precision. Where ℓ has several peaks, it would
    bias the count of how often a subject stops at a lower one.
    """
    suitable = draft.sample.n and draft.dtype != "float32" and not draft.model.multimodal
    if suitable and draft.rng.random() < _SORTED_SHARE and can_be_sorted(draft.model):
        sort_rows(draft)
