"""A child process that can be timed out, and that never outlives us."""

import contextlib
import fcntl
import os
import signal
import subprocess
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from tempfile import TemporaryFile
from typing import IO, cast

_KEPT_OUTPUT = 4000  # Bytes of one call's output that are shown.
_FLOOD = 1 << 24  # Bytes at which the output so far is dropped.
_POLL = 0.05


class Process:
    """Standard input and output are pipes, and standard error is captured.

    The caller blocks on the pipes. A watchdog ends the process and its descendants when the time is up or it
    has died, which closes the pipes and so wakes the caller.
    """

    def __init__(self, words: Sequence[str], env: Mapping[str, str] | None = None) -> None:
        self._log = TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        fcntl.fcntl(self._log, fcntl.F_SETFL, os.O_APPEND)  # So that it writes from the start once we truncate.
        pipe = subprocess.PIPE
        try:
            self._child = subprocess.Popen(
                words, stdin=pipe, stdout=pipe, stderr=self._log, env=env, start_new_session=True
            )
        except OSError:
            self._log.close()
            raise
        self.stdin, self.stdout = cast(IO[bytes], self._child.stdin), cast(IO[bytes], self._child.stdout)
        # It waits on a pipe from us, so it acts even if we are killed outright.
        reaper = ["/bin/sh", "-c", f"read _; kill -9 -{self._child.pid}"]
        self._reaper = subprocess.Popen(reaper, stdin=pipe, stderr=subprocess.DEVNULL, start_new_session=True)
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
                self._log.truncate(0)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._child.pid, signal.SIGKILL)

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
        size = os.fstat(self._log.fileno()).st_size
        if not size:
            return ""
        text = os.pread(self._log.fileno(), _KEPT_OUTPUT, max(0, size - _KEPT_OUTPUT)).decode(errors="replace")
        self._log.truncate(0)
        return "…" * (size > _KEPT_OUTPUT) + text

    def fate(self) -> str:
        """How it ended, once its pipes have closed. It follows "the subject"."""
        with contextlib.suppress(subprocess.TimeoutExpired):
            code = self._child.wait(1)
            return f"exited with status {code}" if code >= 0 else f"was killed by a signal: {signal.strsignal(-code)}"
        return "closed its output"

    def close(self) -> None:
        self._closed.set()
        self._watchdog.join()
        self._reaper.kill()
        self._reaper.communicate()
        self._child.wait()
        for stream in (self.stdin, self.stdout, self._log):
            with contextlib.suppress(BrokenPipeError):
                stream.close()
