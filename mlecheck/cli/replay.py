from typing import Any

import click

from mlecheck.cli._running import calling, finish, outputs
lazy from mlecheck.api import replay


@click.command("replay")
@click.argument("record")
@click.argument("subject", required=False)
@click.option("--family", help="FILE.py:NAME of your own family. It is needed whenever SUBJECT is given.")
@click.option("--penalty", metavar="FILE.py:NAME", help="The penalty of the run. It too is needed with SUBJECT.")
@calling
@outputs
def command(record: str, subject: str | None, **options: Any) -> None:
    """Put a record's failing data to the fitter as it is now.

    With SUBJECT, only the code that you name runs. Without it, the code that RECORD names is shown and then run.
    """
    finish(lambda: replay(record, subject, **options))
