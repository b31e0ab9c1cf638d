from dataclasses import replace

import numpy as np
import pytest

from mlecheck import Correlation, Interval, Location, Ordered, PositiveDefinite, Probability, Scale, Shape, Simplex
from mlecheck.errors import UsageError

SIZED = [
    (Location(size=3), (3,), 3),
    (Location(size=(2, 3)), (2, 3), 6),
    (Scale(size=(3, 1)), (3, 1), 3),
    (Shape(size=1), (1,), 1),
    (Probability(size=(2, 2, 2)), (2, 2, 2), 8),
    (Interval(-1, 1, size=2), (2,), 2),
    (Simplex(4), (4,), 3),
    (Ordered(4), (4,), 4),
    (Ordered(1), (1,), 1),
    (Correlation(3), (3, 3), 3),
    (PositiveDefinite(3), (3, 3), 6),
]


@pytest.mark.parametrize(("kind", "shape", "coordinates"), SIZED)
def test_steps_stay_in_the_domain_and_can_be_retraced(kind, shape, coordinates):
    rng = np.random.default_rng(0)
    value = kind.draw(0.3, rng, 7)
    assert value.shape == shape
    steps = rng.normal(size=(5, coordinates))
    moved = kind.move(value, steps, 2.0)
    assert moved.shape == (5, *shape)
    assert kind.contains(moved).tolist() == [True] * 5
    assert kind.step_to(value, moved, 2.0) == pytest.approx(steps)
    assert kind.tidy(np.squeeze(value)) == pytest.approx(value)


@pytest.mark.parametrize(("kind", "shape", "coordinates"), SIZED)
def test_chain_rule_matches_differences(kind, shape, coordinates):
    rng = np.random.default_rng(1)
    value, gradient = kind.draw(0.8, rng, 1), rng.normal(size=shape)
    up, down = (kind.move(value, sign * 1e-6 * np.eye(coordinates), 2.0) for sign in (1, -1))
    differences = ((up - down) * gradient).reshape(coordinates, -1).sum(axis=1) / 2e-6
    assert kind.chain_rule(value, gradient, 2.0) == pytest.approx(differences, abs=1e-6)


@pytest.mark.parametrize("kind", [Simplex(), Ordered(), Correlation(), PositiveDefinite(), Location(ndim=1)])
def test_a_kind_without_a_size_takes_the_models(kind):
    assert kind.draw(0.5, np.random.default_rng(0), 4).shape == (4,) * kind.ndim


def test_a_changed_range_keeps_the_size():
    assert replace(Scale(size=3), ordinary=(1, 2)).draw(0.5, np.random.default_rng(0), 1).shape == (3,)


def test_values_outside_the_domain_are_known():
    assert not Ordered(3).contains(np.array([0.0, 1.0, 1.0]))
    assert not Correlation(2).contains(np.array([[2.0, 0.0], [0.0, 1.0]]))
    assert not Correlation(2).contains(np.array([[1.0, 1.1], [1.1, 1.0]]))


@pytest.mark.parametrize(
    "make", [lambda: Scale(size=0), lambda: Location(size=2.5), lambda: Simplex(1), lambda: Correlation((2, 3))]
)
def test_a_bad_size_is_refused(make):
    with pytest.raises(UsageError, match="size"):
        make()
