"""A user's function of x and the parameters, made to broadcast by the fastest route that it allows."""

import contextlib
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from mlecheck.errors import UsageError
from mlecheck.numerics.precise import Precise
from mlecheck.numerics.types import Array, Params

Function = Callable[..., Array]

# How plain code says that parameters are absurd, as a maximiser's often are: `math` raises, NumPy gives NaN.
_UNDEFINED = (ArithmeticError, ValueError, AssertionError)


def _or_nan(function: Function, x: Array, names: Iterable[str], values: Iterable[Array]) -> Array:
    try:
        return function(x, **dict(zip(names, values, strict=True)))
    except _UNDEFINED:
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


def _by_row(function: Function, x: Array, params: Params) -> Array:
    values = np.empty(np.broadcast(x, *params.values()).shape)
    x, *columns = np.broadcast_arrays(x, *params.values())
    for row in np.ndindex(values.shape[:-1]):
        values[row] = _or_nan(function, x[row].copy(), params, (column[row].flat[0] for column in columns))
    return values


def _by_number(function: Function, x: Array, params: Params) -> Array:
    def each(row: Array, /, **point: Array) -> list[float]:
        bound = partial(function, **point)
        try:
            return list(map(bound, row))
        except _UNDEFINED:
            return [_or_nan(bound, number, (), ()) for number in row]

    return _by_row(each, np.atleast_1d(x), params)


class Broadcasting:
    """`function(x, **params)` for batches of both. `examples` are parameters with a few values they drew."""

    def __init__(self, role: str, function: Function, examples: list[tuple[Params, Array]]) -> None:
        self.function, self._route = function, _by_number
        params, x = examples[0]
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
        self._route = _by_row
        batch = {name: np.array([[point[name]] for point, _ in examples]) for name in params}
        with contextlib.suppress(Exception):  # So can code for one set of parameters at a time.
            if all(
                np.allclose(_at_once(function, at, batch), _by_row(function, at, batch), equal_nan=True)
                for at in (x, np.stack([values for _, values in examples]))
            ):
                self._route = _at_once

    def __call__(self, x: Array, /, **params: Array) -> Array:
        if isinstance(x, Precise):
            return self.function(x, **params)
        try:
            return self._route(self.function, x, params)
        except _UNDEFINED:
            return _by_row(self.function, x, params)
