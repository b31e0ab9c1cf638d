"""Answers whose error is known. tests/test_derivative_api.py runs whole functions."""

import numpy as np
import pytest

from mlecheck.derivatives.identity_check import IDENTITIES, explain, judge
from mlecheck.derivatives.matrices import Matrix

A = np.array([[2.0, 1, 0], [0, 3, 1], [1, 0, 4]])  # Its determinant is 25.
COFACTORS = np.array([[12.0, 1, -3], [-4, 8, 1], [1, -2, 6]])
ONE = np.outer([0, 1, 0], [0, 0, 1])


def status(name, matrix, answer):
    return judge(IDENTITIES[name], matrix, answer)[0]


@pytest.mark.parametrize(("name", "divisor"), [("cofactor", 1), ("det_gradient", 1), ("logdet_gradient", 25)])
@pytest.mark.parametrize(
    ("error", "wanted"), [(0.99e-5, "pass"), (-0.99e-5, "pass"), (1.01e-5, "fail"), (np.nan, "fail")]
)
@pytest.mark.parametrize("power", [0, -20, 20])
def test_each_entry_is_held_to_five_digits_of_the_largest_in_any_units(name, divisor, error, wanted, power):
    answer = (COFACTORS + 12 * error * ONE) / divisor * 2.0 ** (power * (2 if divisor == 1 else -1))
    assert status(name, Matrix(A, power), answer) == wanted


@pytest.mark.parametrize(("name", "answer", "wanted"), [("cofactor", 1, "pass"), ("cofactor", 1.001, "fail")])
@pytest.mark.parametrize("entry", [0.0, 1e12])
def test_the_cofactor_of_one_number_is_1(name, answer, wanted, entry):
    assert status(name, Matrix(np.array([[entry]])), np.array([[answer]])) == wanted


@pytest.mark.parametrize(("noise", "wanted"), [(0.0, "pass"), (0.9e-12, "pass"), (1.1e-12, "fail")])
@pytest.mark.parametrize(
    ("diagonal", "size"), [([5, 0, 0], 25), ([5, 3, 0, 0], 75), ([5, 0, 0, 0], 125e-15), ([0, 0], 0)]
)
def test_cofactors_that_are_all_0_may_hold_what_a_rounded_entry_would_give(diagonal, size, noise, wanted):
    """A change of ε‖A‖ in a matrix of rank m - 2 gives cofactors of ε‖A‖ times the other singular values."""
    matrix = Matrix(np.diag(diagonal).astype(float))
    assert status("cofactor", matrix, np.full(matrix.core.shape, noise * size)) == (wanted if size else "pass")


def test_rounding_of_large_rows_only_warns_in_a_cofactor_and_fails_in_an_inverse():
    matrix, rows = Matrix(A, np.array([30, 0, 0])), np.array([[1], [2.0**30], [2.0**30]])
    small = np.outer([1, 0, 0], [1, 0, 0])
    found, failure = judge(IDENTITIES["cofactor"], matrix, (COFACTORS + small) * rows)
    assert (found, failure.cause) == ("warn", "unbalanced")
    assert failure.message == "Entry [0,0] is 13, where 12 is right."
    assert status("cofactor", matrix, (COFACTORS + 1e7 * small) * rows) == "fail"
    assert status("logdet_gradient", matrix, (COFACTORS + small) * rows / (25 * 2**30)) == "fail"


DIAGONAL = np.diag([12, 8, 6])


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (COFACTORS.T, "transpose"),
        (COFACTORS + COFACTORS.T - DIAGONAL, "G + Gᵀ - diag G"),
        (2 * COFACTORS.T - DIAGONAL, "2Gᵀ - diag G"),
        (2 * COFACTORS - DIAGONAL, "2G - diag G"),
        ((COFACTORS + COFACTORS.T) / 2, "made symmetric"),
        (COFACTORS * [[1, -1, 1], [-1, 1, -1], [1, -1, 1]], "lack their signs"),
        (-COFACTORS, "sign is wrong"),
        (COFACTORS.T + 0.01, None),
    ],
)
def test_a_known_mistake_is_named_if_it_explains_every_answer(answer, words):
    found = explain(IDENTITIES["cofactor"], [(Matrix(A), answer)])
    assert words in found if words else found is None
    assert explain(IDENTITIES["cofactor"], [(Matrix(A), 7 * COFACTORS), (Matrix(A), answer)]) is None


def test_cofactors_in_place_of_the_inverse_are_named():
    assert "not divided" in explain(IDENTITIES["logdet_gradient"], [(Matrix(A), COFACTORS)])


def test_the_cofactors_of_a_matrix_of_zeros_are_zeros():
    assert status("cofactor", Matrix(np.zeros((3, 3))), ONE) == "fail"
