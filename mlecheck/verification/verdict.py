"""What `mlecheck.verify` returns, and how it shows in a terminal or a notebook."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np

from mlecheck.record.markup import as_html

_MOST_ROWS = 40


def _entries(point: Any, label: str = "") -> Iterator[tuple[str, float]]:
    """Each number in nested mappings, pandas objects and arrays, with a label."""
    if hasattr(point, "items"):
        for key, value in point.items():
            name = " ".join(map(str, key)) if isinstance(key, tuple) else str(key)
            yield from _entries(value, f"{label} {name if name.isprintable() else repr(name)}".strip())
    else:
        for index, value in np.ndenumerate(np.asarray(point, dtype=float)):
            yield f"{label}{list(index) if index else ''}", float(value)


@dataclass(frozen=True)
class Verdict:
    ok: bool
    gap: float  # In nats, from the values as given up to `better`.
    better: Any  # The best point known: a dict by parameter, or for a library's result, in that library's own form.
    returned: Any
    message: str
    diagnosis: str | None = None
    rounded: bool = False  # It passes only because typed values are taken as rounded.
    confirmed: str | None = None  # How a failing gap was shown.

    def __bool__(self) -> bool:
        return self.ok

    def _sentences(self) -> list[str]:
        confirmed = f", confirmed {self.confirmed}" if self.confirmed else ""
        cause = [f"Likely cause: {self.diagnosis}"] if self.diagnosis else []
        return [f"The gap in log-likelihood is {self.gap:.3g} nats{confirmed}.", *cause]

    def _table(self) -> list[tuple[str, str, str]]:
        pairs = list(zip(_entries(self.returned), _entries(self.better), strict=False))
        rows = [(label, f"{given:.7g}", f"{best:.7g}") for (label, given), (_, best) in pairs[:_MOST_ROWS]]
        if len(pairs) > _MOST_ROWS:
            rows.append((f"and {len(pairs) - _MOST_ROWS:,} more", "", ""))
        return [("", "returned", "best known"), *rows]

    def __str__(self) -> str:
        table = self._table()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        rows = ["  " + "   ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in table]
        return "\n".join([f"{'PASS' if self.ok else 'FAIL'}  {self.message}", "", *rows, "", *self._sentences()])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """For IPython's console, and the plain text that a notebook stores."""
        printer.text(str(self))

    def _repr_html_(self) -> str:
        word, colour = ("PASS", "#1a7f37") if self.ok else ("FAIL", "#cf222e")
        heads, *rows = self._table()
        head = "".join(f'<th scope="col">{cell or "parameter"}</th>' for cell in heads)
        body = "".join(
            f'<tr><th scope="row">{escape(label)}</th><td>{given}</td><td>{best}</td></tr>'
            for label, given, best in rows
        )
        sentences = "".join(f"<p>{as_html(sentence)}</p>" for sentence in self._sentences())
        return (
            f'<div style="border-left:4px solid {colour};padding-left:1em"><p><b>{word}</b> {as_html(self.message)}</p>'
            f"{sentences}<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table></div>"
        )


@dataclass(frozen=True, kw_only=True)
class ResultVerdict(Verdict):
    """The verdict on a library's fitted object."""

    model: str  # Our name for the model that it was read as.
    loglik: float  # ℓ at the library's answer, without any penalty.
    start: dict[str, Any] = field(default_factory=dict)  # Keywords that make the library start from `better`.
    notes: tuple[str, ...] = ()  # What was assumed, held or profiled out.
    caveat: str | None = None  # On a failure: an option that the object does not record, and that could excuse it.

    def _sentences(self) -> list[str]:
        gap, *cause = super()._sentences()
        caveat = [f"Check this first: {self.caveat}"] if self.caveat else []
        return [gap, *caveat, *cause, f"It was judged as {self.model}.", *self.notes]

    # IPython prefers a class's own `__repr__`, which a dataclass has, to this method of its parent.
    _repr_pretty_ = Verdict._repr_pretty_
