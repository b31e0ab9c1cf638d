import numpy as np
import pytest
from own_models import define, own
from scipy import stats

from mlecheck import NoMaximum
from mlecheck.families.registry import get_family
from mlecheck.families.sample import Sample
from mlecheck.reference.climb import climb
from mlecheck.reference.maximum import maximise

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
