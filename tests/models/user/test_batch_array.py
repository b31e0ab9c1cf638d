import numpy as np
import pytest
from scipy import special

from mlecheck.models.user.batch_array import BatchArray

RNG = np.random.default_rng(0)
X, MATRICES = RNG.normal(size=(3, 3)), RNG.normal(size=(3, 3, 3))  # Equal lengths, so that no mistake changes a shape.


def in_place(a):
    row, first = a[0], a[0, 0]
    row += 1
    first += 1
    return a * first


OPERATIONS = [
    lambda a: special.expit(a * X[0] - 1),
    lambda a: a.sum(axis=0) + np.mean(a, -1) + np.max(a) + a.sum(axis=1, keepdims=True),
    lambda a: np.logaddexp.reduce(a),
    lambda a: X @ a + a @ X + a @ a.T,
    lambda a: X @ a[0] + np.dot(a[1], X) + a[0] @ a[2] + X[0] @ a[1],
    lambda a: a[[0, 2, 2], [1, 1, 0]] + a[..., 1] + a[1, :, None] + a[:, ::-1],
    lambda a: a[X > 0],
    lambda a: np.where(a > X, a, 0) + np.clip(a, -1, X + 5),
    lambda a: np.cumsum(a, axis=1) + np.cumsum(a[0]) + np.diff(a).sum(),
    lambda a: sum(row * k for k, row in enumerate(a)),
    lambda a: a if a[0, 0] < 100 else -a,
    in_place,
]


@pytest.mark.parametrize("operation", OPERATIONS)
def test_each_point_gets_what_numpy_gives_it_alone(operation):
    found = operation(BatchArray(np.moveaxis(MATRICES, 0, -1).copy())).values
    assert np.moveaxis(found, -1, 0) == pytest.approx(np.array([operation(a.copy()) for a in MATRICES]))


@pytest.mark.parametrize(
    "operation",
    [
        np.asarray,
        np.sort,
        lambda a: float(a[0]),
        lambda a: bool(a[0] > 1),
        lambda a: np.ones(3).__iadd__(a),
        lambda a: a * [1, 2, 3],
    ],
)
def test_any_other_operation_is_refused(operation):
    with pytest.raises(TypeError):
        operation(BatchArray(np.arange(9.0).reshape(3, 3)))
