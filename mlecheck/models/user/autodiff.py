"""Likelihoods written with JAX or PyTorch: run in double precision, in batches, with their own gradients.

Neither library is imported until a user's function is seen to use it.
"""

import contextlib
import math
import sys
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np
lazy import jax
lazy import torch

from mlecheck.models.user.own_data import Value, copied, map_arrays
from mlecheck.numerics.types import Array, Params

type Function = Callable[..., Any]  # Called as function(data, **params).

_POINTS = 16  # In each compiled call. JAX compiles afresh for every shape, so batches are padded to this.
_LENGTHS = (512, 8192)  # Likewise, for the values in one call of a function that works on each alone.


def _in_pieces(function: Callable[[Any], Any], columns: Any, length: int) -> Any:
    """Call a function on columns cut into pieces of one length, the last padded by repeating its end."""
    count = len(jax.tree.leaves(columns)[0])
    places = (np.minimum(np.arange(start, start + length), count - 1) for start in range(0, count, length))
    pieces = [function(jax.tree.map(lambda column, at=at: column[at], columns)) for at in places]
    return jax.tree.map(lambda *parts: np.concatenate([np.asarray(part, float) for part in parts])[:count], *pieces)


class Jax:
    """A function of the data and the parameters that returns a JAX array."""

    recompiles = True  # For each size of data.

    def __init__(self, function: Function) -> None:
        self.function = function

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.function,)

    def __call__(self, data: Value, /, **params: Any) -> Array:
        with jax.enable_x64(True):
            return np.asarray(self.function(data, **params), dtype=float)

    def _terms(self, data: Value, params: Params) -> Any:
        return self.function(data, **params)

    def _total(self, data: Value, params: Params) -> Any:
        return jax.numpy.sum(self.function(data, **params))

    @cached_property
    def _compiled(self) -> dict[str, Any]:
        return {"batch": jax.jit(jax.vmap(self._terms, (None, 0))), "gradient": jax.jit(jax.grad(self._total, 1))}

    def batch(self, data: Value, params: Params) -> Array:
        """The function at each point. Every parameter has the points along its first axis."""
        with jax.enable_x64(True):
            return _in_pieces(partial(self._compiled["batch"], data), params, _POINTS)

    def gradient(self, data: Value, params: Params) -> Params:
        with jax.enable_x64(True):
            found = self._compiled["gradient"](data, {name: np.asarray(value) for name, value in params.items()})
        return {name: np.asarray(value, dtype=float)[()] for name, value in found.items()}

    def for_each_value(self, x: Array, params: Params) -> JaxDensity:
        """The same function, known to work on each value alone. It is compiled if it can be, as this example shows."""
        try:
            (compiled := JaxDensity(self.function, compiles=True))(x, **params)
        except Exception:  # Such as a Python `if` on a parameter.
            return JaxDensity(self.function, compiles=False)
        return compiled


class JaxDensity(Jax):
    """A function of each x alone. All sizes of data then share two compilations."""

    recompiles = False

    def __init__(self, function: Function, compiles: bool) -> None:
        self.function, self.compiles = function, compiles

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.function, self.compiles)

    @cached_property
    def _compiled(self) -> dict[str, Any]:
        def one(pair: tuple[Any, Params]) -> Any:
            return self._total(pair[0][None], pair[1])

        return {"value": jax.jit(jax.vmap(one)), "gradient": jax.jit(jax.vmap(lambda pair: jax.grad(one)(pair)[1]))}

    def _for_each(self, what: str, x: Array, params: Params) -> Any:
        x, *columns = np.broadcast_arrays(x, *params.values())
        flat = jax.tree.map(lambda array: array.astype(float).ravel(), (x, dict(zip(params, columns, strict=True))))
        with jax.enable_x64(True):
            found = _in_pieces(self._compiled[what], flat, _LENGTHS[x.size > 4 * _LENGTHS[0]])
        return jax.tree.map(lambda array: array.reshape(x.shape), found)

    def __call__(self, x: Array, /, **params: Any) -> Array:
        if not np.size(x):
            return np.zeros(np.shape(x))
        if self.compiles:
            return self._for_each("value", x, params)
        # Each operation is still compiled for each length, so the length is padded to a power of 4.
        padded = np.resize(x, 4 ** math.ceil(math.log(np.size(x), 4)))
        return super().__call__(padded, **params)[: np.size(x)].reshape(np.shape(x))

    def weighted_gradient(self, x: Array, weights: Array, params: Params) -> Params:
        return {name: weights @ each for name, each in self._for_each("gradient", x, params).items()}


@contextlib.contextmanager
def _torch_doubles() -> Iterator[None]:
    """Tensors that the user's function makes are of double precision, unless it asks for another."""
    before = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        yield
    finally:
        torch.set_default_dtype(before)


def _floats(tensor: Any) -> Array:
    return np.asarray(torch.as_tensor(tensor).detach().double().numpy())


class Torch:
    """A function that needs its parameters as PyTorch tensors. So does its data, unless it converts that itself."""

    recompiles = False

    def __init__(self, function: Function, tensor_data: bool) -> None:
        self.function, self.tensor_data = function, tensor_data

    def _terms(self, data: Value, params: Params) -> Any:
        with _torch_doubles():
            return self.function(map_arrays(torch.tensor, data) if self.tensor_data else data, **params)

    def _tensors(self, params: Params, **options: bool) -> Params:
        return {name: torch.tensor(np.array(value, dtype=float), **options) for name, value in params.items()}

    def __call__(self, data: Value, /, **params: Any) -> Array:
        return _floats(self._terms(data, self._tensors(params)))

    def batch(self, data: Value, params: Params) -> Array:
        return _floats(torch.func.vmap(partial(self._terms, data))(self._tensors(params)))

    def weighted_gradient(self, data: Value, weights: Any, params: Params) -> Params:
        leaves = self._tensors(params, requires_grad=True)
        with torch.enable_grad():
            total = (torch.as_tensor(weights) * self._terms(data, leaves)).sum()
            found = torch.autograd.grad(total, list(leaves.values()), materialize_grads=True)
        return {name: _floats(value)[()] for name, value in zip(params, found, strict=True)}

    def gradient(self, data: Value, params: Params) -> Params:
        return self.weighted_gradient(data, 1.0, params)


def library_of(function: Function, data: Value, params: Params) -> Jax | Torch | None:
    """The function wrapped for the library that it is written with, as its result on an example shows."""
    if "jax" in sys.modules:
        with contextlib.suppress(Exception):  # What is wrong with the function is reported by whoever calls it next.
            if isinstance(function(copied(data), **copied(params)), jax.Array):
                return Jax(function)
    if "torch" in sys.modules:
        with contextlib.suppress(Exception):
            if not torch.is_tensor(function(copied(data), **copied(params))):
                return None
        for tensor_data in (True, False):
            with contextlib.suppress(Exception):
                (wrapped := Torch(function, tensor_data))(copied(data), **params)
                return wrapped
    return None
