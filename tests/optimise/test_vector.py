import numpy as np
import pytest
from scipy import optimize, special

from mlecheck.optimise.newton import CONVERGED, DIVERGING, PLATEAU
from mlecheck.optimise.vector import from_gradient, from_values, maximise


def logit_value(coef, x, y):
    eta = np.matvec(x, coef)
    return (y * eta - np.logaddexp(0, eta)).sum(axis=-1)


def logit_gradient(coef, x, y):
    return logit_value(coef, x, y), np.vecmat(y - special.expit(np.matvec(x, coef)), x)


def logit(coef, x, y):
    p = special.expit(np.matvec(x, coef))
    return *logit_gradient(coef, x, y), -(x * (p * (1 - p))[..., None]).mT @ x


def rosenbrock(point):
    return -optimize.rosen(point), -optimize.rosen_der(point), -optimize.rosen_hess(point)


@pytest.mark.parametrize("leading", [(), (5,), (2, 3)])
@pytest.mark.parametrize("expand", [logit, from_gradient(logit_gradient), from_values(logit_value)])
def test_the_score_of_each_problem_vanishes_at_its_maximum(expand, leading):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(*leading, 80, 4)), rng.integers(2, size=(*leading, 80))
    found = maximise(expand, np.zeros((*leading, 4)), x, y)
    assert np.shape(found.status) == leading
    assert np.all(found.status == CONVERGED)
    assert np.abs(logit_gradient(found.point, x, y)[1]).max() < 1e-6


def test_a_curved_valley_is_followed_from_where_it_is_not_concave():
    found = maximise(rosenbrock, np.array([-1.2, 2.0, 1.0]))
    assert found.converged
    assert found.point == pytest.approx(1, abs=1e-7)


def test_a_separated_logit_is_a_plateau_and_its_neighbour_in_the_batch_converges():
    x = np.array([[-2.0], [-1.0], [1.0], [2.0]])
    found = maximise(lambda coef, y: logit(coef, x, y), np.zeros((2, 1)), np.array([[0, 0, 1, 1], [0, 1, 0, 1]]))
    assert list(found.status) == [PLATEAU, CONVERGED]


def test_a_flat_ridge_is_a_plateau_on_its_crest():
    found = maximise(
        lambda p: (-((p.sum() - 3) ** 2), np.full(2, -2 * (p.sum() - 3)), np.full((2, 2), -2.0)), np.zeros(2)
    )
    assert found.status == PLATEAU
    assert found.point.sum() == pytest.approx(3)


def test_an_unbounded_or_undefined_function_diverges():
    assert maximise(lambda p: (p.sum(), np.ones(1), np.zeros((1, 1))), np.zeros(1)).status == DIVERGING
    assert maximise(lambda p: (np.float64("nan"), p, -np.eye(1)), np.zeros(1)).status == DIVERGING
