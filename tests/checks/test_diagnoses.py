"""Each planted fault is named on one data set, and a look-alike is not. The zoo does this in whole runs."""

import numpy as np
import pytest
from scipy import stats
from trials import BEST, case_of, trial_of

from mlecheck.cases.case import admit
from mlecheck.checks.diagnosis import resembles
from mlecheck.core.data import Data
from mlecheck.engine.diagnose import diagnose, predicted
from mlecheck.models.registry import get_model

RNG = np.random.default_rng(0)
X = RNG.gamma(3.0, 2.0, 9)
ROWS = RNG.normal(size=(9, 2))
FLAGS = np.arange(9) % 3 == 0
WEIGHTS = np.linspace(0.5, 4.5, 9)
COINS = np.arange(9) < 1
DESIGN = np.c_[np.ones(30), RNG.normal(size=(30, 2))]
Y = DESIGN @ [1, 2, -3] + RNG.normal(size=30)


def normal(x, w=None, **changes):
    mean = np.average(np.asarray(x, float), weights=w)
    best = {"mean": mean, "sd": np.average((x - mean) ** 2, weights=w) ** 0.5}
    return best | {name: change(best[name]) for name, change in changes.items()}


def vectors(x, change):
    return {"mean": x.mean(axis=0), "cov": change(np.cov(x.T, ddof=0))}


def by_moments(x, ddof=0):
    return {"shape": x.mean() ** 2 / x.var(ddof=ddof), "scale": x.var(ddof=ddof) / x.mean()}


def linear(x, y, ridge=0.0, lost=0):
    coef = np.linalg.lstsq(np.r_[x, np.diag(np.sqrt(ridge + 0 * x[0]))], np.r_[y, 0 * x[0]], rcond=1e-30)[0]
    return {"coef": coef, "sd": np.sqrt(((y - x @ coef) ** 2).sum() / (len(y) - lost))}


def ill(x, y):
    return linear(x, y) | ({"coef": 0.7 + 0 * x[0]} if np.linalg.cond(x) > 1e3 else {})


def regression(x=DESIGN):
    return admit(get_model("linear"), Data(x, 1, y=Y), {}, "float64")


def cause(fit, *cases, right=()):
    def rerun(case):
        return case and trial_of(fit(*case.args, **case.keywords), case)

    wrong, right = [rerun(case) for case in cases], [trial_of(one.best, one) for one in right]
    assert not any(trial.right for trial in wrong)
    name, text = diagnose(wrong, right, rerun) or (None, None)
    # Only a cause that gives the answer as a function of the data spares the subject the search for state.
    open_to_state = (None, "clip", "constant", "offset", "units", "type", "single precision", "design")
    assert predicted(wrong, right) == (None if name in open_to_state else (name, text))
    return text


SLIPS = [
    ("variance is divided by N-1", lambda x: normal(x) | {"sd": x.std(ddof=1)}, {}),
    ("variance is divided by N+1", lambda x: normal(x) | {"sd": x.std(ddof=-1)}, {}),
    ("sum for mean is divided by N-1", lambda x: normal(x) | {"mean": x.sum() / 8}, {}),
    ("sum for scale is divided by N-1", lambda x: {"scale": x.sum() / 8}, {"family": "exponential"}),
    ("scale is computed with N-1", lambda x: {"scale": x.mean() * 8 / 9}, {"family": "exponential"}),
    ("divided by N-1", lambda x: vectors(x, lambda cov: cov * 9 / 8), {"x": ROWS, "family": "mvnormal"}),
    ("sd holds the variance", lambda x: normal(x, sd=np.square), {}),
    ("var holds the standard deviation", lambda x: {"mean": x.mean(), "var": x.std()}, {}),
    ("swapped", lambda x: {"mean": x.std(), "sd": x.mean()}, {}),
    ("opposite sign", lambda x: normal(x, mean=np.negative), {}),
    ("complement", lambda x: {"p": 1 - x.mean()}, {"x": COINS, "family": "bernoulli"}),
    ("ridge of 3 is added to the variance", lambda x: normal(x, sd=lambda sd: np.hypot(sd, 3**0.5)), {}),
    ("constant 1.5 is added to sd", lambda x: normal(x, sd=lambda sd: sd + 1.5), {}),
    ("ridge of 0.5", lambda x: vectors(x, lambda cov: cov + np.eye(2) / 2), {"x": ROWS, "family": "mvnormal"}),
    *(
        (
            f"pseudo-count of {k:g} ",
            lambda x, k=k: {"p": (x.sum() + k) / (10 + 2 * k)},
            {"x": np.zeros(10), "family": "bernoulli"},
        )
        for k in (2, 1, 0.5, 0.1)
    ),
    (
        "ridge of 0.5",
        lambda x: {"precision": np.linalg.inv(x.T @ x / 9 + np.eye(2) / 2)},
        {"x": ROWS, "family": "mvnormal_zero_mean"},
    ),
    ("pseudo-count of 2 ", lambda x: {"p": (x.sum() + 2) / 13}, {"x": COINS, "family": "bernoulli"}),
    ("sd is clipped at a floor of 20", lambda x: normal(x, sd=lambda sd: max(sd, 20)), {}),
    ("sd² is clipped at a floor of 200", lambda x: normal(x, sd=lambda sd: max(sd, 200**0.5)), {}),
    ("sd is clipped at a ceiling of 0.5", lambda x: normal(x, sd=lambda sd: min(sd, 0.5)), {}),
    ("sd is stuck at a bound of 1e-05", lambda x: normal(x, sd=lambda sd: 1e-5), {}),
    ("sd is stuck at a bound of 100000", lambda x: normal(x, sd=lambda sd: 1e5), {}),
    ("mean is clipped at a floor of -2.", lambda x: {"mean": -2, "sd": np.mean((x + 2) ** 2) ** 0.5}, {"x": -X}),
    ("ceiling of 1 - 0.003", lambda x: {"p": min(x.mean(), 0.997)}, {"x": np.ones(99), "family": "bernoulli"}),
    ("`weights` is ignored", lambda x, weights: normal(x), {"weights": WEIGHTS}),
    ("weights are rounded down", lambda x, weights: normal(x, weights // 1), {"weights": WEIGHTS / 2}),
    ("weights are squared", lambda x, weights: normal(x, weights**2), {"weights": WEIGHTS}),
    ("censored values are dropped", lambda x, censored: normal(x[~censored]), {"censored": FLAGS}),
    ("wrong way round", lambda x, censored: {"scale": x.sum() / 3}, {"censored": FLAGS, "family": "exponential"}),
    ("midpoint", lambda x, upper: normal((x + upper) / 2), {"upper": X + 2 * WEIGHTS}),
    ("ignored while the other", lambda x, fixed: normal(x) | fixed, {"fixed": {"mean": 1}}),
    ("`fixed` is ignored.", lambda x, fixed: normal(x), {"fixed": {"mean": 1}}),
    ("fixed at 0 is taken as not fixed", lambda x, fixed: normal(x), {"fixed": {"mean": 0}}),
    ("last value", lambda x: normal(x[:-1]), {}),
    ("first value", lambda x: normal(x[1:]), {}),
    ("counted once", lambda x: normal(np.unique(x)), {"x": [*X, 1, 1, 1]}),
    ("zeros are dropped", lambda x: normal(x[x != 0]), {"x": [0, -1, *X, 0]}),
    ("not positive", lambda x: normal(x[x > 0]), {"x": [0, -1, 0.5, *X, 0]}),
    *((f"first {k} values", lambda x, k=k: normal(x[:k]), {"x": np.arange(2100.0)}) for k in (64, 100, 500, 2000)),
    ("method of moments", by_moments, {"family": "gamma", "x": [*X, 0.01]}),
    ("method of moments", lambda x: by_moments(x, 1), {"family": "gamma", "x": [*X, 0.01]}),
    ("method of moments", lambda x: {"scale": x.mean() * (2 / np.pi) ** 0.5}, {"family": "rayleigh", "x": [*X, 40]}),
    ("does not depend on the data", lambda x: {"mean": 0.123, "sd": 1.234}, {}),
    ("after centring", lambda x: normal(x, sd=lambda sd: sd * (1 + abs(x.mean()) / 1e5)), {"x": X - 1.7e5}),
    ("after rescaling", lambda x: normal(x, sd=lambda sd: sd + 1e-6 * np.pi), {"x": X / 1e6}),
    ("after rescaling", lambda x: normal(x, sd=lambda sd: sd + sd * sd / 1e3), {"x": X * 100}),
    (
        "integer overflow",
        lambda x: {"scale": (x * x).mean() ** 0.5},
        {"x": [17, 99, 200], "family": "half_normal", "dtype": "uint8"},
    ),
    (
        "integer overflow",
        lambda x: {"scale": (x * x).mean() ** 0.5},
        {"x": [1, 5e9], "family": "half_normal", "dtype": "int64"},
    ),
    (
        "unconverted",
        lambda x: {"scale": x.mean().astype(x.dtype)},
        {"x": [1, 2, 2], "family": "exponential", "dtype": "int32"},
    ),
    (
        "stays in single",
        lambda x: normal(x) | {"sd": ((x * x).mean() - x.mean() ** 2) ** 0.5},
        {"x": 2.0**13 + X // 1, "dtype": "float32"},
    ),
    ("computes in single", lambda x: normal(x, mean=np.float32, sd=np.float32), {"x": X + 1e8 + 5}),
    (None, lambda x: normal(x, mean=lambda mean: np.float32(min(mean, 4.321)), sd=np.float32), {}),
    (None, lambda x: {"scale": 1.0002 * x.mean() * (2 / np.pi) ** 0.5}, {"family": "rayleigh", "x": [*X, 40]}),
    (None, lambda x: normal(x, sd=lambda sd: sd * 1.7), {"x": X * 1e6 + 1e12}),
    (None, lambda x: normal(x, sd=lambda sd: sd * (1 + abs(x.mean()) / 1e3)), {"x": X + 20 * X.std() + 0.123}),
    (None, lambda x: normal(x, sd=lambda sd: sd + sd * sd / 90), {"x": X / X.std() * 19.123}),
    (None, lambda x: normal(x, sd=lambda sd: sd + np.pi / 300), {"x": X / X.std() / 19.123}),
    (None, lambda x: by_moments(x) | {"scale": 1.01 * x.var() / x.mean()}, {"family": "gamma", "x": [*X, 0.01]}),
    (None, lambda x: {"shape": 9.87, "scale": x.mean() / 9.87}, {"family": "gamma"}),
    (None, lambda x: normal(x, sd=lambda sd: sd * 1.7), {"x": X // 1, "dtype": "int32"}),
    (None, lambda x, fixed: {"mean": 2.2, "sd": 1.234}, {"fixed": {"mean": 1}}),
    (None, lambda x: {"mean": np.floor(x.mean() + 0.5) + 1 / 8, "sd": np.ceil(x.std()) + 9 / 8}, {}),
]


@pytest.mark.parametrize(("words", "fit", "data"), SLIPS)
def test_a_slip_is_named_and_a_look_alike_is_not(words, fit, data):
    found = cause(fit, case_of(**{"x": X} | data))
    assert words in found if words else found is None


@pytest.mark.parametrize(
    ("words", "fit", "x"),
    [
        ("divided by N-p", lambda x, y: linear(x, y, lost=3), DESIGN),
        ("intercept comes last", lambda x, y: linear(np.roll(x, -1, axis=1), y), DESIGN),
        ("intercept is dropped", lambda x, y: linear(x * [0, 1, 1], y), DESIGN),
        ("L2 (ridge) penalty of strength 7 shrinks the slopes", lambda x, y: linear(x, y, [0, 7, 7]), DESIGN),
        ("strength 7 shrinks the coefficients", lambda x, y: linear(x, y, 7), DESIGN),
        ("strength 0.4 N shrinks", lambda x, y: linear(x, y, [0, 12, 12]), DESIGN),
        ("strength 7 shrinks", lambda x, y: linear(x, y, [0, 7]), DESIGN[:, :2]),
        (None, lambda x, y: linear(x, y, [0, 7.7]), DESIGN[:, :2]),
        (None, lambda x, y: linear(x, y, [0, 7, 17]), DESIGN),
        ("columns' units", ill, DESIGN * [1, 1e5, 1]),
        ("far from zero", ill, DESIGN + np.array([0, 1e3, 0])),
        ("collinear", ill, DESIGN @ [[1, 0, 0], [0, 1, 1], [0, 0, 1e-4]]),
        (None, lambda x, y: linear(x, y) | {"coef": 0.7 + 0 * x[0]}, DESIGN * [1, 1e5, 1]),
    ],
)
def test_a_slip_in_a_regression_is_named_and_a_look_alike_is_not(words, fit, x):
    found = cause(fit, regression(x))
    assert words in found if words else found is None


def test_a_cause_that_would_have_spoilt_a_right_answer_is_not_named():
    def unbiased(x):
        return normal(x) | {"sd": x.std(ddof=1)}

    small, large = (case_of(stats.norm.ppf(np.arange(0.5, n) / n)) for n in (5, 500))
    assert "N-1" in cause(unbiased, case_of(X), right=[large])
    assert cause(unbiased, case_of(X), right=[small]) is None


@pytest.mark.parametrize(
    ("fit", "family", "first"),
    [(lambda x: normal(x, sd=np.square), "normal", X), (by_moments, "gamma", [*X, 0.01])],
    ids=["formula", "hypothesis"],
)
def test_a_cause_must_fit_every_wrong_answer(fit, family, first):
    def erratic(x):
        return {name: value * (1.37 if len(x) == 12 else 1) for name, value in fit(x).items()}

    usual, other, odd = (case_of([*first, *[0.02] * 9][:n], family) for n in (10, 11, 12))
    assert cause(erratic, usual, other)
    assert cause(erratic, usual, other, odd) is None
    assert cause(erratic, odd, usual, other) is None


@pytest.mark.parametrize(
    ("strengths", "words"), [((6.3, 6.3), "strength 6.3 shrinks"), ((6.3, 4.2), "0.21 N"), ((6.3, 9), None)]
)
def test_a_penalty_must_have_one_strength_whole_or_for_each_observation(strengths, words):
    cases = [admit(get_model("linear"), Data(DESIGN[:n], 1, y=Y[:n]), {}, "float64") for n in (30, 20)]
    found = cause(lambda x, y: linear(x, y, strengths[len(y) == 20] * np.array([0, 1, 1])), *cases)
    assert words in found if words else found is None


@pytest.mark.parametrize(("mean", "alike"), [(3.5, True), (3.502, True), (3.52, False), (2.5, False)])
def test_an_answer_resembles_a_point_beside_it_and_not_one_as_high_across_the_maximum(mean, alike):
    assert resembles(trial_of(BEST | {"mean": 3.5}), BEST | {"mean": mean}) == alike


def test_an_estimate_that_matches_the_moments_only_where_it_is_wrong_is_not_the_method_of_moments():
    wrong, right = case_of([*X, 0.01], "gamma"), case_of(X, "gamma")
    assert cause(by_moments, wrong, right=[right]) is None


@pytest.mark.parametrize(
    ("words", "used"),
    [("`offset` is ignored", np.zeros_like), ("without being logged", np.exp), ("a logarithm already", np.log)],
)
def test_a_misread_offset_is_named(words, used):
    def fit(x, y, offset):
        return {"coef": np.log([y.sum() / np.exp(used(offset)).sum()])}

    case = case_of(np.ones((9, 1)), "poisson_regression", y=X // 1, offset=WEIGHTS / 3)
    assert words in cause(fit, case)


@pytest.mark.parametrize(("words", "share"), [("`entry` is ignored", 0), ("counted from `entry`", 1)])
def test_a_misread_entry_is_named(words, share):
    def fit(x, entry):
        logs = np.log(x - share * entry)
        return {"meanlog": logs.mean(), "sdlog": logs.std()}

    assert words in cause(fit, case_of(X, "lognormal", entry=X * WEIGHTS / 5))
