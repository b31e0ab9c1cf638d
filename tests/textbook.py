"""Log-densities as textbooks write them, in mpmath, with digits enough that nothing needs care."""

import mpmath
import numpy as np

mp = mpmath.MPContext()
mp.dps = 150
ln, lgamma, pi = mp.ln, mp.loggamma, mp.pi


def exp(a):
    return mp.exp(a if abs(a) < 1e6 else a * mp.inf)


def normal(x, mean, sd):
    return -(((x - mean) / sd) ** 2) / 2 - ln(sd * mp.sqrt(2 * pi))


def mvnormal(x, mean, cov):
    d, cov = mp.matrix(x) - mp.matrix(mean), mp.matrix(cov)
    return -(d.T * mp.lu_solve(cov, d))[0] / 2 - ln(mp.det(2 * pi * cov)) / 2


def poisson(x, rate):
    return x * ln(rate) - rate - lgamma(x + 1)


def gamma(x, shape, scale):
    return (shape - 1) * ln(x) - x / scale - lgamma(shape) - shape * ln(scale)


def dirichlet(x, alpha):
    return lgamma(sum(alpha)) + sum((a - 1) * ln(share) - lgamma(a) for share, a in zip(x, alpha, strict=True))


def negative_binomial(x, mean, size):
    ways = lgamma(x + size) - lgamma(size) - lgamma(x + 1)
    return ways + size * ln(size / (size + mean)) + x * ln(mean / (size + mean))


def student_t(x, df, loc, scale):
    constant = lgamma((df + 1) / 2) - lgamma(df / 2) - ln(scale * mp.sqrt(df * pi))
    return constant - (df + 1) / 2 * ln(1 + ((x - loc) / scale) ** 2 / df)


def gev(x, loc, scale, xi):
    t = 1 + xi * (x - loc) / scale
    return -(1 + 1 / xi) * ln(t) - exp(-ln(t) / xi) - ln(scale) if t > 0 else mp.ninf


def gpd(x, scale, xi):
    t = 1 + xi * x / scale
    return -(1 + 1 / xi) * ln(t) - ln(scale) if t > 0 else mp.ninf


def nakagami(x, shape, scale):
    rate = shape / scale**2
    return ln(2) + shape * ln(rate) - lgamma(shape) + (2 * shape - 1) * ln(x) - rate * x**2


def zero_inflated_poisson(x, rate, inflation):
    return ln(1 - inflation) + poisson(x, rate) if x else ln(inflation + (1 - inflation) * exp(-rate))


def located(standard):
    return lambda x, loc, scale: standard((x - loc) / scale) - ln(scale)


def powered(standard):
    """The law of X, when shape · log(X / scale) has this log-density."""
    return lambda x, shape, scale: standard(shape * ln(x / scale)) + ln(shape / x)


def _logistic(z):
    return -abs(z) - 2 * ln(1 + exp(-abs(z)))


DENSITIES = {
    "bernoulli": lambda x, p: ln(p if x else 1 - p),
    "beta": lambda x, a, b: dirichlet([x, 1 - x], [a, b]),
    "categorical": lambda x, p: ln(p[int(x)]),
    "cauchy": located(lambda z: -ln(pi * (1 + z * z))),
    "dirichlet": lambda x, alpha: dirichlet([share / sum(x) for share in x], alpha),
    "exponential": lambda x, scale: -x / scale - ln(scale),
    "frechet": powered(lambda z: -z - exp(-z)),
    "gamma": gamma,
    "geometric": lambda x, p: ln(p) + (x - 1) * ln(1 - p),
    "gev": gev,
    "gpd": gpd,
    "gumbel": located(lambda z: -z - exp(-z)),
    "gumbel_min": located(lambda z: z - exp(z)),
    "half_normal": lambda x, scale: ln(2) + normal(x, 0, scale),
    "inverse_gamma": lambda x, shape, scale: shape * ln(scale / x) - ln(x) - scale / x - lgamma(shape),
    "inverse_gaussian": lambda x, mean, shape: ln(shape / (2 * pi * x**3)) / 2 - shape * (x / mean - 1) ** 2 / (2 * x),
    "laplace": located(lambda z: -abs(z) - ln(2)),
    "log_logistic": powered(_logistic),
    "logistic": located(_logistic),
    "lognormal": lambda x, meanlog, sdlog: normal(ln(x), meanlog, sdlog) - ln(x),
    "mvnormal": mvnormal,
    "mvnormal_zero_mean": lambda x, precision: mvnormal(x, [0] * len(x), mp.matrix(precision) ** -1),
    "nakagami": nakagami,
    "negative_binomial": negative_binomial,
    "normal": normal,
    "pareto": lambda x, shape, scale: ln(shape / x) + shape * ln(scale / x) if x >= scale else mp.ninf,
    "poisson": poisson,
    "rayleigh": lambda x, scale: ln(x / scale**2) - (x / scale) ** 2 / 2,
    "student_t": student_t,
    "uniform": lambda x, low, high: -ln(high - low) if low <= x <= high else mp.ninf,
    "von_mises": lambda x, loc, kappa: kappa * mp.cos(x - loc) - ln(2 * pi * mp.besseli(0, kappa)),
    "weibull": powered(lambda z: z - exp(z)),
    "zero_inflated_poisson": zero_inflated_poisson,
}


def _lifted(value):
    return [_lifted(item) for item in value] if np.ndim(value) else mp.mpf(float(value))


def log_densities(name, x, params):
    exact = {key: _lifted(value) for key, value in params.items()}
    return [DENSITIES[name](value, **exact) for value in _lifted(x)]
