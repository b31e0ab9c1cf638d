import cloudpickle
import numpy as np
import pytest
from scipy import optimize, stats

import mlecheck
from mlecheck import NoMaximum, UsageError
from mlecheck.models.registry import get_model
from mlecheck.models.user.scipy_stats import scipy_names

X = np.random.default_rng(5).gamma(5.0, 2.0, 60)


def family_of(name):
    return get_model(f"scipy.stats.{name}")


@pytest.mark.parametrize("name", scipy_names())
@np.errstate(all="ignore")
def test_every_distribution_simulates_possible_data_or_says_why_not(name):
    family = family_of(name)
    if family.unjudged:
        with pytest.raises(UsageError, match="cannot be fitted or judged"):
            mlecheck.fit(family, [1.0, 1.0])
        return
    rng = np.random.default_rng(0)
    truth = family.draw({key: rng.random() for key in family.parameters}, rng, 1)
    data = family.simulate(rng, 20, truth)
    frozen = getattr(stats, name)(**truth)
    expected = (frozen.logpmf if family.support.discrete else frozen.logpdf)(data.x).sum()
    assert np.isfinite(expected)
    for key, value in truth.items():
        assert family.loglik(data, truth | {key: np.full(2, value)}) == pytest.approx([expected] * 2)


def test_most_distributions_can_be_judged():
    continuous = [name for name in scipy_names() if isinstance(getattr(stats, name), stats.rv_continuous)]
    assert sum(family_of(name).unjudged is None for name in continuous) > 0.9 * len(continuous)
    assert [family_of(name).unjudged is None for name in ("zipf", "nbinom", "binom")] == [True, True, False]


def test_parameters_are_scipys_own():
    assert list(family_of("beta").parameters) == ["a", "b", "loc", "scale"]
    assert list(family_of("skellam").parameters) == ["mu1", "mu2"]


def test_unknown_distribution_suggests_the_nearest():
    with pytest.raises(UsageError, match="Did you mean 'weibull_min'"):
        family_of("weibul_min")


@pytest.mark.parametrize(
    ("name", "fixed", "exact"),
    [
        ("norm", {}, {"loc": X.mean(), "scale": X.std()}),
        ("uniform", {}, {"loc": X.min(), "scale": np.ptp(X)}),
        ("uniform", {"loc": 0.0}, {"scale": X.max()}),
        ("expon", {}, {"loc": X.min(), "scale": X.mean() - X.min()}),
        ("gamma", {"a": 1.0}, {"loc": X.min(), "scale": X.mean() - X.min()}),
        ("halfnorm", {}, {"loc": X.min(), "scale": np.sqrt(np.mean((X - X.min()) ** 2))}),
        ("pareto", {"loc": 0.0}, {"b": 1 / np.log(X / X.min()).mean(), "scale": X.min()}),
        ("pareto", {"scale": 0.7}, {"b": 1 / np.log1p((X - X.min()) / 0.7).mean(), "loc": X.min() - 0.7}),
        ("lognorm", {"loc": 0.0}, {"s": np.log(X).std(), "scale": np.exp(np.log(X).mean())}),
    ],
)
def test_fit_matches_the_closed_form(name, fixed, exact):
    best = mlecheck.fit(f"scipy.stats.{name}", X, fixed=fixed)
    assert best.params == pytest.approx(exact | fixed, rel=1e-7)
    assert np.isfinite(getattr(stats, name).logpdf(X, **best.params)).all()


def test_discrete_fit_matches_the_closed_form():
    assert mlecheck.fit("scipy.stats.geom", [1, 2, 3, 6]).params == pytest.approx({"p": 1 / 3})


def test_truncated_normal_ends_on_the_extremes():
    x = stats.truncnorm.rvs(-1.5, 2.0, 4.0, 0.5, size=200, random_state=0)

    def loss(point):
        loc, scale = point
        mass = stats.norm.cdf(x.max(), loc, scale) - stats.norm.cdf(x.min(), loc, scale)
        return 200 * np.log(mass) - stats.norm.logpdf(x, loc, scale).sum()

    found = optimize.minimize(loss, [4.0, 0.5], method="Nelder-Mead", options={"fatol": 1e-10})
    assert mlecheck.fit("scipy.stats.truncnorm", x).loglik == pytest.approx(-found.fun, abs=1e-7)


def test_triangle_peaks_on_an_observation():
    x = np.sort(stats.triang.rvs(0.3, size=30, random_state=1))
    exact = max(stats.triang.logpdf(x, c).sum() for c in x)
    best = mlecheck.fit("scipy.stats.triang", x, fixed={"loc": 0.0, "scale": 1.0})
    assert best.loglik == pytest.approx(exact, abs=1e-9)


def test_redundant_shape_does_not_hide_the_maximum():
    x = stats.loguniform.rvs(1.0, 30.0, size=50, random_state=0)
    exact = stats.loguniform.logpdf(x, x.min(), x.max()).sum()
    assert mlecheck.fit("scipy.stats.loguniform", x, fixed={"loc": 0.0}).loglik == pytest.approx(exact, abs=1e-4)


@pytest.mark.parametrize("name", ["gamma", "powerlaw"])
def test_pole_on_an_observation_is_no_maximum(name):
    with pytest.raises(NoMaximum):
        mlecheck.fit(f"scipy.stats.{name}", getattr(stats, name).rvs(0.4, size=50, random_state=0))


def test_family_survives_the_trip_to_a_worker():
    copy = cloudpickle.loads(cloudpickle.dumps(family_of("norm")))
    assert mlecheck.fit(copy, X).params == pytest.approx({"loc": X.mean(), "scale": X.std()})


@pytest.mark.parametrize(("name", "ends"), [("foldnorm", ("loc",)), ("trapezoid", ("loc",)), ("gamma", ())])
def test_an_end_point_has_a_density_up_to_it_and_is_no_clash_of_shapes(name, ends):
    assert family_of(name).end_points == ends


def profile_maximum(name, x, ends):
    """The highest ℓ with loc between two `ends`, from scipy's fits with loc held."""
    distribution = getattr(stats, name)

    def loss(loc):
        return distribution.nnlf(distribution.fit(x, floc=loc), x)

    return -optimize.minimize_scalar(loss, bounds=ends, options={"xatol": 1e-8}).fun


@pytest.mark.parametrize("name", ["gamma", "lognorm", "invgauss"])
@pytest.mark.parametrize("offset", [0.0, 1e6])
def test_free_end_is_at_the_peak_of_its_profile(name, offset):
    expected = profile_maximum(name, X, (X.min() - 50, X.min() - 0.1))
    assert mlecheck.fit(f"scipy.stats.{name}", X + offset).loglik == pytest.approx(expected, abs=1e-6)


def test_free_upper_end_mirrors_the_lower():
    lower, upper = mlecheck.fit("scipy.stats.weibull_min", X), mlecheck.fit("scipy.stats.weibull_max", -X)
    assert lower.loglik > -stats.weibull_min.nnlf(stats.weibull_min.fit(X), X) - 1e-8
    assert upper.params == pytest.approx(lower.params | {"loc": -lower.params["loc"]}, rel=1e-5)


def test_two_free_ends_match_a_simplex_search():
    x = stats.beta.rvs(3.0, 4.0, 10.0, 2.0, size=300, random_state=0)
    options = {"xatol": 1e-7, "fatol": 1e-10, "maxiter": 5000, "maxfev": 5000}
    found = optimize.minimize(stats.beta.nnlf, [3.0, 4.0, 10.0, 2.0], (x,), "Nelder-Mead", options=options)
    assert mlecheck.fit("scipy.stats.beta", x).loglik == pytest.approx(-found.fun, abs=1e-7)


@pytest.mark.parametrize("name", ["gamma", "lognorm"])
def test_data_skewed_the_other_way_has_only_a_limit(name):
    with pytest.raises(NoMaximum):
        mlecheck.fit(f"scipy.stats.{name}", -X)
