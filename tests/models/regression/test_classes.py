import numpy as np
import pytest
from r_fits import in_r, published, served
from scipy import special, stats

import mlecheck
from mlecheck.cases.case import admit
from mlecheck.core.coordinates import Coordinates
from mlecheck.errors import NoMaximum, UsageError
from mlecheck.models.registry import get_model
from mlecheck.numerics.derivatives import expand
from mlecheck.reference.gap import prove

MODELS = ["multinomial_logit", "ordered_logit", "ordered_probit"]
each_model = pytest.mark.parametrize("name", MODELS)


def sample(name, n=120, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal([0, 3], 1, (n, 2))
    y = np.digitize(x[:, 0] + rng.logistic(size=n), [-1, 0.3, 1.5])
    columns = {"y": y, "weights": rng.integers(1, 4, n)}
    if name == "multinomial_logit":
        return columns | {"x": np.c_[np.ones(n), x]}
    return columns | {"x": x, "offset": rng.normal(0, 0.3, n)}


def test_published_fits_are_matched(shared):
    entries = published(shared, *MODELS)
    assert len(entries) == 2
    for entry in entries:
        fit = mlecheck.fit(entry["model"], **entry["data"])
        assert fit.loglik == pytest.approx(entry["loglik"], abs=1e-6)
        for name, values in entry["params"].items():
            np.testing.assert_allclose(fit.params[name], values, atol=1e-6)


def test_estimates_and_standard_errors_agree_with_polr_and_multinom(rscript):
    theirs = in_r(
        rscript,
        """m <- nnet::multinom(factor(y) ~ x, weights = weights, trace = FALSE, reltol = 1e-14, Hess = TRUE);
           polr <- function(method) {
             f <- MASS::polr(factor(y) ~ x + offset(offset), weights = weights, method = method, Hess = TRUE,
                             control = list(reltol = 1e-14));
             list(values = c(coef(f), f$zeta), errors = sqrt(diag(vcov(f))))
           };
           list(multinomial_logit = list(values = c(coef(m)), errors = c(summary(m)$standard.errors)),
                ordered_logit = polr("logistic"), ordered_probit = polr("probit"))""",
        **sample("ordered_logit"),
    )
    for name in MODELS:
        fit = mlecheck.fit(name, **sample(name))
        for ours, key in ((fit.params, "values"), (fit.stderr, "errors")):
            np.testing.assert_allclose(np.concatenate([*map(np.ravel, ours.values())]), theirs[name][key], rtol=1e-4)


@each_model
def test_the_likelihood_is_the_textbook_one_in_a_batch_and_at_fifty_digits(name, quiet):
    columns = sample(name, 30)
    fit, (x, y) = mlecheck.fit(name, **columns), (columns["x"], columns["y"])
    points = [{key: value * factor for key, value in fit.params.items()} for factor in (1.0, 0.3)]

    def textbook(coef, cuts=None):
        if cuts is None:
            shares = special.softmax(np.c_[np.zeros(30), x @ coef], axis=1)
        else:
            law = stats.norm if "probit" in name else stats.logistic
            shares = np.diff(law.cdf(np.r_[-np.inf, cuts, np.inf] - (x @ coef + columns["offset"])[:, None]))
        return columns["weights"] @ np.log(shares[np.arange(30), y])

    expected = [textbook(**point) for point in points]
    batch = {key: np.array([point[key] for point in points]) for key in fit.params}
    assert fit.model.loglik(fit.data, batch) == pytest.approx(expected, rel=1e-12)
    proof = prove(fit.model, fit.data, *points)
    assert (proof.method, [proof.returned, proof.better]) == ("at 50 digits", pytest.approx(expected, rel=1e-12))


def test_a_class_far_in_either_tail_keeps_a_finite_likelihood(quiet):
    model = get_model("ordered_probit")
    data = model.read({"x": [[60.0], [-60.0], [0.0]], "y": [1, 1, 2]})
    expected = 2 * stats.norm.logcdf(-59) + stats.norm.logsf(1)
    assert model.loglik(data, {"coef": np.ones(1), "cuts": np.array([-1.0, 1.0])}) == pytest.approx(expected)


@each_model
def test_exact_derivatives_match_differences_away_from_the_maximum(name, quiet):
    fit = mlecheck.fit(name, **sample(name))
    coordinates = Coordinates(fit.model, fit.data, {key: 1.4 * value for key, value in fit.params.items()})
    exact, rough = coordinates.expand(), expand(coordinates.loglik, coordinates.size, fit.data.count)
    assert coordinates.exact
    np.testing.assert_allclose(exact.gradient, rough.gradient, atol=1e-6)
    np.testing.assert_allclose(exact.hessian, rough.hessian, atol=1e-3)


def test_a_column_far_from_zero_leaves_the_errors_of_the_slopes_alone():
    columns = sample("ordered_logit")
    near, far = (mlecheck.fit("ordered_logit", **columns | {"x": columns["x"] + [0, shift]}) for shift in (0, 1e9))
    assert far.stderr["coef"] == pytest.approx(near.stderr["coef"], rel=1e-4)


@pytest.mark.parametrize("held", ["coef", "cuts"])
def test_fixing_one_parameter_at_its_estimate_gives_the_other(held):
    columns = sample("ordered_probit")
    free = mlecheck.fit("ordered_probit", **columns).params
    for name, value in mlecheck.fit("ordered_probit", **columns, fixed={held: free[held]}).params.items():
        assert value == pytest.approx(free[name], abs=1e-7)


@each_model
def test_a_class_that_is_absent_or_has_no_weight_leaves_no_maximum(name, quiet):
    columns, model = sample(name), get_model(name)
    y = columns["y"]
    with pytest.raises(NoMaximum, match="class 0 never occurs"):
        mlecheck.fit(name, **columns | {"y": y + 1})
    with pytest.raises(NoMaximum, match="two classes or more"):
        mlecheck.fit(name, **columns | {"y": 0 * y})
    weightless = columns | {"weights": 1.0 * (y != 3)}
    with pytest.raises(NoMaximum, match="class 3 has only rows of weight 0"):
        mlecheck.fit(name, **weightless)
    assert admit(model, model.read(weightless), {}) is None


@each_model
def test_fixed_values_for_another_number_of_classes_make_no_case(name, quiet):
    fit = mlecheck.fit(name, **sample(name))
    assert admit(fit.model, fit.data, fit.params)
    assert admit(fit.model, fit.data.take(fit.data.y < 3), fit.params) is None


@each_model
def test_a_separating_column_is_named(name):
    columns = sample(name)
    columns["x"] = np.c_[columns["x"], (columns["y"] == 3) & (np.arange(120) < 40)]
    with pytest.raises(NoMaximum, match=rf"coefficient of x\[:, {columns['x'].shape[1] - 1}\] runs"):
        mlecheck.fit(name, **columns)


@each_model
def test_a_batch_shares_its_number_of_classes(name):
    columns = sample(name)
    x, y = columns["x"], columns["y"]
    fits = mlecheck.fit_many(name, [x, x, x], [y, np.minimum(y, 2), y[::-1]])
    assert fits.found.tolist() == [True, False, True]
    assert fits.loglik[[0, 2]] == pytest.approx([mlecheck.fit(name, x, labels).loglik for labels in (y, y[::-1])])


def test_labels_that_are_measurements_are_refused_quickly():
    with pytest.raises(UsageError, match="numbered from 0"):
        mlecheck.fit("multinomial_logit", np.ones((1000, 3)), np.arange(1000))


def test_multinom_conforms_through_the_r_helper(rscript, seed):
    function = """function(x, y) {
        f <- nnet::multinom(factor(y) ~ x - 1, trace = FALSE, maxit = 1000);
        list(coef = t(rbind(coef(f))), loglik = -f$value)
    }"""
    options = {"regimes": "ordinary", "effort": "quick", "checks": "answers,maximum,loglik"}
    mlecheck.check(command=served(rscript, function), family="multinomial_logit", seed=seed, **options).assert_ok()
