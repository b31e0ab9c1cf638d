"""Fitters of ARMA and GARCH models: right ones by routes of their own, and wrong ones."""

import numpy as np
from scipy import optimize
lazy from scipy.signal import lfilter

from zoo import right, wrong

_WIDE, _NARROW = np.linspace(-9, 9, 37), np.linspace(-1, 1, 21)


def _standardised(x, fixed):
    x = np.asarray(x, dtype=float)
    centre = fixed.get("mean", x.mean())
    scale = np.sqrt(np.mean((x - centre) ** 2))
    return (x - centre) / scale, centre, scale


def _best_ma(profile, n, fixed):
    """The best point of a grid that is densest near the unit circle, and then of finer and finer grids about it.

    `profile` maps values of ma to ℓ, ar, the mean and the variance at each.
    """
    if "ma" in fixed:
        return fixed["ma"][0], *(part[0] for part in profile(fixed["ma"]))
    reach = np.log(2 * n) / 2
    grid, step = np.linspace(-reach, reach, 21, retstep=True)
    for _ in range(7 if "sd" in fixed else 4 if n < 2000 else 5):
        ma = np.tanh(grid) / np.tanh(reach)
        found = profile(ma)
        best = np.nanargmax(found[0])
        grid, step = (grid[best] + step * np.linspace(-0.8, 0.8, 9)).clip(-reach, reach), step / 5
    return ma[best], *(part[best] for part in found)


def _arma_answer(found, centre, scale, count, fixed):
    ma, value, ar, mean, variance = found
    answer = {"mean": centre + scale * mean, "ar": [ar], "ma": [ma], "sd": scale * np.sqrt(variance)}
    return answer | {"loglik": value - count * np.log(2 * np.pi * scale**2) / 2} | fixed


@right("arma(1,1)")
@np.errstate(all="ignore")
def arma_by_presample(x, fixed=None):
    """The errors are linear in one unknown from before the sample, which is integrated out."""
    fixed = fixed or {}
    (z, centre, scale), n = _standardised(x, fixed), len(x)
    inputs = np.array([z, np.r_[0, z[:-1]], np.ones(n)])

    def profile(mas):
        filtered = np.array([lfilter([1], [1, ma], inputs) for ma in mas])
        columns = np.concatenate([filtered, np.diff(filtered[:, 2:], prepend=0)], axis=1)
        (uu, uv, uc, uh), (_, vv, vc, vh), (_, _, cc, ch), (*_, hh) = (columns @ columns.mT).T[..., None]

        def at(ar):
            """The errors are u - ar v - mean ((1 - ar) c + ar h) - unknown h."""
            rest, prior = 1 - ar, (ar + mas[:, None]) ** 2 / (1 - ar * ar)
            eh, mh, shrink = uh - ar * vh, rest * ch + ar * hh, prior / (1 + prior * hh)
            cross = rest * (uc - ar * vc) + ar * eh - shrink * eh * mh
            mean = cross / (rest * (rest * cc + ar * ch) + ar * mh - shrink * mh * mh) * ("mean" not in fixed)
            squares = uu - ar * (2 * uv - ar * vv) - shrink * eh * eh - mean * cross
            variance = (fixed["sd"] / scale) ** 2 + 0 * squares if "sd" in fixed else squares / n
            return -(np.log1p(prior * hh) + n * np.log(variance) + squares / variance) / 2, ar, mean, variance

        if "ar" in fixed:
            return [part[:, 0] for part in at(fixed["ar"] + 0 * hh)]
        grid, rows = _WIDE + 0 * hh, np.arange(len(mas))
        for step in 0.5 * 0.1 ** np.arange(6 if "sd" in fixed else 4):
            found = at(np.tanh(grid))
            best = np.fmax(found[0], -np.inf).argmax(axis=1)
            grid = grid[rows, best, None] + step * _NARROW
        return [part[rows, best] for part in found]

    return _arma_answer(_best_ma(profile, n, fixed), centre, scale, n, fixed)


@right("arma(1,1,conditional)")
@np.errstate(all="ignore")
def arma_by_least_squares(x, fixed=None):
    """For each ma, the conditional fit is a regression of filtered values on their past."""
    fixed = fixed or {}
    (z, centre, scale), n = _standardised(x, fixed), len(x) - 1
    inputs = np.array([z[1:], z[:-1], np.ones(n)])

    def profile(mas):
        columns = np.array([lfilter([1], [1, ma], inputs) for ma in mas])
        (uu, uv, uc), (_, vv, vc), (*_, cc) = (columns @ columns.mT).T
        weight = ("mean" not in fixed) / cc
        uu, uv, vv = uu - weight * uc * uc, uv - weight * uc * vc, vv - weight * vc * vc
        ar = fixed["ar"] + 0 * mas if "ar" in fixed else uv / vv
        squares = uu - ar * (2 * uv - ar * vv)
        variance = (fixed["sd"] / scale) ** 2 + 0 * mas if "sd" in fixed else squares / n
        return -(n * np.log(variance) + squares / variance) / 2, ar, weight * (uc - ar * vc) / (1 - ar), variance

    return _arma_answer(_best_ma(profile, n, fixed), centre, scale, n, fixed)


def _garch_objective(z, backcast):
    """-ℓ / N and its gradient, by mean, omega, alpha and beta."""
    n, inputs = len(z), np.ones((4, len(z)))

    def falling(point):
        mean, omega, alpha, beta = point
        errors = z - mean
        squares = errors * errors
        start, slope = (squares.sum() / n, -2 * errors.sum() / n) if backcast is None else (backcast, 0.0)
        inputs[2, 0], inputs[2, 1:] = start, squares[:-1]
        variance = lfilter([1], [1, -beta], omega + alpha * inputs[2], zi=[beta * start])[0]
        inputs[0, 0], inputs[0, 1:] = (alpha + beta) * slope, -2 * alpha * errors[:-1]
        inputs[3, 0], inputs[3, 1:] = start, variance[:-1]
        ratios = squares / variance
        gradient = inputs @ lfilter([1], [1, -beta], ((1 - ratios) / variance)[::-1])[::-1] / 2
        gradient[0] -= (errors / variance).sum()
        value = (np.log(variance).sum() + ratios.sum()) / 2
        return (value / n, gradient / n) if np.isfinite(value + gradient.sum()) else (1e10, 0 * point)

    return falling


@np.errstate(all="ignore")
def garch(x, fixed=None, backcasts=False, stationary=True):
    """SLSQP from the best of a few starts, and again from where it stops until that gains nothing."""
    fixed = fixed or {}
    (z, centre, scale), n = _standardised(x, fixed), len(x)
    weights = 0.94 ** np.arange(min(n, 75))
    falling = _garch_objective(z, np.average((z - z.mean())[:75] ** 2, weights=weights) if backcasts else None)
    held = [fixed.get("omega", np.nan) / scale**2, *(fixed.get(name, [np.nan])[0] for name in ("alpha", "beta"))]
    held = np.array([0.0 if "mean" in fixed else np.nan, *held])
    free = np.isnan(held)
    room = 1 - np.nansum(held[2:])

    def start(alpha, beta):
        point = np.where(free, [0, 0, alpha * room, beta * room], held)
        point[1] = max(1 - point[2:].sum(), 1e-3) if free[1] else held[1]
        return point

    def descend(point):
        # Each unit is near a standard error at N = 1.
        memory = max(1 - point[3], 1 / n) if point[3] < 1 else 1 / n
        units = np.array([1, 0.3 * max(point[1], 0.01 * memory), 0.3 * memory**0.5, 0.3 * memory**0.5])[free]
        rule = (np.array([0, 0, 1, 1.0])[free] * units)[None]

        def scaled(steps):
            point[free] = steps * units
            value, gradient = falling(point)
            return value, gradient[free] * units

        limit = {"type": "ineq", "fun": lambda steps: room - rule @ steps, "jac": lambda steps: -rule}
        found = optimize.minimize(
            scaled,
            point[free] / units,
            jac=True,
            method="SLSQP",
            bounds=optimize.Bounds(np.array([-np.inf, 1e-12, 0, 0])[free] / units, np.inf),
            constraints=[limit] if stationary and rule.any() else [],
            options={"ftol": 1e-10 / n, "maxiter": 100},  # A looser rule stops it where ℓ is nearly level in beta.
        )
        point[free] = found.x * units
        return (found.fun if not stationary or point[2:].sum() < 1 + 1e-7 else np.inf), point

    pairs = (0.1, 0.85), (0.2, 0.6), (0.3, 0.1), (0.03, 0.5), (0.02, 0.975), (0.8, 0.15), (0.0, 0.999)
    starts = sorted(((falling(point)[0], point) for point in (start(*pair) for pair in pairs)), key=lambda one: one[0])
    value, best = starts[0]
    if free.any():
        others = (point for _, point in starts[1:])
        following = best
        for _ in range(8):
            reached, point = descend(following.copy())
            gain = (value - reached) * n
            if gain > 0:
                value, best = reached, point
            if abs(gain) < 1e-4:
                break
            following = best if gain > 0 else next(others, best)
    answer = {"mean": centre + scale * best[0], "omega": best[1] * scale**2, "alpha": best[2:3], "beta": best[3:]}
    return answer | {"loglik": -n * (value + np.log(2 * np.pi * scale**2) / 2)} | fixed


@right("garch(1,1)")
def stationary_garch(x, fixed=None):
    return garch(x, fixed)


@right("garch(1,1,backcast)")
def unconstrained_garch(x, fixed=None):
    return garch(x, fixed, backcasts=True, stationary=False)


def _parameters(answer):
    return {name: np.asarray(value) for name, value in answer.items() if name != "loglik"}


@wrong("arma(1,1)", cause="'arma(1,1,conditional)'")
def conditional_for_exact(x):
    return _parameters(arma_by_least_squares(x))


@wrong("arma(1,1)", cause="intercept")
def intercept_for_mean(x):
    answer = _parameters(arma_by_presample(x))
    return answer | {"mean": answer["mean"] * (1 - answer["ar"][0])}


@wrong("arma(1,0)", "unit-root", cause="Yule–Walker")
def yule_walker(x):
    centred = x - x.mean()
    ar = centred[1:] @ centred[:-1] / (centred @ centred)
    return {"mean": x.mean(), "ar": [ar], "sd": x.std() * np.sqrt(1 - ar * ar)}


@wrong("arma(1,1,conditional)", cause="ma has the opposite sign")
def ma_subtracted(x):
    answer = _parameters(arma_by_least_squares(x))
    return answer | {"ma": -answer["ma"]}


@wrong("arma(1,1,conditional)", cause="'arma(1,1)'")
def exact_for_conditional(x):
    return _parameters(arma_by_presample(x))


@wrong("garch(1,1)", cause="'garch(1,1,backcast)'")
def backcast_for_mean_square(x):
    return _parameters(garch(x, backcasts=True))


@wrong("garch(1,1)", "persistence", cause="variance targeting")
def variance_targeting(x):
    z, centre, scale = _standardised(x, {})
    falling = _garch_objective(z, None)

    def targeted(weights):
        value, gradient = falling(np.array([0, max(1 - weights.sum(), 0), *weights]))
        return value, gradient[2:] - gradient[1]

    limit = optimize.LinearConstraint([1, 1], ub=1)
    with np.errstate(all="ignore"):
        found = optimize.minimize(targeted, [0.1, 0.8], jac=True, bounds=[(0, 1)] * 2, constraints=limit, tol=1e-11).x
    return {"mean": centre, "omega": max(1 - found.sum(), 0) * scale**2, "alpha": found[:1], "beta": found[1:]}


@wrong("garch(1,1,backcast)", cause="swapped")
def alpha_and_beta_swapped(x):
    answer = _parameters(garch(x, backcasts=True))
    return answer | {"alpha": answer["beta"], "beta": answer["alpha"]}


@wrong("garch(1,1,backcast)", "returns")
def omega_with_a_floor(x):
    answer = _parameters(garch(x, backcasts=True))
    return answer if answer["omega"] > 1e-6 else _parameters(garch(x, {"omega": 1e-6}, backcasts=True))
