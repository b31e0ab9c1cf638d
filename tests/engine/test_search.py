"""What crossing, steering and looking inside a subject add to a verdict."""

import numpy as np
import pytest
from running import QUICK, having, result
from zoo.subtle import one_pass_on_short_data, zeros_for_separated_data

import mlecheck
from mlecheck.api import open_session
from mlecheck.record.codec import to_json


def check(fit, family="normal", **options):
    return mlecheck.check(fit, family, **{"in_process": True} | QUICK | options)


def exact(x):
    return {"mean": x.mean(), "sd": x.std()}


def with_rare_paths(x):
    if len(x) == 137:
        x = x[::-1]
    if len(x) < 0:
        raise AssertionError
    return exact(x)


def test_a_crossed_failure_names_the_regimes_that_it_needs():
    report = check(one_pass_on_short_data, regimes="ordinary,small-n,offset,units,outliers", effort="normal")
    assert {one.regime for one in having(report, "fail")} == {"crossed"}
    assert result(report, "maximum", "crossed").failure.ingredients == ["small-n", "offset"]
    assert "small-n + offset data" in str(report)
    assert "only hard data" in " ".join(str(report).lower().split())


def test_a_regime_that_is_known_to_fail_is_not_crossed():
    known = {"regime": "offset", "reason": "one pass"}
    assert check(one_pass_on_short_data, regimes="small-n,offset,units", known=known).ok


def test_a_near_miss_is_enlarged_until_it_fails_if_the_user_allows_large_data():
    def fit(x):
        # A mean that is d sds off loses N d²/2 nats, which is under the tolerance up to N = 1,000.
        return {"mean": x.mean() + (x.std() < 1e-3) * 0.0048 * x.std(), "sd": x.std()}

    failure = result(check(fit, regimes="units,large-n"), "maximum", "units").failure
    assert (failure.ingredients, failure.worst.n > 1000) == (["units", "large-n"], True)
    assert check(fit, regimes="units").ok


@pytest.mark.parametrize("in_process", [True, False])
def test_a_size_in_the_code_is_tried_and_a_line_that_nothing_reaches_is_listed(in_process):
    report = check(with_rare_paths, effort="normal", in_process=in_process)
    (lines,) = filter(None, report.record.runs[0].unreached.values())
    assert lines == [with_rare_paths.__code__.co_firstlineno + 4]


def test_the_branches_of_one_task_do_not_change_the_next():
    options = {"regimes": "ordinary,small-n", "effort": "normal", "in_process": False}
    with open_session(with_rare_paths, "normal", **QUICK | options) as session:
        first, _, again = (to_json(session.run(task)) for task in ("ordinary", "small-n", "ordinary"))
    assert first == again


def test_nan_on_data_with_no_maximum_warns_and_a_refusal_passes():
    def gives_nan(x):
        return exact(x) if len(x) > 1 else {"mean": x[0], "sd": np.nan}

    def refuses(x):
        if len(x) == 1:
            raise ValueError("one value has no spread")
        return exact(x)

    for fit, status in ((gives_nan, "warn"), (refuses, "pass")):
        assert result(check(fit, regimes="small-n", in_process=False), "answers", "small-n").status == status


def test_an_answer_below_the_truth_on_data_with_no_maximum_fails_again_on_replay(tmp_path):
    report = check(zeros_for_separated_data, "logit", sizes=(10, 14), in_process=False)
    assert result(report, "maximum").failure.cause == "no maximum"
    (tmp_path / "run.json").write_text(to_json(report.record), "utf-8")
    assert mlecheck.replay(tmp_path / "run.json", zeros_for_separated_data).record.failed


def test_a_count_in_the_code_lengthens_the_data_of_another_regime():
    def fit(x, censored=None):
        return {"scale": x.sum() / (len(x) - (0 if censored is None else censored[:19_000].sum()))}

    options = {"regimes": ["censored", "large-n"], "checks": "maximum", "seed": 0, "in_process": True}
    assert result(mlecheck.check(fit, "exponential", **options), "maximum", "censored").status == "fail"


def test_a_rare_branch_is_crossed_with_a_third_regime(seed):
    def fit(x, weights=None):
        x, shares = x.astype(float), np.ones(len(x)) / len(x) if weights is None else weights / weights.sum()
        mean = shares @ x
        variance = shares @ (x - mean) ** 2
        if weights is not None and len(x) < 8:
            variance += 1e-16
        return {"mean": mean, "var": variance}

    report = check(fit, regimes="crossed", effort="normal", checks="maximum", seed=seed)
    assert {"weights", "units"} <= set(result(report, "maximum", "crossed").failure.ingredients)


def test_a_row_left_over_from_the_blocks_is_made_to_matter(seed):
    def fit(x):
        return exact(x[:-1] if len(x) % 1536 == 1 else x)

    report = check(fit, regimes="large-n,outliers", effort="thorough", sizes=(1000, 2000), checks="maximum", seed=seed)
    assert result(report, "maximum", "large-n").status == "fail"
