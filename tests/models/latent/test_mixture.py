import numpy as np
import pytest
from own_models import own
from scipy import optimize, special, stats

import mlecheck

RNG = np.random.default_rng(0)
FIRST = RNG.random(200) < 0.35


def poisson_em(x, steps=3000):
    values, counts = np.unique(x, return_counts=True)
    proportions, rates = np.array([0.5, 0.5]), x.mean() * np.array([0.5, 1.5])
    for _ in range(steps):
        mass = special.softmax(np.log(proportions) + special.xlogy(values[:, None], rates) - rates, axis=1).T * counts
        proportions, rates = mass.sum(axis=1) / len(x), mass @ values / mass.sum(axis=1)
    return proportions, rates


def test_a_poisson_mixture_is_the_fixed_point_of_em():
    x = RNG.poisson(np.where(FIRST, 2, 9))
    found = mlecheck.fit(mlecheck.mixture("poisson", 2), x).params
    assert np.array(list(found.values())) == pytest.approx(np.array(poisson_em(x, 300)), rel=1e-6)


def test_a_mixture_of_normals_has_the_maximum_of_the_normal_mixture():
    x = np.where(FIRST, RNG.normal(0, 1, 200), RNG.normal(5, 2, 200))
    found = mlecheck.fit(mlecheck.mixture("normal", 2), x)
    assert found.loglik == pytest.approx(mlecheck.fit("normal_mixture", x).loglik, abs=1e-8)


def test_a_mixture_of_a_users_family_matches_a_direct_search_from_the_truth():
    x = np.where(FIRST, RNG.gumbel(0, 1, 200), RNG.gumbel(8, 2, 200))

    def cost(at):
        return -np.log(at[0] * stats.gumbel_r.pdf(x, *at[1:3]) + (1 - at[0]) * stats.gumbel_r.pdf(x, *at[3:])).sum()

    expected = optimize.minimize(cost, [0.35, 0, 1, 8, 2], bounds=[(0.1, 0.9)] + [(None, None), (0.3, 9)] * 2).fun
    assert mlecheck.fit(mlecheck.mixture(own("branching_gumbel"), 2), x).loglik == pytest.approx(-expected, abs=1e-5)


def test_censored_lifetimes_use_the_mixture_of_the_tails():
    x = np.minimum(RNG.exponential(np.where(FIRST, 1, 20)), 30)

    def cost(at):
        shares, scales = special.expit([at[0], -at[0]]), np.exp(at[1:])
        return -np.log((np.exp(-x[:, None] / scales) / np.where(x[:, None] < 30, scales, 1)) @ shares).sum()

    found = mlecheck.fit(mlecheck.mixture("exponential", 2), x, censored=x == 30)
    assert found.loglik == pytest.approx(-optimize.minimize(cost, [0, 0, 3]).fun, abs=1e-6)


@pytest.mark.parametrize(("steps", "ok"), [(300, True), (1, False)])
def test_em_passes_a_check_only_if_it_is_run_to_the_end(steps, ok):
    model = mlecheck.mixture("poisson", 2)

    def fit(x):
        return dict(zip(model.parameters, poisson_em(x, steps), strict=True))

    options = {"effort": "quick", "regimes": "ordinary", "checks": "maximum", "sizes": (100, 300), "in_process": True}
    assert mlecheck.check(fit, model, seed=0, **options).ok == ok


@pytest.mark.parametrize(("family", "k", "words"), [("mvnormal", 2, "single numbers"), ("gamma", 1, "from 2 to 10")])
def test_what_cannot_be_mixed_is_named(family, k, words):
    with pytest.raises(mlecheck.UsageError, match=words):
        mlecheck.mixture(family, k)


def test_a_mixture_of_counts_takes_no_window_as_its_family_takes_none():
    # The chance of a window leaves out its lower end, which for counts is a value that can be seen.
    with pytest.raises(mlecheck.UsageError, match="does not take `window`"):
        mlecheck.fit(mlecheck.mixture("scipy.stats.poisson", 2), [1, 1, 2, 2, 3, 8, 9, 9, 12], window=(1, 20))
