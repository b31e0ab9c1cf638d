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
