import numpy as np
import pytest

from mlecheck import Correlation, Location, Ordered, PositiveDefinite, Scale, Simplex, check_gradient

KINDS = [Location(size=2), Scale(size=(1, 2)), Ordered(2), Simplex(2), Correlation(2), PositiveDefinite(2)]


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: type(kind).__name__)
def test_every_free_entry_of_a_kind_with_a_size_is_tested(kind, seed):
    weights = np.arange(1.0, 1 + np.prod(kind.shape)).reshape(kind.shape)
    slip = np.where(weights == 2, 1.1, 1.0)

    def check(factor):
        def gradient(a):
            return {"a": factor * weights * np.cos(a)}

        return check_gradient(lambda a: np.sum(weights * np.sin(a)), gradient, {"a": kind}, seed=seed)

    assert check(1.0).ok
    assert not check(slip).ok
