"""Calling a Python function, and reducing whatever comes back to plain values.

This file also runs in the worker, on Python 3.9.
"""

import contextlib
import copy
import functools
import inspect
import itertools
import traceback
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from .reply import Reply, Unusable


def named_keywords(function: Any, name: str, arguments: Sequence[str], known: Collection[str]) -> dict[str, bool]:
    """See `Subject.keywords`. Only the `known` ones can be given a value."""
    if not callable(function):
        raise Unusable(f"{name} is of type {type(function).__name__}, which cannot be called. Name a function")
    if inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__):
        data = ", ".join(arguments)
        raise Unusable(
            f"{name} is an async function, so calling it does not fit anything. "
            f"Check a plain function that runs it, such as: def run({data}): return asyncio.run(fit({data}))"
        )
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):  # Some built-in functions have none.
        return {}
    chosen = function.keywords if isinstance(function, functools.partial) else {}
    later = [p for i, p in enumerate(signature.parameters.values()) if i >= len(arguments) or p.kind is p.KEYWORD_ONLY]
    named = {
        p.name: p.default is p.empty
        for p in later
        if p.kind in (p.KEYWORD_ONLY, p.POSITIONAL_OR_KEYWORD) and (p.name in known or p.name not in chosen)
    }
    try:
        signature.bind(*arguments, **{keyword: None for keyword in named if keyword in known})
    except TypeError as error:
        call = f"fit({', '.join(arguments)})"
        raise Unusable(
            f"{name} has the signature {signature}, so it cannot be called as {call}: {error}. "
            "Wrap it in a function that takes the data first and needs nothing else"
        ) from None
    return named


def _is_mapping(value: Any, names: Collection[str]) -> bool:
    """A pandas object is an array, unless its labels are names that we know."""
    return hasattr(value, "keys") and (not hasattr(value, "__array__") or any(key in names for key in value.keys()))  # noqa: SIM118


def _numeric(value: Any, names: Collection[str], nested: bool = True) -> Any:
    """Numbers, a dict of them, or else a `repr`. If `nested`, an object's attributes can be the dict."""
    if value is None or type(value) in (float, bool):
        return value
    if _is_mapping(value, names):
        return {str(key): _numeric(value[key], names, nested) for key in value.keys()}  # noqa: SIM118
    if nested and hasattr(type(value), "_fields") and (found := _attributes(value, names, nested=False)):
        return found
    try:
        if isinstance(value, np.ma.MaskedArray):
            value = value.filled(np.nan)
        # A tensor that tracks gradients gives its numbers only as a list.
        array = np.asarray(value.tolist() if hasattr(value, "requires_grad") else value)
        if array.dtype.kind != "c" or not array.imag.any():
            return array.real.astype(float) if array.ndim else float(array.real)
    except Exception:  # Conversion runs the value's own code.
        pass
    return (nested and _attributes(value, names, nested=False)) or repr(value)[:200]


def _entry(key: Any, value: Any, names: Collection[str], nested: bool = True) -> Any:
    """Errors keep their labels, known or not: by position they could be taken for another parameter's."""
    if key == "stderr" and isinstance(value, (list, tuple)) and not hasattr(value, "_fields"):
        if any(item is None for item in value):  # None says "not reported", which NaN does not.
            return [_numeric(item, names, nested) for item in value]
    elif key in ("stderr", "vcov") and hasattr(value, "keys"):
        names = {*names, *(label for label in value.keys() if isinstance(label, str))}  # noqa: SIM118
    return _numeric(value, names, nested)


def _attributes(value: Any, names: Collection[str], nested: bool) -> dict[str, Any]:
    """Those of `names` that an object has, in the order in which it declares or sets them."""
    if hasattr(value, "__array__"):  # An array's attributes, such as `shape` and `size`, are not parameters.
        return {}
    kind, found = type(value), {}
    order = [*getattr(kind, "__match_args__", ()), *getattr(kind, "__slots__", ())]
    order += [*(vars(value) if kind.__dictoffset__ else ()), *vars(kind), *sorted(names)]
    for name in dict.fromkeys(order):
        with contextlib.suppress(Exception):  # A property can raise anything.
            if name in names and (attribute := getattr(value, name)) is not None and not callable(attribute):
                found[name] = _entry(name, attribute, names, nested)
    return found


def _reduce(answer: Any, names: Collection[str]) -> Any:
    if _is_mapping(answer, names):
        return {str(key): _entry(key, answer[key], names) if key in names else None for key in answer.keys()}  # noqa: SIM118
    if isinstance(answer, (tuple, list)):
        fields = getattr(answer, "_fields", ())
        items = tuple(_entry(key, item, names) for item, key in itertools.zip_longest(answer, fields))
        return dict(zip(fields, items)) | dict(enumerate(items)) if fields else items
    return _attributes(answer, names, nested=True) or _numeric(answer, names, nested=False)


def _same(before: Any, after: Any) -> bool:
    if isinstance(before, dict):
        return before.keys() == after.keys() and all(_same(before[key], after[key]) for key in before)
    if isinstance(before, np.ndarray) and isinstance(after, np.ndarray):
        return before.shape == after.shape and before.tobytes() == after.tobytes()
    return bool(np.array_equal(before, after))


def invoke(
    function: Callable[..., Any],
    args: Mapping[str, Any],
    keywords: Mapping[str, Any],
    names: Collection[str],
    passing: tuple[type[BaseException], ...] = (),
) -> Reply:
    """Call a function on copies of the arguments. Only exceptions of the types in `passing` get out."""
    own_args, own_keywords = copy.deepcopy(list(args.values())), copy.deepcopy(keywords)
    with warnings.catch_warnings(record=True) as caught:
        try:
            reply = Reply("answered", _reduce(function(*own_args, **own_keywords), names))
        except passing:
            raise
        except BaseException as error:
            message = "".join(traceback.format_exception_only(type(error), error)).strip()[:1000]
            trace = "".join(traceback.format_tb(error.__traceback__)[1:][-5:])
            reply = Reply(
                "raised", message=f"raised {message}", output=trace, out_of_memory=isinstance(error, MemoryError)
            )
            if isinstance(error, (ValueError, RuntimeError)) and not isinstance(error, RecursionError):
                reply.outcome = "refused"
            elif isinstance(error, TypeError):
                reply.outcome = "mistyped"
    reply.warnings = list(dict.fromkeys(f"{w.category.__name__}: {w.message}"[:300] for w in caught))[:5]
    pairs = [
        *zip(args, args.values(), own_args),
        *((key, keywords[key], own_keywords[key]) for key in keywords),
    ]
    reply.changed = [name for name, before, after in pairs if not _same(before, after)]
    return reply
