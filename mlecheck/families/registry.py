"""Finding a family by name. Only the file that is asked for is imported."""

import importlib
import pkgutil
from functools import cache

from mlecheck.errors import unknown
from mlecheck.families import catalogue
from mlecheck.families.family import Family


@cache
def family_names() -> tuple[str, ...]:
    return tuple(module.name for module in pkgutil.iter_modules(catalogue.__path__))


@cache
def _named(name: str) -> Family:
    if name not in family_names():
        raise unknown("family", name, family_names(), "`mlecheck families` lists them all")
    return importlib.import_module(f"{catalogue.__name__}.{name}").FAMILY


def get_family(family: str | Family) -> Family:
    return family if isinstance(family, Family) else _named(str(family))
