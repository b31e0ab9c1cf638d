"""A regression drawn against its data, by simulating each row's response from the fit."""

import numpy as np

from mlecheck.models.regression._regression import Regression
from mlecheck.reference.fitting import Fit
from mlecheck.views.drawing import Plot, Series

_MOST_ROWS = 400
_DRAWS = 2000


def regression_plots(family: Regression, fit: Fit, name: str) -> list[Plot]:
    data, rng = fit.data, np.random.default_rng(0)
    rows = np.arange(data.n)
    if data.weights is not None or data.n > _MOST_ROWS:
        rows = rng.choice(rows, _MOST_ROWS, p=None if data.weights is None else data.weights / data.count)
    x, y = data.x[rows], data.y[rows]
    draws = np.array([family.respond(rng, x, fit.params).y for _ in range(_DRAWS)])
    means = draws.mean(axis=0)
    # Ties are broken at random, so that a right model gives uniform ranks for counts too.
    ranks = np.sort((draws < y).mean(axis=0) + rng.random(len(y)) * (draws == y).mean(axis=0))
    uniform = (np.arange(len(y)) + 0.5) / len(y)
    ends = [means.min(), means.max()]
    return [
        Plot(
            "Each response against its fitted mean.",
            "fitted mean",
            name,
            [Series("line", "guide", ends, ends), Series("dots", "better", means.tolist(), y.tolist())],
        ),
        Plot(
            "Q–Q plot of each response's rank among draws from the fit: a good fit follows the dotted line.",
            "uniform quantile",
            "rank",
            [Series("line", "guide", [0, 1], [0, 1]), Series("dots", "better", uniform.tolist(), ranks.tolist())],
        ),
    ]
