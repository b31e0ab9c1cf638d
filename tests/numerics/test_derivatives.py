import numpy as np
import pytest

from mlecheck.numerics.derivatives import Expansion, expand


def test_expansion_matches_the_derivatives_by_hand():
    local = expand(lambda p: np.sin(p[:, 0] + 2 * p[:, 1] + 1) - np.exp(p[:, 0]), 2, 1)
    assert local.gradient == pytest.approx([np.cos(1) - 1, 2 * np.cos(1)], rel=1e-9)
    assert local.hessian == pytest.approx(-np.sin(1) * np.array([[1, 2], [2, 4]]) - np.diag([1, 0]), rel=1e-4)
    assert local.roughness < 1e-4


@np.errstate(all="ignore")
def test_steps_shorten_to_stay_inside_the_support():
    local = expand(lambda p: np.log(p[:, 0] + 1e-6), 1, 1)
    assert (local.gradient[0], local.hessian[0, 0]) == pytest.approx((1e6, -1e12), rel=1e-6)


def test_kink_is_rough():
    assert expand(lambda p: -abs(p[:, 0]), 1, 100).roughness == pytest.approx(2)


def test_flat_axis_does_not_shorten_the_step_along_a_curved_one():
    step, _ = Expansion(0.0, np.array([1.0, 1.0]), -np.diag([2.0, 1e-9])).newton(longest=3)
    assert step == pytest.approx([0.5, 3])
