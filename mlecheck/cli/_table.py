"""What `fit` and `verify` share: the options that pick data out of a table, and the picking."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, Any

import click

from mlecheck.cli._running import options
from mlecheck.errors import UsageError
from mlecheck.views.words import inert

if TYPE_CHECKING:
    from mlecheck.core.model import Model

_DELIMITERS = {",": ",", ";": ";", "|": "|", "tab": "\t", "space": " "}
table_options = options(
    click.argument("table", type=click.File("rb"), default="-"),
    click.option(
        "--column",
        "--columns",
        "--predictors",
        "columns",
        multiple=True,
        metavar="C",
        help="The data, by name or by number from 1. Vectors and predictors take several: a,b,c.",
    ),
    click.option("--response", metavar="C", help="A regression's response."),
    click.option("--no-intercept", is_flag=True, help="Add no column of ones before the predictors."),
    click.option("--weights", metavar="C", help="A column of weights."),
    click.option("--censored", metavar="C", help="A column that is 1 where the value is right-censored."),
    click.option("--observed", metavar="C", help="The opposite of --censored: 1 where the event was seen."),
    click.option("--upper", metavar="C", help="A column of upper ends, for values known only to an interval."),
    click.option("--window", nargs=2, type=float, metavar="LOW HIGH", help="Only values within could be seen."),
    click.option("--fixed", metavar="NAME=VALUE,…", help="Parameters that are held, not estimated."),
    click.option(
        "--delimiter", type=click.Choice(list(_DELIMITERS)), metavar="D", help="If in doubt: , ; | tab or space."
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if it is in doubt."),
    click.option("--skip", type=click.IntRange(0), default=0, metavar="N", help="Pass over the first N lines."),
    click.option("--missing", multiple=True, metavar="TEXT", help="Count cells such as NA as empty."),
    click.option(
        "--json",
        "json_path",
        is_flag=False,
        flag_value="-",
        metavar="[PATH]",
        help="Write JSON to a file or, with no path, in place of the text.",
    ),
)


def assignments(text: str, option: str) -> dict[str, Any]:
    """`a=1.50,b=[1,2]` by name. Numbers stay as typed, since their digits show how they were rounded."""
    import json

    before, *pairs = re.split(r"(?:^|[,;\s])\s*([^\W\d]\w*)\s*=", text)
    names, values = pairs[::2], [value.strip(",; ").replace("−", "-") for value in pairs[1::2]]
    try:
        if before.strip() or not names or len(set(names)) < len(names):
            raise ValueError
        quoted = (re.sub(r"[^\[\],\s]+", _quoted_number, value) for value in values)
        return dict(zip(names, map(json.loads, quoted), strict=True))
    except ValueError, RecursionError:
        raise UsageError(
            f"cannot read {option} {text!r}. Give each name once, with decimal points, "
            "as in shape=2.1,scale=0.7 or coef=[1.5,-0.2]"
        ) from None


def _quoted_number(match: re.Match[str]) -> str:
    float(match[0])
    return f'"{match[0]}"'


@dataclass
class Picked:
    """Keywords for `mlecheck.fit`, and where in the table they came from."""

    keywords: dict[str, Any]
    columns: dict[str, list[str]]  # The names of the columns behind each keyword.
    lines: Any
    empty: dict[str, int]

    @contextmanager
    def by_line(self) -> Iterator[None]:
        """Where an error points into an array, point into the file."""

        def locate(match: re.Match[str]) -> str:
            names = self.columns[match[1]]
            name = names[int(match[3])] if match[3] else ", ".join(names)
            return f"line {self.lines[int(match[2])]}: {name}"

        try:
            yield
        except UsageError as error:
            pointer = rf"^({'|'.join(self.columns)})\[(\d+)(?:, (\d+))?\]"
            raise UsageError(inert(re.sub(pointer, locate, str(error)))) from None

    def facts(self) -> dict[str, Any]:
        """What was read and what was left out, in terms that do not depend on how the table was saved."""
        censored = self.keywords.get("censored")
        return {
            "n": len(self.lines),
            "columns": self.columns["x"] if self.keywords["x"].ndim > 1 else [],
            "n_censored": 0 if censored is None else int(censored.sum()),
            "empty_cells": self.empty,
        }


def pick(
    family: Model,
    table: IO[bytes],
    columns: tuple[str, ...],
    no_intercept: bool,
    window: tuple[float, float] | None,
    fixed: str | None,
    delimiter: str | None,
    decimal: str | None,
    skip: int,
    missing: tuple[str, ...],
    **roles: str | None,
) -> Picked:
    import numpy as np

    from mlecheck.tables.layout import Dialect
    from mlecheck.tables.table import Table

    several = ("y" in family.arguments) or family.support.ndim
    keys = [key for given in columns for key in (given.split(",") if several else [given])]
    named = {role: key for role, key in roles.items() if key is not None}
    if ("y" in family.arguments) != ("response" in named):
        advice = "is a regression: name its" if ("y" in family.arguments) else "is not a regression, so it takes no"
        raise UsageError(f"{family.name} {advice} --response")
    if {"censored", "observed"} <= named.keys():
        raise UsageError("give --censored or --observed, not both")
    if table.isatty():
        raise UsageError("name a table's file, or pipe one in")

    dialect = Dialect(delimiter and _DELIMITERS[delimiter], decimal, skip, missing)
    source = Table(table.read(), [*keys, *named.values()], dialect)
    others = [source.find(key) for key in named.values()]
    places = [source.find(key) for key in keys] or [p for p in source.numeric if p not in others]
    if not places and not keys and len(source.names) == 1 and not others:
        places = [0]
    if "y" not in family.arguments and not (places if several else len(places) == 1):
        choices = ", ".join(repr(source.names[place]) for place in (places or range(len(source.names)))[:20])
        raise UsageError(
            f"{family.name} is fitted to one column, with a value on each line. Choose it with --column, from {choices}"
        )
    if len({*places, *others}) < len(places) + len(others):
        raise UsageError("one column is given two parts. Name each column once")
    values, lines, empty, notes = source.read([*places, *others])
    if "upper" in named and (ends := empty.keys() & {source.names[p] for p in (*places, source.find(named["upper"]))}):
        raise UsageError(
            f"an empty cell in {min(ends)!r} could be a missing value or an open end. "
            "Write inf or -inf for an open end, or remove the row"
        )
    if not keys and places and len(source.names) > 1:
        notes.append(f"the data is taken from {', '.join(repr(source.names[place]) for place in places)}")
    for note in notes:
        click.echo(f"Note: {note}.", err=True)

    x = values[:, : len(places)] if several else values[:, 0]
    keywords = {
        "x": np.ascontiguousarray(x),
        "window": window,
        "fixed": fixed and assignments(fixed, "--fixed"),
    }
    typed = {source.find(key): key.strip() for key in keys if not key.strip().isdecimal()}
    names = {"x": [typed.get(place, source.names[place]) for place in places]}
    if ("y" in family.arguments) and not no_intercept:
        keywords["x"] = np.column_stack([np.ones(len(x)), x])
        names["x"].insert(0, "intercept")
    for role, place, column in zip(named, others, values.T[len(places) :], strict=True):
        keyword = {"response": "y", "observed": "censored"}.get(role, role)
        # What is no flag stays as it is, so that the error shows the cell.
        keywords[keyword] = np.where(np.isin(column, (0, 1)), 1 - column, column) if role == "observed" else column
        names[keyword] = [source.names[place]]
    return Picked(keywords, names, lines, empty)


def require_outputs(table: IO[bytes], json_path: str | None, html_path: str | None = None) -> None:
    from mlecheck.views.files import require_writable

    # `--json data.csv` reads as a flag and a table, but would overwrite the table.
    if json_path and json_path.lower().endswith((".csv", ".tsv", ".txt", ".dat")):
        raise UsageError(f"--json would write over {json_path}. If that is the table, name it before --json")
    require_writable(None if json_path == "-" else json_path, html_path, spare=[str(getattr(table, "name", ""))])


def deliver(document: dict[str, Any], lines: Iterable[tuple[str, str]], json_path: str | None) -> None:
    """Print the text, or the JSON, or print one and save the other."""
    from mlecheck.record.codec import to_json
    from mlecheck.views import files, terminal

    if json_path == "-":
        click.echo(to_json(document))
        return
    terminal.emit(lines)
    if json_path:
        files.write(json_path, to_json(document) + "\n")
