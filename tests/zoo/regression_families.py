"""Fitters of survival, gamma, beta and count regressions. None shares a formula or an optimiser with the reference."""

from functools import partial

import numpy as np
from scipy import linalg, optimize, special

import mlecheck
from zoo import right, wrong
from zoo.regressions import LAWS, least_squares_by_qr, poisson_by_irls, scoring


def _or(column, n, default):
    return np.full(n, default) if column is None else np.asarray(column, dtype=float)


def _counted(x, y, weights, offset):
    """The rows that have weight. One that has none may overflow, and 0 times infinity is NaN."""
    weights = _or(weights, len(y), 1.0)
    return (column[weights > 0] for column in (x, y, weights, _or(offset, len(y), 0.0)))


def _orthogonal(x):
    """Columns with a mean square of 1, and the function that takes their coefficients to those of x."""
    q, r = linalg.qr(x.astype(float), mode="economic")
    return q * len(x) ** 0.5, lambda point: linalg.solve_triangular(r, point * len(x) ** 0.5, check_finite=False)


@np.errstate(all="ignore")
def marquardt(terms, first, second, weights, start, h=1e-4):
    """Marquardt's method on `terms(first @ a, second @ b)`, by differences: its end, and twice the gain still left."""
    across, down, split = h * np.arange(-1, 2)[:, None, None], h * np.arange(-1, 2)[:, None], first.shape[1]

    def expand(point):
        f = weights * terms(first @ point[:split] + across, second @ point[split:] + down)
        gradient = np.append((f[2, 1] - f[0, 1]) @ first, (f[1, 2] - f[1, 0]) @ second) / (2 * h)
        mixed = first.T * (f[2, 2] + f[0, 0] - f[2, 0] - f[0, 2]) @ second / 4
        top = np.hstack([first.T * (f[2, 1] + f[0, 1] - 2 * f[1, 1]) @ first, mixed])
        bottom = np.hstack([mixed.T, second.T * (f[1, 2] + f[1, 0] - 2 * f[1, 1]) @ second])
        return f[1, 1].sum(), gradient, -np.vstack([top, bottom]) / h**2

    point, damping = start, 1e-3
    height, gradient, curvature = expand(point)
    for _ in range(1000):
        if not np.isfinite(curvature).all():
            raise ValueError("the likelihood overflowed")
        values, axes = np.linalg.eigh(curvature)
        along = gradient @ axes
        promised = along @ (along / (abs(values) + 1e-12))
        if promised < 1e-7 or damping > 1e15:
            break
        step = axes @ (along / (abs(values) + damping))
        step /= max(1, abs(step).max() / 3)
        if (ahead := expand(point + step))[0] > height and np.isfinite(ahead[2]).all():
            point, damping, (height, gradient, curvature) = point + step, damping / 10, ahead
        else:
            damping = max(10 * damping, 1e-3)
    return point, promised


def _converged(point, promised):
    if promised > 2e-3:
        raise ValueError("the search stalled")
    return point


# The log-density, and the logs of the upper and lower tails, of each standard error distribution.
NORMAL = (lambda z: -z * z / 2, lambda z: special.log_ndtr(-z), special.log_ndtr)
LOGISTIC = (lambda z: -2 * np.logaddexp(z / 2, -z / 2), lambda z: -np.logaddexp(0, z), lambda z: -np.logaddexp(0, -z))
EXTREME = (lambda z: z - np.exp(z), lambda z: -np.exp(z), lambda z: np.where(z < -40, z, np.log(-np.expm1(-np.exp(z)))))


@np.errstate(all="ignore")
def location_scale(law, x, y, weights=None, censored=None, upper=None, entry=None, offset=None):
    """The coefficients and the scale of y = x · coef + offset + scale · error."""
    (density, above, below), n = law, len(y)
    weights, offset = _or(weights, n, 1.0), _or(offset, n, 0.0)
    high = np.where(_or(censored, n, 0.0), np.inf, y if upper is None else upper)
    kept = (weights > 0) & (np.isfinite(y) | np.isfinite(high))
    x, weights, low, high = x[kept], weights[kept], (y - offset)[kept], (high - offset)[kept]
    columns, to_coef = _orthogonal(x)
    guess = np.where(np.isfinite(low), np.where(np.isfinite(high), low / 2 + high / 2, low), high)
    base = guess @ columns / len(x)
    fitted = columns @ base
    unit = max(np.abs(guess - fitted).max() / 3, np.std(guess - fitted))
    exact = low == high
    low, high = (low - fitted) / unit, (high - fitted) / unit
    since = None if entry is None else ((entry - offset)[kept] - fitted) / unit

    def terms(factor, shrunk_eta, log_scale):
        eta, scale = factor * shrunk_eta, np.exp(log_scale)
        a = (low - eta) / scale
        values = density(a) - log_scale
        if upper is not None:
            b = (high - eta) / scale
            larger, smaller = np.where(a > 0, (above(a), above(b)), (below(b), below(a)))
            values = np.where(exact, values, larger + np.log1p(-np.exp(np.fmin(smaller - larger, 0))))
        elif not exact.all():
            values = np.where(exact, values, above(a))
        return values if since is None else values - above((since - eta) / scale)

    point = np.zeros(x.shape[1] + 1)
    for _ in range(3):  # Differences need a step that suits the scale, which is not known at first.
        step = 1e-4 * min(1, np.exp(point[-1]))
        start = _shrunk(point, 1e-4 / step)
        point, promised = marquardt(partial(terms, step / 1e-4), columns, np.ones((len(x), 1)), weights, start)
        point = _shrunk(point, step / 1e-4)
        if np.exp(point[-1]) > 1e3 * step:
            break
    _converged(point, promised)
    return to_coef(base + unit * point[:-1]), unit * np.exp(point[-1])


def _shrunk(point, factor):
    return np.append(point[:-1] * factor, point[-1])


@np.errstate(all="ignore")
def _on_logs(law, x, y, weights, censored, upper, entry, offset):
    upper, entry = (None if times is None else np.log(times) for times in (upper, entry))
    return location_scale(law, x, np.log(y), weights, censored, upper, entry, offset)


@right("linear")
def tobit(x, y, weights=None, censored=None, upper=None, offset=None):
    return dict(zip(("coef", "sd"), location_scale(NORMAL, x, y, weights, censored, upper, None, offset), strict=True))


@right("weibull_regression")
def weibull(x, y, weights=None, censored=None, upper=None, entry=None, offset=None):
    coef, scale = _on_logs(EXTREME, x, y, weights, censored, upper, entry, offset)
    return {"coef": coef, "shape": 1 / scale}


@right("log_logistic_regression")
def log_logistic(x, y, weights=None, censored=None, upper=None, entry=None, offset=None):
    coef, scale = _on_logs(LOGISTIC, x, y, weights, censored, upper, entry, offset)
    return {"coef": coef, "shape": 1 / scale}


@right("lognormal_regression")
def lognormal(x, y, weights=None, censored=None, upper=None, entry=None, offset=None):
    return dict(zip(("coef", "sdlog"), _on_logs(NORMAL, x, y, weights, censored, upper, entry, offset), strict=True))


@right(mlecheck.regression("gumbel_min"), regimes=["ordinary", "units", "censored", "exposure"])
def gumbel_of_minima(x, y, censored=None, offset=None):
    return dict(zip(("coef", "scale"), location_scale(EXTREME, x, y, censored=censored, offset=offset), strict=True))


@right("gamma_regression")
@np.errstate(all="ignore")
def gamma(x, y, weights=None, offset=None):
    """The coefficients do not depend on the shape, which then solves one equation."""

    def law(y, eta):
        ratio = y * np.exp(-eta)
        return -ratio - eta, ratio - 1, ratio + 1e-6

    x, y, weights, offset = _counted(x, y, weights, offset)
    columns, to_coef = _orthogonal(x)
    point = (np.log(y) - offset) @ columns / len(y)
    point += (np.log(y) - offset - columns @ point).max() * columns.mean(axis=0)
    point = scoring(law, columns, y, weights * 1e4, offset=offset, start=point)["coef"]
    logs = np.log(y) - offset - columns @ point
    gap = np.average(np.expm1(logs) - logs, weights=weights)
    if gap < 1e-6:
        return {"coef": to_coef(point), "shape": 0.5 / gap}
    shape = optimize.brentq(lambda a: np.log(a) - special.psi(a) - gap, 0.4 / gap, 1.1 / gap, xtol=1e-300, rtol=1e-9)
    return {"coef": to_coef(point), "shape": shape}


def _counts_of_size(size):
    def law(y, eta):
        mean = np.exp(eta)
        shrink = 1 / (1 + mean / size)
        return y * eta - (y + size) * np.log1p(mean / size), (y - mean) * shrink, mean * shrink**2 * (1 + y / size)

    return law


def _log_rising(y, size):
    """The log of Γ(y + size) / (Γ(size) · size^y). For a large size the Γs cancel, so it takes Stirling's series."""
    if size < 1000:
        return special.gammaln(y + size) - special.gammaln(size) - y * np.log(size)
    return (y + size - 0.5) * np.log1p(y / size) - y + (1 / (y + size) - 1 / size) / 12


@right("negative_binomial_regression")
@np.errstate(all="ignore")
def negative_binomial(x, y, weights=None, offset=None):
    """Alternate between the coefficients and the size, as MASS::glm.nb does."""
    x, y, weights, offset = _counted(x, y, weights, offset)
    columns, to_coef = _orthogonal(x)
    point, size, last = (np.log(y + 0.5) - offset) @ columns / len(y), 1.0, np.inf
    top = np.log(1e8 * (1 + y.max()))
    for _ in range(500):
        point = scoring(_counts_of_size(size), columns, y, weights, offset=offset, start=point)["coef"]
        eta = columns @ point + offset

        def cost(log_size, eta=eta):
            k = np.exp(log_size)
            return -weights @ (_log_rising(y, k) + y * eta - (y + k) * np.log1p(np.exp(eta) / k))

        # The size can have two peaks, and a search of its whole range could leave the higher for the lower.
        bounds = np.log(size) - 4, min(np.log(size) + 4, top)
        best = optimize.minimize_scalar(cost, bounds=bounds, options={"xatol": 1e-4})
        if last - best.fun < 1e-6:
            break
        size, last = np.exp(best.x), best.fun
    return {"coef": to_coef(point), "size": size}


@right("beta_regression")
@np.errstate(all="ignore")
def beta(x, y, weights=None, offset=None):
    x, y, weights, offset = _counted(x, y, weights, offset)
    columns, to_coef = _orthogonal(x)
    logs, other_logs = np.log(y), np.log1p(-y)

    def terms(eta, log_precision):
        a, b = (np.exp(log_precision) * special.expit(sign * (eta + offset)) for sign in (1, -1))
        return a * logs + b * other_logs - special.betaln(a, b)

    point = (special.logit(np.clip(y, 0.01, 0.99)) - offset) @ columns / len(y)
    point = _converged(*marquardt(terms, columns, np.ones((len(y), 1)), weights, np.append(point, 1.0), h=1e-3))
    if point[-1] > 15:
        raise ValueError("the precision is too large for differences")
    return {"coef": to_coef(point[:-1]), "precision": np.exp(point[-1])}


@right("zero_inflated_poisson_regression")
@np.errstate(all="ignore")
def zero_inflated(x, y, weights=None, offset=None):
    x, y, weights, offset = _counted(x, y, weights, offset)
    columns, to_coef = _orthogonal(x)

    def terms(eta, zeta):
        counted = y * (eta + offset) - np.exp(eta + offset)
        return np.where(y > 0, counted, np.logaddexp(zeta, counted)) - np.logaddexp(0, zeta)

    counts = scoring(LAWS["poisson_regression"], columns, y, weights * np.where(y > 0, 1, 0.05), offset=offset)["coef"]
    start = np.append(counts, -columns.mean(axis=0))
    coef, zero_coef = np.split(marquardt(terms, columns, columns, weights, start)[0], 2)
    return {"coef": to_coef(coef), "zero_coef": to_coef(zero_coef)}


@wrong("linear", "censored", cause="`censored` is ignored")
def tobit_by_least_squares(x, y, censored=None):
    return least_squares_by_qr(x, y)


@wrong("linear", "upper", cause="midpoint")
def tobit_by_midpoints(x, y, upper=None):
    return least_squares_by_qr(x, y if upper is None else np.ma.masked_invalid([y, upper]).mean(axis=0).filled())


@wrong("weibull_regression", cause="log hazard")
def hazard_coefficients(x, y):
    fit = weibull(x, y)
    return fit | {"coef": -fit["coef"] * fit["shape"]}


@wrong("weibull_regression", cause="survreg")
def survreg_scale_for_shape(x, y):
    fit = weibull(x, y)
    return fit | {"shape": 1 / fit["shape"]}


@wrong("weibull_regression", "entry", cause="`entry` is ignored")
def entry_ignored(x, y, entry=None):
    return weibull(x, y)


@wrong("log_logistic_regression", "censored", cause="wrong way round")
def flags_mean_observed(x, y, censored=None):
    return log_logistic(x, y, censored=None if censored is None else ~censored)


@wrong("log_logistic_regression", cause="weibull_regression")
def extreme_value_errors(x, y):
    return weibull(x, y)


@wrong("lognormal_regression", cause="N-p")
def lognormal_by_lm(x, y):
    fit = least_squares_by_qr(x, np.log(y))
    return {"coef": fit["coef"], "sdlog": fit["sd"] * np.sqrt(len(y) / (len(y) - x.shape[1]))}


@wrong("lognormal_regression", cause="opposite sign")
def acceleration_factors(x, y):
    fit = lognormal(x, y)
    return fit | {"coef": np.append(fit["coef"][0], -fit["coef"][1:])}


@wrong("gamma_regression", cause="Pearson")
def gamma_as_glm_reports_it(x, y):
    coef = gamma(x, y)["coef"]
    return {"coef": coef, "shape": (len(y) - x.shape[1]) / np.sum((y / np.exp(x @ coef) - 1) ** 2)}


@wrong("gamma_regression", cause="log of the scale")
def gamma_on_its_scale(x, y):
    fit = gamma(x, y)
    return fit | {"coef": fit["coef"] - np.eye(x.shape[1])[0] * np.log(fit["shape"])}


@wrong("negative_binomial_regression", cause="alpha")
def alpha_for_size(x, y):
    fit = negative_binomial(x, y)
    return fit | {"size": 1 / fit["size"]}


@wrong("negative_binomial_regression", cause="moments")
def size_by_auxiliary_regression(x, y):
    coef = poisson_by_irls(x, y)["coef"]
    mean = np.exp(x @ coef)
    alpha = np.sum((y - mean) ** 2 - y) / np.sum(mean**2)
    return {"coef": coef, "size": 1 / alpha if alpha > 0 else np.inf}


@wrong("beta_regression", cause="moments")
def precision_by_moments(x, y):
    coef = beta(x, y)["coef"]
    mean = special.expit(x @ coef)
    return {"coef": coef, "precision": 1 / np.mean((y - mean) ** 2 / (mean * (1 - mean))) - 1}


@wrong("beta_regression", cause="dispersion")
def dispersion_for_precision(x, y):
    fit = beta(x, y)
    return fit | {"precision": 1 / fit["precision"]}


@wrong("zero_inflated_poisson_regression", cause="hurdle")
def odds_of_a_count(x, y):
    fit = zero_inflated(x, y)
    return fit | {"zero_coef": -fit["zero_coef"]}


@wrong("zero_inflated_poisson_regression")
def every_zero_is_extra(x, y):
    return poisson_by_irls(x, y, weights=1.0 * (y > 0)) | {"zero_coef": scoring(LAWS["logit"], x, y == 0)["coef"]}
