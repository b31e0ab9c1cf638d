import numpy as np
import pytest
from surfaces import ONE, copies, point, surface

from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Interval, Probability
from mlecheck.reference.climb import local_maximum

pytestmark = pytest.mark.usefixtures("quiet")


@pytest.mark.parametrize("count", [12, 13, 200])
def test_the_best_kink_is_found_wherever_it_lies_among_the_data(count):
    data = Data(np.arange(float(count)))
    for best in data.x[:: count // 12]:
        family = surface(lambda t, best=best: -abs(t - best), kinks=("t",))
        assert local_maximum(family, data, point(t=-0.5)).point["t"] == best


@pytest.mark.parametrize(("end", "peak"), [(0, 0.3), (1, 0.7), (0, 2e-6), (1, 1 - 2e-6)])
def test_a_climb_leaves_either_end_for_a_peak_beside_it(end, peak):
    family = surface(lambda p: peak * np.log(p + 1e-300) + (1 - peak) * np.log(1 - p + 1e-300), p=Probability())
    assert local_maximum(family, copies(1e6), point(p=end)).point["p"] - end == pytest.approx(peak - end, rel=1e-3)


@pytest.mark.parametrize("peak", [3, 1e5])
def test_a_climb_leaves_an_infinite_end(peak):
    family = surface(lambda t: -((peak / t - 1) ** 2), t=Interval(0, ends=(np.inf,)))
    assert local_maximum(family, ONE, point(t=np.inf)).point["t"] == pytest.approx(peak)


def test_a_held_parameter_is_not_tried_on_its_ends():
    assert local_maximum(surface(lambda p: p, p=Probability()), ONE, point(p=0.5), ["p"]).point["p"] == 0.5
