from typing import Any

import click

from mlecheck.cli._running import calling, finish, judging, outputs, write_known
lazy from mlecheck.api import check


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
@click.option("--penalty", metavar="FILE.py:NAME", help="A function of the parameters to subtract from ℓ.")
@click.option("--seed", type=int, help="Repeat a run.  [default: random]")
@judging
@write_known
@click.option("--sizes", metavar="LOW:HIGH", help="Keep N within these.")
@click.option("--dims", metavar="LOW:HIGH", help="Keep the dimension within these.")
@click.option("--range", "ranges", metavar="NAME=LOW:HIGH", multiple=True, help="Keep a true parameter within these.")
@click.option("--jobs", type=int, default=1, help="Processes to share the work.  [default: 1]")
@calling
@outputs
def command(subject: str | None, family: str, ranges: tuple[str, ...], **options: Any) -> None:
    """Test whether a fitter returns the MLE.

    SUBJECT is FILE.py:NAME or MODULE:NAME.
    """
    for name in ("sizes", "dims"):
        options[name] = options[name] and _pair(options[name], int, f"--{name}")
    spans = {name: _pair(span, float, "--range") for name, _, span in (one.partition("=") for one in ranges)}
    finish(lambda: check(subject, family, ranges=spans or None, **options))
