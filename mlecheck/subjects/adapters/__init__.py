"""One file for each library, named after its package, which calls it as its docs tell a user to.

A name in the file that is a family's is a fitter of that family. `FAMILY__LABEL` is a further one. `KNOWN` lists
documented departures from the MLE. No file imports mlecheck, because reproducers are cut from their source.
All run on Python 3.9, since `--python` may name one that old.
"""

import importlib
import inspect
from types import SimpleNamespace

from ..reply import Unusable

# Each function's arguments, the versions, and the known failures.
Description = tuple[dict[str, list[str]], dict[str, str], list[dict[str, str]]]


def describe(library: str) -> Description:
    """What a Python library's adapter offers, in the Python that runs this."""
    from importlib.metadata import version  # Slow to import, and only an audit needs it.

    try:
        module = vars(importlib.import_module(f"{__name__}.{library.replace('-', '_')}"))
    except (ImportError, AttributeError) as error:  # The second, from a release that lacks one of the fitters.
        raise Unusable(
            f"cannot load {library}: {error}. Install it with: pip install -U {library}. "
            "If another Python has it, name that with --python"
        ) from None
    functions = {name: one for name, one in module.items() if callable(one) and name[0].islower()}
    functions |= {f"STATS.{name}": one for name, one in vars(module.get("STATS", SimpleNamespace())).items()}
    arguments = {
        name: list(inspect.signature(one).parameters)
        for name, one in functions.items()
        if inspect.isfunction(getattr(one, "func", one))
    }
    return arguments, {library: version(library)}, module.get("KNOWN", [])
