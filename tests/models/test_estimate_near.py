"""The climb from a hint, which derived cases use in place of the search for the highest peak."""

import numpy as np
import pytest
from scipy import stats

from mlecheck.cases.case import admit
from mlecheck.core.data import Data
from mlecheck.models.registry import get_model


@pytest.mark.parametrize("name", ["garch", "normal_hmm", "normal_mixture", "mvnormal_mixture"])
@np.errstate(all="ignore")
def test_on_clear_data_the_climb_from_the_truth_ends_where_the_wide_search_does(name):
    model, rng = get_model(name), np.random.default_rng(0)
    truth = model.draw_at(0.7, rng, 2)
    data = model.simulate(rng, 1000, truth)
    near, highest = model.estimate_near(data, {}, truth), model.estimate(data, {})
    assert model.loglik(data, near) == pytest.approx(model.loglik(data, highest), abs=1e-6)


@pytest.mark.parametrize(("highest", "means"), [(False, [5, 40]), (True, [0, 25])])
@np.errstate(all="ignore")
def test_only_a_case_that_asks_for_the_highest_peak_leaves_the_peak_of_its_hint(highest, means):
    # Of three clusters, it is likeliest to set apart the tight one.
    cluster = stats.norm.ppf((np.arange(50) + 0.5) / 50)
    x = np.concatenate([0.05 * cluster, 10 + cluster, 40 + cluster])
    hint = {"proportions": np.array([2, 1]) / 3, "means": np.array([5.0, 40.0]), "sds": np.array([5.0, 1.0])}
    case = admit(get_model("normal_mixture"), Data(x), {}, hint=hint, highest=highest)
    np.testing.assert_allclose(case.best["means"], means, atol=0.3)
