import numpy as np
import pytest
from scipy import optimize, special
from sklearn.linear_model import ElasticNet, LogisticRegression

import mlecheck
from mlecheck import NoMaximum, UsageError
from mlecheck.core.data import Data
from mlecheck.models.penalised import Penalised
from mlecheck.models.registry import get_model
from mlecheck.reference.gap import prove

RNG = np.random.default_rng(0)
X = np.c_[np.ones(80), RNG.normal(size=(80, 6)) + RNG.normal(size=(80, 1)) + 2]
ETA = X @ [-1, 1, -0.5, 0, 0, 0.05, 0]
Y, FLAGS = ETA + RNG.normal(size=80), RNG.random(80) < special.expit(ETA)


def ridge(coef):
    return 0.5 * np.sum(coef[1:] ** 2)


def lasso(coef):
    return 4 * np.abs(coef[1:]).sum()


@pytest.mark.parametrize("y", [FLAGS, X[:, 1] > 2], ids=["ordinary", "separated"])
def test_ridge_logistic_regression_agrees_with_scikit_learn(y):
    theirs = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(X[:, 1:], y)
    found = mlecheck.fit("logit", X, y, penalty=ridge)
    assert found.params["coef"] == pytest.approx(np.append(theirs.intercept_, theirs.coef_), abs=1e-6)
    eta = X @ found.params["coef"]
    assert found.loglik == pytest.approx((y * eta - np.logaddexp(0, eta)).sum() - ridge(found.params["coef"]))


@pytest.mark.parametrize(("alpha", "share"), [(0.1, 1.0), (0.3, 0.5), (10.0, 1.0)])
def test_the_elastic_net_has_exact_zeros_where_scikit_learn_does(alpha, share):
    def penalty(coef, n):
        return n * alpha * (share * np.abs(coef[1:]).sum() + (1 - share) * ridge(coef))

    theirs = ElasticNet(alpha, l1_ratio=share, tol=1e-14, max_iter=10**5).fit(X[:, 1:], Y)
    coef = mlecheck.fit("linear", X, Y, penalty=penalty, fixed={"sd": 1}).params["coef"]
    assert coef == pytest.approx(np.append(theirs.intercept_, theirs.coef_), abs=1e-7)
    assert list(coef[1:] == 0) == list(theirs.coef_ == 0)
    assert (coef == 0).any()


def test_a_lasso_that_depends_on_the_scale_meets_its_optimality_conditions():
    coef, sd = mlecheck.fit("linear", X, Y, penalty=lambda coef, sd: 2 * lasso(coef) / sd).params.values()
    errors, active = Y - X @ coef, coef[1:] != 0
    scores = errors @ X[:, 1:] / sd
    assert scores[active] == pytest.approx(8 * np.sign(coef[1:][active]), abs=1e-3)  # Worth 1e-8 nats.
    assert np.abs(scores[~active]).max() < 8
    assert errors @ errors / sd**2 + 2 * lasso(coef) / sd == pytest.approx(80)


@pytest.mark.parametrize("strength", [3, 300])
def test_a_lasso_on_one_mean_is_soft_thresholding(strength):
    found = mlecheck.fit("normal", Y + 2, penalty=lambda mean: strength * abs(mean), fixed={"sd": 1})
    assert found.params["mean"] == pytest.approx(max(Y.mean() + 2 - strength / 80, 0), abs=1e-9)


def test_a_kink_away_from_zero_is_found_too():
    def fused(coef):
        return 50 * abs(coef[1] - coef[2])

    found = mlecheck.fit("linear", X[:, :3], Y, penalty=fused, fixed={"sd": 2})
    squares = np.linalg.lstsq(np.c_[X[:, 0], X[:, 1] + X[:, 2]], Y)[1][0]
    assert found.loglik == pytest.approx(-squares / 8 - 40 * np.log(8 * np.pi), abs=1e-4)


def test_a_conjugate_prior_gives_its_posterior_mode_for_each_data_set_of_a_batch():
    counts = np.array([[0, 0, 0, 0], [1, 5, 2, 0]])
    (name,) = get_model("poisson").parameters
    fits = mlecheck.fit_many("poisson", counts, penalty=lambda **params: 3 * params[name] - 2 * np.log(params[name]))
    assert fits.params[name] == pytest.approx((counts.sum(axis=1) + 2) / 7)
    assert fits.loglik == pytest.approx([fits[0].loglik, fits[1].loglik])


def test_ridge_regression_needs_neither_independent_columns_nor_more_rows_than_columns():
    for x, y in [(np.c_[X, X[:, 1]], Y), (X[:5], Y[:5])]:
        expected = np.linalg.solve(x.T @ x + np.diag(np.arange(x.shape[1]) > 0), x.T @ y)
        found = mlecheck.fit("linear", x, y, penalty=ridge, fixed={"sd": 1})
        assert found.params["coef"] == pytest.approx(expected, abs=1e-6)


def test_an_intercept_that_the_penalty_leaves_free_can_still_run_away():
    with pytest.raises(NoMaximum, match="leaves free"):
        mlecheck.fit("logit", X, np.ones(80), penalty=ridge)


def test_a_penalised_fit_claims_no_errors_and_no_aic():
    found = mlecheck.fit("logit", X, FLAGS, penalty=ridge)
    assert np.isnan([*found.stderr["coef"], found.aic]).all()
    with pytest.raises(UsageError, match="no profile intervals"):
        found.interval(method="profile")


@pytest.mark.parametrize(
    ("penalty", "precise"), [(ridge, True), (lasso, True), (lambda coef: optimize.rosen(np.float64(coef)), False)]
)
@pytest.mark.usefixtures("quiet")
def test_a_gap_is_proved_at_fifty_digits_where_the_penalty_can_run_so(penalty, precise):
    logit, data = get_model("logit"), Data(X, 1, y=FLAGS * 1.0)
    low, high = {"coef": np.full(7, 0.7)}, {"coef": np.full(7, 0.01)}
    proof = prove(Penalised(logit, penalty), data, low, high)
    assert proof.gap == pytest.approx(
        logit.loglik(data, high) - penalty(**high) - logit.loglik(data, low) + penalty(**low)
    )
    assert not precise or proof.method == "at 50 digits"


@pytest.mark.parametrize(
    ("penalty", "words"),
    [
        (0.5, "must be a function of some of coef, n"),
        (lambda beta: 0, "missing a required argument: 'beta'"),
        (lambda coef: coef**2, "must return one number"),
        (lambda coef: coef @ np.ones(3), "raised ValueError"),
        (lambda coef: coef[99], "raised IndexError"),
    ],
)
def test_a_faulty_penalty_is_named(penalty, words):
    with pytest.raises(UsageError, match=words):
        mlecheck.fit("logit", X, FLAGS, penalty=penalty)
