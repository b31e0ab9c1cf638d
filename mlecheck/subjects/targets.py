"""A Python object that is named as `FILE.py:NAME` or `MODULE:NAME`."""

import os
import sys
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any

from mlecheck.errors import UsageError
from mlecheck.subjects import loading
from mlecheck.subjects.paths import shortened
from mlecheck.subjects.reply import Unusable


def for_users[T](function: Callable[..., T], *arguments: Any) -> T:
    """Call one of the worker's functions here. They cannot import `UsageError` themselves."""
    try:
        return function(*arguments)
    except Unusable as error:
        raise UsageError(str(error)) from None


def split(target: str) -> tuple[str, str]:
    """The file or module, and the name in it."""
    return for_users(loading.split, target)


def load(target: str) -> Any:
    return for_users(loading.load, target)


def is_installed(file: str) -> bool:
    """Whether a module's file belongs to Python or a library, rather than to the user."""
    return not file.endswith(".py") or "-packages" in file or file.startswith(os.path.dirname(os.__file__))


def target_of(function: Any) -> str | None:
    """Where another process could find a function again."""
    module: Any = sys.modules.get(getattr(function, "__module__", ""))
    file, name = getattr(module, "__file__", None), getattr(function, "__qualname__", "<")
    if not file or reduce(lambda on, part: getattr(on, part, None), name.split("."), module) != function:
        return None
    return f"{module.__name__ if is_installed(file) else os.path.abspath(file)}:{name}"


def without_folders(target: str) -> str:
    """A target as a report may show it."""
    place, name = split(target)
    return f"{shortened(place)}:{name}" if place.endswith(".py") else target


def path_literal(path: str) -> str:
    """Python source for a path that `shortened` returned. It needs `os`."""
    return f"os.path.expanduser({path!r})" if path.startswith("~") else repr(path)


def definition(target: str) -> str:
    """Source that does what `load` does, and calls the result `fit`."""
    place, name = split(target)
    if not place.endswith(".py"):
        return f"import pkgutil\nfit = pkgutil.resolve_name({f'{place}.{name}'!r})"
    folders, module = loading.package_of(Path(place).expanduser().resolve())
    file = shortened(place)
    here = os.path.dirname(file)
    shown = [os.path.normpath(os.path.join(here, os.path.relpath(folder, folders[-1]))) for folder in folders]
    head, dot, rest = name.partition(".")
    found = f"runpy.run_module({module!r})" if "." in module else f"runpy.run_path({path_literal(file)})"
    search = ", ".join(map(path_literal, shown))
    return f"import os, runpy, sys\nsys.path[:0] = [{search}]\nfit = {found}[{head!r}]{dot}{rest}"
