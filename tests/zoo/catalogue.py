"""Right and wrong fitters for the catalogue's families. None uses mlecheck's own estimators."""

import numpy as np
from scipy import optimize, special

from zoo import right, wrong


def floats(x):
    return np.asarray(x, dtype=float)


def positive_root(equation, guess=1.0):
    """Of an equation that falls through 0."""
    low, high = guess, guess
    while equation(low) < 0:
        low /= 4
    while equation(high) > 0:
        high *= 4
    return optimize.brentq(equation, low, high, xtol=1e-300, rtol=1e-14)


def standardised(x):
    x = floats(x)
    middle = np.median(x)
    spread = np.abs(x - middle).mean()
    return (x - middle) / spread, middle, spread


def simplex(cost, start):
    corners = start + 0.3 * np.eye(len(start) + 1, len(start), k=-1)
    options = {"xatol": 1e-3, "fatol": 1e-5, "initial_simplex": corners}
    return optimize.minimize(cost, start, method="Nelder-Mead", options=options).x


# Right: closed forms


@right("poisson")
def poisson(x, weights=None):
    return {"rate": np.average(floats(x), weights=weights)}


@right("geometric")
def geometric(x):
    return {"p": len(x) / floats(x).sum()}


@right("categorical")
def categorical_with_spare_categories(x):
    return {"p": np.bincount(np.asarray(x, int), minlength=40) / len(x)}


@right("exponential")
def exponential(x, censored=None):
    events = len(x) - np.count_nonzero(censored)
    rate = events / floats(x).sum()
    return {"rate": rate, "stderr": {"rate": rate / np.sqrt(events)}}


@right("rayleigh")
def rayleigh(x):
    return {"scale": np.linalg.norm(floats(x)) / np.sqrt(2 * len(x))}


@right("half_normal")
def half_normal(x):
    return {"scale": np.linalg.norm(floats(x)) / np.sqrt(len(x))}


@right("lognormal")
def lognormal(x):
    return {"meanlog": np.log(floats(x)).mean(), "sdlog": np.log(floats(x)).std()}


@right("inverse_gaussian")
def inverse_gaussian(x):
    x = floats(x)
    return {"mean": x.mean(), "shape": 1 / np.mean(1 / x - 1 / x.mean())}


@right("pareto")
def pareto(x):
    x = floats(x)
    return {"shape": 1 / np.log(x / x.min()).mean(), "scale": x.min()}


@right("uniform", returns="low,high")
def uniform(x):
    return x.min(), x.max()


def laplace_at(x, loc):
    return {"loc": loc, "scale": np.abs(floats(x) - loc).mean()}


@right("laplace")
def laplace_lower_middle(x):
    return laplace_at(x, np.sort(floats(x))[(len(x) - 1) // 2])


@right("laplace")
def laplace_upper_middle(x):
    return laplace_at(x, np.sort(floats(x))[len(x) // 2])


# Right: one equation


@right("von_mises")
def von_mises_a_turn_away(x):
    loc = np.angle(np.exp(1j * floats(x)).sum())
    length = np.cos(floats(x) - loc).mean()
    return {"loc": loc + 2 * np.pi, "kappa": positive_root(lambda k: length - special.i1e(k) / special.i0e(k))}


@right("gamma")
def gamma(x):
    x = floats(x)
    gap = -np.log(x / x.mean()).mean()
    shape = positive_root(lambda a: np.log(a) - special.psi(a) - gap)
    return {"shape": shape, "rate": shape / x.mean()}


@right("inverse_gamma")
def inverse_gamma(x):
    found = gamma(1 / floats(x))
    return {"shape": found["shape"], "scale": found["rate"]}


@right("nakagami")
def nakagami(x):
    return {"shape": gamma(floats(x) ** 2)["shape"], "spread": np.mean(floats(x) ** 2)}


@right("gumbel_min")
def gumbel_min(x, censored=None):
    z, middle, spread = standardised(x)
    seen = z if censored is None else z[~censored]
    rate = positive_root(lambda rate: 1 / rate + seen.mean() - special.softmax(rate * z) @ z)
    loc = (np.logaddexp.reduce(rate * z) - np.log(len(seen))) / rate
    return {"loc": middle + spread * loc, "scale": spread / rate}


@right("gumbel")
def gumbel(x):
    found = gumbel_min(-floats(x))
    return found | {"loc": -found["loc"]}


def from_logs(found):
    return {"shape": 1 / found["scale"], "scale": np.exp(found["loc"])}


@right("weibull")
def weibull(x, censored=None):
    return from_logs(gumbel_min(np.log(floats(x)), censored))


@right("frechet")
def frechet(x):
    return from_logs(gumbel(np.log(floats(x))))


@right("negative_binomial")
def negative_binomial(x):
    x = floats(x)
    if x.var() <= x.mean() * (1 + 1e-4):
        return {"mean": x.mean(), "size": np.inf}
    values, counts = np.unique(x, return_counts=True)

    def score(size):
        return np.average(special.psi(values + size), weights=counts) - special.psi(size) - np.log1p(x.mean() / size)

    size = positive_root(score)
    return {"n": size, "p": size / (size + x.mean())}


@right("zero_inflated_poisson")
def zero_inflated_poisson(x):
    x = floats(x)
    if np.mean(x == 0) <= np.exp(-x.mean()):
        return {"rate": x.mean(), "inflation": 0.0}
    rate = positive_root(lambda rate: x[x > 0].mean() + rate / np.expm1(-rate))
    return {"rate": rate, "inflation": 1 - x.mean() / rate}


# Right: iterations and general optimisers


@right("dirichlet")
def dirichlet(x):
    """Newton's method on the dense Hessian, from below."""
    x = floats(x)
    logs, alpha = np.log(x / x.sum(axis=1, keepdims=True)).mean(axis=0), np.full(x.shape[1], 0.01)
    for _ in range(200):
        hessian = special.zeta(2, alpha.sum()) - np.diag(special.zeta(2, alpha))
        step = np.linalg.solve(hessian, special.psi(alpha) - special.psi(alpha.sum()) - logs)
        alpha = np.maximum(alpha + step, alpha / 2)
        if np.abs(step / alpha).max() < 1e-6:
            break
    return {"alpha": alpha}


@right("beta", returns="a,b")
def beta(x):
    return tuple(dirichlet(np.column_stack([floats(x), 1 - floats(x)]))["alpha"])


def reweighted(x, weight):
    """EM for a scale mixture of normals, which gives a value at z this weight."""
    z, middle, spread = standardised(x)
    loc, scale = 0.0, 1.0
    for _ in range(5000):
        weights, last = weight((z - loc) / scale), (loc, scale)
        loc = weights @ z / weights.sum()
        scale = np.sqrt(weights @ (z - loc) ** 2 / len(z))
        if abs(loc - last[0]) + abs(scale - last[1]) < 1e-5 * scale:
            break
    return {"loc": middle + spread * loc, "scale": spread * scale}


@right("cauchy")
def cauchy(x):
    return reweighted(x, lambda z: 2 / (1 + z * z))


@right("logistic")
def logistic(x):
    return reweighted(x, lambda z: np.tanh((abs(z) + 1e-9) / 2) / (abs(z) + 1e-9))


@right("log_logistic")
def log_logistic(x):
    return from_logs(logistic(np.log(floats(x))))


# A local search is right only where there is one peak and no spike near it.
ONE_PEAK = {"sizes": (60, 500), "regimes": "ordinary,units"}


@right("student_t", **ONE_PEAK)
def student_t(x):
    z, middle, spread = standardised(x)

    def cost(point):
        df, u = 1 / (point[0] ** 2 + 1e-6), (z - point[1]) / np.exp(point[2])
        constant = special.betaln(df / 2, 0.5) + np.log(df) / 2 + point[2]
        return len(z) * constant + (df + 1) / 2 * np.log1p(u * u / df).sum()

    root, loc, log_scale = simplex(cost, np.array([0.5, 0, np.log(np.median(abs(z)))]))
    return {"df": 1 / (root**2 + 1e-6), "loc": middle + spread * loc, "scale": spread * np.exp(log_scale)}


def extreme_value_cost(z, log_scale, xi, maxima):
    t = 1 + xi * z / np.exp(log_scale)
    if t.min() <= 0 or xi <= -1:
        return 1e100
    return len(z) * log_scale + np.sum((1 + 1 / xi) * np.log(t) + (t ** (-1 / xi) if maxima else 0))


@right("gev", **ONE_PEAK)
def gev(x):
    z, middle, spread = standardised(x)
    loc, log_scale, xi = simplex(lambda at: extreme_value_cost(z - at[0], *at[1:], True), np.array([-0.3, 0, 0.01]))
    return {"loc": middle + spread * loc, "scale": spread * np.exp(log_scale), "xi": xi}


@right("gpd", **ONE_PEAK)
def gpd(x):
    z = floats(x) / np.mean(x)
    log_scale, xi = simplex(lambda at: extreme_value_cost(z, *at, False), np.array([0, 0.01]))
    return {"scale": np.mean(x) * np.exp(log_scale), "xi": xi}


# Wrong: another estimator


@wrong("gamma", cause="moments")
def gamma_by_moments(x):
    return {"shape": x.mean() ** 2 / x.var(), "scale": x.var() / x.mean()}


@wrong("gamma", "large-n")
def gamma_by_thoms_approximation(x):
    gap = np.log(x.mean()) - np.log(x).mean()
    shape = (1 + np.sqrt(1 + 4 * gap / 3)) / (4 * gap)
    return {"shape": shape, "scale": x.mean() / shape}


@wrong("weibull")
def weibull_by_rank_regression(x):
    ranks = (np.arange(len(x)) + 0.7) / (len(x) + 0.4)
    slope, intercept = np.polyfit(np.log(-np.log1p(-ranks)), np.log(np.sort(x)), 1)
    return from_logs({"loc": intercept, "scale": slope})


@wrong("laplace")
def laplace_at_the_mean(x):
    return laplace_at(x, x.mean())


@wrong("uniform")
def uniform_with_unbiased_ends(x):
    room = np.ptp(x) / (len(x) - 1)
    return {"low": x.min() - room, "high": x.max() + room}


@wrong("lognormal", cause="N-1")
def lognormal_with_unbiased_variance(x):
    return lognormal(x) | {"sdlog": np.log(x).std(ddof=1)}


@wrong("von_mises")
def von_mises_at_the_arithmetic_mean(x):
    return von_mises_a_turn_away(x) | {"loc": x.mean()}


@wrong("zero_inflated_poisson")
def every_zero_taken_as_inflated(x):
    return {"rate": x.sum() / max(np.count_nonzero(x), 1), "inflation": np.mean(x == 0)}


# Wrong: conventions


@wrong("gamma", cause="rate")
def gamma_rate_called_scale(x):
    return {"shape": gamma(x)["shape"], "scale": gamma(x)["rate"]}


@wrong("gev", cause="sign", options={"sizes": (60, 500)})
def gev_with_scipys_sign(x):
    found = gev(x)
    return found | {"xi": -found["xi"]}


@wrong("gumbel")
def gumbel_of_minima(x):
    return gumbel_min(x)


@wrong("geometric")
def geometric_counting_failures(x):
    return {"p": 1 / (1 + x.mean())}


# Wrong: only on hard data


@wrong("weibull", "shape")
def weibull_with_a_capped_shape(x):
    shape = min(weibull(x)["shape"], 100.0)
    return {"shape": shape, "scale": x.max() * np.mean((x / x.max()) ** shape) ** (1 / shape)}


@wrong("beta", "shape")
def beta_on_clipped_data(x):
    return dict(zip("ab", beta(np.clip(x, 1e-6, 1 - 1e-6)), strict=True))


@wrong("negative_binomial", "shape")
def negative_binomial_with_a_capped_size(x):
    return {"mean": x.mean(), "size": min(negative_binomial(x).get("n", np.inf), 100.0)}


@wrong("logistic", "units")
def logistic_with_a_floor_on_its_scale(x):
    found = logistic(x)
    return found | {"scale": max(found["scale"], 1e-6)}


@wrong("gumbel", "offset")
def gumbel_in_single_precision(x):
    return {name: np.float32(value) for name, value in gumbel(x).items()}


@wrong("poisson", "boundary")
def poisson_without_zeros(x):
    return {"rate": x[x > 0].mean() if x.any() else 0.0}


@wrong("rayleigh", "dtypes")
def rayleigh_with_squares_that_wrap(x):
    return {"scale": np.sqrt(np.mean(x * x, dtype=float) / 2)}


@wrong("pareto")
def pareto_scale_through_a_logarithm(x):
    return pareto(x) | {"scale": np.exp(np.log(x).min())}


# Wrong: keywords


@wrong("weibull", "censored", cause="censor")
def weibull_ignoring_censoring(x, censored=None):
    return weibull(x)


@wrong("exponential", "censored")
def exponential_dropping_censored_values(x, censored=None):
    return {"scale": (x if censored is None else x[~censored]).mean()}


@wrong("exponential", "upper")
def exponential_at_midpoints(x, upper=None):
    return {"scale": np.mean(x if upper is None else np.where(upper < np.inf, (x + upper) / 2, x))}


@wrong("exponential", "window")
def exponential_ignoring_the_top_of_the_window(x, window=None):
    return {"scale": x.mean() - max(window[0] if window else 0, 0)}


@wrong("gamma", "fixed")
def gamma_fixed_after_fitting(x, fixed=None):
    found = gamma(x)
    return {"shape": found["shape"], "scale": 1 / found["rate"]} | (fixed or {})


@wrong("exponential", "censored", check="stderr")
def exponential_error_counting_censored_values(x, censored=None):
    found = exponential(x, censored)
    return found | {"stderr": {"rate": found["rate"] / np.sqrt(len(x))}}
