import numpy as np
import pytest
from surfaces import copies, point, surface

from mlecheck.core.coordinates import Coordinates
from mlecheck.reference.spikes import on_spike

pytestmark = pytest.mark.usefixtures("quiet")


@pytest.mark.parametrize(
    ("count", "drop", "spike"),
    [(1, 0.19, False), (1, 0.21, True), (1e4, 1.1, False), (1e4, 1.3, True), (1, np.inf, False)],
)
def test_a_spike_loses_more_in_a_tiny_step_than_an_end_point_could(count, drop, spike):
    family = surface(lambda t: np.where(t == 0, 0, -drop / count))
    assert on_spike(Coordinates(family, copies(count), point(t=0))) == spike


def test_the_corner_of_a_support_is_no_spike():
    family = surface(lambda t: np.where(t >= 0, -t, -np.inf))
    assert not on_spike(Coordinates(family, copies(1e6), point(t=0)))
