"""A Python function as a subject, called in a persistent process that can be killed."""

import os
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from mlecheck.errors import UsageError
from mlecheck.subjects import targets
from mlecheck.subjects.function import Function
from mlecheck.subjects.interpreter import Interpreter, Lost, find_python
from mlecheck.subjects.loading import LOADING
from mlecheck.subjects.paths import shortened_program
from mlecheck.subjects.subject import Reply
lazy from mlecheck.core.keywords import KEYWORDS
lazy from mlecheck.subjects.snapshot import snapshots


def _environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}


class Worker(Function):
    """A callable that no pickle can carry, such as one that holds a lock, runs in this process with a note.

    In another `python`, the subject is imported afresh from its file or module.
    """

    _process: Interpreter | None = None
    _payload: str | bytes | None = None  # The form in which the subject last loaded.
    _loaded = False
    _stranded = False
    _seed: int | None = None

    def __init__(
        self, subject: str | Callable[..., Any], name: str | None = None, python: str | os.PathLike[str] | None = None
    ) -> None:
        super().__init__(subject, name)
        self._python, self._path, self._folder = find_python(python), list(sys.path), os.getcwd()
        self._environment = _environment()
        if self._python:
            if not self._target:
                raise UsageError(
                    f"another Python cannot import {self.name}, because no file or module has it under that name. "
                    "Define it at the top level of a file, and name it as FILE.py:NAME"
                )
            self._given = self._target
            self.source["python"] = shortened_program(self._python)

    def __getstate__(self) -> dict[str, Any]:
        """For another process, which gets the subject in the form that a worker is known to load."""
        if self._payload is None:
            self._load()
        if self._stranded:
            raise UsageError(f"{self.name} cannot be pickled, so it cannot be checked in parallel")
        dropped: dict[str, Any] = {"_function": None, "_process": None, "_loaded": False, "_environment": {}}
        return vars(self) | dropped | {"_given": self._payload}

    @property
    def can_time_out(self) -> bool:
        return not self._stranded

    def start(self) -> None:
        if os.environ.get(LOADING):
            raise UsageError("its module starts a check when it is imported; pass `check` the function itself")
        if self._process is None and not self._stranded:
            self._process, self._environment = Interpreter(self._python), _environment()

    def _in_caller(self) -> bool:
        """Whether the subject lives in this process, where it may have been changed since it was imported."""
        if self._python or isinstance(self._given, bytes):
            return False
        if not isinstance(self._given, str):
            return True
        module = targets.split(self._given)[0]
        return module in sys.modules and not module.startswith("mlecheck.")

    def _payloads(self) -> Iterator[str | bytes]:
        if self._in_caller():
            yield from snapshots(self._function)
        if isinstance(self._given, str | bytes):
            yield self._given

    def refresh(self) -> None:
        changed = self._in_caller() and (self._payload or b"") not in self._payloads()
        if changed:
            self._payload, self._stranded, self.notes = None, False, ()
            self._path, self._folder = list(sys.path), os.getcwd()
        if changed or self._environment != _environment():
            self.close()

    def _load_as(self, payload: str | bytes) -> None:
        self.start()
        process = self._process
        assert process
        if self._python:
            self.versions = {**self.versions, **process.versions()}
        process.prepare("load", payload, None if self._python else self._path, self._folder, name=self.name)
        process.output()
        self._payload, self._loaded = payload, True

    def _load(self) -> None:
        if self._loaded and self._process and not self._process.alive:
            self.close()
        if self._loaded or self._stranded:
            return
        why = "it cannot be pickled"
        for payload in [self._payload] if self._payload else self._payloads():
            try:
                self._load_as(payload)
            except UsageError as error:
                why = str(error)
                self.close()
            else:
                return
        if isinstance(self._given, str | bytes):
            raise UsageError(why)
        self._stranded = True
        self.notes = [f"The subject ran in this process, with no timeout. A worker could not load it: {why}."]

    def keywords(self, arguments: Sequence[str]) -> Mapping[str, bool]:
        if self._in_caller():
            return super().keywords(arguments)
        self._load()
        assert self._process
        return self._process.prepare("keywords", self.name, arguments, KEYWORDS, name=self.name)

    def numbers(self) -> Sequence[float]:
        self._load()
        if self._stranded or not self._process:
            return super().numbers()
        return self._process.prepare("numbers", name=self.name)

    def seed(self, seed: int) -> None:
        self._seed = seed

    def call(
        self, args: Mapping[str, Any], keywords: Mapping[str, Any], names: Collection[str], timeout: float
    ) -> Reply:
        self._load()
        if self._stranded:
            return super().call(args, keywords, names, timeout)
        assert self._process
        seed, self._seed = self._seed, None
        try:
            fields, error = self._process.ask(timeout, "call", seed, args, keywords, names)
        except Lost as lost:
            self.close()
            return lost.reply
        if error is not None:  # Ours: what the subject raises is in its reply.
            raise RuntimeError(f"the worker broke: {error}")
        reply = Reply(**fields)
        reply.output = self._process.output() + reply.output
        return reply

    def close(self) -> bool:
        process, self._process, self._loaded = self._process, None, False
        if process:
            process.close()
        return not self._stranded
