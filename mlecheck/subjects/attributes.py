"""The attributes of modules and classes that a caller may have changed, and that a function can reach."""

import os
import sys
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from types import FunctionType, ModuleType
from typing import Any

from mlecheck.subjects.targets import is_installed

type Place = tuple[str, ...]  # A module's name, and the attributes that lead from it to a value.

_SCALARS = (bool, int, float, str)
_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
# What these hold belongs to the process, and must not be copied to another.
_NEVER = ("mlecheck", "sys", "os", "builtins", "multiprocessing", "threading", "warnings", "pytest", "_pytest")


def module_of(value: Any) -> ModuleType | None:
    """Where a function was written, or else the module that an object names as its own."""
    name = value.__globals__.get("__name__") if type(value) is FunctionType else getattr(value, "__module__", None)
    return sys.modules.get(name) if isinstance(name, str) else None


def is_own(module: ModuleType | None) -> bool:
    """Whether a module is the user's."""
    if module is None:
        return False
    file = getattr(module, "__dict__", {}).get("__file__") or ""
    return module is sys.modules["__main__"] or not (is_installed(file) or file.startswith(_PACKAGE))


def _entries(owner: Any) -> list[tuple[str, Any]]:
    """Its attributes, but for Python's bookkeeping. Reading `__dict__.items()` triggers no lazy import."""
    return [
        (name, value)
        for name, value in list(vars(owner).items())
        if isinstance(name, str) and (not name.startswith("__") or type(value) is FunctionType)
    ]


def attributes_of_own(module: ModuleType) -> Iterator[tuple[Place, Any]]:
    """All that one of the user's modules holds, and all that its classes do."""
    for name, value in _entries(module):
        if type(value).__name__ != "lazy_import":
            yield (module.__name__, name), value
        if isinstance(value, type) and value.__module__ == module.__name__ and value.__qualname__ == name:
            yield from (((module.__name__, name, key), item) for key, item in _entries(value))


def _is_replacement(value: Any) -> bool:
    """Whether a value that was found in a library is the user's code, or a mock."""
    if type(value) in (staticmethod, classmethod):
        value = value.__func__
    if type(value) is FunctionType:
        return "-packages" not in value.__code__.co_filename and is_own(module_of(value))
    return type(value).__module__ == "unittest.mock"


def _has_attributes(value: Any) -> bool:
    return type(value) is not FunctionType and bool(type(value).__dictoffset__)


def _can_be_copied(value: Any) -> bool:
    if type(value) is dict:
        return all(type(item) in _SCALARS for item in value.values())
    return type(value) in (*_SCALARS, partial) or (callable(value) and hasattr(value, "__name__"))


def _mentioned(owner: Any, place: Place, names: Collection[str], seen: set[int]) -> Iterator[tuple[Place, Any]]:
    """The functions and scalars to which the names in the user's code lead, as in `np.linalg.solve`."""
    seen.add(id(owner))
    for name in sorted(vars(owner).keys() & names):
        value = vars(owner)[name]
        if isinstance(value, ModuleType):
            if id(value) not in seen and value.__name__.partition(".")[0] not in _NEVER:
                yield from _mentioned(value, (*place, name), names, seen)
        elif not name.startswith("__"):
            if _can_be_copied(value):
                yield (*place, name), value
            if _has_attributes(value) and id(value) not in seen:
                yield from _mentioned(value, (*place, name), names, seen)


def _namespaces(packages: Collection[str]) -> Iterator[tuple[Place, Any]]:
    """Each imported module of these packages, and the classes and objects of theirs that it holds."""
    seen = set()
    for name, module in list(sys.modules.items()):
        if (package := name.partition(".")[0]) in packages and isinstance(module, ModuleType):
            yield (name,), module
            for key, value in _entries(module):
                kind = value if isinstance(value, type) else type(value)
                if _has_attributes(value) and id(value) not in seen and str(kind.__module__).startswith(package):
                    seen.add(id(value))
                    yield (name, key), value


def attributes_of_library(
    modules: Iterable[ModuleType], names: Collection[str]
) -> tuple[list[tuple[Place, Any]], dict[Place, Any]]:
    """What the user's code mentions or has replaced in some libraries; and apart from that, their settings.

    The rest is a library's private state, which is not valid in another process.
    """
    modules = [module for module in modules if module.__name__.partition(".")[0] not in _NEVER]
    seen: set[int] = set()
    found = [pair for module in modules for pair in _mentioned(module, (module.__name__,), names, seen)]
    settings = {}
    packages = {module.__name__.partition(".")[0] for module in modules}
    for place, owner in _namespaces(packages - sys.stdlib_module_names):
        for name, value in _entries(owner):
            if type(value) in (bool, int, float):
                if name[0] != "_" or (name.isupper() and type(value) is not bool):
                    settings[*place, name] = value
            elif _is_replacement(value):
                found.append(((*place, name), value))
    return found, settings
