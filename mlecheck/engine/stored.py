"""Failures that are kept from one run to the next, in a Hypothesis example database."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress

from hypothesis.configuration import storage_directory
from hypothesis.database import DirectoryBasedExampleDatabase

from mlecheck.cases.case import restore
from mlecheck.cases.regimes import CROSSED, LIKE
from mlecheck.engine.regime_task import FirstCase
from mlecheck.engine.replay import by_witness
from mlecheck.engine.session import Session
from mlecheck.errors import UsageError
from mlecheck.record.assemble import assemble
from mlecheck.record.codec import from_json, to_json
from mlecheck.record.types import Record, Result


def under_pytest() -> bool:
    """A command that a test starts inherits the variable, but is a run of its own."""
    return "PYTEST_VERSION" in os.environ and "pytest" in sys.modules


class StoredFailures:
    """Those of one subject on one model. Each entry is a record that holds one result."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._folder = storage_directory("mlecheck", intent_to_write=False)
        self._database = DirectoryBasedExampleDatabase(self._folder.path)
        self._key = f"{session.subject.name} on {session.model.name}".encode(errors="backslashreplace")
        self._tried: dict[bytes, str] = {}  # Each entry that this run tries, with its regime.

    def _entries(self) -> Iterator[tuple[bytes, Result]]:
        for entry in sorted(self._database.fetch(self._key)):
            with suppress(UsageError):  # It may be of a later format.
                yield from ((entry, result) for result in from_json(entry).results)

    def _first_case(self, stored: Result) -> FirstCase | None:
        """The stored data, if it lies inside what this run is to test."""
        session, failure = self._session, stored.failure
        if not failure or stored.regime not in session.tasks or not session.options.wants(stored.check):
            return None
        needed = {*failure.ingredients} - {stored.regime}
        if not needed <= {*session.scope.regimes} or (stored.regime == CROSSED.name and not needed):
            return None
        case = restore(session.model, failure)
        if not case or case.keywords.keys() - session.examiner.keywords.keys() or not session.scope.allows(case):
            return None
        earlier = tuple(filter(None, (restore(session.model, call) for call in failure.earlier)))
        # The data was shrunk. A subject that has been mended may now rightly say that it is too little.
        return FirstCase(case, earlier, must_answer=stored.refused > 0)

    def recall(self) -> None:
        """Have the session try them first."""
        for entry, stored in self._entries():
            if stored.regime and (first := self._first_case(stored)):
                self._session.first_cases.setdefault(stored.regime, []).append(first)
                self._tried[entry] = stored.regime

    def update(self, record: Record) -> None:
        """Keep the failures of this run, in place of those that it tried."""
        ran = {result.regime for result in record.results if result.cases and result.status != "error"}
        for entry, regime in self._tried.items():
            if regime in ran:
                self._database.delete(self._key, entry)
        # What was made from the user's own data is never written where they did not ask.
        failed = [one for one in record.results if one.status == "fail" and one.regime not in (None, LIKE.name)]
        for result, *_ in by_witness(failed):
            with suppress(OSError):  # A folder that cannot be written does not spoil the verdict.
                self._folder.create_if_missing()
                self._database.save(self._key, to_json(assemble([result], record.seed)).encode())
