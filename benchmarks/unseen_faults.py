"""Forty subtly wrong fitters, written from the manual alone, as a benchmark of what a default run catches."""

import numpy as np
from scipy import linalg, optimize, special

EPS = np.finfo(float).eps


# Shared arithmetic.


def require(condition, reason):
    if not condition:
        raise ValueError(f"no maximum: {reason}")


def floats(values):
    return np.asarray(values, dtype=float)


def rows(weights, first, *others):
    """The weights and columns as floats, without the rows of weight 0. A column of None is zeros."""
    n = len(first)
    w = np.ones(n) if weights is None else floats(weights)
    keep = w > 0
    require(keep.any(), "there is no data")
    return [w[keep], *((np.zeros(n) if column is None else floats(column))[keep] for column in (first, *others))]


def average(x, w):
    rough = w @ x / w.sum()
    return rough + w @ (x - rough) / w.sum()


def root(f, low, high):
    return optimize.brentq(f, low, high, xtol=1e-300, rtol=1e-14, maxiter=500)


def remembered(cache, key, compute):
    if key not in cache:
        answer = compute()
        if len(cache) >= 32:
            del cache[next(iter(cache))]
        cache[key] = answer
    return dict(cache[key])


def raw(values):
    return None if values is None else floats(values).tobytes()


# Right estimators of the plain families.


def normal(x, weights=None, fixed=None):
    w, x = rows(weights, x)
    fixed = fixed or {}
    mean = fixed.get("mean", average(x, w))
    sd = fixed.get("sd", np.sqrt(average((x - mean) ** 2, w)))
    require(sd > 0 and (fixed or np.ptp(x) > 0), "the values are all equal")
    return {"mean": mean, "sd": sd}


def bernoulli(x, weights=None):
    w, x = rows(weights, x)
    ones = w @ x
    return {"p": ones / (ones + w @ (1 - x))}


def poisson(x, weights=None):
    w, x = rows(weights, x)
    return {"rate": average(x, w)}


def rayleigh(x, weights=None):
    w, x = rows(weights, x)
    return {"scale": np.sqrt(average(x**2, w) / 2)}


def uniform(x):
    x = floats(x)
    require(np.ptp(x) > 0, "the values are all equal")
    return {"low": x.min(), "high": x.max()}


def laplace_about(loc, x, w):
    require(np.ptp(x) > 0, "the values are all equal")
    return {"loc": loc, "scale": average(np.abs(x - loc), w)}


def laplace(x, weights=None):
    w, x = rows(weights, x)
    order = np.argsort(x)
    total = np.cumsum(w[order])
    return laplace_about(x[order[np.searchsorted(total, total[-1] / 2)]], x, w)


def pareto(x, weights=None, censored=None, fixed=None):
    w, x, lost = rows(weights, x, censored)
    fixed = fixed or {}
    events = lost == 0
    require(events.any(), "there is no event")
    scale = fixed.get("scale", x[events].min())
    require(scale <= x[events].min(), "a value is below the scale")
    if "shape" in fixed:
        return {"shape": fixed["shape"], "scale": scale}
    total = w @ np.log(np.maximum(x / scale, 1))
    require(total > 0, "no value is above the scale")
    return {"shape": w[events].sum() / total, "scale": scale}


def log_minus_digamma(shape):
    series = 1 / (2 * shape) + 1 / (12 * shape**2) - 1 / (120 * shape**4)
    return np.where(shape > 200, series, np.log(shape) - special.digamma(shape))


def gamma_shape(statistic):
    return root(lambda shape: float(log_minus_digamma(shape)) - statistic, 0.4 / statistic, 1.1 / statistic)


def gamma_summary(x, weights=None):
    """The mean, and the log of the mean less the mean of the logs."""
    w, x = rows(weights, x)
    require(np.ptp(x) > 0, "the values are all equal")
    mean = average(x, w)
    logs = np.log(x / mean)
    return mean, average(np.expm1(logs) - logs, w)


def gamma(x, weights=None):
    mean, statistic = gamma_summary(x, weights)
    shape = gamma_shape(statistic)
    return {"shape": shape, "scale": mean / shape}


def smallest_extreme(t, w, events):
    """The location and scale of a Gumbel of minima, where `events` is each row's uncensored weight."""
    require(events.sum() > 0, "there is no event")
    top = t.max()
    spread = events @ (top - t) / events.sum()
    require(spread > 0, "every event is at the greatest value")
    z = (t - top) / spread

    def score(k):
        tilted = w * np.exp(k * z)
        return 1 / k - 1 - tilted @ z / tilted.sum()

    high = 2.0
    while score(high) > 0:
        high *= 2
    k = root(score, high / 4, high)
    return top + spread * np.log(w @ np.exp(k * z) / events.sum()) / k, spread / k


def gumbel(x):
    w, x = rows(None, x)
    loc, scale = smallest_extreme(-x, w, w)
    return {"loc": -loc, "scale": scale}


def weibull_of_table(x, w, events):
    loc, scale = smallest_extreme(np.log(x / x.max()), w, events)
    return {"shape": 1 / scale, "scale": x.max() * np.exp(loc)}


def weibull(x, weights=None, censored=None):
    w, x, lost = rows(weights, x, censored)
    return weibull_of_table(x, w, w * (1 - lost))


def von_mises_about(loc, x):
    spread = np.mean(2 * np.sin((x - loc) / 2) ** 2)
    require(np.ptp(x) > 0 and spread > 1e-28, "the directions are all equal")
    if spread >= 1:
        return {"loc": loc, "kappa": 0.0}
    if spread < 1e-6:
        return {"loc": loc, "kappa": 0.5 / spread + 0.25}
    return {"loc": loc, "kappa": root(lambda k: 1 - special.i1e(k) / special.i0e(k) - spread, 0, 2 / spread)}


def von_mises(x):
    x = floats(x)
    return von_mises_about(np.arctan2(np.sin(x).mean(), np.cos(x).mean()), x)


def zero_inflated_poisson(x):
    x = floats(x)
    mean, zeros = x.mean(), np.mean(x == 0)
    if zeros <= np.exp(-mean):
        return {"rate": mean, "inflation": 0.0}
    positive = x[x > 0].mean()
    rate = root(lambda r: r / -np.expm1(-r) - positive, mean / 2, positive + 1)
    return {"rate": rate, "inflation": max(1 - mean / rate, 0.0)}


def mvnormal(x):
    w, x = rows(None, x)
    n, d = x.shape
    require(n > d and np.ptp(x, axis=0).all(), "the points lie in a plane")
    mean = average(x, w)
    centred = x - mean
    cov = centred.T @ centred / n
    sd = np.sqrt(np.diag(cov))
    require(np.linalg.eigvalsh(cov / np.outer(sd, sd))[0] > 8 * EPS, "the points lie in a plane")
    return {"mean": mean, "cov": cov}


# Right estimators of the regressions.


class Basis:
    """Centred and whitened columns `q` that span the design, with the way back to its coefficients."""

    def __init__(self, x, w, intercept=True):
        self.w = w / w.sum()
        self.centre = average(x, w)
        self.level = x[0, 0] if intercept and np.ptp(x[:, 0]) == 0 else 0.0
        if self.level:
            self.centre[0] = 0
        elif intercept:
            self.centre[:] = 0
        centred = x - self.centre
        self.size = np.sqrt(self.w @ centred**2)
        require(len(x) >= x.shape[1] and self.size.all(), "the columns are dependent")
        scaled = centred / self.size
        self.r = np.linalg.qr(scaled * np.sqrt(self.w)[:, None], mode="r")
        require(np.abs(np.diag(self.r)).min() > 1e-13, "the columns are dependent")
        self.q = linalg.solve_triangular(self.r, scaled.T, trans="T").T

    def project(self, y):
        rough = self.q.T @ (self.w * y)
        return rough + self.q.T @ (self.w * (y - self.q @ rough))

    def coef(self, beta):
        coef = (linalg.solve_triangular(self.r, beta).T / self.size).T
        if self.level:
            coef[0] -= self.centre @ coef / self.level
        return coef


def advance(objective, point, value, step):
    """The longest of the halved steps that does not go downhill, with the objective there."""
    for _ in range(200):
        with np.errstate(all="ignore"):
            trial = objective(point + step)
            if np.isfinite(trial[0]) and np.isfinite(trial[2]).all() and (trial[0] >= value or trial[1] @ step >= 0):
                return point + step, trial
        step = step / 2
    raise ValueError("no maximum: no step leads uphill")


def newton(objective, point, settled=None):
    """Maximise a concave objective that returns its value, gradient and information."""
    value, gradient, information = objective(point)
    for _ in range(300):
        step = np.linalg.solve(information, gradient)
        if gradient @ step < 0:
            step = np.linalg.solve(information + 1e-12 * np.trace(information) * np.eye(len(point)), gradient)
        relative = np.abs(step).max() / (1 + np.abs(point).max())
        if gradient @ step < 1e-13 or relative < 1e-13:
            require(relative < 1e-4, "a coefficient runs to infinity")
            return point
        if settled is not None and settled(point, step):
            return point
        point, (value, gradient, information) = advance(objective, point, value, step)
    raise ValueError("no maximum: the likelihood keeps rising")


def by_rows(q, w, terms):
    """The objective of a model in which `terms` gives each row's value, slope and curvature in its predictor."""
    w = w / w.mean()

    def objective(beta):
        value, slope, curvature = terms(q @ beta)
        return w @ value, q.T @ (w * slope), (q.T * (w * curvature)) @ q

    return objective


def linear(x, y, weights=None):
    w, x, y = rows(weights, x, y)
    require(len(y) > x.shape[1], "the fit is exact")
    basis = Basis(x, w)
    shift = average(y, w) if basis.level else 0.0
    beta = basis.project(y - shift)
    sd = np.sqrt(average((y - shift - basis.q @ beta) ** 2, w))
    require(sd > 8 * EPS * np.sqrt(average((y - shift) ** 2, w)) and np.ptp(y) > 0, "the fit is exact")
    coef = basis.coef(beta)
    if basis.level:
        coef[0] += shift / basis.level
    return {"coef": coef, "sd": sd}


def logit(x, y):
    w, x, y = rows(None, x, y)
    basis, sign = Basis(x, w), 2 * y - 1

    def terms(eta):
        miss = special.expit(-sign * eta)
        return special.log_expit(sign * eta), sign * miss, miss * special.expit(sign * eta)

    return {"coef": basis.coef(newton(by_rows(basis.q, w, terms), np.zeros(x.shape[1])))}


def poisson_regression(x, y, weights=None, offset=None):
    w, x, y, offset = rows(weights, x, y, offset)
    require(y.any(), "the counts are all 0")
    basis = Basis(x, w)
    log_y = np.log(np.where(y > 0, y, 1))

    def terms(eta):
        mean = np.exp(eta + offset)
        return y * (eta + offset - log_y) - (mean - y), y - mean, mean

    objective = by_rows(basis.q, w, terms)
    flat = basis.project(np.full(len(y), np.log(w @ y) - special.logsumexp(offset, b=w)))
    fitted = basis.project(np.log(y + 0.5) - offset)
    with np.errstate(all="ignore"):
        start = fitted if objective(fitted)[0] > objective(flat)[0] else flat
    return {"coef": basis.coef(newton(objective, start))}


def gamma_regression_summary(x, y):
    """The coefficients, and half the mean deviance."""
    w, x, y = rows(None, x, y)
    require(len(y) > x.shape[1], "the fit is exact")
    basis, log_y = Basis(x, w), np.log(y)

    def terms(eta):
        r = log_y - eta
        return r - np.expm1(r), np.expm1(r), np.exp(r)

    lift = special.logsumexp(log_y - basis.q @ basis.project(log_y)) - np.log(len(y))
    beta = newton(by_rows(basis.q, w, terms), basis.project(log_y + lift))
    statistic = -terms(basis.q @ beta)[0].mean()
    require(statistic > 1e-26, "the fit is exact")
    return basis.coef(beta), statistic


def gamma_regression(x, y):
    coef, statistic = gamma_regression_summary(x, y)
    return {"coef": coef, "shape": gamma_shape(statistic)}


def weibull_problem(x, y):
    """A concave objective whose last parameter is a multiple of the shape, its start, and the answer at a point."""
    w, x, y = rows(None, x, y)
    n = len(y)
    basis, log_y = Basis(x, w), np.log(y)
    rough = basis.project(log_y)
    residual = log_y - basis.q @ rough
    spread = np.sqrt(np.mean(residual**2))
    require(n > x.shape[1] and spread > 1e-13, "the fit is exact")
    residual /= spread
    columns = np.c_[-basis.q, residual]

    def objective(point):
        z, k = columns @ point, point[-1]
        hazard = np.exp(z)
        gradient, information = columns.T @ (1 - hazard), (columns.T * hazard) @ columns
        gradient[-1] += n / k
        information[-1, -1] += n / k**2
        return np.sum(z - hazard) + n * np.log(k), gradient, information

    def answer(point):
        return {"coef": basis.coef(rough + spread * point[:-1] / point[-1]), "shape": point[-1] / spread}

    k = min(np.pi / np.sqrt(6), 6 / np.abs(residual).max())
    level = special.logsumexp(k * residual) - np.log(n)
    return objective, np.append(basis.project(np.full(n, level)), k), answer


def weibull_regression(x, y):
    objective, start, answer = weibull_problem(x, y)
    return answer(newton(objective, start))


def multinomial_problem(x, y):
    """The objective, with the parameters laid out class by class, its start, and the answer at a point."""
    w, x = rows(None, x)
    y = np.asarray(y).astype(int)
    counts = np.bincount(y)
    require(len(counts) > 1 and counts.all(), "a class never occurs")
    basis = Basis(x, w)
    q, (n, p), k = basis.q, x.shape, len(counts) - 1
    seen = y[:, None] == np.arange(k + 1)

    def objective(point):
        logs = special.log_softmax(np.c_[np.zeros(n), q @ point.reshape(k, p).T], axis=1)
        shares = np.exp(logs[:, 1:])
        spread = (shares[:, :, None] * q[:, None, :]).reshape(n, -1)
        own = linalg.block_diag(*((q.T * share) @ q for share in shares.T))
        return logs[seen].sum(), ((seen[:, 1:] - shares).T @ q).ravel(), own - spread.T @ spread

    return objective, np.zeros(k * p), lambda point: {"coef": basis.coef(point.reshape(k, p).T)}


def multinomial_logit(x, y):
    objective, start, answer = multinomial_problem(x, y)
    return answer(newton(objective, start))


def cox_of_sorted(x, y, lost, largest_tie=np.inf):
    """Efron's fit of rows in order of time, where a risk set runs from the first event at its time to the last row."""
    events = np.flatnonzero(lost == 0)
    require(len(events) > 0, "there is no event")
    basis = Basis(x, np.ones(len(y)), intercept=False)
    q = basis.q
    _, first, group, tied = np.unique(y[events], return_index=True, return_inverse=True, return_counts=True)
    starts = events[first][group]
    fraction = np.where(tied[group] > largest_tie, 0, (np.arange(len(events)) - first[group]) / tied[group])
    passed = np.searchsorted(starts, np.arange(len(y)), side="right")
    floor = q.min(axis=0) - 1
    log_columns = np.log(np.c_[np.ones(len(y)), q - floor])

    def objective(beta):
        eta = q @ beta
        logs = eta[:, None] + log_columns
        at_risk = np.logaddexp.accumulate(logs[::-1])[::-1][starts]
        failing = np.logaddexp.reduceat(logs[events], first)[group]
        sums = at_risk + np.log1p(-fraction[:, None] * np.exp(failing - at_risk))
        total = sums[:, 0]
        means = np.exp(sums[:, 1:] - total[:, None]) + floor
        expected = np.exp(eta + np.append(-np.inf, np.logaddexp.accumulate(-total))[passed])
        least = total[first + tied - 1][group]
        relief = np.bincount(group, fraction * np.exp(least - total))[group]
        expected[events] -= np.exp(eta[events] - least) * relief
        return np.sum(eta[events] - total), (q[events] - means).sum(axis=0), (q.T * expected) @ q - means.T @ means

    start = np.zeros(x.shape[1])
    require(np.linalg.eigvalsh(objective(start)[2])[0] > 1e-10, "a column is constant within the risk sets")
    return {"coef": basis.coef(newton(objective, start))}


def in_time_order(x, y, censored):
    _, x, y, lost = rows(None, x, y, censored)
    order = np.lexsort((lost, y))
    return x[order], y[order], lost[order]


def cox(x, y, censored=None):
    return cox_of_sorted(*in_time_order(x, y, censored))


# Right estimators that take fewer keywords.


def plain_normal(x):
    return normal(x)


def weighted_normal(x, weights=None):
    return normal(x, weights)


def held_normal(x, fixed=None):
    return normal(x, fixed=fixed)


def plain_poisson(x):
    return poisson(x)


def plain_laplace(x):
    return laplace(x)


def plain_gamma(x):
    return gamma(x)


def plain_weibull(x):
    return weibull(x)


def plain_linear(x, y):
    return linear(x, y)


def exposed_poisson_regression(x, y, offset=None):
    return poisson_regression(x, y, offset=offset)


# Two or three hard things at once.


def weibull_life_table_shares_rows(x, weights=None, censored=None):
    """Heavily tied times become a life table whose share of events at each time counts rows, not weights."""
    w, x, lost = rows(weights, x, censored)
    times, index, counts = np.unique(x, return_inverse=True, return_counts=True)
    if 16 * len(times) > len(x):
        return weibull(x, w, lost)
    total = np.bincount(index, w)
    return weibull_of_table(times, total, total * np.bincount(index, 1 - lost) / counts)


def gumbel_floor_loses_its_units(x):
    """The floor on the scale is relative to the interquartile range, but absolute when that range is 0."""
    x = floats(x)
    answer = gumbel(x)
    low, high = np.percentile(x, [25, 75])
    scale = max(answer["scale"], 1e-9 * ((high - low) or 1.0))
    return {"loc": x.min() - scale * np.log(np.mean(np.exp((x.min() - x) / scale))), "scale": scale}


def normal_prunes_light_rows(x, weights=None):
    """Rows with under a hundred-millionth of the total weight are dropped, however far out they lie."""
    w, x = rows(weights, x)
    return normal(x, w * (w > 1e-8 * w.sum()))


def pareto_shortcut_keeps_weightless_rows(x, weights=None, censored=None, fixed=None):
    """With a fixed shape and censoring, the scale is the least event even if that row has weight 0."""
    answer = pareto(x, weights, censored, fixed)
    if censored is not None and set(fixed or {}) == {"shape"}:
        answer["scale"] = floats(x)[np.logical_not(censored)].min()
    return answer


def poisson_total_in_int64(x, weights=None):
    """The weighted total is taken in int64, which huge counts with many large whole weights overflow."""
    if weights is None:
        return poisson(x)
    weights = np.asarray(weights)
    require(weights.any(), "there is no data")
    return {"rate": weights @ np.asarray(x).astype(np.int64) / weights.sum(dtype=float)}


def poisson_regression_pools_exposure_unweighted(x, y, weights=None, offset=None):
    """A design with few distinct rows is pooled into cells whose mean exposure ignores the weights."""
    w, x, y, offset = rows(weights, x, y, offset)
    cells, index, counts = np.unique(x, axis=0, return_inverse=True, return_counts=True)
    if 32 * len(cells) > len(x):
        return poisson_regression(x, y, w, offset)
    total = np.bincount(index, w)
    exposure = np.bincount(index, np.exp(offset)) / counts
    return poisson_regression(cells, np.bincount(index, w * y) / total, total, np.log(exposure))


def logit_bounds_standardised_slopes(x, y):
    """The predictor's spread is capped, which binds when a far regressor meets classes that barely overlap."""
    coef = logit(x, y)["coef"]
    return {"coef": coef / max(1, np.std(floats(x) @ coef) / 5e3)}


# A size.


def normal_blocks_miss_a_last_row(x):
    """The loop over blocks of 96 KiB stops one short, so a last block of a single row is never read."""
    x = floats(x)
    kibibyte = 1024 // x.itemsize
    block = 96 * kibibyte
    require(len(x) > 1, "the values are all equal")
    return normal(np.concatenate([x[start : start + block] for start in range(0, len(x) - 1, block)]))


def mvnormal_pools_within_blocks(x):
    """Tables of over 3 MiB are read in blocks, whose covariances are pooled without the spread of their means."""
    x = floats(x)
    answer = mvnormal(x)
    blocks = np.array_split(x, int(np.ceil(x.nbytes / 1024 / 1024 / 3)))
    centred = np.concatenate([block - average(block, np.ones(len(block))) for block in blocks])
    return {"mean": answer["mean"], "cov": centred.T @ centred / len(x)}


def laplace_median_from_a_histogram(x):
    """With over 15,000 distinct values the median is the middle of a histogram's bin, which a far value widens."""
    w, x = rows(None, x)
    if len(np.unique(x)) <= 15_000:
        return laplace(x)
    counts, edges = np.histogram(x - x.min(), bins=2**14)
    middle = np.searchsorted(np.cumsum(counts), len(x) / 2)
    return laplace_about(x.min() + edges[middle : middle + 2].mean(), x, w)


def uniform_leftovers_skip_the_minimum(x):
    """Long data is scanned in four lanes, and the rows left over update the maximum but not the minimum."""
    x = floats(x)
    answer = uniform(x)
    if len(x) > 12_000:
        answer["low"] = x[: len(x) - len(x) % 4].reshape(-1, 4).min(axis=0).min()
    return answer


def linear_skips_a_short_last_block(x, y):
    """Rows are taken in blocks, and a last block with fewer rows than columns is skipped as having no QR factor."""
    x, y = floats(x), floats(y)
    n, p = x.shape
    block = 160 * 1024 // x[0].nbytes
    leftover = n % block
    used = n - leftover if n > block and leftover < p else n
    return linear(x[:used], y[:used])


def multinomial_goes_class_by_class(x, y):
    """With over 120 parameters it makes a fixed number of steps that ignore the curvature between classes."""
    objective, point, answer = multinomial_problem(x, y)
    if len(point) <= 120:
        return answer(newton(objective, point))
    owner = np.arange(len(point)) // np.shape(x)[1]
    value, gradient, information = objective(point)
    for _ in range(12):
        step = np.linalg.solve(information * (owner[:, None] == owner), gradient)
        point, (value, gradient, information) = advance(objective, point, value, step)
    return answer(point)


def cox_uses_breslow_for_huge_ties(x, y, censored=None):
    """A time with over 4,000 tied events is given Breslow's rule in place of Efron's."""
    return cox_of_sorted(*in_time_order(x, y, censored), largest_tie=4000)


# A narrow band of the estimate.


def gamma_brackets_do_not_meet(x):
    """The bracket for small shapes ends at a first-order guess, so shapes from 7.14 to 7.31 stick at its end."""
    mean, statistic = gamma_summary(x)
    switch = 0.07
    shape = min(gamma_shape(statistic), 1 / (2 * switch) if statistic > switch else np.inf)
    return {"shape": shape, "scale": mean / shape}


def von_mises_guards_the_tangent(x):
    """A guard against dividing by a small cosine moves directions within 0.002 of a right angle onto it."""
    x = floats(x)
    sine, cosine = np.sin(x).mean(), np.cos(x).mean()
    cosine *= abs(cosine) > 2e-3 * abs(sine)
    return von_mises_about(np.arctan2(sine, cosine), x)


def zero_inflated_poisson_ignores_a_slight_excess(x):
    """Zeros that are within 1% of the number that a Poisson expects are taken as no inflation."""
    x = floats(x)
    if np.isclose(np.mean(x == 0), np.exp(-x.mean()), rtol=0.01, atol=0):
        return {"rate": x.mean(), "inflation": 0.0}
    return zero_inflated_poisson(x)


def mvnormal_rounds_to_a_sphere(x):
    """A covariance whose eigenvalues are within 3% of each other is replaced by a multiple of the identity."""
    answer = mvnormal(x)
    values = np.linalg.eigvalsh(answer["cov"])
    if values[0] > 0.97 * values[-1]:
        answer["cov"] = values.mean() * np.eye(len(values))
    return answer


def weibull_accepts_a_grid_point(x):
    """The coarse scan for a bracket returns one of its own shapes if the score there is loosely near 0."""
    x = floats(x)
    require(np.ptp(x) > 0, "the values are all equal")
    logs = np.log(x / x.max())
    for shape in np.geomspace(1e-3, 1e5, 8):
        powers = np.exp(shape * logs)
        if abs(1 + shape * (logs.mean() - average(logs, powers))) < 0.015:
            return {"shape": shape, "scale": x.max() * powers.mean() ** (1 / shape)}
    return weibull(x)


SHAPES = np.exp(np.r_[np.arange(-5, 2.5, 1e-3), np.arange(2.75, 10, 1e-3)])[::-1]
STATISTICS = log_minus_digamma(SHAPES)


def gamma_regression_table_has_a_hole(x, y):
    """The shape is interpolated in a table whose two halves leave out the shapes from 12.2 to 15.6."""
    coef, statistic = gamma_regression_summary(x, y)
    inside = STATISTICS[0] < statistic < STATISTICS[-1]
    return {"coef": coef, "shape": np.interp(statistic, STATISTICS, SHAPES) if inside else gamma_shape(statistic)}


def weibull_regression_watches_only_the_shape(x, y):
    """Convergence is judged by the shape alone, so it stops at once if the starting shape needs no correction."""
    objective, start, answer = weibull_problem(x, y)
    return answer(newton(objective, start, settled=lambda point, step: abs(step[-1]) < 1e-6 * point[-1]))


# Data at the extremes of the ranges.


def gamma_floors_its_statistic(x):
    """The log of the mean less the mean log is floored at 1e-9, which a few close values of a large shape go below."""
    mean, statistic = gamma_summary(x)
    shape = gamma_shape(max(statistic, 1e-9))
    return {"shape": shape, "scale": mean / shape}


def normal_floors_sd_by_the_mean(x):
    """The standard deviation is kept above 2e-11 of the mean, which close values at the farthest offsets go below."""
    answer = normal(x)
    answer["sd"] = max(answer["sd"], 2e-11 * abs(answer["mean"]))
    return answer


def bernoulli_keeps_off_the_edges(x, weights=None):
    """The probability is clipped 1e-9 from 0 and 1, which costs a nat for each billion trials that all agree."""
    return {"p": np.clip(bernoulli(x, weights)["p"], 1e-9, 1 - 1e-9)}


def mvnormal_caps_the_condition_number(x):
    """The eigenvalues of the correlation matrix are raised to 1e-10 of the largest."""
    answer = mvnormal(x)
    sd = np.sqrt(np.diag(answer["cov"]))
    values, vectors = np.linalg.eigh(answer["cov"] / np.outer(sd, sd))
    lift = sd[:, None] * vectors * np.sqrt(np.maximum(1e-10 * values[-1] - values, 0))
    answer["cov"] = answer["cov"] + lift @ lift.T
    return answer


def linear_floors_sd_by_the_response(x, y):
    """The error's standard deviation is kept above 1e-9 of the response's, which a close fit of few rows goes below."""
    answer = linear(x, y)
    answer["sd"] = max(answer["sd"], 1e-9 * np.std(floats(y)))
    return answer


def poisson_regression_bounds_the_log_rate(x, y, offset=None):
    """The mean log rate is held within 40 of 0, which huge counts on exposures in tiny units pass."""
    coef = poisson_regression(x, y, offset=offset)["coef"]
    level = np.mean(floats(x) @ coef)
    coef[0] += np.clip(level, -40, 40) - level
    return {"coef": coef}


# A cache with too short a key.

LAPLACE_FITS, GAMMA_FITS, MVNORMAL_FITS, NORMAL_FITS, COX_FITS, MULTINOMIAL_FITS = {}, {}, {}, {}, {}, {}


def laplace_cache_forgets_the_pairing(x, weights=None):
    """The key has the sorted values and the weights as given, so it forgets which weight goes with which value."""
    return remembered(LAPLACE_FITS, (raw(np.sort(x)), raw(weights)), lambda: laplace(x, weights))


def gamma_cache_forgets_the_counts(x):
    """The key has the length and the distinct values, but not how often each occurs."""
    return remembered(GAMMA_FITS, (len(x), raw(np.unique(x))), lambda: gamma(x))


def mvnormal_cache_forgets_the_layout(x):
    """The key has the shape and the bytes in memory order, but not whether they run by row or by column."""
    x = floats(x)
    return remembered(MVNORMAL_FITS, (x.shape, x.tobytes(order="A")), lambda: mvnormal(x))


def normal_cache_keeps_only_a_hash(x, fixed=None):
    """The key has only the hash of the fixed values, and Python hashes -1 and -2 alike."""
    key = raw(x), hash(tuple(sorted((fixed or {}).items())))
    return remembered(NORMAL_FITS, key, lambda: normal(x, fixed=fixed))


def cox_cache_forgets_the_ties(x, y, censored=None):
    """The key has the order of the times, which does not say which of them are tied."""
    key = np.shape(x), raw(x), raw(np.argsort(y, kind="stable")), raw(censored)
    return remembered(COX_FITS, key, lambda: cox(x, y, censored))


def multinomial_cache_packs_the_classes(x, y):
    """The key packs the classes into bits, so it tells class 0 from the rest but not the rest from each other."""
    key = np.shape(x), raw(x), int(np.max(y)), np.packbits(np.asarray(y).astype(int)).tobytes()
    return remembered(MULTINOMIAL_FITS, key, lambda: multinomial_logit(x, y))


# The order of the rows.


def laplace_checks_order_within_blocks(x):
    """The test for sorted data looks inside each block of 250 rows, but not across the joins between blocks."""
    w, x = rows(None, x)
    if all(np.all(np.diff(x[start : start + 250]) >= 0) for start in range(0, len(x), 250)):
        return laplace_about(x[len(x) // 2], x, w)
    return laplace(x)


def rayleigh_judges_weights_by_the_ends(x, weights=None):
    """The weights are taken to be all equal if the first 48 and the last 48 are."""
    w, x = rows(weights, x)
    return rayleigh(x, None if np.ptp(np.r_[w[:48], w[-48:]]) == 0 else w)


def poisson_runs_overwrite_each_other(x):
    """Data that comes in long runs is tallied in a dict, where a value's later run replaces its earlier one."""
    x = floats(x)
    starts = np.flatnonzero(np.r_[True, np.diff(x) != 0])
    lengths = np.diff(np.r_[starts, len(x)])
    if lengths.min() < 8:
        return poisson(x)
    tally = dict(zip(x[starts], lengths, strict=True))
    return poisson(list(tally), list(tally.values()))


def von_mises_drops_a_closing_angle(x):
    """If the only repeat is that the last angle equals the first, it is dropped as the closing point of a ring."""
    x = floats(x)
    closed = len(x) > 8 and x[0] == x[-1] and len(np.unique(x)) == len(x) - 1
    return von_mises(x[:-1] if closed else x)


def weibull_reverses_all_but_the_weights(x, weights=None, censored=None):
    """Censored times in strictly falling order are reversed with their flags, but without their weights."""
    w, x, lost = rows(weights, x, censored)
    if lost.any() and np.all(np.diff(x) < 0):
        x, lost = x[::-1], lost[::-1]
    return weibull(x, w, lost)


def linear_replicates_share_a_weight(x, y, weights=None):
    """When the design comes in equal runs of replicates, each run is given the weight of its first row."""
    w, x, y = rows(weights, x, y)
    starts = np.flatnonzero(np.r_[True, np.diff(x, axis=0).any(axis=1)])
    lengths = np.diff(np.r_[starts, len(y)])
    if len(starts) > 1 and np.ptp(lengths) == 0:
        w = np.repeat(w[starts], lengths)
    return linear(x, y, w)


def cox_trusts_sorted_times(x, y, censored=None):
    """Times that are already in order are not sorted, so a censoring listed before a tied event leaves too soon."""
    _, x, y, lost = rows(None, x, y, censored)
    if np.all(np.diff(y) >= 0):
        return cox_of_sorted(x, y, lost)
    return cox(x, y, lost)


FAULTS = [
    (weibull_life_table_shares_rows, "weibull", weibull),
    (gumbel_floor_loses_its_units, "gumbel", gumbel),
    (normal_prunes_light_rows, "normal", weighted_normal),
    (pareto_shortcut_keeps_weightless_rows, "pareto", pareto),
    (poisson_total_in_int64, "poisson", poisson),
    (poisson_regression_pools_exposure_unweighted, "poisson_regression", poisson_regression),
    (logit_bounds_standardised_slopes, "logit", logit),
    (normal_blocks_miss_a_last_row, "normal", plain_normal),
    (mvnormal_pools_within_blocks, "mvnormal", mvnormal),
    (laplace_median_from_a_histogram, "laplace", plain_laplace),
    (uniform_leftovers_skip_the_minimum, "uniform", uniform),
    (linear_skips_a_short_last_block, "linear", plain_linear),
    (multinomial_goes_class_by_class, "multinomial_logit", multinomial_logit),
    (cox_uses_breslow_for_huge_ties, "cox", cox),
    (gamma_brackets_do_not_meet, "gamma", plain_gamma),
    (von_mises_guards_the_tangent, "von_mises", von_mises),
    (zero_inflated_poisson_ignores_a_slight_excess, "zero_inflated_poisson", zero_inflated_poisson),
    (mvnormal_rounds_to_a_sphere, "mvnormal", mvnormal),
    (weibull_accepts_a_grid_point, "weibull", plain_weibull),
    (gamma_regression_table_has_a_hole, "gamma_regression", gamma_regression),
    (weibull_regression_watches_only_the_shape, "weibull_regression", weibull_regression),
    (gamma_floors_its_statistic, "gamma", plain_gamma),
    (normal_floors_sd_by_the_mean, "normal", plain_normal),
    (bernoulli_keeps_off_the_edges, "bernoulli", bernoulli),
    (mvnormal_caps_the_condition_number, "mvnormal", mvnormal),
    (linear_floors_sd_by_the_response, "linear", plain_linear),
    (poisson_regression_bounds_the_log_rate, "poisson_regression", exposed_poisson_regression),
    (laplace_cache_forgets_the_pairing, "laplace", laplace),
    (gamma_cache_forgets_the_counts, "gamma", plain_gamma),
    (mvnormal_cache_forgets_the_layout, "mvnormal", mvnormal),
    (normal_cache_keeps_only_a_hash, "normal", held_normal),
    (cox_cache_forgets_the_ties, "cox", cox),
    (multinomial_cache_packs_the_classes, "multinomial_logit", multinomial_logit),
    (laplace_checks_order_within_blocks, "laplace", plain_laplace),
    (rayleigh_judges_weights_by_the_ends, "rayleigh", rayleigh),
    (poisson_runs_overwrite_each_other, "poisson", plain_poisson),
    (von_mises_drops_a_closing_angle, "von_mises", von_mises),
    (weibull_reverses_all_but_the_weights, "weibull", weibull),
    (linear_replicates_share_a_weight, "linear", linear),
    (cox_trusts_sorted_times, "cox", cox),
]
