import numpy as np
import pytest
from scipy import stats

import mlecheck


def test_a_fit_outlives_the_reuse_of_small_arrays():
    x, weights = np.array([1.0, 2.0, 6.0]), np.ones(3)
    one, many = mlecheck.fit("exponential", x, weights=weights), mlecheck.fit_many("exponential", x[None])
    expected = stats.expon.logpdf(x, scale=3).sum()
    x[:], weights[:] = 9, 9
    assert (one.loglik, many.loglik[0]) == pytest.approx((expected, expected))


def test_the_reuse_of_a_large_array_is_an_error_and_not_a_wrong_number():
    x = np.linspace(1, 2, 30_000)
    fits = mlecheck.fit("exponential", x), mlecheck.fit_many("exponential", x.reshape(3, -1))
    assert fits[0].stderr["scale"] == pytest.approx(1.5 / 30_000**0.5)
    x *= 2
    for fit in fits:
        with pytest.raises(mlecheck.UsageError, match="has changed"):
            _ = fit.loglik


@pytest.mark.parametrize(("fit", "shape"), [(mlecheck.fit, 10**9 + 1), (mlecheck.fit_many, (10**7, 101))])
def test_data_past_the_limit_is_refused_unread(fit, shape):
    with pytest.raises(mlecheck.UsageError, match="limit is 1,000,000,000"):
        fit("normal", np.broadcast_to(1.0, shape))
