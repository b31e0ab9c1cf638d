"""A Python function as a subject, called in this process. That is what a debugger needs."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from typing import Any
lazy import bdb

lazy import numpy as np

from mlecheck.subjects import targets
from mlecheck.subjects.subject import Reply, Subject
lazy from mlecheck.core.keywords import KEYWORDS
lazy from mlecheck.subjects.inside import Inside
lazy from mlecheck.subjects.invoke import invoke, named_keywords


class Function(Subject):
    """A callable, or the `FILE.py:NAME` or `MODULE:NAME` of one."""

    _inside: Inside | None = None

    def __init__(self, subject: str | Callable[..., Any], name: str | None = None) -> None:
        self._given = subject
        self._target = subject if isinstance(subject, str) else targets.target_of(subject)
        self._in_script = getattr(subject, "__module__", None) == "__main__"
        self.source = {"subject": targets.without_folders(self._target)} if self._target else {}
        own = self.source["subject"] if isinstance(subject, str) else getattr(subject, "__name__", None)
        self.name = name or own or type(subject).__name__
        self._definition = self._defined()  # Now, since its paths start from the current folder.

    @cached_property
    def _function(self) -> Any:
        return targets.load(self._given) if isinstance(self._given, str) else self._given

    @property
    def can_time_out(self) -> bool:
        return False

    def numbers(self) -> Sequence[float]:
        return (self._inside or Inside(self._function)).numbers

    def seed(self, seed: int) -> None:
        self._inside = self._inside or Inside(self._function)
        self._inside.watch()

    def close(self) -> bool:
        if self._inside:
            self._inside.watch(on=False)
        return False

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_inside": None}

    def keywords(self, arguments: Sequence[str]) -> Mapping[str, bool]:
        return targets.for_users(named_keywords, self._function, self.name, arguments, KEYWORDS)

    def call(
        self, args: Mapping[str, Any], keywords: Mapping[str, Any], names: Collection[str], timeout: float
    ) -> Reply:
        with np.errstate(all="warn", under="ignore"):  # NumPy's defaults; the engine has silenced its own.
            reply = invoke(self._function, args, keywords, names, (KeyboardInterrupt, bdb.BdbQuit))
        return self._inside.annotated(reply) if self._inside else reply

    def _defined(self) -> str:
        if not self._target:
            return f"# Paste this where `fit` is your {self.name!r}."
        if self._in_script:  # Running the script again would check it again.
            return f"fit = {targets.split(self._target)[1]}  # Paste this after its definition."
        return targets.definition(self._target)

    def definition(self) -> str:
        return self._definition
