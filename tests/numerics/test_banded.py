import numpy as np
import pytest
from scipy.signal import lfilter

from mlecheck.numerics.banded import factorise, recursion
from mlecheck.numerics.precise import Precise, as_floats


@pytest.mark.parametrize("kind", [np.array, Precise])
@pytest.mark.parametrize("row", [[2.0], [2.0, 0.7], [3.0, -1.0, 0.5]])
def test_the_factors_are_those_of_the_dense_matrix_and_a_bad_matrix_spoils_no_other(kind, row, quiet):
    lags = np.abs(np.subtract.outer(range(6), range(6)))
    lower = np.linalg.cholesky(np.pad(row, (0, 6))[lags])
    band = np.tile(row, (6, 1))
    bad, good = as_floats(factorise(kind([-band, band])))
    assert np.isnan(bad[:, 0]).all()
    np.testing.assert_allclose(good[:, 0], lower.diagonal() ** 2)
    for j in range(1, len(row)):
        np.testing.assert_allclose(good[:-j, j], (lower / lower.diagonal()).diagonal(-j))


@pytest.mark.parametrize("kind", [np.array, Precise])
def test_a_batch_of_recursions_equals_lfilter_even_after_one_that_overflows(kind, quiet):
    inputs = np.random.default_rng(0).normal(size=(2, 1, 20))
    found = as_floats(recursion(kind([[1e100, 0.0], [0.5, -0.3]]), kind(inputs)))
    np.testing.assert_allclose(found[:, 1], lfilter([1], [1, -0.5, 0.3], inputs[:, 0]))
