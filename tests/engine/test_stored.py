"""Failures that are kept from one run to the next."""

import numpy as np
import pytest
from hypothesis.configuration import set_hypothesis_home_dir, storage_directory
from running import result

import mlecheck


@pytest.fixture
def entries(tmp_path, monkeypatch):
    """A function that lists the stored records, in a run that is as if it were outside pytest."""
    home = storage_directory(intent_to_write=False).path
    set_hypothesis_home_dir(tmp_path / ".hypothesis")
    monkeypatch.delenv("PYTEST_VERSION")
    yield lambda: [path for path in tmp_path.glob(".hypothesis/mlecheck/*/*") if path.read_bytes().startswith(b"{")]
    set_hypothesis_home_dir(home)


def check(fit, **options):
    usual = {"name": "fit", "in_process": True, "effort": "quick", "regimes": "small-n", "checks": "maximum"}
    return mlecheck.check(fit, "normal", **usual | options)


def exact(x):
    return {"mean": x.mean(), "sd": x.std()}


def unbiased(x):
    return {"mean": x.mean(), "sd": x.std(ddof=1)}


def test_a_failure_is_tried_first_until_it_is_mended(entries):
    witness = result(check(unbiased), "maximum", "small-n").failure.x
    assert len(entries()) == 1
    seen = []

    def wrong_only_there(x):
        seen.append(x.tolist())
        return unbiased(x) if x.tolist() == witness else exact(x)

    report = check(wrong_only_there, regimes="ordinary,small-n")
    assert (report.ok, seen[0]) == (False, witness)
    assert "Stored failures of earlier runs were tried first: 1" in str(report)
    assert len(entries()) == 1
    assert check(exact).ok
    assert not entries()


@pytest.mark.parametrize("options", [{"seed": 3}, {"database": False}, {"like": np.arange(5.0), "regimes": None}])
def test_nothing_is_kept_with_a_seed_or_from_the_users_data(entries, tmp_path, options):
    assert not check(unbiased, **options).ok
    assert not list(tmp_path.iterdir())


def test_nothing_is_kept_under_pytest(entries, monkeypatch):
    monkeypatch.setenv("PYTEST_VERSION", pytest.__version__)
    assert not check(unbiased).ok
    assert not entries()


@pytest.mark.parametrize(
    "options", [{"sizes": (6, 9)}, {"regimes": "ties"}, {"ranges": {"mean": (50, 60)}}, {"seed": 1}]
)
def test_a_stored_failure_stays_inside_what_the_run_is_to_test(entries, options):
    check(unbiased)
    assert "Stored failures" not in str(check(exact, **options))
    assert len(entries()) == 1


def test_a_mended_subject_may_refuse_the_shrunk_data(entries):
    def wants_five(x):
        if len(x) < 5:
            raise ValueError("too few")
        return exact(x)

    assert len(result(check(lambda x: exact(x) | {"mean": 99}, regimes="ordinary"), "maximum").failure.x) < 5
    report = check(wants_five, regimes="ordinary")
    assert {one.status for one in report.results} == {"pass"}


def test_a_damaged_entry_is_passed_over(entries):
    check(unbiased)
    entries()[0].write_text('{"format": 1')
    assert check(exact).ok
