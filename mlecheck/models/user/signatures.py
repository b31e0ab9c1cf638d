"""Checks on the arguments of `define_family`, `define_model` and the checks of derivatives."""

import inspect
from collections.abc import Mapping
from typing import Any

from mlecheck.errors import UsageError


def require_kinds(parameters: Any) -> None:
    if not isinstance(parameters, Mapping) or not parameters or not all(isinstance(key, str) for key in parameters):
        raise UsageError("parameters must map each name to its kind, as in {'scale': mlecheck.Scale()}")


def require_names(role: str, function: Any, leading: tuple[str, ...], names: Mapping[str, Any]) -> None:
    """The function must take the leading arguments by position, and then every parameter by name."""
    call = f"{role}({', '.join([*leading, *names])})"
    if not callable(function):
        raise UsageError(f"{role} must be a function, called as {call}, not {function!r}")
    try:
        inspect.signature(function).bind(*leading, **names)
    except TypeError as error:
        how = ", with the parameters by name" if names else ""
        raise UsageError(f"{role} is called as {call}{how}: {error}") from None
    except ValueError:  # Compiled functions may not state a signature.
        pass
