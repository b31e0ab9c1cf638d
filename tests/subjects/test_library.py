"""The adapters. A slip in one would be a false accusation, so each mapping is held to its library's own density."""

import contextlib
import importlib.util
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import mlecheck
from mlecheck.cases.case import Case
from mlecheck.cases.generation import draw_cases
from mlecheck.cases.scope import Scope
from mlecheck.checks.exact.stderr import stderr
from mlecheck.engine.options import Options
from mlecheck.engine.reproducer import reproducer
from mlecheck.engine.session import Session
from mlecheck.models.registry import get_model
from mlecheck.subjects import library
from mlecheck.subjects.command import Command
from mlecheck.subjects.function import Function
from mlecheck.subjects.library import fitters, libraries

SCOPE = Scope((60, 100), (2, 3), {})
CASES = 6
REGIMES = {"offset": "exposure", "z": "slopes"}  # Those that are not named after their keyword.
AUDITED_ELSEWHERE = ["hmmlearn", "lifelines", "reliability", "statsforecast"]  # See .ci/run.


@pytest.fixture(autouse=True)
def quiet():
    with np.errstate(all="ignore"):
        yield


@pytest.fixture
def offered(need, request):
    def offered(name):
        python = request.getfixturevalue("other_python") if name in AUDITED_ELSEWHERE else None
        if libraries()[name].suffix == ".R":
            request.getfixturevalue("r_packages")(name)
        elif not python:
            need(importlib.util.find_spec({"scikit-learn": "sklearn"}.get(name, name)), name)
        return [fitter for fitter in fitters(name, python) if not fitter.family.startswith("scipy.stats.")]

    return offered


def trials(fitter, regime):
    """Trials with a valid answer. A library of our own Python runs in this process, to be imported only once."""
    source = fitter.subject.source
    here = source.keys() == {"subject"}
    session = Session(Function(source["subject"]) if here else fitter.subject, fitter.family, Options(0))
    for case in draw_cases(session.model, session.regimes[regime], SCOPE, CASES, 0):
        trial = session.examiner.attempt(case, session.examiner.standard(False))
        if trial.valid and np.isfinite(trial.loglik):
            yield trial


def has_right_errors(trial):
    """A fault of severity `pass` only names the estimator that they match."""
    return stderr.applies(trial) and (not (fault := stderr.judge(trial)) or fault.severity == "pass")


def agrees(fitter, trial, own_loglik):
    excused = {entry.get("check") for entry in fitter.known if entry.get("family") == fitter.family}
    has_errors = trial.answer.stderr and not trial.model.kinks and "stderr" not in excused
    return (
        own_loglik(trial) == pytest.approx(trial.loglik, abs=1e-5)
        and (trial.gap < 0.5 or "maximum" in excused)
        and (not has_errors or has_right_errors(trial))
    )


def in_one_process(fitters):
    """The fitters in turn, with one process handed from each to the next. Starting one costs more than its fits."""
    subjects = [fitter.subject for fitter in fitters]
    if isinstance(subjects[0], Command):
        with tempfile.TemporaryDirectory() as folder:
            choice = Path(folder, "choice")
            serve = subjects[0].words[-1].rpartition("mlecheck_serve")[0]
            serve += "mlecheck_serve(function(...) fits[[readLines(commandArgs(TRUE))]](...))"
            with contextlib.closing(Command(["Rscript", "-e", serve, choice])) as shared:
                shared.start()
                for fitter in fitters:
                    choice.write_text(fitter.subject._attribute + "\n")
                    fitter.subject._talk = shared._talk
                    yield fitter
        return
    process = None
    for fitter in fitters:
        fitter.subject._process = process
        yield fitter
        process = fitter.subject._process
    subjects[-1].close()


def disagreements(fitters, own_loglik):
    """A library may miss the maximum. But with each keyword, some answer must show that it saw the same problem."""
    found = []
    for fitter in in_one_process(fitters):
        model = get_model(fitter.family)
        keywords = [name for name in fitter.subject.keywords(model.arguments) if name in model.keywords]
        for regime in ("ordinary", *(REGIMES.get(name, name) for name in keywords)):
            if not any(agrees(fitter, trial, own_loglik) for trial in trials(fitter, regime)):
                found.append((fitter.subject.name, fitter.family, regime))
    return found


@pytest.mark.parametrize("name", [name for name in libraries() if name not in ("scipy", "scikit-learn")])
def test_mapped_answer_has_the_loglik_and_errors_that_the_library_reports(offered, name):
    # docs/findings.md shows without mlecheck that this fit collapses under late entry.
    own_faults = {("lifelines", "log_logistic", "window"), ("lifelines", "log_logistic", "entry")}
    assert set(disagreements(offered(name), lambda trial: trial.answer.loglik)) <= own_faults


def spy(monkeypatch, owner, method, calls):
    original = getattr(owner, method)

    def recording(*args, **keywords):
        calls.append((owner, args, result := original(*args, **keywords)))
        return result

    monkeypatch.setattr(owner, method, recording)


def test_mapped_answer_has_the_density_of_scipys_own_answer(offered, monkeypatch):
    calls = []
    for distribution in vars(stats).values():
        if isinstance(distribution, stats.rv_continuous) or distribution is stats.multivariate_normal:
            spy(monkeypatch, distribution, "fit", calls)

    def own_loglik(trial):
        if trial.model.support.discrete:
            return trial.answer.loglik
        distribution, _, values = calls[-1]
        model, data = distribution(*values), trial.case.sample
        terms = model.logpdf(data.x)
        if data.censored is not None:
            terms = np.where(data.censored, model.logsf(data.x), terms)
        if data.upper is not None:
            terms = np.where(data.x < data.upper, np.log(model.cdf(data.upper) - model.cdf(data.x)), terms)
        return terms.sum()

    assert disagreements(offered("scipy"), own_loglik) == []


def test_mapped_answer_has_the_density_of_scikit_learns_own_model(offered, monkeypatch):
    found, calls = offered("scikit-learn"), []
    from sklearn.linear_model import LogisticRegression, PoissonRegressor

    for estimator in (LogisticRegression, PoissonRegressor):
        spy(monkeypatch, estimator, "fit", calls)

    def own_loglik(trial):
        if trial.data.y is None:
            return trial.answer.loglik
        model, (x, y), weights = calls[-1][2], trial.case.args, trial.case.sample.weights
        if isinstance(model, PoissonRegressor):
            terms = stats.poisson.logpmf(y, model.predict(x))
        else:
            terms = model.predict_log_proba(x)[np.arange(len(y)), y]
        return terms.sum() if weights is None else terms @ weights

    assert disagreements(found, own_loglik) == []


def test_scipys_uniform_is_not_blamed_for_the_rounding_of_loc_plus_scale():
    from mlecheck.subjects.adapters.scipy import uniform

    x = np.array([-1.0, 1e-17])
    assert sum(stats.uniform.fit(x)) < x[1]
    assert uniform(x) == {"low": -1, "high": 1e-17}


def test_every_univariate_distribution_of_scipy_has_a_fitter():
    names = {
        name for name in stats.__all__ if isinstance(getattr(stats, name), stats.rv_continuous | stats.rv_discrete)
    }
    assert {f"scipy.stats.{name}" for name in names} <= {fitter.family for fitter in fitters("scipy")}


@pytest.mark.parametrize(("name", "family"), [("scipy", "lognormal"), ("MASS", "lognormal")])
def test_reproducer_gets_the_same_answer_without_mlecheck(offered, name, family):
    (fitter,) = [fitter for fitter in offered(name) if fitter.family == family]
    trial = next(trials(fitter, "ordinary"))
    fitter.subject.close()
    script = reproducer(Session(fitter.subject, family, Options(0)).examiner, trial, None, ())
    assert "mlecheck" not in script.lower()
    assert "weibull" not in script
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert str(trial.point["sdlog"])[:9] in printed


def test_missing_python_library_names_its_install_command(monkeypatch):
    monkeypatch.delitem(sys.modules, "mlecheck.subjects.adapters.scikit_learn", raising=False)
    monkeypatch.setitem(sys.modules, "sklearn.covariance", None)
    with pytest.raises(mlecheck.UsageError, match="pip install -U scikit-learn"):
        fitters("scikit-learn")


def test_missing_r_names_its_install_command(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(mlecheck.UsageError, match="apt install r-base-core"):
        fitters("mass")


def test_missing_r_package_names_its_install_command(rscript, monkeypatch):
    monkeypatch.setattr(library, "libraries", lambda: {"absent": libraries()["MASS"]})
    with pytest.raises(mlecheck.UsageError, match=r'install\.packages\("absent"\)'):
        fitters("absent")


def test_reproducer_holds_what_its_adapter_takes_from_a_reader(offered):
    (fitter,) = [fitter for fitter in offered("statsmodels") if fitter.family == "ordered_logit"]
    assert fitter.subject.function.endswith(".OrderedModel")
    trial, names = next(trials(fitter, "ordinary")), {"np": np}
    exec(fitter.subject.definition(), names)
    np.testing.assert_array_equal(names["fit"](*trial.case.arguments.values())["cuts"], trial.point["cuts"])


def test_reproducer_imports_each_name_once_and_before_any_code(offered):
    (fitter,) = offered("arch")
    *imports, first_definition = fitter.subject.definition().splitlines()[:3]
    assert imports == ["from typing import Any", "from arch import arch_model"]
    assert first_definition.startswith("def ")


@pytest.mark.parametrize(
    ("name", "family"),
    [("stats", "linear"), ("lme4", "linear_mixed"), ("survival", "cox"), ("MASS", "negative_binomial_regression")],
)
def test_column_that_r_declines_as_collinear_is_a_refusal_and_not_a_wrong_answer(offered, name, family):
    (fitter,) = [fitter for fitter in offered(name) if fitter.family == family]
    session, rng = Session(fitter.subject, family, Options(0)), np.random.default_rng(0)
    column = rng.normal(size=40)
    x = np.c_[np.ones(40), column, column + 1e-13 * rng.normal(size=40)][:, int(family == "cox") :]
    columns = {"x": x, "y": 1.0 + rng.geometric(0.2, 40)} | ({"groups": np.arange(40) % 5} if name == "lme4" else {})
    data = session.model.read(columns)
    case = Case(session.model, data, data, {}, "float64", {}, np.nan, has_maximum=False)
    with contextlib.closing(session):
        assert session.examiner.attempt(case, session.examiner.standard(True)).refused


def test_audit_gives_no_advice_on_accepts_for_a_keyword_that_it_leaves_out(rscript, tmp_path):
    adapter = tmp_path / "mine.R"
    adapter.write_text("exponential <- function(x, fixed = NULL) list(scale = mean(x))")
    report = mlecheck.audit(str(adapter), regimes="ordinary", checks="maximum", effort="quick", seed=0)
    assert report.ok
    assert "--accepts" not in str(report)
