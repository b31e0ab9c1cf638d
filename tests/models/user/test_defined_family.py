import math

import cloudpickle
import numpy as np
import pytest
from own_models import DEFINITIONS, define, own
from scipy import optimize, special, stats

import mlecheck
from mlecheck import NoMaximum, Scale, Shape, UsageError
from mlecheck.core.data import Data

X = np.random.default_rng(5).gamma(3.0, 2.0, 41)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("lomax", "numbers above 0"),
        ("kumaraswamy", "numbers strictly between 0 and 1"),
        ("u_shaped_beta", "numbers strictly between 0 and 1"),
        ("inflated_exponential", "numbers from 0 up"),
        ("laplace", "finite numbers"),
        ("inflated_poisson", "whole numbers from 0 up"),
        ("yule_simon", "whole numbers from 1 up"),
    ],
)
def test_support_is_the_narrowest_that_holds_the_draws(name, words):
    assert own(name).support.words == words


def test_given_support_is_kept():
    assert define("lomax", support=(-1, None)).support.contains(np.array([-1.0, -0.5])).tolist() == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("name", "shifts", "rescales", "kinks", "end_points"),
    [
        ("lomax", False, True, (), ()),
        ("kumaraswamy", False, False, (), ()),
        ("scalar_lognormal", False, False, (), ()),
        ("weibull_3", True, True, (), ()),
        ("laplace", True, True, ("loc",), ()),
        ("pareto", False, True, ("scale",), ("scale",)),
        ("centred_uniform", True, True, ("loc", "scale"), ("loc", "scale")),
    ],
)
def test_symmetries_and_kinks_are_found_by_probing(name, shifts, rescales, kinks, end_points):
    family = own(name)
    assert (family.shifts, family.rescales) == (shifts, rescales)
    assert (family.kinks, family.end_points) == (kinks, end_points)


def test_rate_declared_as_a_scale_moves_against_the_units():
    moved = own("gamma_by_rate").transform_params({"shape": 2.0, "rate": 3.0}, 0.0, 10.0)
    assert moved == pytest.approx({"shape": 2.0, "rate": 0.3})


@pytest.mark.parametrize("name", ["scalar_lognormal", "branching_gumbel", "shifted_exponential"])
def test_plain_code_gives_a_batch_what_it_gives_each_point(name):
    family, logpdf = own(name), DEFINITIONS[name]["logpdf"]
    first, second = family.parameters
    x, values = X[:3].copy(), np.array([0.1, 0.2, 0.3])
    found = family.loglik(Data(x), {first: np.float64(0.5), second: values})
    columns = x if name == "scalar_lognormal" else x[:, None]
    assert found == pytest.approx([np.sum([logpdf(at.copy(), 0.5, value) for at in columns]) for value in values])
    assert (x == X[:3]).all()


def test_parameters_at_which_plain_code_raises_are_impossible():
    assert own("scalar_lognormal").loglik(Data(X), {"mu": 0.0, "sigma": 0.0}) == -np.inf


@pytest.mark.parametrize(
    ("name", "exact"),
    [
        ("scalar_lognormal", {"mu": np.log(X).mean(), "sigma": np.log(X).std()}),
        ("pareto", {"shape": 1 / np.log(X / X.min()).mean(), "scale": X.min()}),
        ("shifted_exponential", {"loc": X.min(), "scale": X.mean() - X.min()}),
        ("laplace", {"loc": np.median(X), "scale": np.abs(X - np.median(X)).mean()}),
    ],
)
def test_fit_matches_the_closed_form(name, exact):
    assert mlecheck.fit(own(name), X).params == pytest.approx(exact, rel=1e-8)


def test_fit_reaches_a_corner_that_lies_on_no_parameter_axis():
    assert mlecheck.fit(own("centred_uniform"), X).loglik == pytest.approx(-41 * np.log(np.ptp(X)), abs=1e-5)


@pytest.mark.parametrize("units", [1e-9, 1.0, 1e9])
def test_fit_finds_the_root_of_the_gamma_equation_in_any_units(units):
    shape = optimize.brentq(lambda a: np.log(a / X.mean()) - special.psi(a) + np.log(X).mean(), 0.1, 100)
    best = mlecheck.fit(own("gamma_by_rate"), X * units)
    assert best.params == pytest.approx({"shape": shape, "rate": shape / X.mean() / units}, rel=1e-7)
    assert best.stderr["shape"] == pytest.approx((41 * (special.polygamma(1, shape) - 1 / shape)) ** -0.5, 1e-4)


def test_fit_survives_a_far_offset():
    loc, scale = stats.gumbel_r.fit(X)
    best = mlecheck.fit(own("branching_gumbel"), X + 1e9).params
    assert (best["loc"] - 1e9, best["scale"]) == pytest.approx((loc, scale), abs=1e-5)


def test_maximum_on_a_closed_end_is_found():
    x = [1, 2, 2, 3, 0, 1, 2, 1, 3, 2]
    assert mlecheck.fit(own("inflated_poisson"), x).params == pytest.approx({"zeros": 0.0, "rate": 1.7})


@pytest.mark.parametrize("name", ["lomax", "cancelling_lomax"])
def test_lomax_has_no_maximum_on_light_tailed_data(name):
    rng = np.random.default_rng(0)
    for _ in range(20):
        with pytest.raises(NoMaximum, match="limit"):
            mlecheck.fit(own(name), rng.gamma(4.0, 1.0, 50))


def test_spike_at_a_free_end_is_no_maximum():
    with pytest.raises(NoMaximum):
        mlecheck.fit(own("weibull_3"), np.random.default_rng(0).weibull(0.5, 50))


def test_censored_value_below_a_moving_end_costs_nothing():
    family = define(
        "weibull_3",
        logsf=lambda x, shape, loc, scale: -(((x - loc) / scale) ** shape),
    )
    flags = np.arange(42) == 41
    found = mlecheck.fit(family, np.append(X, -50.0), censored=flags).params
    assert found == pytest.approx(mlecheck.fit(family, X).params, rel=1e-6)


def test_family_survives_the_trip_to_a_worker():
    family = own("lomax")
    x = stats.lomax.rvs(2.0, size=100, random_state=0)
    assert mlecheck.fit(cloudpickle.loads(cloudpickle.dumps(family)), x).params == mlecheck.fit(family, x).params


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"parameters": {}}, "must map each name"),
        ({"parameters": {"shape": Shape, "scale": Scale()}}, "made by calling"),
        ({"logpdf": lambda x, a, b: x}, r"called as logpdf\(x, shape, scale\)"),
        ({"logpdf": None}, "must be a function"),
        ({"logpdf": lambda x, shape, scale: -np.sum(x / scale)}, "not their sum"),
        ({"logpdf": lambda x, shape, scale: math.nope}, "raised AttributeError"),
        ({"sample": lambda rng, n, shape, scale: rng.pareto(shape)}, "must return 4000 numbers"),
        ({"sample": lambda rng, n, shape, scale: rng.lomax(shape)}, "raised AttributeError"),
        ({"support": (1, 0)}, "low < high"),
    ],
)
def test_bad_call_names_its_cause(changes, words):
    with pytest.raises(UsageError, match=words):
        define("lomax", **changes)


def test_an_end_at_which_the_density_is_thin_is_found():
    def logpdf(x, a, low, high):
        return np.where(
            (x >= low) & (x <= high), np.log(a / x) + a * np.log(low / x) - np.log1p(-((low / high) ** a)), -np.inf
        )

    def sample(rng, n, a, low, high):
        return low * (1 - rng.random(n) * (1 - (low / high) ** a)) ** (-1 / a)

    kinds = {"a": Shape(ordinary=(1, 3)), "low": Scale(ordinary=(0.1, 1)), "high": Scale(ordinary=(5, 10))}
    x = sample(np.random.default_rng(0), 100, 1.5, 0.5, 5)
    a = optimize.fminbound(lambda a: -logpdf(x, a, x.min(), x.max()).sum(), 0.1, 9)
    best = mlecheck.fit(mlecheck.define_family("truncated", kinds, logpdf, sample), x)
    assert best.params == pytest.approx({"a": a, "low": x.min(), "high": x.max()}, rel=1e-5)


@pytest.mark.parametrize("kind", [mlecheck.Interval(110, 140), mlecheck.Location(ordinary=(110, 140))])
def test_a_narrow_bump_on_a_flat_background_is_found(kind):
    def logpdf(x, share, mass):
        return np.log(share * stats.norm.pdf(x, mass) + (1 - share) / 50)

    def sample(rng, n, share, mass):
        return np.where(rng.random(n) < share, rng.normal(mass, 1, n), rng.uniform(100, 150, n))

    family = mlecheck.define_family("bump", {"share": mlecheck.Probability(), "mass": kind}, logpdf, sample)
    for seed, mass in enumerate(np.linspace(112, 138, 10)):
        x = sample(np.random.default_rng(seed), 1000, 0.1, mass)
        assert mlecheck.fit(family, x).loglik >= logpdf(x, 0.1, mass).sum()
