"""The family that a user's arguments name."""

from mlecheck.errors import UsageError
from mlecheck.families.family import Family
from mlecheck.families.registry import get_family
from mlecheck.subjects import targets


def resolve_family(family: str | Family, components: int | None = None) -> Family:
    """A family, a family's name, or the `FILE.py:NAME` or `MODULE:NAME` of one that a user defined."""
    if isinstance(family, str) and ":" in family:
        found = targets.load(family)
        if not isinstance(found, Family):
            raise UsageError(f"{family} is not a family. Make one with mlecheck.define_family")
        return found
    return get_family(family if components is None else f"{get_family(family).name}({components})")
