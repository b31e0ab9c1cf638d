import itertools

import numpy as np
import pytest
from scipy import optimize, special, stats
from sklearn.mixture import GaussianMixture
from trials import case_of, trial_of, verdict

import mlecheck
from mlecheck.core.data import Data
from mlecheck.models.registry import get_model
from mlecheck.reference.gap import prove

MODEL = get_model("normal_mixture")
TRUTH = {"proportions": np.array([0.7, 0.3]), "means": np.array([5.0, -1.0]), "sds": np.array([2.0, 0.7])}
DATA = MODEL.simulate(np.random.default_rng(0), 120, TRUTH)


def scipy_loglik(x, proportions, means, sds):
    return special.logsumexp(stats.norm.logpdf(x[:, None], means, sds), b=proportions, axis=1).sum()


@pytest.mark.parametrize(("k", "n"), [(1, 50), (2, 100), (2, 3000), (3, 400), (4, 600)])
def test_estimate_is_the_best_of_scikit_learns_starts_in_order_of_mean(k, n):
    family, rng = get_model(f"normal_mixture({k})"), np.random.default_rng(k)
    x = family.simulate(rng, n, family.draw(dict.fromkeys(family.parameters, 0.5), rng, k)).x
    peer = GaussianMixture(k, tol=1e-13, reg_covar=0, n_init=3, max_iter=5000, random_state=0).fit(x[:, None])
    best = mlecheck.fit(family, x)
    assert best.loglik == pytest.approx(n * peer.score(x[:, None]), abs=1e-7)
    np.testing.assert_allclose(best.params["means"], np.sort(peer.means_[:, 0]), atol=1e-3)


def test_the_order_of_the_labels_makes_no_difference_at_50_digits():
    swapped = {name: value[::-1] for name, value in TRUTH.items()}
    proof = prove(MODEL, DATA, TRUTH, swapped)
    assert (proof.method, proof.gap) == ("at 50 digits", 0)
    assert proof.returned == pytest.approx(scipy_loglik(DATA.x, **TRUTH), rel=1e-14)


@pytest.mark.parametrize("names", [*itertools.combinations(TRUTH, 1), *itertools.combinations(TRUTH, 2)])
def test_fixed_values_keep_their_labels_and_the_rest_is_the_maximum(names):
    fixed = {name: TRUTH[name] for name in names}

    def loss(v):
        moved = {
            "proportions": special.softmax(np.log(TRUTH["proportions"]) + v[:2]),
            "means": TRUTH["means"] + v[2:4],
            "sds": TRUTH["sds"] * np.exp(v[4:]),
        }
        return -scipy_loglik(DATA.x, **moved | fixed)

    best = mlecheck.fit(MODEL, DATA.x, fixed=fixed)
    assert best.loglik == pytest.approx(-optimize.minimize(loss, np.zeros(6)).fun, abs=1e-7)
    assert all((best.params[name] == value).all() for name, value in fixed.items())


def test_whole_weights_are_repeated_values():
    weights = np.arange(DATA.n) % 3
    weighted, repeated = (
        mlecheck.fit(MODEL, DATA.x, weights=weights),
        mlecheck.fit(MODEL, DATA.x.repeat(weights)),
    )
    assert weighted.loglik == pytest.approx(repeated.loglik, rel=1e-13)


@pytest.mark.parametrize(("shift", "factor"), [(1e9, 1.0), (0.0, 1e-9), (0.0, 1e9)])
def test_the_fit_follows_a_change_of_units(shift, factor):
    moved = MODEL.response.transform_data(DATA, shift, factor)
    mapped = MODEL.transform_params(mlecheck.fit(MODEL, DATA.x).params, shift, factor)
    assert abs(prove(MODEL, moved, mlecheck.fit(MODEL, moved.x).params, mapped).gap) < 1e-9


def test_a_spike_on_one_value_is_higher_but_not_regular():
    data = Data(np.append(DATA.x, [9.0, 9.0]))
    spike = {
        "proportions": np.array([0.98, 0.02]),
        "means": np.array([3.0, 9.0]),
        "sds": np.array([3.0, 1e-30]),
    }
    best = mlecheck.fit(MODEL, data.x)
    assert scipy_loglik(data.x, **spike) > best.loglik
    assert MODEL.regular(data, best.params)
    assert not MODEL.regular(data, spike)


def test_a_maximum_on_a_chance_pair_is_regular_but_is_not_the_estimate():
    x = np.append(DATA.x, [30.0, 30.001])
    pair = {
        "proportions": np.array([120, 2]) / 122,
        "means": np.array([DATA.x.mean(), 30.0005]),
        "sds": np.array([DATA.x.std(), 0.0005]),
    }
    assert MODEL.regular(Data(x), pair)
    assert mlecheck.fit(MODEL, x).params["sds"].min() > 0.1


def test_a_narrow_component_with_many_values_is_found():
    rng = np.random.default_rng(1)
    x = np.append(rng.normal(0, 1, 300), rng.normal(0.4, 1e-3, 40))
    assert mlecheck.fit(MODEL, x).params["sds"].min() == pytest.approx(1e-3, rel=0.4)


@pytest.mark.parametrize("x", [[1.0] * 9, [0, 1] * 9, [0.0, 1.0, 5.0]])
def test_too_few_distinct_values_have_no_maximum(x):
    with pytest.raises(mlecheck.NoMaximum, match="spike"):
        mlecheck.fit(MODEL, x)


@pytest.mark.parametrize("k", [0, 11])
def test_the_number_of_components_is_limited(k):
    with pytest.raises(mlecheck.UsageError, match="from 1 to 10"):
        get_model(f"normal_mixture({k})")


@pytest.mark.usefixtures("quiet")
def test_a_point_where_the_score_vanishes_is_judged_as_a_lower_peak():
    """Two equal components at the fit of one normal are a fixed point of EM."""
    rng = np.random.default_rng(0)
    x = np.append(rng.normal(0, 1, 100), rng.normal(5, 1, 50))
    equal = {"proportions": np.full(2, 0.5), "means": np.full(2, x.mean()), "sds": np.full(2, x.std())}
    assert verdict("maximum", trial_of(equal, case_of(x, "normal_mixture"))) == "warn"
    assert not mlecheck.verify("normal_mixture", x, equal).ok
