import exact_matrices as exact
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlecheck.numerics.determinants import cofactors


@given(st.integers(0, 2**32), st.integers(1, 7))
def test_cofactors_of_sparse_badly_scaled_matrices_match_exact_minors(seed, m):
    rng = np.random.default_rng([seed, m])
    core = rng.integers(-3, 4, (m, m)) * (rng.random((m, m)) < 0.6)
    rows, columns = 10 ** rng.uniform(-20, 20, (2, m))
    scales = np.outer(rows, columns)
    found = cofactors(core * scales) * scales / (rows * columns).prod()
    expected = exact.signed_minors(core.astype(float)).astype(float)
    np.testing.assert_allclose(found, expected, rtol=1e-12, atol=1e-11)


@pytest.mark.parametrize(
    "matrix",
    [
        [[0.0]],
        np.zeros((3, 3)),
        [[1e-300, 1.0, 2.0], [3.0, 4.0, 5.0], [6.0, 7.0, 9.0]],
        np.diag([1e200, 1e-200, 1e100, 1e-100]),
        [[1e300, 2e300], [3e300, 4e300]],
    ],
)
def test_cofactors_are_right_at_the_ends_of_the_range_of_floats(matrix):
    matrix = np.array(matrix)
    np.testing.assert_allclose(cofactors(matrix), exact.signed_minors(matrix).astype(float), rtol=1e-13)


def test_cofactors_of_a_large_rotation_are_the_rotation():
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(200, 200)))[0]
    np.testing.assert_allclose(cofactors(rotation), rotation * np.linalg.det(rotation), atol=1e-12)
