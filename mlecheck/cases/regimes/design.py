"""The regimes of a regression, which act on its design matrix. The intercept's column stays as it is."""

from dataclasses import replace
from typing import cast

import numpy as np

from mlecheck.cases.case import WORST_CONDITION
from mlecheck.cases.draft import ORDINARY_SIZES, Draft
from mlecheck.cases.regimes import dtypes, keywords, magnitudes, sizes, values
from mlecheck.families.kinds import log_uniform
from mlecheck.families.regression import Regression, recoded
from mlecheck.families.support import REAL
from mlecheck.numerics.types import Array

# From where the largest regressor is drawn. Its square overflows within each span.
_LARGEST = {"uint8": (60, 254), "int32": (1e3, 2e9), "int64": (1e6, 1e11)}


def _recode(draft: Draft, shift: Array, factor: Array) -> None:
    """Each regressor as `shift + factor * column`, with the same response."""
    x = draft.sample.x
    draft.set(x=np.c_[x[:, :1], shift + factor * x[:, 1:]])
    draft.truth = draft.truth | {"coef": recoded(draft.truth["coef"], shift, factor)}


def _redesign(draft: Draft, regressors: Array, coef: Array = None) -> None:
    """A new response, for other regressors or coefficients."""
    draft.truth = draft.truth if coef is None else draft.truth | {"coef": coef}
    x = np.c_[draft.sample.x[:, :1], regressors]
    draft.sample = cast(Regression, draft.family).respond(draft.rng, x, draft.truth)


def _some(draft: Draft) -> Array:
    """A mask of one regressor, or of all."""
    count = draft.sample.dim - 1
    return (np.arange(count) == draft.rng.integers(count or 1)) | (draft.rng.random() < 0.4)


def _on_response(draft: Draft) -> bool:
    """Whether to alter a response that has units along with the regressors."""
    return not draft.family.support.discrete and draft.rng.random() < 0.35


def ordinary(draft: Draft) -> None:
    """10 to 500 rows from the model, with 1 to 5 regressors of scales from 0.1 to 10."""
    draft.simulate()
    scales = log_uniform(draft.rng.random(draft.sample.dim - 1), 0.1, 10)
    _recode(draft, scales * draft.rng.uniform(-2, 2, len(scales)), scales)


def small(draft: Draft) -> None:
    """From the fewest rows that have a maximum, up to 9."""
    sizes.small(draft)
    # With more columns than this, nearly all discrete data is separated.
    most = draft.sample.n // 2 if draft.family.support.discrete else draft.sample.n - 1
    dim = max(most, (draft.scope.dims or draft.family.dims)[0])
    _redesign(draft, draft.sample.x[:, 1:dim], draft.truth["coef"][:dim])


def units(draft: Draft) -> None:
    """One column or all of them in other units, with scales from 10⁻⁹ to 10⁹."""
    draft.simulate()
    draft.magnitude = scale = magnitudes.hard_scale(draft.hardness)
    if _on_response(draft):
        draft.transform(0.0, scale)
        _recode(draft, 0.0, 1 / scale)
    else:
        _recode(draft, 0.0, np.where(_some(draft), scale, 1.0))


def offset(draft: Draft) -> None:
    """A column that lies 10⁴ to 10⁹ of its own scales from zero, as years and timestamps do."""
    draft.simulate()
    draft.magnitude = far = log_uniform(draft.hardness, 1e4, 1e9)
    shift = draft.choose((-1, 1)) * far
    if _on_response(draft):
        coef, shift = draft.truth["coef"].copy(), shift * draft.sample.y.std()
        coef[0] += shift
        _redesign(draft, draft.sample.x[:, 1:], coef)
    else:
        # The design's condition number is about far² · scale, and must stay one that can be answered.
        scale, chosen = min(1.0, WORST_CONDITION / 100 / far**2), _some(draft)
        _recode(draft, chosen * shift * scale, np.where(chosen, scale, 1.0))


def shape(draft: Draft) -> None:
    """Nearly collinear columns, with condition numbers to 10⁶; up to 30 columns; or large counts."""
    how = draft.choose(("collinear", "collinear", "wide", "strong"))
    draft.simulate(draft.count(ORDINARY_SIZES, 0.6 + 0.4 * draft.size), extreme=how == "wide")
    x, coef = draft.sample.x, draft.truth["coef"]
    if how == "collinear":
        twin = x[:, :-1] @ draft.rng.standard_normal(len(coef) - 1) / np.sqrt(len(coef))
        _redesign(draft, np.c_[x[:, :-1], twin + x[:, -1] / log_uniform(draft.hardness, 10, 1e6)][:, 1:])
    elif how == "strong" and draft.family.support.high > 1:
        _redesign(draft, x[:, 1:], coef + np.eye(len(coef))[0] * (2 + 10 * draft.hardness))
    draft.magnitude = draft.family.condition(draft.sample, draft.truth)


def boundary(draft: Draft) -> None:
    """Responses that are nearly all 0 or all 1, or that the regressors nearly separate."""
    draft.simulate(draft.count(ORDINARY_SIZES, 0.5 + 0.5 * draft.size))
    coef, binary = draft.truth["coef"].copy(), draft.family.support.high == 1
    if binary and draft.rng.random() < 0.5:
        coef *= log_uniform(draft.hardness, 2, 10)
    else:
        coef[0] = (2 + 2.5 * draft.hardness) * (draft.choose((-1, 1)) if binary else -1)
    _redesign(draft, draft.sample.x[:, 1:], coef)
    draft.magnitude = np.mean(draft.sample.y == 0)


def ties(draft: Draft) -> None:
    """Dummy columns for the levels of a factor, or values rounded as an instrument would."""
    draft.simulate()
    x, step = draft.sample.x, values.round_step(log_uniform(draft.hardness, 0.05, 2.0))
    if draft.rng.random() < 0.5:
        _redesign(draft, np.eye(x.shape[1])[draft.rng.integers(x.shape[1], size=len(x)), 1:])
    else:
        _redesign(draft, values.on_grid(REAL, x[:, 1:], step))
    if _on_response(draft):
        draft.set(y=values.on_grid(REAL, draft.sample.y, values.round_step(step * draft.sample.y.std())))
    draft.magnitude = len(x) / len(np.unique(draft.sample.x, axis=0))


def types(draft: Draft) -> None:
    """A design of int64, int32, uint8, float32 or bool. The values fit the type; their products need not."""
    draft.dtype = dtype = draft.choose(("float32", "float32", "bool", *_LARGEST))
    draft.simulate()
    regressors = draft.sample.x[:, 1:]
    if dtype == "bool":
        _redesign(draft, regressors > 0)
    elif dtype == "float32":
        _recode(draft, _some(draft) * log_uniform(draft.hardness, 1, 1e4), 1.0)
    else:
        _recode(draft, -regressors.min(axis=0), 1.0)
        _recode(draft, 0.0, log_uniform(draft.hardness, *_LARGEST[dtype]) / draft.sample.x.max())
    draft.set(x=draft.sample.x.astype(dtype).astype(float))
    draft.magnitude = np.abs(draft.sample.x).max()


def outliers(draft: Draft) -> None:
    """A regressor or a response 10 to 1,000 scales out, on either side; heavy tails; or sorted order."""
    draft.simulate()
    rng, far = draft.rng, log_uniform(draft.hardness, 10, 1000)
    x, y = draft.sample.x.copy(), draft.sample.y.copy()
    row, how = rng.integers(len(y)), draft.choose(("regressor", "regressor", "response", "heavy", "sorted"))
    if how == "sorted":
        x, y = x[np.argsort(y)], np.sort(y)
    elif how == "heavy":
        x[:, 1:] /= np.sqrt(rng.chisquare(2, (len(y), 1)) / 2)
    elif how == "response" and draft.family.support.high > 1:
        y[row] = draft.family.support.tidy(y.mean() + far * y.std())
    else:
        x[row, 1:] += _some(draft) * draft.choose((-1, 1)) * far
    draft.magnitude = max(np.abs(x).max(), np.abs(y - y.mean()).max() / draft.sample.y.std())
    draft.set(x=x, y=y)


REGIMES = (
    replace(sizes.ORDINARY, build=ordinary),
    replace(sizes.SMALL, build=small),
    sizes.LARGE,
    replace(magnitudes.UNITS, build=units),
    replace(magnitudes.OFFSET, build=offset),
    replace(magnitudes.SHAPE, build=shape, magnitude="condition number", applies=lambda family: True),
    replace(values.BOUNDARY, build=boundary, magnitude="share of zeros"),
    replace(values.TIES, build=ties, magnitude="rows for each distinct one", applies=lambda family: True),
    replace(dtypes.DTYPES, build=types),
    replace(values.OUTLIERS, build=outliers),
    *keywords.REGIMES,
)
