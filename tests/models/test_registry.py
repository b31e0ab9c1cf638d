import pytest

from mlecheck import UsageError
from mlecheck.models.registry import get_model


def test_option_in_brackets_builds_a_variant():
    assert get_model("normal_mixture(3)").name == "normal_mixture(3)"


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("gama", "Did you mean 'gamma'"),
        ("gamma(3)", "takes no option"),
        ("scipy.stats.dirichlet", "univariate"),
    ],
)
def test_bad_name_says_what_to_write(name, words):
    with pytest.raises(UsageError, match=words):
        get_model(name)
