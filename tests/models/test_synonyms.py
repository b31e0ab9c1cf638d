import pytest

from mlecheck.errors import UsageError
from mlecheck.models.registry import get_model


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("gaussian", "normal"),
        ("t", "student_t"),
        ("lnorm", "lognormal"),
        ("Log-Normal", "lognormal"),
        ("expon", "exponential"),
        ("nbinom", "negative_binomial"),
        ("OLS", "linear"),
        ("logistic_regression", "logit"),
        ("weibul", "weibull"),
    ],
)
def test_a_synonym_or_a_misspelling_leads_to_the_right_name(name, meant):
    with pytest.raises(UsageError, match=f"Did you mean '{meant}'"):
        get_model(name)


@pytest.mark.parametrize("name", ["binomial", "loggamma", "skew_normal", "truncnorm", "chi2"])
def test_another_distribution_gets_no_suggestion(name):
    with pytest.raises(UsageError, match="unknown family") as refusal:
        get_model(name)
    assert "Did you mean" not in str(refusal.value)
