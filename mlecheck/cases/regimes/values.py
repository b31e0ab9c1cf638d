"""Regimes that alter the simulated values, within the support."""

import math
from collections.abc import Callable
from typing import cast

import numpy as np

from mlecheck.cases.draft import Draft, Unsuitable
from mlecheck.cases.order import can_be_sorted, sort_rows
from mlecheck.cases.regime import Regime, Stage, Step
from mlecheck.cases.regimes.design import Design
from mlecheck.core.kinds.interval import log_uniform
from mlecheck.core.model import Model
from mlecheck.core.summaries import typical_spread
from mlecheck.core.support import Support
from mlecheck.core.variables import Variable
from mlecheck.numerics.types import Array


def _has_edges(variable: Variable) -> bool:
    return bool(variable.support.edges)


def _is_continuous(variable: Variable) -> bool:
    return not variable.support.discrete


def boundary(draft: Draft) -> None:
    """Some, all but one, or all of the values on an edge of the support: zeros, or all heads."""
    variable, n = draft.choose_variable(_has_edges), draft.sample.n
    on_edge = draft.choose((n, n, n - 1, 1, max(1, round(draft.hardness * n))))
    values = variable.values(draft.sample).copy()
    values[draft.rng.permutation(n)[:on_edge]] = draft.choose(variable.support.edges)
    draft.alter(variable, values)
    draft.magnitude = on_edge / n


def _has_classes(model: Model) -> bool:
    return "y" in model.arguments and model.support.discrete and model.support.high < np.inf and bool(model.variables)


def _choose_longest(draft: Draft) -> None:
    draft.n = draft.n or draft.count(draft.model.sizes, 0.7 + 0.3 * draft.size)


def barely_overlapping(draft: Draft) -> None:
    """Classes that overlap only in a thin layer, so that the slopes are up to 300 times the usual."""
    regressors, stretch = draft.model.variables[0], log_uniform(draft.hardness, 10, 300)
    in_layer = draft.rng.random(draft.sample.n) < 0.25
    values = regressors.values(draft.sample) * np.where(in_layer, 1.0, stretch)[:, None]
    design = regressors.with_values(draft.sample, values)
    draft.sample = cast(Design, draft.model).respond(draft.rng, design, draft.truth)
    draft.transform(regressors, 0.0, 1 / stretch)


def on_grid(support: Support, x: Array, step: float) -> Array:
    """Values at the nearest multiple of a step that is inside the support."""
    digits = max(0, 1 - math.floor(math.log10(step)))
    nearest = np.round(np.rint(x / step) * step, digits)
    inwards = np.round(nearest + np.where(nearest < x, step, -step), digits)
    return support.tidy(np.where(support.within(nearest), nearest, inwards)) + 0.0


def round_step(length: float) -> float:
    """The largest of 1, 2 or 5 times a power of ten that is at most `length`."""
    decade = 10.0 ** math.floor(math.log10(length))
    return decade * max(digit for digit in (1, 2, 5) if digit == 1 or digit * decade <= length)


def ties(draft: Draft) -> None:
    """Values rounded as an instrument would, so that many are equal."""
    variable = draft.choose_variable(_is_continuous)
    spread = variable.spread(draft.sample)
    step = round_step(spread * log_uniform(draft.hardness, 0.05, 2.0))
    draft.magnitude = step / spread
    draft.alter(variable, on_grid(variable.support, variable.values(draft.sample), step))


def _has_one_peak(model: Model) -> bool:
    """Where ℓ has several peaks, many equal values mostly leave it unbounded."""
    return not model.multimodal and any(map(_is_continuous, model.variables))


def mostly_equal(draft: Draft) -> None:
    """Up to 95% of the values 0, or stuck at one reading: scattered, or in a run at either end."""
    variable = draft.choose_variable(_is_continuous)
    values, share = variable.values(draft.sample), 0.2 + 0.75 * draft.hardness
    if variable.support.ndim and variable.support.high < np.inf:
        raise Unsuitable  # Shares of a whole cannot change one at a time.
    rows = np.arange(len(values)).reshape(-1, *[1] * (values.ndim - 1)) / len(values)
    position = draft.choose((draft.rng.random(values.shape), draft.rng.random(values.shape), rows, 1 - rows))
    can_be_zero = variable.support.within(np.zeros(values.shape[1:])).all()
    stuck = 0.0 if can_be_zero and draft.rng.random() < 0.7 else values[0]
    draft.alter(variable, np.where(position < share, stuck, values))
    draft.magnitude = 1.0


def _kept_inside(support: Support, new: Array, old: Array, closer: float) -> Array:
    """A value that would pass an end of the support moves that many times closer to the end instead."""
    low, high = support.low + (old - support.low) / closer, support.high - (support.high - old) / closer
    return support.tidy(np.where(support.within(new), new, np.where(new < old, low, high)))


def in_order(draft: Draft) -> None:
    """Rows in sorted order, or sorted batches laid end to end."""
    sort_rows(draft)
    key = draft.sample.response.reshape(draft.sample.n, -1)[:, 0]
    draft.magnitude = np.abs(key - np.median(key)).max() / typical_spread(key)


def outliers(draft: Draft) -> None:
    """Data that the model did not make: one value 10 to 1,000 scales out, heavy tails, or skew."""
    rng, variable = draft.rng, draft.choose_variable(lambda variable: True)
    x = variable.values(draft.sample)
    # Each column goes out by its own scales.
    own = x.std(axis=0) if x.ndim > 1 else 0.0
    spread = np.where(own > 0, own, variable.spread(draft.sample))
    centre, far = np.median(x, axis=0), log_uniform(draft.hardness, 10, 1000)
    how, new = draft.choose(("far", "far", "heavy", "skewed")), x.copy()
    if how == "far":
        row = draft.choose((0, -1, rng.integers(len(x))))
        far_out = centre + rng.choice((-1, 1), x.shape[1:]) * far * spread
        new[row] = np.where(variable.choose_columns(rng, draft.sample), far_out, x[row])
    elif how == "heavy":
        new = centre + ((x - centre).T / np.sqrt(rng.chisquare(2, len(x)) / 2)).T
    elif how == "skewed":
        new = centre + spread * np.expm1(np.minimum((x - centre) / spread * 0.8, np.log(far)))
    draft.alter(variable, _kept_inside(variable.support, new, x, far))
    draft.magnitude = (np.abs(variable.values(draft.sample) - centre) / spread).max(initial=0)


def far_ends(draft: Draft) -> None:
    """The first row and the last are 10 scales out, on opposite sides."""
    variable = draft.model.response
    x = variable.values(draft.sample)
    new = x.copy()
    new[[0, -1]] = np.median(x, axis=0) + np.multiply.outer((-10, 10), np.ones(x.shape[1:]) * x.std(axis=0))
    draft.alter(variable, _kept_inside(variable.support, new, x, 10))


def _with_a_variable(suits: Callable[[Variable], bool]) -> Callable[[Model], bool]:
    return lambda model: any(map(suits, model.variables))


FAR_ENDS = Step(Stage.ORDER, far_ends, lambda model: model.response in model.variables and not model.multimodal)
BOUNDARY = Regime(
    "boundary",
    (
        Step(Stage.BOUNDARY, boundary, _with_a_variable(_has_edges)),
        Step(Stage.SCENARIO, barely_overlapping, _has_classes, _choose_longest, widened=True),
    ),
    "share on the edge",
)
TIES = Regime(
    "ties",
    (
        Step(Stage.TIES, ties, _with_a_variable(_is_continuous)),
        Step(Stage.TIES, mostly_equal, _has_one_peak, _choose_longest, widened=True),
    ),
    "rounding step in scales",
)
OUTLIERS = Regime(
    "outliers",
    (
        Step(Stage.OUTLIERS, outliers, lambda model: bool(model.variables), share=3),
        Step(Stage.ORDER, in_order, can_be_sorted),
    ),
    "farthest value in scales",
)
