"""Process pools inside a subject that reached its worker by value.

A pool sends a function by its name, under which the worker has no such function, or another copy of it.
"""

import pickle
import sys
from multiprocessing.reduction import ForkingPickler
from types import FunctionType
from typing import Any

import cloudpickle

_inherited: dict[int, Any] = {}  # A forked child uses its own copies, whose globals an initializer may have set.


def _restored(key: int, payload: bytes) -> Any:
    return _inherited.get(key) or pickle.loads(payload)


def _reduce(pickler: ForkingPickler, value: Any) -> Any:
    if not isinstance(value, FunctionType | type) or not value.__qualname__.isidentifier():
        return NotImplemented
    if getattr(sys.modules.get(value.__module__), value.__qualname__, None) is value:
        return NotImplemented
    return _restored, (id(value), cloudpickle.dumps(value))


def allow_pools(subject: Any) -> None:
    names = getattr(getattr(subject, "func", subject), "__globals__", {})
    _inherited.update((id(value), value) for value in names.values() if isinstance(value, FunctionType | type))
    ForkingPickler.reducer_override = _reduce  # type: ignore[method-assign, assignment]
