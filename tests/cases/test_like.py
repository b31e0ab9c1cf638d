"""Searching round the user's own data."""

import numpy as np
import pytest
from running import cli, result, stored, write

import mlecheck
from mlecheck.api import open_session
from mlecheck.cases.generation import draw_cases
from mlecheck.models.registry import get_model, model_names

OPTIONS = {"seed": 1, "effort": "quick", "in_process": True}


def takes_anything(x, y=None, groups=None, weights=None, censored=None, upper=None, entry=None, fixed=None):
    raise AssertionError


def drawn(family, like, count=30):
    with open_session(takes_anything, family, like=like, **OPTIONS) as session:
        return list(draw_cases(session.model, session.regimes["like"], session.scope, count, 0))


def floored(x):
    return {"mean": x.mean(), "sd": max(x.std(), 1e-18)}


def test_a_fault_is_found_in_the_units_of_the_data_and_nowhere_else():
    x = np.random.default_rng(0).normal(5, 1, 60)
    assert mlecheck.check(floored, "normal", like=x, **OPTIONS).ok
    report = mlecheck.check(floored, "normal", like=x * 1e-20, **OPTIONS)
    assert {(one.regime, one.status) for one in report.results if one.check == "maximum"} == {("like", "fail")}
    assert "may show rows of it" in str(report)


def test_a_single_fixed_entry_is_refused_by_name():
    x = np.c_[np.ones(9), np.arange(9)]
    with pytest.raises(mlecheck.UsageError, match="whole parameters"):
        drawn("linear", {"x": x, "y": np.sin(x[:, 1]), "fixed": {"coef": {1: 0}}})


def test_the_data_itself_comes_first_and_a_passing_record_does_not_hold_it(tmp_path):
    x, seen = np.random.default_rng(0).normal(5, 1, 60), []
    mlecheck.check(lambda x: seen.append(x.copy()) or floored(x), "normal", like=x, json=tmp_path / "r.json", **OPTIONS)
    assert np.array_equal(seen[0], x)
    assert not any(f"{value:.10f}"[:-1] in (tmp_path / "r.json").read_text() for value in x)


def test_cases_keep_the_design_the_rounding_and_the_censoring():
    rng = np.random.default_rng(0)
    x = np.c_[np.ones(200), rng.integers(2, size=200), rng.integers(1990, 2020, 200)]
    days = np.ceil(400 * np.exp(0.5 * x[:, 1]) * rng.weibull(1.5, 200) / 7) * 7
    cases = drawn("weibull_regression", {"x": x, "y": np.minimum(days, 700), "censored": days > 700})
    assert len(cases) == 30
    assert all(100 <= case.sample.n <= 400 for case in cases)
    assert np.mean([case.sample.censored.mean() for case in cases]) == pytest.approx(np.mean(days > 700), abs=0.08)
    same_units = [case.sample for case in cases if np.array_equal(case.sample.x, x) and case.sample.y.max() == 700]
    assert len(same_units) >= 3
    assert all((sample.y % 7 == 0).all() for sample in same_units)
    assert len({sample.y.tobytes() for sample in same_units}) == len(same_units)


@pytest.mark.parametrize("name", model_names())
def test_every_model_gets_cases_of_the_size_and_width_of_the_data(name, quiet):
    model, rng = get_model(name), np.random.default_rng(0)
    truth = model.draw(dict.fromkeys(model.parameters, 0.5), rng, model.dims[1])
    data = model.simulate(rng, 300, truth)
    cases = drawn(name, model.call_arguments(data), 4)
    assert len(cases) == 4
    assert all(150 <= case.sample.n <= 600 and case.sample.dim == data.dim for case in cases)


def test_a_model_of_the_users_own_that_counts_subjects_gets_as_many_rows():
    model = mlecheck.define_model(
        "trials",
        {"mean": mlecheck.Location()},
        loglik=lambda data, mean: -((data["score"] - mean) ** 2) / 2,
        simulate=lambda rng, n, mean: {"score": rng.normal(mean, 1, 20 * n)},
    )
    lengths = []

    def fit(data):
        lengths.append(len(data["score"]))
        return {"mean": data["score"].mean()}

    assert mlecheck.check(fit, model, like={"score": np.linspace(700, 704, 400)}, **OPTIONS).ok
    assert 200 <= min(lengths) < max(lengths) <= 800


def test_the_command_line_reads_the_table_as_fit_does_and_its_failure_replays(tmp_path):
    rows = "".join(f"{17.5 * i:g};{'no' if i % 4 else 'yes'}\n".replace(".", ",") for i in range(1, 30))
    table = write(tmp_path / "lives.csv", "hours;running\n" + rows)
    subject = f"{write(tmp_path / 'my.py', 'def fit(x, censored=None): return dict(scale=x.mean())')}:fit"
    words = ("check", subject, "--family=exponential", "--in-process", "--effort=quick", "--like", table)
    assert cli(*words, "--column=hours", "--censored=running", "--json", tmp_path / "r.json").exit_code == 1
    assert any(one["failure"] and one["failure"]["censored"] for one in stored(tmp_path / "r.json")["results"])
    assert cli("replay", tmp_path / "r.json", subject).exit_code == 1
    assert cli(*words, "--column=hours").exit_code == 0
    assert cli(*words, "--column=hours", "--html", table).exit_code == 2
    assert "--like, which was not given" in cli(*words[:-2], "--column=hours").stderr


def test_a_path_is_read_in_python_and_named_regimes_run_too(tmp_path):
    table = write(tmp_path / "x.csv", "x\n" + "\n".join(map(str, np.random.default_rng(0).normal(size=30))))
    report = mlecheck.check(floored, "normal", like=table, regimes="ties", **OPTIONS)
    assert min(result(report, "maximum", regime).cases for regime in ("like", "ties")) >= 25


@pytest.mark.parametrize(
    ("like", "message"),
    [
        ("absent.csv", "cannot read absent.csv"),
        ([2.0, 2.0], "no maximum"),
        ({"x": [1.0, 2, 4], "weights": [1, 2, 1]}, "has weights, but the subject does not take"),
        ({"x": [1.0, 2, 4], "weight": [1, 2, 1]}, "weights"),
        ([1.0, np.nan], "missing"),
    ],
)
def test_data_that_cannot_serve_is_refused_with_its_cause(like, message):
    with pytest.raises(ValueError, match=message):
        mlecheck.check(floored, "normal", like=like, **OPTIONS)
