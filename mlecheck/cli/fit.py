"""`mlecheck fit`."""

from typing import Any

import click

from mlecheck.cli._table import deliver, require_outputs, table_options
from mlecheck.errors import NoMaximum, UsageError
lazy from mlecheck.cli._describe import describe
lazy from mlecheck.core.model import Model
lazy from mlecheck.engine.resolve import resolve_model
lazy from mlecheck.goodness.picture import Estimate
lazy from mlecheck.goodness.pictures import pictures
lazy from mlecheck.models.registry import split_names
lazy from mlecheck.picking.pick import pick
lazy from mlecheck.reference.fitting import fit
lazy from mlecheck.views import estimates, files
lazy from mlecheck.views.goodness import page


def _require_comparable(models: list[Model], penalised: bool) -> None:
    """AIC ranks likelihoods only if each is the probability of the same thing."""
    if len(models) == 1:
        return
    if penalised:
        raise UsageError("AIC does not rank penalised fits. Fit one family at a time")
    for model in models:
        if model.pseudo:
            raise UsageError(f"AIC cannot rank {model.name} with other models: {model.pseudo}. Fit it alone")
        if "x" not in model.arguments:
            raise UsageError(
                f"AIC cannot rank {model.name}, since your own likelihood may drop constants. Fit it alone"
            )
        if model.likelihood != models[0].likelihood:
            raise UsageError(
                f"AIC cannot rank {models[0].name}, whose likelihood is {models[0].likelihood}, "
                f"with {model.name}, whose likelihood is {model.likelihood}. Fit them apart"
            )
    if len({("y" in model.arguments, model.support.ndim, model.support.discrete) for model in models}) > 1:
        raise UsageError(
            "AIC ranks only likelihoods of one kind. Do not mix discrete families with continuous ones, "
            "or families of numbers with those of vectors or with regressions"
        )


@click.command()
@click.option("--family", "names", multiple=True, required=True, metavar="F", help="One, or several to rank: a,b,c.")
@table_options
@click.option("--level", type=float, default=0.95, show_default=True, help="The level of the intervals.")
@click.option("--interval", "method", type=click.Choice(["wald", "profile"]), default="wald", show_default=True)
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
    require_outputs(where["table"], json_path, html_path)
    models = [resolve_model(name) for name in dict.fromkeys(split_names(",".join(names)))]
    _require_comparable(models, penalised=bool(where["penalty"]))
    fitted, unfitted = [], {}
    for model, picked in zip(models, pick(models, **where), strict=True):
        try:
            with picked.by_line():
                best = fit(model, **picked.keywords)
            fitted.append(
                (describe(model, best, picked, level, method), Estimate(model, best.data, best.params), picked)
            )
        except (UsageError, NoMaximum) as error:
            unfitted[model.name] = str(error) if model.name in str(error) else f"{model.name}: {error}"
    if not fitted:
        raise UsageError("\n".join(unfitted.values()))
    described, points, (picked, *_) = zip(*sorted(fitted, key=lambda one: one[0]["aic"]), strict=True)
    document = described[0] | picked.facts() | {"fits": described, "unfitted": unfitted}
    deliver(document, estimates.fit_lines(document), json_path)
    if html_path:
        drawn = [pictures(point, picked.modelled, document["classes"]) for point in points]
        files.write(html_path, page(document, drawn, picked.source.file, picked.columns))
