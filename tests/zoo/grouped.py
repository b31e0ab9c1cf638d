"""Fitters of the linear mixed model: right ones by a route of their own, and wrong ones."""

import numpy as np
from scipy import optimize

from zoo import right, wrong
from zoo.categories import orthogonal


def _by_zooming(values, low, high):
    """The best point of a grid, and then of finer and finer grids about it."""
    grid = np.linspace(low, high, 50)
    for _ in range(6):
        best, step = grid[np.nanargmax(values(grid))], grid[1] - grid[0]
        grid = best + step * np.linspace(-1, 1, 13)
    return best


def _by_quasi_newton(values, start):
    steps = 1e-5 * np.eye(start.size).reshape(-1, *start.shape)

    def falling(point):
        around = values(point.reshape(start.shape) + np.concatenate([0 * steps[:1], steps, -steps]))
        return -around[0], np.subtract(*around[1:].reshape(2, -1)[::-1]) / 2e-5

    found = optimize.minimize(falling, start.ravel(), jac=True, method="BFGS", options={"gtol": 1e-4})
    return found.x.reshape(start.shape)


@np.errstate(all="ignore")
def woodbury(x, y, groups, z=None, fixed=None, reml=False, start=None):
    """V⁻¹ by Woodbury's identity from each group's cross products, and a search that needs no derivatives."""
    fixed, z, members = fixed or {}, np.ones((len(y), 1)) if z is None else z, np.unique(groups, return_inverse=True)[1]
    (basis, back), (effects, z_back), (n, dim), size = orthogonal(x), orthogonal(z), x.shape, z.shape[1]
    origin = fixed.get("coef", back @ (y @ basis) / n)
    columns = np.c_[basis, y - x.astype(float) @ origin]
    products = np.zeros((members.max() + 1, size, size + dim + 1))
    np.add.at(products, members, effects[:, :, None] * np.c_[effects, columns][:, None])
    total, degrees = columns.T @ columns, n - reml * dim

    def at(roots, variance=None):
        """ℓ, coef, the errors' variance and xᵀ V⁻¹ x, for roots of group_cov / sd² along the first axis."""
        turned = roots.mT[:, None] @ products
        inner, outer = np.eye(size) + turned[..., :size] @ roots[:, None], turned[..., size:]
        solved = outer / inner if size == 1 else np.linalg.solve(inner, outer)
        gram = total - outer.reshape(len(roots), -1, dim + 1).mT @ solved.reshape(len(roots), -1, dim + 1)
        change = np.linalg.solve(gram[:, :-1, :-1], gram[:, :-1, -1:])[..., 0] * ("coef" not in fixed)
        squares = gram[:, -1, -1] - np.vecdot(change, gram[:, :-1, -1])
        if variance is None:
            variance = np.full(len(roots), fixed["sd"] ** 2) if "sd" in fixed else squares / degrees
        logs = np.log(inner[..., 0, 0] if size == 1 else np.linalg.det(inner)).sum(axis=1)
        logs += reml * (np.linalg.slogdet(gram[:, :-1, :-1])[1] - 2 * np.log(abs(np.diag(back))).sum())
        value = -(logs + degrees * np.log(2 * np.pi * variance) + squares / variance) / 2
        return value, origin + change @ back.T, variance, gram[:, :-1, :-1]

    variance = None
    if "group_cov" in fixed:
        eigenvalues, axes = np.linalg.eigh(fixed["group_cov"])
        root, top = np.linalg.solve(z_back, axes * np.sqrt(abs(eigenvalues))), np.log(total[-1, -1]) / 2
        log_sd = _by_zooming(lambda t: at(root / np.exp(t)[:, None, None], np.exp(2 * t))[0], top - 14, top + 1)
        variance = np.array([fixed.get("sd", np.exp(log_sd)) ** 2])
        root = root / np.sqrt(variance)
    elif start is not None:
        root = _by_quasi_newton(lambda roots: at(roots)[0], start)
    else:
        root = np.eye(size) * abs(
            np.sinh(_by_zooming(lambda t: at(np.sinh(t)[:, None, None] * np.eye(size))[0], 0, 12))
        )
        if size > 1:
            root = _by_quasi_newton(lambda roots: at(roots)[0], root + 0.1 * np.eye(size))
            # A long root has a small gradient, on which the search stops early. So it goes on in the root's own units.
            if np.abs(root).max() > 10:
                axes, lengths, turn = np.linalg.svd(root)
                units, start = axes * np.maximum(lengths, 1), np.diag(np.minimum(lengths, 1)) @ turn
                root = units @ _by_quasi_newton(lambda roots: at(units @ roots)[0], start)
            if np.abs(root).max() > 1e3:
                raise ValueError("the groups vary so much that the cross products keep too few digits for a gradient")
    value, coef, variance, information = (part[0] for part in at(root[None], variance))
    errors = np.sqrt(variance * np.diag(back @ np.linalg.solve(information, back.T)))
    answer = {"coef": coef, "group_cov": variance * (z_back @ root) @ (z_back @ root).T, "sd": np.sqrt(variance)}
    return answer | {"loglik": value, "stderr": {"coef": errors}} | fixed


@right("linear_mixed")
def mixed_by_woodbury(x, y, groups, z=None, fixed=None):
    return woodbury(x, y, groups, z, fixed)


@right("linear_mixed(reml)")
def reml_by_woodbury(x, y, groups, z=None, fixed=None):
    return woodbury(x, y, groups, z, fixed, reml=True)


def _parameters(answer):
    return {name: answer[name] for name in ("coef", "group_cov", "sd")}


@wrong("linear_mixed", cause="'linear_mixed(reml)'")
def reml_for_ml(x, y, groups):
    return _parameters(reml_by_woodbury(x, y, groups))


@wrong("linear_mixed(reml)", cause="not the REML one")
def ml_for_reml(x, y, groups):
    return _parameters(mixed_by_woodbury(x, y, groups))


@wrong("linear_mixed", cause="groups are ignored")
def pooled(x, y, groups):
    return _parameters(mixed_by_woodbury(x, y, groups, fixed={"group_cov": np.zeros((1, 1))}))


@wrong("linear_mixed", cause="divided by sd²")
def relative_covariance(x, y, groups):
    answer = _parameters(mixed_by_woodbury(x, y, groups))
    return answer | {"group_cov": answer["group_cov"] / answer["sd"] ** 2}


@wrong("linear_mixed(reml)", cause="ordinary least squares")
def right_variances_with_least_squares(x, y, groups):
    return _parameters(reml_by_woodbury(x, y, groups)) | {"coef": np.linalg.lstsq(x, y)[0]}


@wrong("linear_mixed", "boundary")
def variance_with_a_floor(x, y, groups):
    answer = mixed_by_woodbury(x, y, groups)
    floored = np.maximum(answer["group_cov"], 0.02 * answer["sd"] ** 2)
    return _parameters(mixed_by_woodbury(x, y, groups, fixed={"group_cov": floored}))


@wrong("linear_mixed", "slopes", cause="uncorrelated")
def covariances_dropped(x, y, groups, z=None):
    answer = _parameters(mixed_by_woodbury(x, y, groups, z))
    return answer | {"group_cov": np.diag(np.diag(answer["group_cov"]))}
