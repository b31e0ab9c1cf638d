import numpy as np
import pytest
from scipy import special

from mlecheck.numerics.ranges import Ranges


@pytest.mark.parametrize("length", [1, 2, 7, 16, 45])
@pytest.mark.parametrize("spread", [1, 60])
def test_sums_match_those_of_a_full_table_however_the_values_differ_in_size(length, spread, quiet):
    rng = np.random.default_rng(length)
    stop = np.sort(rng.integers(length + 1, size=80))[::-1]
    start = rng.integers(stop + 1) * (rng.random(80) < 0.8)
    holds = (start[:, None] <= np.arange(length)) & (np.arange(length) < stop[:, None])
    ranges = Ranges(start, stop, length)
    for summation, table in ((ranges.at_places, holds), (ranges.over_ranges, holds.T)):
        logs = spread * rng.standard_normal((3, len(table)))
        np.testing.assert_allclose(summation(np.add, np.exp(logs)), np.exp(logs) @ table, rtol=1e-10)
        expected = special.logsumexp(np.where(table, 30 * logs[..., None], -np.inf), axis=1)
        np.testing.assert_allclose(summation(np.logaddexp, 30 * logs), expected, rtol=1e-12, atol=1e-12)
