"""Judging a matrix that should be the cofactors, or the gradient of a determinant or of its log."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mlecheck.derivatives.matrices import Matrix
from mlecheck.numerics.determinants import cofactors, inverse_transpose, tied
from mlecheck.numerics.types import Array
from mlecheck.record.types import Failure, Status


class Identity(NamedTuple):
    sentence: str
    expected: Callable[[Array], Array]
    inverts: bool = False  # It is undefined for a singular matrix.


IDENTITIES = {
    "cofactor": Identity("Entry (i, j) is (-1)ⁱ⁺ʲ times the minor without row i and column j.", cofactors),
    "det_gradient": Identity("∂ det A / ∂A is the matrix of cofactors, also for a singular A.", cofactors),
    "logdet_gradient": Identity("∂ log |det A| / ∂A is (A⁻¹)ᵀ.", inverse_transpose, inverts=True),
}


def _rounding(values: Array) -> float:
    """A generous bound on what rounding in a stable algorithm can do to a cofactor."""
    if len(values) == 1:
        return 0.0
    singular_values = np.linalg.svd(values, compute_uv=False)
    singular_values += 1e-15 * singular_values[0]
    return 1e-12 * singular_values[0] * singular_values[:-2].prod()


def _allowance(identity: Identity, matrix: Matrix) -> Array:
    """The error allowed in each entry. It scales with the rows and columns as the entry does."""
    allowed = 1e-5 * np.abs(identity.expected(matrix.core)).max()
    if identity.inverts:
        return np.ldexp(allowed, -matrix.powers)
    return np.ldexp(allowed + _rounding(matrix.core), np.trace(matrix.powers) - matrix.powers)


def _mistakes(identity: Identity, values: Array, expected: Array) -> dict[str, Array]:
    """What each known mistake would return."""
    diagonal = np.diag(np.diag(expected))
    signs = (-1.0) ** np.add(*np.indices(values.shape))
    symmetric = (
        "this is the symmetric convention, {} - diag G, which moves a[i, j] and a[j, i] together. "
        "Here every entry is varied on its own."
    )
    other = {"it is not divided by det A.": cofactors(values)} if identity.inverts else {}
    return other | {
        "a transpose is missing, which no symmetric matrix can show.": expected.T,
        symmetric.format("G + Gᵀ"): tied(expected),
        symmetric.format("2Gᵀ"): 2 * expected.T - diagonal,
        symmetric.format("2G"): 2 * expected - diagonal,
        "the result is made symmetric, as (G + Gᵀ) / 2.": (expected + expected.T) / 2,
        "the minors lack their signs, (-1)ⁱ⁺ʲ.": signs * expected,
        "the sign is wrong, as when |det A| is taken for det A.": -expected,
    }


def explain(identity: Identity, wrong: list[tuple[Matrix, Array]]) -> str | None:
    """The known mistake that accounts for every wrong answer, if there is one."""
    shared: list[str] | None = None
    for matrix, answer in wrong:
        guesses = _mistakes(identity, matrix.values, identity.expected(matrix.values))
        close = 1e-5 * np.abs(answer).max()
        shared = [why for why in (guesses if shared is None else shared) if (abs(guesses[why] - answer) <= close).all()]
    return shared[0] if shared else None


def judge(identity: Identity, matrix: Matrix, answer: Array) -> tuple[Status, Failure | None]:
    values = matrix.values
    expected = identity.expected(values)
    errors = np.abs(answer - expected)
    excess = np.where(np.isfinite(answer), errors / (_allowance(identity, matrix) + 1e-300), np.inf)
    if excess.max() <= 1:
        return "pass", None
    i, j = np.unravel_index(excess.argmax(), excess.shape)
    failure = Failure(
        message=f"Entry [{i},{j}] is {answer[i, j]:.8g}, where {expected[i, j]:.8g} is right.",
        x=values.tolist(),
        returned={"G": answer.tolist()},
        better={"G": expected.tolist()},
    )
    if identity.inverts or not errors.max() <= _rounding(values):
        return "fail", failure
    failure.diagnosis = "rounding in the large rows and columns swamps the small ones. Balance the matrix first."
    failure.cause = "unbalanced"
    return "warn", failure
