"""Standard errors, covariances and intervals."""

import itertools

import numpy as np
import pytest
import textbook
from catalogue import draw, each, flat
from scipy import optimize, stats
from statsmodels.tools.numdiff import approx_hess
from surfaces import point, surface

import mlecheck
from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Interval
from mlecheck.models.registry import get_model
from mlecheck.reference.uncertainty import covariance_roots, pinned_end_points, standard_errors

X = np.array([0.7, 1.1, 1.9, 2.4, 3.0, 4.6, 8.2])
Z = 1.959963984540054


def scalars(family):
    return not any(kind.ndim for kind in family.parameters.values())


@each(lambda family: scalars(family) and not family.kinks)
def test_covariance_is_the_inverse_of_the_textbook_densitys_hessian(family):
    x = draw(family, 60)
    values, counts = np.unique(x, return_counts=True)
    best, mp = mlecheck.fit(family, x), textbook.mp
    density, size = textbook.DENSITIES[family.name], len(best.params)

    def loglik(*point):
        return mp.fdot(counts.tolist(), [density(mp.mpf(value), *point) for value in values.tolist()])

    information = np.empty((size, size))
    with mp.workdps(15):
        for i, j in itertools.combinations_with_replacement(range(size), 2):
            orders = np.bincount([i, j], minlength=size).tolist()
            information[i, j] = information[j, i] = -mp.diff(loglik, list(best.params.values()), orders)
    wanted = np.linalg.inv(information)
    errors = np.sqrt(np.diag(wanted))
    np.testing.assert_allclose(flat(best.stderr), errors, rtol=1e-4)
    np.testing.assert_allclose(best.vcov / np.outer(errors, errors), wanted / np.outer(errors, errors), atol=2e-4)


def test_multivariate_normal_covariance_is_wisharts_in_lower_triangle_order():
    best = mlecheck.fit("mvnormal", np.random.default_rng(0).normal(size=(30, 3)) @ [[1, 2, 0], [0, 1, 1], [0, 0, 3]])
    s, (i, j) = best.params["cov"], np.tril_indices(3)
    wanted = np.zeros((9, 9))
    wanted[:3, :3], wanted[3:, 3:] = s, s[i][:, i] * s[j][:, j] + s[i][:, j] * s[j][:, i]
    np.testing.assert_allclose(best.vcov, wanted / 30, atol=1e-9)
    np.testing.assert_allclose(best.stderr["cov"], np.sqrt((s * s + np.outer(np.diag(s), np.diag(s))) / 30))
    assert best.aic == pytest.approx(18 - 2 * best.loglik)


def test_categorical_covariance_is_the_multinomials():
    p = np.array([0.2, 0.0, 0.5, 0.3])
    best = mlecheck.fit("categorical", [0, 2, 3], weights=[4, 10, 6])
    np.testing.assert_allclose(best.vcov, (np.diag(p) - np.outer(p, p)) / 20, atol=1e-12)


def test_censored_exponential_error_counts_only_the_events():
    best = mlecheck.fit("exponential", X, censored=X > 2.5)
    assert best.stderr["scale"] == pytest.approx(X.sum() / 4 / 2, rel=1e-6)


def test_error_survives_an_offset_of_a_billion_scales():
    assert flat(mlecheck.fit("logistic", X + 1e9).stderr) == pytest.approx(
        flat(mlecheck.fit("logistic", X).stderr), 1e-3
    )


def test_fixed_parameter_has_no_error_and_costs_nothing_in_the_aic():
    best = mlecheck.fit("normal", X, fixed={"mean": 0})
    np.testing.assert_allclose(best.vcov, [[0, 0], [0, np.mean(X**2) / 14]])
    assert best.aic == pytest.approx(2 - 2 * stats.norm.logpdf(X, 0, np.mean(X**2) ** 0.5).sum())
    assert best.interval()["mean"] == best.interval(method="profile")["mean"] == (0, 0)
    assert mlecheck.fit("normal", X, fixed={"mean": 0, "sd": 1}).stderr == {"mean": 0, "sd": 0}


def test_parameter_on_an_edge_or_an_end_point_has_no_error():
    assert np.isnan(mlecheck.fit("bernoulli", [1, 1]).stderr["p"])
    np.testing.assert_allclose(flat(mlecheck.fit("negative_binomial", [2, 3, 4]).stderr), [1, np.nan], rtol=1e-6)
    pareto = mlecheck.fit("pareto", X)
    np.testing.assert_allclose(flat(pareto.stderr), [pareto.params["shape"] / 7**0.5, np.nan], rtol=1e-6)


def test_laplace_errors_come_from_the_expected_information_or_the_scores():
    best = mlecheck.fit("laplace", X)
    assert flat(best.stderr) == pytest.approx([best.params["scale"] / 7**0.5] * 2)
    x = np.random.default_rng(0).laplace(0, 2, 4000)
    # Censored 4 scales out, the data has lost 1% of its information on loc, and 25% at most on scale.
    errors = mlecheck.fit("laplace", np.minimum(x, 8), censored=x > 8).stderr
    assert flat(errors) == pytest.approx([2 / 4000**0.5] * 2, rel=0.06)


@pytest.mark.parametrize(("level", "z"), [(0.95, Z), (0.5, 0.6744897501960817)])
def test_wald_interval_is_the_estimate_and_so_many_errors(level, z):
    half = z * X.std() / 7**0.5
    assert mlecheck.fit("normal", X).interval(level)["mean"] == pytest.approx((X.mean() - half, X.mean() + half))


@each(lambda family: scalars(family) and not family.end_points)
def test_likelihood_at_each_end_of_a_profile_interval_is_half_a_chi_square_down(family):
    x = draw(family, 150)
    best = mlecheck.fit(family, x)
    for name, ends in best.interval(0.9, "profile").items():
        assert ends[0] < best.params[name] < ends[1]
        for end in ends:
            drop = 2 * (best.loglik - mlecheck.fit(family, x, fixed={name: end}).loglik)
            wanted = stats.chi2.ppf(0.9, 1)
            assert drop == pytest.approx(wanted, abs=1e-6) if family.parameters[name].interior(end) else drop < wanted


def test_profile_interval_exists_on_an_edge():
    heads, tails = (mlecheck.fit("bernoulli", [side] * 10).interval(method="profile")["p"] for side in (1, 0))
    assert heads == pytest.approx((np.exp(-Z * Z / 20), 1))
    assert tails == pytest.approx((0, 1 - np.exp(-Z * Z / 20)))
    low, high = mlecheck.fit("negative_binomial", [2, 3, 4]).interval(method="profile")["size"]
    drop = stats.poisson.logpmf([2, 3, 4], 3).sum() - stats.nbinom.logpmf([2, 3, 4], low, low / (low + 3)).sum()
    assert (drop, high) == pytest.approx((Z * Z / 2, np.inf))


def test_profile_interval_of_an_end_point_starts_at_the_data():
    found, room = mlecheck.fit("uniform", X).interval(method="profile"), 7.5 * np.exp(Z * Z / 14)
    assert flat(found) == pytest.approx([8.2 - room, 0.7, 8.2, 0.7 + room])


def test_profile_interval_that_reaches_the_end_of_the_regular_region_is_open():
    best = mlecheck.fit("gpd", [0.1, 0.4, 0.5, 1.1, 1.9, 4.6])
    assert best.interval(0.99, "profile")["xi"][0] == -np.inf


def test_profile_intervals_of_vectors_and_matrices_are_those_of_their_margins():
    x = np.column_stack([X, np.sin(np.arange(7))])
    found = mlecheck.fit("mvnormal", x).interval(method="profile")
    half = x.std(axis=0) * np.sqrt(np.expm1(Z * Z / 7))
    np.testing.assert_allclose(found["mean"], [x.mean(axis=0) - half, x.mean(axis=0) + half], rtol=1e-5)
    ratios = [optimize.brentq(lambda r: 7 * (np.log(r) + 1 / r - 1) - Z * Z, *span) for span in ((0.01, 1), (1, 99))]
    np.testing.assert_allclose([np.diag(end) for end in found["cov"]], np.outer(ratios, x.var(axis=0)), rtol=1e-5)
    held = mlecheck.fit("mvnormal", x, fixed={"mean": [1, 2]}).interval(method="profile")["mean"]
    assert np.array_equal(held, [[1, 2], [1, 2]])


def test_vector_on_its_edge_has_no_profile_interval():
    assert np.isnan(mlecheck.fit("categorical", [1, 1]).interval(method="profile")["p"]).all()


def test_fit_prints_as_text_and_as_a_notebook_table():
    best = mlecheck.fit("exponential", [1, 1, 1, 1])
    assert repr(best) == "Fit('exponential', params={'scale': 1.0}, loglik=-4.0)"
    assert best._repr_markdown_().splitlines()[2:] == ["| `scale` | 1 | 0.5 |", "", "Log-likelihood: -4.0000"]
    assert "| `p[1]` | 0.75 | 0.217 |" in mlecheck.fit("categorical", [0, 1, 1, 1])._repr_markdown_()


@pytest.mark.parametrize("traits", [{}, {"canonical": True}, {"score": dict}, {"canonical": True, "score": dict}])
def test_errors_along_a_narrow_bent_ridge_are_those_of_the_ridge(traits):
    """b follows a², so a has the error that it has alone. The one value is censored, which rules out formulas."""
    family = surface(
        None,
        a=Interval(),
        b=Interval(),
        logsf=lambda x, a, b: -((a - 1) ** 2) / 2 - 1e9 * (b - a * a) ** 2 + x,
        **traits,
    )
    family.estimate = lambda data, fixed: point(a=1, b=1)
    assert mlecheck.fit(family, [0], censored=[1]).stderr == pytest.approx({"a": 1, "b": 2}, rel=0.01)


def test_a_huge_error_is_still_the_linear_one():
    assert mlecheck.fit("exponential", [2], weights=[1e-8]).stderr["scale"] == pytest.approx(2e4)


def test_a_fixed_vector_has_no_error():
    x = np.random.default_rng(0).normal(size=(9, 2))
    coordinates = Coordinates(get_model("mvnormal"), Data(x, 1), {"mean": np.zeros(2), "cov": np.eye(2)}, ["mean"])
    assert standard_errors(covariance_roots(coordinates, np.eye(3)))["mean"].tolist() == [0, 0]


def test_a_profile_goes_on_where_the_other_parameters_run_off_to_a_limit():
    """Below a = -1 the best b is infinite, and the profile is -a²/2 on both sides."""
    family = surface(lambda a, b: -a * a / 2 - np.square(np.exp(-b) - np.maximum(a + 1, 0)), a=Interval(), b=Interval())
    family.starts = lambda data, fixed: [point(a=0.1, b=0.1)]
    assert mlecheck.fit(family, [0]).interval(method="profile")["a"] == pytest.approx((-1.959964, 1.959964))


def test_a_profile_ends_inside_the_regular_region_if_it_can():
    family = surface(lambda t: -t * t / 2, regular=lambda data, params: (params["t"] < 2) & (params["t"] > -1.9))
    family.estimate = lambda data, fixed: point(t=0)
    assert mlecheck.fit(family, [0]).interval(method="profile")["t"] == pytest.approx((-np.inf, 1.959964))


def test_an_end_point_inside_an_interval_has_an_error_like_any_other_parameter():
    """Three cells fit two parameters exactly, so the errors follow from two binomial shares by the delta method."""
    best = mlecheck.fit("pareto", [0, 3, 6], upper=[3, 6, np.inf], weights=[600, 300, 100])
    tails = np.array([0.4, 0.1])  # Their logs are shape · log(scale / x).
    logs = np.array([[1.5, 1.5], [1.5, 9]]) / 1000
    assert np.diag(logs) == pytest.approx((1 - tails) / tails / 1000)
    by_shape = np.array([1, -1]) / np.log(2)
    by_log_scale = np.array([0.5, 0]) - np.log(0.4) / 4 * by_shape
    errors = [np.sqrt(slopes @ logs @ slopes) for slopes in (by_shape, 3 * 0.4**0.5 * by_log_scale)]
    assert list(best.stderr.values()) == pytest.approx(errors, rel=1e-4)


def test_censoring_can_free_one_end_of_a_uniform():
    x, censored = np.r_[np.linspace(0, 0.9, 10), np.ones(30)], np.arange(40) >= 10
    information = 30 / 3**2 - 40 / 4**2  # Of ℓ = 30 log(w - 1) - 40 log w, at w = 4.
    found = mlecheck.fit("uniform", x, censored=censored).stderr
    assert found == pytest.approx({"low": np.nan, "high": information**-0.5}, nan_ok=True, rel=1e-5)


def test_a_category_that_was_not_seen_is_on_an_edge():
    found = mlecheck.fit("categorical", [0, 0, 2, 2, 2]).stderr["p"]
    assert found == pytest.approx([(0.24 / 5) ** 0.5, np.nan, (0.24 / 5) ** 0.5], nan_ok=True)


@pytest.mark.parametrize(("low", "high", "pinned"), [(1, 2, {"low", "high"}), (0.9, 2, {"high"}), (1, 2.1, {"low"})])
def test_an_end_point_is_pinned_from_either_side(low, high, pinned, quiet):
    assert pinned_end_points(get_model("uniform"), Data(np.array([1.0, 2.0])), point(low=low, high=high)) == pinned


def test_a_free_end_point_has_the_observed_information_also_where_the_model_fits_badly():
    ends, counts = np.array([0, 3, 4, 6, np.inf]), np.array([750, 20, 200, 30])
    best = mlecheck.fit("pareto", ends[:-1], upper=ends[1:], weights=counts)

    def height(at):
        return counts @ np.log(np.diff(stats.pareto.cdf(ends, at[0], scale=at[1])))

    hessian = approx_hess(np.array(list(best.params.values())), height)
    assert best.vcov == pytest.approx(np.linalg.inv(-hessian), rel=1e-3)
