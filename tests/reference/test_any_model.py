"""The general maximiser on models that are not families. The expected maxima have closed forms."""

import numpy as np
import pytest
from scipy import special

from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Interval, Probability, Shape
from mlecheck.core.kinds.simplex import Simplex
from mlecheck.core.model import Model
from mlecheck.reference.maximum import find_maximum
from mlecheck.reference.ridge import with_ignored_entries

pytestmark = pytest.mark.usefixtures("quiet")

RNG = np.random.default_rng(0)
DESIGN = RNG.normal(size=(300, 30)) + RNG.normal(size=(300, 1))
TRUTH = RNG.normal(size=30)
Y = DESIGN @ TRUTH + RNG.normal(size=300)


class OnePointAtATime(Model):
    name, trusted, multimodal = "plain", False, True

    def __init__(self, function, parameters, vectorised=False, score=None):
        self.function, self.parameters, self.vectorised, self.score = function, parameters, vectorised, score
        self.calls = 0

    def terms(self, data, params):
        kinds = self.parameters
        batch = np.broadcast_shapes(*(np.shape(v)[: np.ndim(v) - kinds[name].ndim] for name, v in params.items()))
        full = {name: np.broadcast_to(v, batch + kinds[name].shape_for(1)) for name, v in params.items()}
        rows = [self.function(data.x, **{name: v[at] for name, v in full.items()}) for at in np.ndindex(batch)]
        self.calls += len(rows)
        return np.array(rows, dtype=float).reshape(*batch, -1)

    def simulate(self, rng, size, params):
        raise NotImplementedError


def normal_terms(y, coef, sd):
    return -(((y - DESIGN.astype(coef.dtype) @ coef) / sd) ** 2) / 2 - np.log(sd)


def normal_score(data, coef, sd):
    errors = data.x - DESIGN @ coef
    return {"coef": errors @ DESIGN / sd**2, "sd": errors @ errors / sd**3 - len(errors) / sd}


def in_float32(y, coef, sd):
    return normal_terms(np.float32(y), np.float32(coef), np.float32(sd)).sum()


@pytest.mark.parametrize(
    ("function", "score", "short", "most_calls"),
    [
        (normal_terms, None, 1e-7, 1000),
        (lambda y, coef, sd: normal_terms(y, coef, sd).sum(), None, 1e-7, 2000),
        (normal_terms, normal_score, 1e-7, 150),
        (in_float32, None, 1e-3, 4000),
    ],
    ids=["terms", "total", "score", "float32"],
)
def test_thirty_coefficients_are_found_from_the_truth_for_less_than_a_few_hessians(function, score, short, most_calls):
    """One Hessian by differences takes about 1,000 calls."""
    model = OnePointAtATime(function, {"coef": Interval(size=30), "sd": Shape()}, score=score)
    found = find_maximum(model, Data(Y), {}, [{"coef": TRUTH, "sd": np.float64(1)}], wide=False)
    coef, (squares,) = np.linalg.lstsq(DESIGN, Y)[:2]
    assert normal_terms(Y, **found).sum() > normal_terms(Y, coef, np.sqrt(squares / 300)).sum() - short
    assert model.calls < most_calls


@pytest.mark.parametrize("vectorised", [True, False])
def test_a_float32_likelihood_has_its_maximum(vectorised):
    def loglik(x, mean, sd):
        return (-(((np.float32(x) - np.float32(mean)) / np.float32(sd)) ** 2) / 2 - np.log(np.float32(sd))).sum()

    for n in (10, 300):
        found = find_maximum(OnePointAtATime(loglik, {"mean": Interval(), "sd": Shape()}, vectorised), Data(Y[:n]), {})
        assert found == pytest.approx({"mean": Y[:n].mean(), "sd": Y[:n].std()}, abs=5e-3 * Y.std())


@pytest.mark.parametrize("size", [3, 12])
def test_entries_of_a_vector_reach_the_edges_of_their_domain(size):
    heads = np.append([0.0, 10.0], 1 + np.arange(size - 2) % 9)
    model = OnePointAtATime(
        lambda x, p: special.xlogy(x, p) + special.xlog1py(10 - x, -p), {"p": Probability(size=size)}
    )
    found = find_maximum(model, Data(heads), {})["p"]
    assert (found[0], found[1]) == (0, 1)
    assert found == pytest.approx(heads / 10, abs=1e-5)


def test_a_share_reaches_zero():
    found = find_maximum(OnePointAtATime(lambda x, p: special.xlogy(x, p), {"p": Simplex(3)}), Data(np.arange(3.0)), {})
    assert found["p"][0] == 0
    assert found["p"] == pytest.approx([0, 1 / 3, 2 / 3])


@pytest.mark.parametrize("vectorised", [True, False])
@pytest.mark.parametrize("mean", [lambda a, b: a * b, lambda a, b: a + b, lambda a, b: a], ids=["ab", "a+b", "a"])
def test_a_parameter_that_the_data_cannot_identify_leaves_a_maximum(mean, vectorised):
    x = 3 + Y[:50] / 10
    kinds = {"a": Shape(), "b": Shape(), "sd": Shape(), "unused": Interval()}
    model = OnePointAtATime(
        lambda x, a, b, sd, unused: -(((x - mean(a, b)) / sd) ** 2) / 2 - np.log(sd), kinds, vectorised
    )
    found = find_maximum(model, Data(x), {})
    assert (mean(found["a"], found["b"]), found["sd"]) == pytest.approx((x.mean(), x.std()), rel=1e-4)


@pytest.mark.parametrize("size", [2, 12])
@pytest.mark.parametrize("log_cdf", [special.log_expit, special.log_ndtr])
def test_a_limit_that_no_point_reaches_is_no_maximum(log_cdf, size):
    model = OnePointAtATime(lambda x, eta: x * log_cdf(eta) + (20 - x) * log_cdf(-eta), {"eta": Interval(size=size)})
    assert find_maximum(model, Data(np.arange(float(size))), {}) is None
    assert find_maximum(model, Data(1 + np.arange(float(size))), {}) is not None


def test_a_kink_that_was_not_declared_does_not_hide_the_maximum():
    x = Y[:31]
    model = OnePointAtATime(lambda x, loc, sd: -abs(x - loc) / sd - np.log(sd), {"loc": Interval(), "sd": Shape()})
    found = find_maximum(model, Data(x), {})
    assert model.loglik(Data(x), found) == pytest.approx(-31 * (1 + np.log(abs(x - np.median(x)).mean())), abs=1e-3)


def test_nan_is_forgiven_only_in_an_entry_that_the_likelihood_ignores():
    model = OnePointAtATime(lambda x, means: -((x - means[0]) ** 2), {"means": Interval(size=2)})
    data, best = Data(np.ones(3)), {"means": np.array([1.0, 7.0])}
    assert list(with_ignored_entries(model, data, {"means": np.array([2, np.nan])}, best)["means"]) == [2, 7]
    assert np.isnan(with_ignored_entries(model, data, {"means": np.array([np.nan, 2])}, best)["means"][0])


def test_nan_is_forgiven_in_an_ignored_parameter_that_the_reference_left_on_an_edge():
    """A chain that never leaves state 0 says nothing of q."""
    kinds = dict.fromkeys("pq", Interval(0.0, 1.0, ends=(0.0, 1.0)))
    model, best = OnePointAtATime(lambda x, p, q: np.log1p(-p) + 0 * x, kinds), dict.fromkeys("pq", np.float64(0))
    assert with_ignored_entries(model, Data(np.zeros(3)), best | {"q": np.float64("nan")}, best) == best
