"""The family that a user's arguments name."""

import os
import sys
from typing import Any

lazy import cloudpickle

from mlecheck.core.model import Model
from mlecheck.errors import UsageError
from mlecheck.models.registry import get_model
from mlecheck.subjects import targets
lazy from mlecheck.models.user.scipy_objects import from_scipy

# In a record, for a model that cannot be found again. A replay must not take another model of the same name.
_UNNAMED = "a model with no name in a file"


def _load(target: str) -> Any:
    """The object named. Its file's functions go to other processes by value, since those may not find the file."""
    before = set(sys.modules)
    found, path = targets.load(target), os.path.realpath(targets.split(target)[0])
    for name in sys.modules.keys() - before:
        if (module := sys.modules[name]) and vars(module).get("__file__") == path:
            cloudpickle.register_pickle_by_value(module)
    return found


def source_of(family: object) -> str | None:
    """Where a replay finds a family again, or None if its name is enough."""
    if not isinstance(family, Model):
        return family if isinstance(family, str) and ":" in family else None
    if family.trusted:
        return None
    # Every module but the main script stands after those that it imports, so the first to hold the model defined it.
    for _, module in sorted(sys.modules.items(), key=lambda item: item[0] == "__main__"):
        names = getattr(module, "__dict__", {})
        if isinstance(file := names.get("__file__"), str) and not targets.is_installed(file):
            for name, value in list(names.items()):
                if value is family:
                    return f"{os.path.abspath(file)}:{name}"
    return _UNNAMED


def resolve_model(family: str | Model, components: int | None = None) -> Model:
    """A family, a family's name, or the `FILE.py:NAME` or `MODULE:NAME` of one that a user defined."""
    if isinstance(family, str) and family == _UNNAMED:
        raise UsageError(f"the record's family was {_UNNAMED}. Give it again, with --family FILE.py:NAME or family=")
    if isinstance(family, str) and ":" in family:
        found = _load(family)
        if not isinstance(found, Model) and not (found := from_scipy(found)):
            raise UsageError(
                f"{family} is not a family or a model. Make one with mlecheck.define_family or define_model"
            )
        return get_model(found)
    if components is None:
        return get_model(family)
    # The number is the first option of a name, as in normal_hmm(3,stationary).
    name, _, options = get_model(family).name.removesuffix(")").partition("(")
    return get_model(f"{name}({','.join([str(components), *options.split(',')[1:]])})")
