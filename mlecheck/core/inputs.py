"""Users' data and parameters, checked once and put in the form that models expect."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.keywords import KEYWORDS
from mlecheck.core.support import VECTORS
from mlecheck.errors import UsageError, unknown
from mlecheck.numerics.types import Array, Params

if TYPE_CHECKING:
    from mlecheck.core.model import Model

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


def _observations(model: Model, x: Any, batch: bool) -> Data:
    x = numbers("x", x)
    if not x.size:
        raise UsageError("x is empty: there is nothing to fit")
    if x.size > MOST_NUMBERS:
        raise UsageError(f"x holds {x.size:,} numbers, and the limit is {MOST_NUMBERS:,}")
    ndim = 1 if "y" in model.arguments else model.support.ndim
    if x.ndim == 1 + ndim + batch:
        if ndim and x.shape[-1] > MOST_COLUMNS:
            raise UsageError(
                f"x has {x.shape[-1]:,} columns, and the limit is {MOST_COLUMNS:,}. Is each row one observation?"
            )
        return Data(x, ndim)
    if x.ndim == 2 + batch and x.shape[-1] == 1 and not ndim:
        return Data(x[..., 0])
    if batch:
        wanted = f"{'(B, N, d)' if ndim else '(B, N)'}, for B data sets of N observations"
    else:
        wanted = "(N, d), one row for each observation" if ndim else "(N,)"
    raise UsageError(f"{model.name} needs x of shape {wanted}, not {x.shape}")


def _require_expected(model: Model, columns: Mapping[str, Any]) -> None:
    for name in columns:
        if name == "y" and name not in model.arguments:
            raise UsageError(f"{model.name} is not a regression, so it takes no y")
        if name != "x" and name != "y" and name not in KEYWORDS:
            raise unknown("keyword", name, model.keywords)
        if name not in model.arguments and name not in model.keywords:
            raise UsageError(f"{model.name} does not take `{name}`; it takes {', '.join(model.keywords)}")
    for name in model.arguments:
        if name == "y" and name not in columns:
            raise UsageError(f"{model.name} is a regression: give the design matrix as x, and the response as y")
        if name not in columns:
            raise UsageError(f"{model.name} needs `{name}`, with an entry for each observation")


def _groups(given: Any, shape: tuple[int, ...]) -> Array:
    groups = _column("groups", given, shape)
    _require(np.isfinite(groups) & (groups == np.floor(groups)), "groups", groups, "groups are whole numbers")
    if np.abs(groups).max() < 2.0**53:
        return groups
    # As floats, labels this long would run together. They are numbered in order instead.
    labels = np.asarray(given, dtype=object)
    return _column("groups", np.unique(labels, return_inverse=True)[1].reshape(labels.shape), shape)


def _read_keywords(data: Data, columns: Mapping[str, Any], response: str) -> None:
    """Put the keywords that were given into `data`, whose response has been read."""
    values, shape = data.response, data.x.shape[: data.x.ndim - data.ndim]
    if "upper" in columns:
        data.upper = upper = _column("upper", columns["upper"], shape)
        _require(~(upper < values) & ~np.isnan(upper), "upper", upper, "no interval can end before it starts")
    if "weights" in columns:
        data.weights = weights = _column("weights", columns["weights"], shape)
        _require((weights >= 0) & (weights <= 1e100), "weights", weights, "weights run from 0 to 1e100")
        if not weights.any(axis=-1).all():
            raise UsageError("every weight of a data set is 0: there is nothing to fit")
    if "censored" in columns:
        flags = _column("censored", columns["censored"], shape)
        _require((flags == 0) | (flags == 1), "censored", flags, "the flags are true (1) or false (0)")
        data.censored = flags == 1
    if "window" in columns:
        data.window = low, high = read_range("window", columns["window"])
        ends = values if data.upper is None else data.upper
        inside = (ends >= low) & (values <= high)
        _require(inside, response, values, f"only values from {low:g} to {high:g} could be seen")
    if "entry" in columns:
        data.entry = entry = _column("entry", columns["entry"], shape)
        # An interval may start at entry, as the first one between inspections does.
        in_time = entry < values if data.upper is None else (entry <= values) & (entry < data.upper)
        _require(in_time | (entry == 0), "entry", entry, "each row must enter before its time")
    if "offset" in columns:
        data.offset = offset = _column("offset", columns["offset"], shape)
        _require(np.isfinite(offset), "offset", offset, "offsets are finite numbers")
    if "groups" in columns:
        data.groups = _groups(columns["groups"], shape)
    if "z" in columns:
        z = numbers("z", columns["z"])
        data.z = z[..., None] if z.shape == shape else z
        if data.z.shape[:-1] != shape or not data.z.size:
            raise UsageError(f"z needs a row for each of the {shape[-1]} observations, but has shape {z.shape}")
        _require(np.isfinite(data.z), "z", data.z, "z holds finite numbers")


def read_columns(model: Model, columns: Mapping[str, Any], batch: bool) -> Data:
    """One data set or a `batch` of them, from the arguments and keywords that were given."""
    if len(columns) > 1 or len(model.arguments) > 1:
        columns = {name: column for name, column in columns.items() if column is not None}
        _require_expected(model, columns)
    data, support = _observations(model, columns["x"], batch), model.support
    if "y" in columns:
        data.y = _column("y", columns["y"], data.x.shape[:-1])
        if not VECTORS.surely_holds(data, by_extremes=False):
            _require(VECTORS.contains(data.x), "x", data.x, f"{model.name} data are {VECTORS.words}")
    if len(columns) > 1:
        _read_keywords(data, columns, model.response.column)
    if data.y is not None or not support.surely_holds(data, by_extremes=bool(model.end_points)):
        values = data.response
        inside = support.contains(values)
        if data.upper is not None:
            inside |= (values < data.upper) & (values < support.high) & (data.upper > support.low)
        what = "data" if data.y is None else "responses"
        _require(inside, model.response.column, values, f"{model.name} {what} are {support.words}")
    return data


def read_range(name: str, given: Any) -> tuple[float, float]:
    """A user's (low, high), in which None stands for an infinite end."""
    try:
        low, high = (np.nan, np.nan) if isinstance(given, str) else given
        low, high = float(-np.inf if low is None else low), float(np.inf if high is None else high)
    except TypeError, ValueError, OverflowError:
        low = high = np.nan
    if not low < high:
        raise UsageError(f"{name} must be (low, high) with low < high, not {given!r}")
    return low, high


def shape_fault(model: Model, data: Data, name: str, value: Array) -> str | None:
    """Why a tidied value cannot be this parameter, if its shape is the reason."""
    wanted = model.shapes(data)[name]
    if np.shape(value) == wanted or (wanted is None and np.ndim(value) == 1):
        return None
    needed = "a vector" if wanted is None else f"shape {wanted}" if wanted else "one number"
    return f"{name} has shape {np.shape(value)}, where {needed} is needed"


def read_fixed(model: Model, data: Data, fixed: Mapping[str, Any] | None) -> Params:
    if fixed is None:
        return {}
    if not isinstance(fixed, Mapping):
        raise UsageError(f"fixed must map parameter names to values, not {fixed!r}")
    values = {}
    for name, given in fixed.items():
        if name not in model.parameters:
            raise unknown(f"{model.name} parameter", name, model.parameters)
        kind = model.parameters[name]
        values[name] = kind.tidy(numbers(name, given))
        if fault := shape_fault(model, data, name, values[name]):
            raise UsageError(f"the fixed {fault}")
        if not kind.contains(values[name]):
            raise UsageError(f"{name} cannot be fixed at {given}: it must be {kind.words}")
    return values
