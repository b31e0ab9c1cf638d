from fractions import Fraction

import numpy as np
import pytest
from scipy import linalg, special

from mlecheck.numerics.precise import Precise
from mlecheck.numerics.sums import logsumexp, sum_by_group

VALUES = np.random.default_rng(0).standard_normal((2, 3, 3))


def assigned(a):
    b = np.zeros_like(a)
    b[0, 1] = a[1, 2]
    b[1, 1, 1] += 2.5
    return b


@pytest.mark.parametrize(
    "operation",
    [
        assigned,
        lambda a: a.T.reshape(9, 2).cumsum(axis=0),
        lambda a: a.mT @ a - a.mean(axis=-1, keepdims=True) + a.max() - a.min(axis=0),
        lambda a: np.vecdot(a, a) + np.matvec(a, a[0, 0]),
        lambda a: np.logaddexp.accumulate(a, axis=-1),
        lambda a: np.logaddexp.reduce(a, axis=1),
        lambda a: np.linalg.solve(a, VALUES[0].T),
        lambda a: np.linalg.solve(a, a[0, 0] + 1),
        lambda a: np.linalg.inv(a),
        lambda a: np.linalg.det(a),
        lambda a: np.multiply(*np.linalg.slogdet(a)),
        lambda a: np.multiply(*np.linalg.slogdet(a[1])),
    ],
)
def test_an_operation_gives_what_numpy_gives_on_floats(operation):
    np.testing.assert_allclose(operation(Precise(VALUES)).rounded(), operation(VALUES), rtol=1e-12)


def test_a_solve_keeps_the_digits_that_float64_loses():
    hilbert = Precise(1.0) / (1 + np.add.outer(np.arange(14), np.arange(14)))
    exact = linalg.invhilbert(14, exact=True).astype(float)
    np.testing.assert_allclose(np.linalg.inv(hilbert).rounded(), exact, rtol=1e-15)


@pytest.mark.parametrize("lift", [np.asarray, Precise])
def test_logsumexp_survives_overflow_and_impossible_values(lift, quiet):
    values = np.array([[1000.0, 1001.0], [-np.inf, -np.inf], [-np.inf, -2000.0]])
    np.testing.assert_allclose(Precise(logsumexp(lift(values))).rounded(), special.logsumexp(values, axis=-1))


@pytest.mark.parametrize("lift", [np.asarray, Precise])
def test_sums_by_group_run_over_a_batch_and_leave_an_empty_group_at_zero(lift):
    totals = sum_by_group(lift([[1.0, 2.0, 4.0], [8.0, 16.0, 32.0]]), np.array([2, 0, 2]), 4)
    assert Precise(totals).rounded().tolist() == [[2, 0, 5, 0], [16, 0, 40, 0]]


def test_a_precise_sum_by_group_does_not_round():
    total = sum_by_group(Precise([1.0, 1e-30, -1.0]), np.zeros(3, int), 1)
    assert Fraction(total.rounded()[0]) == Fraction(1e-30)
