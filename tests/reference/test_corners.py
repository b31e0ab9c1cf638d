import numpy as np
import pytest
from surfaces import ONE, copies, point, surface

from mlecheck.core.kinds.interval import Interval, Probability
from mlecheck.reference.climb import climb
from mlecheck.reference.corners import jump
from mlecheck.reference.optimum import Optimum

pytestmark = pytest.mark.usefixtures("quiet")


@pytest.mark.parametrize("count", [12, 13, 200])
def test_the_best_corner_is_found_wherever_it_lies(count):
    places = np.arange(float(count))
    for best in places:
        family = surface(lambda t, best=best: -abs(t - best))
        assert jump(family, ONE, Optimum(point(t=-0.5), -best - 0.5), {"t": places}).params["t"] == best


@pytest.mark.parametrize(("end", "peak"), [(0, 0.3), (1, 0.7), (0, 2e-6), (1, 1 - 2e-6)])
def test_a_climb_leaves_either_end_for_a_peak_beside_it(end, peak):
    family = surface(lambda p: peak * np.log(p + 1e-300) + (1 - peak) * np.log(1 - p + 1e-300), p=Probability())
    assert climb(family, copies(1e6), point(p=end)).params["p"] - end == pytest.approx(peak - end, rel=1e-3)


@pytest.mark.parametrize("peak", [3, 1e5])
def test_a_climb_leaves_an_infinite_end(peak):
    family = surface(lambda t: -((peak / t - 1) ** 2), t=Interval(0, ends=(np.inf,)))
    assert climb(family, ONE, point(t=np.inf)).params["t"] == pytest.approx(peak)


@pytest.mark.parametrize(
    ("start", "gain", "end"),
    [(0.5, -0.5, 1), (0.5, -2, 0.5), (0, 0.5, 0), (0, 2, 1)],
    ids=["onto", "not", "stays", "moves"],
)
def test_within_rounding_a_corner_is_preferred_and_then_kept(start, gain, end):
    """Rounding is 10⁻¹² for each observation."""
    family = surface(lambda t: np.select([t == start, t == 1], [0, gain * 1e-12], -1))
    assert jump(family, copies(1000), Optimum(point(t=start), 0), {"t": np.array([0.0, 1.0])}).params["t"] == end


@pytest.mark.parametrize(("gain", "stays"), [(-0.5, True), (0.5, True), (2, False)])
def test_a_corner_is_left_only_for_more_than_rounding(gain, stays):
    family = surface(lambda t: np.where(t == 0, 0, gain * 1e-12))
    assert (jump(family, copies(1000), Optimum(point(t=0), 0), {"t": np.zeros(1)}).params["t"] == 0) == stays


def test_a_held_parameter_is_not_tried_on_its_ends():
    assert climb(surface(lambda p: p, p=Probability()), ONE, point(p=0.5), ["p"]).params["p"] == 0.5
