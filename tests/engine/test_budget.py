"""A time budget, and stopping at the first failure. The clock is one that each call of the subject moves on."""

import time
from datetime import timedelta

import numpy as np
import pytest
from running import QUICK, cli, having, result, stored

import mlecheck
from mlecheck.engine.budget import seconds_of
from mlecheck.record.codec import to_json


def exact(x):
    return {"mean": x.mean(), "sd": x.std()}


def unbiased(x):
    return {"mean": x.mean(), "sd": x.std(ddof=1)}


@pytest.fixture
def calls(monkeypatch):
    """The data of each call so far. Each has taken one second."""
    calls = []
    monkeypatch.setattr(time, "time", lambda: 1e9 + len(calls))
    return calls


def check(calls, fit, **options):
    def counted(x):
        calls.append(x.tobytes())
        return fit(x)

    return mlecheck.check(counted, "normal", **QUICK | {"in_process": True} | options)


@pytest.mark.parametrize(
    ("given", "seconds"),
    [("90s", 90), ("10m", 600), ("1h30m", 5400), ("1.5 hours", 5400), ("2 Min", 120), ("45", 45), (timedelta(0, 7), 7)],
)
def test_a_budget_is_read_as_people_write_it(given, seconds):
    assert seconds_of(given) == seconds


@pytest.mark.parametrize("given", ["", "m", "10 miles", "1h30", "-5s", "0", 0, np.inf, np.nan, True, "5ms"])
def test_what_is_no_length_of_time_is_refused(given):
    with pytest.raises(mlecheck.UsageError, match="length of time"):
        mlecheck.check(exact, "normal", budget=given)


def test_a_budget_is_spent_on_new_cases(calls):
    report = check(calls, exact, budget=400, regimes="ordinary,units")
    assert report.ok
    assert 400 <= len(calls) < 405
    assert len(set(calls)) > 350
    assert result(report, "maximum").cases + result(report, "maximum", "units").cases > 300


def test_a_budget_finds_a_fault_that_the_usual_run_misses(calls):
    def seldom_wrong(x):
        return exact(x) | ({"mean": x.max()} if x.view("uint8")[0] == 0 and x[0] > 0 else {})

    assert check([], seldom_wrong).ok
    assert not check(calls, seldom_wrong, budget=10_000).ok
    assert len(calls) < 10_000  # With its only regime failed, there is nothing more to look for.


def test_a_short_budget_is_shared_and_the_verdict_says_what_was_cut(calls):
    report = check(calls, exact, budget=20, regimes="ordinary,units,offset", checks="maximum,efficiency")
    assert len(calls) <= 22
    assert all(result(report, "maximum", regime).cases >= 3 for regime in ("ordinary", "units", "offset"))
    assert not having(report, "pass")
    assert "not judged in full on ordinary, units, offset and crossed data" in str(report)


def test_a_budget_works_on_several_processes(root, tmp_path):
    record = tmp_path / "record.json"
    subject = f"{root}/examples/normal.py:unbiased"
    assert cli("check", subject, "--family=normal", "--budget=1h", "-x", "--jobs=2", "--json", record).exit_code == 1
    assert stored(record)["runs"][0]["options"] == {"budget": 3600, "exitfirst": True}


def test_exitfirst_calls_the_subject_less_and_lists_what_was_not_run(calls):
    options = {"regimes": "small-n,units,offset", "effort": "normal"}
    report = check(calls, unbiased, exitfirst=True, **options)
    assert {one.regime for one in report.results} == {"small-n"}
    assert result(report, "maximum", "small-n").cases == 1
    assert "N-1" in result(report, "maximum", "small-n").failure.diagnosis
    assert "units, offset and crossed (not run: the run stopped at its first failure)" in str(report)
    assert not report.record.partial


def test_exitfirst_gives_one_record_for_any_number_of_jobs():
    def floored(x):
        return {"mean": x.mean(), "sd": max(x.std(), 1e-5)}

    options = QUICK | {"regimes": "ordinary,units,offset,ties", "exitfirst": True}
    alone, shared = (mlecheck.check(floored, "normal", jobs=jobs, **options) for jobs in (1, 3))
    assert {one.regime for one in alone.results} == {"ordinary", "units"}
    assert to_json(alone.record) == to_json(shared.record)


def test_exitfirst_changes_nothing_for_a_right_subject():
    usual, eager = (mlecheck.check(exact, "normal", in_process=True, exitfirst=flag, **QUICK) for flag in (False, True))
    assert to_json(usual.results) == to_json(eager.results)
