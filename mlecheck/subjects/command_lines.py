"""One request and its answer over a program's pipes, whatever else the program does with them."""

import contextlib
import json
import os
import queue
import re
import threading
import time
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, Literal

from mlecheck.subjects.process import Process

START_UP = 30.0  # Seconds, on top of the timeout, for the first answer of a new process.
PATIENCE = 5.0  # Seconds to wait after a line that looks like a botched first answer.
MOST_BYTES = 1 << 26  # On standard output, for one request.
_KEPT = 2000
_POLL = 0.05
_UNASKED = "wrote an answer that no request had asked for. Write one each"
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
    """One thread writes and another reads, so that neither side can block on a full pipe."""

    def __init__(self, words: Sequence[str], env: Mapping[str, str]) -> None:
        # We keep the program's end of its input open too. What is left in it at the end was never read.
        self._input, requests = os.pipe()
        try:
            self._process = Process(words, env, self._input)
        except OSError, ValueError:
            os.close(self._input)
            os.close(requests)
            raise
        self.listened = False  # Whether it read anything. Until it has answered, only `close` can tell.
        self.strayed = False
        self._requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._chunks: queue.SimpleQueue[bytes] = queue.SimpleQueue()  # An empty one ends either queue.
        self._sent = self._received = 0  # Bytes: in all, and since the last request.
        self._keys: Set[str] = set()
        self._pending = bytearray()  # A line that has not ended yet.
        self._stray = b""
        self._idle = self._ended = False
        threading.Thread(target=self._write, args=[requests], daemon=True).start()
        threading.Thread(target=self._read, args=[os.dup(self._process.stdout.fileno())], daemon=True).start()

    def _write(self, descriptor: int) -> None:
        with open(descriptor, "wb") as pipe:
            for request in iter(self._requests.get, b""):
                pipe.write(request)
                pipe.flush()

    def _read(self, descriptor: int) -> None:
        with open(descriptor, "rb", buffering=0) as pipe:
            while self._received <= MOST_BYTES and (chunk := pipe.read(1 << 16)):
                self._received += len(chunk)
                self._chunks.put(chunk)
        self._chunks.put(b"")

    def _listen(self, seconds: float) -> list[dict[str, Any]] | None:
        """The answers in what it writes next, or None if it writes nothing in that time."""
        try:
            chunk = self._chunks.get(timeout=seconds)
        except queue.Empty:
            return None
        self._ended = not chunk
        if not chunk and self._received <= MOST_BYTES:
            chunk = b"\n"  # The end of the output also ends its last line.
        return self._answers(chunk, self._keys)

    def _require_no_answer(self, seconds: float) -> None:
        """An answer too many would pair every later one with the wrong data."""
        while not self._ended and (answers := self._listen(seconds)) is not None:
            if answers:
                raise Silence("garbled", _UNASKED)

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
        message = f"gave no answer within {timeout:g} s"
        if self._pending:
            return Silence("hung", f"{message}: its last line never ended")
        if self._stray:
            return Silence("hung", f"{message}: its last line, {self._last_line()[:200]!r}, is not one")
        if not patient:
            message += ". It must read one line at a time, and flush each answer"
        return Silence("hung", message)

    def ask(self, request: bytes, keys: Set[str], timeout: float, patient: bool) -> dict[str, Any]:
        """The first line that is a JSON object with one of `keys`. `patient`: the program has answered before."""
        self._idle = False
        self._require_no_answer(0)
        self._keys, self._received = keys, 0
        self._sent += len(request) + 1
        self._requests.put(request + b"\n")
        heard = time.monotonic()
        deadline = heard + timeout + (0 if self.listened else START_UP)
        while not self._ended:
            alive = self._process.alive
            answers, now = self._listen(_POLL), time.monotonic()
            if answers:
                if len(answers) > 1:
                    raise Silence("garbled", _UNASKED)
                self._idle = self.listened = True
                return answers[0]
            if answers is not None:
                heard = now
            elif not alive:
                break
            quiet = not patient and (now > deadline or now - heard > PATIENCE)
            if quiet and not self._pending and self._last_line().endswith(("}", "]")):
                raise Silence(
                    "garbled",
                    f"wrote a line that is not an answer. Write one JSON object on a line of its own, with keys "
                    f"among {', '.join(sorted(keys))}; or rename its keys, as in --returns mu=mean",
                )
            if now > deadline:
                raise self._overdue(timeout, patient)
        if self._received > MOST_BYTES:
            raise Silence("died", f"was stopped for writing {MOST_BYTES >> 20} MB to its standard output")
        raise Silence("died", self._process.fate())

    def output(self) -> str:
        """The end of what it has printed since the last time, answers apart."""
        stray, self._stray = self._stray + (b"" if self._idle else self._pending[-_KEPT:]), b""
        return stray.decode(errors="replace") + self._process.output()

    def close(self) -> None:
        """Raises `Silence` if the program was an answer ahead all along."""
        self._requests.put(b"")
        try:
            if self._idle:  # The end of its input lets it tidy up, as R does its temporary folder.
                self._process.fate()
                self._require_no_answer(_POLL)
        finally:
            self._process.close()
            with open(self._input, "rb") as unread:
                self.listened |= len(unread.read()) < self._sent
