"""Regression and mixture fitters: right ones by routes of their own, and wrong ones."""

import numpy as np
from scipy import linalg, optimize, special

from zoo import right, wrong


def _weighted(weights, *columns):
    root = np.ones(len(columns[0])) if weights is None else np.sqrt(weights)
    return [(np.asarray(column, dtype=float).T * root).T for column in columns]


@right("linear")
def least_squares_by_qr(x, y, weights=None, fixed=None):
    count, fixed = len(y) if weights is None else weights.sum(), fixed or {}
    x, y = _weighted(weights, x, y)
    q, r = linalg.qr(x, mode="economic")
    coef = fixed.get("coef", linalg.solve_triangular(r, q.T @ y))
    return {"coef": coef, "sd": np.sqrt(np.sum((y - x @ coef) ** 2) / count)} | fixed


@right("linear")
def least_squares_by_svd(x, y):
    x = x.astype(float)
    coef = np.linalg.lstsq(x, y)[0]
    variance = np.mean((y - x @ coef) ** 2)
    errors = {"coef": np.sqrt(variance) * np.linalg.norm(np.linalg.pinv(x), axis=1)}
    return {"coef": coef, "var": variance, "stderr": errors}


def _binary(log_cdf, log_pdf):
    def law(y, eta):
        ones, zeros, density = log_cdf(eta), log_cdf(-eta), log_pdf(eta)
        score = np.where(y == 1, np.exp(density - ones), -np.exp(density - zeros))
        return np.where(y == 1, ones, zeros), score, np.exp(2 * density - ones - zeros)

    return law


# Each gives the log-densities, their slopes in eta, and the expected information.
LAWS = {
    "logit": _binary(special.log_expit, lambda eta: special.log_expit(eta) + special.log_expit(-eta)),
    "probit": _binary(special.log_ndtr, lambda eta: -(eta**2 + np.log(2 * np.pi)) / 2),
    "poisson_regression": lambda y, eta: (y * eta - np.exp(eta), y - np.exp(eta), np.exp(eta)),
}


@np.errstate(all="ignore")
def scoring(law, x, y, weights=None, steps=2000, offset=None, start=None):
    """Fisher's method, which is iteratively reweighted least squares, with step halving."""
    weights = np.ones(len(y)) if weights is None else weights
    q, r = linalg.qr(x.astype(float), mode="economic")
    offset = np.zeros(len(y)) if offset is None else offset
    point = q.T @ -offset if start is None else r @ start
    values, slopes, information = law(y, q @ point + offset)
    for _ in range(steps):
        gradient = (weights * slopes) @ q
        step = np.linalg.lstsq(q.T * (weights * information) @ q, gradient)[0]
        if step @ gradient < 1e-9:
            break
        while not weights @ ((ahead := law(y, q @ (point + step) + offset))[0] - values) >= 0:
            step /= 2
        point, (values, slopes, information) = point + step, ahead
    return {"coef": linalg.solve_triangular(r, point)}


@right("logit")
def logit_by_irls(x, y, weights=None, offset=None):
    return scoring(LAWS["logit"], x, y, weights, offset=offset)


@right("probit")
def probit_by_irls(x, y, weights=None, offset=None):
    return scoring(LAWS["probit"], x, y, weights, offset=offset)


@right("poisson_regression")
def poisson_by_irls(x, y, weights=None, offset=None):
    return scoring(LAWS["poisson_regression"], x, y, weights, offset=offset)


def _climb_mixture(z, shares, means, sds):
    def falling(point):
        log_shares, means, log_sds = special.log_expit(point[0] * np.array([1, -1])), point[1:3], point[3:]
        scores = (z[:, None] - means) / np.exp(log_sds)
        logs = log_shares - log_sds - scores**2 / 2
        belongs = special.softmax(logs, axis=1)
        by_share = belongs[:, 0].sum() - len(z) * np.exp(log_shares[0])
        by_means, by_sds = (belongs * scores).sum(axis=0) / np.exp(log_sds), (belongs * (scores**2 - 1)).sum(axis=0)
        return -np.logaddexp(*logs.T).sum(), -np.r_[by_share, by_means, by_sds]

    point = optimize.minimize(falling, np.r_[special.logit(shares[0]), means, np.log(sds)], jac=True).x
    if point[3:].min() < np.log(1e-4):
        raise ValueError("the best run collapsed onto a value")
    return special.expit(point[0] * np.array([1, -1])), point[1:3], np.exp(point[3:])


@right("normal_mixture")
@np.errstate(all="ignore")
def mixture_by_em(x, steps=300, finish=True):
    """The best of several runs that stay off the spikes, with the highest mean first."""
    centre, unit = np.median(x.astype(float)), np.std(x.astype(float))
    z = (x - centre) / unit
    first = np.array([*(z <= np.quantile(z, cut) for cut in (0.5, 0.2, 0.8)), abs(z) < np.median(abs(z))])
    belongs, last = np.array([first, ~first]) * 0.98 + 0.01, -np.inf  # Axes of component, run and value.
    for step in range(steps):
        counts = belongs.sum(axis=2, keepdims=True)
        means = belongs @ z[:, None] / counts
        sds = np.sqrt((belongs * (z - means) ** 2).sum(axis=2, keepdims=True) / counts)
        logs = np.log(counts / sds) - ((z - means) / sds) ** 2 / 2
        total = logs.max(axis=0) + np.log1p(np.exp(-abs(logs[0] - logs[1])))
        heights = np.where(sds.min(axis=(0, 2)) > 1e-4, total.sum(axis=1), -np.inf)
        belongs, gains, last = np.exp(logs - total), heights - last, heights
        # Every run gets a fair start. After that only the leader need converge.
        if not ((gains if step < 30 else gains[heights.argmax()]) > 1e-8).any():
            break
    if heights.max() == -np.inf:
        raise ValueError("every run collapsed onto a value")
    shares, means, sds = np.dstack([counts / len(z), means, sds])[:, heights.argmax()].T
    if step == steps - 1 and finish:  # EM crawls where the components overlap.
        shares, means, sds = _climb_mixture(z, shares, means, sds)
    best = np.c_[shares, centre + unit * means, unit * sds]
    return dict(zip(("proportions", "means", "sds"), best[np.argsort(-best[:, 1])].T, strict=True))


@wrong("linear", cause="N-p")
def unbiased_variance(x, y):
    fit = least_squares_by_qr(x, y)
    return fit | {"sd": fit["sd"] * np.sqrt(len(y) / (len(y) - x.shape[1]))}


@wrong("linear", "offset", cause="far from zero")
def normal_equations(x, y):
    x = x.astype(float)
    return least_squares_by_qr(x, y, fixed={"coef": np.linalg.solve(x.T @ x, x.T @ y)})


@wrong("linear", cause="L2")
def ridge(x, y):
    x = x.astype(float)
    return least_squares_by_qr(x, y, fixed={"coef": np.linalg.solve(x.T @ x + np.eye(x.shape[1]), x.T @ y)})


@wrong("linear", cause="L1")
def lasso(x, y):
    from sklearn.linear_model import Lasso

    model = Lasso(alpha=0.1, tol=1e-10, max_iter=10_000).fit(x[:, 1:], y)
    return least_squares_by_qr(x, y, fixed={"coef": np.append(model.intercept_, model.coef_)})


@wrong("logit", cause="L2 (ridge) penalty")
def scikit_learn_default(x, y):
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression().fit(x[:, 1:], y)
    return {"coef": np.append(model.intercept_, model.coef_)}


@right("logit", regimes="ordinary")
def statsmodels_logit(x, y):
    from statsmodels.discrete.discrete_model import Logit

    fit = Logit(y, x).fit(disp=0)
    return {"coef": fit.params, "loglik": fit.llf, "stderr": {"coef": fit.bse}}


@wrong("logit", cause="intercept is dropped")
def no_intercept(x, y):
    return {"coef": np.append(0, logit_by_irls(x[:, 1:], y)["coef"])}


@wrong("poisson_regression", cause="intercept comes last")
def intercept_last(x, y):
    return poisson_by_irls(np.roll(x, -1, axis=1), y)


@wrong("probit", cause="logit family")
def other_link(x, y):
    return logit_by_irls(x, y)


@wrong("probit", cause="opposite sign")
def models_the_zeros(x, y):
    return probit_by_irls(x, 1 - y)


@wrong("logit")
def two_steps(x, y):
    return scoring(LAWS["logit"], x, y, steps=2)


@wrong("poisson_regression", "exposure", cause="`offset` is ignored")
def offset_ignored(x, y, offset=None):
    return poisson_by_irls(x, y)


@wrong("lognormal_regression", "exposure", cause="without being logged")
def exposure_not_logged(x, y, offset=None):
    fit = least_squares_by_qr(x, np.log(y) - (0 if offset is None else np.exp(offset)))
    return {"coef": fit["coef"], "sdlog": fit["sd"]}


@wrong("normal_mixture")
def mixture_stopped_early(x):
    return mixture_by_em(x, steps=5, finish=False)
