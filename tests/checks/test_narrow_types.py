"""On uint8, overflow only warns. Half precision and unsigned negation fail, each under its own name."""

import numpy as np
import pytest
from running import having
from scipy import optimize, special

import mlecheck


def as_a_student_writes_it(x):
    mean = sum(x) / len(x)
    return {"mean": mean, "sd": (sum((value - mean) ** 2 for value in x) / len(x)) ** 0.5}


def run(fit, family, **options):
    def narrow_only(x):
        return fit(x if x.dtype.kind == "u" else x.astype(float))

    return mlecheck.check(narrow_only, family, seed=1, regimes="dtypes", effort="quick", in_process=True, **options)


def overflows_in_its_loglik(x):
    rate = x.mean()
    return {"rate": rate, "loglik": special.xlogy(sum(x), rate) - x.size * rate - special.gammaln(x + 1.0).sum()}


@pytest.mark.parametrize(
    ("fit", "family"),
    [
        (as_a_student_writes_it, "normal"),
        (lambda x: {"p": sum(x) / len(x)}, "bernoulli"),
        (overflows_in_its_loglik, "poisson"),
    ],
)
def test_overflow_of_uint8_warns(fit, family):
    report = run(fit, family)
    assert report.ok, report
    assert any("overflow" in (result.failure.diagnosis or "") for result in having(report, "warn")), report


def gamma_with_logs_in_the_data_type(x):
    spread = np.log(x.mean()) - float(np.log(x).mean())
    shape = optimize.brentq(lambda shape: np.log(shape) - special.digamma(shape) - abs(spread), 1e-3, 1e12)
    return {"shape": shape, "scale": x.mean() / shape}


@pytest.mark.parametrize(
    ("fit", "family", "words"),
    [
        (gamma_with_logs_in_the_data_type, "gamma", "half precision"),
        (lambda x: {"mean": -np.mean(-x), "sd": x.std()}, "normal", "unsigned"),
    ],
)
def test_what_is_not_overflow_fails_and_is_not_called_overflow(fit, family, words):
    """Half precision matters where the logarithms lie close together, as at a large shape."""
    report = run(fit, family, ranges={"shape": (30, 300)} if family == "gamma" else None)
    causes = {result.failure.diagnosis for result in having(report, "fail")}
    assert len(causes) == 1, report
    assert words in causes.pop()


@pytest.mark.parametrize(
    ("fit", "family", "ok"),
    [
        (as_a_student_writes_it, "normal", True),
        (lambda x: {"scale": sum(x) / len(x)}, "exponential", True),
        (lambda x: {"scale": np.sum(x, dtype=x.dtype) / len(x)}, "exponential", False),
    ],
)
def test_pythons_own_sum_passes_in_every_type_and_a_silent_overflow_fails(fit, family, ok, seed):
    report = mlecheck.check(fit, family, seed=seed, regimes="dtypes")
    assert report.ok == ok, report
    assert having(report, "warn" if ok else "fail")
