"""The worker process: it reads pickled requests on standard input, and answers each on standard output."""

import faulthandler
import os
import pickle
import random
import sys
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from mlecheck.errors import UsageError
from mlecheck.subjects import targets
from mlecheck.subjects.invoke import invoke, named_keywords
from mlecheck.subjects.worker import LOADING


class _Server:
    def __init__(self) -> None:
        # The subject gets an empty input, and all that it prints, from C too, goes to standard error.
        self._requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._pid, self._lock = os.getpid(), threading.Lock()
        self._imported: set[str] = set()

    def _send(self, message: Any) -> None:
        payload = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        if os.getpid() == self._pid:  # Not from a process that the subject forked.
            with self._lock:
                self._replies.write(payload)
                self._replies.flush()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        """As an import hook, restart the parent's clock at each new import: the timeout does not cover them."""
        if name not in self._imported:
            self._imported.add(name)
            self._send(None)

    def load(self, subject: str | bytes, path: list[str], folder: str) -> str:
        """Returns why the subject cannot be loaded, if it cannot."""
        sys.path[:], sys.argv[:] = path, ["fit"]
        # A file may run a check of its own as it loads, but if that check loads a file that does, it has no end.
        os.environ[LOADING] = "no checks" if isinstance(subject, bytes) or LOADING in os.environ else ""
        try:
            os.chdir(folder)
            self._function = targets.load(subject) if isinstance(subject, str) else pickle.loads(subject)
        except Exception as error:
            return str(error) if isinstance(error, UsageError) else f"{type(error).__name__}: {error}"
        finally:
            del os.environ[LOADING]
        if isinstance(subject, bytes):
            from mlecheck.subjects.pools import allow_pools

            allow_pools(self._function)
        sys.meta_path.insert(0, self)
        return ""

    def keywords(self, name: str, arguments: Sequence[str]) -> dict[str, bool] | str:
        try:
            return named_keywords(self._function, name, arguments)
        except UsageError as error:
            return str(error)

    def call(self, seed: int | None, *request: Any) -> Any:
        if seed is not None:
            random.seed(seed)
            np.random.seed(seed)  # noqa: NPY002
        return invoke(self._function, *request)

    def run(self) -> None:
        while self._requests.peek(1):
            method, *arguments = pickle.load(self._requests)
            self._send(getattr(self, method)(*arguments))


def main() -> None:
    faulthandler.enable()
    _Server().run()
