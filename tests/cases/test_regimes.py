"""Each regime's data is what docs/checks.md says, measured on the data itself."""

import numpy as np
import pytest
from hypothesis import given, settings

from mlecheck.cases.generation import draw_cases
from mlecheck.cases.regimes import regimes_of
from mlecheck.cases.scope import Scope
from mlecheck.cases.strategies import cases
from mlecheck.errors import UsageError
from mlecheck.models.registry import get_model


@pytest.fixture
def draw(seed):
    def draw(regime, name="normal", count=100, **scope):
        family = get_model(name)
        drawn = list(draw_cases(family, regimes_of(family)[regime], Scope(**scope), count, seed))
        assert len(drawn) == count
        return drawn

    return draw


def test_ordinary_cases_differ_and_cover_their_ranges_independently(draw):
    drawn = draw("ordinary")
    sizes, scales = np.log([[len(case.x), case.truth["sd"]] for case in drawn]).T
    assert np.exp([sizes.min(), sizes.max(), scales.min(), scales.max()]) == pytest.approx([10, 500, 0.1, 10])
    assert len({case.x[0] for case in drawn}) == 100
    assert abs(np.corrcoef(sizes, scales)[0, 1]) < 0.5
    assert {np.sign(case.truth["mean"]) for case in drawn} >= {-1, 1}


def test_units_leave_no_two_decades_out(draw):
    decades = np.sort(np.log10([case.x.std() for case in draw("units")]))
    assert (decades[0] < -8.5, decades[-1] > 8.5, np.diff(decades).max() < 1.5) == (True, True, True)
    assert 40 <= (np.abs(decades) <= 4).sum() <= 60


def test_offsets_reach_both_ends_and_both_signs(draw):
    offsets = np.array([case.x.mean() / case.x.std() for case in draw("offset")])
    assert 3e3 < np.abs(offsets).min() < 2e4
    assert np.abs(offsets).max() > 3e8
    assert offsets.min() < 0 < offsets.max()


def test_small_and_large_data_reach_the_ends(draw):
    assert {len(case.x) for case in draw("small-n")} == set(range(2, 10))
    sizes = [len(case.x) for case in draw("large-n", count=10)]
    assert (sizes[0], sizes[-1], sizes == sorted(sizes)) == (501, 20_000, True)


def test_shape_reaches_33_dimensions_and_a_condition_of_1e8(draw):
    drawn = draw("shape", "mvnormal")
    assert max(case.x.shape[1] for case in drawn) == 33
    assert max(np.linalg.cond(case.truth["cov"]) for case in drawn) > 5e7


def test_the_boundary_holds_all_heads_and_all_tails(draw):
    assert {0.0, 1.0} <= {case.x.mean() for case in draw("boundary", "bernoulli")}


def test_each_type_arrives_with_values_that_it_holds(draw):
    drawn = draw("dtypes") + draw("dtypes", "bernoulli")
    assert {case.x.dtype.name for case in drawn} == {"int64", "int32", "uint8", "float32", "bool"}
    assert all((case.x == case.sample.x).all() for case in drawn)


def test_fixed_comes_in_every_subset(draw):
    drawn = draw("fixed", count=300)
    assert {tuple(case.fixed) for case in drawn} == {("mean",), ("sd",), ("mean", "sd")}
    assert any(case.fixed.get("mean") == 0 for case in drawn)


@settings(max_examples=25)
@given(cases("exponential", "units", sizes=(20, 30)))
def test_the_public_strategy_gives_data_with_its_maximum(case):
    assert 20 <= len(case.x) <= 30
    assert case.best["scale"] == pytest.approx(case.x.mean(), rel=1e-12)


def test_a_regime_that_does_not_apply_is_refused():
    with pytest.raises(UsageError, match="unknown regime for bernoulli"):
        cases("bernoulli", "offset")


def test_positive_bytes_can_lie_close_together_as_pixels_do(draw):
    spreads = [case.x.std() / case.x.mean() for case in draw("dtypes", "gamma", 300) if case.dtype == "uint8"]
    assert min(spreads) < 0.15
