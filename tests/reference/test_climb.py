import numpy as np
import pytest
from own_models import define, own
from scipy import optimize, stats
from surfaces import ONE, point, surface

import mlecheck
from mlecheck import NoMaximum
from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Interval, Location
from mlecheck.models.registry import get_model
from mlecheck.reference.climb import local_maximum
from mlecheck.reference.maximum import find_maximum, maximise

pytestmark = pytest.mark.usefixtures("quiet")

X = np.random.default_rng(2).gamma(3.0, 2.0, 51)


@pytest.mark.parametrize("start", [(0.0, 1.0), (1e4, 1.0), (5.0, 1e8), (5.0, 1e-4)])
def test_climb_reaches_the_normal_maximum_from_afar(start):
    top = local_maximum(get_model("scipy.stats.norm"), Data(X), point(loc=start[0], scale=start[1]))
    assert top.converged
    assert top.point == pytest.approx({"loc": X.mean(), "scale": X.std()}, rel=1e-8)


def test_held_parameter_stays():
    top = local_maximum(get_model("normal"), Data(X), point(mean=1.0, sd=1.0), ["mean"])
    assert top.point == pytest.approx({"mean": 1.0, "sd": np.sqrt(np.mean((X - 1) ** 2))})


def test_climb_moves_a_kink_to_the_median():
    top = local_maximum(get_model("laplace"), Data(X), point(loc=X.max(), scale=1.0))
    assert (top.converged, top.point["loc"]) == (True, np.median(X))


def test_climb_leaves_an_end_that_is_not_the_maximum():
    x = np.array([0.0] * 10 + [4, 5, 6, 5])
    top = local_maximum(own("inflated_poisson"), Data(x), point(zeros=0.0, rate=x.mean()))
    # At the maximum the fitted chance of a zero is the share of zeros.
    zeros, rate = top.point.values()
    assert zeros + (1 - zeros) * np.exp(-rate) == pytest.approx(10 / 14)


def test_climb_recovers_from_a_start_that_excludes_data():
    top = local_maximum(own("centred_uniform"), Data(X), point(loc=X.mean(), scale=X.std()))
    assert top.value == pytest.approx(-51 * np.log(np.ptp(X)), abs=1e-5)


@pytest.mark.parametrize("name", ["lomax", "cancelling_lomax"])
def test_no_point_on_a_plateau_is_a_strict_maximum(name):
    for shape in np.logspace(1, 18, 60):
        assert not local_maximum(own(name), Data(X), point(shape=shape, scale=shape * X.mean())).converged


def test_local_maximum_below_a_limit_is_no_answer():
    x, start = np.array([1.0, 300.0, 400.0]), point(shape=0.3, scale=2.0)
    peak = local_maximum(own("lomax"), Data(x), start)
    assert peak.converged
    assert peak.value < stats.expon.logpdf(x, scale=x.mean()).sum() - 0.1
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
        assert not any(local_maximum(own("truncated_poisson"), Data(np.ones(n)), start).converged for start in starts)


@pytest.mark.parametrize("x", [[1.0, 2.0], [-7.1, -6.6]])
def test_spike_that_ends_where_the_floats_do_is_no_maximum(x):
    start = point(b=0.06, loc=x[0] - 1e-9, scale=1e-9)
    assert not local_maximum(get_model("scipy.stats.pareto"), Data(np.array(x)), start).converged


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


def test_corner_of_a_large_sample_is_found_from_its_bins():
    x = np.random.default_rng(0).uniform(1e6, 1e6 + 3, 20_000)
    top = local_maximum(own("centred_uniform"), Data(x), point(loc=1e6 + 1.5, scale=1.5))
    assert top.value == pytest.approx(-20_000 * np.log(np.ptp(x)), abs=1e-3)


def test_kinks_among_the_data_are_not_binned_away():
    """The kinks of `half` are not at the data's values, so only a search without derivatives can find the median."""
    x = np.random.default_rng(0).exponential(size=1001)
    family = surface(None, probed=True, kinks=("half",), half=Interval())
    family.logpdf = lambda x, half: -abs(x - 2 * half)
    top = local_maximum(family, Data(x), point(half=0.3))
    assert top.value == pytest.approx(-abs(x - np.median(x)).sum(), abs=1e-4)


@pytest.mark.parametrize("n", [40, 1200])
def test_censored_values_are_not_binned_with_the_rest(n):
    """With a share q censored at 1/2 and the rest below it, a uniform from 0 ends at 1 / (2 - 2q)."""
    family = define(
        "centred_uniform", logsf=lambda x, loc, scale: np.log(np.clip((loc + scale - x) / (2 * scale), 0, 1))
    )
    x = np.append(np.linspace(0, 0.5, n // 4), np.full(3 * n // 4, 0.5))
    top = local_maximum(family, Data(x, censored=np.arange(n) >= n // 4), point(loc=0.9, scale=1))
    assert top.point == pytest.approx({"loc": 1, "scale": 1}, abs=1e-3)


@pytest.mark.parametrize("radius", [1e-6, 0.1, 1, 4])
def test_a_start_that_allows_the_data_is_found_at_any_distance(radius):
    def ball(a, b, c):
        return np.where((a - 1.1 * radius) ** 2 + b**2 + c**2 < radius**2, 0, -np.inf)

    assert local_maximum(surface(ball, a=Interval(), b=Interval(), c=Interval()), ONE, point(a=0, b=0, c=0)).value == 0


@pytest.mark.parametrize(
    ("along", "peak"),
    [
        (lambda s: -s * s, True),
        (lambda s: -s * s - 699.5, True),
        (lambda s: -s * s - 700.5, False),
        (np.arcsinh, False),
    ],
    ids=["peak", "low", "underflows", "endless"],
)
def test_a_slanted_kink_is_followed_and_converges_only_at_a_real_peak(along, peak):
    family = surface(lambda a, b: along(a + b) - 9 * abs(a - b - 0.3), kinks=("a", "b"), a=Interval(), b=Interval())
    top = local_maximum(family, ONE, point(a=1.3, b=1))
    assert top.converged == peak
    assert not peak or top.point == pytest.approx({"a": 0.15, "b": -0.15}, abs=1e-3)


def test_a_kink_is_tried_at_the_upper_ends_of_intervals():
    family = surface(lambda t: 0 * t, kinks=("t",))
    family.logcdf = lambda x, t: np.where(x > 0, -1 - abs(t - 7.123), -np.inf)
    family.logsf = lambda x, t: 0 * (x + t)
    top = local_maximum(family, Data(np.zeros(1), upper=np.array([7.123])), point(t=1))
    assert (top.converged, top.point["t"]) == (True, 7.123)


def test_repeated_counts_are_gathered_only_where_none_is_censored():
    x, censored = np.array([1.0, 1, 2, 2, 3, 3]), np.arange(6) > 3
    top = local_maximum(get_model("scipy.stats.geom"), Data(x, censored=censored), point(p=0.5))
    assert top.point["p"] == pytest.approx(4 / 12)


def test_a_peak_that_holds_a_location_still_is_no_needle():
    """Values a few floats apart have a peak. Only a free location could make a spike of it."""
    x = 1e9 + np.spacing(1e9) * np.array([-200.0, 200])
    top = local_maximum(get_model("scipy.stats.norm"), Data(x), point(loc=1e9, scale=1e-4), ["loc"])
    assert (top.converged, top.point["scale"]) == (True, pytest.approx(x.std()))


def test_a_location_is_tried_on_the_data_when_the_climb_finds_no_smooth_peak():
    family = surface(None, probed=True, loc=Location())
    family.logpdf = lambda x, loc: np.where(x >= loc, loc - x, -np.inf)
    top = local_maximum(family, Data(X), point(loc=-1))
    assert (top.converged, top.point["loc"]) == (True, X.min())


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


def test_a_point_part_way_along_two_slanted_edges_is_not_given_as_the_maximum():
    """With `loc` held, both ends of a truncated normal sit on the extremes all along a curve in the scale."""
    family, rng = get_model("scipy.stats.truncnorm"), np.random.default_rng(2089637061)
    truth = family.draw({name: rng.random() for name in family.parameters}, rng, 1)
    x, loc = family.simulate(rng, 30, truth).x, truth["loc"]
    ends = np.array([x.min() - 1e-12, x.max() + 1e-12]) - loc
    highest = max(stats.truncnorm.logpdf(x, *ends / scale, loc, scale).sum() for scale in np.geomspace(0.1, 10, 200))
    found = find_maximum(family, Data(x), {"loc": loc})
    assert found is None or family.loglik(Data(x), found) > highest - 1e-3


def test_a_point_of_inflection_is_no_maximum():
    """The skew normal's score vanishes at the normal fit, whatever the data."""
    top = local_maximum(get_model("scipy.stats.skewnorm"), Data(X), point(a=-2, loc=X.mean() + 3, scale=X.std()))
    assert not top.converged or top.point["a"] > 1
