"""Data that was picked out of a table for a model, and where in the table it came from."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mlecheck.errors import NoMaximum, UsageError
from mlecheck.picking.source import Source
from mlecheck.views.words import inert


@dataclass
class Picked:
    source: Source
    keywords: dict[str, Any] = field(default_factory=dict)  # For `mlecheck.fit`.
    columns: dict[str, list[str]] = field(default_factory=dict)  # The names of the columns behind each keyword.
    baselines: dict[str, str] = field(default_factory=dict)  # For each predictor that became dummies.
    levels: dict[str, list[str]] = field(default_factory=dict)  # The labels behind a keyword's codes.

    @property
    def modelled(self) -> list[str]:
        """The names of the columns whose distribution is fitted."""
        return self.columns.get("y", self.columns["x"])

    def _locate(self, pointer: re.Match[str]) -> str:
        names, row, column = self.columns[pointer[1]], pointer[2], pointer[3]
        name = names[int(column)] if column and int(column) < len(names) else ", ".join(names)
        return repr(name) if row == ":" else f"line {self.source.columns.lines[int(row)]}: {name}"

    @contextmanager
    def by_line(self) -> Iterator[None]:
        """Where an error points into an array, as `x[7]` and `x[:, 2]` do, point into the file."""
        try:
            yield
        except (UsageError, NoMaximum) as error:
            pointer = rf"`?\b({'|'.join(self.columns)})\[(\d+|:)(?:, ?(\d+))?\]`?"
            raise type(error)(inert(re.sub(pointer, self._locate, str(error)))) from None

    def facts(self) -> dict[str, Any]:
        """What was read and what was left out, in terms that do not depend on how the table was saved."""
        x, censored, weights = (self.keywords.get(name) for name in ("x", "censored", "weights"))
        return {
            "n": len(self.source.columns.lines),
            "columns": self.columns["x"] if isinstance(x, np.ndarray) and x.ndim > 1 else [],
            "n_censored": 0 if censored is None else int(censored.sum()),
            "empty_cells": self.source.columns.empty,
            "total_weight": None if weights is None else float(weights.sum()),
            "window": self.keywords.get("window"),
            "n_groups": len(self.levels.get("groups", [])),
            "z_columns": self.columns.get("z", []),
            "baselines": self.baselines,
            "classes": self.levels.get("y") or self.levels.get("x", []),
        }
