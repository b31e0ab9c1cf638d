"""The identities behind the Bernoulli and normal estimators, as functions.

Each docstring opens with the label under which the conformance report lists the statement. ℓ is the
log-likelihood of N independent observations, and ∂f/∂A varies every entry of A on its own.
"""

from typing import Any

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.inputs import numbers, read_fixed
from mlecheck.core.kinds.positive_definite import PositiveDefinite
from mlecheck.core.model import Model
from mlecheck.errors import UsageError
from mlecheck.models.registry import get_model
from mlecheck.numerics import determinants
from mlecheck.numerics.types import Array, Params
from mlecheck.reference.fitting import fit, plain


def _read(name: str, x: Any, params: Params) -> tuple[Model, Data, Params]:
    family = get_model(name)
    data = family.read({"x": x})
    return family, data, read_fixed(family, data, params)


@np.errstate(all="ignore")
def _loglik(name: str, x: Any, **params: Any) -> float:
    family, data, point = _read(name, x, params)
    return float(family.loglik(data, point))


def _score(name: str, x: Any, **params: Any) -> Params:
    family, data, point = _read(name, x, params)
    return plain(family.score(data, **point))


def _square(matrix: Any) -> Array:
    a = numbers("the matrix", matrix)
    if a.ndim != 2 or a.shape[0] != a.shape[1] or not a.size:
        raise UsageError(f"the matrix must be square and not empty, but has shape {a.shape}")
    if not np.isfinite(a).all():
        raise UsageError("the matrix must hold finite numbers")
    return a


def _symmetric(matrix: Any) -> Array:
    a = PositiveDefinite().tidy(_square(matrix))
    if (a != a.T).any():
        raise UsageError("the matrix must be symmetric")
    return a


def bernoulli_likelihood(x: Any, p: float) -> float:
    """B1: the product of pˣ (1 - p)¹⁻ˣ over a sample, or that probability for one value."""
    return float(np.exp(bernoulli_loglik(np.atleast_1d(x), p)))


def bernoulli_loglik(x: Any, p: float) -> float:
    """B2: ℓ(p) = Σ [x log p + (1 - x) log(1 - p)], with 0 log 0 = 0."""
    return _loglik("bernoulli", x, p=p)


def bernoulli_score(x: Any, p: float) -> float:
    """B3: dℓ/dp = (Σx - Np) / (p (1 - p)), for 0 < p < 1."""
    if p in (0, 1):
        raise UsageError(f"the score needs p strictly between 0 and 1, not {p}")
    return _score("bernoulli", x, p=p)["p"]


def bernoulli_mle(x: Any) -> float:
    """B4: p̂ = Σx / N, also when that is 0 or 1."""
    return fit("bernoulli", x).params["p"]


def normal_loglik(x: Any, mean: float, sd: float) -> float:
    """N1: ℓ(μ, σ) = -(N/2) log 2π - N log σ - Σ(x - μ)² / (2σ²)."""
    return _loglik("normal", x, mean=mean, sd=sd)


def normal_score(x: Any, mean: float, sd: float) -> tuple[float, float]:
    """N2: ∂ℓ/∂μ and ∂ℓ/∂σ²."""
    score = _score("normal", x, mean=mean, sd=sd)
    return score["mean"], score["sd"] / (2 * sd)


def normal_mle(x: Any) -> tuple[float, float]:
    """N2: μ̂ = Σx / N and σ̂, where σ̂² = Σ(x - μ̂)² / N."""
    params = fit("normal", x).params
    return params["mean"], params["sd"]


def quadratic_form(matrix: Any, x: Any) -> Array:
    """G1: xᵀAx for a vector, or for each row of x."""
    a, rows = _square(matrix), numbers("x", x)
    if rows.shape[-1:] != a.shape[:1]:
        raise UsageError(f"x needs {len(a)} coordinates to match the matrix, but has shape {rows.shape}")
    return (rows @ a * rows).sum(axis=-1)


def principal_axes(matrix: Any) -> tuple[Array, Array]:
    """G2: the eigenvalues λ of a symmetric A, and the orthogonal P for which xᵀAx = Σ λ (Pᵀx)²."""
    values, axes = np.linalg.eigh(_symmetric(matrix))
    return values, axes


def det_by_eigenvalues(matrix: Any) -> float:
    """G3: det A, as the product of the eigenvalues."""
    return float(np.linalg.eigvals(_square(matrix)).prod().real)


def gaussian_integral(precision: Any) -> float:
    """G4: the integral of exp(-xᵀAx / 2), Z = (2π)^(m/2) / √det A."""
    a = _square(precision)
    # The density at the origin is 1 / Z.
    return float(np.exp(-precision_loglik(np.zeros((1, len(a))), a)))


def precision_loglik(x: Any, precision: Any) -> float:
    """G5: ℓ(A) = -(Nm/2) log 2π + (N/2) log det A - ½ Σ xᵀAx, over the rows of x."""
    return _loglik("mvnormal_zero_mean", x, precision=precision)


def cofactors(matrix: Any) -> Array:
    """D1: the matrix C of signed minors, in O(m³). A may be singular or badly scaled."""
    return determinants.cofactors(_square(matrix))


def det_by_row(matrix: Any, row: int = 0) -> float:
    """D1: det A = Σₖ aᵢₖ Cᵢₖ along row i."""
    a = _square(matrix)
    if row not in range(len(a)):
        raise UsageError(f"row must be from 0 to {len(a) - 1}, not {row!r}")
    return float(a[row] @ cofactors(a)[row])


def det_gradient(matrix: Any) -> Array:
    """D2: ∂ det A / ∂A = C, also for a singular A."""
    return cofactors(matrix)


def inverse_by_cofactors(matrix: Any) -> Array:
    """D3: A⁻¹ = Cᵀ / det A."""
    a = _square(matrix)
    # Rows of size 1 keep C and det A in range wherever the inverse is.
    powers = np.frexp(np.abs(a).max(axis=1))[1]
    rows = np.ldexp(a, -powers[:, None])
    minors = cofactors(rows)
    if not (det := rows[0] @ minors[0]):
        raise UsageError("the matrix is singular, so it has no inverse")
    return np.ldexp(minors.T / det, -powers)


def logdet_gradient(matrix: Any) -> Array:
    """D4: ∂ log |det A| / ∂A = (A⁻¹)ᵀ."""
    try:
        return determinants.inverse_transpose(_square(matrix))
    except np.linalg.LinAlgError:
        raise UsageError("the matrix is singular, so log |det A| has no gradient") from None


def quadratic_form_gradient(x: Any) -> Array:
    """D5: ∂(xᵀAx) / ∂A = xxᵀ, for a vector or for each row of x."""
    rows = np.atleast_1d(numbers("x", x))
    return rows[..., :, None] * rows[..., None, :]


def det_of_inverse(matrix: Any) -> float:
    """D6: det(S⁻¹) = 1 / det S."""
    if not (det := det_by_row(matrix)):
        raise UsageError("the determinant is 0 in floating point, so it has no reciprocal")
    return 1 / det


def tied_gradient(gradient: Any) -> Array:
    """G + Gᵀ - diag G: what a gradient G becomes where aᵢⱼ and aⱼᵢ are one variable."""
    return determinants.tied(_square(gradient))


def precision_score(x: Any, precision: Any) -> Array:
    """M1: ∂ℓ/∂A = (N/2) (A⁻¹)ᵀ - ½ Σ xxᵀ."""
    return _score("mvnormal_zero_mean", x, precision=precision)["precision"]


def precision_mle(x: Any) -> Array:
    """M2: with the mean fixed at zero, Â = S⁻¹, where S = Σ xxᵀ / N. It needs N ≥ m."""
    return fit("mvnormal_zero_mean", x).params["precision"]


def mvnormal_mle(x: Any) -> tuple[Array, Array]:
    """M3: μ̂ = Σx / N and Ŝ = Σ(x - μ̂)(x - μ̂)ᵀ / N. It needs N > m."""
    params = fit("mvnormal", x).params
    return params["mean"], params["cov"]
