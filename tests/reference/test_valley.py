import numpy as np
import pytest
from own_models import own
from surfaces import ONE, point, surface

from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Interval, Location, Probability
from mlecheck.reference.maximum import maximise
from mlecheck.reference.valley import beyond_valley

pytestmark = pytest.mark.usefixtures("quiet")


def profile(t, at, depth, width):
    """A peak at 0, a plateau at height 0, and a valley between them."""
    return np.exp(-1e3 * t * t) - depth * np.exp(-(((t - at) / width) ** 2))


@pytest.mark.parametrize("x", [[1.0, 3000.0, 4000.0], [1.0, 2.0, 30.0]])
def test_valley_parts_the_lomax_peak_from_its_limit_only_where_the_data_is_less_spread_than_an_exponential(x):
    data = Data(np.array(x))
    limit, peak = point(shape=1e9, scale=1e9 * np.mean(x)), maximise(own("lomax"), data, {})
    assert beyond_valley(own("lomax"), data, limit, peak, ()) == (np.std(x) < np.mean(x))


@pytest.mark.parametrize(
    ("limit", "at"), [(3, 0.25), (3, 1.5), (3, 2.75), (300, 0.7), (300, 4), (300, 7.3), (-300, -2)]
)
@pytest.mark.parametrize(("depth", "found"), [(0, False), (5e-5, False), (3e-4, True)])
def test_a_valley_is_found_near_the_peak_however_far_the_limit_lies(limit, at, depth, found):
    family = surface(lambda t: profile(t, at, depth, 0.05))
    assert beyond_valley(family, ONE, point(t=limit), point(t=0), ()) == found


def test_a_valley_past_the_point_does_not_count():
    assert not beyond_valley(surface(lambda t: profile(t, 4.5, 1, 0.3)), ONE, point(t=3), point(t=0), ())


def test_the_profile_keeps_to_its_ridge_among_lower_ones():
    def height(t, u):
        return profile(t, 0, 0, 1) + np.cos(5 * (u - t)) - (u - t) ** 2 / 100

    assert not beyond_valley(surface(height, t=Interval(), u=Interval()), ONE, point(t=3, u=3), point(t=0, u=0), ())


def test_the_profile_does_not_follow_a_climb_that_ran_away():
    def height(t, u):
        return profile(t, 0.5, 1, 0.05) + np.where(abs(t - 0.25) < 0.1, u, np.exp(-u * u))

    assert beyond_valley(surface(height, t=Interval(), u=Interval()), ONE, point(t=3, u=0), point(t=0, u=0), ())


@pytest.mark.parametrize(
    ("height", "far"),
    [
        (lambda t, loc: profile(t, 1.25, 1, 0.1) - (loc / 486 - t) ** 2 * 1e4, {"t": 1.5, "loc": 729}),
        (lambda t, loc: profile(loc, 1.5, 1, 0.3) - 1e4 * (t - 0.9 * np.tanh(1e3 * loc)) ** 2, {"t": 0.9, "loc": 3}),
    ],
    ids=["by-the-shape", "by-the-location"],
)
def test_the_way_is_measured_by_a_shape_unless_that_hardly_moves(height, far):
    assert beyond_valley(surface(height, t=Interval(), loc=Location()), ONE, point(**far), point(t=0, loc=0), ())


@pytest.mark.parametrize("held", [(), ("p",)])
def test_no_valley_is_claimed_where_there_is_no_way_to_follow(held):
    family = surface(lambda p: -np.sin(3 * p), p=Probability())
    assert not beyond_valley(family, ONE, point(p=1), point(p=0.01), held)
