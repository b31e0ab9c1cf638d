"""A regression and a mixture on a user's family, and finding a user's model again."""

import numpy as np
import pytest

import mlecheck
from mlecheck.models.registry import get_model


def maxwell(constant):
    return mlecheck.define_family(
        "maxwell",
        {"a": mlecheck.Scale()},
        lambda x, a: constant + 2 * np.log(x) - 3 * np.log(a) - (x / a) ** 2 / 2,
        lambda rng, n, a: a * np.sqrt(rng.chisquare(3, n)),
    )


def test_a_mixture_of_a_users_family_is_verified():
    model, x = mlecheck.mixture(maxwell(np.log(2 / np.pi) / 2), 2), np.array([1, 2, 3, 4, 1000, 2000, 3000, 4000.0])
    apart = {"proportions": [0.5, 0.5], "a": [2.5**0.5, 1000 * 2.5**0.5]}  # a² is a third of the mean square.
    assert mlecheck.verify(model, x, apart).ok
    assert not mlecheck.verify(model, x, apart | {"proportions": [0.8, 0.2]}).ok


def test_a_regression_names_the_missing_constant_of_its_family():
    model = mlecheck.regression(maxwell(0.0), "a", "log")
    with pytest.raises(mlecheck.UsageError, match=r"integrates to 1\.25"):
        mlecheck.verify(model, np.ones((3, 1)), {"coef": [0.0]}, y=[1.0, 2.0, 3.0])


@pytest.mark.parametrize("family", ["poisson", "scipy.stats.gumbel_r"])
def test_the_name_that_a_record_stores_finds_the_model_again(family):
    models = [mlecheck.mixture(family, 3), *([mlecheck.regression(family)] if "." in family else [])]
    assert [list(get_model(model.name).parameters) for model in models] == [list(model.parameters) for model in models]
