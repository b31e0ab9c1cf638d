"""arch: a GARCH model with a constant mean and normal errors."""

from __future__ import annotations

from typing import Any

import numpy as np

from . import Reading, class_name, refuse, require_fitted, require_options


def estimate(result: Any) -> dict:
    """For the series as it was fitted, which is `result.scale` times the one given."""
    values, p = np.asarray(result.params), result.model.volatility.p
    beta = {"beta": values[2 + p :]} if result.model.volatility.q else {}
    return {"mean": values[0], "omega": values[1], "alpha": values[2 : 2 + p], **beta}


def read(result: Any) -> Reading:
    require_fitted(result, "loglikelihood")
    model = result.model
    class_name(result, "arch", ["ARCHModelResult"])
    class_name(model, "arch", ["ConstantMean", "ARX", "HARX", "LS"])
    class_name(model.volatility, "arch", ["GARCH", "ARCH"])
    class_name(model.distribution, "arch", ["Normal"])
    volatility, series = model.volatility, np.asarray(model._fit_y)
    options = {"lags": model.lags, "x": model.x, "constant": model.constant}
    options |= {"o": volatility.o, "power": volatility.power}
    require_options(result, options, (), {"lags": 0, "constant": True, "o": 0, "power": 2})
    if not np.isclose(model._backcast, volatility.backcast(series - series.mean()), rtol=1e-8, atol=0):
        refuse(result, "a backcast of your own")

    def vector(point: dict) -> Any:
        return np.hstack([point["mean"], point["omega"], point["alpha"], point.get("beta", [])])

    def start(point: dict) -> dict:
        """arch ignores a start outside its bounds, which keep omega above 0 and alpha + beta at most 1."""
        values = vector(point)
        values[1] = max(values[1], volatility.bounds(series - series.mean())[0][0] * 1.001)
        values[2:] /= max(values[2:].sum() + 1e-9, 1.0)
        return {"starting_values": values}

    failure = result.optimization_result.message if result.convergence_flag else None
    return Reading(
        f"garch({volatility.p},{volatility.q},backcast)",
        {"x": series},
        estimate(result),
        lambda point: type(result.params)(vector(point), index=result.params.index),
        start,
        notes=[f"Both points are for the series times {result.scale:g}, as arch's are."] if result.scale != 1 else [],
        loglik=result.loglikelihood,
        rule="SLSQP's tol, which depends on the units of the series",
        stopped=failure and f"its optimiser stopped without converging: {failure}.",
    )
