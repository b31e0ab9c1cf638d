import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mlecheck.goodness.empirical import masses
from mlecheck.record.types import Slice, Sweep
from mlecheck.views.drawing import BOTTOM, LEFT, RIGHT, TOP, Plot, Series
from mlecheck.views.histogram import bars
from mlecheck.views.plots import refused_range, safe_range, slice_plot, sweep_plot
from mlecheck.views.words import rough

SCALES = np.logspace(-9, 9, 91).tolist()


def sweep(fails):
    failed = [fails(place, scale) for place, scale in enumerate(SCALES)]
    return Sweep(label="scale", magnitudes=SCALES, gaps=list(map(float, failed)), failed=failed)


@pytest.mark.parametrize(
    ("value", "written"),
    [
        (0.10819, "0.108"),
        (20_000, "20,000"),
        (2.5e-7, "2.5·10⁻⁷"),
        (9.9999e8, "10⁹"),
        (0, "0"),
        (-math.inf, "-∞"),
    ],
)
def test_magnitudes_are_written_for_reading(value, written):
    assert rough(value) == written


@given(st.lists(st.tuples(st.floats(), st.floats()), min_size=1), st.sampled_from(["", "xy"]))
def test_any_numbers_are_drawn_inside_the_frame_under_distinct_labels(points, log):
    series = Series("line", "curve", *zip(*points, strict=True))
    plot = Plot("", "x", "y", [series], log)
    drawn = np.reshape([float(number) for number in re.findall(r"[^M ]+", plot.path(series))], (-1, 2))
    assert ((drawn >= [LEFT, TOP]) & (drawn <= [RIGHT, BOTTOM])).all()
    for axis in (plot.x, plot.y):
        assert len({label for _, label in axis.ticks}) == len(axis.ticks) <= 7


def test_an_axis_far_from_zero_counts_from_a_round_number():
    axis = Plot("", "x", "y", [Series("dots", "data", [1e9, 1e9 + 4], [0, 1])]).x
    assert (axis.title, [label for _, label in axis.ticks]) == (
        "x − 1,000,000,000",
        ["0", "1", "2", "3", "4"],
    )


def test_an_axis_of_tiny_numbers_has_its_power_of_ten_in_the_title():
    axis = Plot("", "x", "y", [Series("dots", "data", [0, 4e-9], [0, 1])]).x
    assert (axis.title, [label for _, label in axis.ticks]) == ("x (× 10⁻⁹)", ["0", "1", "2", "3", "4"])


def test_the_safe_range_ends_at_the_last_case_that_passed():
    said = safe_range(sweep(lambda _, scale: not 0.9e-3 < scale < 1.1e2))
    assert said == "No failure seen for scale from 0.001 to 100."


@pytest.mark.parametrize("every", [1, 2, 10, 40])
def test_failures_scattered_over_the_range_give_no_safe_range(every):
    assert safe_range(sweep(lambda place, _: place % every == every // 2)).startswith("It went wrong")


def test_many_cases_of_one_magnitude_do_not_make_a_range_safe():
    scales = [1e-9, 1e-3, 1.0, *[30.0] * 20, *[1e4] * 20, 1e9]
    failed = [scale in (1e-9, 1.0, 1e9) for scale in scales]
    said = safe_range(Sweep(label="scale", magnitudes=scales, gaps=list(map(float, failed)), failed=failed))
    assert said == "It went wrong for scale from 10⁻⁹ to 10⁹, with no range that is clearly safe."


def test_a_clean_threshold_gives_a_safe_range_from_few_cases():
    scales = SCALES[::7]
    failed = [scale < 1e-4 for scale in scales]
    said = safe_range(Sweep(label="scale", magnitudes=scales, gaps=list(map(float, failed)), failed=failed))
    assert said == "No failure seen for scale from 3.98·10⁻⁴ to 6.31·10⁷."


def test_honest_refusals_are_neither_failures_nor_passes():
    refusing = Sweep(label="N", magnitudes=[2, 3, 10, 100], gaps=[math.nan, math.nan, 0, 0], failed=[False] * 4)
    assert safe_range(refusing) == "No failure seen for N from 10 to 100."
    assert refused_range(refusing).startswith("It refused some cases for N from 2 to 3.")


def test_gaps_that_are_all_rounding_error_are_not_plotted():
    assert sweep_plot(Sweep(label="N", magnitudes=[10, 100], gaps=[0, 1e-13], failed=[True, True])) is None


def test_each_failing_case_is_a_cross_also_when_its_gap_is_infinite():
    plot = sweep_plot(Sweep(label="N", magnitudes=[1, 10, 100], gaps=[0, 1, math.inf], failed=[False, True, True]))
    assert [(series.shape, plot.path(series).count("M")) for series in plot.series] == [
        ("dots", 1),
        ("crosses", 2),
    ]


def test_a_slice_marks_both_points_on_its_curve():
    at = np.linspace(-1, 2, 31)
    cut = Slice(label="t", at=at.tolist(), loglik=(-50 - (at - 1) ** 2).tolist(), returned=0, better=1)
    assert [series.y[0] for series in slice_plot(cut).series[1:]] == pytest.approx([-1, 0])


def test_a_flat_slice_is_not_drawn():
    assert slice_plot(Slice(label="t", at=[0, 1, 2], loglik=[math.nan, -3, -3], returned=0, better=1)) is None


def test_censored_data_is_drawn_by_its_kaplan_meier_estimate():
    rng = np.random.default_rng(0)
    x, censored = rng.integers(1, 20, 50).astype(float), rng.random(50) < 0.4
    values, mass = masses(x, None, censored)
    estimate = stats.ecdf(stats.CensoredData.right_censored(x, censored)).cdf
    assert mass.cumsum() == pytest.approx(estimate.evaluate(values))


@pytest.mark.parametrize("discrete", [False, True])
def test_a_histogram_has_the_area_of_a_density(discrete):
    x = np.random.default_rng(0).poisson(300, 500).astype(float)
    outline = bars(*masses(x), x.min(), x.max(), discrete, len(x))
    assert np.trapezoid(outline.y, outline.x) == pytest.approx(1)
