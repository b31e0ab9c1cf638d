"""Readings made by hand. tests/test_derivative_api.py runs whole functions."""

import numpy as np
import pytest

from mlecheck.derivatives.gradient_check import TARGET_ERROR, Comparison, refutation, resolutions
from mlecheck.derivatives.points import Component


def reading(claim, value, margin=0.25, at=1.0, label="a", mirrored=False, point=None):
    return Comparison(label, Component(label, "a", 1.0, mirrored), point or {"a": at}, claim, value, margin)


@pytest.mark.parametrize(
    ("claim", "margin", "refuted"),
    [(2.25, 0.25, False), (1.75, 0.25, False), (2.26, 0.25, True), (1.74, 0.25, True), (-2.0, np.inf, False)],
)
def test_a_claim_is_refuted_only_past_the_margin(claim, margin, refuted):
    assert bool(refutation([reading(2.0, 2.0), reading(claim, 2.0, margin)])) == refuted


@pytest.mark.parametrize(
    ("claim", "value", "margin", "finest"),
    [
        (2.0, 2.0, 0.25, 0.125),
        (-2.0, -2.0, 0.25, 0.125),
        (1.0, 1.0, 0.25, 0.25),
        (0.0, 0.1, 0.25, 0),
        (0.0, 0.0, np.inf, np.inf),
        (0.25, 0.25, 0.25, np.inf),
    ],
)
def test_resolution_is_the_relative_error_that_would_show(claim, value, margin, finest):
    assert resolutions([reading(claim, value, margin)]) == {"a": finest}


def test_each_component_is_tested_as_finely_as_at_its_best_point_and_the_aim_is_a_thousandth():
    readings = [reading(1.0, 1.0), reading(250.0, 250.0), reading(2.0, 2.0), reading(5.0, 5.0, label="b")]
    assert resolutions(readings) == {"a": TARGET_ERROR, "b": 0.05}


@pytest.mark.parametrize(
    ("claim", "points", "mirrored", "words"),
    [
        (lambda at, slope: -slope, 1, False, "sign is reversed"),
        (lambda at, slope: 2 * slope, 1, True, "symmetric convention"),
        (lambda at, slope: 2 * slope, 3, False, "2 times"),
        (lambda at, slope: 3 * slope, 3, True, "3 times"),
        (lambda at, slope: at * slope, 3, False, "logarithm"),
        (lambda at, slope: slope / (2 * at), 3, False, "square"),
        (lambda at, slope: 3 * slope, 2, False, None),
        (lambda at, slope: slope + 5, 3, False, None),
    ],
)
def test_the_same_slip_at_every_point_is_named(claim, points, mirrored, words):
    pairs = [(2.0, 30.0), (3.0, -70.0), (5.0, 110.0)][:points]
    found = refutation([reading(claim(at, slope), slope, 0.01, at, mirrored=mirrored) for at, slope in pairs]).diagnosis
    assert words in found if words else found is None


def test_the_failure_shows_the_point_where_the_error_is_clearest():
    point = {"a": 7.0}
    others = [reading(50.0, 10.0, 9.0), reading(-30.0, -10.0, 9.0)]
    failure = refutation([*others, reading(2.0, -2.0, point=point), reading(4.0, 3.0, label="b", point=point)])
    assert (failure.returned, failure.better) == ({"a": 2, "b": 4}, {"a": -2, "b": 3})
    assert failure.message.startswith("The derivative is wrong in a; b.\nAt a=7.0 it gives 2, where")
