import json

import numpy as np
import pytest
from r_fits import in_r, published
from scipy import stats

import mlecheck
from mlecheck.core.coordinates import Coordinates
from mlecheck.errors import NoMaximum, UsageError
from mlecheck.models.registry import get_model
from mlecheck.reference.gap import prove
from mlecheck.reference.uncertainty import covariance_roots, standard_errors

MODELS = ["linear_mixed", "linear_mixed(reml)"]
each_model = pytest.mark.parametrize("name", MODELS)


def unbalanced(n=80, effects=2, seed=0):
    """Groups in no order, some with fewer rows than effects."""
    rng = np.random.default_rng(seed)
    groups = np.append(rng.integers(12, size=n - 3), [20, 21, 21])
    x = np.c_[np.ones(n), rng.normal(2, 1, (n, 2))]
    z = x[:, :effects]
    y = x @ [5, 1, -1] + np.vecdot(z, rng.normal(0, 1.5, (22, effects))[groups]) + rng.standard_normal(n)
    return {"x": x, "y": y, "groups": groups, "z": z}


def dense(name, x, y, groups, z, coef, group_cov, sd):
    covariance = (groups[:, None] == groups) * (z @ group_cov @ z.T) + sd**2 * np.eye(len(y))
    value = stats.multivariate_normal(x @ coef, covariance).logpdf(y)
    restriction = np.linalg.slogdet(x.T @ np.linalg.solve(covariance, x) / (2 * np.pi))[1] / 2
    return value - restriction if "reml" in name else value


def test_published_fits_are_matched(shared):
    entries = published(shared, *MODELS)
    assert len(entries) == 3
    for entry in entries:
        fit = mlecheck.fit(entry["model"], **entry["data"])
        assert fit.loglik == pytest.approx(entry["loglik"], abs=1e-6)
        for name, values in entry["params"].items():
            np.testing.assert_allclose(fit.params[name], values, rtol=1e-5)


def test_the_reported_fit_with_zeroed_coefficients_is_convicted(shared):
    (entry,) = [one for one in json.loads((shared / "reported-fits.json").read_text()) if one["model"] in MODELS]
    columns = entry["data"]
    verdict = mlecheck.verify(entry["model"], columns.pop("x"), entry["returned"], **columns)
    assert not verdict.ok
    assert verdict.gap >= entry["gap"] - 1e-6


@each_model
def test_the_likelihood_is_that_of_the_full_covariance_in_a_batch_and_at_fifty_digits(name, quiet):
    model, columns = get_model(name), unbalanced(30, effects=3)
    covs = [np.eye(3) + 0.5, np.outer([1, 2, -1], [1, 2, -1]) * 1.0, np.zeros((3, 3))]
    points = [{"coef": np.array([4.0, k, -1]), "group_cov": cov, "sd": 0.5 + k} for k, cov in enumerate(covs)]
    data, expected = model.read(columns), [dense(name, **columns, **point) for point in points]
    batch = {key: np.array([point[key] for point in points]) for key in points[0]}
    assert model.loglik(data, batch) == pytest.approx(expected, rel=1e-11)
    proof = prove(model, data, *points[1:])
    assert (proof.method, [proof.returned, proof.better]) == ("at 50 digits", pytest.approx(expected[1:], rel=1e-11))


def test_estimates_and_errors_agree_with_nlme(rscript, quiet):
    columns = unbalanced()
    theirs = in_r(
        rscript,
        """d <- data.frame(y, a = x[, 2], b = x[, 3], groups);
           sapply(c("ML", "REML"), simplify = FALSE, function(method) {
             f <- nlme::lme(y ~ a + b, d, ~ a | groups, method = method);
             list(coef = nlme::fixef(f), loglik = f$logLik, errors = sqrt(diag(vcov(f))))
           })""",
        **columns,
    )
    for name, expected in zip(MODELS, theirs.values(), strict=True):
        fit = mlecheck.fit(name, **columns)
        assert fit.loglik == pytest.approx(expected["loglik"][0], abs=1e-6)
        assert fit.params["coef"] == pytest.approx(expected["coef"], rel=1e-4)
        _, information = next(fit.model.other_informations(fit.data, fit.params, fit.params.keys()))
        roots = covariance_roots(Coordinates(fit.model, fit.data, fit.params), information)
        assert standard_errors(roots)["coef"] == pytest.approx(expected["errors"], rel=1e-3)


def test_the_sandwich_by_groups_is_that_of_liang_and_zeger(quiet):
    columns = unbalanced()
    fit, (x, y, groups, z) = mlecheck.fit("linear_mixed", **columns), columns.values()
    coef, group_cov, sd = fit.params.values()
    weighted = np.linalg.solve((groups[:, None] == groups) * (z @ group_cov @ z.T) + sd**2 * np.eye(80), x)
    scores = (np.unique(groups)[:, None] == groups) * (y - x @ coef) @ weighted
    expected = np.linalg.norm(np.linalg.solve(x.T @ weighted, scores.T), axis=1)
    _, (_, robust) = fit.model.other_informations(fit.data, fit.params, fit.params.keys())
    roots = covariance_roots(Coordinates(fit.model, fit.data, fit.params), robust)
    assert standard_errors(roots)["coef"] == pytest.approx(expected, rel=1e-6)


def one_way(spread, count=8, size=5):
    """A balanced layout whose group means differ by `spread`, with its mean squares between and within."""
    errors = np.random.default_rng(0).standard_normal((count, size))
    y = errors - errors.mean(axis=1, keepdims=True) + spread * np.linspace(-1, 1, count)[:, None]
    columns = {"x": np.ones((y.size, 1)), "y": y.ravel(), "groups": np.arange(count).repeat(size)}
    return columns, size * y.mean(axis=1).var(ddof=1), errors.var(axis=1, ddof=1).mean()


@pytest.mark.parametrize("spread", [2, 1e6])
def test_reml_on_a_balanced_layout_gives_the_analysis_of_variance(spread):
    columns, between, within = one_way(spread)
    fit = mlecheck.fit("linear_mixed(reml)", **columns)
    assert fit.params["sd"] ** 2 == pytest.approx(within, rel=1e-5)
    assert fit.params["group_cov"][0, 0] == pytest.approx((between - within) / 5, rel=1e-5)
    assert fit.stderr["group_cov"][0, 0] == pytest.approx(
        np.sqrt(2 * between**2 / 7 + 2 * within**2 / 32) / 5, rel=1e-3
    )


@each_model
def test_a_group_variance_of_zero_is_exact_has_no_error_and_is_right(name):
    columns = one_way(0.05)[0]
    fit = mlecheck.fit(name, **columns)
    assert fit.params["group_cov"].tolist() == [[0]]
    assert np.isnan(fit.stderr["group_cov"]).all()
    assert np.isfinite(fit.stderr["coef"]).all()
    answer = {"coef": 0.0, "group_cov": 0, "var": columns["y"].var(ddof=1 if "reml" in name else 0)}
    assert mlecheck.verify(name, columns.pop("x"), answer, **columns).ok


def test_the_higher_of_two_peaks_is_found(quiet):
    # Two large groups agree, which makes a peak at 0. A few groups of one lie far out, which makes another.
    rng, model, found = np.random.default_rng(0), get_model("linear_mixed"), set()
    errors, groups = stats.zscore(rng.standard_normal(50)), np.r_[np.repeat([0, 1], 50), 2, 3]
    for far in (2.5, 3.0, 3.5, 4.5):
        columns = {"x": np.ones((102, 1)), "y": np.r_[errors, errors, far, -far], "groups": groups}
        grid = np.meshgrid(np.append(0, np.geomspace(0.01, 30, 60)), np.linspace(0.95, 1.25, 60))
        points = {"coef": np.zeros(1), "group_cov": grid[0][..., None, None], "sd": grid[1]}
        profile = model.loglik(model.read(columns), points).max(axis=0)
        fit = mlecheck.fit(model, **columns)
        assert fit.loglik >= profile.max() - 1e-9
        if profile[0] > profile[1] and (np.diff(profile) > 0).any():
            found.add(bool(fit.params["group_cov"].any()))
    assert found == {False, True}


def test_a_singular_covariance_that_is_off_by_rounding_is_in_the_domain():
    kind = get_model("linear_mixed").parameters["group_cov"]
    assert kind.contains(kind.tidy(np.array([[4.0, 6.000001], [6.000001, 9]])))
    for outside in ([[4.0, 6.1], [6.1, 9]], [[0.0, 0.1], [0.1, 9]], [[-1e-3]], [[1.0, 0], [0.5, 1]], [[np.nan]]):
        assert not kind.contains(kind.tidy(np.array(outside)))


@each_model
@pytest.mark.parametrize("held", [["coef"], ["sd"], ["group_cov"], ["group_cov", "sd"]])
def test_fixing_parameters_at_their_estimates_gives_the_others(name, held):
    columns = unbalanced()
    free = mlecheck.fit(name, **columns).params
    for key, value in mlecheck.fit(name, **columns, fixed={key: free[key] for key in held}).params.items():
        np.testing.assert_allclose(value, free[key], rtol=1e-5)


def test_data_that_cannot_tell_the_variances_apart_has_no_maximum():
    columns = unbalanced(effects=1)
    with pytest.raises(NoMaximum, match="must not fit y exactly"):
        mlecheck.fit("linear_mixed", **columns | {"groups": np.arange(80)})
    with pytest.raises(NoMaximum, match="span"):
        mlecheck.fit("linear_mixed(reml)", **columns | {"groups": np.zeros(80)})
    with pytest.raises(UsageError, match="z has 21 columns"):
        mlecheck.fit("linear_mixed", **columns | {"z": np.ones((80, 21))})


@pytest.mark.parametrize("container", [np.array, list])
def test_labels_too_long_for_a_float_stay_apart(container):
    rng = np.random.default_rng(0)
    groups = rng.integers(30, size=300)
    x = np.c_[np.ones(300), rng.normal(size=300)]
    y = x @ [2, 0.5] + rng.normal(0, 2, 30)[groups] + rng.normal(size=300)
    long = mlecheck.fit("linear_mixed", x, y, groups=container((2 * 10**17 + groups).tolist()))
    assert long.loglik == pytest.approx(mlecheck.fit("linear_mixed", x, y, groups=groups).loglik, abs=1e-9)
