"""Sending a function to a worker as it stands in the caller.

A pickle refers to modules by name, and the worker imports them as they are on disk. Since then the caller may have
changed them, as pytest's `monkeypatch` does. So the attributes that the function can reach travel with it, and the
worker sets those that differ from its own.
"""

import contextlib
import importlib
import importlib.util
import inspect
import io
import pickle
import pkgutil
import sys
from collections.abc import Iterator
from functools import partial, reduce
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple
lazy from hashlib import sha256

import cloudpickle

from mlecheck.subjects.pools import allow_pools
lazy from mlecheck.subjects.attributes import Place, attributes_of_library, attributes_of_own, is_own, module_of


class Attribute(NamedTuple):
    """Either of `fingerprint` and `pickled` is None for a value that cannot be pickled."""

    place: Place
    fingerprint: bytes | None
    pickled: bytes | None
    origin: tuple[str, int] | None


def _origin(value: Any) -> tuple[str, int] | None:
    """Where a function was written. Its name can mislead, since `functools.wraps` copies that."""
    code = value.__code__ if type(value) is FunctionType else None
    return code and (code.co_qualname, code.co_firstlineno)


class _Fingerprinter(cloudpickle.Pickler):
    """Writes equal bytes for values that two processes made alike."""

    def persistent_id(self, value: Any) -> Any:
        if type(value) is str:  # A pickle would also tell which equal strings are one object.
            return bytearray(value, errors="replace", encoding="utf-8")
        if type(value) in (set, frozenset):
            return sorted(_fingerprint(item) or b"" for item in value)
        return None

    def reducer_override(self, value: Any) -> Any:
        if type(value) is FunctionType:
            state = [value.__defaults__, value.__kwdefaults__, value.__closure__]
            return list, ([_origin(value)],), state
        if isinstance(value, type) and value is not list:
            return list, ([value.__module__, value.__qualname__],)
        if inspect.ismethod(value) or inspect.isbuiltin(value):
            owner = type(value.__self__)
            # Methods such as `np.random.rand` share one object, whose state is not part of what they are.
            if owner.__module__.partition(".")[0] in ("random", "numpy"):
                return list, ([owner.__qualname__, value.__name__],)
        return super().reducer_override(value)


def _fingerprint(value: Any) -> bytes | None:
    with contextlib.suppress(Exception):  # An object can refuse with any error.
        _Fingerprinter(stream := io.BytesIO()).dump(value)
        return sha256(stream.getvalue()).digest()
    return None


class _Reach:
    """Pickles values, and notes the modules that they need and the names that the user's code mentions."""

    def __init__(self) -> None:
        self.modules: dict[str, ModuleType] = {}
        self.names: set[str] = set()

    def _note_code(self, code: CodeType, package: str) -> None:
        self.names.update(code.co_names)
        for name in code.co_names:  # It may import them when it runs.
            self._note_module(sys.modules.get(name))
            self._note_module(sys.modules.get(f"{package}.{name}"))
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                self._note_code(constant, package)

    def _note_module(self, module: ModuleType | None) -> None:
        if isinstance(module, ModuleType) and module.__name__ in sys.modules and module.__name__ != "__main__":
            self.modules.setdefault(module.__name__, module)

    def dumps(self, value: Any, copied: ModuleType | None = None) -> bytes | None:
        """The functions and classes of the module `copied` go whole, so that the worker need not import it."""
        reach = self

        class Pickler(cloudpickle.Pickler):
            def reducer_override(self, item: Any) -> Any:
                if type(item) is FunctionType and is_own(module_of(item)):
                    reach._note_code(item.__code__, item.__globals__.get("__package__") or "")
                reduced = _replaced_original(item) or super().reducer_override(item)
                if isinstance(item, ModuleType):
                    reach._note_module(item if item is not copied else None)
                elif reduced is NotImplemented and (module := module_of(item)) is not copied:
                    reach._note_module(module)
                return reduced

        with contextlib.ExitStack() as stack, contextlib.suppress(Exception):
            if copied and copied.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(copied)
                stack.callback(cloudpickle.unregister_pickle_by_value, copied)
            Pickler(stream := io.BytesIO()).dump(value)
            return stream.getvalue()
        return None

    def attributes(self) -> tuple[list[Attribute], dict[Place, Any]]:
        """Those that the function can reach, and the settings of libraries, whose modules it may never import."""
        found: dict[Place, Attribute] = {}
        settings: dict[Place, Any] = {}
        searched = None
        while searched != (searched := (len(self.modules), len(self.names))):
            own = [module for module in self.modules.values() if is_own(module)]
            reached = [pair for module in own for pair in attributes_of_own(module)]
            named, numbers = attributes_of_library([m for m in self.modules.values() if m not in own], self.names)
            for place, value in [*reached, *named]:
                if place not in found:
                    found[place] = Attribute(place, _fingerprint(value), self.dumps(value), _origin(value))
            settings |= numbers
        return list(found.values()), settings


def _replaced_original(value: Any) -> Any:
    """A library's function that the user's has replaced. In the worker it still goes by its name."""
    module, name = module_of(value), getattr(value, "__qualname__", None) if callable(value) else None
    if not isinstance(name, str) or not name.isidentifier() or module is None or is_own(module):
        return None
    now = vars(module).get(name, value)
    if now is not value and (type(now) is partial or is_own(module_of(now))):
        return pkgutil.resolve_name, (f"{module.__name__}:{name}",)
    return None


def _import(name: str, file: str | None) -> None:
    """pytest imports some files under names by which they cannot be found again."""
    with contextlib.suppress(ImportError, ValueError):
        if name in sys.modules or importlib.util.find_spec(name):
            importlib.import_module(name)
            return
    spec = importlib.util.spec_from_file_location(name, file)
    if spec and spec.loader:
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)


def _owner(place: Place) -> Any:
    return reduce(getattr, place[1:-1], importlib.import_module(place[0]))


def _loaded(pickled: bytes | None, origin: tuple[str, int] | None, name: str) -> Any:
    value = pickle.loads(pickled) if pickled else None
    if not pickled or _origin(value) != origin:
        raise pickle.UnpicklingError(f"{name} has been changed to a value that cannot be pickled")
    return value


def _restore(
    function: Attribute, files: dict[str, str | None], attributes: list[Attribute], settings: dict[Place, Any]
) -> Any:
    """In the worker. Everything is read before anything is set, so that a name still leads to the original."""
    for name, file in files.items():
        _import(name, file)
    subject = _loaded(function.pickled, function.origin, "the function")
    changes = []
    for place, fingerprint, pickled, origin in attributes:
        owner = _owner(place)
        if place[-1] in vars(owner):
            if _fingerprint(vars(owner)[place[-1]]) == fingerprint:
                continue
        elif not pickled:  # Such as a handle that the module opens at its first call.
            continue
        changes.append((owner, place[-1], _loaded(pickled, origin, ".".join(place))))
    for place, value in settings.items():
        with contextlib.suppress(AttributeError):
            if place[0] in sys.modules and vars(owner := _owner(place)).get(place[-1], value) != value:
                changes.append((owner, place[-1], value))
    for owner, name, value in changes:
        setattr(owner, name, value)
    allow_pools(subject)
    return subject


class _Snapshot(NamedTuple):
    arguments: tuple[Any, ...]

    def __reduce__(self) -> Any:
        return _restore, self.arguments


def snapshots(function: Any) -> Iterator[bytes]:
    """Pickles of a function, to be tried in turn: with a copy of what it needs from its own module, then by name."""
    home = module_of(getattr(function, "func", function))
    for copied in (home, None) if home and is_own(home) else (None,):
        reach = _Reach()
        if pickled := reach.dumps(function, copied):
            attributes, settings = reach.attributes()
            if copied and copied.__name__ in reach.modules:  # Another module needs it, and there must be only one.
                continue
            files = {name: module.__file__ for name, module in reach.modules.items() if is_own(module)}
            subject = Attribute((), None, pickled, _origin(function))
            yield pickle.dumps(_Snapshot((subject, files, attributes, settings)))
