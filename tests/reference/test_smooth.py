"""The local maximum of functions whose shape is known."""

import numpy as np
import pytest
from surfaces import ONE, copies, point, surface

from mlecheck.core.kinds.interval import Interval
from mlecheck.optimise.newton import CONVERGED, DIVERGING, PLATEAU
from mlecheck.reference.climb import local_maximum

pytestmark = pytest.mark.usefixtures("quiet")

TWO = {"a": Interval(), "b": Interval()}


@pytest.mark.parametrize("count", [1, 1e6])
@pytest.mark.parametrize(
    ("loglik", "start"),
    [
        pytest.param(lambda t: -t * t, 300, id="far"),
        pytest.param(lambda t: -np.log1p(1e6 * t * t), 1, id="sharp"),
        pytest.param(lambda t: -1e-6 * t * t, 1, id="shallow"),
        pytest.param(lambda t: -t * t - 2e5 * t**4, 1, id="quartic"),
    ],
)
def test_a_smooth_peak_is_reached(loglik, start, count):
    found = local_maximum(surface(loglik), copies(count), point(t=start))
    assert (found.status, found.point["t"]) == (CONVERGED, pytest.approx(0, abs=1e-5))


@pytest.mark.parametrize("count", [1, 1e6])
def test_a_limit_is_a_plateau_and_an_endless_rise_diverges(count):
    limit = local_maximum(surface(lambda t: -1 - np.exp(-t)), copies(count), point(t=0))
    assert (limit.status, limit.value) == (PLATEAU, pytest.approx(-count, rel=1e-8))
    assert local_maximum(surface(lambda t: np.arcsinh(t)), copies(count), point(t=0)).status == DIVERGING


@pytest.mark.parametrize("wall", [1, 0.03, 1e-4])
def test_a_search_stays_in_the_regular_region(wall):
    found = local_maximum(surface(lambda t: t, regular=lambda data, params: params["t"] < wall), ONE, point(t=0))
    assert found.status == DIVERGING
    assert wall / 2 < found.point["t"] < wall


@pytest.mark.parametrize("kinks", [(), ("a",)])
def test_a_bent_ridge_is_followed_to_its_peak(kinks):
    rosenbrock = surface(lambda a, b: -((1 - a) ** 2) - 100 * (b - a * a) ** 2, kinks=kinks, **TWO)
    assert local_maximum(rosenbrock, ONE, point(a=-3, b=9)).point == pytest.approx({"a": 1, "b": 1}, abs=1e-3)


def test_a_parameter_that_overflows_to_its_end_leaves_the_others_to_climb():
    kinds = {"size": Interval(0, ends=(np.inf,)), "t": Interval()}
    family = surface(lambda size, t: np.minimum(np.log(size), 750) - t * t, **kinds)
    found = local_maximum(family, ONE, point(size=1e307, t=3))
    assert (found.status, found.point) == (CONVERGED, pytest.approx({"size": np.inf, "t": 0}, abs=1e-9))


def test_a_saddle_is_left():
    found = local_maximum(surface(lambda a, b: -a * a - (b * b - 1) ** 2, **TWO), ONE, point(a=1, b=1e-3))
    assert (found.status, found.point["b"]) == (CONVERGED, pytest.approx(1))
