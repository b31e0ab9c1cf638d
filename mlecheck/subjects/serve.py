"""The worker process: it reads pickled requests on standard input, and answers each on standard output.

It runs on Python 3.9 and later, and needs only NumPy.
"""

from __future__ import annotations

import faulthandler
import os
import pickle
import random
import sys
import threading
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from . import adapters, loading
from .inside import Inside
from .invoke import invoke, named_keywords
from .loading import LOADING
from .reply import Unusable
from .wire import encode


class _Server:
    def __init__(self) -> None:
        # The subject gets an empty input, and all that it prints, from C too, goes to standard error.
        self._requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._pid, self._lock = os.getpid(), threading.Lock()
        self._imported: set[str] = set()

    def _send(self, message: Any) -> None:
        payload = encode(message)
        if os.getpid() == self._pid:  # Not from a process that the subject forked.
            with self._lock:
                self._replies.write(payload)
                self._replies.flush()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        """As an import hook, restart the parent's clock at each new import: the timeout does not cover them."""
        if name not in self._imported:
            self._imported.add(name)
            self._send(None)

    def versions(self) -> dict[str, str]:
        return {"python": sys.version.split()[0], "numpy": np.__version__}

    def describe(self, library: str) -> adapters.Description:
        return adapters.describe(library)

    def load(self, subject: str | bytes, path: list[str] | None, folder: str) -> None:
        """`subject` is a target or a pickle. Another Python is given no `path`, and keeps its own."""
        sys.path[:], sys.argv[:] = path or sys.path, ["fit"]
        # A file may run a check of its own as it loads, but if that check loads a file that does, it has no end.
        os.environ[LOADING] = "no checks" if isinstance(subject, bytes) or LOADING in os.environ else ""
        try:
            os.chdir(folder)
            if isinstance(subject, bytes):
                self._function = pickle.loads(subject)
            else:  # Here the adapters are in a package of another name.
                self._function = loading.load(subject.replace("mlecheck.subjects.adapters.", f"{adapters.__name__}."))
        finally:
            del os.environ[LOADING]
        self._inside = Inside(self._function)
        sys.meta_path.insert(0, self)

    def keywords(self, name: str, arguments: Sequence[str], known: Collection[str]) -> dict[str, bool]:
        return named_keywords(self._function, name, arguments, known)

    def numbers(self) -> list[float]:
        return self._inside.numbers

    def call(self, seed: int | None, *request: Any) -> Any:
        if seed is not None:
            random.seed(seed)
            np.random.seed(seed)  # noqa: NPY002
            self._inside.watch()
        return vars(self._inside.annotated(invoke(self._function, *request)))

    def run(self) -> None:
        while self._requests.peek(1):
            method, *arguments = pickle.load(self._requests)
            try:
                self._send((getattr(self, method)(*arguments), None))
            except Exception as error:
                self._send((None, str(error) if isinstance(error, Unusable) else f"{type(error).__name__}: {error}"))


def main() -> None:
    faulthandler.enable()
    _Server().run()
