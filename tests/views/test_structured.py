import numpy as np
from running import QUICK, having

import mlecheck
from mlecheck.record.types import Failure
from mlecheck.views.html import page
from mlecheck.views.structured import data_plot


def test_a_failure_on_a_series_is_cut_at_its_ends_and_drawn_in_order():
    seen = []

    def white_noise(x):
        seen.append(x)
        return {"mean": x.mean(), "ar": [0.0], "sd": x.std()}

    report = mlecheck.check(white_noise, "arma(1,0)", in_process=True, **QUICK)
    failure = having(report, "fail")[0].failure
    assert len(failure.x) < 20 < len(seen[0])
    shorter = next(x for x in seen if len(x) < 50)
    assert any(
        np.array_equal(shorter, end) for x in seen for end in (x[: len(shorter)], x[-len(shorter) :]) if len(x) >= 50
    )
    assert data_plot(failure).series[0].y == failure.x
    assert "The series, in order of time." in page([report.record])


def test_a_long_series_keeps_its_extremes_in_few_points():
    x = np.random.default_rng(0).normal(size=20_000)
    (line,) = data_plot(Failure(x=x.tolist(), message="", in_order=True)).series
    assert len(line.x) <= 600
    assert (min(line.y), max(line.y)) == (x.min(), x.max())


def test_groups_are_drawn_side_by_side_and_independent_rows_are_not():
    grouped = Failure(x=[[1.0]] * 4, y=[5.0, 1.0, 7.0, 3.0], groups=[4, 9, 4, 9], message="")
    rows, means = data_plot(grouped).series
    assert (rows.x, means.y) == ([2, 1, 2, 1], [6, 2])
    assert data_plot(Failure(x=[1.0, 2.0], message="")) is None
