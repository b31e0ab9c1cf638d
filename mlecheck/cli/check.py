from typing import Any

import click
from click.core import ParameterSource

from mlecheck.cli._running import calling, finish, judging, outputs, write_known
from mlecheck.cli._table import column_options, penalty
lazy from mlecheck.api import check
lazy from mlecheck.picking.pick import TableFile

# The options that say which columns of a table to take. The help of `mlecheck fit` describes them.
_COLUMN_OPTIONS = click.command()(column_options(lambda: None)).params


def _pair(text: str, number: type, option: str) -> tuple[Any, Any]:
    low, _, high = text.replace(",", ":").partition(":")
    try:
        return number(low), number(high or low)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not LOW:HIGH", param_hint=option) from None


@click.command("check")
@click.argument("subject", required=False)
@click.option("--family", required=True, help="A name from `mlecheck families`, scipy.stats.NAME or FILE.py:NAME.")
@click.option("--command", metavar="PROGRAM", help="Check a program that speaks JSON lines, in place of SUBJECT.")
@click.option("--accepts", metavar="A,B", default="", help="The keywords that the program takes.")
@click.option("--returns", metavar="A,B", help="Name a tuple's places (_ skips one), or rename keys (mu=mean).")
@click.option("--components", type=int, help="The number in a mixture.  [default: 2]")
@penalty
@click.option("--seed", type=int, help="Repeat a run.  [default: random]")
@judging
@write_known
@click.option("--sizes", metavar="LOW:HIGH", help="Keep N within these.")
@click.option("--dims", metavar="LOW:HIGH", help="Keep the dimension within these.")
@click.option("--range", "ranges", metavar="NAME=LOW:HIGH", multiple=True, help="Keep a true parameter within these.")
@click.option("--like", metavar="TABLE", help="Search round this data. Name its columns as for `mlecheck fit`.")
@click.option(
    "--database/--no-database", default=True, help="Keep failures, and try them first.  [default: unless --seed]"
)
@click.option("--jobs", type=int, help="Processes to share the work.  [default: 1, or with --budget all cores]")
@calling
@outputs
def command(subject: str | None, family: str, ranges: tuple[str, ...], like: str | None, **options: Any) -> None:
    """Test whether a fitter returns the MLE.

    SUBJECT is FILE.py:NAME or MODULE:NAME.
    """
    for name in ("sizes", "dims"):
        options[name] = options[name] and _pair(options[name], int, f"--{name}")
    spans = {name: _pair(span, float, "--range") for name, _, span in (one.partition("=") for one in ranges)}
    columns = {option.name: options.pop(option.name) for option in _COLUMN_OPTIONS}
    for option in _COLUMN_OPTIONS if like is None else ():
        if click.get_current_context().get_parameter_source(option.name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{option.opts[0]} says how to read the table of --like, which was not given")
    table = None if like is None else TableFile(like, columns)
    finish(lambda: check(subject, family, ranges=spans or None, like=table, **options))


for _option in _COLUMN_OPTIONS:
    _option.hidden = True  # type: ignore[attr-defined]
    command.params.append(_option)
