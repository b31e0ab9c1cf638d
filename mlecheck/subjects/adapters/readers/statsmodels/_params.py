"""statsmodels keeps all of a model's parameters in one vector."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from .. import Reading


def offset_of(model: Any) -> Any:
    """statsmodels has already taken the log of an exposure."""
    parts = [part for part in (getattr(model, name, None) for name in ("offset", "exposure")) if part is not None]
    return sum(np.broadcast_to(part, len(model.endog)) for part in parts) if parts else None


def packed(result: Any, model: str, params: dict, vector: Callable[[dict], Any], **columns: Any) -> Reading:
    """The reading of a result. `vector` lays a point out as `result.params` is, and `columns` replace the usual."""
    import pandas

    fitted = result.model

    def write(point: dict) -> Any:
        values = np.array(vector(point), dtype=float)
        if hasattr(result.params, "columns"):
            return pandas.DataFrame(values, result.params.index, result.params.columns)
        if hasattr(result.params, "index"):
            return pandas.Series(values, result.params.index)
        return values

    def start(point: dict) -> dict:
        return {"start_params": np.ravel(vector(point), order="F")}

    columns = {"x": fitted.exog, "y": fitted.endog, "offset": offset_of(fitted), **columns}
    return Reading(model, columns, params, write, start, loglik=float(result.llf))
