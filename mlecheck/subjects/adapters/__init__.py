"""One file for each library, named after its package, which calls it as its docs tell a user to.

A function that is named after a model is a fitter of it, and `MODEL__LABEL` is a further one. Three names are special:

- `MODELS` gives the model of each fitter whose name cannot, such as "cox(breslow)".
- `CALLS` gives the library's own name for what each fitter calls. A key may have wildcards, and the first match counts.
- `KNOWN` lists documented departures from the MLE.

No file imports mlecheck, because reproducers are cut from their source and that of their `readers`. All run on
Python 3.9, since `--python` may name one that old.
"""

import importlib
import inspect
from types import SimpleNamespace
from typing import Any

from .. import loading
from ..reply import Unusable

# By key: each function's "arguments", the "versions", and the adapter's "KNOWN", "MODELS" and "CALLS".
Description = dict[str, Any]


def _offered(module: dict[str, Any]) -> Description:
    functions = {name: one for name, one in module.items() if callable(one) and name[0].islower()}
    functions |= {f"STATS.{name}": one for name, one in vars(module.get("STATS", SimpleNamespace())).items()}
    arguments = {
        name: list(inspect.signature(one).parameters)
        for name, one in functions.items()
        if inspect.isfunction(getattr(one, "func", one)) or inspect.ismethod(one)
    }
    return {"arguments": arguments} | {name: module[name] for name in ("KNOWN", "MODELS", "CALLS") if name in module}


def describe(library: str) -> Description:
    """What a Python library's adapter offers, in the Python that runs this. A user's own is named by its path."""
    from importlib.metadata import version  # Slow to import, and only an audit needs it.

    if library.endswith(".py"):
        return _offered(loading.load(f"{library}:__dict__")) | {"versions": {}}
    try:
        module = vars(importlib.import_module(f"{__name__}.{library.replace('-', '_')}"))
    except (ImportError, AttributeError) as error:  # The second, from a release that lacks one of the fitters.
        raise Unusable(
            f"cannot load {library}: {error}. Install it with: pip install -U {library}. "
            "If another Python has it, name that with --python"
        ) from None
    return _offered(module) | {"versions": {library: version(library)}}
