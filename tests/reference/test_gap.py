import numpy as np
import pytest
from own_models import define, own
from scipy import stats

from mlecheck.families.registry import get_family
from mlecheck.families.sample import Sample
from mlecheck.reference.gap import prove, tolerance


@pytest.fixture(autouse=True)
def _quiet():
    with np.errstate(all="ignore"):
        yield


def test_tolerance_grows_with_the_sample():
    assert tolerance(Sample(np.zeros(20_000))) == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("name", "method"), [("normal", "at 50 digits"), ("scipy.stats.norm", "against a bound on rounding error")]
)
def test_gap_of_the_unbiased_variance_is_confirmed(name, method):
    family = get_family(name)
    returned, better = (dict(zip(family.parameters, np.array([1, sd]), strict=True)) for sd in (1, (2 / 3) ** 0.5))
    proof = prove(family, Sample(np.arange(3.0)), returned, better)
    assert (proof.gap, proof.method) == (pytest.approx(1.5 * np.log(1.5) - 0.5, abs=1e-5), method)


def test_users_density_runs_at_fifty_digits():
    x = np.array([1.0, 2.0, 30.0])
    returned, better = {"shape": 1e30, "scale": 11e30}, {"shape": 1.0, "scale": 3.0}
    proof = prove(own("lomax"), Sample(x), returned, better)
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
    proofs = [prove(family, Sample(x), returned, better) for returned in points for better in points]
    assert max(proof.better - proof.returned for proof in proofs) > 0.1
    assert max(proof.gap for proof in proofs) < 1e-6
