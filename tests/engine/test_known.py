from pathlib import Path

import pytest
from running import QUICK, having, write

import mlecheck
from mlecheck.errors import UsageError

OPTIONS = QUICK | {"regimes": "ordinary,units", "checks": "maximum,score", "in_process": True}


def floored(x):
    return {"mean": x.mean(), "sd": max(x.std(), 1e-6)}


def test_a_known_failure_from_a_file_passes_and_keeps_its_evidence(tmp_path):
    text = '[[known]]\nsubject = "floored"\ncheck = "maximum"\nregime = "units"\nreason = "by design"'
    report = mlecheck.check(floored, "normal", known=write(tmp_path / "known.toml", text), **OPTIONS)
    assert report.ok
    assert {(one.check, one.reason) for one in having(report, "known")} == {
        ("maximum", "by design"),
        ("score", "by design"),
    }
    assert having(report, "known")[0].failure.gap > 0.01


@pytest.mark.parametrize("other", [{"subject": "another"}, {"family": "gamma"}, {"check": "purity"}])
def test_an_entry_excuses_nothing_else(other):
    assert not mlecheck.check(floored, "normal", known=[{"reason": "r"} | other], **OPTIONS).ok


def test_one_that_no_longer_fails_is_reported():
    known = [{"regime": "ordinary", "reason": "mended long ago"}, {"regime": "units", "reason": "by design"}]
    report = mlecheck.check(floored, "normal", known=known, **OPTIONS)
    assert report.ok
    assert "no longer fails, so remove it: mended long ago" in " ".join(str(report).split())
    assert len(having(report, "warn")) == 1


@pytest.mark.parametrize(
    ("entry", "words"),
    [({}, "reason"), ({"reason": "r", "regim": "units"}, "regim"), ({"reason": "r", "check": "maximun"}, "'maximum'")],
)
def test_a_bad_entry_is_refused(entry, words):
    with pytest.raises(UsageError, match=words):
        mlecheck.check(floored, "normal", known=[entry], **OPTIONS)


def test_a_fitter_that_never_answers_gets_no_pass_from_a_known_entry():
    report = mlecheck.check(lambda x: 1 / 0, "normal", known=[{"reason": "r"}], **OPTIONS)
    assert (bool(having(report, "known")), report.record.exit_code) == (True, 2)


def unbiased(x):
    return {"mean": x.mean(), "sd": x.std(ddof=1)}


def shifted(x):
    return {"mean": x.mean() + 100 * x.std(), "sd": x.std()}


def test_a_file_of_format_1_still_opens():
    assert mlecheck.check(floored, "normal", known=Path(__file__).with_name("known_format_1.toml"), **OPTIONS).ok


def test_an_entry_fails_past_its_max_gap_even_beside_a_broader_one():
    # An N-1 divisor costs at most log 2 - 1/2 = 0.193 nats, at N = 2.
    known = [{"reason": "anything"}, {"reason": "unbiased", "max_gap": 0.2}]
    options = OPTIONS | {"regimes": "small-n", "known": known}
    assert mlecheck.check(unbiased, "normal", **options).ok
    report = mlecheck.check(shifted, "normal", **options)
    assert report.record.exit_code == 1
    assert "allows a gap of 0.2 nats" in str(report)


def test_an_entry_with_a_max_gap_does_not_excuse_a_crash():
    def fit(x):
        return unbiased(x) if len(x) % 2 else 1 / 0

    report = mlecheck.check(fit, "normal", known=[{"reason": "r", "max_gap": 1}], **OPTIONS)
    assert {one.check for one in having(report, "fail")} == {"answers"}


def test_a_known_failure_does_not_end_its_task_early():
    report = mlecheck.check(shifted, "normal", known=[{"reason": "r"}], **OPTIONS)
    assert {one.cases for one in report.results if one.check == "maximum"} == {25}


def test_written_entries_hold_at_other_seeds_and_keep_what_the_file_held(tmp_path):
    path = write(tmp_path / "known.toml", "# Ours.")
    options = OPTIONS | {"regimes": "ordinary,small-n,ties", "name": 'a "fit" [1]'}
    assert not mlecheck.check(unbiased, "normal", write_known=path, **options).ok
    written = path.read_text()
    assert written.startswith("# Ours.\n[[known]]")
    for seed in (2, 3):
        assert mlecheck.check(unbiased, "normal", known=path, write_known=path, **options | {"seed": seed}).ok
    assert path.read_text() == written
    assert not mlecheck.check(shifted, "normal", known=path, **options).ok


def test_an_entry_is_not_called_stale_while_a_regime_of_its_was_left_out():
    report = mlecheck.check(floored, "normal", known=[{"reason": "r"}], **OPTIONS | {"regimes": "ordinary"})
    assert not having(report, "warn")


def test_a_specific_entry_with_no_limit_is_not_capped_by_a_general_one():
    known = [{"reason": "slightly biased", "max_gap": 0.2}, {"reason": "has a floor", "regime": "units"}]
    assert mlecheck.check(floored, "normal", known=known, **OPTIONS).ok


def test_a_known_gap_does_not_hide_a_stale_cache():
    def cached(x, first=[]):  # noqa: B006
        first.append({"mean": x.mean(), "sd": x.std()})
        return first[0]

    report = mlecheck.check(cached, "normal", known=[{"reason": "r", "check": "maximum"}], **QUICK)
    assert [one.check for one in having(report, "fail")] == ["purity"]
