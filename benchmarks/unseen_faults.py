"""Forty subtly wrong fitters, written from the manual alone, as a benchmark of what a default run catches.

The first part holds right estimators. Each fitter in the second part is built on them and has one fault, which its
docstring names. Each is right on most data, and at least half a nat short on some data that a user could bring.
"""

import copy

import numpy as np
from scipy import linalg, optimize, special

# Tools that the right estimators share.


def floats(values):
    return np.asarray(values, dtype=float)


def filled(values, length, default):
    """Return an optional column as floats, or the default in every row."""
    return np.full(length, float(default)) if values is None else floats(values)


def weighted_rows(weights, *columns):
    """Return the weights and the columns as floats, without the rows of weight zero."""
    weights = filled(weights, len(columns[0]), 1)
    kept = weights > 0
    return weights[kept], *(floats(column)[kept] for column in columns)


def mean_of(values, weights):
    """Return the weighted mean of the rows, with a second pass that removes the rounding of the first."""
    shares = weights / weights.sum()
    rough = shares @ values
    return rough + shares @ (values - rough)


def require_spread(values):
    if np.all(values == values[0]):
        raise ValueError("The data must hold two different values.")


def falling_root(function, guess):
    """Return the positive number at which a function passes from above zero to below it."""
    low = high = np.log(guess)
    for _ in range(200):
        if function(np.exp(low)) <= 0:
            low, high = low - 1, low
        elif function(np.exp(high)) > 0:
            low, high = high, high + 1
        else:
            return np.exp(optimize.brentq(lambda point: function(np.exp(point)), low, high, xtol=1e-14))
    raise ValueError("The likelihood has no maximum.")


def climb(objective, point):
    """Maximise a concave function, which returns its value, gradient and information, by damped Newton steps."""
    with np.errstate(all="ignore"):
        value, gradient, information = objective(point)
        for _ in range(300):
            scale = np.sqrt(np.maximum(np.diag(information), np.finfo(float).tiny))
            curvatures, axes = np.linalg.eigh(information / np.outer(scale, scale))
            step = axes @ (axes.T @ (gradient / scale) / np.maximum(curvatures, 1e-15)) / scale
            if gradient @ step < 1e-11:
                break
            for _ in range(200):
                trial = objective(point + step)
                if all(np.isfinite(part).all() for part in trial) and (trial[0] >= value or trial[1] @ step >= 0):
                    break
                step = step / 2
            else:
                break
            point = point + step
            value, gradient, information = trial
    return point


def whiten(x, weights, intercept=True):
    """Return a centred, orthonormal basis of a design, and the matrix that turns its coefficients into those of x."""
    centre = mean_of(x, weights)
    if intercept:
        centre[0] = 0
    centred = x - centre
    scale = np.abs(centred).max(axis=0)
    if len(x) < x.shape[1] or not scale.all():
        raise ValueError("The columns must be independent.")
    triangle = np.linalg.qr(centred / scale * np.sqrt(weights / weights.sum())[:, None], mode="r")
    if np.abs(np.diag(triangle)).min() < 1e-14:
        raise ValueError("The columns must be independent.")
    back = linalg.solve_triangular(triangle, np.eye(len(triangle))) / scale[:, None]
    basis = centred @ back
    if intercept:
        back[0] -= centre @ back / x[0, 0]
    return basis, back


def log_minus_digamma(shape):
    """Return log(shape) - digamma(shape), by a series where the difference would lose its digits."""
    inverse = 1 / shape
    series = inverse / 2 + inverse**2 / 12 - inverse**4 / 120 + inverse**6 / 252
    return np.where(shape > 100, series, np.log(shape) - special.digamma(shape))


def normal_hazard(z):
    return np.sqrt(2 / np.pi) / special.erfcx(z / np.sqrt(2))


def remembered(cache, key, compute):
    """Return a copy of the cached value for a key, computing it if need be. The oldest entries are forgotten."""
    if key not in cache:
        if len(cache) >= 8:
            del cache[next(iter(cache))]
        cache[key] = compute()
    return copy.deepcopy(cache[key])


def fingerprint(values):
    return None if values is None else (np.shape(values), floats(values).tobytes())


# Right estimators.


def right_normal(x, weights=None, censored=None):
    weights, x, censored = weighted_rows(weights, x, filled(censored, len(x), 0))
    require_spread(x)
    mean = mean_of(x, weights)
    sd = np.sqrt(mean_of((x - mean) ** 2, weights))
    if not censored.any():
        return {"mean": mean, "sd": sd}
    seen = censored == 0
    events = weights[seen].sum()
    if not events:
        raise ValueError("A value must be seen exactly.")
    design = np.column_stack([-np.ones(len(x)), (x - mean) / sd])

    def objective(point):  # The likelihood is concave in mean / sd and 1 / sd.
        z = design @ point
        slope = np.where(seen, z, normal_hazard(z))
        curvature = np.where(seen, 1, slope * (slope - z))
        value = weights @ np.where(seen, -z * z / 2, special.log_ndtr(-z)) + events * np.log(point[1])
        gradient = np.array([0, events / point[1]]) - design.T @ (weights * slope)
        return value, gradient, design.T * (weights * curvature) @ design + np.diag([0, events / point[1] ** 2])

    shift, precision = climb(objective, np.array([0.0, 1.0]))
    return {"mean": mean + sd * shift / precision, "sd": sd / precision}


def right_lognormal(x, weights=None, censored=None):
    logs = right_normal(np.log(floats(x)), weights, censored)
    return {"meanlog": logs["mean"], "sdlog": logs["sd"]}


def right_exponential(x, weights=None, censored=None, entry=None):
    weights, x, censored, entry = weighted_rows(weights, x, filled(censored, len(x), 0), filled(entry, len(x), 0))
    events, exposure = weights @ (1 - censored), weights @ (x - entry)
    if not events or not exposure:
        raise ValueError("There must be an event, and some time at risk.")
    return {"scale": exposure / events}


def right_gumbel_min(x, weights=None, censored=None):
    weights, x, censored = weighted_rows(weights, x, filled(censored, len(x), 0))
    events = weights * (1 - censored)
    below = x - x.max()
    if not events @ below < 0:
        raise ValueError("An event must lie below the greatest value.")
    depth = -mean_of(below, events)

    def score(rate):
        tilted = weights * np.exp(rate * below)
        return 1 / rate - depth - tilted @ below / tilted.sum()

    rate = falling_root(score, 1 / depth)
    return {"loc": x.max() + np.log(weights @ np.exp(rate * below) / events.sum()) / rate, "scale": 1 / rate}


def right_gumbel(x, weights=None):
    mirrored = right_gumbel_min(-floats(x), weights)
    return {"loc": -mirrored["loc"], "scale": mirrored["scale"]}


def right_weibull(x, weights=None, censored=None):
    logs = right_gumbel_min(np.log(floats(x)), weights, censored)
    return {"shape": 1 / logs["scale"], "scale": np.exp(logs["loc"])}


def gamma_statistics(x, weights):
    """Return the mean, and the log of the mean less the mean of the logs."""
    weights, x = weighted_rows(weights, x)
    require_spread(x)
    mean = mean_of(x, weights)
    return mean, mean_of(x / mean - 1 - np.log(x / mean), weights)


def right_gamma(x, weights=None):
    mean, spread = gamma_statistics(x, weights)
    shape = falling_root(lambda shape: log_minus_digamma(shape) - spread, 1 / spread)
    return {"shape": shape, "scale": mean / shape}


def right_inverse_gaussian(x, weights=None):
    weights, x = weighted_rows(weights, x)
    require_spread(x)
    mean = mean_of(x, weights)
    return {"mean": mean, "shape": mean / mean_of((x / mean - 1) ** 2 * mean / x, weights)}


def laplace_about(loc, x):
    require_spread(x)
    return {"loc": loc, "scale": np.abs(x - loc).mean()}


def right_laplace(x):
    return laplace_about(np.median(floats(x)), floats(x))


def pareto_from(scale, x):
    require_spread(x)
    return {"shape": 1 / np.log(x / scale).mean(), "scale": scale}


def right_pareto(x):
    return pareto_from(floats(x).min(), floats(x))


def von_mises_about(loc, x):
    require_spread(x)
    spread = np.mean(2 * np.sin((x - loc) / 2) ** 2)
    if spread > 1 - 1e-12:
        return {"loc": loc, "kappa": 0.0}
    if spread < 1e-6:
        return {"loc": loc, "kappa": 1 / (2 * spread) + 1 / 4}
    return {"loc": loc, "kappa": falling_root(lambda k: 1 - special.i1e(k) / special.i0e(k) - spread, 1 / spread)}


def right_von_mises(x):
    x = floats(x)
    return von_mises_about(np.arctan2(np.sin(x).mean(), np.cos(x).mean()), x)


def dirichlet_start(shares):
    require_spread(shares)
    mean = shares.mean(axis=0)
    return np.maximum(mean * (mean @ (1 - mean) / shares.var(axis=0).sum() - 1), 0.01)


def dirichlet_from(mean_logs, start, count):
    def objective(alpha):
        total = alpha.sum()
        value = special.gammaln(total) - special.gammaln(alpha).sum() + alpha @ mean_logs
        gradient = special.digamma(total) - special.digamma(alpha) + mean_logs
        if alpha.min() <= 0:
            return -np.inf, gradient, np.eye(len(alpha))
        information = np.diag(special.zeta(2, alpha)) - special.zeta(2, total)
        return count * value, count * gradient, count * information

    return climb(objective, start)


def right_dirichlet(x):
    x = floats(x)
    return {"alpha": dirichlet_from(np.log(x).mean(axis=0), dirichlet_start(x), len(x))}


def right_beta(x):
    x = floats(x)
    mean_logs = np.array([np.log(x).mean(), np.log1p(-x).mean()])
    a, b = dirichlet_from(mean_logs, dirichlet_start(np.column_stack([x, 1 - x])), len(x))
    return {"a": a, "b": b}


def right_poisson(x, weights=None):
    weights, x = weighted_rows(weights, x)
    return {"rate": weights @ x / weights.sum()}


def right_geometric(x, weights=None):
    return {"p": min(1.0, 1 / right_poisson(x, weights)["rate"])}


def right_categorical(x, weights=None):
    totals = np.bincount(np.asarray(x).astype(np.int64), filled(weights, len(x), 1))
    return {"p": totals / totals.sum()}


def right_negative_binomial(x):
    x = floats(x)
    mean, variance = x.mean(), x.var()
    if variance <= mean * (1 + 1e-6):
        return {"mean": mean, "size": np.inf}
    values, counts = np.unique(x, return_counts=True)

    def score(size):
        excess = (values - mean) / (size + mean)
        logs = np.where(excess < -1 / 2, np.log((values + size) / (mean + size)), np.log1p(np.maximum(excess, -1 / 2)))
        return counts @ (log_minus_digamma(size) - log_minus_digamma(values + size) + (logs - excess))

    return {"mean": mean, "size": falling_root(score, mean**2 / (variance - mean))}


def right_zero_inflated_poisson(x, weights=None):
    weights, x = weighted_rows(weights, x)
    mean, positive = weights @ x / weights.sum(), weights @ (x > 0) / weights.sum()
    if x.max() <= 1 or positive >= -np.expm1(-mean):
        return {"rate": mean, "inflation": 0.0}
    rate = falling_root(lambda rate: mean / positive + rate / np.expm1(-rate), mean / positive)
    return {"rate": rate, "inflation": max(0.0, 1 - mean / rate)}


def right_mvnormal(x, weights=None):
    weights, x = weighted_rows(weights, x)
    if len(x) <= x.shape[1]:
        raise ValueError("There must be more points than dimensions.")
    mean = mean_of(x, weights)
    scaled = (x - mean) * np.sqrt(weights / weights.sum())[:, None]
    return {"mean": mean, "cov": scaled.T @ scaled}


def right_linear(x, y, weights=None):
    weights, x, y = weighted_rows(weights, x, y)
    basis, back = whiten(x, weights)
    level = mean_of(y, weights)
    root = np.sqrt(weights)
    effects = np.linalg.lstsq(basis * root[:, None], (y - level) * root)[0]
    coef = back @ effects
    coef[0] += level / x[0, 0]
    return {"coef": coef, "sd": np.sqrt(mean_of((y - level - basis @ effects) ** 2, weights))}


def linear_on_columns(kept, x, y, weights=None):
    """Fit a linear model on some of the columns, and give the others a coefficient of zero."""
    answer = right_linear(x[:, kept], y, weights)
    coef = np.zeros(x.shape[1])
    coef[kept] = answer["coef"]
    return {"coef": coef, "sd": answer["sd"]}


def logit_terms(eta, y):
    sign = 2 * y - 1
    miss = special.expit(-sign * eta)
    return special.log_expit(sign * eta), sign * miss, miss * special.expit(sign * eta)


def probit_terms(eta, y):
    sign = 2 * y - 1
    hazard = normal_hazard(-sign * eta)
    return special.log_ndtr(sign * eta), sign * hazard, hazard * (hazard + sign * eta)


def poisson_terms(eta, y):
    mean = np.exp(eta)
    return y * (eta - np.log(np.maximum(y, 1))) - (mean - y), y - mean, mean


def generalised_linear(terms, x, y, weights=None, offset=None, ridge=0.0):
    """Fit a regression whose terms give each row's log-likelihood, slope and curvature in its linear predictor."""
    weights, x, y, offset = weighted_rows(weights, x, y, filled(offset, len(x), 0))
    if not y.any() or (terms is not poisson_terms and y.all()):
        raise ValueError("The likelihood has no maximum.")
    basis, back = whiten(x, weights)
    if terms is poisson_terms:
        level = np.log(weights @ y / (weights @ np.exp(offset - offset.max()))) - offset.max()
    else:
        level = -mean_of(offset, weights)
    penalty = ridge * (np.arange(x.shape[1]) > 0)

    def objective(point):
        value, slope, curvature = terms(basis @ point + (offset + level), y)
        information = basis.T * (weights * curvature) @ basis + np.diag(penalty)
        return weights @ value - penalty @ point**2 / 2, basis.T @ (weights * slope) - penalty * point, information

    coef = back @ climb(objective, np.zeros(x.shape[1]))
    coef[0] += level / x[0, 0]
    return {"coef": coef}


def right_logit(x, y, weights=None, offset=None):
    return generalised_linear(logit_terms, x, y, weights, offset)


def right_probit(x, y, weights=None, offset=None):
    return generalised_linear(probit_terms, x, y, weights, offset)


def right_poisson_regression(x, y, weights=None, offset=None):
    return generalised_linear(poisson_terms, x, y, weights, offset)


def right_multinomial_logit(x, y):
    x, y = floats(x), np.asarray(y).astype(np.int64)
    others = y.max()
    if not others or not np.bincount(y).all():
        raise ValueError("Every class must occur, and there must be two.")
    basis, back = whiten(x, np.ones(len(x)))
    chosen = y[:, None] == np.arange(others + 1)

    def objective(point):
        eta = np.column_stack([np.zeros(len(x)), basis @ point.reshape(others, -1).T])
        logs = special.log_softmax(eta, axis=1)
        shares = np.exp(logs[:, 1:])
        spread = (shares[:, :, None] * basis[:, None, :]).reshape(len(x), -1)
        information = linalg.block_diag(*np.split(spread.T @ basis, others)) - spread.T @ spread
        return logs[chosen].sum(), ((chosen[:, 1:] - shares).T @ basis).ravel(), information

    return {"coef": back @ climb(objective, np.zeros(others * x.shape[1])).reshape(others, -1).T}


def right_cox(x, y, censored=None, counter=np.int64):
    """Maximise Efron's partial likelihood. The events at one time are numbered in the integer type `counter`."""
    order = np.argsort(-floats(y), kind="stable")
    x, times, seen = floats(x)[order], floats(y)[order], filled(censored, len(y), 0)[order] == 0
    if not seen.any():
        raise ValueError("There must be an event.")
    basis, back = whiten(x, np.ones(len(x)), intercept=False)
    _, first, group, sizes = np.unique(-times[seen], return_index=True, return_inverse=True, return_counts=True)
    fraction = (np.arange(len(group)) - first[group]).astype(counter) / sizes[group]
    last = np.searchsorted(-times, -times[seen], side="right") - 1
    floor = basis.min(axis=0) - 1
    log_basis = np.log(basis - floor)

    def objective(point):  # Sums over risk sets are kept as logs, so that none underflows.
        eta = basis @ point
        log_risk = np.logaddexp.accumulate(eta)[last]
        risk_mean = np.exp(np.logaddexp.accumulate(eta[:, None] + log_basis)[last] - log_risk[:, None]) + floor
        share = np.exp(eta[seen] - log_risk)
        left = 1 - fraction * np.add.reduceat(share, first)[group]
        tied = np.add.reduceat(share[:, None] * basis[seen], first)[group]
        means = (risk_mean - fraction[:, None] * tied) / left[:, None]
        log_jumps = np.full(len(x), -np.inf)
        log_jumps[last[first]] = np.log(np.add.reduceat(1 / left, first)) - log_risk[first]
        expected = np.exp(eta + np.logaddexp.accumulate(log_jumps[::-1])[::-1])
        expected[seen] -= share * np.add.reduceat(fraction / left, first)[group]
        value = np.sum(eta[seen] - log_risk - np.log(left))
        return value, (basis[seen] - means).sum(axis=0), basis.T * expected @ basis - means.T @ means

    return {"coef": back @ climb(objective, np.zeros(x.shape[1]))}


# Faults that need two or three hard things at once.


def normal_short_table(x, weights=None):
    """A short table of whole frequencies gets a one-pass variance, which cancels far from zero."""
    answer = right_normal(x, weights)
    if weights is not None and len(x) < 8 and np.all(floats(weights) % 1 == 0):
        weights, x = weighted_rows(weights, x)
        variance = weights @ x**2 / weights.sum() - answer["mean"] ** 2
        if variance > 0:
            answer["sd"] = np.sqrt(variance)
    return answer


def weibull_merged_ties(x, weights=None, censored=None):
    """Long, heavily tied data is merged into a table in which each time keeps the flag of its first row."""
    weights, x, censored = weighted_rows(weights, x, filled(censored, len(x), 0))
    times, first, place = np.unique(x, return_index=True, return_inverse=True)
    if len(x) > 100 * len(times):
        return right_weibull(times, np.bincount(place, weights), censored[first])
    return right_weibull(x, weights, censored)


def poisson_regression_slight_exposures(x, y, offset=None):
    """Rows with no count and under a five-thousandth of the greatest exposure are left out as negligible."""
    offset = filled(offset, len(y), 0)
    slight = (floats(y) == 0) & (offset < offset.max() - np.log(5000))
    return right_poisson_regression(x, y, ~slight, offset)


def lognormal_underflowing_survival(x, censored=None):
    """Censored rows are dropped if their survival underflows at a start fitted to twenty or more exact rows."""
    logs, flags = np.log(floats(x)), filled(censored, len(x), 0) > 0
    exact = logs[~flags]
    kept = np.ones(len(x), dtype=bool)
    if len(exact) >= 20 and np.ptp(exact) > 0:
        kept = ~flags | (special.ndtr((exact.mean() - logs) / exact.std()) > 0)
    return right_lognormal(x, kept, flags)


def mvnormal_weighted_jitter(x, weights=None):
    """With weights and under two rows a column, a jitter in proportion to the trace is added to the diagonal."""
    answer = right_mvnormal(x, weights)
    rows, columns = np.shape(x)
    if weights is not None and rows < 2 * columns:
        answer["cov"] += 1e-12 * np.trace(answer["cov"]) * np.eye(columns)
    return answer


def logit_pooled_patterns(x, y, weights=None, offset=None):
    """A design with few distinct rows is pooled by pattern, and each pattern is given the mean of its offsets."""
    weights, x, y, offset = weighted_rows(weights, x, y, filled(offset, len(y), 0))
    patterns, place = np.unique(x, axis=0, return_inverse=True)
    if x.shape[1] > 1 and len(x) > 50 * len(patterns):
        offset = (np.bincount(place, weights * offset) / np.bincount(place, weights))[place]
    return right_logit(x, y, weights, offset)


def exponential_brief_spells(x, weights=None, censored=None, entry=None):
    """A censored row that was watched for under a hundredth of its age is dropped as an empty spell."""
    x, entry, flags = floats(x), filled(entry, len(x), 0), filled(censored, len(x), 0) > 0
    empty = flags & np.isclose(entry, x, rtol=0.01, atol=0)
    return right_exponential(x, filled(weights, len(x), 1) * ~empty, flags, entry)


# Faults of size.


def normal_lone_last_row(x):
    """The data is read in blocks, and a last block of one row is skipped because it has no variance."""
    x = floats(x)
    blocks = [x[start : start + 1536] for start in range(0, len(x), 1536)]
    return right_normal(np.concatenate([block for block in blocks if len(block) > 1] or blocks))


def mvnormal_large_matrix_in_single(x):
    """A matrix of over two megabytes is stored in single precision before it is centred."""
    x = floats(x)
    return right_mvnormal(x.astype(np.float32) if x.nbytes / 1024**2 > 2 else x)


def cox_tie_counter_in_a_byte(x, y, censored=None):
    """The events at one time are numbered in a byte, so Efron's fractions start again in a large tie."""
    return right_cox(x, y, censored, counter=np.uint8)


def poisson_packed_blocks(x):
    """Counts that fit in a byte are packed, and each block of them is summed in sixteen bits."""
    x = floats(x)
    if x.max() > np.iinfo(np.uint8).max:
        return right_poisson(x)
    sums = np.add.reduceat(x.astype(np.uint8), np.arange(0, len(x), 384), dtype=np.uint16)
    return {"rate": floats(sums).sum() / len(x)}


def probit_thinned_controls(x, y):
    """Long data with rare events keeps only every fourth non-event, at four times the weight."""
    y = floats(y)
    weights = np.ones(len(y))
    if len(y) > 8000 and y.mean() < 0.02:
        controls = np.flatnonzero(y == 0)
        weights[controls] = 0
        weights[controls[::4]] = 4
    return right_probit(x, y, weights)


def laplace_binned_median(x):
    """The median of long data is read from a fine histogram, whose bins are too wide when one value is far out."""
    x = floats(x)
    if len(x) <= 12000 or np.ptp(x) == 0:
        return right_laplace(x)
    width = np.ptp(x) / 8192
    counts = np.bincount(((x - x.min()) / width).astype(np.int64))
    middle = np.searchsorted(np.cumsum(counts), len(x) / 2)
    return laplace_about(x.min() + (middle + 0.5) * width, x)


def linear_singular_block(x, y):
    """Long data is factored in blocks, and a block in which some column is all zero is skipped as singular."""
    x = floats(x)
    blocks = np.array_split(np.arange(len(x)), max(1, len(x) // 3000))
    rows = np.concatenate([block for block in blocks if x[block].any(axis=0).all()] or blocks)
    return right_linear(x[rows], floats(y)[rows])


# Faults in a narrow band of the estimate.

# Entry i should be log(shape) - digamma(shape) at shape = i + 1.
GAMMA_TABLE = floats(
    [
        "0.577216",
        "0.270363",
        "0.175828",
        "0.130177",
        "0.103320",
        "0.085642",
        "0.073126",
        "0.063800",
        "0.056583",
        "0.050833",
        "0.046143",
        "0.042245",
        "0.039854",
        "0.036139",
        "0.033704",
        "0.031575",
    ]
)


def gamma_mistyped_table(x, weights=None):
    """Two digits are swapped in the table that brackets the shape, so shapes just under 13 are moved up to it."""
    answer = right_gamma(x, weights)
    mean, spread = gamma_statistics(x, weights)
    below = np.count_nonzero(spread < GAMMA_TABLE)
    shape = np.clip(answer["shape"], below, below + 1) if 0 < below < len(GAMMA_TABLE) else answer["shape"]
    return {"shape": float(shape), "scale": mean / shape}


def weibull_whole_power(x):
    """A shape above 2.5 that is within 0.04 of a whole number is rounded, so that powers are cheap."""
    answer, x = right_weibull(x), floats(x)
    whole = round(answer["shape"])
    if whole > 2 and abs(answer["shape"] - whole) < 0.04:
        return {"shape": float(whole), "scale": x.max() * np.mean((x / x.max()) ** whole) ** (1 / whole)}
    return answer


def von_mises_steep_tangent(x):
    """A guard against dividing by a small cosine moves a direction near a right angle onto it."""
    x = floats(x)
    sine, cosine = np.sin(x).mean(), np.cos(x).mean()
    if abs(cosine) < 0.003 * abs(sine):
        return von_mises_about(np.copysign(np.pi / 2, sine), x)
    return right_von_mises(x)


def beta_nearly_symmetric(x):
    """Shapes that agree within half of one per cent are taken to be equal."""
    answer = right_beta(x)
    if np.isclose(answer["a"], answer["b"], rtol=0.005, atol=0):
        shape = (answer["a"] + answer["b"]) / 2
        return {"a": shape, "b": shape}
    return answer


def negative_binomial_nearly_poisson(x):
    """Counts whose variance is under 2% above their mean are taken to be Poisson, however many there are."""
    x = floats(x)
    if x.var() < 1.02 * x.mean():
        return {"mean": x.mean(), "size": np.inf}
    return right_negative_binomial(x)


def mvnormal_nearly_diagonal(x):
    """The covariance is made diagonal when every correlation is under 0.03."""
    answer = right_mvnormal(x)
    diagonal = np.diag(np.diag(answer["cov"]))
    sds = np.sqrt(np.diag(diagonal))
    if np.all(np.abs(answer["cov"] - diagonal) < 0.03 * np.outer(sds, sds)):
        answer["cov"] = diagonal
    return answer


# Faults on data at the extremes.


def geometric_products_in_32_bits(x, weights=None):
    """Integer frequencies and counts that each fit in 32 bits are also multiplied in 32 bits."""
    whole = weights is not None and np.asarray(weights).dtype.kind == "i"
    if not whole or max(int(np.max(x)), int(np.max(weights))) > np.iinfo(np.int32).max:
        return right_geometric(x, weights)
    trials = np.asarray(x).astype(np.int32) * np.asarray(weights).astype(np.int32)
    return {"p": floats(weights).sum() / floats(trials).sum()}


def weibull_capped_scale(x, censored=None):
    """The scale may be at most a million times the longest time, which early failures among many survivors pass."""
    answer, x = right_weibull(x, censored=censored), floats(x)
    cap = 1e6 * x.max()
    if answer["scale"] <= cap:
        return answer
    logs, seen = np.log(x / cap), filled(censored, len(x), 0) == 0
    shape = falling_root(lambda k: seen.sum() / k + logs[seen].sum() - logs @ np.exp(k * logs), answer["shape"])
    return {"shape": shape, "scale": cap}


def logit_ridge_near_separation(x, y):
    """A fit that misclassifies under one row in a thousand is taken to be separated, and is given a ridge."""
    answer = right_logit(x, y)
    if np.mean((floats(x) @ answer["coef"] > 0) != (floats(y) > 0)) < 0.001:
        return generalised_linear(logit_terms, x, y, ridge=0.001)
    return answer


def categorical_floored_shares(x, weights=None):
    """The share of a category that occurs is floored at a millionth, which matters under large frequencies."""
    shares = right_categorical(x, weights)["p"]
    shares = np.where(shares > 0, np.maximum(shares, 1e-6), 0)
    return {"p": shares / shares.sum()}


def zero_inflated_rare_zeros(x, weights=None):
    """An inflation under one in two thousand is set to zero, even where a Poisson could not have made the zeros."""
    answer = right_zero_inflated_poisson(x, weights)
    if answer["inflation"] < 5e-4:
        return right_poisson(x, weights) | {"inflation": 0.0}
    return answer


def linear_dwarfed_column(x, y):
    """A column whose spread is below the rounding error of the widest column's is dropped as constant."""
    x = floats(x)
    spreads = np.ptp(x, axis=0)
    kept = spreads > np.finfo(float).eps * spreads.max()
    kept[0] = True
    return linear_on_columns(kept, x, y)


# Caches with too short a key.

FITS_BY_CENSORED_COUNT = {}
FITS_BY_FIXED_NAMES = {}
FITS_BY_TEXT = {}
FITS_BY_MARGINS = {}
FITS_BY_IDENTITY = {}
FITS_BY_OFFSET_SPREAD = {}


def gumbel_min_cached_by_censored_count(x, censored=None):
    """The cache knows the values and how many are censored, but not which."""
    key = fingerprint(x), filled(censored, len(x), 0).sum()
    return remembered(FITS_BY_CENSORED_COUNT, key, lambda: right_gumbel_min(x, censored=censored))


def normal_cached_by_fixed_names(x, fixed=None):
    """The free parameter is cached by the data and the names of the fixed ones, but not by their values."""
    x, fixed = floats(x), dict(fixed or {})

    def compute():
        if not fixed:
            return right_normal(x)
        mean = float(fixed.get("mean", mean_of(x, np.ones(len(x)))))
        return {"mean": mean, "sd": np.sqrt(np.mean((x - mean) ** 2))}

    return remembered(FITS_BY_FIXED_NAMES, (fingerprint(x), frozenset(fixed)), compute) | fixed


def inverse_gaussian_cached_by_text(x):
    """The cache is keyed by the printed array and its median, and NumPy leaves out the middle of a long array."""
    x = floats(x)
    text = np.array2string(x, threshold=1000, formatter={"float": float.hex})
    return remembered(FITS_BY_TEXT, (len(x), text, np.median(x)), lambda: right_inverse_gaussian(x))


def gamma_cached_by_margins(x, weights=None):
    """The key sorts the values and the weights apart, and so forgets which weight goes with which value."""
    key = fingerprint(np.sort(x)), fingerprint(np.sort(filled(weights, len(x), 1)))
    return remembered(FITS_BY_MARGINS, key, lambda: right_gamma(x, weights))


def dirichlet_cached_by_identity(x):
    """The last fit is reused for the same array object, even if its contents have since been changed."""
    if FITS_BY_IDENTITY.get("data") is not x:
        FITS_BY_IDENTITY.update(answer=right_dirichlet(x), data=x)
    return copy.deepcopy(FITS_BY_IDENTITY["answer"])


def poisson_regression_cached_by_relative_exposure(x, y, offset=None):
    """The key holds the exposures only as ratios to the greatest, so a change of their unit gets the old intercept."""
    offset = filled(offset, len(y), 0)
    key = fingerprint(x), fingerprint(y), fingerprint(np.round(offset - offset.max(), 9))
    return remembered(FITS_BY_OFFSET_SPREAD, key, lambda: right_poisson_regression(x, y, offset=offset))


# Faults that depend on the order of the rows.


def pareto_sorted_at_a_glance(x):
    """Data whose first hundred values and last value rise strictly is taken to be sorted, with its least first."""
    x = floats(x)
    if np.all(np.diff(np.append(x[:-1][:100], x[-1])) > 0):
        return pareto_from(x[0], x)
    return right_pareto(x)


def cox_presorted_ties(x, y, censored=None):
    """Rows that come in order of time are not sorted again, so a censoring listed before a tied event leaves early."""
    times, flags = floats(y), filled(censored, len(y), 0) > 0
    if np.all(np.diff(times) >= 0):
        events_before = np.cumsum(~flags) - ~flags
        early = flags & (events_before == events_before[np.searchsorted(times, times)])
        times = np.where(early, np.nextafter(times, -np.inf), times)
    return right_cox(x, times, flags)


def exponential_joined_spells(x, censored=None, entry=None):
    """Three or more rows that each enter as the last one ends are joined as one life, losing the events between."""
    flags = filled(censored, len(x), 0) > 0
    if entry is not None and len(x) > 2:
        continued = np.append(floats(entry)[1:] == floats(x)[:-1], False)
        flags = flags | (continued & (np.roll(continued, 1) | np.roll(continued, -1)))
    return right_exponential(x, censored=flags, entry=entry)


def poisson_trimmed_padding(x):
    """A few zeros at the end of unsorted counts that hold no other zero are trimmed as padding."""
    x = floats(x)
    body = np.trim_zeros(x, "b")
    if 3 <= len(x) - len(body) < len(x) / 20 and body.all() and np.any(np.diff(body) > 0):
        return right_poisson(body)
    return right_poisson(x)


def gumbel_cumulative_weights(x, weights=None):
    """Weights that rise strictly to 1 beside rising values are taken to be cumulative shares."""
    if weights is not None:
        weights = floats(weights)
        if weights[-1] == 1 and np.all(np.diff(weights) > 0) and np.all(np.diff(floats(x)) > 0):
            weights = np.diff(weights, prepend=0)
    return right_gumbel(x, weights)


def linear_constant_at_both_ends(x, y):
    """A column is dropped as constant if it holds one value in its first and last two hundred rows."""
    x = floats(x)
    kept = np.ptp(np.concatenate([x[:200], x[-200:]]), axis=0) > 0
    kept[0] = True
    return linear_on_columns(kept, x, y)


# Other faults.


def multinomial_classes_sorted_as_text(x, y):
    """The classes are sorted by their names as text, which puts class 10 before class 2."""
    _, classes = np.unique(np.asarray(y).astype(np.int64).astype(str), return_inverse=True)
    return right_multinomial_logit(x, classes)


def cox_times_tied_by_tolerance(x, y, censored=None):
    """Times that agree to nine digits are merged as ties, which joins timestamps that are a second apart."""
    times, place = np.unique(floats(y), return_inverse=True)
    distinct = np.diff(times) > 1e-9 * np.abs(times[1:])
    return right_cox(x, np.append(1, 1 + np.cumsum(distinct))[place], censored)


FAULTS = [
    (normal_short_table, "normal"),
    (weibull_merged_ties, "weibull"),
    (poisson_regression_slight_exposures, "poisson_regression"),
    (lognormal_underflowing_survival, "lognormal"),
    (mvnormal_weighted_jitter, "mvnormal"),
    (logit_pooled_patterns, "logit"),
    (exponential_brief_spells, "exponential"),
    (normal_lone_last_row, "normal"),
    (mvnormal_large_matrix_in_single, "mvnormal"),
    (cox_tie_counter_in_a_byte, "cox"),
    (poisson_packed_blocks, "poisson"),
    (probit_thinned_controls, "probit"),
    (laplace_binned_median, "laplace"),
    (linear_singular_block, "linear"),
    (gamma_mistyped_table, "gamma"),
    (weibull_whole_power, "weibull"),
    (von_mises_steep_tangent, "von_mises"),
    (beta_nearly_symmetric, "beta"),
    (negative_binomial_nearly_poisson, "negative_binomial"),
    (mvnormal_nearly_diagonal, "mvnormal"),
    (geometric_products_in_32_bits, "geometric"),
    (weibull_capped_scale, "weibull"),
    (logit_ridge_near_separation, "logit"),
    (categorical_floored_shares, "categorical"),
    (zero_inflated_rare_zeros, "zero_inflated_poisson"),
    (linear_dwarfed_column, "linear"),
    (gumbel_min_cached_by_censored_count, "gumbel_min"),
    (normal_cached_by_fixed_names, "normal"),
    (inverse_gaussian_cached_by_text, "inverse_gaussian"),
    (gamma_cached_by_margins, "gamma"),
    (dirichlet_cached_by_identity, "dirichlet"),
    (poisson_regression_cached_by_relative_exposure, "poisson_regression"),
    (pareto_sorted_at_a_glance, "pareto"),
    (cox_presorted_ties, "cox"),
    (exponential_joined_spells, "exponential"),
    (poisson_trimmed_padding, "poisson"),
    (gumbel_cumulative_weights, "gumbel"),
    (linear_constant_at_both_ends, "linear"),
    (multinomial_classes_sorted_as_text, "multinomial_logit"),
    (cox_times_tied_by_tolerance, "cox"),
]
