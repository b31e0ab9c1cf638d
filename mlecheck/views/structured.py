"""The plots of a failure's data where its rows are not independent: a series as a series, and groups as groups."""

import numpy as np

from mlecheck.numerics.types import Array
from mlecheck.record.types import Failure
from mlecheck.views.drawing import Plot, Series
lazy from mlecheck.goodness.series import trace


def _numbers(values: object) -> Array | None:
    """The values, if they are a list of numbers."""
    if isinstance(values, list) and values and all(isinstance(value, int | float) for value in values):
        return np.array(values, dtype=float)
    return None


def _series_plot(name: str, values: Array) -> Plot:
    line = Series("line", "data", *trace(values))
    return Plot("The series, in order of time.", "time", name, [line])


def _groups_plot(groups: list[int], values: Array) -> Plot:
    members = np.unique(groups, return_inverse=True)[1]
    means = np.bincount(members, values) / np.bincount(members)
    places = means.argsort().argsort() + 1
    series = [
        Series("dots", "data", places[members].tolist(), values.tolist(), "rows"),
        Series("crosses", "better", places.tolist(), means.tolist(), "the group's mean"),
    ]
    return Plot("The response, group by group.", "groups, in order of their means", "y", series)


def data_plot(failure: Failure) -> Plot | None:
    if failure.groups and (response := _numbers(failure.y)) is not None:
        return _groups_plot(failure.groups, response)
    if failure.in_order:
        own = failure.data if isinstance(failure.data, dict) else {"data": failure.data}
        for name, column in ({"x": failure.x} | own).items():
            if (values := _numbers(column)) is not None:
                return _series_plot(name, values)
    return None
