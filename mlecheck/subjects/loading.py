"""Finding a Python object by `FILE.py:NAME` or `MODULE:NAME`. This file also runs in the worker, on Python 3.9."""

import importlib
import importlib.util
import os
import pkgutil
import sys
from functools import reduce
from pathlib import Path
from types import ModuleType
from typing import Any

from .reply import Unusable

LOADING = "MLECHECK_LOADING"  # An environment variable that is set while a worker loads its subject.


def split(target: str) -> tuple[str, str]:
    """The file or module, and the name in it."""
    place, _, name = target.rpartition(":")
    if not place and not target.endswith(".py"):
        place, _, name = target.rpartition(".")
    if not place or not all(part.isidentifier() for part in name.split(".")):
        raise Unusable(f"{target!r} names no function. Write FILE.py:NAME or MODULE:NAME, such as my.py:fit")
    return place, name


def package_of(path: Path) -> tuple[list[Path], str]:
    """The folders that a file and its neighbours are imported from, and its module name."""
    root = path.parent
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    return list(dict.fromkeys([root, path.parent])), ".".join(path.relative_to(root).with_suffix("").parts)


def _run_file(path: Path) -> ModuleType:
    folders, name = package_of(path)
    sys.path[:0] = map(str, folders)
    if "." in name:
        return importlib.import_module(name)
    spec = importlib.util.spec_from_file_location(f"{name}_" if name in sys.modules else name, path)
    assert spec
    assert spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    # Compiled afresh: a cached copy is trusted even after an edit of the same length within one second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def load(target: str) -> Any:
    place, name = split(target)
    if place.endswith(".py") and not os.path.isfile(os.path.expanduser(place)):
        raise Unusable(f"there is no file {place}. Give its path from the current folder")
    try:
        if place.endswith(".py"):
            module = _run_file(Path(place).expanduser().resolve())
        else:
            sys.path.insert(0, os.getcwd())
            module = pkgutil.resolve_name(place)
    except (Exception, SystemExit) as error:
        raise Unusable(
            f"{place} cannot be imported: {type(error).__name__}: {error}. Mend that, so that Python can import it"
        ) from None
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        import difflib  # Not at the top, where it would slow the start of every worker.

        own = [
            key for key, value in vars(module).items() if not key.startswith("_") and not isinstance(value, ModuleType)
        ]
        hint = "".join(f"Did you mean {near!r}? " for near in difflib.get_close_matches(name.lower(), own, n=1))
        advice = f"Choose from: {', '.join(own)}" if 0 < len(own) < 20 else "Define it there"
        raise Unusable(f"unknown name in {place}: {name!r}. {hint}{advice}.") from None
