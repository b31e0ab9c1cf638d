"""`mlecheck compare`."""

import sys

import click

from mlecheck.errors import UsageError
lazy from mlecheck.comparison import compare, lines
lazy from mlecheck.record.codec import load
lazy from mlecheck.views import terminal


@click.command("compare")
@click.argument("old", metavar="OLD.json")
@click.argument("new", metavar="NEW.json")
def command(old: str, new: str) -> None:
    """Show what broke and what was mended between two records.

    It exits with 1 if NEW has a failure that OLD has not, or one that is much worse.
    """
    comparison = compare(load(old), load(new))
    terminal.emit(lines(comparison))
    if comparison.incomplete and not comparison.failed:
        raise UsageError(f"the run in {new} broke, was interrupted or gave no verdict, so it may hide a new failure")
    sys.exit(1 if comparison.failed else 0)
