import numpy as np
import pytest
from own_models import define, own
from scipy import stats

from mlecheck import NoMaximum
from mlecheck.families.registry import get_family
from mlecheck.families.sample import Sample
from mlecheck.reference.climb import climb
from mlecheck.reference.maximum import maximise
from mlecheck.reference.smooth import Trails
from mlecheck.reference.valley import beyond_valley

X = np.random.default_rng(2).gamma(3.0, 2.0, 51)


@pytest.fixture(autouse=True)
def _quiet():
    with np.errstate(all="ignore"):
        yield


def point(**values):
    return {name: np.float64(value) for name, value in values.items()}


@pytest.mark.parametrize("start", [(0.0, 1.0), (1e4, 1.0), (5.0, 1e8), (5.0, 1e-4)])
def test_climb_reaches_the_normal_maximum_from_afar(start):
    top = climb(get_family("scipy.stats.norm"), Sample(X), point(loc=start[0], scale=start[1]))
    assert top.strict
    assert top.params == pytest.approx({"loc": X.mean(), "scale": X.std()}, rel=1e-8)


def test_held_parameter_stays():
    top = climb(get_family("normal"), Sample(X), point(mean=1.0, sd=1.0), ["mean"])
    assert top.params == pytest.approx({"mean": 1.0, "sd": np.sqrt(np.mean((X - 1) ** 2))})


def test_climb_moves_a_kink_to_the_median():
    top = climb(get_family("laplace"), Sample(X), point(loc=X.max(), scale=1.0))
    assert (top.strict, top.params["loc"]) == (True, np.median(X))


def test_climb_leaves_an_end_that_is_not_the_maximum():
    x = np.array([0.0] * 10 + [4, 5, 6, 5])
    top = climb(own("inflated_poisson"), Sample(x), point(zeros=0.0, rate=x.mean()))
    # At the maximum the fitted chance of a zero is the share of zeros.
    zeros, rate = top.params.values()
    assert zeros + (1 - zeros) * np.exp(-rate) == pytest.approx(10 / 14)


def test_climb_recovers_from_a_start_that_excludes_data():
    top = climb(own("centred_uniform"), Sample(X), point(loc=X.mean(), scale=X.std()))
    assert top.loglik == pytest.approx(-51 * np.log(np.ptp(X)), abs=1e-5)


@pytest.mark.parametrize("name", ["lomax", "cancelling_lomax"])
def test_no_point_on_a_plateau_is_a_strict_maximum(name):
    for shape in np.logspace(1, 18, 60):
        assert not climb(own(name), Sample(X), point(shape=shape, scale=shape * X.mean())).strict


def test_local_maximum_below_a_limit_is_no_answer():
    x, start = np.array([1.0, 300.0, 400.0]), point(shape=0.3, scale=2.0)
    peak = climb(own("lomax"), Sample(x), start)
    assert peak.strict
    assert peak.loglik < stats.expon.logpdf(x, scale=x.mean()).sum() - 0.1
    with pytest.raises(NoMaximum):
        maximise(own("lomax"), Sample(x), {}, hints=[start])


def test_cliff_made_by_underflow_is_no_maximum():
    """The true maximum has scale = 1.0, where the far value's density is below the smallest float."""
    naive = define("laplace", logpdf=lambda x, loc, scale: np.log(np.exp(-abs(x - loc) / scale) / (2 * scale)))
    x = np.append(np.random.default_rng(0).laplace(0, 1e-3, 1000), 1000.0)
    with pytest.raises(NoMaximum):
        maximise(naive, Sample(x), {})


def test_rounding_noise_on_a_plateau_is_no_maximum():
    """On data that is all ones, ℓ rises to its limit as the rate falls to 0, through the noise of 1 - exp(-rate)."""
    for n in (50, 64, 190, 404):
        starts = (point(rate=rate) for rate in np.geomspace(0.5, 10, 12))
        assert not any(climb(own("truncated_poisson"), Sample(np.ones(n)), start).strict for start in starts)


@pytest.mark.parametrize("x", [[1.0, 2.0], [-7.1, -6.6]])
def test_spike_that_ends_where_the_floats_do_is_no_maximum(x):
    start = point(b=0.06, loc=x[0] - 1e-9, scale=1e-9)
    assert not climb(get_family("scipy.stats.pareto"), Sample(np.array(x)), start).strict


def test_endless_ridge_beside_an_end_is_no_maximum():
    """With an exponential's skew or more, a power law's ℓ rises for ever as its lower end recedes."""
    x = -(stats.expon.ppf(np.arange(0.5, 9) / 9) ** 1.2)
    assert x.std() > x.max() - x.mean()
    assert not climb(get_family("scipy.stats.powerlaw"), Sample(x), point(a=8.0, loc=-12.0, scale=12.0)).strict


def test_few_values_are_searched_for_a_limit_above_their_peak():
    with pytest.raises(NoMaximum):
        maximise(own("lomax"), Sample(np.array([1.2964, 0.04656])), {}, hints=[point(shape=0.7, scale=0.1)])


def test_second_climb_stops_on_the_trail_of_one_that_found_no_peak():
    family, data, trails = get_family("scipy.stats.gamma"), Sample(-X), Trails()
    first, second = (climb(family, data, point(a=a, loc=-25.0, scale=19 / a), trails=trails) for a in (20.0, 30.0))
    assert (first.strict, second.strict) == (False, False)
    assert second.params["a"] < first.params["a"] / 2


@pytest.mark.parametrize("x", [[1.0, 3000.0, 4000.0], [1.0, 2.0, 30.0]])
def test_valley_parts_the_lomax_peak_from_its_limit_only_where_the_data_is_less_spread_than_an_exponential(x):
    data = Sample(np.array(x))
    limit, peak = point(shape=1e9, scale=1e9 * np.mean(x)), maximise(own("lomax"), data, {})
    assert beyond_valley(own("lomax"), data, limit, peak, ()) == (np.std(x) < np.mean(x))


def test_corner_of_a_large_sample_is_found_from_its_bins():
    x = np.random.default_rng(0).uniform(1e6, 1e6 + 3, 20_000)
    top = climb(own("centred_uniform"), Sample(x), point(loc=1e6 + 1.5, scale=1.5))
    assert top.loglik == pytest.approx(-20_000 * np.log(np.ptp(x)), abs=1e-3)
