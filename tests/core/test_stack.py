import numpy as np

from mlecheck.core.kinds.positive_definite import PositiveDefinite
from mlecheck.core.kinds.simplex import Simplex
from mlecheck.core.kinds.stack import Stack

ROWS = Stack(Simplex(None))


def test_a_stack_is_in_the_domain_only_if_every_layer_is():
    assert ROWS.contains(np.array([[[0.9, 0.1], [0.3, 0.7]], [[0.9, 0.3], [0.1, 0.7]]])).tolist() == [True, False]
    assert not Stack(PositiveDefinite(None)).contains(np.array([np.eye(2), -np.eye(2)]))


def test_layers_may_have_different_numbers_of_coordinates():
    value = np.array([[0.5, 0.25, 0.25], [0.0, 0.75, 0.25]])
    assert (ROWS.n_coordinates(value), ROWS.dimension(value)) == (3, 4)
    moved = ROWS.move(value, np.log([2.0, 4.0, 3.0]), None)
    np.testing.assert_allclose(moved, [[0.25, 0.25, 0.5], [0, 0.5, 0.5]])
    # The gradient of Σ gradient · value along each log share is share · (its gradient - their mean).
    gradient = np.array([[0.0, 4.0, 0.0], [7.0, 0.0, 4.0]])
    np.testing.assert_allclose(ROWS.chain_rule(value, gradient, None), [0.75, -0.25, 0.75])


def test_variances_stand_for_a_stack_of_one_by_one_matrices():
    assert Stack(PositiveDefinite(None)).tidy(np.array([2.0, 3.0])).tolist() == [[[2.0]], [[3.0]]]
