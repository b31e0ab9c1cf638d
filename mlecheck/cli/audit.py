"""`mlecheck audit`."""

from typing import Any

import click

from mlecheck.cli._running import finish, judging, outputs, python, timeout, write_known
lazy from mlecheck.api import Interrupted
lazy from mlecheck.audits import audit
lazy from mlecheck.views.report import Report


@click.command("audit")
@click.argument("libraries", metavar="LIBRARY...", nargs=-1)
@click.option("--family", metavar="A,B", multiple=True, help="Audit only these families.")
@click.option("--all", is_flag=True, help="Add each of scipy's distributions, with loc and scale free.")
@click.option("--seed", type=int, help="Repeat an audit.  [default: random]")
@judging
@timeout
@python
@click.option("--jobs", type=int, help="Processes to share the work.  [default: one for each core]")
@click.option("--journal", metavar="PATH", help="Keep finished tasks here.  [default: a hidden file in this folder]")
@outputs
@write_known
def command(libraries: tuple[str, ...], **options: Any) -> None:
    """Check each fitter of a library, such as scipy, lifelines or R's MASS.

    LIBRARY can also be the path of your own adapter: a file of Python or R, in which each function that is named
    after a model is a fitter of it. With no LIBRARY it lists those that are built in.

    After an interruption, the same command resumes.
    """

    def run() -> Report:
        try:
            return audit(libraries, **options)
        except Interrupted:
            click.echo("Interrupted. Run the same command to resume.", err=True)
            raise

    finish(run)
