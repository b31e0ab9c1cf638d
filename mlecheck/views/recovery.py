"""The plots of parameter recovery."""

from mlecheck.record.types import Recovery
from mlecheck.views.drawing import Plot, Series

_WIDE = 20  # Positive values that span more than this ratio get logarithmic axes.


def recovery_plot(recovery: Recovery) -> Plot:
    """Estimates against true values. Where the rings leave the dots, the fitter is at fault, not the design."""
    low, high = min(recovery.truth), max(recovery.truth)
    logarithmic = low > 0 and high > _WIDE * low and min(recovery.reference) > 0
    caption = f"Recovery of {recovery.name}."
    if not recovery.identified:
        caption += " The data cannot identify it, so no fitter can recover it."
    series = [
        Series("line", "guide", [low, high], [low, high], "true value"),
        Series("dots", "better", recovery.truth, recovery.reference, "reference"),
        Series("rings", "returned", recovery.truth, recovery.subject, "subject"),
    ]
    return Plot(caption, f"true {recovery.name}", "estimate", series, log="xy" if logarithmic else "")
