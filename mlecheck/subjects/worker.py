"""A Python function as a subject, called in a persistent process that can be killed."""

import contextlib
import os
import pickle
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from mlecheck.errors import UsageError
from mlecheck.subjects.function import Function, is_installed
from mlecheck.subjects.process import Process
from mlecheck.subjects.subject import Reply

LOADING = "MLECHECK_LOADING"
START_UP = 600.0  # Seconds allowed for loading the subject.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}  # Workers side by side would fight.
_HOME = str(Path(__file__).parents[2])
_BOOT = f"import sys; sys.path.append({_HOME!r}); from mlecheck.subjects.serve import main; main()"


class _Lost(Exception):
    def __init__(self, reply: Reply) -> None:
        self.reply = reply


def _pickles(function: Callable[..., Any]) -> Iterator[bytes]:
    """The ways to send a function: with the globals that it has now, and failing that by name."""
    import cloudpickle

    inner = getattr(function, "func", function)
    module = sys.modules.get(getattr(inner, "__module__", ""))
    own = module and not is_installed(getattr(module, "__file__", None) or "")
    if own and module.__name__ not in cloudpickle.list_registry_pickle_by_value():  # type: ignore[union-attr]
        cloudpickle.register_pickle_by_value(module)
        try:
            payload = cloudpickle.dumps(function)
        except Exception:  # Its globals can refuse with any error.
            payload = b""
        finally:
            cloudpickle.unregister_pickle_by_value(module)
        yield from filter(None, [payload])
    with contextlib.suppress(Exception):
        yield cloudpickle.dumps(function)


class Worker(Function):
    """A callable that no pickle can carry, such as one that holds a lock, runs in this process with a note."""

    _process: Process | None = None
    _payload: str | bytes | None = None  # The form in which the subject last loaded.
    _loaded = False
    _stranded = False
    _seed: int | None = None

    def __init__(self, subject: str | Callable[..., Any], name: str | None = None) -> None:
        super().__init__(subject, name)
        self._path, self._folder = list(sys.path), os.getcwd()

    def __getstate__(self) -> dict[str, Any]:
        """For another process, which gets the subject in the form that a worker is known to load."""
        if self._payload is None:
            self._load()
        if self._stranded:
            raise UsageError(f"{self.name} cannot be pickled, so it cannot be checked in parallel")
        return vars(self) | {"_given": self._payload, "_function": None, "_process": None, "_loaded": False}

    def start(self) -> None:
        if os.environ.get(LOADING):
            raise UsageError("its module starts a check when it is imported; pass `check` the function itself")
        if self._process is None and not self._stranded:
            self._process = Process([sys.executable, "-P", "-u", "-c", _BOOT], _ONE_THREAD | os.environ)

    def _ask(self, seconds: float, *request: Any) -> Any:
        self.start()
        process = self._process
        assert process
        try:
            with process.within(seconds):
                process.stdin.write(pickle.dumps(request, pickle.HIGHEST_PROTOCOL))
                process.stdin.flush()
            while True:
                with process.within(seconds):
                    if (answer := pickle.load(process.stdout)) is not None:
                        return answer
        except EOFError, OSError, pickle.UnpicklingError:
            hung = Reply("hung", message=f"gave no answer within {seconds:g} s")
            reply = hung if process.timed_out else Reply("died", message=process.fate())
            reply.output = process.output()
            self.close()
            raise _Lost(reply) from None

    def _load(self) -> None:
        if self._loaded and self._process and not self._process.alive:
            self.close()
        if self._loaded or self._stranded:
            return
        given, why = self._payload or self._given, "it cannot be pickled"
        for payload in [given] if isinstance(given, str | bytes) else _pickles(given):
            try:
                why = self._ask(START_UP, "load", payload, self._path, self._folder)
            except _Lost as lost:
                why = f"{self.name} {lost.reply.message} while it was being imported\n{lost.reply.output}".strip()
            if not why and self._process:
                self._payload, self._loaded = payload, True
                self._process.output()
                return
            self.close()
        if isinstance(self._given, str | bytes):
            raise UsageError(why)
        self._stranded = True
        self.notes = [f"The subject ran in this process, with no timeout. A worker could not load it: {why}."]

    def keywords(self, arguments: Sequence[str]) -> Mapping[str, bool]:
        if not isinstance(self._given, str | bytes):
            return super().keywords(arguments)
        self._load()
        named = self._ask(START_UP, "keywords", self.name, arguments)
        if isinstance(named, str):
            raise UsageError(named)
        return named

    def seed(self, seed: int) -> None:
        self._seed = seed

    def call(
        self, args: Mapping[str, Any], keywords: Mapping[str, Any], names: Collection[str], timeout: float
    ) -> Reply:
        self._load()
        if self._stranded:
            return super().call(args, keywords, names, timeout)
        seed, self._seed = self._seed, None
        try:
            reply = self._ask(timeout, "call", seed, args, keywords, names)
        except _Lost as lost:
            return lost.reply
        assert self._process
        reply.output = self._process.output() + reply.output
        return reply

    def close(self) -> bool:
        process, self._process, self._loaded = self._process, None, False
        if process:
            process.close()
        return not self._stranded
