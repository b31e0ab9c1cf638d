"""`mlecheck fit`."""

import re
from typing import TYPE_CHECKING, Any

import click

from mlecheck.cli._table import Picked, deliver, pick, require_outputs, table_options
from mlecheck.errors import NoMaximum, UsageError

if TYPE_CHECKING:
    from mlecheck.core.model import Model
    from mlecheck.reference.fitting import Fit


def _fit_each(
    families: list[Model], picked: Picked, level: float, method: str
) -> tuple[list[tuple[Fit, dict[str, Any]]], dict[str, str]]:
    """The fits with their descriptions in order of AIC, and why each other family has none."""
    from mlecheck.reference.fitting import fit
    from mlecheck.views.estimates import describe

    fits, unfitted = [], {}
    for family in families:
        try:
            with picked.by_line():
                best = fit(family, **picked.keywords)
            fits.append((best, describe(best, level, method)))
        except (UsageError, NoMaximum) as error:
            unfitted[family.name] = str(error) if family.name in str(error) else f"{family.name}: {error}"
    if not fits:
        raise UsageError("\n".join(unfitted.values()))
    return sorted(fits, key=lambda pair: pair[0].aic), unfitted


@click.command()
@click.option("--family", "names", multiple=True, required=True, metavar="F", help="One, or several to rank: a,b,c.")
@table_options
@click.option("--level", type=float, default=0.95, show_default=True, help="The level of the intervals.")
@click.option("--interval", "method", type=click.Choice(["wald", "profile"]), default="wald", show_default=True)
@click.option("--html", "html_path", metavar="PATH", help="Draw each fit's density and Q-Q plot.")
def command(
    names: tuple[str, ...],
    level: float,
    method: str,
    html_path: str | None,
    json_path: str | None,
    **where: Any,
) -> None:
    """Fit your data by maximum likelihood.

    TABLE is a file of columns, such as a CSV. Without it, standard input is read.
    """
    from mlecheck.engine.resolve import resolve_model
    from mlecheck.views import estimates, files

    require_outputs(where["table"], json_path, html_path)
    families = [resolve_model(name) for name in dict.fromkeys(re.split(r"\s*,\s*", ",".join(names)))]
    if len({(("y" in family.arguments), family.support.ndim, family.support.discrete) for family in families}) > 1:
        raise UsageError(
            "AIC ranks only likelihoods of one kind. Do not mix discrete families with continuous ones, "
            "or families of numbers with those of vectors or with regressions"
        )
    picked = pick(families[0], **where)
    ranked, unfitted = _fit_each(families, picked, level, method)
    fits, described = zip(*ranked, strict=True)
    document = described[0] | picked.facts() | {"fits": described, "unfitted": unfitted}
    deliver(document, estimates.fit_lines(document), json_path)
    if html_path:
        from mlecheck.views.goodness import page

        files.write(html_path, page(document, fits, picked.columns.get("y", picked.columns["x"])))
