from typing import Any

import click

from mlecheck.cli._running import calling, finish, outputs


@click.command("replay")
@click.argument("record")
@click.argument("subject", required=False)
@click.option("--family", help="FILE.py:NAME of your own family, if the record does not know it.")
@calling
@outputs
def command(record: str, subject: str | None, **options: Any) -> None:
    """Put a record's failing data to the fitter as it is now.

    This runs the code that RECORD names, unless SUBJECT is given in its place.
    """
    from mlecheck.api import replay

    finish(lambda: replay(record, subject, **options))
