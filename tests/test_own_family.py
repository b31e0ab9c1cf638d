"""A family of the user's own, through each door."""

import runpy
import subprocess
import sys

import pytest
from own_models import define

import mlecheck


def python(*arguments, cwd):
    return subprocess.run([sys.executable, "-m", *arguments], cwd=cwd, capture_output=True, text=True, timeout=200)


@pytest.mark.parametrize(("fitter", "code", "words"), [("fit", 0, "PASS"), ("by_moments", 1, "confirmed at 50 digits")])
def test_command_takes_a_family_from_a_file(root, fitter, code, words):
    options = "--family", "lomax.py:lomax", "--regimes", "units", "--effort", "quick", "--seed", "0"
    done = python("mlecheck", "check", f"lomax.py:{fitter}", *options, cwd=root / "examples")
    assert (done.returncode, done.stderr) == (code, "")
    assert words in done.stdout
    assert "taken as numbers above 0" in done.stdout


def test_suite_has_an_item_for_the_definition(root, tmp_path):
    (tmp_path / "test_mine.py").write_text(
        f"import runpy, mlecheck\nmine = runpy.run_path({str(root / 'examples' / 'lomax.py')!r})\n"
        "test_fit = mlecheck.suite(mine['fit'], mine['lomax'], regimes='units', effort='quick')\n"
    )
    done = python("pytest", "-v", cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    assert "test_fit[definition] PASSED" in done.stdout
    assert "test_fit[units] PASSED" in done.stdout


def test_bad_definition_fails_the_report_and_the_fitter_is_not_blamed(root):
    family = define("lomax", sample=lambda rng, n, shape, scale: 1.03 * scale * rng.pareto(shape, n))
    fit = runpy.run_path(str(root / "examples" / "lomax.py"))["by_moments"]
    report = mlecheck.check(fit, family, seed=0, in_process=True)
    assert not report.ok
    assert [result.check for result in report.results if result.status != "skip"] == ["definition"]
    assert "definition is at fault" in str(report)


def test_witness_for_a_scipy_family_says_how_it_was_confirmed():
    verdict = mlecheck.verify("scipy.stats.norm", [0.0, 1.0, 2.0], {"loc": 1.0, "scale": 1.0})
    assert verdict.gap == pytest.approx(0.108198, abs=1e-6)  # (3 log 1.5 - 1) / 2
    assert "bound on rounding error" in str(verdict)


def test_distribution_that_cannot_be_judged_is_a_skip_and_no_pass():
    report = mlecheck.check(lambda x: {}, "scipy.stats.levy_stable", seed=0, in_process=True)
    assert [result.status for result in report.results] == ["skip"]
    assert "too slow" in str(report)
    assert report.record.exit_code == 2


def test_a_sound_definition_alone_is_no_pass():
    """One value has no maximum, so the fitter is never called."""
    report = mlecheck.check(lambda x: 1 / 0, define("lomax"), seed=0, effort="quick", regimes="ordinary", sizes=(1, 1))
    assert (report.results[0].status, report.ok, report.record.exit_code) == ("pass", False, 2)
    assert "was not judged" in str(report)
