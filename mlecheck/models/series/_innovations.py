"""The errors of one-step prediction in an ARMA model, from which its likelihood follows.

`ar` and `ma` have the same batch axes. A series has those too, after any of its own. Variances are in units of sd².
"""

import numpy as np

from mlecheck.numerics.banded import factorise, recursion, solve_unit_lower
from mlecheck.numerics.types import Array


def _less_autoregression(series: Array, ar: Array) -> Array:
    """The first p values as they are, and the others less the autoregression on those before."""
    p, n = ar.shape[-1], series.shape[-1]
    filtered = series.copy()
    for lag in range(1, p + 1) if n > p else ():
        coefficient, delayed = ar[..., lag - 1, None], series[..., p - lag : n - lag]
        filtered[..., p:] -= coefficient * delayed
    return filtered


def _covariance_band(ar: Array, ma: Array, n: int) -> Array:
    """The covariance of `_less_autoregression`, which is banded (Ansley, Biometrika, 1979)."""
    batch, p, q = ar.shape[:-1], ar.shape[-1], ma.shape[-1]
    width, one = max(p - 1, q), 1 + 0 * ar.sum(axis=-1, keepdims=True)  # In the precision of ar.
    # The moving average's weights, and those of the whole process as a moving average of infinite order.
    theta = np.concatenate([one, ma, np.zeros((*batch, max(p - q, 0)))], axis=-1)
    psi, size = theta.copy(), theta.shape[-1]
    for k in range(1, q + 1):
        for lag in range(1, min(k, p) + 1):
            psi[..., k] += ar[..., lag - 1] * psi[..., k - lag]
    # Covariances of the moving average with its own past, and with that of the series.
    own, crossed = theta.copy(), theta.copy()
    for lag in range(q + 1):
        own[..., lag] = np.vecdot(theta[..., lag:], theta[..., : size - lag])
        crossed[..., lag] = np.vecdot(theta[..., lag:], psi[..., : size - lag])
    band = np.repeat(own[..., None, : width + 1], n, axis=-2)
    if p:
        # The Yule–Walker equations give the autocovariances of the first p values.
        equations = np.eye(p + 1) * one[..., None]
        for k in range(p + 1):
            for lag in range(1, p + 1):
                equations[..., k, abs(k - lag)] -= ar[..., lag - 1]
        autocovariances = _solve(equations, crossed[..., : p + 1, None])[..., 0]
        for t in range(min(p, n)):
            band[..., t, :] = crossed[..., : width + 1]
            band[..., t, : p - t] = autocovariances[..., : p - t]
    return band


def _solve(matrix: Array, right: Array) -> Array:
    """`np.linalg.solve`, with NaN for a singular matrix: a root on the unit circle."""
    try:
        return np.linalg.solve(matrix, right)
    except np.linalg.LinAlgError:
        return np.stack(list(map(_solve, matrix, right, strict=True))) if matrix.ndim > 2 else right * np.nan


def exact_innovations(series: Array, ar: Array, ma: Array) -> tuple[Array, Array]:
    """The errors and their variances, for a stationary series of mean 0. `ma` need not be invertible."""
    factors = factorise(_covariance_band(ar, ma, series.shape[-1]))
    return solve_unit_lower(factors, _less_autoregression(series, ar)), factors[..., 0]


def conditional_innovations(series: Array, ar: Array, ma: Array) -> tuple[Array, Array]:
    """The errors after the first p values, where earlier errors are 0, and their variance."""
    return recursion(-ma, _less_autoregression(series, ar)[..., ar.shape[-1] :]), np.ones(1)


def simulate_series(shocks: Array, ar: Array, ma: Array) -> Array:
    """A stationary series of mean 0 from independent normal shocks, by the inverse of `exact_innovations`."""
    p, n = len(ar), shocks.shape[-1]
    factors = factorise(_covariance_band(ar, ma, n))
    errors = shocks * np.sqrt(factors[:, 0])
    filtered = errors.copy()
    for lag in range(1, min(factors.shape[1], n)):
        filtered[..., lag:] += factors[:-lag, lag] * errors[..., :-lag]
    # The recursion runs from the start, so take from the first p values what it will add to them.
    first = filtered[..., :p].copy()
    for lag in range(1, min(p, n)):
        filtered[..., lag : min(p, n)] -= ar[lag - 1] * first[..., :-lag]
    return recursion(ar, filtered)
