"""The page of a fit: its estimates, and its pictures with their words."""

from collections.abc import Sequence
from typing import NamedTuple

from mlecheck.goodness.picture import Kind, Picture
from mlecheck.views import estimates
from mlecheck.views.drawing import Plot, Series, Shape
from mlecheck.views.html import render
from mlecheck.views.words import counted


class Style(NamedTuple):
    """In the words, {} stands for the name of what is drawn."""

    caption: str
    x_title: str
    y_title: str
    seen: Shape = "dots"
    fitted: Shape | None = None  # None is a dotted line, which the data should follow or stay within.
    labels: tuple[str, str] = ("data", "fit")


_FOLLOWS = "A good fit follows the dotted line."
_STYLES: dict[Kind, Style] = {
    "density": Style("The fitted density over the data.", "{}", "density", "area", "line"),
    "quantiles": Style(f"Q–Q plot. {_FOLLOWS}", "quantile of the fit", "{}"),
    "rootogram": Style(
        "Hanging rootogram. Each bar hangs from its fitted frequency, so in a good fit it ends near 0.",
        "{}",
        "√frequency",
        "area",
        "dots",
    ),
    "survival": Style("The chance of lasting longer.", "{}", "survival", "line", "line", ("Kaplan–Meier", "fit")),
    "intervals": Style(
        "The distribution function. The intervals determine it only at the dots.",
        "{}",
        "probability",
        "dots",
        "line",
        ("Turnbull's estimate", "fit"),
    ),
    "means": Style("Each response against its fitted mean.", "fitted mean", "{}"),
    "residuals": Style(f"Q–Q plot of the standardised residuals. {_FOLLOWS}", "quantile under the fit", "residual"),
    "calibration": Style(
        f"Calibration, with rows grouped by their fitted probability. {_FOLLOWS}", "fitted probability", "share with {}"
    ),
    "cox_snell": Style(
        f"Q–Q plot of the Cox–Snell residuals, allowing for censoring. {_FOLLOWS}", "exponential quantile", "residual"
    ),
    "probabilities": Style(
        f"P–P plot, from the intervals by Turnbull's estimate. {_FOLLOWS}", "fitted probability", "share of {}"
    ),
    "risk_groups": Style(
        "Survival in up to three groups of rows, by their fitted risk.",
        "{}",
        "survival",
        "line",
        "line",
        ("Kaplan–Meier", "fit"),
    ),
    "series": Style("The series.", "place in the series", "{}", "line"),
    "autocorrelation": Style("The autocorrelation of the series.", "lag", "autocorrelation", "dots", "line"),
    "residual_autocorrelation": Style(
        "The autocorrelation of the {}. In a good fit, 19 of 20 lie between the dotted lines.", "lag", "autocorrelation"
    ),
    "groups": Style(
        "What the predictors leave unexplained, group by group.",
        "group, in order of its mean",
        "{} − fitted mean",
        "dots",
        "line",
        ("rows", "group means"),
    ),
    "group_quantiles": Style(
        f"Q–Q plot of the groups' standardised means. {_FOLLOWS}", "quantile under the fit", "group mean"
    ),
    "simulated": Style(
        "Q–Q plot against the model's simulations at this fit. A column that it does not model may leave the line.",
        "simulated quantile",
        "{}",
    ),
}
_LONGEST_NAME = 24


def plot(picture: Picture) -> Plot:
    style = _STYLES[picture.kind]
    name = picture.name if len(picture.name) <= _LONGEST_NAME else f"{picture.name[: _LONGEST_NAME - 1]}…"
    caption, x_title, y_title = (words.format(name) for words in (style.caption, style.x_title, style.y_title))
    if picture.hidden:
        caption += f" Left outside it, and shown in the Q–Q plot: {counted(picture.hidden, 'far value')}."
    if style.fitted is None:
        guides = [Series("line", "guide", *points) for points in picture.fitted]
        return Plot(caption, x_title, y_title, guides + [Series(style.seen, "better", *one) for one in picture.seen])
    series = [
        Series(shape, role, *points, "" if place else label)
        for shape, role, sets, label in (
            (style.seen, "data", picture.seen, style.labels[0]),
            (style.fitted, "better", picture.fitted, style.labels[1]),
        )
        for place, points in enumerate(sets)
    ]
    return Plot(caption, x_title, y_title, series, from_zero=picture.kind in ("survival", "risk_groups", "rootogram"))


def page(
    document: estimates.Document, pictures: Sequence[Sequence[Picture]], file: str, roles: dict[str, list[str]]
) -> str:
    """The page of some fits, or of a verdict, with pictures for each fit. `roles` names the columns by keyword."""
    return render(
        "fit.html" if "fits" in document else "verdict.html",
        document=document,
        plots=[list(map(plot, some)) for some in pictures],
        names=", ".join(roles.get("y", roles["x"])),
        source=estimates.source(file, roles),
        views=estimates,
    )
