"""The regime of the types that data arrives in."""

import numpy as np

from mlecheck.cases.draft import ORDINARY_SIZES, Draft, Regime
from mlecheck.cases.regimes.values import on_grid
from mlecheck.families.family import Family
from mlecheck.families.kinds import log_uniform

# From where the largest value is drawn. Squares overflow within each span.
_LARGEST = {"uint8": (60, 254), "int32": (1e3, 2e9), "int64": (1e6, 1e13)}


def _types(family: Family) -> list[str]:
    support = family.support
    if support.discrete:
        return ["uint8", "uint8", "int32", "float32", *["bool"] * (support.high == 1)]
    if not family.rescales:
        return ["float32"]
    return ["float32", "float32", "int32", "int64", *["uint8"] * (family.shifts or support.low >= 0)]


def _float32_offset(draft: Draft) -> float:
    x = draft.sample.x
    if not draft.sample.ndim:
        return log_uniform(draft.hardness, 1, 1e4) * draft.spread
    # NumPy sums down columns in order, which costs a digit: further out, plain `x.mean(axis=0)` would fail.
    narrowest = np.linalg.svd(x - x.mean(axis=0), compute_uv=False)[-1] / np.sqrt(len(x))
    return log_uniform(draft.hardness, 1, 1e3) * narrowest


def dtypes(draft: Draft) -> None:
    """int64, int32, uint8, float32 and bool. The values fit the type; their sums and squares need not."""
    family = draft.family
    draft.dtype = dtype = draft.choose(_types(family))
    # Sums overflow only in long data, and squares of counts only if the counts are large.
    longest = draft.count(ORDINARY_SIZES, 1.0) if draft.rng.random() < 0.5 else None
    draft.simulate(longest, extreme=family.support.discrete and dtype != "uint8" and draft.hardness > 0.5)
    if dtype == "float32":
        if family.shifts:
            draft.transform(_float32_offset(draft), 1.0)
        draft.set(x=draft.sample.x.astype(dtype).astype(float))
    elif not family.support.discrete:
        if dtype == "uint8" and family.shifts:
            draft.transform(draft.rng.uniform(0, 3) * draft.spread - draft.sample.x.min(), 1.0)
        draft.transform(0.0, log_uniform(draft.hardness, *_LARGEST[dtype]) / np.abs(draft.sample.x).max())
        draft.set(x=on_grid(family.support, draft.sample.x, 1.0))
    draft.magnitude = np.abs(draft.sample.x).max()


DTYPES = Regime("dtypes", dtypes, "largest value")
