"""The finished tasks of a long run, kept on disk so that an interrupted run can go on."""

import json
import os
from pathlib import Path

from mlecheck.errors import UsageError
from mlecheck.record.codec import from_json, to_json
from mlecheck.record.types import Record


class Journal:
    """A line that names the run and its seed, then a line for each task: its label, a tab and its record."""

    def __init__(self, path: str | os.PathLike[str], run: str, seed: int) -> None:
        """Takes up the journal of the same `run` if there is one, and with it that run's seed."""
        self.path, self.seed = Path(path), seed
        self.done: dict[str, Record] = {}
        try:
            if self.path.exists():
                self._read(run)
            else:
                self.path.write_text(json.dumps([run, seed]) + "\n")
        except OSError as error:
            raise UsageError(
                f"cannot keep a journal in {path}: {error.strerror}. Name another with --journal"
            ) from None

    def _read(self, run: str) -> None:
        whole = self.path.read_bytes().rpartition(b"\n")[0] if self.path.is_file() else b""
        head, *lines = whole.split(b"\n")
        try:
            theirs, self.seed = json.loads(head)
            entries = [line.partition(b"\t") for line in lines]
            self.done = {label.decode(): from_json(record) for label, _, record in entries}
        except ValueError, TypeError, RecursionError:
            theirs = None
        if theirs != run:
            raise UsageError(f"{self.path} is not a journal of this audit. Delete it, or name another with --journal")
        os.truncate(self.path, len(whole) + 1)  # A run that was killed can leave half a line.

    def add(self, label: str, record: Record) -> None:
        self.done[label] = record
        if record.broke:  # What broke is tried again.
            return
        try:
            with self.path.open("a") as file:
                file.write(f"{label}\t{to_json(record)}\n")
        except OSError as error:
            raise UsageError(
                f"cannot add to the journal {self.path}: {error.strerror}. Mend that, and the same command resumes"
            ) from None
