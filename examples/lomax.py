"""A model that the catalogue lacks, with a right fitter and a moment estimator.

mlecheck check examples/lomax.py:fit --family examples/lomax.py:lomax
mlecheck check examples/lomax.py:by_moments --family examples/lomax.py:lomax
"""

import numpy as np
from scipy import optimize

import mlecheck

lomax = mlecheck.define_family(
    "lomax",
    parameters={"shape": mlecheck.Shape(), "scale": mlecheck.Scale()},
    logpdf=lambda x, shape, scale: np.log(shape / scale) - (shape + 1) * np.log1p(x / scale),
    sample=lambda rng, n, shape, scale: scale * rng.pareto(shape, n),
    logsf=lambda x, shape, scale: -shape * np.log1p(x / scale),
)


def fit(x):
    """Given the scale, the best shape is 1 / mean(log(1 + x / scale)). That leaves one variable."""
    x = np.asarray(x, dtype=float)

    def loss(log_scale):
        mean = np.log1p(np.multiply.outer(np.exp(-log_scale), x)).mean(axis=-1)
        return np.log(mean) + log_scale + mean

    # There can be two peaks, so a grid picks the higher before the search refines it.
    grid = np.arange(np.log(x.min()) - 5, np.log(x.max()) + 15, 0.5)
    best = grid[loss(grid).argmin()]
    scale = np.exp(optimize.minimize_scalar(loss, bounds=(best - 0.5, best + 0.5)).x)
    return {"shape": 1 / np.log1p(x / scale).mean(), "scale": scale}


def by_moments(x):
    """Consistent where the variance is finite, but not the maximum-likelihood estimate."""
    x = np.asarray(x, dtype=float)
    shape = 2 / max(1 - x.mean() ** 2 / x.var(), 1e-3)
    return {"shape": shape, "scale": x.mean() * (shape - 1)}
