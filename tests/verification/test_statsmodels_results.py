"""`verify(result)` on statsmodels' results. Each ℓ that is compared is statsmodels' own."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.special import expit
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.othermod.betareg import BetaModel
from statsmodels.regression.mixed_linear_model import MixedLMParams
from statsmodels.tsa.ar_model import AutoReg
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.statespace.sarimax import SARIMAX

from mlecheck import UsageError, verify

pytestmark = pytest.mark.filterwarnings("ignore")
families, links = sm.families, sm.families.links

N = 240
rng = np.random.default_rng(0)
X = sm.add_constant(rng.normal(size=(N, 2)))
ETA, YEARS, REPEATS = X @ [0.5, 0.8, -0.5], rng.uniform(0.5, 2, N), rng.integers(1, 4, N)
GROUPS = rng.integers(20, size=N)
NORMAL = ETA + rng.normal(size=N)
BINARY, SUCCESSES = rng.binomial(1, expit(ETA)), rng.binomial(5, expit(ETA))
POSITIVE = rng.gamma(3, np.exp(ETA) / 3)
COUNTS = rng.poisson(2 * YEARS * POSITIVE)
INFLATED = rng.poisson(2 * np.exp(ETA)) * (rng.random(N) > 0.3)
SHARES = rng.beta(8 * expit(ETA), 8 * expit(-ETA))
CLASSES = np.digitize(NORMAL, [0, 1.2])
TIMES = np.ceil(5 * POSITIVE)
ENTRY = np.floor(TIMES * rng.random(N))  # Some rows enter at the time of an event.
CLUSTERED = NORMAL + 3 * rng.normal(size=20)[GROUPS] + 2 * rng.normal(size=20)[GROUPS] * X[:, 1]
SERIES = 3 + sm.tsa.arma_generate_sample([1, -0.6], [1, 0.4], N, distrvs=rng.standard_normal)
TABLE = pd.DataFrame({"y": COUNTS, "dose": X[:, 1], "site": np.array(list("abc"))[GROUPS % 3], "years": YEARS})

MODELS = {
    "logit": lambda: sm.Logit(BINARY, X, offset=YEARS),
    "probit with no intercept": lambda: sm.Probit(BINARY, X[:, 1:]),
    "poisson": lambda: sm.Poisson(COUNTS, X, exposure=YEARS, offset=X[:, 1] ** 2 / 9),
    "formula": lambda: smf.negativebinomial("y ~ dose + C(site)", TABLE, exposure=TABLE.years),
    "negative binomial p": lambda: sm.NegativeBinomialP(COUNTS, X[:, ::-1]),
    "zero-inflated": lambda: sm.ZeroInflatedPoisson(INFLATED, X),
    "zero-inflated in full": lambda: sm.ZeroInflatedPoisson(INFLATED, X, X, exposure=YEARS),
    "multinomial": lambda: sm.MNLogit(pd.Series(CLASSES).map({0: "c", 1: "a", 2: "b"}), pd.DataFrame(X)),
    "beta": lambda: BetaModel(SHARES, X),
    "ordered probit": lambda: OrderedModel(CLASSES, X[:, 1:]),
    "ordered logit": lambda: OrderedModel(CLASSES + 5, X[:, 1:], offset=YEARS, distr="logit"),
    "glm of trials": lambda: sm.GLM(np.c_[SUCCESSES, 5 - SUCCESSES], X, families.Binomial(), freq_weights=REPEATS),
    "glm of shares": lambda: sm.GLM(SUCCESSES / 5, X, families.Binomial(links.Probit()), var_weights=np.full(N, 5)),
    "glm cloglog": lambda: sm.GLM(BINARY, X, families.Binomial(links.CLogLog())),
    "glm poisson": lambda: sm.GLM(COUNTS, X, families.Poisson(), exposure=YEARS, var_weights=YEARS),
    "glm of rates": lambda: sm.GLM(COUNTS / YEARS, X, families.Poisson(), var_weights=YEARS),
    "glm negative binomial of rates": lambda: sm.GLM(COUNTS / YEARS, X, families.NegativeBinomial(alpha=0.7)),
    "poisson of amounts": lambda: sm.Poisson(POSITIVE, X, exposure=YEARS),
    "glm negative binomial": lambda: sm.GLM(COUNTS, X, families.NegativeBinomial(alpha=0.7)),
    "glm gamma": lambda: sm.GLM(POSITIVE, X, families.Gamma(links.Log()), freq_weights=REPEATS),
    "glm inverse gaussian": lambda: sm.GLM(POSITIVE, X, families.InverseGaussian(links.Log())),
    "cox": lambda: sm.PHReg(TIMES, X[:, 1:], BINARY, entry=ENTRY, offset=YEARS),
    "cox efron": lambda: sm.PHReg(TIMES, X[:, 1:], BINARY, ties="efron"),
}


def fit(model, **options):
    if isinstance(model, ARIMA):
        return model.fit(options.pop("start_params", None), method_kwargs=options)
    return model.fit(**options)


def assert_judged_rightly(model, converged, early):
    finished, stopped = fit(model, **converged), fit(model, **early)
    good, bad = verify(finished), verify(stopped)
    assert (good.ok, bad.ok) == (True, False)
    assert good.loglik == pytest.approx(finished.llf, abs=1e-4)
    assert bad.loglik == pytest.approx(stopped.llf, abs=1e-4)
    assert "stop" in bad.diagnosis
    assert type(bad.better) is type(finished.params)
    np.testing.assert_allclose(bad.returned, stopped.params, atol=1e-12)
    np.testing.assert_allclose(bad.better, finished.params, rtol=0.02, atol=0.01)
    assert verify(fit(model, **early | bad.start)).ok


@pytest.mark.parametrize("name", MODELS)
def test_converged_fit_passes_and_one_stopped_early_fails_until_it_starts_from_the_better_point(name):
    model = MODELS[name]()
    if name.startswith("glm"):
        assert_judged_rightly(model, {}, {"maxiter": 1})
    else:
        options = {"method": "bfgs", "disp": 0}
        assert_judged_rightly(model, options | {"maxiter": 500}, options | {"maxiter": 1})


@pytest.mark.parametrize(("z", "reml"), [(None, True), (X[:, :2], False)])
def test_mixed_model_is_judged_by_its_own_criterion(z, reml):
    model = sm.MixedLM(CLUSTERED, X, np.char.add("g", GROUPS.astype(str)), z)
    early = {"reml": reml, "method": "cg", "maxiter": 0, "start_params": np.full(model.k_re2, 0.3)}
    assert_judged_rightly(model, {"reml": reml}, early)


@pytest.mark.parametrize(
    ("series", "options"),
    [
        (SERIES, {"order": (1, 0, 1)}),
        (SERIES - 3, {"order": (1, 0, 1), "trend": "n", "concentrate_scale": True}),
    ],
)
def test_arima_is_judged_by_the_exact_likelihood(series, options):
    model = ARIMA(pd.Series(series), **options)
    assert_judged_rightly(model, {}, {"maxiter": 1, "start_params": model.start_params / 2})


@pytest.mark.parametrize(
    ("series", "options"),
    [
        (SERIES, {"order": (1, 0, 1), "trend": "c"}),
        (SERIES - 3, {"order": (2, 0, 0), "hamilton_representation": True}),
        (SERIES.cumsum(), {"order": (1, 1, 1), "trend": "c", "simple_differencing": True}),
        (SERIES.cumsum().cumsum(), {"order": (1, 2, 1), "trend": "c", "use_exact_diffuse": True}),
        (SERIES.cumsum(), {"order": (1, 1, 0), "trend": "c"}),
    ],
)
def test_sarimax_with_no_seasons_is_judged_with_its_constant_as_an_intercept(series, options):
    model = SARIMAX(series, **options)
    assert_judged_rightly(model, {"disp": 0}, {"disp": 0, "maxiter": 1, "start_params": model.start_params / 2})


def test_autoreg_is_judged_by_its_conditional_likelihood():
    model = AutoReg(pd.Series(SERIES), [1, 3], trend="ct", exog=pd.Series(YEARS), hold_back=5)
    verdict = verify(result := model.fit())
    assert verdict.ok
    assert verdict.loglik == pytest.approx(result.llf)
    assert verdict.better.to_dict() == pytest.approx(result.params.to_dict())
    assert not verify(result.apply(pd.Series(2 * SERIES), pd.Series(YEARS))).ok


def test_logit_of_shares_is_judged_as_the_binomial_glm_of_them():
    verdict = verify(sm.Logit(SHARES, X).fit(disp=0))
    assert verdict.ok
    np.testing.assert_allclose(verdict.better, sm.GLM(SHARES, X, families.Binomial()).fit().params, atol=1e-6)


def test_parameters_carried_over_to_a_longer_series_are_named_as_the_cause():
    assert "`append`" in verify(ARIMA(SERIES, order=(1, 0, 0)).fit().append(2 * SERIES)).diagnosis


def test_integrated_series_is_judged_by_the_likelihood_of_its_differences():
    model = ARIMA(SERIES.cumsum(), order=(0, 1, 1), trend="t")
    verdict = verify(result := model.fit())
    assert verdict.ok
    assert verdict.loglik == pytest.approx(ARIMA(SERIES[1:], order=(0, 0, 1)).loglike(result.params), abs=1e-5)
    assert not verify(fit(model, maxiter=1, start_params=result.params / 2)).ok


def test_approximate_start_of_an_integrated_series_is_named_where_it_matters():
    series = 1e5 + 1e3 * SERIES[:60].cumsum()
    model = ARIMA(series, order=(1, 1, 0))
    exact = ARIMA(np.diff(series) / 1e3, order=(1, 0, 0), trend="n").fit().params * [1, 1e6]
    assert verify(model.smooth(exact)).ok
    assert "not the exact one" in verify(model.fit(exact)).diagnosis


def test_another_method_is_named_as_the_cause():
    verdict = verify(ARIMA(SERIES[:60], order=(1, 0, 1)).fit(method="hannan_rissanen"))
    assert not verdict.ok
    assert "another `method`" in verdict.diagnosis


@pytest.mark.parametrize(
    "model",
    [
        sm.OLS(NORMAL[:8], X[:8]),
        sm.WLS(NORMAL, X, YEARS),
        sm.GLM(NORMAL, X, offset=YEARS, var_weights=YEARS, freq_weights=REPEATS),
    ],
)
def test_least_squares_passes_with_its_unbiased_variance_noted_and_other_coefficients_fail(model):
    verdict = verify(result := model.fit())
    assert verdict.ok
    assert verdict.loglik == pytest.approx(result.llf)
    assert "N − p" in str(verdict)
    moved = model.fit()
    moved._results.params, moved._results._cache = moved.params + 0.3, {}
    assert not verify(moved).ok


def test_better_point_has_the_formulas_names_and_is_a_start_itself():
    model = MODELS["formula"]()
    verdict = verify(model.fit(maxiter=1, disp=0))
    assert list(verdict.better.index) == ["Intercept", "C(site)[T.b]", "C(site)[T.c]", "dose", "alpha"]
    assert verify(model.fit(verdict.better, maxiter=1, disp=0)).ok


def test_verdict_shows_a_columns_name_as_text():
    verdict = verify(sm.OLS(NORMAL, pd.DataFrame(X, columns=["<script>", "a\x1b[2J", "b"])).fit())
    assert "&lt;script&gt;" in verdict._repr_html_()
    assert "<script>" not in verdict._repr_html_()
    assert str(verdict).startswith("PASS")
    assert "\x1b" not in str(verdict)


def test_verdict_shows_in_ipython_as_it_prints_and_with_options_set_as_code():
    verdict = replace(verify(sm.OLS(NORMAL, X).fit()), diagnosis="raise `maxiter`.")
    shown = []
    vars(type(verdict))["_repr_pretty_"](verdict, SimpleNamespace(text=shown.append), False)
    assert shown == [str(verdict)]
    assert "raise <code>maxiter</code>." in verdict._repr_html_()


def without_data():
    result = sm.OLS(NORMAL.copy(), X.copy()).fit()
    result.remove_data()
    return result


class Subclass(sm.Logit):
    pass


FREE = MixedLMParams.from_components(np.ones(3), np.eye(2))
REFUSED = {
    "fit_regularized": lambda: sm.Logit(BINARY, X).fit_regularized(alpha=1, disp=0),
    "for fit_regularized": lambda: sm.OLS(NORMAL, X).fit_regularized(alpha=0.3, refit=True),
    "model for fit_regularized": lambda: sm.MixedLM(CLUSTERED, X, GROUPS).fit_regularized(alpha=1.0, maxit=1),
    "fit_constrained": lambda: sm.GLM(COUNTS, X, families.Poisson()).fit_constrained("x1 = 0"),
    "loglike_method='nb1'": lambda: sm.NegativeBinomial(COUNTS, X, "nb1").fit(disp=0),
    "p=1": lambda: sm.NegativeBinomialP(COUNTS, X, p=1).fit(disp=0),
    "inflation='probit'": lambda: sm.ZeroInflatedPoisson(INFLATED, X, inflation="probit").fit(disp=0, maxiter=1),
    "exog_precision": lambda: BetaModel(SHARES, X, X).fit(maxiter=1),
    "link=InversePower": lambda: sm.GLM(POSITIVE, X[:, :1], families.Gamma()).fit(),
    "var_weights": lambda: sm.GLM(POSITIVE, X, families.Gamma(links.Log()), var_weights=YEARS).fit(),
    "for weights": lambda: sm.Logit(BINARY, X, weights=YEARS).fit(disp=0),
    "strata": lambda: sm.PHReg(TIMES, X[:, 1:], strata=BINARY).fit(),
    "free": lambda: sm.MixedLM(CLUSTERED, X, GROUPS, X[:, :2]).fit(free=FREE, method="cg", maxiter=0),
    "exog": lambda: ARIMA(SERIES, YEARS, (1, 0, 0)).fit(method_kwargs={"maxiter": 1}),
    "seasonal_order": lambda: ARIMA(SERIES, seasonal_order=(1, 0, 0, 4)).fit(method_kwargs={"maxiter": 1}),
    "trend='ct'": lambda: ARIMA(SERIES, trend="ct").fit(method_kwargs={"maxiter": 1}),
    "enforce_stationarity": lambda: ARIMA(SERIES, enforce_stationarity=False).fit(method_kwargs={"maxiter": 1}),
    "fix_params": lambda: ARIMA(SERIES, order=(1, 0, 0)).fit_constrained({"ar.L1": 0.5}),
    "for exog": lambda: SARIMAX(SERIES, YEARS).fit(maxiter=1, disp=0),
    "for seasonal_order": lambda: SARIMAX(SERIES, seasonal_order=(0, 1, 0, 4)).fit(maxiter=1, disp=0),
    "trend='t'": lambda: SARIMAX(SERIES, order=(1, 1, 0), trend="t").fit(maxiter=1, disp=0),
    "measurement_error": lambda: SARIMAX(SERIES, measurement_error=True).fit(maxiter=1, disp=0),
    "loglikelihood_burn": lambda: SARIMAX(SERIES, loglikelihood_burn=3).fit(maxiter=1, disp=0),
    "several responses": lambda: sm.OLS(X[:, 1:], YEARS).fit(),
    "exog=None": lambda: OrderedModel(CLASSES, None).fit(maxiter=1, disp=0),
    r"name the model yourself: verify\(family": lambda: sm.GLS(NORMAL, X).fit(),
    "RLM": lambda: sm.RLM(NORMAL, X).fit(),
    "Subclass": lambda: Subclass(BINARY, X).fit(disp=0),
    "remove_data": without_data,
    "not the result of a fit": lambda: sm.OLS(NORMAL, X),
}


@pytest.mark.parametrize("name", REFUSED)
def test_option_that_changes_the_model_is_refused_by_name(name):
    with pytest.raises(UsageError, match=name):
        verify(REFUSED[name]())


def test_result_whose_own_likelihood_is_another_is_not_judged():
    model = sm.Poisson(COUNTS, X)
    plain = model.loglike
    model.loglike = lambda params: plain(params) - 5 * params @ params
    with pytest.raises(UsageError, match="was not judged: it reports a log-likelihood of"):
        verify(model.fit(disp=0))


def test_data_beside_a_result_that_holds_its_own_is_refused():
    with pytest.raises(UsageError, match="cannot use `x`"):
        verify(sm.OLS(NORMAL, X).fit(), X)
