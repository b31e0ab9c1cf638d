"""A child process that can be timed out, and that never outlives us."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from tempfile import TemporaryFile
from typing import IO, Any, cast

from mlecheck.subjects import reaper

_KEPT_OUTPUT = 4000  # Bytes of one call's output that are shown.
_FLOOD = 1 << 24  # Bytes at which the output so far is dropped.
_POLL = 0.05
# Ctrl-C is for mlecheck alone. Each system ignores the option that is meant for the other.
_DETACHED: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}


class Process:
    """Standard input and output are pipes, and standard error is captured.

    The caller blocks on the pipes. A watchdog ends the process and its descendants when the time is up or it
    has died, which closes the pipes and so wakes the caller.
    """

    def __init__(self, words: Sequence[str], env: Mapping[str, str], stdin: int = subprocess.PIPE) -> None:
        # The child shares our position in this file, so it writes from the start again once we have emptied it.
        self._log, self._log_in_use = TemporaryFile("w+b", buffering=0), threading.Lock()  # noqa: SIM115
        self._marker = f"MLECHECK_SUBJECT_{os.urandom(8).hex().upper()}"
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        try:
            self._child = subprocess.Popen(
                words, stdin=stdin, stdout=pipe, stderr=self._log, env={**env, self._marker: "1"}, **_DETACHED
            )
        except OSError, ValueError:
            self._log.close()
            raise
        self.stdin, self.stdout = cast(IO[bytes], self._child.stdin), cast(IO[bytes], self._child.stdout)
        script = [sys.executable, "-I", "-S", reaper.__file__, self._marker, str(self._child.pid), *sys.path]
        self._reaper = subprocess.Popen(script, stdin=pipe, stdout=nowhere, stderr=nowhere, **_DETACHED)
        self.timed_out = False
        self._deadline = float("inf")
        self._closed = threading.Event()
        self._watchdog = threading.Thread(target=self._watch, daemon=True)
        self._watchdog.start()

    def _watch(self) -> None:
        while not self._closed.wait(_POLL) and self._child.poll() is None:
            if time.monotonic() > self._deadline:
                self.timed_out = True
                break
            if os.fstat(self._log.fileno()).st_size > _FLOOD:
                self.output()
        # Once a process has been waited for, its number may be given to another.
        reaper.end_all(self._marker, self._child.pid if self._child.poll() is None else None)
        self._reaper.kill()

    @property
    def alive(self) -> bool:
        return not self.timed_out and self._child.poll() is None

    @contextlib.contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """End the process if the block takes longer."""
        self._deadline = time.monotonic() + seconds
        try:
            yield
        finally:
            self._deadline = float("inf")

    def output(self) -> str:
        """The end of what it wrote to standard error since the last time."""
        with self._log_in_use:
            if not (size := self._log.tell()):
                return ""
            self._log.seek(max(0, size - _KEPT_OUTPUT))
            text = self._log.read(_KEPT_OUTPUT).decode(errors="replace")
            self._log.seek(0)
            self._log.truncate(0)
        # The first word may be the end of a path, which could no longer be recognised as one.
        return text if size <= _KEPT_OUTPUT else re.sub(r"^\S{0,300}", "…", text)

    def fate(self) -> str:
        """How it ended, once its pipes have closed. It follows "the subject"."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            code = self._child.wait(1)
            return f"exited with status {code}" if code >= 0 else f"was killed by a signal: {signal.strsignal(-code)}"
        return "closed its output"

    def close(self) -> None:
        self._closed.set()
        self._watchdog.join()
        self._reaper.communicate()
        self._child.wait()
        for stream in filter(None, (self.stdin, self.stdout, self._log)):
            with contextlib.suppress(OSError):
                stream.close()
