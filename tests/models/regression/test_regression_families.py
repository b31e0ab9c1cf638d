"""Regressions built on families, against scipy.stats, R and 50-digit arithmetic."""

import json
import math
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, special, stats

import mlecheck
from mlecheck.core.coordinates import Coordinates
from mlecheck.models.registry import get_model
from mlecheck.numerics.derivatives import expand
from mlecheck.numerics.special import remainder_derivatives
from mlecheck.reference.gap import prove

COEF = np.array([0.6, 0.5, -0.4])
# The other parameter of each continuous model, and scipy's distribution of a row.
CONTINUOUS = {
    "linear": ({"sd": 0.7}, lambda eta, sd: stats.norm(eta, sd)),
    "weibull_regression": ({"shape": 1.7}, lambda eta, shape: stats.weibull_min(shape, scale=np.exp(eta))),
    "log_logistic_regression": ({"shape": 3.0}, lambda eta, shape: stats.fisk(shape, scale=np.exp(eta))),
    "lognormal_regression": ({"sdlog": 0.6}, lambda eta, sdlog: stats.lognorm(sdlog, scale=np.exp(eta))),
    "gamma_regression": ({"shape": 2.5}, lambda eta, shape: stats.gamma(shape, scale=np.exp(eta) / shape)),
    "beta_regression": (
        {"precision": 12.0},
        lambda eta, precision: stats.beta(precision * special.expit(eta), precision * special.expit(-eta)),
    ),
    "regression(gumbel,loc,identity)": ({"scale": 0.7}, lambda eta, scale: stats.gumbel_r(eta, scale)),
}
NEGATIVE_BINOMIAL, INFLATED = "negative_binomial_regression", "zero_inflated_poisson_regression"
OTHERS = {name: others for name, (others, _) in CONTINUOUS.items()} | {
    "logit": {},
    "probit": {},
    "poisson_regression": {},
    NEGATIVE_BINOMIAL: {"size": 2.0},
    INFLATED: {"zero_coef": np.array([-0.5, 0.4, 0.0])},
}
SEEN = [
    (name, how)
    for name in CONTINUOUS
    for how in ("offset", "censored", "upper", "window", "entry")
    if how in get_model(name).keywords
]


@pytest.fixture(autouse=True)
def _quietly():
    with np.errstate(all="ignore"):
        yield


def simulated(name, size=80, seed=0):
    truth = {"coef": COEF} | {key: np.asarray(value)[()] for key, value in OTHERS[name].items()}
    return get_model(name), get_model(name).simulate(np.random.default_rng(seed), size, truth), truth


def observed(data, how):
    """The columns of a data set that was seen in one way, with weights and an offset."""
    rng, y = np.random.default_rng(1), data.y
    low, middle, high = np.quantile(y, [0.2, 0.5, 0.85])
    columns = {"x": data.x, "y": y, "weights": rng.uniform(0.5, 2, data.n), "offset": rng.normal(0, 0.2, data.n)}
    if how == "censored":
        return columns | {"y": np.minimum(y, high), "censored": y > high}
    if how == "upper":
        cases = [y < low, y < middle, y > high]
        return columns | {
            "y": np.select(cases, [-np.inf, low, high], y),
            "upper": np.select(cases, [low, middle, np.inf], y),
        }
    if how == "entry":
        return columns | {"entry": y * rng.choice([0, 0.3, 0.8], data.n), "censored": y > high}
    if how == "window":
        return {key: column[(y > low) & (y < high)] for key, column in columns.items()} | {
            "window": (low - 0.3 * abs(low), 1.2 * high)
        }
    return columns


def by_scipy(name, columns, coef, **others):
    law, y = CONTINUOUS[name][1](columns["x"] @ coef + columns["offset"], **others), columns["y"]
    upper = np.where(columns.get("censored", False), np.inf, columns.get("upper", y))
    terms = np.where(upper == y, law.logpdf(y), np.log(law.sf(y) - law.sf(upper)))
    low, high = columns.get("window", (columns.get("entry", -np.inf), np.inf))
    return columns["weights"] @ (terms - np.log(law.sf(low) - law.sf(high)))


@pytest.mark.parametrize(("name", "how"), SEEN)
def test_the_fit_is_a_peak_of_the_likelihood_that_scipy_gives(name, how):
    columns = observed(simulated(name, 200)[1], how)
    best = mlecheck.fit(name, **columns)
    assert best.loglik == pytest.approx(by_scipy(name, columns, **best.params), rel=1e-9)
    (other,) = OTHERS[name]
    point = np.append(best.params["coef"], best.params[other])
    # A hundredth of a standard error lowers a peak by 0.00005 nats, on both sides.
    for step in 0.01 * np.linalg.cholesky(best.vcov).T:
        drops = [best.loglik - by_scipy(name, columns, at[:3], **{other: at[3]}) for at in (point + step, point - step)]
        assert drops == pytest.approx([5e-5, 5e-5], rel=0.05)


@pytest.mark.parametrize(("name", "how"), [*SEEN, *((name, "offset") for name in OTHERS if name not in CONTINUOUS)])
def test_derivatives_away_from_the_maximum_match_differences(name, how):
    model, data, truth = simulated(name)
    coordinates = Coordinates(model, model.read(observed(data, how)), truth | {"coef": COEF + 0.2})
    exact, differences = coordinates.expand(), expand(coordinates.loglik, coordinates.size, data.n)
    np.testing.assert_allclose(exact.gradient, differences.gradient, rtol=1e-5, atol=1e-5)
    np.testing.assert_allclose(exact.hessian, differences.hessian, rtol=1e-3, atol=2e-3)


@pytest.mark.parametrize("name", [name for name in OTHERS if "(" not in name])
def test_the_expected_information_is_the_mean_of_the_observed(name):
    model, data, truth = simulated(name, 40_000)
    coordinates = Coordinates(model, data, truth)
    expected = coordinates.expected_information()
    np.testing.assert_allclose(-coordinates.expand().hessian / data.n, expected / data.n, atol=0.06)


def test_counts_have_the_probabilities_that_scipy_gives():
    model, data, truth = simulated(NEGATIVE_BINOMIAL)
    mean = np.exp(data.x @ COEF)
    np.testing.assert_allclose(model.terms(data, truth), stats.nbinom.logpmf(data.y, 2, 2 / (2 + mean)))
    np.testing.assert_allclose(model.terms(data, truth | {"size": np.inf}), stats.poisson.logpmf(data.y, mean))
    extra = special.expit(data.x @ OTHERS[INFLATED]["zero_coef"])
    chances = extra * (data.y == 0) + (1 - extra) * stats.poisson.pmf(data.y, mean)
    np.testing.assert_allclose(get_model(INFLATED).terms(data, {"coef": COEF} | OTHERS[INFLATED]), np.log(chances))


@pytest.mark.parametrize("name", [name for name in OTHERS if "(" not in name])
@pytest.mark.parametrize("intercept", [-2000.0, -40.0, 40.0, 2000.0])
def test_terms_keep_their_digits_at_an_extreme_predictor(name, intercept):
    model, data, truth = simulated(name, 6)
    if "censored" in model.keywords and name != "beta_regression":
        data = replace(data, censored=np.arange(6) < 2)
    wild = truth | {"coef": np.append(intercept, COEF[1:])}
    proof = prove(model, data, wild, truth)
    assert proof.method == "at 50 digits"
    assert model.loglik(data, wild) == pytest.approx(proof.returned, rel=1e-11)
    assert np.isfinite(proof.returned) or abs(intercept) > 700


@pytest.mark.parametrize("name", ["linear", "weibull_regression", "gamma_regression", NEGATIVE_BINOMIAL])
def test_a_batch_gives_each_data_sets_own_fit(name):
    model, data, _ = simulated(name, (6, 40))
    keywords = {"offset": np.linspace(-0.5, 0.5, 40) + np.zeros((6, 1)), "weights": np.arange(240).reshape(6, 40) % 3}
    if "censored" in model.keywords:
        keywords["censored"] = np.arange(40) < [[0], [5], [10], [40], [3], [20]]
    if "entry" in model.keywords:
        keywords["entry"] = data.y * (np.arange(40) % 2) / 2
    fits = mlecheck.fit_many(name, data.x, data.y, **keywords)
    assert list(fits.found) == [row != 3 or name == NEGATIVE_BINOMIAL for row in range(6)]
    for row in np.flatnonzero(fits.found):
        alone = mlecheck.fit(name, data.x[row], data.y[row], **{key: value[row] for key, value in keywords.items()})
        assert fits.loglik[row] == pytest.approx(alone.loglik, abs=1e-8)


@pytest.mark.parametrize("name", [name for name in CONTINUOUS if "(" not in name])
@pytest.mark.parametrize("n", [60, 10_000])
def test_a_level_with_no_events_has_no_maximum_and_is_named(name, n):
    if n > 60 and name in ("gamma_regression", "beta_regression"):
        n = 300
    _, data, _ = simulated(name, n)
    level = np.arange(n) < 2
    with pytest.raises(mlecheck.NoMaximum, match=r"the coefficient of x\[:, 2\] runs to infinity"):
        mlecheck.fit(name, np.insert(data.x, 2, level, axis=1), data.y, censored=level | (np.arange(n) % 5 == 0))


@pytest.mark.parametrize("name", ["logit", "poisson_regression", NEGATIVE_BINOMIAL, INFLATED])
@pytest.mark.parametrize("weight", [1.0, 1e-9])
def test_a_level_with_only_zeros_has_no_maximum_and_is_named(name, weight):
    _, data, _ = simulated(name, 300)
    level = np.arange(data.n) < 9
    with pytest.raises(mlecheck.NoMaximum, match=r"the coefficient of x\[:, 3\] runs"):
        mlecheck.fit(name, np.c_[data.x, level], data.y * ~level, weights=np.where(level, weight, 1))


def test_columns_that_separate_only_together_are_both_named():
    x = np.c_[np.ones(200), np.random.default_rng(0).standard_normal((200, 4))]
    with pytest.raises(mlecheck.NoMaximum, match=r"coefficients of x\[:, 1\] and x\[:, 4\] run"):
        mlecheck.fit("probit", x, x[:, 1] > x[:, 4])


def test_a_level_with_no_zeros_has_no_maximum_in_the_zero_part():
    _, data, _ = simulated(INFLATED, 400)
    level = (data.y > 0) & (np.arange(data.n) < 60)
    with pytest.raises(mlecheck.NoMaximum, match=r"in zero_coef, .* of x\[:, 3\] runs"):
        mlecheck.fit(INFLATED, np.c_[data.x, level], data.y)


@pytest.mark.parametrize("name", [name for name in CONTINUOUS if name != "linear"])
def test_an_exact_fit_has_no_maximum(name):
    model, data, _ = simulated(name, 12)
    y = np.exp(data.x @ COEF) if name == "lognormal_regression" else model.link.inverse(data.x @ COEF)
    with pytest.raises(mlecheck.NoMaximum, match="exactly"):
        mlecheck.fit(name, data.x, y)


def test_events_on_a_line_have_a_maximum_only_if_a_censored_time_lies_beyond_it():
    x, censored = np.vander(np.arange(4.0), 2, increasing=True), [False, False, False, True]
    with pytest.raises(mlecheck.NoMaximum):
        mlecheck.fit("weibull_regression", x, [1, 2, 4, 7], censored=censored)
    assert 10 < mlecheck.fit("weibull_regression", x, [1, 2, 4, 9], censored=censored).params["shape"] < 100


def test_two_events_among_censored_proportions_have_no_maximum():
    _, data, _ = simulated("beta_regression", 12)
    censored = np.arange(12) > 1
    with pytest.raises(mlecheck.NoMaximum):
        mlecheck.fit("beta_regression", data.x, np.where(censored, 0.01, data.y), censored=censored)


def test_a_fitter_that_never_finds_extra_zeros_fails():
    def poisson_only(x, y):
        return mlecheck.fit("poisson_regression", x, y).params | {"zero_coef": -30 * np.eye(x.shape[1])[0]}

    options = {"regimes": "ordinary", "checks": "maximum", "effort": "quick", "seed": 0, "in_process": True}
    assert not mlecheck.check(poisson_only, INFLATED, **options).ok


def test_counts_with_too_little_spread_are_fitted_by_the_poisson_limit():
    rng = np.random.default_rng(0)
    x = np.c_[np.ones(100), rng.standard_normal(100)]
    y = 1 + rng.binomial(4, special.expit(x[:, 1]))
    poisson = mlecheck.fit("poisson_regression", x, y)
    spread, inflated = mlecheck.fit(NEGATIVE_BINOMIAL, x, y), mlecheck.fit(INFLATED, x, y)
    assert (spread.params["size"], list(inflated.params["zero_coef"])) == (np.inf, [-np.inf, 0])
    assert [spread.loglik, inflated.loglik] == pytest.approx([poisson.loglik] * 2)
    assert mlecheck.verify(NEGATIVE_BINOMIAL, x, poisson.params | {"size": 1e9}, y=y).ok
    assert mlecheck.verify(INFLATED, x, poisson.params | {"zero_coef": [-25.0, 0.3]}, y=y).ok
    assert not mlecheck.verify(INFLATED, x, poisson.params | {"zero_coef": [-4.0, 0.3]}, y=y).ok


def test_a_lifetime_family_takes_delayed_entry():
    times, entry, censored = np.array([3, 5, 6, 9.0]), np.array([0, 2, 5, 1.0]), np.array([0, 0, 1, 0])
    at_risk_per_event = (times - entry).sum() / 3
    keywords = {"entry": entry, "censored": censored}
    assert mlecheck.fit("exponential", times, **keywords).params["scale"] == pytest.approx(at_risk_per_event)
    assert mlecheck.fit_many("exponential", [times] * 2, **keywords).params["scale"] == pytest.approx(at_risk_per_event)
    assert mlecheck.verify("exponential", times, {"scale": at_risk_per_event}, **keywords).ok
    assert not mlecheck.verify("exponential", times, {"scale": times.sum() / 3}, **keywords).ok
    with pytest.raises(mlecheck.UsageError, match="does not take `entry`"):
        mlecheck.fit("normal", times, entry=entry)


def test_a_users_family_in_plain_python_gets_each_rows_own_parameter():
    waits = mlecheck.define_family(
        "waits",
        {"rate": mlecheck.Scale()},
        lambda x, rate: math.log(rate) - rate * x,
        lambda rng, n, rate: rng.exponential(1 / np.max(rate), n),
        logsf=lambda x, rate: -rate * x,
    )
    model = mlecheck.regression(waits, on="rate", link="log")
    data = model.simulate(np.random.default_rng(0), 300, {"coef": COEF})
    censored = np.arange(data.n) % 4 == 0
    # Exponential lifetimes are a Poisson regression of the events, with the times as exposures.
    poisson = mlecheck.fit("poisson_regression", data.x, ~censored, offset=np.log(data.y))
    best = mlecheck.fit(model, data.x, data.y, censored=censored)
    np.testing.assert_allclose(best.params["coef"], poisson.params["coef"], atol=1e-6)
    np.testing.assert_allclose(best.params["coef"][1:], COEF[1:], atol=0.2)


def test_a_laplace_regression_has_the_least_absolute_deviations():
    _, data, _ = simulated("linear", 41)
    identity = np.eye(data.n)
    least = optimize.linprog(
        np.r_[np.zeros(3), np.ones(2 * data.n)],
        A_eq=np.c_[data.x, identity, -identity],
        b_eq=data.y,
        bounds=[(None, None)] * 3 + [(0, None)] * 2 * data.n,
    )
    best = mlecheck.fit(mlecheck.regression("laplace"), data.x, data.y)
    assert best.loglik == pytest.approx(-data.n * (1 + np.log(2 * least.fun / data.n)), abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("gamma",), "`on` names"),
        (("gamma", "scale"), "Use link='log'"),
        (("gamma", "scale", "lgo"), "unknown link"),
        (("mvnormal", "mean"), "single numbers"),
        (("logit", "coef"), "single numbers"),
    ],
)
def test_a_regression_that_makes_no_sense_is_refused(arguments, words):
    with pytest.raises(mlecheck.UsageError, match=words):
        mlecheck.regression(*arguments)


def test_a_regression_that_has_a_name_is_that_model():
    assert mlecheck.regression("weibull", on="scale", link="log") is get_model("weibull_regression")


def test_slopes_of_a_long_array_are_those_of_its_numbers():
    shapes = np.geomspace(1e-8, 1e8, 400)
    np.testing.assert_allclose(
        remainder_derivatives(shapes), np.transpose([*map(remainder_derivatives, shapes)]), rtol=1e-13
    )


# Each gives R's standard errors, in our parameters. survreg's last is that of log(scale).
_SURVREG = 'f <- survreg(%s ~ x - 1, dist = "%s"); sqrt(diag(vcov(f))) * c(coef(f) * 0 + 1, f$scale ^ %d)'
R_ERRORS = {
    "weibull_regression": _SURVREG % ("Surv(y, !censored)", "weibull", -1),
    "log_logistic_regression": _SURVREG % ("Surv(y, !censored)", "loglogistic", -1),
    "lognormal_regression": _SURVREG % ("Surv(y, !censored)", "lognormal", 1),
    "linear": _SURVREG % ('Surv(y, upper, type = "interval2")', "gaussian", 1),
    "poisson_regression": "sqrt(diag(vcov(glm(y ~ x - 1 + offset(offset), poisson, epsilon = 1e-12))))",
    NEGATIVE_BINOMIAL: "f <- glm.nb(y ~ x - 1); c(sqrt(diag(vcov(f))), f$SE.theta)",
    "gamma_regression": (
        'f <- glm(y ~ x - 1, Gamma("log")); s <- gamma.shape(f); c(sqrt(diag(vcov(f, dispersion = 1 / s$alpha))), s$SE)'
    ),
}


@pytest.fixture
def public(shared):
    entries = json.loads((shared / "data" / "models.json").read_text())
    return {entry["model"]: entry for entry in entries if entry["model"] in R_ERRORS}


def public_fit(entry):
    return mlecheck.fit(
        entry["model"], **entry["data"] | {"y": [-np.inf if y is None else y for y in entry["data"]["y"]]}
    )


@pytest.mark.parametrize("name", R_ERRORS)
def test_a_fit_of_public_data_is_that_of_r(public, name):
    best = public_fit(public[name])
    assert -1e-6 < best.loglik - public[name]["loglik"] < 1e-3
    for key, value in public[name]["params"].items():
        np.testing.assert_allclose(best.params[key], value, rtol=1e-4)


def test_standard_errors_of_public_data_are_those_of_r(public, need):
    need(shutil.which("Rscript"), "R")
    calls = ", ".join(f"{name} = with(sets${name}, {{{call}}})" for name, call in R_ERRORS.items())
    script = 'library(survival); library(MASS); sets <- jsonlite::fromJSON(file("stdin")); '
    script += f"cat(jsonlite::toJSON(list({calls}), digits = NA))"
    sets = json.dumps({name: entry["data"] for name, entry in public.items()})
    done = subprocess.run(["Rscript", "-e", script], input=sets, capture_output=True, text=True, check=True)
    for name, theirs in json.loads(done.stdout).items():
        best = public_fit(public[name])
        ours = np.concatenate([np.ravel(errors) for errors in best.stderr.values()])
        if name in (NEGATIVE_BINOMIAL, "gamma_regression"):  # R's GLMs use the expected information.
            coordinates = Coordinates(best.model, best.data, best.params)
            to_params = np.zeros((len(ours), len(ours)))
            to_params[:-1, :-1], to_params[-1, -1] = coordinates.units["coef"], list(best.params.values())[-1]
            ours = np.sqrt(np.diag(to_params @ np.linalg.inv(coordinates.expected_information()) @ to_params.T))
        np.testing.assert_allclose(ours, theirs, rtol=1e-3, err_msg=name)


def test_survreg_passes_on_ordinary_data(tmp_path, need):
    need(shutil.which("Rscript"), "R")
    script = tmp_path / "weibull.R"
    script.write_text("""
        source(Sys.getenv("MLECHECK_R"))
        mlecheck_serve(function(x, y) {
          fit <- survival::survreg(survival::Surv(y) ~ x - 1)
          errors <- sqrt(diag(vcov(fit)))
          list(coef = coef(fit), shape = 1 / fit$scale, loglik = fit$loglik[2], stderr = list(coef = head(errors, -1)))
        })
    """)
    options = {"regimes": "ordinary", "checks": ["maximum", "loglik", "stderr"], "effort": "quick", "seed": 0}
    mlecheck.check(family="weibull_regression", command=["Rscript", str(script)], **options).assert_ok()


def test_one_count_among_zeros_leaves_a_zero_inflated_regression_with_no_maximum():
    x = np.c_[np.ones(300), np.random.default_rng(0).standard_normal((300, 2))]
    y = np.where(np.arange(300) == np.abs(x[:, 1:]).sum(axis=1).argmin(), 16, 0)
    with pytest.raises(mlecheck.NoMaximum, match="too few"):
        mlecheck.fit("zero_inflated_poisson_regression", x, y)
