"""The versions that a record names."""

import platform
from functools import cache
from importlib.metadata import version


@cache
def versions() -> dict[str, str]:
    libraries = ("mlecheck", "numpy", "scipy", "hypothesis", "mpmath")
    return {"python": platform.python_version()} | {name: version(name) for name in libraries}
