"""A regime for each keyword: ordinary data with that keyword."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

import numpy as np

from mlecheck.cases.draft import Draft, Unsuitable
from mlecheck.cases.regime import Regime, Stage, Step
from mlecheck.cases.regimes.design import Design
from mlecheck.cases.regimes.values import on_grid, round_step
from mlecheck.core.kinds.interval import log_uniform
from mlecheck.core.model import Model
from mlecheck.core.support import NON_NEGATIVE
from mlecheck.numerics.types import Array

_MOST_WEIGHT = 250_000
_NARROWEST = 1e-5  # An interval's width, as a share of its distance from the middle of the data.
_TIED = 0.4  # The share of a regression's censored or delayed cases whose times are rounded.


def _observe(draft: Draft, values: Array, **how: Array) -> None:
    """Replace the response by what is seen of it, with the columns that say how it was seen."""
    draft.set(**{draft.model.response.column: values}, **how)


def _has_integers(draft: Draft) -> bool:
    """At times, where `x` is of an integer type, a keyword's whole values are too, as in one table they would be."""
    return draft.dtype in ("int32", "int64") and draft.rng.random() < 0.5


def _set_weights(draft: Draft, values: Array) -> None:
    """An outlier often gets the least of the weights, as when it is masked with a 0."""
    if "outliers" in draft.ingredients and draft.rng.random() < 0.6:
        columns = np.column_stack([variable.values(draft.sample) for variable in draft.model.variables])
        distances = np.abs(columns - np.median(columns, axis=0)) / np.fmax(columns.std(axis=0), 1e-300)
        rows = [distances.max(axis=1).argmax(), values.argmin()]
        values[rows] = values[rows[::-1]]
    draft.set(weights=values)
    if _has_integers(draft):
        draft.form = "integers"


def weights(draft: Draft) -> None:
    """Whole, fractional and zero weights. Some average 1, or are all equal, or go by stratum, or follow the values."""
    rng, n = draft.rng, draft.sample.n
    whole, equal = rng.integers(1, 6, n).astype(float), np.full(n, draft.choose((2.0, 3.0, 0.5)))
    uneven, strata = rng.exponential(1.0, n), draft.choose(((1.0, 3.0), (1.0, 4.0, 1.0), (2.5, 1.0, 0.5, 2.5)))
    by_stratum = np.take(strata, np.arange(n) * len(strata) // n)
    values = draft.choose((whole, whole, uneven, uneven, rng.uniform(0.1, 3, n), equal, by_stratum))
    if rng.random() < 0.2:  # As a survey's do, where some values are less likely to be sampled.
        ranks = draft.sample.response.reshape(n, -1)[:, 0].argsort().argsort()
        values, draft.altered = np.exp(draft.choose((-3, 3)) * (ranks / n - 0.5)), True
    values = values * (rng.random(n) >= draft.choose((0.0, 0.0, 0.1, 0.4)))
    _set_weights(draft, values / values.mean() if values.any() and rng.random() < 0.25 else values)


def shares(draft: Draft) -> None:
    """Weights that sum to 1 or less, or that fade to a millionth."""
    n = draft.sample.n
    uneven = draft.rng.exponential(1.0, n)
    fading = np.geomspace(log_uniform(draft.hardness, 1e-2, 1e-6), 1, n)
    draft.set(weights=draft.choose((uneven / uneven.sum(), 0.3 * uneven / uneven.sum(), fading)))


def integer_weights(draft: Draft) -> None:
    """Whole weights that come as integers."""
    draft.set(weights=draft.rng.integers(draft.choose((0, 1)), 6, draft.sample.n).astype(float))
    draft.form = "integers"


def _can_be_tabulated(model: Model) -> bool:
    return (
        "weights" in model.keywords and "y" not in model.arguments and not model.support.ndim and bool(model.variables)
    )


def frequency_table(draft: Draft) -> None:
    """A frequency table: each value or bin once, in order, with its count."""
    response, step = draft.model.response, 1.0
    if draft.sample.upper is not None:
        raise Unsuitable
    if not response.support.discrete:
        step = round_step(response.spread(draft.sample) * log_uniform(draft.hardness, 0.2, 1.0))
        draft.alter(response, on_grid(response.support, draft.sample.x, step))
    elif draft.hardness > 0.5 and len(np.unique(draft.sample.x)) > 2:  # Many tables of counts do not start at 0.
        draft.sample, draft.altered = draft.sample.take(draft.sample.x > draft.sample.x.min()), True
    x = draft.sample.x
    places = np.rint((x - x.min()) / step)
    one_column = len(draft.sample.columns()) == 1
    if one_column and places.max() < len(x) and draft.rng.random() < 0.7:  # Empty bins are listed too.
        counts = np.bincount(places.astype(int)).astype(float)
        draft.set(x=on_grid(response.support, x.min() + step * np.arange(len(counts)), step), weights=counts)
    else:
        draft.sample = draft.sample.distinct()
    draft.form = draft.choose((None, "integers"))


def _choose_short(draft: Draft) -> None:
    """A frequency table has few rows. Past a total of 250,000, the tolerance grows no further."""
    fewest = max(draft.model.sizes[0], 3 * draft.draw_dim())
    draft.n = draft.n or draft.count((fewest, 2 * fewest))


def frequencies(draft: Draft) -> None:
    """Frequency weights from 1 to 100,000."""
    shares = draft.rng.uniform(0.1, 1, draft.sample.n) ** 3
    largest = log_uniform(np.sqrt(draft.hardness), 100, 1e5)
    shares *= min(largest, _MOST_WEIGHT / shares.sum())
    rows = draft.rng.permutation(len(shares))
    shares[rows[-1]], shares[rows[0]] = 1, largest
    _set_weights(draft, np.ceil(shares))


def _censor(draft: Draft, share: float) -> None:
    x = draft.sample.response
    scatter = draft.choose((0, 1)) * min(share, 1 - share)
    levels = np.clip(1 - share + draft.rng.uniform(-scatter, scatter, len(x)), 0, 1)
    if share < 0.5 and draft.rng.random() < 0.3:  # One batch is withdrawn early, and the rest are seen to the end.
        levels = np.where(draft.rng.random(len(x)) < 1.5 * share, 1 / 3, 1.0)
    elif draft.rng.random() < 0.3:  # A few batches, each with a time of its own.
        levels = draft.rng.choice(levels[:3], len(x))
    # Where values lie on a grid, or are of a narrow type, so are the times of censoring. They then tie with events.
    times = np.quantile(x, levels, method="lower" if draft.altered or draft.dtype else "linear")
    if (entered := draft.sample.entry) is not None:
        if not (draft.altered or draft.dtype) and draft.rng.random() < 0.4:  # Follow-up runs from each row's entry.
            times = entered + np.quantile(x - entered, levels)
        times = np.where(times > entered, times, np.inf)  # A row cannot be lost before it enters.
    _observe(draft, np.minimum(x, times), censored=x > times)
    draft.magnitude = np.mean(x > times)


def censored(draft: Draft) -> None:
    """From two values to 90% right-censored, all at one time, in batches, or each at its own. Times may tie."""
    _censor(draft, 0.9 * draft.hardness if draft.hardness > 0.05 else min(2 / draft.sample.n, 0.5))
    _tie_times(draft)


def _choose_longest(draft: Draft) -> None:
    draft.n = draft.n or draft.count(draft.model.sizes, 1.0)


def nearly_all_censored(draft: Draft) -> None:
    """90% to 99% censored."""
    _censor(draft, 1 - log_uniform(draft.hardness**0.5, 0.1, 0.01))


def survivors(draft: Draft) -> None:
    """A few rows that are censored 10 to 100 scales beyond the last event."""
    response, x = draft.model.response, draft.sample.response
    far = x.max() + log_uniform(draft.hardness, 10, 100) * response.spread(draft.sample)
    if not response.support.within(np.array(far)):
        raise Unsuitable
    flags = draft.rng.permutation(len(x)) < draft.choose((1, 1, 3))
    _observe(draft, np.where(flags, far, x), censored=flags)
    draft.altered, draft.magnitude = True, flags.mean()


def fixed(draft: Draft) -> None:
    """Any subset of the parameters fixed: at the truth, near it, far from it, or at 0."""
    model, rng = draft.model, draft.rng
    names, units = list(model.parameters), model.units(draft.sample, draft.truth)
    count = len(names) if len(names) == 1 or rng.random() < 0.05 else rng.integers(1, len(names))
    for name in sorted(rng.choice(names, count, replace=False).tolist(), key=names.index):
        kind, true = model.parameters[name], draft.truth[name]
        size = kind.n_coordinates(true)
        step = rng.standard_normal(size) / np.sqrt(size) * draft.choose((0, 0.2, 0.2, 2))
        value = kind.move(true, step, units.get(name, 1.0))
        at_zero = rng.random() < 0.25 and kind.interior(true * 0) and "offset" not in draft.ingredients
        draft.fixed[name] = true * 0 + 0.0 if at_zero else value
    if _has_integers(draft):
        _make_whole(draft)


def round_fixed(draft: Draft) -> None:
    """Whole values, which may come as integers."""
    fixed(draft)
    _make_whole(draft)


def _make_whole(draft: Draft) -> None:
    for name, value in draft.fixed.items():
        kind, whole = draft.model.parameters[name], np.rint(value) + 0.0
        if not kind.ndim and kind.interior(whole):
            draft.fixed[name] = whole
    draft.form = draft.choose((None, "integers", "integers"))


def upper(draft: Draft) -> None:
    """Values known only to lie in an interval, below a limit or above one. Some are exact, and limits may differ."""
    support, x = draft.model.support, draft.sample.response
    width = round_step(draft.model.response.spread(draft.sample) * log_uniform(draft.hardness, 0.2, 3.0))
    # Rows from different instruments have different steps, and so different limits of detection.
    widths = width * draft.rng.choice(draft.choose(([1.0], [1.0], [1.0, 2.0], [0.5, 1.0, 2.0])), len(x))
    low = np.floor(x / widths) * widths
    high = np.minimum(low + widths, support.high)
    limits = np.quantile(x, draft.choose(((0, 1), (0, 1), (0.3, 1), (0.15, 0.85))), method="nearest")
    first, last = (np.floor(limit / widths) * widths for limit in limits)
    ends = np.where(low < first, support.low, np.minimum(low, last)), np.where(low > last, support.high, high)
    ends = np.maximum(ends[0], support.low), np.maximum(ends[1], first)
    exact = draft.rng.random(len(x)) < draft.choose((0.0, 0.0, 0.5))
    # Far out in a heavy tail, the chance of so short an interval is a difference that keeps no digits in any code.
    exact |= widths < _NARROWEST * np.abs(x - np.median(x))
    _observe(draft, np.where(exact, x, ends[0]), upper=np.where(exact, x, ends[1]))


def _simulate_more(draft: Draft) -> None:
    draft.surplus = 4


def window(draft: Draft) -> None:
    """Truncated data: values below a limit, above one, or both could not have been seen. A limit may be round, or 0."""
    x, hidden = draft.sample.response, 0.05 + 0.55 * draft.hardness
    # Libraries disagree on what a censored value means when the window also has a top.
    below = 1.0 if "censored" in draft.ingredients else draft.choose((1.0, 0.0, 0.5))
    low, high = np.quantile(x, (hidden * below, 1 - hidden * (1 - below))).tolist()
    response = draft.model.response
    is_round = not response.support.discrete and draft.rng.random() < 0.4
    if is_round:
        low, high = on_grid(response.support, np.array([low, high]), round_step((high - low) / 4)).tolist()
    lowest = float(response.support.low) if is_round else -np.inf
    low, high = low if below > 0 else lowest, high if below < 1 else np.inf
    draft.sample = replace(draft.sample.take((x > low) & (x < high)), window=(low, high))
    if is_round and response.shifts and draft.rng.random() < 0.5:
        draft.transform(response, -(low if below > 0 else high), 1.0)
    if "entry" not in draft.ingredients:
        draft.sample = draft.sample.take(slice(draft.n))


def entry(draft: Draft) -> None:
    """Delayed entry: rows are watched from a later time, their own or one for all. Any that end sooner are lost."""
    rng, x = draft.rng, draft.sample.response
    # These are quantiles. `np.quantile` takes quadratic time for so many.
    times = np.interp(rng.uniform(0, 0.1 + 0.8 * draft.hardness, len(x)), np.linspace(0, 1, len(x)), np.sort(x))
    some_late = np.where(rng.random(len(x)) < draft.choose((0.0, 0.3, 0.7)), 0.0, times)
    times = np.full(len(x), np.median(times)) if rng.random() < 0.25 else some_late
    draft.sample = replace(draft.sample, entry=times).take(times < x).take(slice(draft.n))
    if "censored" not in draft.ingredients:
        _tie_times(draft)


def exposure(draft: Draft) -> None:
    """An offset that is the log of each row's exposure. Exposures span up to four decades, in units of any size."""
    model, rng = cast(Design, draft.model), draft.rng
    half_width = np.log(10) * (0.25 + 1.75 * draft.hardness)
    unit = np.log(10) * draft.choose((0.0, rng.uniform(-2, 5)))
    draft.truth = model.add_to_predictor(draft.truth, model.coefficients[0], -unit)
    offset = unit + rng.uniform(-half_width, half_width, draft.sample.n)
    draft.sample = model.respond(rng, replace(draft.sample, offset=offset), draft.truth)


def _tie_times(draft: Draft) -> None:
    """At times, round a regression's times, so that events tie with each other, with censorings and with entries."""
    sample, response = draft.sample, draft.model.response
    if sample.y is None or sample.window or response.support.discrete or draft.rng.random() >= _TIED:
        return
    step = round_step(response.spread(sample) * log_uniform(draft.rng.random(), 0.03, 0.5))
    draft.alter(response, on_grid(response.support, sample.response, step))
    if sample.entry is not None:
        times = on_grid(NON_NEGATIVE, sample.entry, step)
        draft.set(entry=np.where(times < draft.sample.response, times, 0.0))


def _step(keyword: str, stage: Stage, apply: Callable[[Draft], None], **options: Any) -> Step:
    return Step(stage, apply, lambda model: keyword in model.keywords, **options)


REGIMES = [
    Regime(
        "weights",
        (
            _step("weights", Stage.WEIGHTS, weights),
            _step("weights", Stage.WEIGHTS, frequencies, prepare=_choose_short, widened=True, share=2),
            _step("weights", Stage.WEIGHTS, shares, widened=True),
            _step("weights", Stage.WEIGHTS, integer_weights, widened=True),
            Step(Stage.WEIGHTS, frequency_table, _can_be_tabulated, _choose_longest, widened=True, share=2),
        ),
        keyword="weights",
    ),
    Regime(
        "censored",
        (
            _step("censored", Stage.CENSORING, censored),
            _step("censored", Stage.CENSORING, nearly_all_censored, prepare=_choose_longest, widened=True),
            _step("censored", Stage.CENSORING, survivors, widened=True),
        ),
        "share censored",
        keyword="censored",
    ),
    Regime(
        "fixed",
        (_step("fixed", Stage.FIXED, fixed), _step("fixed", Stage.FIXED, round_fixed, widened=True)),
        keyword="fixed",
    ),
    Regime("upper", (_step("upper", Stage.CENSORING, upper),), keyword="upper"),
    Regime("window", (_step("window", Stage.WINDOW, window, prepare=_simulate_more),), keyword="window"),
    Regime("entry", (_step("entry", Stage.ENTRY, entry, prepare=_simulate_more),), keyword="entry"),
    Regime("exposure", (_step("offset", Stage.EXPOSURE, exposure),), keyword="offset"),
]
