import numpy as np
import pytest

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.models.registry import get_model


def test_holding_a_parameter_leaves_the_information_on_the_others():
    """For a mean in units of the sd, n. For each log of a Cholesky pivot, 2n; and n off the diagonal."""
    family, data = get_model("mvnormal"), Data(np.zeros((10, 2)), 1)
    at = {"mean": np.zeros(2), "cov": np.eye(2)}
    assert np.diag(Coordinates(family, data, at, ["mean"]).expected_information()).tolist() == [20, 10, 20]


def test_a_held_parameter_between_two_others_is_passed_over():
    family, data = get_model("student_t"), Data(np.arange(10.0))
    at = {"df": 5.0, "loc": 0.0, "scale": 2.0}
    coordinates = Coordinates(family, data, at, ["loc"])
    assert coordinates.step_to(at | {"loc": 9.0, "scale": 2 * np.e}) == pytest.approx([0, 1])
    assert Coordinates(family, data, at, at).step_to(at).size == 0


def test_the_information_on_the_last_of_three_parameters(monkeypatch):
    family, data = get_model("student_t"), Data(np.arange(10.0))
    monkeypatch.setattr(type(family), "information", lambda *_, **__: np.diag([1.0, 2.0, 3.0]))
    assert Coordinates(family, data, {"df": 5.0, "loc": 0.0, "scale": 2.0}, ["df", "loc"]).expected_information() == 3
