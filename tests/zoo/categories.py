"""Fitters of Cox's model and of class labels: right ones by routes of their own, and wrong ones."""

import numpy as np
from scipy import linalg, special

from zoo import right, wrong


@np.errstate(all="ignore")
def ascend(evaluate, point, steps=500):
    """Newton's method with step halving. `evaluate` gives ℓ, its gradient and an information matrix."""
    value, gradient, information = evaluate(point)
    for _ in range(steps):
        # Where ℓ is straight to within rounding, the curvature can come out as zero or with the wrong sign.
        values, axes = np.linalg.eigh(information)
        step = axes @ (gradient @ axes / np.maximum(values, 1e-14 * values[-1] + 1e-300))
        if step @ gradient < 1e-9:
            break
        step /= max(1.0, np.linalg.norm(step) / (5 + np.linalg.norm(point)))
        for _ in range(60):
            reached = evaluate(point + step)
            if reached[0] >= value and np.isfinite(reached[2]).all():
                break
            step /= 2
        else:
            break
        point, (value, gradient, information) = point + step, reached
    return point, value, np.linalg.pinv(information)


def orthogonal(x):
    """Orthogonal columns of mean square 1, and the matrix that takes their coefficients back to those of x."""
    q, r = linalg.qr(x.astype(float), mode="economic")
    return q * np.sqrt(len(x)), linalg.solve_triangular(r, np.eye(len(r))) * np.sqrt(len(x))


def _or(value, n, default):
    return np.full(n, default) if value is None else np.asarray(value)


# Cox's model.


def _moments_by_matrix(at_risk, log_risk, x):
    """Each denominator's log, mean and second moment, from a matrix of each row's share in it."""
    if np.ptp(log_risk) < 300:  # Then one scale serves every denominator.
        risk = np.exp(log_risk - log_risk.max())
        sums = at_risk @ np.c_[risk, risk[:, None] * x]
        totals, means = sums[:, 0], sums[:, 1:] / sums[:, :1]
        return np.log(totals) + log_risk.max(), means, lambda weights: x.T * (weights / totals @ at_risk * risk) @ x
    logs = np.where(at_risk > 0, log_risk, -np.inf)
    top = logs.max(axis=1)
    terms = at_risk * np.exp(logs - top[:, None])
    totals = terms.sum(axis=1)
    shares = terms / totals[:, None]
    return np.log(totals) + top, shares @ x, lambda weights: x.T * (weights @ shares) @ x


def _moments_by_sums(counts, log_risk, x):
    """The same for long data with no ties or late entry, where a denominator holds the first `counts` rows."""
    risk = np.exp(log_risk - log_risk.max())
    totals = risk.cumsum()[counts - 1]

    def second(weights):
        return x.T * (risk * np.bincount(counts - 1, weights / totals, len(x))[::-1].cumsum()[::-1]) @ x

    return np.log(totals) + log_risk.max(), (x.T * risk).cumsum(axis=1).T[counts - 1] / totals[:, None], second


def partial_likelihood(x, y, weights=None, censored=None, entry=None, offset=None, fixed=None, efron=True, steps=500):
    n, weights = len(y), _or(weights, len(y), 1.0)
    rows = np.argsort(-y)
    rows = rows[weights[rows] > 0]
    y, weights, offset, entry = y[rows], weights[rows], _or(offset, n, 0.0)[rows], _or(entry, n, 0.0)[rows]
    events = np.flatnonzero(~_or(censored, n, False)[rows])
    x = x[rows].astype(float)
    x -= x[0]
    basis, back = orthogonal(x - x.mean(axis=0))
    if len(y) > 150 and not entry.any() and len(np.unique(y)) == len(y) and np.abs(basis).max() < 6:
        sets, moments, carried = events + 1, _moments_by_sums, weights[events]
    else:
        times = y[events, None]
        sets = ((entry < times) & (times <= y)).astype(float)
        moments, carried = _moments_by_matrix, weights[events].astype(float)
        _, firsts, counts = np.unique(-times, return_index=True, return_counts=True)
        for first, count in zip(firsts[counts > 1], counts[counts > 1], strict=True):
            tied = slice(first, first + count)
            sets[tied, events[tied]] -= efron * np.arange(count)[:, None] / count
            carried[tied] = carried[tied].mean()

    def evaluate(point):
        eta = basis @ point + offset
        log_totals, means, second = moments(sets, eta + np.log(weights), basis)
        value = weights[events] @ eta[events] - carried @ log_totals
        return value, weights[events] @ basis[events] - carried @ means, second(carried) - means.T * carried @ means

    if fixed:
        return fixed
    point, value, covariance = ascend(evaluate, np.zeros(len(back)), steps)
    return {"coef": back @ point, "loglik": value, "stderr": {"coef": np.sqrt(np.diag(back @ covariance @ back.T))}}


@right("cox")
def efron_by_newton(x, y, weights=None, censored=None, entry=None, offset=None, fixed=None):
    return partial_likelihood(x, y, weights, censored, entry, offset, fixed)


@right("cox(breslow)")
def breslow_by_newton(x, y, weights=None, censored=None, entry=None, offset=None, fixed=None):
    return partial_likelihood(x, y, weights, censored, entry, offset, fixed, efron=False)


@wrong("cox", "ties", cause="'cox(breslow)'")
def breslow_for_efron(x, y):
    return {"coef": breslow_by_newton(x, y)["coef"]}


@wrong("cox(breslow)", "ties", cause="Efron's rule")
def efron_for_breslow(x, y):
    return {"coef": efron_by_newton(x, y)["coef"]}


@wrong("cox", cause="signs are reversed")
def time_coefficients(x, y):
    return {"coef": -efron_by_newton(x, y)["coef"]}


@wrong("cox(breslow)", "censored", cause="left out of its risk set")
def censored_before_events(x, y, censored=None):
    early = y if censored is None else y * (1 - 1e-12 * censored)
    return {"coef": breslow_by_newton(x, early, censored=censored)["coef"]}


@wrong("cox", "entry", cause="at the time that it enters")
def at_risk_on_entry(x, y, entry=None):
    return {"coef": efron_by_newton(x, y, entry=None if entry is None else entry * (1 - 1e-12))["coef"]}


@wrong("cox", check="stderr")
def errors_from_the_spread_of_x(x, y):
    answer = efron_by_newton(x, y)
    return answer | {"stderr": {"coef": 1 / (x.std(axis=0) * np.sqrt(len(y)))}}


# The multinomial logit.


def softmax_regression(x, y, weights=None, ridge=0.0):
    weights, classes = _or(weights, len(y), 1.0), np.arange(1, y.max() + 1)
    x, y, weights = x[weights > 0], y[weights > 0], weights[weights > 0]
    basis, back = orthogonal(x)
    back = np.kron(np.eye(len(classes)), back)  # A point runs class by class.
    penalty = ridge * back.T @ back

    def evaluate(point):
        eta = np.vstack([np.zeros(len(y)), point.reshape(len(classes), -1) @ basis.T])
        logs = eta - np.logaddexp.reduce(eta)
        p = np.exp(logs)
        blocks = [[basis.T * (weights * p[j] * ((j == k) - p[k])) @ basis for j in classes] for k in classes]
        gradient = (((y == classes[:, None]) - p[1:]) * weights @ basis).ravel()
        value = weights @ logs[y, np.arange(len(y))]
        return value - point @ penalty @ point / 2, gradient - penalty @ point, np.block(blocks) + penalty

    point, value, covariance = ascend(evaluate, np.zeros(len(back)))
    coef, errors = (v.reshape(len(classes), -1).T for v in (back @ point, np.diag(back @ covariance @ back.T) ** 0.5))
    return {"coef": coef, "loglik": value, "stderr": {"coef": errors}}


@right("multinomial_logit")
def softmax_by_newton(x, y, weights=None, fixed=None):
    return fixed or softmax_regression(x, y, weights)


@wrong("multinomial_logit", cause="last class is the baseline")
def last_class_as_baseline(x, y):
    return {"coef": softmax_regression(x, y.max() - y)["coef"][:, ::-1]}


@wrong("multinomial_logit", cause="against all the rest")
def one_against_the_rest(x, y):
    return {"coef": np.hstack([softmax_regression(x, 1 * (y == k))["coef"] for k in range(1, y.max() + 1)])}


@wrong("multinomial_logit")
def softmax_with_a_ridge(x, y):
    return {"coef": softmax_regression(x, y, ridge=1.0)["coef"]}


# Ordered classes.

# The log of the distribution function, the log of the density, and the slope of that.
LINKS = {
    "logit": (special.log_expit, lambda z: special.log_expit(z) + special.log_expit(-z), lambda z: -np.tanh(z / 2)),
    "probit": (special.log_ndtr, lambda z: -(z * z + np.log(2 * np.pi)) / 2, lambda z: -z),
}


def cumulative_link(link, x, y, weights=None, offset=None, fixed=None):
    """Newton's method in the cut points themselves, with a design matrix for each end of a row's class."""
    log_cdf, log_pdf, slope = LINKS[link]
    weights, fixed, count, dim = _or(weights, len(y), 1.0), fixed or {}, y.max(), x.shape[1]
    if len(fixed) == 2:
        return fixed
    kept = weights > 0
    x, y, weights, offset = x[kept].astype(float), y[kept], weights[kept], _or(offset, len(kept), 0.0)[kept]
    mean = np.zeros(dim) if "cuts" in fixed else x.mean(axis=0)
    basis, back = orthogonal(x - mean)
    back = np.block([[back, np.zeros((dim, count))], [np.tile(mean @ back, (count, 1)), np.eye(count)]])
    above, below = np.c_[-basis, np.eye(count + 1, count)[y]], np.c_[-basis, np.eye(count + 1, count, -1)[y]]
    start = np.append(fixed.get("coef", np.zeros(dim)), fixed.get("cuts", np.zeros(count)))
    if "cuts" not in fixed:
        start[dim:] = np.arange(count) - (count - 1) / 2 + np.mean(x @ start[:dim] + offset)
    elif "coef" not in fixed:  # Far from the cuts ℓ has no curvature, so the predictor starts among them.
        start[:dim] = np.linalg.lstsq(x, start[dim:].mean() - offset)[0]
    start, free = np.linalg.solve(back, start), np.repeat(["coef" not in fixed, "cuts" not in fixed], [dim, count])

    def evaluate(change):
        point = start.copy()
        point[free] += change
        high = np.where(y < count, above @ point - offset, 1e100)
        low = np.where(y > 0, below @ point - offset, -1e100)
        big, small = log_cdf(np.where(high > -low, [-low, -high], [high, low]))
        logs = big + np.log(-np.expm1(small - big))
        a, b, up, down = above[:, free], below[:, free], np.exp(log_pdf(high) - logs), np.exp(log_pdf(low) - logs)
        scores = a.T * up - b.T * down
        curvature = a.T * (weights * up * slope(high)) @ a - b.T * (weights * down * slope(low)) @ b
        return weights @ logs, scores @ weights, scores * weights @ scores.T - curvature

    change, value, covariance = ascend(evaluate, np.zeros(free.sum()))
    start[free] += change
    values, errors = back @ start, np.sqrt(np.diag(back[:, free] @ covariance @ back[:, free].T))
    answer = {"coef": values[:dim], "cuts": values[dim:], "loglik": value}
    return answer | {"stderr": {"coef": errors[:dim], "cuts": errors[dim:]}} | fixed


@right("ordered_logit")
def proportional_odds(x, y, weights=None, offset=None, fixed=None):
    return cumulative_link("logit", x, y, weights, offset, fixed)


@right("ordered_probit")
def ordered_probit_by_newton(x, y, weights=None, offset=None, fixed=None):
    return cumulative_link("probit", x, y, weights, offset, fixed)


def _parameters(answer):
    return {"coef": answer["coef"], "cuts": answer["cuts"]}


@wrong("ordered_logit", cause="probit link")
def probit_for_logit(x, y):
    return _parameters(ordered_probit_by_newton(x, y))


@wrong("ordered_logit", cause="signs of coef are reversed")
def predictor_added_to_the_cuts(x, y):
    return _parameters(proportional_odds(-x, y))


@wrong("ordered_probit", cause="steps between the cut points")
def cuts_as_increments(x, y):
    answer = _parameters(ordered_probit_by_newton(x, y))
    return answer | {"cuts": np.diff(answer["cuts"], prepend=0)}


@wrong("ordered_probit", cause="centred columns")
def cuts_of_centred_columns(x, y):
    return _parameters(ordered_probit_by_newton(x - x.mean(axis=0), y))
