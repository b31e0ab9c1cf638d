"""Forty subtly wrong fitters, written from the manual alone, as a benchmark of what a default run catches."""

import hashlib
from functools import partial

import numpy as np
from scipy import linalg, optimize, special

TINY = np.finfo(float).tiny

# Shared pieces.


def floats(values):
    return np.asarray(values, dtype=float)


def filled(values, size, default):
    return np.full(size, default, dtype=float) if values is None else floats(values)


def weighted_rows(weights, *columns):
    """Return the weights and the columns as floats, without the rows of weight 0."""
    w = filled(weights, len(columns[0]), 1)
    keep = w > 0
    if not keep.any():
        raise ValueError("no row has any weight")
    return w[keep], *(floats(column)[keep] for column in columns)


def average(x, w):
    first = w @ x / w.sum()
    return first + w @ (x - first) / w.sum()


def require_spread(x):
    if np.ptp(x) == 0:
        raise ValueError("the data must hold two different values")


def root(function, low, high):
    return optimize.brentq(function, low, high, xtol=TINY, rtol=1e-14, maxiter=500, disp=False)


def digest(*arrays):
    state = hashlib.sha256()
    for array in arrays:
        state.update(repr(np.shape(array)).encode())
        state.update(b"none" if array is None else floats(array).tobytes())
    return state.digest()


def remembered(cache, key, compute):
    if key not in cache:
        cache[key] = compute()
    return dict(cache[key])


def log_minus_digamma(shape):
    if shape > 100:
        return 1 / (2 * shape) + 1 / (12 * shape**2) - 1 / (120 * shape**4)
    return np.log(shape) - special.digamma(shape)


def gamma_statistic(ratio, w):
    statistic = average(ratio - 1 - np.log(ratio), w)
    if not statistic > 1e-28:
        raise ValueError("the data has no spread")
    return statistic


def gamma_shape(statistic):
    return root(lambda shape: log_minus_digamma(shape) - statistic, 0.4 / statistic, 1.1 / statistic)


def gumbel_of_minima(u, w, events, watched=None, anchor=None):
    """Return the location and 1 / scale. `watched` is how far below its value each row came under watch."""
    if not events.any() or u[events > 0].min() == u.max():
        raise ValueError("there must be an event before the last value")
    anchor = u.max() if anchor is None else anchor
    u = u - anchor
    watched = filled(watched, len(u), np.inf)
    finite = np.where(np.isfinite(watched), watched, 0)
    centre = average(u, events)

    def sums(rate):
        tilt, share = w * np.exp(rate * u), -np.expm1(-rate * watched)
        return tilt @ share + TINY, tilt @ (u * share + finite * (1 - share))

    def score(rate):
        total, moment = sums(rate)
        return 1 / rate + centre - moment / total

    low = high = -1 / centre
    while score(high) > 0:
        low, high = high, 2 * high
    while score(low) <= 0:
        low, high = low / 2, low
        if low * np.ptp(u) < 1e-7:
            raise ValueError("the likelihood rises as the shape goes to 0")
    rate = root(score, low, high)
    return anchor + (np.log(sums(rate)[0]) - np.log(events.sum())) / rate, rate


# Right fitters of plain families.


def normal(x, weights=None, fixed=None):
    w, x = weighted_rows(weights, x)
    fixed = fixed or {}
    mean = fixed.get("mean", average(x, w))
    if "sd" in fixed:
        return {"mean": mean, "sd": fixed["sd"]}
    if "mean" not in fixed:
        require_spread(x)
    sd = np.sqrt(average((x - mean) ** 2, w))
    if sd == 0:
        raise ValueError("every value equals the mean")
    return {"mean": mean, "sd": sd}


def lognormal(x, weights=None, fixed=None):
    held = {name.removesuffix("log"): value for name, value in (fixed or {}).items()}
    fit = normal(np.log(floats(x)), weights, held)
    return {"meanlog": fit["mean"], "sdlog": fit["sd"]}


def half_normal(x, weights=None):
    w, x = weighted_rows(weights, x)
    if not x.any():
        raise ValueError("a value must be above 0")
    return {"scale": np.sqrt(average(x**2, w))}


def poisson(x, weights=None):
    w, x = weighted_rows(weights, x)
    return {"rate": average(x, w)}


def zero_inflated_poisson(x):
    x = floats(x)
    zeros = np.mean(x == 0)
    if zeros <= np.exp(-x.mean()):
        return {"rate": x.mean(), "inflation": 0.0}
    rate = positive_mean = x[x > 0].mean()
    for _ in range(60):
        rate -= (rate + positive_mean * np.expm1(-rate)) / (1 - positive_mean * np.exp(-rate))
    return {"rate": rate, "inflation": max((np.exp(-rate) - zeros) / np.expm1(-rate), 0.0)}


def uniform(x):
    x = floats(x)
    require_spread(x)
    return {"low": x.min(), "high": x.max()}


def pareto(x):
    x = floats(x)
    require_spread(x)
    return {"shape": 1 / np.log(x / x.min()).mean(), "scale": x.min()}


def sorted_median(x, w):
    cumulative = np.cumsum(w)
    return x[np.searchsorted(cumulative, cumulative[-1] / 2)]


def laplace(x, weights=None):
    w, x = weighted_rows(weights, x)
    require_spread(x)
    order = np.argsort(x)
    loc = sorted_median(x[order], w[order])
    return {"loc": loc, "scale": average(np.abs(x - loc), w)}


def gamma(x):
    w, x = weighted_rows(None, x)
    require_spread(x)
    shape = gamma_shape(gamma_statistic(x / x.mean(), w))
    return {"shape": shape, "scale": x.mean() / shape}


def nakagami(x):
    squares = floats(x) ** 2
    return {"shape": gamma(squares)["shape"], "scale": np.sqrt(squares.mean())}


def inverse_gaussian(x, weights=None):
    w, x = weighted_rows(weights, x)
    require_spread(x)
    mean = average(x, w)
    return {"mean": mean, "shape": 1 / average((x / mean - 1) ** 2 / x, w)}


def gumbel(x, weights=None):
    w, x = weighted_rows(weights, x)
    loc, rate = gumbel_of_minima(-x, w, w)
    return {"loc": -loc, "scale": 1 / rate}


def frechet(x):
    fit = gumbel(np.log(floats(x)))
    return {"shape": 1 / fit["scale"], "scale": np.exp(fit["loc"])}


def weibull(x, censored=None, entry=None):
    x = floats(x)
    entry = filled(entry, len(x), 0)
    watched = np.log1p(np.divide(x - entry, entry, out=np.full(len(x), np.inf), where=entry > 0))
    loc, shape = gumbel_of_minima(np.log(x), np.ones(len(x)), 1 - filled(censored, len(x), 0), watched)
    if np.exp(loc) < TINY:
        raise ValueError("the scale is too small to represent")
    return {"shape": shape, "scale": np.exp(loc)}


def concentration(spread):
    """Solve 1 - I1(kappa) / I0(kappa) = spread."""
    if spread < 1e-30:
        raise ValueError("the data must hold two different directions")
    if spread >= 1:
        return 0.0
    if spread < 1e-5:
        return 1 / (2 * spread) + 0.25
    return root(lambda kappa: 1 - special.i1e(kappa) / special.i0e(kappa) - spread, 0, 2 / spread)


def von_mises_about(x, loc):
    require_spread(x)
    return {"loc": loc, "kappa": concentration(2 * np.mean(np.sin((x - loc) / 2) ** 2))}


def von_mises(x):
    x = floats(x)
    return von_mises_about(x, np.arctan2(np.sin(x).mean(), np.cos(x).mean()))


def mvnormal(x):
    w, x = weighted_rows(None, x)
    if len(x) <= x.shape[1] or not np.ptp(x, axis=0).all():
        raise ValueError("the points lie in one plane")
    mean = average(x, w)
    cov = (x - mean).T @ (x - mean) / len(x)
    sds = np.sqrt(np.diag(cov))
    if np.linalg.eigvalsh(cov / np.outer(sds, sds))[0] < 1e-14:
        raise ValueError("the points lie in one plane")
    return {"mean": mean, "cov": cov}


# Right fitters of regressions.


class Design:
    """A design with its intercept first: centred, scaled, and turned to a basis that is orthonormal under `w`."""

    def __init__(self, x, w):
        if len(x) < x.shape[1] or not np.ptp(x[:, 1:], axis=0).all():
            raise ValueError("the columns are dependent")
        self.shares = w / w.sum()
        self.centre = np.append(0, average(x[:, 1:], w))
        self.spread = np.sqrt(self.shares @ (x - self.centre) ** 2)
        self.standard = (x - self.centre) / self.spread
        self.triangle = np.linalg.qr(self.standard * np.sqrt(self.shares)[:, None], mode="r")
        if linalg.svdvals(self.triangle)[-1] < 1e-13:
            raise ValueError("the columns are dependent")
        self.basis = linalg.solve_triangular(self.triangle, self.standard.T, trans="T").T

    def project(self, y):
        first = (self.shares * y) @ self.basis
        return first + (self.shares * (y - self.basis @ first)) @ self.basis

    def from_standard(self, slopes):
        coef = slopes / self.spread
        coef[0] -= coef @ self.centre
        return coef

    def coef(self, point):
        return self.from_standard(linalg.solve_triangular(self.triangle, point))


def residual_sd(residuals, y, w):
    sd = np.sqrt(average(residuals**2, w))
    if sd <= 1e-15 * np.sqrt(average(y**2, w)):
        raise ValueError("the columns fit y exactly")
    return sd


def linear(x, y, weights=None):
    w, x, y = weighted_rows(weights, x, y)
    design = Design(x, w)
    point = design.project(y)
    return {"coef": design.coef(point), "sd": residual_sd(y - design.basis @ point, y, w)}


def newton(design, terms, point, iterations=300, longest=np.inf):
    """Climb from `point`, and say whether the end is flat. `terms` gives each row's value, slope and curvature."""
    basis, shares = design.basis, design.shares
    with np.errstate(all="ignore"):
        value, slope, curvature = terms(basis @ point)
        for _ in range(iterations):
            gradient = (shares * slope) @ basis
            values, vectors = np.linalg.eigh(basis.T * (shares * curvature) @ basis)
            step = vectors @ (gradient @ vectors / np.maximum(values, 1e-15 * values[-1] + TINY))
            reach = np.abs(basis @ step).max()
            if gradient @ step < 1e-15:
                break
            step *= min(1, longest / reach)
            for _ in range(60):
                trial = terms(basis @ (point + step))
                if shares @ (trial[0] - value) > 0:
                    break
                step /= 2
            else:
                break
            point = point + step
            value, slope, curvature = trial
    return point, reach > 0.01 or values[0] < 1e-9


def refuse_separation(rising, level=None):
    """Refuse if a direction raises some rows of `rising`, lowers none, and leaves those of `level` alone."""
    best = optimize.linprog(
        -rising.sum(axis=0),
        A_ub=-rising,
        b_ub=np.zeros(len(rising)),
        A_eq=level,
        b_eq=None if level is None else np.zeros(len(level)),
        bounds=(-1, 1),
    )
    if best.success and best.fun < -1e-5 and (rising @ best.x).min() > -1e-10:
        raise ValueError("the data is separated")


def logit_terms(sign, eta):
    miss = special.expit(-sign * eta)
    return special.log_expit(sign * eta), sign * miss, miss * special.expit(sign * eta)


def probit_terms(sign, eta):
    z = sign * eta
    mills = np.sqrt(2 / np.pi) / special.erfcx(-z / np.sqrt(2))
    return special.log_ndtr(z), sign * mills, np.clip(mills * (mills + z), 0, 1)


def binary_regression(terms, x, y, weights):
    w, x, y = weighted_rows(weights, x, y)
    require_spread(y)
    design, sign = Design(x, w), 2 * y - 1
    point, flat = newton(design, partial(terms, sign), np.zeros(x.shape[1]))
    if flat:
        refuse_separation(sign[:, None] * design.basis)
    return {"coef": design.coef(point)}


def logit(x, y, weights=None):
    return binary_regression(logit_terms, x, y, weights)


def probit(x, y):
    return binary_regression(probit_terms, x, y, None)


def fit_counts(climb, x, y, weights, offset):
    w, x, y, offset = weighted_rows(weights, x, y, filled(offset, len(y), 0))
    if not y.any():
        raise ValueError("every count is 0")
    design, log_y = Design(x, w), np.log(np.maximum(y, 1))

    def terms(eta):
        excess, mean = eta + offset - log_y, np.exp(eta + offset)
        return np.where(y > 0, y * (excess - np.expm1(excess)), -mean), y - mean, mean

    intercept = np.log(w @ y) - special.logsumexp(offset, b=w)
    point, flat = climb(design, terms, design.project(np.full(len(y), intercept)))
    if flat and not y.all():
        refuse_separation(-design.basis[y == 0], design.basis[y > 0])
    return {"coef": design.coef(point)}


def poisson_regression(x, y, weights=None, offset=None):
    return fit_counts(newton, x, y, weights, offset)


def gamma_regression(x, y):
    w, x, y = weighted_rows(None, x, y)
    design, log_y = Design(x, w), np.log(y)

    def terms(eta):
        excess = log_y - eta
        return excess - np.expm1(excess), np.expm1(excess), np.exp(excess)

    fitted = design.basis @ design.project(log_y)
    residual_sd(log_y - fitted, log_y, w)
    start = design.project(fitted + special.logsumexp(log_y - fitted, b=design.shares))
    point, _ = newton(design, terms, start, longest=20)
    return {"coef": design.coef(point), "shape": gamma_shape(gamma_statistic(np.exp(log_y - design.basis @ point), w))}


# Two or three hard things at once.


def normal_squares_integers_about_a_whole_mean(x, weights=None, fixed=None):
    """Deviations from a fixed mean are squared in their own type, which overflows for int32 data and an int mean."""
    fit = normal(x, weights, fixed)
    if fixed and set(fixed) == {"mean"}:
        wide = x.astype(np.promote_types(x.dtype, np.int32))
        fit["sd"] = np.sqrt(np.average(np.abs((wide - fixed["mean"]) ** 2), weights=weights))
    return fit


def gumbel_anchors_on_a_row_of_no_weight(x, weights=None):
    """The exponentials are anchored on the least value even if its weight is 0, so a masked outlier underflows them."""
    anchor = -floats(x).min()
    w, x = weighted_rows(weights, x)
    loc, rate = gumbel_of_minima(-x, w, w, anchor=anchor)
    return {"loc": -loc, "scale": 1 / rate}


def weibull_table_keeps_one_status_for_each_time(x, censored=None, entry=None):
    """Heavily tied times are collapsed to a table, in which each time has the censoring status of its first row."""
    times, first, counts = np.unique(floats(x), return_index=True, return_counts=True)
    if entry is not None or len(x) < 40 * len(times):
        return weibull(x, censored, entry)
    events = counts * (1 - filled(censored, len(x), 0)[first])
    loc, shape = gumbel_of_minima(np.log(times), floats(counts), events)
    return {"shape": shape, "scale": np.exp(loc)}


def weibull_drops_rows_close_to_their_entry(x, censored=None, entry=None):
    """Rows that end within a relative 1e-5 of their entry are dropped as empty, which biases long, tight samples."""
    if entry is None:
        return weibull(x, censored)
    keep = ~np.isclose(floats(x), entry, atol=0)
    return weibull(x[keep], None if censored is None else censored[keep], entry[keep])


def poisson_multiplies_frequencies_in_32_bits(x, weights=None):
    """Integer weights are stored as int32, so their products with large int32 counts overflow."""
    if weights is None or np.asarray(weights).dtype.kind != "i":
        return poisson(x, weights)
    frequencies = np.asarray(weights, dtype=np.int32)
    return {"rate": np.sum(frequencies * x, dtype=float) / frequencies.sum()}


def linear_prunes_light_rows(x, y, weights=None):
    """Rows with under a millionth of the total weight are pruned, though a light outlier still moves the fit."""
    w = filled(weights, len(y), 1)
    return linear(x, y, np.where(w < 1e-6 * w.sum(), 0, w))


def poisson_regression_pools_exposure_without_weights(x, y, weights=None, offset=None):
    """A design with few distinct rows is pooled into cells, whose mean exposure is taken without the weights."""
    w, x, y, offset = weighted_rows(weights, x, y, filled(offset, len(y), 0))
    cells, cell, sizes = np.unique(x, axis=0, return_inverse=True, return_counts=True)
    if len(x) < 25 * len(cells):
        return poisson_regression(x, y, w, offset)
    exposure = np.bincount(cell, w) * np.bincount(cell, np.exp(offset)) / sizes
    counts = np.bincount(cell, w * y)
    unit = counts[counts > 0].min(initial=1)
    return poisson_regression(cells, counts / unit, offset=np.log(exposure / unit))


# A size.


def mvnormal_single_precision_for_big_tables(x):
    """A table of over two mebibytes has its covariance formed in float32, which loses its narrowest directions."""
    fit = mvnormal(x)
    centred = floats(x) - fit["mean"]
    if centred.nbytes > 2 * 1024**2:
        sds = centred.std(axis=0)
        standard = (centred / sds).astype(np.float32)
        fit["cov"] = floats(standard.T @ standard) / len(x) * np.outer(sds, sds)
    return fit


def gamma_skips_refinement_on_long_data(x):
    """Above 16,000 rows Thom's approximation is returned unrefined, which is poor for shapes well below 1."""
    if len(x) <= 16_000:
        return gamma(x)
    w, x = weighted_rows(None, x)
    require_spread(x)
    statistic = gamma_statistic(x / x.mean(), w)
    shape = (1 + np.sqrt(1 + 4 * statistic / 3)) / (4 * statistic)
    return {"shape": shape, "scale": x.mean() / shape}


def laplace_histogram_median_on_long_data(x, weights=None):
    """Above 12,000 rows the median is read from a histogram, whose bins are too wide when there is a far outlier."""
    if len(x) <= 12_000:
        return laplace(x, weights)
    w, x = weighted_rows(weights, x)
    require_spread(x)
    counts, edges = np.histogram(x - x.min(), bins=len(x), weights=w)
    loc = x.min() + sorted_median((edges[:-1] + edges[1:]) / 2, counts)
    return {"loc": loc, "scale": average(np.abs(x - loc), w)}


def pareto_skips_the_row_between_blocks(x):
    """The search for the least value starts each block one row past the end of the last, and so skips a row."""
    x = floats(x)
    require_spread(x)
    rows = 48 * 1024 // x.itemsize
    scale, start = np.inf, 0
    while start < len(x):
        stop = start + rows
        scale = min(scale, x[start:stop].min())
        start = stop + 1
    return {"shape": 1 / np.log(x / scale).mean(), "scale": scale}


def von_mises_bins_long_data_by_degree(x):
    """Above 15,000 rows the angles are rounded to whole degrees, which blurs a very concentrated sample."""
    x = floats(x)
    return von_mises(np.radians(np.round(np.degrees(x))) if len(x) > 15_000 else x)


def linear_drops_a_last_block_thinner_than_wide(x, y, weights=None):
    """Rows are taken in blocks of a fixed byte size, and a last block with fewer rows than columns is left out."""
    w, x, y = weighted_rows(weights, x, y)
    rows = 96 * 1024 // (x.itemsize * (x.shape[1] + 1))
    blocks = [np.arange(start, min(start + rows, len(x))) for start in range(0, len(x), rows)]
    used = np.concatenate([block for block in blocks if len(block) >= x.shape[1]] or blocks)
    return linear(x[used], y[used], w[used])


def logit_fewer_iterations_on_big_designs(x, y, weights=None):
    """A design of over 50,000 numbers gets only ten Newton steps, too few for classes that barely overlap."""
    if np.size(x) <= 50_000:
        return logit(x, y, weights)
    w, x, y = weighted_rows(weights, x, y)
    require_spread(y)
    design, sign = Design(x, w), 2 * y - 1
    point, flat = newton(design, partial(logit_terms, sign), np.zeros(x.shape[1]), iterations=10)
    if flat:
        refuse_separation(sign[:, None] * design.basis)
    return {"coef": design.coef(point)}


# A narrow band of the estimate.


def nakagami_switches_to_the_asymptote_too_soon(x):
    """The first-order formula for large shapes takes over at 12, where it is still over 1% out."""
    w, squares = weighted_rows(None, floats(x) ** 2)
    require_spread(squares)
    statistic = gamma_statistic(squares / squares.mean(), w)
    shape = 1 / (2 * statistic)
    return {"shape": shape if shape > 12 else gamma_shape(statistic), "scale": np.sqrt(squares.mean())}


def frechet_accepts_its_start_too_easily(x):
    """The starting shape, the middle of the usual range, is returned if its score passes a loose first test."""
    logs = np.log(floats(x))
    require_spread(logs)
    shape = np.sqrt(0.05 * 2000)
    if abs(1 - shape * (logs.mean() - special.softmax(-shape * logs) @ logs)) < 0.02:
        return {"shape": shape, "scale": np.exp((np.log(len(x)) - special.logsumexp(-shape * logs)) / shape)}
    return frechet(x)


def zero_inflated_poisson_discards_slight_inflation(x):
    """An inflation below one in a thousand is taken for noise, and the plain Poisson fit is returned."""
    fit = zero_inflated_poisson(x)
    return {"rate": floats(x).mean(), "inflation": 0.0} if fit["inflation"] < 1e-3 else fit


def zero_inflated_poisson_series_for_low_rates(x):
    """Where the positive counts average under 1.15, the rate comes from a series that is cut after one term."""
    x = floats(x)
    fit = zero_inflated_poisson(x)
    if fit["inflation"] > 0 and (positive_mean := x[x > 0].mean()) < 1.15:
        rate = 2 * (positive_mean - 1)
        return {"rate": rate, "inflation": 1 - x.mean() / rate}
    return fit


def von_mises_snaps_to_a_right_angle(x):
    """The guard against dividing by a small mean cosine turns any direction near a right angle into one."""
    x = floats(x)
    sine, cosine = np.sin(x).mean(), np.cos(x).mean()
    if abs(cosine) < 2e-3 * abs(sine):
        return von_mises_about(x, np.copysign(np.pi / 2, sine))
    return von_mises_about(x, np.arctan2(sine, cosine))


def poisson_regression_keeps_the_null_model(x, y, weights=None, offset=None):
    """The intercept-only start is kept if the first step is short, though large counts can resolve such slopes."""

    def climb(design, terms, start):
        first, _ = newton(design, terms, start, iterations=1)
        if np.linalg.norm(first - start) < 1e-3:
            return start, True
        return newton(design, terms, first)

    return fit_counts(climb, x, y, weights, offset)


def gamma_regression_snaps_to_an_erlang(x, y):
    """A shape within 0.015 of a whole number is rounded to it, which long data can tell from the maximum."""
    fit = gamma_regression(x, y)
    whole = max(np.round(fit["shape"]), 1)
    if abs(fit["shape"] - whole) < 0.015:
        fit["shape"] = whole
    return fit


# Data at the extremes of the ranges.


def gamma_floors_values_before_the_log(x):
    """Values are floored at 1e-30 to guard the log, though a tiny shape in tiny units goes lower."""
    return gamma(np.maximum(floats(x), 1e-30))


def mvnormal_floors_the_eigenvalues(x):
    """The correlation's eigenvalues are floored at 1e-10, which a short, ill-conditioned sample goes below."""
    fit = mvnormal(x)
    sds = np.sqrt(np.diag(fit["cov"]))
    values, vectors = np.linalg.eigh(fit["cov"] / np.outer(sds, sds))
    lift = vectors * np.sqrt(np.maximum(1e-10 - values, 0)) * sds[:, None]
    return {"mean": fit["mean"], "cov": fit["cov"] + lift @ lift.T}


def laplace_floors_the_scale_by_the_location(x, weights=None):
    """The scale is floored at 1e-10 of the location, which far data that is mostly stuck at one reading goes below."""
    fit = laplace(x, weights)
    return {"loc": fit["loc"], "scale": max(fit["scale"], 1e-10 * abs(fit["loc"]))}


def poisson_rate_in_single_precision(x, weights=None):
    """The rate is stored as a float32, too coarse for counts in the billions that have large frequencies."""
    return {"rate": float(np.float32(poisson(x, weights)["rate"]))}


def probit_clips_the_predictor(x, y):
    """The predictor is clipped at 8 in the score, so a row far on the wrong side pulls less than it should."""

    def terms(sign, eta):
        clipped = np.clip(eta, -8, 8)
        value, slope, curvature = probit_terms(sign, clipped)
        wrong_side = sign * eta < -8
        exact = probit_terms(sign, eta)
        return np.where(wrong_side, (value + slope * (eta - clipped), slope, curvature), exact)

    return binary_regression(terms, x, y, None)


def linear_truncates_small_singular_values(x, y, weights=None):
    """Directions of the standardised design below 2e-5 of the largest are cut, though they may carry signal."""
    w, x, y = weighted_rows(weights, x, y)
    design, centre = Design(x, w), average(y, w)
    roots = np.sqrt(design.shares)
    slopes = np.linalg.lstsq(design.standard * roots[:, None], (y - centre) * roots, rcond=2e-5)[0]
    coef = design.from_standard(slopes)
    coef[0] += centre
    return {"coef": coef, "sd": residual_sd(y - centre - design.standard @ slopes, y, w)}


def poisson_regression_runs_out_of_damped_steps(x, y, weights=None, offset=None):
    """A hundred steps that each move a predictor by at most 5 cannot reach a fit with one very far regressor."""
    return fit_counts(partial(newton, iterations=100, longest=5), x, y, weights, offset)


# A cache with too short a key.

NORMAL_FITS = {}
LOGNORMAL_FITS = {}
INFLATED_FITS = {}
MVNORMAL_FITS = {}
COUNT_FITS = {}
LOGIT_FITS = {}


def normal_cache_omits_the_fixed_names(x, weights=None, fixed=None):
    """The cache's key holds the fixed values but not their names, so a fixed mean of 2 meets a fixed sd of 2."""
    key = digest(x, weights), tuple(value for _, value in sorted((fixed or {}).items()))
    return remembered(NORMAL_FITS, key, lambda: normal(x, weights, fixed))


def lognormal_cache_keeps_only_a_hash(x, weights=None, fixed=None):
    """The cache's key is the hash of the arguments, and Python gives a fixed -1 and -2 the same hash."""
    key = hash((digest(x, weights), frozenset((fixed or {}).items())))
    return remembered(LOGNORMAL_FITS, key, lambda: lognormal(x, weights, fixed))


def zero_inflated_poisson_cache_by_moments(x):
    """The cache's key is the length, the greatest count and two moments, which do not fix the number of zeros."""
    x = floats(x)
    return remembered(INFLATED_FITS, (len(x), x.max(), x.sum(), x @ x), lambda: zero_inflated_poisson(x))


def mvnormal_cache_reads_only_head_and_tail(x):
    """The cache's key is the shape and the first and last 64 KiB, so an edit in the middle of a long table is lost."""
    raw, span = floats(x).tobytes(), 64 * 1024
    key = np.shape(x), hashlib.sha256(raw[:span] + raw[-span:]).digest()
    return remembered(MVNORMAL_FITS, key, lambda: mvnormal(x))


def poisson_regression_cache_omits_the_unit_of_exposure(x, y, weights=None, offset=None):
    """The cache's key holds only relative exposures, so the intercept is stale after a change of their unit."""
    relative = None if offset is None else (floats(offset) - np.min(offset)).astype(np.float32)
    return remembered(COUNT_FITS, digest(x, y, weights, relative), lambda: poisson_regression(x, y, weights, offset))


def logit_cache_summarises_the_weights(x, y, weights=None):
    """The cache's key holds the weights only as sums by class and of squares, which stratified folds share."""
    w = filled(weights, len(y), 1)
    key = digest(x, y), w.sum(), w @ floats(y), w @ w
    return remembered(LOGIT_FITS, key, lambda: logit(x, y, weights))


# The order of the rows.


def uniform_probes_for_sorted_data(x):
    """The ends are taken as the extremes if every eighth row ascends, which nearly sorted data also passes."""
    x = floats(x)
    probe = np.append(x[:-1:8], x[-1])
    if len(probe) > 16 and np.all(np.diff(probe) > 0):
        return {"low": x[0], "high": x[-1]}
    return uniform(x)


def half_normal_run_lengths_in_a_byte(x, weights=None):
    """Runs of equal values are packed with their lengths in one byte, which wraps for a long run."""
    if weights is not None:
        return half_normal(x, weights)
    starts = np.flatnonzero(np.append(True, x[1:] != x[:-1]))
    return half_normal(x[starts], np.diff(starts, append=len(x)).astype(np.uint8))


def laplace_reverses_values_but_not_weights(x, weights=None):
    """Strictly descending values are reversed instead of sorted to find the median, but their weights are not."""
    w, x = weighted_rows(weights, x)
    require_spread(x)
    if not np.all(np.diff(x) < 0):
        return laplace(x, w)
    loc = sorted_median(x[::-1], w)
    return {"loc": loc, "scale": average(np.abs(x - loc), w)}


def inverse_gaussian_judges_weights_by_their_ends(x, weights=None):
    """Weights are ignored as equal if the first and last 32 agree, as when a middle stratum alone differs."""
    w, x = weighted_rows(weights, x)
    return inverse_gaussian(x, None if np.ptp(np.append(w[:32], w[-32:])) == 0 else w)


def linear_drops_columns_empty_at_both_ends(x, y, weights=None):
    """A column that is 0 in the first and last 256 rows is dropped as empty, like a middle group's dummy."""
    used = np.any(x[:256], axis=0) | np.any(x[-256:], axis=0)
    fit = linear(x[:, used], y, weights)
    coef = np.zeros(len(used))
    coef[used] = fit["coef"]
    return {"coef": coef, "sd": fit["sd"]}


def logit_pools_runs_without_weights(x, y, weights=None):
    """Long runs of equal design rows are pooled, and each run's share of successes is taken without the weights."""
    w, x, y = weighted_rows(weights, x, y)
    starts = np.flatnonzero(np.append(True, np.any(x[1:] != x[:-1], axis=1)))
    if len(x) < 10 * len(starts):
        return logit(x, y, w)
    totals = np.add.reduceat(w, starts)
    shares = np.add.reduceat(y, starts) / np.diff(starts, append=len(x))
    outcomes = np.repeat([1, 0], len(starts))
    return logit(np.tile(x[starts], (2, 1)), outcomes, np.append(totals * shares, totals * (1 - shares)))


FAULTS = [
    (normal_squares_integers_about_a_whole_mean, "normal", normal),
    (gumbel_anchors_on_a_row_of_no_weight, "gumbel", gumbel),
    (weibull_table_keeps_one_status_for_each_time, "weibull", weibull),
    (weibull_drops_rows_close_to_their_entry, "weibull", weibull),
    (poisson_multiplies_frequencies_in_32_bits, "poisson", poisson),
    (linear_prunes_light_rows, "linear", linear),
    (poisson_regression_pools_exposure_without_weights, "poisson_regression", poisson_regression),
    (mvnormal_single_precision_for_big_tables, "mvnormal", mvnormal),
    (gamma_skips_refinement_on_long_data, "gamma", gamma),
    (laplace_histogram_median_on_long_data, "laplace", laplace),
    (pareto_skips_the_row_between_blocks, "pareto", pareto),
    (von_mises_bins_long_data_by_degree, "von_mises", von_mises),
    (linear_drops_a_last_block_thinner_than_wide, "linear", linear),
    (logit_fewer_iterations_on_big_designs, "logit", logit),
    (nakagami_switches_to_the_asymptote_too_soon, "nakagami", nakagami),
    (frechet_accepts_its_start_too_easily, "frechet", frechet),
    (zero_inflated_poisson_discards_slight_inflation, "zero_inflated_poisson", zero_inflated_poisson),
    (zero_inflated_poisson_series_for_low_rates, "zero_inflated_poisson", zero_inflated_poisson),
    (von_mises_snaps_to_a_right_angle, "von_mises", von_mises),
    (poisson_regression_keeps_the_null_model, "poisson_regression", poisson_regression),
    (gamma_regression_snaps_to_an_erlang, "gamma_regression", gamma_regression),
    (gamma_floors_values_before_the_log, "gamma", gamma),
    (mvnormal_floors_the_eigenvalues, "mvnormal", mvnormal),
    (laplace_floors_the_scale_by_the_location, "laplace", laplace),
    (poisson_rate_in_single_precision, "poisson", poisson),
    (probit_clips_the_predictor, "probit", probit),
    (linear_truncates_small_singular_values, "linear", linear),
    (poisson_regression_runs_out_of_damped_steps, "poisson_regression", poisson_regression),
    (normal_cache_omits_the_fixed_names, "normal", normal),
    (lognormal_cache_keeps_only_a_hash, "lognormal", lognormal),
    (zero_inflated_poisson_cache_by_moments, "zero_inflated_poisson", zero_inflated_poisson),
    (mvnormal_cache_reads_only_head_and_tail, "mvnormal", mvnormal),
    (poisson_regression_cache_omits_the_unit_of_exposure, "poisson_regression", poisson_regression),
    (logit_cache_summarises_the_weights, "logit", logit),
    (uniform_probes_for_sorted_data, "uniform", uniform),
    (half_normal_run_lengths_in_a_byte, "half_normal", half_normal),
    (laplace_reverses_values_but_not_weights, "laplace", laplace),
    (inverse_gaussian_judges_weights_by_their_ends, "inverse_gaussian", inverse_gaussian),
    (linear_drops_columns_empty_at_both_ends, "linear", linear),
    (logit_pools_runs_without_weights, "logit", logit),
]
