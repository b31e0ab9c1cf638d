import numpy as np
import pytest

import mlecheck

RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("family", "x"),
    [
        ("mvnormal", RNG.normal(size=(40, 2)) @ [[1, 0.7], [0, 2]]),
        ("mvnormal_zero_mean", RNG.normal(size=(40, 2)) @ [[1, 0.7], [0, 2]]),
        ("categorical", RNG.integers(4, size=40)),
    ],
)
def test_errors_in_closed_form_are_those_of_the_observed_information(family, x):
    fit = mlecheck.fit(family, x, weights=RNG.uniform(0.5, 2, 40))
    errors = [value[np.tril_indices(2)] if value.ndim == 2 else value for value in fit.stderr.values()]
    assert np.concatenate(errors) == pytest.approx(np.sqrt(np.diag(fit.vcov)), rel=1e-5)


def test_a_normal_of_62_columns_has_standard_errors():
    x = RNG.normal(size=(200, 62))
    assert mlecheck.fit("mvnormal", x).stderr["mean"] == pytest.approx(x.std(axis=0) / 200**0.5)


def test_2002_categories_have_intervals():
    low, high = mlecheck.fit("categorical", np.arange(4004) % 2002).interval()["p"]
    assert (high - low) / 2 == pytest.approx(1.959964 * (2001 / 4004) ** 0.5 / 2002)
