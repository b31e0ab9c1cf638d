import numpy as np
import pytest
from scipy import optimize, special, stats

import mlecheck
from mlecheck import NoMaximum, UsageError

RNG = np.random.default_rng(0)
X = np.c_[np.ones(120), RNG.normal(size=(120, 3)) * [1, 100, 0.01] + [5, 0, 0]]
ETA = X @ [-4, 0.8, 0.005, 0]
Y, FLAGS = ETA + RNG.normal(size=120), RNG.random(120) < special.expit(ETA)


@pytest.mark.parametrize(("name", "y"), [("linear", Y), ("logit", FLAGS)])
def test_a_coefficient_fixed_at_zero_gives_the_fit_without_its_column(name, y):
    held, dropped = mlecheck.fit(name, X, y, fixed={"coef": {2: 0.0}}), mlecheck.fit(name, X[:, [0, 1, 3]], y)
    assert held.params["coef"] == pytest.approx(np.insert(dropped.params["coef"], 2, 0), rel=1e-6, abs=0)
    assert held.stderr["coef"] == pytest.approx(np.insert(dropped.stderr["coef"], 2, 0), rel=1e-4, abs=0)
    assert held.aic == pytest.approx(dropped.aic)
    for ours, theirs in zip(*(one.interval(method="profile")["coef"] for one in (held, dropped)), strict=True):
        assert ours == pytest.approx(np.insert(theirs, 2, 0), rel=1e-3)


def test_each_data_set_of_a_batch_is_least_squares_on_what_the_fixed_entry_leaves():
    fits = mlecheck.fit_many("linear", [X, X], [Y, -Y], fixed={"coef": {-1: 7.0}})
    for coef, y in zip(fits.params["coef"], (Y, -Y), strict=True):
        assert coef == pytest.approx([*np.linalg.lstsq(X[:, :3], y - 7 * X[:, 3])[0], 7], rel=1e-6)


def test_the_other_shares_of_a_simplex_divide_what_is_left():
    x = np.repeat([0, 1, 2], [5, 10, 30])
    (name,) = mlecheck.fit("categorical", x).params
    assert mlecheck.fit("categorical", x, fixed={name: {2: 0.4}}).params[name] == pytest.approx([0.2, 0.4, 0.4])


def test_one_entry_of_a_normal_mean_moves_the_other_along_their_regression():
    x = np.c_[X[:, 1], Y]
    found, cov = mlecheck.fit("mvnormal", x, fixed={"mean": {0: 4.0}}), np.cov(x.T)
    assert found.params["mean"] == pytest.approx([4, Y.mean() + cov[0, 1] / cov[0, 0] * (4 - x[:, 0].mean())])


def test_a_fixed_cut_point_keeps_the_others_in_order():
    y, x = np.digitize(Y, [-1, 0, 1]), X[:, 1:2]

    def cost(free):
        cuts = np.r_[-np.inf, 9 - np.exp(free[1]), 9, 9 + np.exp(free[2]), np.inf]
        return -np.log(
            stats.logistic.cdf(cuts[y + 1] - x @ free[:1]) - stats.logistic.cdf(cuts[y] - x @ free[:1])
        ).sum()

    found = mlecheck.fit("ordered_logit", x, y, fixed={"cuts": {1: 9.0}})
    assert found.loglik == pytest.approx(-optimize.minimize(cost, [1.5, 0, 0]).fun, abs=1e-6)


def test_separation_matters_only_in_the_free_coefficients():
    y = X[:, 2] > 0
    assert mlecheck.fit("logit", X, y, fixed={"coef": {2: 0.01}}).params["coef"][2] == 0.01
    with pytest.raises(NoMaximum):
        mlecheck.fit("logit", X, y, fixed={"coef": {3: 0.0}})


@pytest.mark.parametrize(
    ("fixed", "words"),
    [
        ({"coef": {4: 0.0}}, "no entry 4"),
        ({"coef": {"age": 0.0}}, "no entry 'age'"),
        ({"coef": {3: 0.0, -1: 1.0}}, "fixed once"),
        ({"coef": {1: np.inf}}, "cannot be fixed"),
        ({"sd": {0: 1.0}}, "only as a whole"),
    ],
)
def test_an_entry_that_cannot_be_fixed_is_named(fixed, words):
    with pytest.raises(UsageError, match=words):
        mlecheck.fit("linear", X, Y, fixed=fixed)


def test_verify_holds_an_answer_to_the_fixed_entry():
    fixed = {"coef": {2: 0.0}}
    assert mlecheck.verify("linear", X, mlecheck.fit("linear", X, Y, fixed=fixed).params, Y, fixed=fixed).ok
    assert not mlecheck.verify("linear", X, mlecheck.fit("linear", X, Y).params, Y, fixed=fixed).ok
