"""An array that holds one value for each point of a batch, and looks like a single value.

Code written for one point then runs on all at once, as under JAX's `vmap`. Each operation here gives every point
what NumPy would give it alone. Any other operation raises an error, and the caller goes point by point.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.lib.mixins import NDArrayOperatorsMixin

from mlecheck.numerics.types import Array


def _with_batch_axis(operand: Any) -> Any:
    """An operand with a last axis for the points."""
    if type(operand) is BatchArray:
        return operand.values
    if isinstance(operand, np.ma.MaskedArray) or hasattr(operand, "index"):
        raise TypeError("only numbers and plain arrays combine with a batch")
    return operand[..., None] if isinstance(operand, np.ndarray) else operand


def _reduce(function: Callable[..., Array], array: BatchArray, axis: Any = None, *, keepdims: bool = False) -> Any:
    axes = tuple(range(array.ndim)) if axis is None else normalize_axis_tuple(axis, array.ndim)
    return BatchArray(function(array.values, axis=axes, keepdims=keepdims))


def _product(left: Any, right: Any) -> BatchArray:
    """The product of vectors and matrices."""
    rows, columns = {1: "", 2: "i"}[left.ndim], {1: "", 2: "k"}[right.ndim]
    if type(left) is np.ndarray and right.ndim == 1:
        return BatchArray(left @ right.values)
    return BatchArray(
        np.einsum(f"{rows}j...,j{columns}...->{rows}{columns}...", _with_batch_axis(left), _with_batch_axis(right))
    )


def _cumsum(array: BatchArray, axis: int | None = None) -> BatchArray:
    (along,) = normalize_axis_tuple(range(array.ndim) if axis is None else axis, array.ndim)
    return BatchArray(array.values.cumsum(axis=along))


def _elementwise(function: Callable[..., Array], first: Any, second: Any, third: Any) -> BatchArray:
    return BatchArray(function(_with_batch_axis(first), _with_batch_axis(second), _with_batch_axis(third)))


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    **{function: partial(_reduce, function) for function in (np.sum, np.mean, np.max, np.min, np.any, np.all)},
    **{function: partial(_elementwise, function) for function in (np.where, np.clip)},
    np.dot: _product,
    np.cumsum: _cumsum,
    np.diff: lambda array: array[..., 1:] - array[..., :-1],
}


class BatchArray(NDArrayOperatorsMixin):
    """The points lie along the last axis of `values`, where neither indexing nor broadcasting disturbs them."""

    __slots__ = ("values",)

    def __init__(self, values: Array) -> None:
        self.values = values

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method == "reduce":
            options.setdefault("axis", 0)
            return _reduce(ufunc.reduce, *inputs, **options)
        (out,) = options.pop("out", (None,))
        if method != "__call__" or options or ufunc.nout != 1:
            return NotImplemented
        if ufunc is np.matmul and out is None:
            return _product(*inputs)
        if ufunc.signature or not (out is None or type(out) is BatchArray):
            return NotImplemented
        if out is not None and out.ndim:  # On a single number, `a += b` makes a new one.
            ufunc(*map(_with_batch_axis, inputs), out=out.values)
            return out
        # In Fortran's order the innermost loop runs over the data, which is longer than the batch.
        return BatchArray(ufunc(*map(_with_batch_axis, inputs), order="F"))

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return _FUNCTIONS[function](*args, **options) if function in _FUNCTIONS else NotImplemented

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        raise TypeError("a batch cannot become one array")

    def __bool__(self) -> bool:
        if self.ndim or self.values.any() != self.values.all():
            raise TypeError("the points of a batch take different branches")
        return bool(self.values.all())

    def __getitem__(self, index: Any) -> BatchArray:
        picked = self.values[*(index if isinstance(index, tuple) else (index,)), :]
        return BatchArray(picked if picked.ndim > 1 else picked.copy())

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[BatchArray]:
        return map(self.__getitem__, range(len(self)))

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape[:-1]

    @property
    def ndim(self) -> int:
        return self.values.ndim - 1

    @property
    def T(self) -> BatchArray:
        return BatchArray(self.values.transpose(*reversed(range(self.ndim)), self.ndim))

    def sum(self, axis: Any = None, *, keepdims: bool = False) -> BatchArray:
        return _reduce(np.add.reduce, self, axis, keepdims=keepdims)

    def mean(self, axis: Any = None, *, keepdims: bool = False) -> BatchArray:
        return _reduce(np.mean, self, axis, keepdims=keepdims)
