import numpy as np
import pytest

from mlecheck.optimise.evolution import evolve


def test_search_follows_a_slanted_cliff_to_its_corner():
    def height(points):
        a, b = points.T
        return np.where((a + b <= 1) & (b - 3 * a <= 0.2), a + 1.1 * b, -np.inf)

    best, closed = evolve(height, 2, 1e-9)
    assert closed
    assert best == pytest.approx([0.2, 0.8], abs=1e-6)


def test_search_does_not_close_in_on_an_endless_slope():
    assert not evolve(lambda points: points[:, 0] - points[:, 1] ** 2, 2, 1e-9)[1]
