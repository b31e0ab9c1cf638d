"""On large data, a hang fails. A subject that is only slow, or short of memory, is not judged."""

import time

import pytest
from running import QUICK, having, result

import mlecheck

LARGE = QUICK | {"regimes": "large-n", "timeout": 1}


def normal_unless_large(mishap):
    def fit(x):
        mishap(len(x))
        return {"mean": x.mean(), "sd": x.std()}

    return fit


def sleeps_for_ever(n):
    time.sleep(1000 if n > 1500 else 0)


def grows_slow(n):
    time.sleep(n / 15_000 if n > 2500 else 0)


def runs_out_of_memory(n):
    if n > 15_000:
        raise MemoryError


@pytest.mark.parametrize("options", [{}, {"regimes": "ordinary", "checks": "consistency"}], ids=["large-n", "study"])
def test_a_fitter_that_sleeps_for_ever_on_large_data_fails(options):
    report = mlecheck.check(normal_unless_large(sleeps_for_ever), "normal", **LARGE | options)
    (failed,) = having(report, "fail")
    assert "no answer within 1 s" in failed.failure.message
    assert len(failed.failure.x) > 1500


@pytest.mark.parametrize(("mishap", "said"), [(grows_slow, "within 1 s"), (runs_out_of_memory, "out of memory")])
def test_data_that_is_too_large_is_a_skip_which_the_verdict_does_not_count(mishap, said):
    report = mlecheck.check(normal_unless_large(mishap), "normal", **LARGE | {"regimes": "large-n,units"})
    assert report.ok
    assert result(report, "maximum", "large-n").status == "skip"
    assert f"{said} at N = 20,000" in result(report, "maximum", "large-n").reason
    assert "across 2 regimes. It was not judged in full on large-n data" in " ".join(str(report).split())
