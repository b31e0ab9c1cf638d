"""A regime for each keyword: ordinary data with that keyword, and at times with a second one."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps

import numpy as np

from mlecheck.cases.draft import Draft
from mlecheck.cases.regime import Regime
from mlecheck.cases.regimes.values import round_step
from mlecheck.core.kinds.interval import log_uniform
from mlecheck.numerics.types import Array

_PAIRED = 0.25


def _observe(draft: Draft, values: Array, **how: Array) -> None:
    """Replace the response by what is seen of it, with the columns that say how it was seen."""
    draft.set(**{draft.model.response.column: values}, **how)


def weights(draft: Draft) -> None:
    """Whole, fractional and zero weights."""
    rng, n = draft.rng, draft.sample.n
    values = draft.choose((rng.integers(1, 6, n).astype(float), rng.exponential(1.0, n), rng.uniform(0.1, 3, n)))
    draft.set(weights=values * (rng.random(n) >= draft.choose((0.0, 0.1, 0.4))))


def censored(draft: Draft) -> None:
    """Up to 90% of the values right-censored, all at one time or each at its own."""
    x, share = draft.sample.response, 0.05 + 0.85 * draft.hardness
    scatter = draft.choose((0, 1)) * min(share, 1 - share)
    times = np.quantile(x, np.clip(1 - share + draft.rng.uniform(-scatter, scatter, len(x)), 0, 1))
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
    n, hidden = draft.sample.n, 0.05 + 0.55 * draft.hardness
    # Libraries disagree on what a censored value means when the window also has a top.
    below = 1.0 if "censored" in draft.scope.keywords else draft.choose((1.0, 0.0, 0.5))
    pool = draft.model.simulate(draft.rng, 4 * n, draft.truth)
    low, high = np.quantile(pool.response, (hidden * below, 1 - hidden * (1 - below))).tolist()
    low, high = low if below > 0 else -np.inf, high if below < 1 else np.inf
    draft.sample = pool.take(np.flatnonzero((pool.response > low) & (pool.response < high))[:n])
    draft.set(window=(low, high))


# In the order in which they can be applied.
_STEPS = {step.__name__: step for step in (window, upper, censored, weights, fixed)}
_CLASHES = ({"upper", "censored"}, {"upper", "window"})


def _regime(own: Callable[[Draft], None]) -> Regime:
    name = own.__name__

    @wraps(own)
    def build(draft: Draft) -> None:
        draft.simulate()
        others = [other for other in draft.scope.keywords if other != name and {name, other} not in _CLASHES]
        used = (name, draft.choose(others)) if others and draft.rng.random() < _PAIRED else (name,)
        draft.scope = replace(draft.scope, keywords=used)
        for keyword, step in _STEPS.items():
            if keyword in used:
                step(draft)
        draft.magnitude = draft.magnitude if own is censored else None

    magnitude = "share censored" if own is censored else "N"
    return Regime(name, build, magnitude, lambda model: name in model.keywords, keyword=name)


REGIMES = [_regime(step) for step in (weights, censored, fixed, upper, window)]
