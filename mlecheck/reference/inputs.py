"""Users' data and parameters, checked once and put in the form that families expect."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mlecheck.errors import UsageError, unknown
from mlecheck.families.family import Family
from mlecheck.families.sample import Sample
from mlecheck.families.support import VECTORS
from mlecheck.numerics.types import Array, Params

MOST_NUMBERS = 10**9
MOST_COLUMNS = 2000
_FLOAT = np.dtype(float)


def numbers(name: str, values: Any) -> Array:
    """Anything array-like as float64."""
    if type(values) is np.ndarray and values.dtype is _FLOAT:
        return values
    # A list of masked rows would lose its masks. A masked number in a list becomes NaN, and is refused later.
    rows = values if isinstance(values, list | tuple) and values and hasattr(values[0], "__len__") else [values]
    if any(isinstance(row, np.ma.MaskedArray) and row.mask.any() for row in rows):
        raise UsageError(f"{name} has masked values, which are not data. Drop them, as {name}.compressed() does")
    try:
        array = np.asarray(values)
        if array.dtype.kind in "cmM":
            raise TypeError(f"its type is {array.dtype}")
        return array.astype(float, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        if "NAType" in str(error):  # pandas's marker, which unlike None does not become NaN.
            raise UsageError(f"{name} has missing values. Drop or fill them") from None
        raise UsageError(f"{name} must hold real numbers, in rows of equal length: {error}") from None


def _require(holds: Array, name: str, values: Array, rule: str) -> None:
    if not holds.all():
        at = tuple(int(i) for i in np.argwhere(~holds)[0])
        missing = " Drop or fill the missing values." if np.isnan(values[at]).any() else ""
        raise UsageError(f"{name}{list(at)} is {values[at]}, but {rule}.{missing}")


def _column(name: str, values: Any, shape: tuple[int, ...]) -> Array:
    """One number for each observation. In a batch, one row can serve every data set."""
    column = numbers(name, values)
    column = column[..., 0] if column.shape == (*shape, 1) else column
    if column.shape not in (shape, shape[-1:]):
        raise UsageError(
            f"{name} needs one value for each of the {shape[-1]} observations, but has shape {column.shape}"
        )
    return column if column.shape == shape else np.broadcast_to(column, shape)


def _observations(family: Family, x: Any, batch: bool) -> Sample:
    x = numbers("x", x)
    if not x.size:
        raise UsageError("x is empty: there is nothing to fit")
    if x.size > MOST_NUMBERS:
        raise UsageError(f"x holds {x.size:,} numbers, and the limit is {MOST_NUMBERS:,}")
    ndim = 1 if family.regression else family.support.ndim
    if x.ndim == 1 + ndim + batch:
        if ndim and x.shape[-1] > MOST_COLUMNS:
            raise UsageError(
                f"x has {x.shape[-1]:,} columns, and the limit is {MOST_COLUMNS:,}. Is each row one observation?"
            )
        return Sample(x, ndim)
    if x.ndim == 2 + batch and x.shape[-1] == 1 and not ndim:
        return Sample(x[..., 0])
    if batch:
        wanted = f"(B, N{', d' * ndim}), for B data sets of N observations"
    else:
        wanted = "(N, d), one row for each observation" if ndim else "(N,)"
    raise UsageError(f"{family.name} needs x of shape {wanted}, not {x.shape}")


def _read_keywords(family: Family, data: Sample, weights: Any, censored: Any, upper: Any, window: Any) -> None:
    x, shape = data.x, data.x.shape[: data.x.ndim - data.ndim]
    for name, given in (("censored", censored), ("upper", upper), ("window", window)):
        if given is not None and name not in family.keywords:
            raise UsageError(f"{family.name} does not take `{name}`; it takes {', '.join(family.keywords)}")
    if upper is not None:
        data.upper = _column("upper", upper, shape)
        _require(
            ~(data.upper < x) & ~np.isnan(data.upper),
            "upper",
            data.upper,
            "no interval can end before it starts",
        )
    if weights is not None:
        data.weights = _column("weights", weights, shape)
        allowed = (data.weights >= 0) & (data.weights <= 1e100)
        _require(allowed, "weights", data.weights, "weights run from 0 to 1e100")
        if not data.weights.any(axis=-1).all():
            raise UsageError("every weight of a data set is 0: there is nothing to fit")
    if censored is not None:
        flags = _column("censored", censored, shape)
        _require((flags == 0) | (flags == 1), "censored", flags, "the flags are true (1) or false (0)")
        data.censored = flags == 1
    if window is not None:
        data.window = low, high = _window(window)
        ends = x if upper is None else data.upper
        _require((ends >= low) & (x <= high), "x", x, f"only values from {low:g} to {high:g} could be seen")


def read_sample(
    family: Family,
    x: Any,
    y: Any = None,
    weights: Any = None,
    censored: Any = None,
    upper: Any = None,
    window: Any = None,
    batch: bool = False,
) -> Sample:
    """One data set or a `batch` of them, or a `UsageError` that names what is wrong."""
    data, support = _observations(family, x, batch), family.support
    x = data.x
    if family.regression:
        if y is None:
            raise UsageError(f"{family.name} is a regression: give the design matrix as x, and the response as y")
        data.y = _column("y", y, x.shape[:-1])
        _require(support.contains(data.y), "y", data.y, f"{family.name} responses are {support.words}")
        support = VECTORS
    elif y is not None:
        raise UsageError(f"{family.name} is not a regression, so it takes no y")
    if not (weights is censored is upper is window is None):
        _read_keywords(family, data, weights, censored, upper, window)
    if not support.plainly_holds(data, by_extremes=bool(family.end_points)):
        inside = support.contains(x)
        if upper is not None:
            inside |= (x < data.upper) & (x < support.high) & (data.upper > support.low)
        _require(inside, "x", x, f"{family.name} data are {support.words}")
    return data


def _window(window: Any) -> tuple[float, float]:
    try:
        low, high = (np.nan, np.nan) if isinstance(window, str) else window
        low, high = float(-np.inf if low is None else low), float(np.inf if high is None else high)
    except (TypeError, ValueError, OverflowError):
        low = high = np.nan
    if not low < high:
        raise UsageError(f"window must be (low, high) with low < high, not {window!r}")
    return low, high


def shape_fault(family: Family, data: Sample, name: str, value: Array) -> str | None:
    """Why a tidied value cannot be this parameter, if its shape is the reason."""
    wanted = family.shapes(data)[name]
    if np.shape(value) == wanted or (wanted is None and np.ndim(value) == 1):
        return None
    needed = "a vector" if wanted is None else f"shape {wanted}" if wanted else "one number"
    return f"{name} has shape {np.shape(value)}, where {needed} is needed"


def read_fixed(family: Family, data: Sample, fixed: Mapping[str, Any] | None) -> Params:
    if fixed is None:
        return {}
    if not isinstance(fixed, Mapping):
        raise UsageError(f"fixed must map parameter names to values, not {fixed!r}")
    values = {}
    for name, given in fixed.items():
        if name not in family.parameters:
            raise unknown(f"{family.name} parameter", name, family.parameters)
        kind = family.parameters[name]
        values[name] = kind.tidy(numbers(name, given))
        if fault := shape_fault(family, data, name, values[name]):
            raise UsageError(f"the fixed {fault}")
        if not kind.contains(values[name]):
            raise UsageError(f"{name} cannot be fixed at {given}: it must be {kind.words}")
    return values
