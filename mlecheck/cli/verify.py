"""`mlecheck verify`."""

from dataclasses import asdict
from typing import Any

import click

from mlecheck.cli._table import deliver, require_outputs, table_options
from mlecheck.errors import unknown
from mlecheck.picking.assignments import assignments
lazy from mlecheck.cli._describe import as_lists, axes
lazy from mlecheck.engine.resolve import resolve_model
lazy from mlecheck.goodness.picture import Estimate, Picture
lazy from mlecheck.goodness.pictures import pictures
lazy from mlecheck.picking.pick import pick
lazy from mlecheck.subjects.answer import Reader
lazy from mlecheck.verification.verify import verify
lazy from mlecheck.views import estimates, files
lazy from mlecheck.views.goodness import page


@click.command()
@click.option("--family", "name", required=True, metavar="F", help="A family's name, or FILE.py:NAME.")
@click.option("--params", required=True, metavar="NAME=VALUE,…", help="The fit, such as shape=2.1,scale=0.7.")
@click.option("--stderr", metavar="NAME=VALUE,…", help="The fit's standard errors, to be checked too.")
@table_options
@click.option("--tolerance", type=float, metavar="NATS", help="The largest gap that passes on a small sample.")
def command(
    name: str,
    params: str,
    stderr: str | None,
    tolerance: float | None,
    html_path: str | None,
    json_path: str | None,
    **where: Any,
) -> None:
    """Say whether a fit is the maximum for your data.

    TABLE is a file of columns, such as a CSV. Without it, standard input is read.
    Values are taken as rounded to the digits typed, but to no fewer than three.
    A loglik, aic or bic in --params is checked too.
    """
    require_outputs(where["table"], json_path, html_path)
    model, values = resolve_model(name), assignments(params, "--params")
    # A value that was passed over, such as scipy's loc, would make the verdict one on another fit.
    names = Reader(model).names.difference(["converged"])
    if strangers := values.keys() - names:
        raise unknown(f"{model.name} parameter", min(strangers), sorted(names))
    if stderr:
        values["stderr"] = assignments(stderr, "--stderr")
    (picked,) = pick([model], **where)
    options: dict[str, Any] = picked.keywords | ({} if tolerance is None else {"tolerance": tolerance})
    with picked.by_line():
        verdict = verify(model, params=values, **options)
    points = {"returned": as_lists(verdict.returned), "better": as_lists(verdict.better)}
    document: dict[str, Any] = {"family": model.name} | asdict(verdict) | points | picked.facts()
    deliver(document, estimates.verdict_lines(document), json_path)
    if html_path:
        columns = {key: value for key, value in picked.keywords.items() if key not in ("fixed", "penalty")}
        data = model.effective(model.read(columns))
        document["axes"] = axes(model, data, verdict.better, picked)
        # A fit outside the parameter space has no picture, and after a pass the best would look the same.
        shown = [verdict.returned if model.contains(verdict.returned) else None, None if verdict.ok else verdict.better]
        drawn: list[list[Picture]] = [
            pictures(Estimate(model, data, one), picked.modelled, document["classes"]) if one else [] for one in shown
        ]
        files.write(html_path, page(document, drawn, picked.source.file, picked.columns))
    raise SystemExit(0 if verdict.ok else 1)
