import numpy as np
import pytest
from surfaces import ONE, copies, point, surface

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.kinds.interval import Interval, Probability
from mlecheck.reference.optimum import Optimum, heights
from mlecheck.reference.smooth import Visited, newton_climb

pytestmark = pytest.mark.usefixtures("quiet")

MANY = copies(51)
TWO = {"a": Interval(), "b": Interval()}


def local_optimum(family, data=ONE, **at):
    return Optimum(point(**at), float(family.loglik(data, point(**at))))


def climbed(family, data=ONE, visited=None, **start):
    return newton_climb(family, data, [local_optimum(family, data, **start)], (), visited or Visited())


@pytest.mark.parametrize("count", [1, 1e6])
@pytest.mark.parametrize(
    ("height", "start", "strict"),
    [
        pytest.param(lambda t: -t * t, 300, True, id="far"),
        pytest.param(lambda t: -np.log1p(1e6 * t * t), 1, True, id="sharp"),
        pytest.param(lambda t: -t * t - 1e3 * t**4, 1, True, id="bent"),
        pytest.param(lambda t: -t * t - 2e5 * t**4, 1, True, id="very-bent"),
        pytest.param(lambda t: -t * t - 1e-3 * abs(t), 0, False, id="kink"),
        pytest.param(lambda t: np.where(t == 0, 0, -np.inf), 0, False, id="isolated"),
    ],
)
def test_a_peak_is_reached_and_is_strict_if_it_is_smooth(height, start, strict, count):
    top = climbed(surface(height), copies(count), t=start)
    assert top.params["t"] == pytest.approx(0, abs=1e-6)
    assert (top.strict, top.adrift, top.level) == (strict, False, False)


@pytest.mark.parametrize(("depth", "strict"), [(0.015, False), (0.025, True)])
@pytest.mark.parametrize("curvature", [2, 1000])
def test_a_bump_is_a_peak_only_if_it_falls_by_a_fiftieth_of_a_nat_within_a_standard_error(depth, strict, curvature):
    family = surface(lambda a, b: depth * np.exp(-curvature * a * a / (2 * depth)) - 1e4 * b * b - 7, **TWO)
    assert climbed(family, a=0, b=0).strict == strict


@pytest.mark.parametrize("side", [1, -1])
def test_a_bump_at_the_edge_of_a_slope_is_a_peak(side):
    family = surface(lambda t: 0.01 * np.exp(-100 * t * t) - np.maximum(side * t - 0.3, 0))
    assert climbed(family, t=0).strict


@pytest.mark.parametrize("count", [1, 1e6])
def test_a_limit_is_level_and_a_slope_is_adrift(count):
    limit, slope = (
        climbed(surface(height), copies(count), t=0) for height in (lambda t: -1 - np.exp(-t), lambda t: np.arcsinh(t))
    )
    assert (limit[2:], slope[2:]) == ((False, True, False), (False, False, True))
    assert limit.loglik == pytest.approx(-count, rel=1e-8)


@pytest.mark.parametrize("wall", [0.4, 0.1, 0.03, 3e-3, 2e-4, 1e-5])
def test_a_step_that_leaves_the_regular_region_is_shortened_until_it_does_not(wall):
    family = surface(lambda t: t, regular=lambda data, params: params["t"] < 4 * wall)
    assert 2 * wall < climbed(family, t=0).params["t"] < 4 * wall


def test_a_long_climb_is_not_cut_short_because_the_family_has_a_kink():
    rosenbrock = surface(lambda a, b: -((1 - a) ** 2) - 100 * (b - a * a) ** 2, kinks=("a",), **TWO)
    assert climbed(rosenbrock, a=-3, b=9).params == pytest.approx({"a": 1, "b": 1}, abs=0.01)


def test_a_parameter_that_overflows_to_its_end_leaves_the_others_to_climb():
    kinds = {"size": Interval(0, ends=(np.inf,)), "t": Interval()}
    top = climbed(surface(lambda size, t: np.minimum(np.log(size), 750) - t * t, **kinds), size=1e307, t=3)
    assert (top.strict, top.params) == (True, pytest.approx({"size": np.inf, "t": 0}, abs=1e-9))


@pytest.mark.parametrize(
    ("across", "along", "count", "strict"),
    [
        (2e14, lambda b: -b * b / 4, 1, True),
        (1e9, lambda b: -np.log1p(b * b), 1e6, True),
        (2e14, lambda b: b * b, 1, False),
    ],
)
def test_a_climb_is_given_up_only_on_a_knife_edge_that_curves_upwards(across, along, count, strict):
    top = climbed(surface(lambda a, b: along(b) - across * a * a, **TWO), copies(count), a=0, b=100)
    assert (top.strict, top.adrift) == (strict, False)


def test_no_climb_stands_on_a_pole():
    assert heights(surface(lambda t: -np.log(abs(t))), ONE, {"t": np.array([0.0, 1.0])}).tolist() == [-np.inf, 0]


@pytest.mark.parametrize(("start", "known"), [(2, True), (-0.01, True), (5, False)])
def test_a_known_peak_serves_a_start_from_which_the_way_rises(start, known):
    family = surface(lambda t: np.cos(t))
    peak = local_optimum(family, t=0)
    assert Visited([peak]).peak_above(family, MANY, point(t=start), ()) is (peak if known else None)


@pytest.mark.parametrize(("kinks", "held", "known"), [("a", "", True), ("ab", "", False), ("ab", "b", True)])
def test_no_known_peak_serves_where_kinks_cross(kinks, held, known):
    family = surface(lambda a, b: -abs(a) - abs(b), kinks=tuple(kinks), **TWO)
    assert bool(Visited([local_optimum(family, a=0, b=0)]).peak_above(family, MANY, point(a=1, b=0), held)) == known


def test_a_known_peak_on_an_edge_serves_no_start_off_it():
    family = surface(lambda p, t: np.cos(7 * p) + p - t * t, p=Probability(), t=Interval())
    assert Visited([local_optimum(family, p=0, t=0)]).peak_above(family, MANY, point(p=0.8, t=1), ()) is None


@pytest.mark.parametrize(("apart", "higher", "joined"), [(0.09, 1, True), (0.11, 1, False), (0.0, -1, False)])
def test_a_way_is_joined_within_a_tenth_of_a_standard_error_and_only_upwards(apart, higher, joined):
    coordinates = Coordinates(surface(lambda t: -50 * t * t), ONE, point(t=0))
    assert Visited(points=[Optimum(point(t=apart / 10), higher)]).joined(coordinates, coordinates.expand()) == joined


def test_a_peak_on_a_bent_ridge_shows_in_shorter_steps():
    assert climbed(surface(lambda a, b: -a * a / 100 - 100 * (b - a * a) ** 2, **TWO), a=0, b=0).strict


def test_a_slope_that_is_only_rounding_does_not_keep_a_climb_going():
    top = climbed(surface(lambda t: -t * t + 1e-8 * np.sign(t) * (abs(t) > 1e-3)), t=0)
    assert (top.strict, top.params["t"]) == (True, 0)


@pytest.mark.parametrize(("count", "wide", "known"), [(50, True, False), (50, False, True), (51, True, True)])
def test_on_few_values_a_wide_search_takes_no_short_cut(count, wide, known):
    family = surface(lambda t: -t * t)
    assert (
        bool(Visited([local_optimum(family, t=0)], wide=wide).peak_above(family, copies(count), point(t=1), ()))
        == known
    )
