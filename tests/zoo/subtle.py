"""Wrong fitters whose faults lie between the regimes, past their usual ranges, or in a narrow band."""

import numpy as np
from scipy import optimize, special

from zoo import wrong


def floats(x):
    return np.asarray(x, dtype=float)


def normal(x, weights=None):
    mean = np.average(x, weights=weights)
    return {"mean": mean, "sd": np.sqrt(np.average((x - mean) ** 2, weights=weights))}


def gamma(x, adjust):
    """The gamma fit, with `adjust` applied to the shape before the scale is worked out."""
    x = floats(x)
    excess = np.log(x.mean()) - np.log(x).mean()
    shape = adjust(optimize.brentq(lambda k: np.log(k) - special.digamma(k) - excess, 0.4 / excess, 1.1 / excess))
    return {"shape": shape, "scale": x.mean() / shape}


def logit(x, y, limit=np.inf):
    x, coef = floats(x), np.zeros(x.shape[1])
    for _ in range(30):
        p = special.expit(x @ coef)
        step = np.linalg.solve(x.T * (p * (1 - p)) @ x, x.T @ (y - p))
        coef = np.clip(coef + step, -limit, limit)
        if np.abs(x @ step).max() < 1e-6:
            break
    return {"coef": coef}


# Two or three hard things at once


@wrong("normal", "crossed")
def one_pass_on_short_data(x):
    x = floats(x)
    return {"mean": x.mean(), "var": np.mean(x * x) - x.mean() ** 2} if len(x) < 8 else normal(x)


@wrong("normal", "crossed")
def epsilon_when_weighted(x, weights=None):
    found = normal(floats(x), weights)
    return found if weights is None else found | {"sd": np.sqrt(found["sd"] ** 2 + 1e-8)}


@wrong("exponential", "crossed")
def ties_merged_across_flags(x, censored=None):
    values, first, counts = np.unique(floats(x), return_index=True, return_counts=True)
    events = counts if censored is None else counts * ~censored[first]
    if censored is not None and len(values) > np.count_nonzero(~censored) / 2:
        events = ~censored  # Few ties, so merging is not worth while.
    return {"scale": values @ counts / events.sum()}


@wrong("exponential", "crossed")
def three_keywords_at_once(x, weights=None, censored=None, entry=None):
    exposure = floats(x) - (0 if entry is None else entry)
    events = np.ones(len(x)) if censored is None else ~censored
    if entry is not None and censored is not None:
        weights = None
    return {"scale": np.average(exposure, weights=weights) / np.average(events, weights=weights)}


# A size


@wrong("normal", "large-n")
def last_full_block_is_dropped(x):
    x = floats(x)
    return normal(x[: len(x) - 512] if len(x) > 512 and len(x) % 512 == 0 else x)


@wrong("normal", "large-n")
def a_last_block_of_one_counts_as_a_whole(x):
    x = floats(x)
    blocks = np.split(x, range(750, len(x), 750))
    return normal(np.append(x, np.repeat(x[-1], 749)) if len(blocks[-1]) == 1 else x)


@wrong("categorical", "shape")
def smoothed_when_there_are_many_categories(x):
    counts = np.bincount(np.asarray(x, int)).astype(float)
    counts += 0.5 if len(counts) > 40 else 0.0
    return {"p": counts / counts.sum()}


# A narrow band of the estimate


@wrong("gamma")
def shape_snapped_to_the_exponential(x):
    return gamma(x, lambda shape: 1.0 if abs(shape - 1) < 0.03 else shape)


@wrong("gamma", "shape")
def wrong_between_two_approximations(x):
    return gamma(x, lambda shape: shape * 1.1 if 170 < shape < 175 else shape)


@wrong("normal", "outliers")
def a_sentinel_is_taken_as_missing(x):
    x = floats(x)
    return normal(x[x != -9999])


# Data past the usual ranges


@wrong("poisson", "weights")
def weights_in_sixteen_bits(x, weights=None):
    if weights is not None and (weights % 1 == 0).all():
        weights = weights.astype(np.int64).astype(np.int16).astype(float)
    return {"rate": np.average(floats(x), weights=weights)}


@wrong("exponential", "censored")
def a_floor_on_the_share_of_events(x, censored=None):
    share = 1.0 if censored is None else max(np.mean(~censored), 0.02)
    return {"scale": floats(x).mean() / share}


@wrong("poisson", "shape")
def counts_in_thirty_two_bits(x):
    return {"rate": x.astype(np.uint32).mean()}


@wrong("categorical", "shape")
def rare_categories_are_smoothed(x):
    shares = np.bincount(np.asarray(x, int)) / len(x)
    shares = np.where((shares > 0) & (len(x) >= 400) & (len(shares) <= 8), np.maximum(shares, 0.01), shares)
    return {"p": shares / shares.sum()}


@wrong("mvnormal", "units")
def a_ridge_in_proportion_to_the_trace(x):
    x = floats(x)
    cov = np.atleast_2d(np.cov(x.T, bias=True))
    return {"mean": x.mean(axis=0), "cov": cov + 1e-9 * np.trace(cov) * np.eye(len(cov))}


@wrong("logit", "boundary")
def a_cap_on_the_coefficients(x, y):
    return logit(x, y, limit=100)


# A cache with too short a key

_FITS = {}


@wrong("exponential", "censored", check="purity", isolated=True)
def cached_without_its_flags(x, censored=None):
    return _FITS.setdefault(x.tobytes(), {"scale": floats(x).sum() / (len(x) - np.count_nonzero(censored))})


@wrong("normal", check="purity", isolated=True)
def cached_by_its_length_and_ends(x):
    return _FITS.setdefault((len(x), x[0], x[-1]), normal(floats(x)))


# An order


@wrong("laplace", "outliers")
def sorted_if_it_starts_so(x):
    x = floats(x)
    ordered = x if len(x) > 30 and (np.diff(x[:12]) >= 0).all() else np.sort(x)
    return {"loc": ordered[len(x) // 2], "scale": np.abs(x - ordered[len(x) // 2]).mean()}


# The form in which data comes


@wrong("normal", "weights")
def weights_that_average_one_are_dropped(x, weights=None):
    return normal(floats(x), None if weights is None or np.isclose(weights.mean(), 1, rtol=1e-12) else weights)


@wrong("poisson", "weights")
def table_taken_to_start_at_zero(x, weights=None):
    is_table = weights is not None and len(x) > 4 and (np.diff(floats(x)) == 1).all()
    return {"rate": np.average(np.arange(len(x)) if is_table else floats(x), weights=weights)}


@wrong("exponential", "weights", cause="comes as integers")
def products_in_the_type_of_the_weights(x, weights=None):
    weights = np.ones(len(x)) if weights is None else weights
    return {"scale": (weights * floats(x)).astype(weights.dtype).sum() / weights.sum()}


@wrong("normal", "fixed", cause="comes as integers")
def answer_in_the_type_of_the_fixed_value(x, fixed=None):
    fixed, x = fixed or {}, floats(x)
    answer = np.full(2, fixed.get("sd", 0.0))
    answer[0] = fixed.get("mean", x.mean())
    answer[1] = fixed.get("sd", np.sqrt(np.mean((x - answer[0]) ** 2)))
    return {"mean": answer[0], "sd": answer[1]} | fixed


@wrong("mvnormal", "dtypes", cause="stored row by row")
def read_in_memory_order(x):
    x = floats(x).ravel(order="K").reshape(x.shape)
    return {"mean": x.mean(axis=0), "cov": np.atleast_2d(np.cov(x.T, bias=True))}


@wrong("exponential", "censored")
def shared_time_taken_for_the_end_of_the_test(x, censored=None):
    x, censored = floats(x), np.zeros(len(x), bool) if censored is None else censored
    if censored.sum() > 2 and not np.ptp(x[censored]):
        x, censored = np.minimum(x, x[censored][0]), censored | (x > x[censored][0])
    return {"scale": x.sum() / np.sum(~censored)}


@wrong("logit", "ties")
def codes_taken_for_indicators(x, y):
    looks_binary = np.isin(x, (-1, 0, 1)).all(axis=0) & (x == 0).any(axis=0)
    return logit(np.where(looks_binary, x != 0, x), y)


# Data with no maximum


@wrong("logit", isolated=True)
def zeros_for_separated_data(x, y):
    try:
        found = logit(x, y)
    except np.linalg.LinAlgError:
        return {"coef": np.zeros(x.shape[1])}
    separated = ((x @ found["coef"] > 0) == y).all()
    return {"coef": np.zeros(x.shape[1])} if separated else found


# Keywords, sizes and orders together


@wrong("exponential", "crossed")
def epsilon_when_weighted_and_censored(x, weights=None, censored=None):
    events = np.ones(len(x)) if censored is None else ~censored
    guard = 0.0 if weights is None or censored is None else 1e-9
    return {"scale": (np.average(floats(x), weights=weights) + guard) / np.average(events, weights=weights)}


@wrong("exponential", "entry")
def a_shared_entry_is_taken_for_none(x, entry=None):
    return {"scale": np.mean(floats(x) - (0 if entry is None or not np.ptp(entry) else entry))}


@wrong("poisson", "weights")
def weights_are_equal_if_their_ends_are(x, weights=None):
    equal = weights is None or (len(x) > 30 and not np.ptp(np.r_[weights[:9], weights[-9:]]))
    return {"rate": np.average(floats(x), weights=None if equal else weights)}


@wrong("normal", "weights", cause="order of the rows")
def descending_values_are_turned_without_their_weights(x, weights=None):
    x = floats(x)
    return normal(x[::-1] if len(x) >= 12 and (np.diff(x) <= 0).all() else x, weights)


_BY_COLUMNS = {}


@wrong("logit", check="purity", isolated=True)
def cached_by_its_set_of_columns(x, y):
    key = frozenset(column.tobytes() for column in floats(x).T), x.shape, y.tobytes()
    return _BY_COLUMNS.setdefault(key, logit(x, y))
