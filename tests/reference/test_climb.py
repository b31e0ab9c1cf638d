import contextlib

import numpy as np
import pytest
from own_models import define, own
from scipy import optimize, stats
from surfaces import ONE, copies, point, surface

import mlecheck
from mlecheck import NoMaximum
from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Interval, Location
from mlecheck.models.registry import get_model
from mlecheck.reference.climb import binned, climb, evolved
from mlecheck.reference.maximum import maximise
from mlecheck.reference.optimum import Optimum
from mlecheck.reference.smooth import Visited

pytestmark = pytest.mark.usefixtures("quiet")

X = np.random.default_rng(2).gamma(3.0, 2.0, 51)


@pytest.mark.parametrize("start", [(0.0, 1.0), (1e4, 1.0), (5.0, 1e8), (5.0, 1e-4)])
def test_climb_reaches_the_normal_maximum_from_afar(start):
    top = climb(get_model("scipy.stats.norm"), Data(X), point(loc=start[0], scale=start[1]))
    assert top.strict
    assert top.params == pytest.approx({"loc": X.mean(), "scale": X.std()}, rel=1e-8)


def test_held_parameter_stays():
    top = climb(get_model("normal"), Data(X), point(mean=1.0, sd=1.0), ["mean"])
    assert top.params == pytest.approx({"mean": 1.0, "sd": np.sqrt(np.mean((X - 1) ** 2))})


def test_climb_moves_a_kink_to_the_median():
    top = climb(get_model("laplace"), Data(X), point(loc=X.max(), scale=1.0))
    assert (top.strict, top.params["loc"]) == (True, np.median(X))


def test_climb_leaves_an_end_that_is_not_the_maximum():
    x = np.array([0.0] * 10 + [4, 5, 6, 5])
    top = climb(own("inflated_poisson"), Data(x), point(zeros=0.0, rate=x.mean()))
    # At the maximum the fitted chance of a zero is the share of zeros.
    zeros, rate = top.params.values()
    assert zeros + (1 - zeros) * np.exp(-rate) == pytest.approx(10 / 14)


def test_climb_recovers_from_a_start_that_excludes_data():
    top = climb(own("centred_uniform"), Data(X), point(loc=X.mean(), scale=X.std()))
    assert top.loglik == pytest.approx(-51 * np.log(np.ptp(X)), abs=1e-5)


@pytest.mark.parametrize("name", ["lomax", "cancelling_lomax"])
def test_no_point_on_a_plateau_is_a_strict_maximum(name):
    for shape in np.logspace(1, 18, 60):
        assert not climb(own(name), Data(X), point(shape=shape, scale=shape * X.mean())).strict


def test_local_maximum_below_a_limit_is_no_answer():
    x, start = np.array([1.0, 300.0, 400.0]), point(shape=0.3, scale=2.0)
    peak = climb(own("lomax"), Data(x), start)
    assert peak.strict
    assert peak.loglik < stats.expon.logpdf(x, scale=x.mean()).sum() - 0.1
    with pytest.raises(NoMaximum):
        maximise(own("lomax"), Data(x), {}, hints=[start])


def test_cliff_made_by_underflow_is_no_maximum():
    """The true maximum has scale = 1.0, where the far value's density is below the smallest float."""
    naive = define("laplace", logpdf=lambda x, loc, scale: np.log(np.exp(-abs(x - loc) / scale) / (2 * scale)))
    x = np.append(np.random.default_rng(0).laplace(0, 1e-3, 1000), 1000.0)
    with pytest.raises(NoMaximum):
        maximise(naive, Data(x), {})


def test_rounding_noise_on_a_plateau_is_no_maximum():
    """On data that is all ones, ℓ rises to its limit as the rate falls to 0, through the noise of 1 - exp(-rate)."""
    for n in (50, 64, 190, 404):
        starts = (point(rate=rate) for rate in np.geomspace(0.5, 10, 12))
        assert not any(climb(own("truncated_poisson"), Data(np.ones(n)), start).strict for start in starts)


@pytest.mark.parametrize("x", [[1.0, 2.0], [-7.1, -6.6]])
def test_spike_that_ends_where_the_floats_do_is_no_maximum(x):
    start = point(b=0.06, loc=x[0] - 1e-9, scale=1e-9)
    assert not climb(get_model("scipy.stats.pareto"), Data(np.array(x)), start).strict


@pytest.mark.parametrize(
    "x",
    [
        -(stats.expon.ppf(np.arange(0.5, 9) / 9) ** 1.2),
        np.array([-4.5403, -4.5859, -4.5394, -4.551, -4.5331, -4.5296, -4.5343, -4.5643, -4.5321]),
    ],
)
def test_endless_ridge_beside_an_end_is_no_maximum(x):
    """With an exponential's skew or more, a power law's ℓ rises for ever as its lower end recedes."""
    assert x.std() > x.max() - x.mean()
    with pytest.raises(NoMaximum):
        maximise(get_model("scipy.stats.powerlaw"), Data(x), {})


def test_few_values_are_searched_for_a_limit_above_their_peak():
    with pytest.raises(NoMaximum):
        maximise(own("lomax"), Data(np.array([1.2964, 0.04656])), {}, hints=[point(shape=0.7, scale=0.1)])


def test_second_climb_stops_on_the_trail_of_one_that_found_no_peak():
    family, data, visited = get_model("scipy.stats.gamma"), Data(-X), Visited()
    first, second = (climb(family, data, point(a=a, loc=-25.0, scale=19 / a), visited=visited) for a in (20.0, 30.0))
    assert (first.strict, second.strict) == (False, False)
    assert second.params["a"] < first.params["a"] / 2


def test_corner_of_a_large_sample_is_found_from_its_bins():
    x = np.random.default_rng(0).uniform(1e6, 1e6 + 3, 20_000)
    top = climb(own("centred_uniform"), Data(x), point(loc=1e6 + 1.5, scale=1.5))
    assert top.loglik == pytest.approx(-20_000 * np.log(np.ptp(x)), abs=1e-3)


def test_bins_keep_the_ends_the_weight_and_the_moments():
    x, weights = stats.norm.ppf(np.arange(0.5, 5000) / 5000), np.linspace(1, 3, 5000)
    few = binned(Data(x[::-1], weights=weights[::-1]))
    assert (few.x[0], few.x[-1], few.n < 400) == (x[0], x[-1], True)
    for power, error in ((0, 1e-12), (1, 1e-12), (2, 1e-3)):
        assert few.weights @ few.x**power == pytest.approx(weights @ x**power, rel=error)


def test_kinks_among_the_data_are_not_binned_away():
    """The kinks of `half` are not at the data's values, so only evolution can find the median."""
    x = np.random.default_rng(0).exponential(size=1001)
    family = surface(None, probed=True, kinks=("half",), half=Interval())
    family.logpdf = lambda x, half: -abs(x - 2 * half)
    top = evolved(family, Data(x), Optimum(point(half=0.3), -abs(x - 0.6).sum()), ())
    assert top.loglik == pytest.approx(-abs(x - np.median(x)).sum(), abs=1e-4)


@pytest.mark.parametrize("n", [40, 1200])
def test_censored_values_are_not_binned_with_the_rest(n):
    """With a share q censored at 1/2 and the rest below it, a uniform from 0 ends at 1 / (2 - 2q)."""
    family = define(
        "centred_uniform", logsf=lambda x, loc, scale: np.log(np.clip((loc + scale - x) / (2 * scale), 0, 1))
    )
    x = np.append(np.linspace(0, 0.5, n // 4), np.full(3 * n // 4, 0.5))
    top = climb(family, Data(x, censored=np.arange(n) >= n // 4), point(loc=0.9, scale=1))
    assert top.params == pytest.approx({"loc": 1, "scale": 1}, abs=1e-3)


@pytest.mark.parametrize("radius", [1e-6, 0.1, 1, 4])
def test_a_foothold_is_found_at_any_distance(radius):
    def ball(a, b, c):
        return np.where((a - 1.1 * radius) ** 2 + b**2 + c**2 < radius**2, 0, -np.inf)

    assert climb(surface(ball, a=Interval(), b=Interval(), c=Interval()), ONE, point(a=0, b=0, c=0)).loglik == 0


@pytest.mark.parametrize(
    ("along", "strict"),
    [
        (lambda s: -s * s, True),
        (lambda s: -s * s - 699.5, True),
        (lambda s: -s * s - 700.5, False),
        (np.arcsinh, False),
    ],
    ids=["peak", "low", "underflows", "endless"],
)
def test_a_slanted_kink_is_followed_and_is_strict_only_at_a_real_peak(along, strict):
    family = surface(lambda a, b: along(a + b) - 9 * abs(a - b - 0.3), kinks=("a", "b"), a=Interval(), b=Interval())
    top = climb(family, ONE, point(a=1.3, b=1))
    assert top.strict == strict
    assert not strict or top.params == pytest.approx({"a": 0.15, "b": -0.15}, abs=1e-3)


def test_a_kink_is_tried_at_the_upper_ends_of_intervals():
    family = surface(lambda t: 0 * t, kinks=("t",))
    family.logcdf = lambda x, t: np.where(x > 0, -1 - abs(t - 7.123), -np.inf)
    family.logsf = lambda x, t: 0 * (x + t)
    top = climb(family, Data(np.zeros(1), upper=np.array([7.123])), point(t=1))
    assert (top.strict, top.params["t"]) == (True, 7.123)


def test_repeated_counts_are_gathered_only_where_none_is_censored():
    x, censored = np.array([1.0, 1, 2, 2, 3, 3]), np.arange(6) > 3
    top = climb(get_model("scipy.stats.geom"), Data(x, censored=censored), point(p=0.5))
    assert top.params["p"] == pytest.approx(4 / 12)


def test_a_climb_leaves_its_peak_or_else_its_way_for_the_next():
    family, visited = surface(lambda t: np.cos(t) - np.exp(-t) + np.maximum(t - 12, 0), probed=True), Visited()
    tops = [climb(family, copies(100), point(t=t), visited=visited) for t in (0.5, 6.1, 20)]
    assert ([top.strict for top in tops], visited.peaks) == ([True, True, False], tops[:2])
    assert min(way.params["t"] for way in visited.points) == 20
    assert climb(family, copies(100), point(t=5.5), visited=visited) is tops[1]


def test_a_peak_that_holds_a_location_still_is_no_needle():
    """Values a few floats apart have a peak. Only a free location could make a spike of it."""
    x = 1e9 + np.spacing(1e9) * np.array([-200.0, 200])
    top = climb(get_model("scipy.stats.norm"), Data(x), point(loc=1e9, scale=1e-4), ["loc"])
    assert (top.strict, top.params["scale"]) == (True, pytest.approx(x.std()))


def test_evolution_closes_in_on_a_peak_as_far_as_a_heavy_sample_allows():
    family = surface(lambda t: -abs(t - 0.3) + 1e-11 * np.sin(1e19 * t))
    assert evolved(family, copies(1e8), Optimum(point(t=0), -3e7), ()).strict


def test_a_smooth_peak_or_a_limit_needs_no_evolution_though_the_family_has_a_kink():
    bump = surface(lambda t: -1e-9 * (t - 0.3) ** 2, kinks=("t",))
    assert climb(bump, ONE, point(t=1)).strict
    assert climb(surface(lambda t: -np.exp(-t), kinks=("t",)), ONE, point(t=1)).level


def test_a_location_is_tried_on_the_data_when_the_climb_finds_no_smooth_peak():
    family = surface(None, probed=True, loc=Location())
    family.logpdf = lambda x, loc: np.where(x >= loc, loc - x, -np.inf)
    top = climb(family, Data(X), point(loc=-1))
    assert (top.strict, top.params["loc"]) == (True, X.min())


@pytest.mark.parametrize(
    ("name", "x", "low", "near"),
    [
        (
            "skewnorm",
            [-0.3917, 0.8375, 0.393, 0.3725, 0.3826, -0.1703, 0.0042, 0.5816, -0.3961],
            -np.inf,
            (-3, 0.7, 0.7),
        ),
        (
            "weibull_min",
            [816, 687, 734, 655, 508, 645, 595, 538, 587, 665, 624, 304, 558, 713, 668],
            -np.inf,
            (16, -860, 1530),
        ),
        ("genextreme", [0.2188, 25.561], -0.7222, (-1.1, -3.2, 0.9)),
    ],
    ids=["two-peaks-on-one-slope", "bent-ridge", "window"],
)
def test_a_hard_peak_is_the_one_that_nelder_and_mead_reach_from_beside_it(name, x, low, near):
    def cost(at):
        return len(x) * getattr(stats, name).logsf(low, *at) - getattr(stats, name).logpdf(x, *at).sum()

    found = mlecheck.fit(
        "gev" if low > -np.inf else f"scipy.stats.{name}", x, window=(low, None) if low > -np.inf else None
    )
    assert found.loglik == pytest.approx(
        -optimize.fmin(cost, near, ftol=1e-8, disp=False, full_output=True)[1], abs=1e-5
    )


def test_a_climb_that_is_adrift_is_not_resumed_until_rounding_passes_for_a_peak():
    top = climb(surface(lambda t: np.minimum(t, 1000) - np.maximum(t - 1000, 0) ** 2), ONE, point(t=0))
    assert (top.adrift, top.params["t"]) == (True, pytest.approx(800))


def test_a_point_part_way_along_two_slanted_edges_is_not_given_as_the_maximum():
    """With `loc` held, both ends of a truncated normal sit on the extremes all along a curve in the scale."""
    family, rng = get_model("scipy.stats.truncnorm"), np.random.default_rng(2089637061)
    truth = family.draw({name: rng.random() for name in family.parameters}, rng, 1)
    x, loc = family.simulate(rng, 30, truth).x, truth["loc"]
    ends = np.array([x.min() - 1e-12, x.max() + 1e-12]) - loc
    highest = max(stats.truncnorm.logpdf(x, *ends / scale, loc, scale).sum() for scale in np.geomspace(0.1, 10, 200))
    with contextlib.suppress(NoMaximum):  # Evolution may give up, and then the case is not used.
        assert mlecheck.fit(family, x, fixed={"loc": loc}).loglik > highest - 1e-3
