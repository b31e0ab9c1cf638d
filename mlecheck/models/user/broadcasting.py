"""A user's function of x and the parameters, made to broadcast by the fastest route that it allows."""

import contextlib
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from mlecheck.errors import UsageError
from mlecheck.models.user.autodiff import Jax, library_of
from mlecheck.models.user.likelihood import UNDEFINED
from mlecheck.numerics.precise import Precise
from mlecheck.numerics.types import Array, Number, Params

type Function = Callable[..., Array]


def _or_nan(function: Function, x: Array, names: Iterable[str], values: Iterable[Array]) -> Number:
    try:
        return function(x, **dict(zip(names, values, strict=True)))
    except UNDEFINED:
        return np.nan


def _at_once(function: Function, x: Array, params: Params) -> Array:
    shape = np.broadcast(x, *params.values()).shape
    if len(shape) > 1:
        # All of one shape, as they were when this route was tried.
        column = np.zeros((*shape[:-1], 1))
        params = {name: value + column for name, value in params.items()}
    # A copy, since `x -= loc` is a natural thing to write.
    values = np.asarray(function(np.array(x, dtype=float), **params), dtype=float)
    return values if values.shape == shape else np.broadcast_to(values, shape)


def _by_row(function: Callable[..., Any], x: Array, params: Params) -> Array:
    values = np.empty(np.broadcast(x, *params.values()).shape)
    if any(np.shape(value)[-1:] > (1,) for value in params.values()):  # As in a regression, each x has its own.
        singly = {name: np.asarray(value)[..., None] for name, value in params.items()}
        return _by_row(function, np.asarray(x)[..., None], singly)[..., 0]
    x, *columns = np.broadcast_arrays(x, *params.values())
    for row in np.ndindex(values.shape[:-1]):
        values[row] = _or_nan(function, x[row].copy(), params, (column[row].flat[0] for column in columns))
    return values


def _by_number(function: Function, x: Array, params: Params) -> Array:
    def each(row: Array, /, **point: Array) -> list[Number]:
        bound = partial(function, **point)
        try:
            return list(map(bound, row))
        except UNDEFINED:
            return [_or_nan(bound, number, (), ()) for number in row]

    return _by_row(each, np.atleast_1d(x), params)


def _dependence(role: str, function: Function, examples: list[tuple[Params, Array]]) -> str | None:
    """Why the function is not one of each value alone, if a result changes with the order or the other values."""
    for params, x in examples:
        whole = np.broadcast_to(_or_nan(function, x.copy(), params, params.values()), x.shape)
        # The same number of values, so that JAX need not compile again, and then fewer.
        for cause, picked in (("order", [3, 0, 4, 2, 1]), ("other values", [0, 0, 1, 1, 1]), ("number", [0, 1, 2])):
            part = _or_nan(function, x[picked], params, params.values())
            if not np.allclose(part, whole[picked], rtol=1e-5, atol=1e-5, equal_nan=True):
                return (
                    f"{role} gives a value of x a result that depends on the {cause} of x, so the values are not "
                    "independent draws from one family. Write the whole likelihood with mlecheck.define_model"
                )
    return None


class Broadcasting:
    """`function(x, **params)` for batches of both. `examples` are parameters with a few values they drew."""

    def __init__(self, role: str, function: Function, examples: list[tuple[Params, Array]]) -> None:
        params, x = examples[0]
        self.library = library_of(function, x, params)
        self.function = function = self.library or function
        self._route = _by_number
        self.dependence: str | None = None
        self.single = False  # Whether it computes in single precision.
        try:
            found = function(x.copy(), **params)
        except Exception:  # Code for one number at a time can refuse an array with any error.
            try:
                function(x[0], **params)
            except Exception as error:
                raise UsageError(f"{role}(x, {', '.join(params)}) raised {error!r}") from error
            return
        constant = np.ndim(found) == 0 and found == function(x[:1].copy(), **params)
        if np.shape(found) != x.shape and not constant:
            raise UsageError(f"{role} must return one number for each value of x, and not their sum")
        self._route, self.dependence = _by_row, _dependence(role, function, examples)
        self.single = not constant and np.array_equal(found, np.float32(found))
        if isinstance(self.library, Jax):
            self.function = function = self.library = self.library.for_each_value(x, params)
        batch = {name: np.array([[point[name]] for point, _ in examples]) for name in params}
        with contextlib.suppress(Exception):  # So can code for one set of parameters at a time.
            if all(
                np.allclose(_at_once(function, at, batch), _by_row(function, at, batch), equal_nan=True)
                for at in (x, np.stack([values for _, values in examples]))
            ):
                self._route = _at_once

    def __call__(self, x: Array, /, **params: Array) -> Array:
        if isinstance(x, Precise):
            if self.library:
                raise TypeError("JAX and PyTorch do not run in high precision")
            return self.function(x, **params)
        try:
            return self._route(self.function, x, params)
        except UNDEFINED:
            return _by_row(self.function, x, params)
