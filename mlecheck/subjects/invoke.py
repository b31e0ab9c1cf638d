"""Calling a Python function, and reducing whatever comes back to plain values."""

import copy
import inspect
import traceback
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from mlecheck.errors import UsageError
from mlecheck.subjects.subject import Reply

_KEYWORDS = ("weights", "censored", "fixed", "upper", "window")


def named_keywords(function: Any, name: str, arity: int) -> dict[str, bool]:
    """See `Subject.keywords`."""
    if not callable(function):
        raise UsageError(f"{name} is of type {type(function).__name__}, which cannot be called. Name a function")
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):  # Some built-in functions have none.
        return {}
    later = list(signature.parameters.values())
    later = [p for i, p in enumerate(later) if i >= arity or p.kind is p.KEYWORD_ONLY]
    named = {
        p.name: p.default is p.empty
        for p in later
        if p.name in _KEYWORDS and p.kind in (p.KEYWORD_ONLY, p.POSITIONAL_OR_KEYWORD)
    }
    try:
        signature.bind(*range(arity), **named)
    except TypeError as error:
        call = "fit(x, y)" if arity == 2 else "fit(x)"
        raise UsageError(
            f"{name} has the signature {signature}, so it cannot be called as {call}: {error}. "
            "Wrap it in a function that takes the data first and needs nothing else"
        ) from None
    return named


def _numeric(value: Any) -> Any:
    if value is None or type(value) in (float, bool):
        return value
    if hasattr(value, "keys"):
        return {str(key): _numeric(value[key]) for key in value.keys()}  # noqa: SIM118
    try:
        array = np.asarray(value.filled(np.nan) if isinstance(value, np.ma.MaskedArray) else value)
        if array.dtype.kind != "c" or not array.imag.any():
            return array.real.astype(float) if array.ndim else float(array.real)
    except Exception:  # Conversion runs the value's own code.
        pass
    return repr(value)[:200]


def _attribute(answer: Any, name: str) -> Any:
    try:
        value = getattr(answer, name)
    except Exception:  # A property can raise anything.
        return None
    return None if callable(value) else _numeric(value)


def _reduce(answer: Any, names: Collection[str]) -> Any:
    if hasattr(answer, "keys"):
        return {str(key): _numeric(answer[key]) if key in names else None for key in answer.keys()}  # noqa: SIM118
    if isinstance(answer, tuple) and hasattr(answer, "_fields"):
        return dict(zip(answer._fields, map(_numeric, answer), strict=True)) | dict(enumerate(map(_numeric, answer)))
    if isinstance(answer, tuple | list):
        return tuple(map(_numeric, answer))
    found = {name: value for name in names if (value := _attribute(answer, name)) is not None}
    return found or _numeric(answer)


def _same(before: Any, after: Any) -> bool:
    if isinstance(before, dict):
        return before.keys() == after.keys() and all(_same(before[key], after[key]) for key in before)
    if isinstance(before, np.ndarray) and isinstance(after, np.ndarray):
        return before.shape == after.shape and before.tobytes() == after.tobytes()
    return bool(np.array_equal(before, after))


def invoke(
    function: Callable[..., Any],
    args: Sequence[Any],
    keywords: Mapping[str, Any],
    names: Collection[str],
    passing: tuple[type[BaseException], ...] = (),
) -> Reply:
    """Call a function on copies of the arguments. Only exceptions of the types in `passing` get out."""
    own_args, own_keywords = [array.copy() for array in args], copy.deepcopy(keywords)
    with warnings.catch_warnings(record=True) as caught:
        try:
            reply = Reply("answered", _reduce(function(*own_args, **own_keywords), names))
        except passing:
            raise
        except BaseException as error:
            message = "".join(traceback.format_exception_only(error)).strip()[:1000]
            trace = "".join(traceback.format_tb(error.__traceback__)[1:][-5:])
            reply = Reply("raised", message=f"raised {message}", output=trace)
            if isinstance(error, ValueError | RuntimeError) and not isinstance(error, RecursionError):
                reply.outcome = "refused"
            elif isinstance(error, TypeError):
                reply.outcome = "mistyped"
    reply.warnings = list(dict.fromkeys(f"{w.category.__name__}: {w.message}"[:300] for w in caught))[:5]
    pairs = [
        *zip("xy", args, own_args, strict=False),
        *((key, keywords[key], own_keywords[key]) for key in keywords),
    ]
    reply.changed = [name for name, before, after in pairs if not _same(before, after)]
    return reply
