"""`mlecheck families`."""

import textwrap
from collections.abc import Iterator

import click

lazy from mlecheck.core.model import Model
lazy from mlecheck.engine.resolve import resolve_model
lazy from mlecheck.models.registry import model_names
lazy from mlecheck.views.terminal import emit

_WIDTH = 80
_MORE = (
    "`mlecheck families NAME` describes one. scipy.stats.NAME is any of scipy's distributions, and "
    "FILE.py:NAME one of your own, made with mlecheck.define_family."
)


def _facts(family: Model) -> Iterator[tuple[str, str]]:
    yield "Density", family.formula
    yield "Responses" if ("y" in family.arguments) else "Data", family.support.words
    yield "Parameters", "; ".join(f"{name}: {kind.words}" for name, kind in family.parameters.items())
    yield (
        "Also read",
        "; ".join(f"{', '.join(one.theirs)} for {', '.join(one.ours)}" for one in family.parametrisations),
    )
    yield "Keywords", ", ".join(family.keywords)
    yield "For a maximum", family.needs
    yield "Regular region", family.region
    yield "In scipy.stats", family.scipy.name if family.scipy else ""
    yield "Not judged", family.unjudged or ""


def _labelled(label: str, text: str, column: int) -> str:
    return textwrap.fill(text, _WIDTH, initial_indent=label.ljust(column), subsequent_indent=" " * column)


@click.command()
@click.argument("names", metavar="[NAME]...", nargs=-1)
def command(names: tuple[str, ...]) -> None:
    """List the families and their parameters, or describe the ones named.

    An answer may use the names in brackets instead.
    """
    families = [resolve_model(name) for name in names or model_names()]
    if names:
        lines = []
        for family in families:
            lines += [family.name, *(_labelled(f"  {label}", text, 18) for label, text in _facts(family) if text), ""]
    else:
        column = 2 + max(len(one.name) for one in families)
        lines = [*(_labelled(one.name, one.signature, column) for one in families), "", textwrap.fill(_MORE, _WIDTH)]
    emit((line, "") for line in "\n".join(lines).rstrip().splitlines())
