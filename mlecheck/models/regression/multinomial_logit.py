from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from mlecheck.core.data import BLOCK, Data
from mlecheck.models.regression._classes import ClassRegression, class_weights, labels
from mlecheck.models.regression._design import Coefficients, usable_unit
from mlecheck.numerics.sums import logsumexp
from mlecheck.numerics.types import Array, Number, Params
from mlecheck.numerics.whitening import orthonormal_unit


@dataclass(frozen=True)
class ClassCoefficients(Coefficients):
    """A column of coefficients for each class. Its `unit` is the triangular matrix that serves every column."""

    ndim: int = 2

    def tidy(self, value: Array) -> Array:
        return value.reshape(-1, 1) if value.ndim < 2 else value

    def move(self, value: Array, step: Array, unit: Number) -> Array:
        return value + np.matmul(unit, step.reshape(step.shape[:-1] + value.shape))

    def step_to(self, value: Array, other: Array, unit: Number) -> Array:
        return self.entries(np.linalg.solve(unit, other - value))

    def chain_rule(self, value: Array, gradient: Array, unit: Number) -> Array:
        return self.entries(np.transpose(unit) @ gradient)


def _with_baseline(values: Array, axis: int) -> Array:
    """Class 0's zeros, then the values of the other classes."""
    return np.concatenate([np.zeros_like(np.take(values, [0], axis=axis)), values], axis=axis)


def _log_probabilities(coef: Array, columns: Array) -> Array:
    """For each class and each row, in that order of axes."""
    eta = _with_baseline(coef.mT @ columns, axis=-2)
    return eta - logsumexp(eta, axis=-2)[..., None, :]


class _Objective:
    """The mean ℓ in an orthonormal basis of the design. A point is the matrix of coefficients, row by row."""

    def __init__(self, data: Data) -> None:
        self.count = float(data.count)
        self.unit = orthonormal_unit(data.x, data.weights)
        self.columns = self.unit.T @ data.x.T
        self.shares = data.shares
        self.y = labels(data)

    def point(self, params: Params) -> Array:
        return np.linalg.solve(self.unit, params["coef"]).ravel()

    def params(self, point: Array) -> Params:
        return {"coef": self.unit @ point.reshape(len(self.unit), -1)}

    def expand(self, point: Array) -> tuple[Any, Array, Array]:
        coef = point.reshape(len(self.unit), -1)
        dim, others = coef.shape
        value, gradient, hessian = np.float64(0), np.zeros((dim, others)), np.zeros((dim, others, dim, others))
        classes, length = np.arange(others), max(2 * BLOCK // coef.size, 500)
        for first in range(0, len(self.y), length):
            block = slice(first, first + length)
            columns, y, shares = self.columns[:, block], self.y[block], self.shares[block]
            logs = _log_probabilities(coef, columns)
            p, weighted = np.exp(logs[1:]), columns * shares
            value += logs[y, np.arange(len(y))] @ shares
            gradient += weighted @ ((y == classes[:, None] + 1) - p).T
            # A row's curvature is x xᵀ ⊗ (p pᵀ - diag p).
            products = (columns[:, None] * p).reshape(coef.size, -1)
            hessian += ((products * shares) @ products.T).reshape(hessian.shape)
            hessian[:, classes, :, classes] -= (products @ weighted.T).reshape(dim, others, dim).swapaxes(0, 1)
        return value, gradient.ravel(), hessian.reshape(coef.size, coef.size)


class MultinomialLogit(ClassRegression):
    """P(y = k) is proportional to exp(x · coef[:, k - 1]) for k from 1 to K - 1, and to 1 for class 0."""

    name = "multinomial_logit"
    parameters = {"coef": ClassCoefficients()}
    needs = "the columns of x must be independent, and must not separate any classes from the others"
    dims = (2, 5)
    max_dim = 15

    def terms(self, data: Data, params: Params) -> Array:
        logs = _log_probabilities(params["coef"], data.x.mT)
        own = labels(data)[..., None, :] == np.arange(logs.shape[-2])[:, None]
        return np.where(own, logs, 0.0).sum(axis=-2)

    def respond(self, rng: Generator, design: Data, params: Params) -> Data:
        eta = _with_baseline(design.x @ params["coef"], axis=-1)
        return replace(design, y=np.argmax(eta + rng.gumbel(size=eta.shape), axis=-1).astype(float))

    def class_count(self, params: Params) -> int:
        return params["coef"].shape[-1] + 1

    def shapes(self, data: Data) -> dict[str, tuple[int, ...] | None]:
        return {"coef": (data.dim, int(data.y.max()))}

    def draw_for_classes(self, levels: Mapping[str, float], rng: Generator, dim: int, count: int) -> Params:
        column_levels = np.append(levels["coef"], rng.random(count - 2))
        return {"coef": np.column_stack([Coefficients().draw(level, rng, dim) for level in column_levels])}

    def with_rare_class(self, params: Params, label: int, factor: float) -> Params:
        change = np.log(factor) * np.eye(self.class_count(params))[label]
        return self.add_to_predictor(params, "coef", change[1:] - change[0])

    def objective(self, data: Data, fixed: Params) -> _Objective:
        return data.derived(_Objective)

    def start(self, data: Data, fixed: Params) -> Params:
        weights = class_weights(data)
        coef = np.zeros((data.dim, len(weights) - 1))
        if (data.x[:, 0] == 1).all():
            coef[0] = np.log(weights[1:] / weights[0])
        return {"coef": coef}

    def separation(self, data: Data, fixed: Params) -> tuple[Array, Array, Sequence[int]]:
        """A row gains as its own class's predictor rises above each other one."""
        y, classes = labels(data), np.eye(int(data.y.max()) + 1)
        rows, rivals = np.nonzero(classes[y] == 0)
        contrasts = (classes[y[rows]] - classes[rivals])[:, 1:]
        margins = (data.x[rows, :, None] * contrasts[:, None, :]).reshape(len(rows), -1)
        return margins, np.ones(len(rows)), np.repeat([-1, *range(1, data.dim)], len(classes) - 1).tolist()

    def units(self, data: Data, params: Params) -> Params:
        return {"coef": usable_unit(self.objective(data, {}).unit, data)}

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        coef = best["coef"]
        every = _with_baseline(coef, axis=-1)
        yield "the signs are reversed. Each column is the log-odds of its class against class 0.", {"coef": -coef}
        for baseline in range(1, every.shape[1]):
            which = "the last class" if baseline == coef.shape[1] else f"class {baseline}"
            against = np.delete(every - every[:, [baseline]], baseline, axis=1)
            yield f"{which} is the baseline. It should be class 0.", {"coef": against}
        if coef.shape[1] == 1:  # With two classes, class 1 is the last.
            yield "class 1 is the baseline. It should be class 0.", {"coef": -coef}
        text = "these are coefficients that sum to 0 over the classes. Subtract those of class 0 from the others."
        yield text, {"coef": coef - every.mean(axis=1, keepdims=True)}
        text = "coef is laid out class by class. It needs a row for each column of x, and a column for each class."
        yield text, {"coef": coef.T.reshape(coef.shape)}
        fits = [self.estimate(replace(data, y=1.0 * (data.y == k)), {})["coef"] for k in range(1, every.shape[1])]
        yield "each class is fitted against all the rest, by a logit of its own.", {"coef": np.hstack(fits)}
        yield from super().mistakes(data, best, answer)


MODEL = MultinomialLogit()
