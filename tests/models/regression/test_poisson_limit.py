"""A negative binomial regression whose Poisson limit is a local supremum, with a valley between it and the peak."""

import numpy as np
import pytest
from scipy import stats
from trials import trial_of

from mlecheck.cases.case import admit
from mlecheck.checks.diagnoses.particular import mistake
from mlecheck.checks.trial import LOWER_PEAK
from mlecheck.core.data import Data
from mlecheck.models.registry import get_model

pytestmark = pytest.mark.usefixtures("quiet")

X = np.c_[np.ones(5), [-3.0, -3.0, -1.0, -1.0, -1.0]]
Y = np.array([160.0, 160.0, 0.0, 15.0, 15.0])
COEF = np.log([2.5, 0.25])  # It fits the means of both groups, which is best at any size.


def trial(size, coef=COEF):
    case = admit(get_model("negative_binomial_regression"), Data(X, ndim=1, y=Y), {}, "float64")
    return trial_of({"coef": coef, "size": size}, case)


def test_the_profile_dips_between_the_peak_and_the_limit():
    mean = np.exp(X @ COEF)
    peak, valley = (stats.nbinom.logpmf(Y, size, size / (size + mean)).sum() for size in (1.7, 100))
    assert peak - 1 > stats.poisson.logpmf(Y, mean).sum() > valley + 0.3


@pytest.mark.parametrize("size", [1e6, 1e8, 1e12])
def test_an_answer_at_the_limit_is_at_a_lower_peak(size):
    answer = trial(size)
    fault = answer.challenge(answer.best.params, "")
    assert (fault.severity, fault.cause) == ("warn", LOWER_PEAK)


@pytest.mark.parametrize(("size", "coef"), [(1e8, np.add(COEF, [0.05, 0])), (1000.0, COEF), (10.0, COEF)])
def test_an_answer_that_is_on_a_slope_fails(size, coef):
    answer = trial(size, coef)
    assert answer.challenge(answer.best.params, "").severity == "fail"


def test_a_huge_size_is_not_put_down_to_moments():
    assert mistake.explain([trial(1e8)], [], None) is None
