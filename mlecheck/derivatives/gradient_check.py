"""Judging a hand-written derivative by how it compares with finite differences."""

from typing import NamedTuple

import numpy as np

from mlecheck.cases.case import listed
from mlecheck.derivatives.points import Component
from mlecheck.numerics.types import Params
from mlecheck.record.types import Failure

GLOSSARY = {
    "gradient": "Each component agrees with differences of the function, to within their estimated error.",
    "hessian": "Each entry agrees with differences of the gradient, to within their estimated error.",
}
TARGET_ERROR = 1e-3  # The relative error that a component is meant to be tested for.


class Comparison(NamedTuple):
    """One component of a derivative at one point."""

    label: str
    along: Component
    point: Params
    claim: float
    value: float
    margin: float

    @property
    def refuted(self) -> bool:
        return abs(self.claim - self.value) > self.margin

    @property
    def resolution(self) -> float:
        """The smallest relative error that would have shown. A claim of 0 has none to hide."""
        if self.claim == 0 and np.isfinite(self.margin):
            return 0.0
        return self.margin / abs(self.value) if abs(self.value) > self.margin else np.inf


def written(point: Params) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in listed(point).items())


def _diagnosis(wrong: list[Comparison]) -> str | None:
    """What the same error at every point suggests."""
    claims, values, margins = np.array([(one.claim, one.value, one.margin) for one in wrong]).T
    at = np.array([np.sum(one.point[one.along.name] * one.along.direction) for one in wrong])

    def is_times(factor: float | np.ndarray) -> bool:
        return bool((np.abs(claims - factor * values) <= np.abs(factor) * margins).all())

    if is_times(-1):
        return "the sign is reversed, as when one function is a log-likelihood and the other its negative."
    if all(one.along.mirrored for one in wrong) and is_times(2):
        return "this is the symmetric convention, G + Gᵀ - diag G. Here every entry is varied on its own."
    if len(wrong) < 3:
        return None
    if is_times(at):
        return "it is the derivative by the parameter's logarithm, not by the parameter."
    if is_times(0.5 / at):
        return "it is the derivative by the parameter's square, as by a variance for a standard deviation."
    if is_times(ratio := float(np.median(claims / values))):
        return f"it is {ratio:.5g} times the derivative, at every point where it fails."
    return None


def refutation(comparisons: list[Comparison]) -> Failure | None:
    """The wrong components, shown at the point where one is most clearly wrong."""
    wrong = [comparison for comparison in comparisons if comparison.refuted]
    if not wrong:
        return None
    clearest = max(wrong, key=lambda one: abs(one.claim - one.value) / one.margin)
    shown = [one for one in wrong if one.point is clearest.point]
    labels = list(dict.fromkeys(one.label for one in wrong))
    named = "; ".join(labels[:8]) + (f"; and {len(labels) - 8} more" if len(labels) > 8 else "")
    return Failure(
        message=f"The derivative is wrong in {named}.\nAt {written(clearest.point)} it gives "
        f"{clearest.claim:.8g}, where differences give {clearest.value:.8g} ± {clearest.margin:.2g}.",
        diagnosis=_diagnosis([one for one in wrong if one.label == clearest.label]),
        returned={one.label: one.claim for one in shown},
        better={one.label: one.value for one in shown},
    )


def resolutions(comparisons: list[Comparison]) -> dict[str, float]:
    """The smallest relative error that would have shown at some point, for each component."""
    finest: dict[str, float] = {}
    for comparison in comparisons:
        finest[comparison.label] = min(finest.get(comparison.label, np.inf), comparison.resolution)
    return finest
