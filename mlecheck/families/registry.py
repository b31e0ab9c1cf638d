"""Finding a family by name. Only the file that is asked for is imported."""

import importlib
import pkgutil
import re
from functools import cache

from mlecheck.errors import UsageError, unknown
from mlecheck.families import catalogue
from mlecheck.families.family import Family

SCIPY_PREFIX = "scipy.stats."


@cache
def family_names() -> tuple[str, ...]:
    return tuple(module.name for module in pkgutil.iter_modules(catalogue.__path__))


@cache
def _named(text: str) -> Family:
    if text.startswith(SCIPY_PREFIX):
        from mlecheck.families.scipy_stats import ScipyFamily

        return ScipyFamily(text.removeprefix(SCIPY_PREFIX))
    name, option = match.groups() if (match := re.fullmatch(r"(\w+)\((\d{1,9})\)", text)) else (text, None)
    if name not in family_names():
        otherwise = "`mlecheck families` lists them all, and scipy.stats.NAME is any of scipy's"
        raise unknown("family", name, family_names(), otherwise)
    module = importlib.import_module(f"{catalogue.__name__}.{name}")
    if option is None:
        return module.FAMILY
    if not hasattr(module, "build"):
        raise UsageError(f"the {name} family takes no option: write {name!r}, not {text!r}")
    return module.build(int(option))


def get_family(family: str | Family) -> Family:
    """A family itself, or its name: `gamma`, `normal_mixture(3)` or `scipy.stats.gamma`."""
    return family if isinstance(family, Family) else _named(str(family))
