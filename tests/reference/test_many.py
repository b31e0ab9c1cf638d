"""`fit_many` is `fit` on each row."""

import numpy as np
import pytest
from catalogue import assert_close, draw, each, flat, subsets, truth, ways, with_keyword

import mlecheck


def assert_like_a_loop(family, given, fixed=None):
    many = mlecheck.fit_many(family, given["x"], **{k: v for k, v in given.items() if k != "x"}, fixed=fixed)
    assert len(many) == len(given["x"])
    assert list(many.params) == list(family.parameters)
    for row in range(len(many)):
        own = {name: value if name == "window" else value[row] for name, value in given.items()}
        found = {name: values[row] for name, values in many.params.items()}
        try:
            one = mlecheck.fit(family, **own, fixed=fixed)
        except mlecheck.NoMaximum:
            assert not many.found[row]
            assert np.isnan([*flat(found), many.loglik[row]]).all()
            continue
        assert many.found[row]
        assert many.loglik[row] == pytest.approx(one.loglik, rel=1e-11, abs=1e-11)
        assert many[row].loglik == pytest.approx(one.loglik, rel=1e-11, abs=1e-11)
        if family.name != "categorical":  # Its rows are as long as the longest.
            assert_close(found, one.params, 1e-6, 1e-9)
    return many


@each()
def test_batch_is_a_loop_with_any_keyword(family):
    for way in ways(family):
        assert assert_like_a_loop(family, with_keyword(family, draw(family, (3, 61)), way)).found.any()


@each(subsets)
def test_batch_is_a_loop_with_any_subset_fixed(family):
    for names in [*subsets(family), family.parameters]:
        for way in {"plain", "censored"} & set(ways(family)):
            fixed = {name: truth(family)[name] for name in names}
            assert assert_like_a_loop(family, with_keyword(family, draw(family, (2, 61)), way), fixed).found.any()


@each()
def test_small_constant_and_wild_rows_do_not_spoil_the_rest(family):
    xs = np.concatenate([draw(family, (8, 7)), draw(family, (4, 7), truth(family, 0.9, extreme=True))])
    xs[1] = xs[1, 0]
    assert assert_like_a_loop(family, {"x": xs}).found.any()


@each()
def test_batch_too_large_for_one_block_repeats_its_rows_fits(family):
    xs = draw(family, (3, 61))
    few, many = (mlecheck.fit_many(family, np.concatenate([xs] * times)) for times in (1, 200))
    assert_close({name: values[-3:] for name, values in many.params.items()}, few.params, 1e-7)
    np.testing.assert_allclose(many.loglik[-3:], few.loglik, rtol=1e-10)


@pytest.mark.parametrize(
    ("family", "xs", "fixed"),
    [
        ("uniform", [[1, 3], [2, 3]], {"low": 1.5}),
        ("uniform", [[1, 3], [1, 2]], {"high": 2.5}),
        ("pareto", [[1, 3], [2, 3]], {"scale": 1.5}),
        ("categorical", [[0, 2], [0, 1]], {"p": [0.5, 0.5]}),
        ("bernoulli", [[0, 1], [1, 1]], {"p": 1}),
    ],
)
def test_row_that_a_fixed_value_makes_impossible_is_marked(family, xs, fixed):
    assert mlecheck.fit_many(family, xs, fixed=fixed).found.tolist() == [False, True]


def test_row_without_a_maximum_says_why_and_has_no_errors():
    many = mlecheck.fit_many("normal", [[1, 1], [1, 3]])
    assert repr(many) == "Fits('normal', 1 of 2 found)"
    np.testing.assert_allclose(flat(many.stderr), [np.nan, 0.5**0.5, np.nan, 0.5])
    with pytest.raises(mlecheck.NoMaximum, match="row 0: the data must hold two different values"):
        many[0]


@pytest.mark.parametrize(("family", "shape"), [("gamma", (2,)), ("mvnormal", (2, 2))])
def test_batch_with_no_maximum_anywhere_keeps_its_shapes(family, shape):
    many = mlecheck.fit_many(family, np.ones((2, 3, *shape[1:])))
    assert np.isnan(many.loglik).all()
    assert [value.shape for value in many.stderr.values()] == [value.shape for value in many.params.values()]
    assert next(iter(many.params.values())).shape == shape


def test_padding_at_weight_zero_is_ignored_even_by_an_end_point():
    many = mlecheck.fit_many("uniform", [[-99, 1, 2], [3, 5, 99]], weights=[[0, 1, 1], [1, 1, 0]])
    assert flat(many.params).tolist() == [1, 3, 2, 5]


def test_one_row_of_flags_serves_every_data_set():
    many = mlecheck.fit_many("exponential", [[1, 2, 3], [2, 4, 6]], censored=[0, 0, 1])
    assert many.params["scale"].tolist() == [3, 6]
