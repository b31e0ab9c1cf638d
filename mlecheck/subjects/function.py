"""A Python function as a subject, called in this process. That is what a debugger needs."""

import bdb
import os
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property, reduce
from typing import Any

from mlecheck.subjects import targets
from mlecheck.subjects.subject import Reply, Subject


def _target_of(function: Any) -> str | None:
    """Where another process could find a function again."""
    module: Any = sys.modules.get(getattr(function, "__module__", ""))
    file, name = getattr(module, "__file__", None), getattr(function, "__qualname__", "<")
    if not file or reduce(lambda on, part: getattr(on, part, None), name.split("."), module) != function:
        return None
    return f"{module.__name__ if is_installed(file) else os.path.relpath(file)}:{name}"


def is_installed(file: str) -> bool:
    """Whether a module's file belongs to Python or a library, rather than to the user."""
    return not file.endswith(".py") or "-packages" in file or file.startswith(os.path.dirname(os.__file__))


class Function(Subject):
    """A callable, or the `FILE.py:NAME` or `MODULE:NAME` of one."""

    def __init__(self, subject: str | Callable[..., Any], name: str | None = None) -> None:
        self._given = subject
        target = subject if isinstance(subject, str) else _target_of(subject)
        if target:
            targets.split(target)
        self._in_script = getattr(subject, "__module__", None) == "__main__"
        self.source = {"subject": target} if target else {}
        self.name = name or (
            subject if isinstance(subject, str) else getattr(subject, "__name__", type(subject).__name__)
        )

    @cached_property
    def _function(self) -> Any:
        return targets.load(self._given) if isinstance(self._given, str) else self._given

    def keywords(self, arguments: Sequence[str]) -> Mapping[str, bool]:
        from mlecheck.subjects.invoke import named_keywords

        return named_keywords(self._function, self.name, arguments)

    def call(
        self, args: Mapping[str, Any], keywords: Mapping[str, Any], names: Collection[str], timeout: float
    ) -> Reply:
        import numpy as np

        from mlecheck.subjects.invoke import invoke

        with np.errstate(all="warn", under="ignore"):  # NumPy's defaults; the engine has silenced its own.
            return invoke(self._function, args, keywords, names, (KeyboardInterrupt, bdb.BdbQuit))

    def definition(self) -> str:
        if not self.source:
            return f"# Paste this where `fit` is your {self.name!r}."
        if self._in_script:  # Running the script again would check it again.
            return f"fit = {targets.split(self.source['subject'])[1]}  # Paste this after its definition."
        return targets.definition(self.source["subject"])
