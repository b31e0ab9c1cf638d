"""`mlecheck verify`."""

from typing import Any

import click

from mlecheck.cli._table import assignments, deliver, pick, require_outputs, table_options
from mlecheck.errors import unknown


@click.command()
@click.option("--family", "name", required=True, metavar="F", help="A family's name, or FILE.py:NAME.")
@click.option("--params", required=True, metavar="NAME=VALUE,…", help="The fit, such as shape=2.1,scale=0.7.")
@table_options
@click.option("--tolerance", type=float, metavar="NATS", help="The largest gap that passes on a small sample.")
def command(name: str, params: str, tolerance: float | None, json_path: str | None, **where: Any) -> None:
    """Say whether a fit is the maximum for your data.

    TABLE is a file of columns, such as a CSV. Without it, standard input is read.
    Values are taken as rounded to the digits typed, but to no fewer than three.
    """
    from dataclasses import asdict

    from mlecheck.engine.resolve import resolve_model
    from mlecheck.subjects.answer import REPORTED, Reader
    from mlecheck.verification.verify import verify
    from mlecheck.views import estimates

    require_outputs(where["table"], json_path)
    family, values = resolve_model(name), assignments(params, "--params")
    # A value that was passed over, such as scipy's loc, would make the verdict one on another fit.
    names = Reader(family).names.difference(REPORTED)
    if strangers := values.keys() - names:
        raise unknown(f"{family.name} parameter", min(strangers), sorted(names))
    picked = pick(family, **where)
    options: dict[str, Any] = picked.keywords | ({} if tolerance is None else {"tolerance": tolerance})
    with picked.by_line():
        verdict = verify(family, params=values, **options)
    points = {which: estimates.as_lists(getattr(verdict, which)) for which in ("returned", "better")}
    document = {"family": family.name} | asdict(verdict) | points | picked.facts()
    deliver(document, estimates.verdict_lines(document), json_path)
    raise SystemExit(0 if verdict.ok else 1)
