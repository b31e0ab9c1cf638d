"""What `fit` and `verify` share: the options that pick data out of a table, and the outputs."""

from collections.abc import Iterable
from typing import IO, Any

import click

from mlecheck.cli._running import options
lazy from mlecheck.record.codec import to_json
lazy from mlecheck.views import files, terminal

column_options = options(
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
    click.option(
        "--factor",
        "factors",
        multiple=True,
        metavar="C[=A,B]",
        help="A column of labels, and their order. The first is the baseline.",
    ),
    click.option("--weights", metavar="C", help="A column of weights."),
    click.option("--censored", metavar="C", help="A column that is 1 where the value is right-censored."),
    click.option("--observed", metavar="C", help="The opposite of --censored: 1 where the event was seen."),
    click.option("--upper", metavar="C", help="A column of upper ends, for values known only to an interval."),
    click.option("--entry", metavar="C", help="A column of the times from which each row was watched."),
    click.option("--offset", metavar="C", help="A column that is added to the linear predictor."),
    click.option("--groups", metavar="C", help="A column of labels for the groups."),
    click.option("--z", multiple=True, metavar="A,B", help="Columns with random slopes, beside a random intercept."),
    click.option("--no-z-intercept", is_flag=True, help="Add no column of ones before those of --z."),
    click.option("--window", nargs=2, type=float, metavar="LOW HIGH", help="Only values within could be seen."),
    click.option("--constants", metavar="NAME=VALUE,…", help="Data of your own model that is in no column."),
    click.option("--fixed", metavar="NAME=VALUE,…", help="Parameters that are held, or entries such as coef[2]=0."),
    click.option(
        "--delimiter",
        type=click.Choice([",", ";", "|", "tab", "space"]),
        metavar="D",
        help="If in doubt: , ; | tab or space.",
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if it is in doubt."),
    click.option("--header/--no-header", default=None, help="Whether the first row is a header, if that is in doubt."),
    click.option("--skip", type=click.IntRange(0), default=0, metavar="N", help="Pass over the first N lines."),
    click.option("--missing", multiple=True, metavar="TEXT", help="Count cells such as -999 as empty."),
    click.option("--all-rows", is_flag=True, help="Fit rows that look like totals or other summaries."),
)
penalty = click.option("--penalty", metavar="FILE.py:NAME", help="A function of the parameters to subtract from ℓ.")
table_options = options(
    click.argument("table", type=click.File("rb"), default="-"),
    column_options,
    penalty,
    click.option("--html", "html_path", metavar="PATH", help="Draw the fit against the data."),
    click.option(
        "--json",
        "json_path",
        is_flag=False,
        flag_value="-",
        metavar="[PATH]",
        help="Write JSON to a file or, with no path, in place of the text.",
    ),
)


def require_outputs(table: IO[bytes], json_path: str | None, html_path: str | None) -> None:
    saved = None if json_path == "-" else json_path
    files.require_writable(html=html_path, estimates=saved, spare=[str(getattr(table, "name", ""))])


def deliver(document: dict[str, Any], lines: Iterable[tuple[str, str]], json_path: str | None) -> None:
    """Print the text, or the JSON, or print one and save the other."""
    if json_path == "-":
        click.echo(to_json(document))
        return
    terminal.emit(lines)
    if json_path:
        files.write(json_path, to_json(document) + "\n")
