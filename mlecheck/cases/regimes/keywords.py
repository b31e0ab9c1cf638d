"""A regime for each keyword: ordinary data with that keyword, and at times with a second one."""

from collections.abc import Collection
from dataclasses import replace
from functools import wraps
from typing import cast

import numpy as np

from mlecheck.cases.draft import Draft
from mlecheck.cases.regime import Regime
from mlecheck.cases.regimes.values import on_grid, round_step
from mlecheck.core.kinds.interval import log_uniform
from mlecheck.core.support import NON_NEGATIVE
from mlecheck.models.regression._design import DesignModel
from mlecheck.numerics.types import Array

_PAIRED = 0.25  # The share of cases that have a second keyword.
_TIED = 0.4  # The share of a regression's censored or delayed cases whose times are rounded.


def _observe(draft: Draft, values: Array, **how: Array) -> None:
    """Replace the response by what is seen of it, with the columns that say how it was seen."""
    draft.set(**{draft.model.response.column: values}, **how)


def weights(draft: Draft) -> None:
    """Whole, fractional and zero weights."""
    rng, n = draft.rng, draft.sample.n
    values = draft.choose((rng.integers(1, 6, n).astype(float), rng.exponential(1.0, n), rng.uniform(0.1, 3, n)))
    draft.set(weights=values * (rng.random(n) >= draft.choose((0.0, 0.1, 0.4))))


def censored(draft: Draft) -> None:
    """Up to 90% of the values right-censored, all at one time or each at its own. A regression's times may tie."""
    x, share = draft.sample.response, 0.05 + 0.85 * draft.hardness
    scatter = draft.choose((0, 1)) * min(share, 1 - share)
    times = np.quantile(x, np.clip(1 - share + draft.rng.uniform(-scatter, scatter, len(x)), 0, 1))
    if draft.sample.entry is not None:  # A row cannot be lost before it enters.
        times = np.where(times > draft.sample.entry, times, np.inf)
    _observe(draft, np.minimum(x, times), censored=x > times)
    draft.magnitude = np.mean(x > times)


def fixed(draft: Draft) -> None:
    """Any subset of the parameters fixed: at the truth, near it, far from it, or at 0."""
    model, rng = draft.model, draft.rng
    names, units = list(model.parameters), model.units(draft.sample, draft.truth)
    count = len(names) if len(names) == 1 or rng.random() < 0.05 else rng.integers(1, len(names))
    for name in sorted(rng.choice(names, count, replace=False).tolist(), key=names.index):
        kind, true = model.parameters[name], draft.truth[name]
        step = rng.standard_normal(kind.size(true)) / np.sqrt(kind.size(true)) * draft.choose((0, 0.2, 0.2, 2))
        value = kind.move(true, step, units.get(name))
        draft.fixed[name] = true * 0 + 0.0 if rng.random() < 0.25 and kind.interior(true * 0) else value


def upper(draft: Draft) -> None:
    """Values known only to lie in an interval, below a limit or above one; some are seen exactly."""
    support, x = draft.model.support, draft.sample.response
    width = round_step(draft.model.response.spread(draft.sample) * log_uniform(draft.hardness, 0.2, 3.0))
    low = np.floor(x / width) * width
    high = np.minimum(low + width, support.high)
    first, last = np.quantile(low, draft.choose(((0, 1), (0, 1), (0.3, 1), (0.15, 0.85))), method="nearest")
    ends = np.where(low < first, support.low, np.minimum(low, last)), np.where(low > last, support.high, high)
    ends = np.maximum(ends[0], support.low), np.maximum(ends[1], first)
    exact = draft.rng.random(len(x)) < draft.choose((0.0, 0.0, 0.5))
    _observe(draft, np.where(exact, x, ends[0]), upper=np.where(exact, x, ends[1]))


def window(draft: Draft) -> None:
    """Truncated data: values below a limit, above one, or both could not have been seen."""
    x, hidden = draft.sample.response, 0.05 + 0.55 * draft.hardness
    # Libraries disagree on what a censored value means when the window also has a top.
    below = 1.0 if "censored" in draft.scope.keywords else draft.choose((1.0, 0.0, 0.5))
    low, high = np.quantile(x, (hidden * below, 1 - hidden * (1 - below))).tolist()
    low, high = low if below > 0 else -np.inf, high if below < 1 else np.inf
    draft.sample = replace(draft.sample.take((x > low) & (x < high)), window=(low, high))


def entry(draft: Draft) -> None:
    """Delayed entry: some rows or all are watched only from a time of their own, and those that end sooner are lost."""
    rng, x = draft.rng, draft.sample.response
    times = np.quantile(x, rng.uniform(0, 0.1 + 0.8 * draft.hardness, len(x)))
    times = np.where(rng.random(len(x)) < draft.choose((0.0, 0.3, 0.7)), 0.0, times)
    draft.sample = replace(draft.sample, entry=times).take(times < x)


def exposure(draft: Draft) -> None:
    """An offset that is the log of each row's exposure. Exposures span up to four decades, in units of any size."""
    model, rng = cast(DesignModel, draft.model), draft.rng
    half_width = np.log(10) * (0.25 + 1.75 * draft.hardness)
    unit = np.log(10) * draft.choose((0.0, rng.uniform(-2, 5)))
    draft.truth = model.add_to_predictor(draft.truth, model.coefficients[0], -unit)
    offset = unit + rng.uniform(-half_width, half_width, draft.sample.n)
    draft.sample = model.respond(rng, replace(draft.sample, offset=offset), draft.truth)


def _tie_times(draft: Draft) -> None:
    """Round the times, so that events tie with each other, with censorings and with the entries of other rows."""
    sample, response = draft.sample, draft.model.response
    step = round_step(response.spread(sample) * log_uniform(draft.rng.random(), 0.03, 0.5))
    draft.alter(response, on_grid(response.support, sample.response, step))
    if sample.entry is not None:
        times = on_grid(NON_NEGATIVE, sample.entry, step)
        draft.set(entry=np.where(times < draft.sample.response, times, 0.0))


# The step for each keyword, in the order in which they can be applied.
_STEPS = {
    "offset": exposure,
    "window": window,
    "entry": entry,
    "upper": upper,
    "censored": censored,
    "weights": weights,
    "fixed": fixed,
}
_TRUNCATING = {"window", "entry"}
_CLASHES = ({"upper", "censored"}, {"upper", "window"}, {"upper", "entry"})


def _apply(draft: Draft, used: Collection[str]) -> None:
    n, model = draft.sample.n, draft.model
    if _TRUNCATING.intersection(used):  # Simulate enough for N rows to be left.
        draft.sample = model.simulate(draft.rng, 4 * n, draft.truth)
    steps = [step for keyword, step in _STEPS.items() if keyword in used]
    for step in steps:
        step(draft)
        if step in (window, entry) and not (step is window and entry in steps):
            draft.sample = draft.sample.take(slice(n))
    lifetimes = "censored" in used or "entry" in used
    can_tie = lifetimes and "window" not in used and draft.sample.y is not None and not model.support.discrete
    if can_tie and draft.rng.random() < _TIED:
        _tie_times(draft)


def _regime(keyword: str) -> Regime:
    own = _STEPS[keyword]

    @wraps(own)
    def build(draft: Draft) -> None:
        draft.simulate()
        others = [other for other in draft.scope.keywords if other != keyword and {keyword, other} not in _CLASHES]
        used = (keyword, draft.choose(others)) if others and draft.rng.random() < _PAIRED else (keyword,)
        draft.scope = replace(draft.scope, keywords=used)
        _apply(draft, used)
        draft.magnitude = draft.magnitude if own is censored else None

    magnitude = "share censored" if own is censored else "N"
    return Regime(own.__name__, build, magnitude, lambda model: keyword in model.keywords, keyword=keyword)


REGIMES = [_regime(keyword) for keyword in ("weights", "censored", "fixed", "upper", "window", "entry", "offset")]
