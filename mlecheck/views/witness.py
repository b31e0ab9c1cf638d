"""A failure's data and parameters, laid out for any view."""

from typing import NamedTuple

from mlecheck.record.types import Arguments, Failure
from mlecheck.views.words import abridged, contrasted, entries, rough

_MOST_ENTRIES = 12


def arguments(data: Arguments, most: int) -> list[str]:
    """Lines such as `x = [0.0, 1.0]`, each with about `most` numbers at most."""
    if data.data is None and not data.x:
        return []
    typed = "" if data.dtype == "float64" else f"  # as {data.dtype}"
    others = {name: getattr(data, name) for name in Arguments.__struct_fields__ if name not in ("x", "dtype", "data")}
    if isinstance(data.data, dict):
        first = [f"data[{key!r}] = {abridged(part, most)}" for key, part in data.data.items()]
    else:
        first = [f"x = {abridged(data.x, most)}{typed}" if data.x else f"data = {abridged(data.data, most)}"]
    return [*first, *(f"{name} = {abridged(value, most)}" for name, value in others.items() if value is not None)]


def length(data: Arguments) -> int:
    """The length of the call's longest array. It is 0 where no one data set shows a failure."""
    if data.data is None:
        return len(data.x)
    parts = data.data.values() if isinstance(data.data, dict) else [data.data]
    return max((len(part) if isinstance(part, list) else 1 for part in parts), default=0)


def calls(failure: Failure, most: int) -> list[str]:
    """The failing call's arguments, after those of the calls that must come first."""
    earlier = [f"earlier call: {'; '.join(arguments(call, most))}" for call in failure.earlier]
    return [*earlier, *arguments(failure, most)]


class Comparison(NamedTuple):
    """A table whose first row and first column are headings, and how many entries it leaves out."""

    rows: list[list[str]]
    hidden: int


def _loglik(value: float | None) -> str:
    return "" if value is None else f"{value:.4f}" if abs(value) < 1e12 else f"{value:.6g}"


def comparison(failure: Failure, most_across: int = 0) -> Comparison:
    """The answer beside the better point. The parameters run down the table, unless they are few enough."""
    returned, better = entries(failure.returned or {}), entries(failure.better or {})
    rows = [[name, *contrasted(returned.get(name, ""), better.get(name, ""))] for name in returned | better]
    hidden = max(len(rows) - _MOST_ENTRIES, 0)
    if hidden:
        rows = sorted(rows, key=lambda row: row[1] == row[2])[:_MOST_ENTRIES]
    if failure.returned_loglik is not None:
        rows.append(["log-likelihood", _loglik(failure.returned_loglik), _loglik(failure.better_loglik)])
    if not rows:
        return Comparison([], 0)
    rows.insert(0, ["", "returned", "expected" if failure.gap is None else "better"])
    columns = [list(column) for column in zip(*rows, strict=True) if any(column[1:])]
    across = len(rows) - 1 <= most_across
    return Comparison(columns if across else [list(row) for row in zip(*columns, strict=True)], hidden)


def gain(failure: Failure) -> str:
    """Such as "+0.108 nats, confirmed at 50 digits"."""
    if failure.gap is None:
        return ""
    return f"+{rough(failure.gap)} nats" + (f", confirmed {failure.confirmed}" if failure.confirmed else "")
