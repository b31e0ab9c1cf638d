"""What `fit` and `fit_many` accept, and how they refuse the rest."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from catalogue import draw, each

import mlecheck
from mlecheck import UsageError

X, NAN, INF = [1.0, 2.0, 4.0, 7.0], np.nan, np.inf


def refused(words):
    return pytest.raises(UsageError, match=re.escape(words))


@pytest.mark.parametrize(
    "x",
    [
        tuple(X),
        np.array(X, "uint8"),
        np.array(X, "float32"),
        np.array(X, ">f8"),
        np.array(X)[:, None],
        np.repeat(X, 2)[::2],
        np.ma.array(X),
        pd.Series(X, index=[9, 3, 5, 1]),
        pd.Series(X, dtype="Int64"),
        pd.DataFrame({"x": X}),
        pl.Series(X),
    ],
)
def test_any_container_of_numbers_is_fitted_in_float64(x):
    assert mlecheck.fit("normal", x).params == {"mean": 3.5, "sd": 5.25**0.5}


@each()
def test_data_is_only_read(family):
    xs = draw(family, (2, 80))
    xs.flags.writeable = False
    assert mlecheck.fit_many(family, xs).loglik[0] == pytest.approx(mlecheck.fit(family, xs[0]).loglik)


@each()
def test_value_outside_the_support_is_named_with_its_place(family):
    support = family.support
    outside = [NAN, INF, -INF, support.low - 0.5, support.high + 1, *[support.low, support.high] * (not support.closed)]
    for value in outside + [1.5] * support.discrete:
        xs = draw(family, (2, 5))
        xs[1, 3] = value
        with refused("x[3] is"):
            mlecheck.fit(family, xs[1])
        with refused(f"but {family.name} data are {support.words}"):
            mlecheck.fit_many(family, xs)


@pytest.mark.parametrize(
    ("family", "x", "words"),
    [
        ("normal", [], "x is empty"),
        ("normal", 3.0, "shape (N,), not ()"),
        ("normal", [X, X], "shape (N,), not (2, 4)"),
        ("normal", ["a", "b"], "must hold real numbers"),
        ("normal", [[1, 2], [3]], "rows of equal length"),
        ("normal", [1j, 2], "its type is complex128"),
        ("normal", np.array(["2020-01-01"], "M8[D]"), "its type is datetime64"),
        ("normal", [10**400, 1], "too large"),
        ("normal", [1, None], "x[1] is nan, but normal data are finite numbers. Drop or fill the missing values."),
        ("normal", np.ma.array(X, mask=[0, 1, 0, 0]), "masked values"),
        ("mvnormal", X, "shape (N, d), one row for each observation"),
        ("mvnormal", np.zeros((3, 2001)), "2,001 columns, and the limit is 2,000"),
        ("dirichlet", [[0.5, 0.5], [0.5, 0.6]], "x[1] is [0.5 0.6]"),
        ("logit", [[1.0]], "give the design matrix as x, and the response as y"),
    ],
)
def test_bad_data_is_refused_with_the_cause(family, x, words):
    with refused(words):
        mlecheck.fit(family, x)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"y": X}, "takes no y"),
        ({"weights": [1, 1]}, "weights needs one value for each of the 4 observations, but has shape (2,)"),
        ({"weights": [1, -1e-9, 1, 1]}, "weights[1] is -1e-09"),
        ({"weights": [1, 1, NAN, 1]}, "weights[2] is nan"),
        ({"weights": [1, 1, 1, 2e100]}, "weights run from 0 to 1e100"),
        ({"weights": [0, 0, 0, 0]}, "every weight"),
        ({"censored": [0, 1, 2, 0]}, "censored[2] is 2.0"),
        ({"censored": True}, "one value for each"),
        ({"upper": [2, 1, 5, 8]}, "upper[1] is 1.0, but no interval can end before it starts"),
        ({"upper": [2, NAN, 5, 8]}, "upper[1] is nan"),
        ({"window": (2, 9)}, "x[0] is 1.0, but only values from 2 to 9 could be seen"),
        ({"window": (None, 5)}, "x[3] is 7.0"),
        *(({"window": bad}, "low < high") for bad in ((9, 0), (1, 1), 5, (0, 5, 9), "09", (0, NAN), (0, 10**400))),
        ({"fixed": [2]}, "fixed must map"),
        ({"fixed": {"shap": 2}}, "Did you mean 'shape'"),
        ({"fixed": {"shape": 0}}, "shape cannot be fixed at 0: it must be in (0, inf)"),
        ({"fixed": {"shape": NAN}}, "cannot be fixed at nan"),
        ({"fixed": {"shape": [1, 2]}}, "the fixed shape has shape (2,), where one number is needed"),
    ],
)
def test_bad_keyword_is_refused_with_the_cause(keywords, words):
    with refused(words):
        mlecheck.fit("gamma", X, **keywords)
    with pytest.raises(UsageError):
        mlecheck.fit_many("gamma", [X, X], **keywords)


@pytest.mark.parametrize(
    ("family", "x", "keywords", "words"),
    [
        ("poisson", X, {"censored": [0] * 4}, "poisson does not take `censored`; it takes weights, fixed"),
        ("uniform", X, {"window": (0, 9)}, "does not take `window`"),
        ("uniform", X, {"upper": X}, "does not take `upper`"),
        ("gamma", [-2, 1], {"upper": [0, 2]}, "x[0] is -2.0"),
        ("gamma", [0, 1], {"upper": [0, 2]}, "x[0] is 0.0"),
        ("beta", [0.5, 1], {"upper": [0.7, 2]}, "x[1] is 1.0"),
        ("mvnormal", np.eye(2), {"fixed": {"mean": [0, 0, 0]}}, "where shape (2,) is needed"),
        ("categorical", [0], {"fixed": {"p": np.eye(2)}}, "where a vector is needed"),
        ("logit", [[1.0], [1.0]], {"y": [0, 2]}, "y[1] is 2.0, but logit responses are 0 or 1"),
        ("logit", [[1.0], [NAN]], {"y": [0, 1]}, "x[1] is [nan]"),
    ],
)
def test_keyword_that_does_not_suit_the_family_is_refused(family, x, keywords, words):
    with refused(words):
        mlecheck.fit(family, x, **keywords)


def test_neutral_keywords_change_nothing_and_the_ends_of_a_window_can_be_seen():
    neutral = {"weights": [1] * 4, "censored": [0] * 4, "upper": X, "window": (None, None), "fixed": {}}
    assert mlecheck.fit("normal", X, **neutral).params == {"mean": 3.5, "sd": 5.25**0.5}
    ends = mlecheck.fit("exponential", [1, 7], window=(1, 7), fixed={"scale": 1})
    assert ends.loglik == pytest.approx(-8 - 2 * np.log(np.exp(-1) - np.exp(-7)))


def test_interval_that_starts_outside_the_window_counts_from_its_edge():
    found = mlecheck.fit("exponential", [0], upper=[3], window=(1, None), fixed={"scale": 1})
    assert found.loglik == pytest.approx(np.log1p(-np.exp(-2)))


@pytest.mark.parametrize(
    ("family", "xs", "keywords", "words"),
    [
        ("normal", X, {}, "shape (B, N), for B data sets of N observations"),
        ("mvnormal", [X, X], {}, "shape (B, N, d)"),
        ("normal", [X, X], {"weights": [[1] * 4, [0] * 4]}, "every weight of a data set is 0"),
        ("categorical", np.full((10_001, 1), 9999), {}, "more than 100,000,000 probabilities"),
    ],
)
def test_bad_batch_is_refused_with_the_cause(family, xs, keywords, words):
    with refused(words):
        mlecheck.fit_many(family, xs, **keywords)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [*(((level,), "between 0 and 1") for level in (0, 1, 95, NAN, "0.9")), ((0.9, "prof"), "Did you mean 'profile'")],
)
def test_bad_interval_is_refused(arguments, words):
    with refused(words):
        mlecheck.fit("normal", X).interval(*arguments)


def test_limits_are_reached_and_what_lies_past_them_is_refused():
    assert mlecheck.fit("categorical", [0, 1999]).vcov[0, -1] == pytest.approx(-0.125)
    with refused("vcov is computed for up to 2,000 rows, and this fit has 2,001"):
        mlecheck.fit("categorical", [0, 2000]).vcov  # noqa: B018
    with refused("standard errors are computed for up to 2,000 free numbers, and this fit has 2,001"):
        mlecheck.fit("categorical", range(2002)).vcov  # noqa: B018
    with refused("profile intervals are computed for up to 100 free numbers, and this fit has 101"):
        mlecheck.fit("categorical", range(102)).interval(method="profile")
    assert mlecheck.fit("poisson", [1, 3], weights=[1e100] * 2).params["rate"] == pytest.approx(2)


def test_columns_of_one_width_and_rows_of_a_regression_keep_their_meaning():
    """A table's column often arrives with shape (N, 1)."""
    x, weights = np.array([[1.0], [4.0]]), np.array([[2.0], [1.0]])
    assert mlecheck.fit("exponential", x, weights=weights).params == {"scale": 2}
    assert mlecheck.fit_many("exponential", x[None], weights=weights[None]).params["scale"] == [2]
    assert mlecheck.fit("mvnormal", x, weights=weights[:, 0]).params["mean"] == [2]


def test_a_list_of_masked_rows_is_refused():
    with pytest.raises(mlecheck.UsageError, match="masked"):
        mlecheck.fit_many("normal", [np.ma.masked_greater([1.0, 2, 9], 5)] * 2)


def test_the_limit_on_columns_is_reached_and_does_not_count_rows():
    assert mlecheck.fit("dirichlet", np.full((1, 2000), 1 / 2000), fixed={"alpha": np.ones(2000)}).params["alpha"].size
    assert mlecheck.fit_many("mvnormal", np.arange(2001.0).reshape(1, -1, 1)).params["mean"] == 1000


def test_each_regression_of_a_batch_has_its_own_responses():
    many = mlecheck.fit_many("linear", np.ones((2, 3, 1)), [[1, 2, 3], [4, 5, 9]])
    assert many.params["coef"].ravel() == pytest.approx([2, 6])


def test_only_a_missing_value_is_called_missing():
    with pytest.raises(UsageError, match=r"above 0\.$"):
        mlecheck.fit("gamma", [1, -1])
