import numpy as np
import pytest
from own_models import define, own
from scipy import stats
from surfaces import ONE, point, surface

import mlecheck
from mlecheck.core.data import Data
from mlecheck.models.registry import get_model
from mlecheck.reference.gap import prove, tolerance

pytestmark = pytest.mark.usefixtures("quiet")


def test_tolerance_grows_with_the_sample():
    assert tolerance(Data(np.zeros(20_000))) == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("name", "method"), [("normal", "at 50 digits"), ("scipy.stats.norm", "against a bound on rounding error")]
)
def test_gap_of_the_unbiased_variance_is_confirmed(name, method):
    family = get_model(name)
    returned, better = (dict(zip(family.parameters, np.array([1, sd]), strict=True)) for sd in (1, (2 / 3) ** 0.5))
    proof = prove(family, Data(np.arange(3.0)), returned, better)
    assert (proof.gap, proof.method) == (pytest.approx(1.5 * np.log(1.5) - 0.5, abs=1e-5), method)


def test_users_density_runs_at_fifty_digits():
    x = np.array([1.0, 2.0, 30.0])
    returned, better = {"shape": 1e30, "scale": 11e30}, {"shape": 1.0, "scale": 3.0}
    proof = prove(own("lomax"), Data(x), returned, better)
    exact = stats.lomax.logpdf(x, 1.0, scale=3.0).sum() - stats.expon.logpdf(x, scale=11).sum()
    assert (proof.gap, proof.method) == (pytest.approx(exact), "at 50 digits")


@pytest.mark.parametrize(
    "family",
    [
        own("cancelling_lomax"),
        define(
            "lomax",
            logpdf=lambda x, shape, scale: np.log(shape / scale) - (shape + 1) * np.log(1 + np.asarray(x) / scale),
        ),
    ],
    ids=["cancels", "loses-the-small-term"],
)
def test_rounding_error_is_never_confirmed_as_a_gap(family):
    """Far along the ridge every point is the same exponential, so the true gaps are below 10⁻⁶."""
    x = np.random.default_rng(0).exponential(1.0, 100)
    points = [{"shape": shape, "scale": shape} for shape in np.logspace(9, 15, 13)]
    proofs = [prove(family, Data(x), returned, better) for returned in points for better in points]
    assert max(proof.better - proof.returned for proof in proofs) > 0.1
    assert max(proof.gap for proof in proofs) < 1e-6


@pytest.mark.parametrize(("weight", "expected"), [(0.5, 1.2), (3.0, 1.6)])
def test_tolerance_counts_the_values_or_their_weight_whichever_is_more(weight, expected):
    assert tolerance(Data(np.zeros(1000), weights=np.full(1000, weight)), 0.1) == pytest.approx(expected / 10)


@pytest.mark.parametrize(("most", "method"), [(3, "at 50 digits"), (2, "against a bound on rounding error")])
def test_only_distinct_values_count_towards_the_limit_on_a_precise_proof(most, method):
    x, censored = np.tile([1.0, 2.0, 2.0], 100), np.tile([False, False, True], 100)
    proof = prove(get_model("exponential"), Data(x, censored=censored), {"scale": 1.0}, {"scale": 2.5}, most)
    assert proof[:3] == pytest.approx([-500, -200 * np.log(2.5) - 200, 300 - 200 * np.log(2.5)], rel=1e-11)
    assert proof.method == method


def test_without_high_precision_a_point_is_never_above_itself():
    at = {"mean": 0.0, "sd": 1e-6}
    proof = prove(get_model("normal"), Data(np.arange(100.0)), at, at, most=0)
    assert 1e-13 < proof.gap / proof.returned < 1e-12


@pytest.mark.parametrize("most", [0, np.inf])
def test_an_impossible_answer_is_infinitely_far_below_and_an_impossible_rival_proves_nothing(most):
    data, inside, outside = Data(np.arange(3.0)), {"low": 0.0, "high": 2.0}, {"low": 0.5, "high": 2.0}
    assert prove(get_model("uniform"), data, outside, inside, most).gap == np.inf
    assert not prove(get_model("uniform"), data, inside, outside, most).gap > 0


def test_an_end_point_that_float64_cannot_tell_from_a_value_is_not_held_against_the_answer():
    """0.1 + 0.2 rounds up, so that in exact arithmetic the largest value lies past the end."""
    family = mlecheck.define_family(
        "box",
        parameters={"low": mlecheck.Location(), "width": mlecheck.Scale()},
        logpdf=lambda x, low, width: np.where((x >= low) & (x <= low + width), -np.log(width), -np.inf),
        sample=lambda rng, n, low, width: low + width * rng.random(n),
    )
    proof = prove(family, Data(np.array([0.1, 0.1 + 0.2])), {"low": 0.1, "width": 0.2}, {"low": 0.1, "width": 0.21})
    assert proof.gap < 0


def test_cancellation_in_scipys_density_is_never_confirmed_as_a_gap():
    """These gammas are all the same normal to 10⁻⁶, but scipy's terms are differences of numbers near 10¹⁴."""
    data = Data(1 + 3e-7 * np.linspace(-2, 2, 50))
    points = [{"a": a, "loc": 0.0, "scale": 1 / a} for a in 1e13 * (1 + 1e-9 * np.arange(6))]
    proofs = [prove(get_model("scipy.stats.gamma"), data, one, other) for one in points for other in points]
    assert max(proof.better - proof.returned for proof in proofs) > 0.1
    assert max(proof.gap for proof in proofs) < 0


@pytest.mark.parametrize("name", ["norm", "laplace", "cauchy"])
def test_the_bound_leaves_a_small_gap_on_many_values_provable(name):
    x = getattr(stats, name).ppf((np.arange(2000) + 0.5) / 2000, scale=1e-3)
    returned, better = {"loc": 0.0, "scale": 1.006e-3}, {"loc": 0.0, "scale": 1e-3}
    proof = prove(get_model(f"scipy.stats.{name}"), Data(x), returned, better)
    assert proof.gap == pytest.approx(proof.better - proof.returned, abs=1e-3)


def test_the_bound_is_small_where_the_density_changes_fast():
    """A step of 3% in the scale of this Weibull would move its largest term by e⁶."""
    x = stats.weibull_min.ppf((np.arange(200) + 0.5) / 200, 200)
    returned, better = ({"c": c, "loc": 0.0, "scale": 1.0} for c in (205.0, 200.0))
    proof = prove(get_model("scipy.stats.weibull_min"), Data(x), returned, better)
    assert proof.gap == pytest.approx(proof.better - proof.returned, abs=1e-3)


def test_the_bound_is_small_where_a_step_leaves_the_support():
    returned, better = ({"loc": 0.0, "scale": scale} for scale in (2.01, 2.0))
    proof = prove(get_model("scipy.stats.uniform"), Data(np.arange(3.0)), returned, better)
    assert proof.gap == pytest.approx(3 * np.log(1.005), abs=1e-6)


def test_the_bound_on_a_catalogue_density_covers_its_jitter(monkeypatch):
    """The same normal density, written so that it cancels at an offset of 10⁸."""
    family = get_model("normal")
    monkeypatch.setattr(type(family), "logpdf", lambda _, x, mean, sd: -(x * x - 2 * x * mean + mean * mean) / 2)
    data, points = Data(1e8 + np.linspace(-2, 2, 50)), [{"mean": 1e8 + k * 1e-5, "sd": 1.0} for k in range(6)]
    proofs = [prove(family, data, one, other, most=0) for one in points for other in points]
    assert max(proof.better - proof.returned for proof in proofs) > 0.1
    assert max(proof.gap for proof in proofs) < 0


@pytest.mark.parametrize("outside", [-np.inf, np.nan])
@pytest.mark.parametrize("room", [0.0, 0.04, 0.08])
def test_an_end_of_the_support_is_not_taken_for_rounding_error(room, outside):
    family = surface(lambda t: np.where(t <= 1 + room, t, outside), probed=True)
    assert prove(family, ONE, point(t=0.5), point(t=1), most=0).gap == pytest.approx(0.5)


def test_a_steep_smooth_density_is_not_taken_for_a_grainy_one():
    family = surface(lambda t: -np.exp(10 * t), probed=True)
    assert prove(family, ONE, point(t=0.1), point(t=0), most=0).gap == pytest.approx(np.e - 1, abs=1e-6)


@pytest.mark.parametrize("t", np.linspace(1, 2, 5))
def test_a_density_that_is_flat_between_jumps_proves_no_gap_of_one_jump(t):
    family = surface(lambda t: np.floor(t * 173.7) / 173.7, probed=True)
    step = np.ceil(t * 173.7) / 173.7
    assert prove(family, ONE, point(t=step - 1e-9), point(t=step + 1e-9), most=0).gap < 0
