"""A table as the command line names its columns."""

import csv
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import PurePath
from typing import IO

from mlecheck.core.model import Model
from mlecheck.core.structures import Exchangeable
from mlecheck.errors import UsageError
from mlecheck.numerics.types import Array
from mlecheck.tables.cells import require_distinct
from mlecheck.tables.factors import Factor, factor
from mlecheck.tables.layout import Dialect, fold
from mlecheck.tables.table import Table, read_whole


def _pieces(text: str) -> list[str]:
    return next(csv.reader([text.replace("\n", " ").replace("\r", " ")], skipinitialspace=True), [])


class Source:
    """Use `split`, then `open`, then `read`. After that each column is had by its place."""

    def __init__(self, stream: IO[bytes], dialect: Dialect) -> None:
        if stream.isatty():
            raise UsageError("name a table's file, or pipe one in")
        path = str(getattr(stream, "name", "<stdin>"))
        self.file = "standard input" if path == "<stdin>" else PurePath(path).name
        self._content, self._dialect = read_whole(stream), dialect
        self.notes: list[str] = []

    def split(self, lists: Sequence[str]) -> list[str]:
        """The names in lists such as `a,b`. A comma inside a column's own name parts nothing."""
        headings: set[str] = set()
        if any("," in given for given in lists):
            with suppress(UsageError):  # The header may be in doubt until the names are known.
                headings = set(map(fold, Table(self._content[: 1 << 20], [], self._dialect).names))
        longest, keys = max((heading.count(",") for heading in headings), default=0), []
        for given in lists:
            pieces = _pieces(given) if '"' in given else given.split(",")
            while pieces:
                counts = range(min(longest + 1, len(pieces)), 1, -1)
                count = next((count for count in counts if fold(",".join(pieces[:count])) in headings), 1)
                keys.append(",".join(pieces[:count]).strip())
                pieces = pieces[count:]
        return keys

    def open(self, keys: Sequence[str], factors: Sequence[str]) -> None:
        """`keys` are the columns that will be asked for, and `factors` are the values of --factor."""
        self.table = Table(self._content, keys, self._dialect)
        self._content.clear()
        declared = [given.partition("=") for given in factors]
        self.orders = {self.table.find(key): [one.strip() for one in _pieces(order)] for key, _, order in declared}
        self.names = list(self.table.names)
        for key in keys:
            if not key.strip().isdecimal():  # As typed, so that the output does not depend on the header's case.
                self.names[self.table.find(key)] = key.strip()

    def read(self, places: Sequence[int], text: Collection[int] = (), labels: Collection[int] = ()) -> None:
        """The columns in `text` may hold labels, and those in `labels` do."""
        if misplaced := self.orders.keys() - {*text, *labels}:
            raise UsageError(
                f"--factor names {self.names[min(misplaced)]!r}, which is neither a predictor nor a column of classes"
            )
        self._places = list(dict.fromkeys(places))
        self.columns = self.table.read(self._places, text, {*labels, *self.orders})
        self.notes += self.columns.notes
        for place in self.columns.levels.keys() - self.orders.keys():
            require_distinct(self.names[place], self.columns.levels[place])

    def __getitem__(self, place: int) -> Array:
        """A column's numbers, or the codes of its labels."""
        labelled = self.factor(place)
        return labelled.codes if labelled else self.columns.values[:, self._places.index(place)].copy()

    def factor(self, place: int) -> Factor | None:
        if place not in self.columns.levels:
            return None
        codes = self.columns.values[:, self._places.index(place)]
        return factor(self.names[place], codes, self.columns.levels[place], self.orders.get(place, []))

    def has_empty_cells(self, place: int) -> bool:
        return self.table.names[place] in self.columns.empty

    def require_no_gap(self, model: Model) -> None:
        if self.columns.gap and not isinstance(model.structure, Exchangeable):
            raise UsageError(
                f"line {self.columns.gap} lacks a value, and {model.name} takes its rows in order: "
                "leaving the line out would join the rows on each side. Fill it in, or fit the rows on one side"
            )
