"""Looking inside a Python subject: the numbers in the user's own code, and the lines and branches that calls reach.

This file also runs in the worker, on Python 3.9. Before 3.12 there is no `sys.monitoring`, so only numbers are read.
"""

from __future__ import annotations

import contextlib
import dis
import functools
import math
import os
import sys
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from .reply import Reply

_MOST_OBJECTS = 2000  # That are followed from the subject.
_MOST_ENTRIES = 100  # A longer table is data, and holds no thresholds.
_NOT_OWN = (os.path.dirname(os.__file__) + os.sep, os.path.dirname(__file__) + os.sep, "<frozen")
_TOOLS = (4, 3)  # The identifiers that `sys.monitoring` reserves for no kind of tool.

# What the latest call reached: a function's code, with a line and 0, or with the two ends of a branch.
_reached: list[tuple[types.CodeType, int, int]] = []


def _is_own(filename: Any) -> bool:
    """Whether a file is the user's, and not the standard library's, an installed package's or ours."""
    return isinstance(filename, str) and not filename.startswith(_NOT_OWN) and "-packages" + os.sep not in filename


def _with_nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _with_nested(constant)


def _used_by(function: types.FunctionType) -> Iterator[Any]:
    """The constants, defaults, enclosing variables and globals of a function."""
    codes = list(_with_nested(function.__code__))
    names = list(dict.fromkeys(name for code in codes for name in code.co_names))
    for code in codes:
        yield from (one.argval for one in dis.get_instructions(code) if one.opname in ("LOAD_CONST", "LOAD_SMALL_INT"))
    yield from (function.__defaults__, function.__kwdefaults__)
    for value in (function.__globals__.get(name) for name in names):
        if not isinstance(value, types.ModuleType):
            yield value
        elif _is_own(vars(value).get("__file__")):
            yield from (vars(value).get(name) for name in names)
    if "pi" in names:
        yield from (math.pi, -math.pi, math.pi / 2, -math.pi / 2)


def _parts(value: Any) -> Iterator[Any]:
    """What one object leads to."""
    kind = type(value)
    if kind is types.FunctionType:
        if _is_own(value.__code__.co_filename):
            yield from _used_by(value)
        for cell in value.__closure__ or ():  # A library's decorator keeps the user's function here.
            with contextlib.suppress(ValueError):
                if _is_own(value.__code__.co_filename) or callable(cell.cell_contents):
                    yield cell.cell_contents
    elif kind is functools.partial:
        yield from (value.func, value.args, value.keywords)
    elif kind in (types.MethodType, staticmethod, classmethod):
        yield from (value.__func__, getattr(value, "__self__", None))
    elif kind in (slice, range):  # From Python 3.14 on, the `:100` of `x[:100]` is one constant.
        yield from (value.start, value.stop, value.step)
    elif kind is np.ndarray:
        yield from value.ravel().tolist() if value.size <= _MOST_ENTRIES else ()
    elif kind in (tuple, list, set, frozenset, dict):
        yield from [*value, *(value.values() if kind is dict else ())] if len(value) <= _MOST_ENTRIES else ()
    elif issubclass(kind, type):
        if _has_own_methods(value):
            yield from (*(part for name, part in vars(value).items() if name != "__firstlineno__"), *value.__bases__)
    elif _has_own_methods(kind):
        yield from (kind, getattr(value, "__dict__", None))
    elif callable(value):  # Such as a cached or a compiled function.
        with contextlib.suppress(Exception):  # Looking up an attribute can run any code.
            yield vars(value)["__wrapped__"]


def _has_own_methods(kind: type) -> bool:
    methods = (part.__func__ if type(part) in (staticmethod, classmethod) else part for part in vars(kind).values())
    return any(type(method) is types.FunctionType and _is_own(method.__code__.co_filename) for method in methods)


@functools.cache
def _tool() -> int | None:
    """Our identifier in `sys.monitoring`, if there is one to be had."""
    if not hasattr(sys, "monitoring"):
        return None
    monitoring = sys.monitoring
    tool = next((tool for tool in _TOOLS if monitoring.get_tool(tool) is None), None)
    if tool is None:
        return None

    # Each place reports once in a call and is then switched off, so the subject runs at its usual speed.
    def on_line(code: types.CodeType, line: int) -> Any:
        _reached.append((code, line, 0))
        return monitoring.DISABLE

    def on_branch(code: types.CodeType, source: int, destination: int) -> Any:
        _reached.append((code, source, destination))
        return monitoring.DISABLE

    monitoring.use_tool_id(tool, "mlecheck")
    monitoring.register_callback(tool, monitoring.events.LINE, on_line)
    for event in _branch_events():
        monitoring.register_callback(tool, event, on_branch)
    return tool


def _branch_events() -> list[int]:
    """Only from Python 3.14 on can the two ways out of a branch be switched off separately."""
    events = sys.monitoring.events
    return [getattr(events, name) for name in ("BRANCH_LEFT", "BRANCH_RIGHT") if hasattr(events, name)]


def _switch(codes: list[types.CodeType], on: bool) -> None:
    """Have each place in these functions report when it is next reached, or none."""
    tool = _tool()
    if tool is None:
        return
    events = sys.monitoring.events.LINE + sum(_branch_events())
    for code in codes:
        sys.monitoring.set_local_events(tool, code, 0)  # This also undoes each `DISABLE`.
        if on:
            sys.monitoring.set_local_events(tool, code, events)


class Inside:
    """The user's own code that a subject names, directly or through other code of theirs."""

    def __init__(self, subject: Any) -> None:
        met, numbers, waiting = {id(subject): subject}, set(), [subject]
        for value in waiting:
            for part in _parts(value):
                if type(part) in (int, float, np.float64, np.int64):
                    if abs(part) < 1e100:
                        numbers.add(int(part) if type(part) in (int, np.int64) else float(part))
                elif id(part) not in met and len(met) < _MOST_OBJECTS:
                    met[id(part)] = part
                    waiting.append(part)
        self.numbers = sorted(numbers)
        functions = [value for value in waiting if type(value) is types.FunctionType]
        codes = [code for function in functions for code in _with_nested(function.__code__)]
        self._codes = [code for code in codes if _is_own(code.co_filename)]
        # By the identity of each function's code, since hashing code is slow.
        self._index = {id(code): index for index, code in enumerate(self._codes)}
        self._left: dict[int, set[int]] = {}  # The lines not yet reached, of each function that has run.

    def watch(self, on: bool = True) -> None:
        """Forget what has been reached, and start to watch afresh or else stop."""
        _switch(self._codes, on)
        _reached.clear()
        self._left.clear()

    def annotated(self, reply: Reply) -> Reply:
        """The reply to the latest call, with what that call reached."""
        places = [(self._index[id(code)], *place) for code, *place in _reached if id(code) in self._index]
        _reached.clear()
        _switch([self._codes[index] for index in {place[0] for place in places}], on=True)
        reply.reached = [hash(place) for place in places]
        for index, line, destination in places:
            code = self._codes[index]
            if index not in self._left:
                self._left[index] = {line for _, _, line in code.co_lines() if line and line != code.co_firstlineno}
            elif destination or line not in self._left[index]:
                continue
            self._left[index].discard(0 if destination else line)
            name = f"{os.path.basename(code.co_filename)}:{code.co_name}:{code.co_firstlineno}"
            reply.unreached[name] = sorted(self._left[index])
        return reply
