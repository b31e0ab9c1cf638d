"""The conditional variances of a GARCH model, and the derivatives of its likelihood."""

import numpy as np

from mlecheck.numerics.banded import recursion
from mlecheck.numerics.types import Array


def backcast(x: Array) -> Array:
    """The start that the arch package uses: a mean of the first 75 squared residuals, with weights that fall by 6%."""
    weights = 0.94 ** np.arange(min(x.shape[-1], 75))
    first = (x - x.mean(axis=-1, keepdims=True))[..., : len(weights)]
    return (first * first * weights).sum(axis=-1, keepdims=True) / weights.sum()


def lags(series: Array, before: Array, count: int) -> list[Array]:
    """The series delayed by 1 to `count` steps. `before`, with a last axis of length 1, fills the start."""
    padded, n = np.concatenate([before] * count + [series], axis=-1), series.shape[-1]
    return [padded[..., count - lag : count - lag + n] for lag in range(1, count + 1)]


def with_start(inputs: Array, beta: Array, before: Array) -> Array:
    """Add to the first inputs of a recursion, in place, what its values before the start contribute."""
    for t in range(min(beta.shape[-1], inputs.shape[-1])):
        inputs[..., t] += before[..., 0] * beta[..., t:].sum(axis=-1)
    return inputs


def variances(squares: Array, before: Array, omega: Array, alpha: Array, beta: Array) -> Array:
    """Given the squared residuals. Before the first, both they and the variances are `before`."""
    inputs = omega + 0 * beta.sum(axis=-1, keepdims=True)  # With the batch axes of beta too.
    for lag, delayed in enumerate(lags(squares, before, alpha.shape[-1])):
        inputs = inputs + alpha[..., lag, None] * delayed
    return recursion(beta, with_start(inputs, beta, before))


def derivatives(x: Array, before: Array | None, point: Array, p: int) -> tuple[Array, Array, Array]:
    """ℓ less a constant, and its gradient and Hessian, at the vector of mean, omega, alpha and beta.

    With `before` None, the start is the mean squared residual, which moves with the mean. The first derivatives of the
    variances obey the variances' own recursion. The second are needed only in a weighted sum, which one recursion
    backwards in time gives (the adjoint method).
    """
    alpha, beta, errors, n = point[2 : 2 + p], point[2 + p :], x - point[0], len(x)
    squares, moves = errors * errors, float(before is None)
    start = squares.sum(keepdims=True) / n if before is None else before
    start_by_mean = errors.sum(keepdims=True) * (-2 * moves / n)
    variance = variances(squares, start, point[1:2], alpha, beta)
    squares_by_mean = np.array(lags(-2 * errors, start_by_mean, p))
    by_mean = with_start(alpha @ squares_by_mean, beta, start_by_mean)
    jacobian = recursion(
        beta, np.array([by_mean, np.ones(n), *lags(squares, start, p), *lags(variance, start, len(beta))])
    )

    precision = 1 / variance
    ratios, weighted = squares * precision, errors * precision
    first, second = (ratios - 1) * precision / 2, (0.5 - ratios) * precision * precision  # Of ℓ, by each variance.
    gradient = jacobian @ first
    gradient[0] += weighted.sum()

    # The Hessian is the part through `second`, plus `half` and its transpose.
    adjoint, half = recursion(beta, first[::-1])[::-1].copy(), np.zeros((len(point), len(point)))
    half[0] = jacobian @ (-weighted * precision)
    half[2 : 2 + p, 0] = squares_by_mean @ adjoint
    half[0, 0] -= precision.sum() / 2
    for lag in range(1, p + 1):
        half[0, 0] += alpha[lag - 1] * (adjoint[lag:].sum() + moves * adjoint[:lag].sum())
    for lag in range(1, len(beta) + 1):
        early = adjoint[:lag].sum()
        half[1 + p + lag] += jacobian[:, :-lag] @ adjoint[lag:]
        half[1 + p + lag, 0] += start_by_mean[0] * early
        half[0, 0] += moves * beta[lag - 1] * early
    return (np.log(variance).sum() + ratios.sum()) / -2, gradient, jacobian * second @ jacobian.T + half + half.T
