import numpy as np
import pytest

from mlecheck.errors import UsageError
from mlecheck.models.registry import get_model
from mlecheck.subjects.answer import Reader, Unreadable


def read(value, returns=None, family="normal"):
    return Reader(get_model(family), returns).read(value)


@pytest.mark.parametrize(
    ("value", "returns"),
    [
        ({"sd": 2.0, "mean": 1.0}, None),
        ({"mean": 1.0, "var": 4.0}, None),
        ({"mean": np.array([1.0]), "var": np.array([[4.0]])}, None),
        ((4.0, "x", 1.0), "var, _, mean"),
        (np.array([1.0, 2.0]), ("mean", "sd")),
        ({"mu": 1.0, "s": 2.0}, "mu=mean,s=sd"),
        ({"mu": 1.0, "sd": 2.0}, {"mu": "mean"}),
        ({"mean": 1.0, "sd": 4.0}, "sd=var"),
    ],
)
def test_every_spelling_of_one_answer_reads_the_same(value, returns):
    assert read(value, returns).params == {"mean": 1.0, "sd": 2.0}


def test_a_precision_is_read_as_its_inverse():
    answer = read({"mean": np.zeros(2), "precision": np.array([[2.0, 1.0], [1.0, 1.0]])}, family="mvnormal")
    assert answer.params["cov"] == pytest.approx(np.array([[1, -1], [-1, 2]]))


def test_other_keys_are_listed():
    assert read({"mean": 0.0, "sd": 1.0, "nit": None, "loglik": 1.0}).ignored == ["nit"]


@pytest.mark.parametrize(
    ("value", "returns", "words"),
    [
        ((1.0, 2.0), None, "takes mean,sd or mean,var"),
        ({"mu": 1.0, "sd": 2.0}, None, "--returns mu=mean"),
        ({"x": np.array([1.0, 2.0]), "fun": 3.0}, None, "not all of them in x"),
        ((1.0, 2.0, 3.0), "mean,sd", "returned 3 values"),
        (None, None, "returned None"),
    ],
)
def test_nothing_is_guessed(value, returns, words):
    with pytest.raises(Unreadable, match=words):
        read(value, returns)


@pytest.mark.parametrize(
    ("returns", "words"), [("mean,sdd", "Did you mean 'sd'"), ("mean", "leaves out sd"), ("mean,mean", "once")]
)
def test_a_bad_returns_is_refused(returns, words):
    with pytest.raises(UsageError, match=words):
        read(None, returns)


def test_labels_are_dropped_only_where_they_can_only_be_those_of_the_coefficients():
    table = {"a": {"b": 2.0, "a": 1.0}, "b": {"a": 2.0, "b": 5.0}}
    errors = {"stderr": {"a": 1.0, "b": 2.0}, "vcov": table}
    answer = read({"coef": np.zeros(2), "sd": 1.0} | errors, family="linear")
    assert (answer.stderr.tolist(), answer.vcov.tolist(), answer.ignored) == ([1, 2], [[1, 2], [2, 5]], [])
    for answer in (
        read({"coef": np.zeros(1), "sd": 1.0} | errors, family="linear"),
        read({"mean": 0, "sd": 1} | errors),
    ):
        assert answer.ignored == ["stderr.a", "stderr.b", "vcov.a", "vcov.b"]
