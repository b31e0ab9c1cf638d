"""What the options of a run change."""

import numpy as np
import pytest
from running import QUICK, having, result

import mlecheck


def check(fit, family="normal", **options):
    return mlecheck.check(fit, family, in_process=True, **QUICK | options)


def short_by(gap):
    """A mean that is d standard errors off loses d²/2 nats."""
    return lambda x: {"mean": x.mean() + x.std() * np.sqrt(2 * gap / len(x)), "sd": x.std()}


@pytest.mark.parametrize(
    ("gap", "options", "status"),
    [
        (0.0009, {}, "pass"),
        (0.0012, {}, "warn"),
        (0.0099, {}, "warn"),
        (0.0112, {}, "fail"),
        (0.0009, {"strict": True}, "pass"),
        (0.0012, {"strict": True}, "fail"),
        (0.5, {"tolerance": 1}, "warn"),
        (0.0112, {"regimes": "large-n", "sizes": (700, 900)}, "warn"),
    ],
)
def test_the_tolerance_has_its_tiers(gap, options, status):
    report = check(short_by(gap), **options)
    assert result(report, "maximum", options.get("regimes", "ordinary")).status == status
    assert report.ok == (status != "fail")


def test_normal_effort_judges_at_least_100_cases_a_regime_and_10_large_ones():
    report = check(short_by(0), effort=None, regimes="small-n,large-n")
    assert 100 <= result(report, "maximum", "small-n").cases <= 135
    assert 10 <= result(report, "maximum", "large-n").cases <= 25


def test_narrowed_data_stays_within_the_limits_and_the_report_says_so():
    seen = []
    options = {"sizes": (200, 300), "ranges": {"sd": (1, 2)}, "regimes": None, "checks": None}
    report = check(lambda x: seen.append(x) or short_by(0)(x.astype(float)), **options)
    assert report.ok
    assert all(200 <= len(x) <= 300 for x in seen)
    assert np.quantile([x.std() for x in seen], 0.01) > 0.7
    omitted = {one.what for one in report.record.runs[0].omitted}
    assert {"small-n", "large-n", "consistency", "N outside 200 to 300", "sd outside 1 to 2"} <= omitted


def test_a_keyword_is_passed_only_where_it_is_used_unless_it_has_no_default():
    seen = []

    def fit(x, weights, censored=None, **others):
        seen.append(((weights == 1).all(), censored, others))
        return short_by(0)(x)

    assert check(fit).ok
    assert seen == [(True, None, {})] * len(seen) != []


@pytest.mark.parametrize(("regime", "status"), [("ordinary", "fail"), ("weights", "fail"), ("units", "warn")])
def test_a_refusal_fails_only_on_ordinary_data_and_keywords(regime, status):
    def fit(x, weights=None):
        raise RuntimeError("cannot")

    report = check(fit, regimes=regime)
    assert result(report, "answers", regime).status == status
    assert not report.ok


def test_a_fault_of_ours_is_an_error_and_not_the_subjects(monkeypatch):
    monkeypatch.setattr("mlecheck.cases.plan.admit", lambda *_, **__: 1 / 0)
    report = check(short_by(0))
    assert (report.record.exit_code, having(report, "fail")) == (2, [])
    assert "ZeroDivisionError" in having(report, "error")[0].reason
