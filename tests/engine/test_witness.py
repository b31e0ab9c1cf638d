import warnings
from decimal import Decimal, localcontext

import numpy as np
import pytest
from running import QUICK, having, python, result, write

import mlecheck


def unbiased(x):
    return {"mean": x.mean(), "sd": x.std(ddof=1)}


def test_the_n_minus_1_witness_is_small_and_its_gap_is_exact(seed):
    failure = result(mlecheck.check(unbiased, "normal", **QUICK | {"seed": seed, "effort": None}), "maximum").failure
    assert len(failure.x) <= 4
    assert all(value == round(value, 1) for value in failure.x)

    def loglik(mean, sd):
        return sum(-Decimal(sd).ln() - ((Decimal(x) - Decimal(mean)) / Decimal(sd)) ** 2 / 2 for x in failure.x)

    with localcontext(prec=60):
        assert failure.gap == pytest.approx(float(loglik(**failure.better) - loglik(**failure.returned)), rel=1e-14)
    assert failure.confirmed == "at 50 digits"
    assert failure.worst.n >= 10
    assert failure.silent


def test_one_fault_reads_as_one_finding():
    report = mlecheck.check(unbiased, "normal", seed=1, effort="quick", in_process=True)
    assert len(having(report, "fail")) > 15
    assert str(report).count("Likely cause") == 1


def test_a_wrong_answer_with_a_warning_is_not_silent():
    def fit(x):
        warnings.warn("take care", stacklevel=1)
        return unbiased(x)

    failure = result(mlecheck.check(fit, "normal", **QUICK), "maximum").failure
    assert (failure.silent, failure.warnings) == (False, ["UserWarning: take care"])


def test_shrinking_brings_in_no_value_on_the_edge_of_the_support():
    report = mlecheck.check(lambda x: {"scale": 2 * x.mean()}, "exponential", in_process=True, **QUICK)
    assert min(result(report, "maximum").failure.x) > 0


def test_a_subject_that_is_wrong_afresh_is_restarted_only_once(tmp_path):
    source = f"""
        open({str(tmp_path / "starts")!r}, "a").write(".")
        def fit(x): return dict(mean=x.min(), sd=x.std())
    """
    options = QUICK | {"regimes": "ordinary,units,ties"}  # And `crossed`.
    assert len(having(mlecheck.check(f"{write(tmp_path / 'my.py', source)}:fit", "normal", **options), "fail")) == 4
    assert (tmp_path / "starts").read_text() == ".."


def test_no_cause_is_named_where_none_fits():
    def fit(x):
        return {"mean": x.mean() + np.sin(len(x) + 0.5) * x.std(), "sd": x.std()}

    assert result(mlecheck.check(fit, "normal", in_process=True, **QUICK), "maximum").failure.diagnosis is None


@pytest.mark.parametrize(
    ("body", "regime"),
    [("x.std(ddof=1)", "ordinary"), ("x.std()", "weights"), ("abs((x * x).mean() - x.mean() ** 2) ** 0.5", "dtypes")],
)
def test_the_reproducer_shows_the_gap_without_mlecheck(tmp_path, monkeypatch, body, regime):
    monkeypatch.chdir(tmp_path)  # A reproducer names its file from the folder of the run.
    path = write(tmp_path / "my.py", f"def fit(x, weights=None): return dict(mean=x.mean(), sd={body} or 1.0)")
    report = mlecheck.check(f"{path}:fit", "normal", **QUICK | {"regimes": regime})
    failure = result(report, "maximum", regime).failure
    done = python("-c", f"import sys; sys.modules['mlecheck'] = None\n{failure.reproducer}")
    answer, low, high = done.stdout.splitlines()
    assert repr(failure.returned["sd"]) in answer or failure.dtype == "float32"
    assert float(high.split()[1]) - float(low.split()[1]) == pytest.approx(failure.gap, rel=1e-6)


def test_a_reproducer_prints_no_likelihood_that_leaves_out_delayed_entry():
    def fit(x, entry=None):
        return {"scale": x.mean()}

    report = mlecheck.check(fit, "exponential", in_process=True, **QUICK | {"regimes": "entry"})
    script = result(report, "maximum", "entry").failure.reproducer
    assert "entry=entry" in script
    assert "logpdf" not in script


def test_a_diagnosis_of_an_impossible_answer_must_fit_the_finite_gaps_too():
    """At p = 0 the complement and the exponential agree, and this seed's smallest failure is there."""
    options = {"seed": 5, "regimes": "ordinary", "checks": "maximum", "in_process": True}
    report = mlecheck.check(lambda x: {"p": 1 - x.mean()}, "bernoulli", **options)
    assert "complement" in result(report, "maximum").failure.diagnosis
