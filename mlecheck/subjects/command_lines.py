"""One request and its answer over a program's pipes, whatever else the program does with them."""

import contextlib
import fcntl
import json
import os
import re
import selectors
import sys
import termios
import time
from collections.abc import Set
from dataclasses import dataclass
from typing import Any, Literal

from mlecheck.subjects.process import Process

START_UP = 30.0  # Seconds, on top of the timeout, in which a new process must begin to read.
PATIENCE = 5.0  # Seconds to wait after a line that looks like a botched first answer.
MOST_BYTES = 1 << 26  # On standard output, for one request.
_KEPT = 2000
_POLL = 0.05
_OBJECT = re.compile(rb"^(?:\xef\xbb\xbf)?[ \t\r]*\{.*\n", re.MULTILINE)
# As C, Go, Julia and R print them. A string is matched first, so that it is left alone.
_NOT_FINITE = re.compile(r'("(?:\\.|[^"\\])*")|\+?(-?)\b(?:(inf(?:inity)?)|nan|na)\b', re.IGNORECASE)


@dataclass
class Silence(Exception):
    """No answer came. The message follows "the subject". `garbled` is a breach of the protocol."""

    outcome: Literal["hung", "died", "garbled"]
    message: str


def _answer(line: bytes, keys: Set[str]) -> dict[str, Any] | None:
    text = line.decode("utf-8-sig", "replace")
    text = _NOT_FINITE.sub(lambda found: found[1] or (f"{found[2]}Infinity" if found[3] else "NaN"), text)
    with contextlib.suppress(ValueError, RecursionError):
        value = json.loads(text)
        return value if value.keys() & keys else None
    return None


class Conversation:
    """Writing and reading go on together, so that neither side can block on a full pipe."""

    def __init__(self, process: Process) -> None:
        self._process = process
        self._to, self._from = process.stdin.fileno(), process.stdout.fileno()
        os.set_blocking(self._to, False)
        self.listening = False  # Whether it has begun to read, which is the end of its start-up.
        self.strayed = False
        self._pending = bytearray()  # A line that has not ended yet.
        self._stray = b""
        self._idle = False

    def _unread(self) -> int:
        return int.from_bytes(fcntl.ioctl(self._to, termios.FIONREAD, bytes(4)), sys.byteorder)

    def _answers(self, chunk: bytes, keys: Set[str]) -> list[dict[str, Any]]:
        """The answers that this chunk completes. All other lines are kept as output."""
        ended, newline, rest = chunk.rpartition(b"\n")
        if not newline:
            self._pending += rest
            return []
        lines, self._pending = bytes(self._pending + ended + newline), bytearray(rest)
        answers = []

        def take(line: re.Match[bytes]) -> bytes:
            if answer := _answer(line[0], keys):
                answers.append(answer)
            return b"" if answer else line[0]

        if (stray := _OBJECT.sub(take, lines)).strip():
            self.strayed, self._stray = True, (self._stray + stray)[-_KEPT:]
        return answers

    def _last_line(self) -> str:
        return (self._stray + self._pending[-_KEPT:]).strip().rpartition(b"\n")[2].decode(errors="replace")

    def _overdue(self, timeout: float, patient: bool) -> Silence:
        if not self.listening:
            return Silence("hung", f"read nothing from its standard input in {timeout + START_UP:g} s")
        message = f"gave no answer within {timeout:g} s"
        if self._pending:
            return Silence("hung", f"{message}: its last line never ended")
        if self._stray:
            return Silence("hung", f"{message}: its last line, {self._last_line()[:200]!r}, is not one")
        return Silence("hung", message + ". It must read one line at a time, and flush each answer" * (not patient))

    def ask(self, request: bytes, keys: Set[str], timeout: float, patient: bool) -> dict[str, Any]:
        """The first line that is a JSON object with one of `keys`. `patient`: the program has answered before."""
        unsent, size = memoryview(request + b"\n"), len(request) + 1
        began = heard = time.monotonic()
        received, self._idle = 0, False
        with selectors.PollSelector() as selector:
            selector.register(self._from, selectors.EVENT_READ)
            selector.register(self._to, selectors.EVENT_WRITE)
            while True:
                alive = self._process.alive
                ready = {key.fd for key, _ in selector.select(_POLL)}
                now, taken = time.monotonic(), size - len(unsent) - self._unread()
                if taken > 0 and not self.listening:
                    self.listening, began = True, now
                if self._from in ready:
                    chunk, heard = os.read(self._from, 1 << 16), now
                    # One that came before the request was read would pair every later answer with the wrong data.
                    if answers := self._answers(chunk or b"\n", keys):
                        if len(answers) > 1 or size - len(unsent) == self._unread():
                            raise Silence("garbled", "wrote an answer that no request had asked for. Write one each")
                        self._idle = True
                        return answers[0]
                    if (received := received + len(chunk)) > MOST_BYTES:
                        raise Silence("died", f"was stopped for writing {MOST_BYTES >> 20} MB to its standard output")
                    alive = bool(chunk)
                if not alive:
                    raise Silence("died", self._process.fate())
                if self._to in ready:
                    try:
                        unsent = unsent[os.write(self._to, unsent) :]
                    except BrokenPipeError:  # What it wrote before it went is still to be read.
                        selector.unregister(self._to)
                    if not unsent:
                        selector.unregister(self._to)
                late = now - began > timeout + START_UP * (not self.listening)
                quiet = self.listening and not patient and (late or now - max(heard, began) > PATIENCE)
                if quiet and not self._pending and self._last_line().endswith(("}", "]")):
                    raise Silence(
                        "garbled",
                        f"wrote a line that is not an answer. Write one JSON object on a line of its own, with keys "
                        f"among {', '.join(sorted(keys))}; or rename its keys, as in --returns mu=mean",
                    )
                if late:
                    raise self._overdue(timeout, patient)

    def output(self) -> str:
        """The end of what it has printed since the last time, answers apart."""
        stray, self._stray = self._stray + (b"" if self._idle else self._pending[-_KEPT:]), b""
        return stray.decode(errors="replace") + self._process.output()

    def close(self) -> None:
        if self._idle:  # The end of its input lets it tidy up, as R does its temporary folder.
            self._process.stdin.close()
            self._process.fate()
        self._process.close()
