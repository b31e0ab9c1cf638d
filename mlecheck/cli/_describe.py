"""Fits as plain numbers, for the JSON and the views."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.errors import UsageError
from mlecheck.picking.picked import Picked
from mlecheck.reference.fitting import Fit


def as_lists(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: np.asarray(value).tolist() for name, value in values.items()}


def axes(model: Model, data: Data, params: Mapping[str, Any], picked: Picked) -> dict[str, list[list[str]]]:
    """For each axis of each parameter, the columns or classes that its indices stand for, if any."""
    labels: dict[str, list[list[str]]] = {name: [[] for _ in np.shape(value)] for name, value in params.items()}
    classes = picked.levels.get("y") or picked.levels.get("x", [])
    for name, value in params.items():
        if "x" in picked.levels and np.shape(value) == (len(classes),):
            labels[name][0] = classes
        elif "y" in picked.levels and np.shape(value) == (data.dim, len(classes) - 1):
            labels[name][1] = classes[1:]
    # An axis stands for a matrix's columns if it grows with them.
    for keyword in ("x", "z"):
        matrix = picked.keywords.get(keyword)
        if type(data) is Data and isinstance(matrix, np.ndarray) and matrix.ndim == 2:
            padded: dict[str, Any] = {keyword: np.pad(getattr(data, keyword), ((0, 0), (0, 1)))}
            wider = model.shapes(replace(data, **padded))
            for name, shape in model.shapes(data).items():
                for axis in np.flatnonzero(np.not_equal(shape or (), wider[name] or ())):
                    labels[name][axis] = picked.columns[keyword]
    return {name: some for name, some in labels.items() if any(some)}


def _fixed_names(fixed: Mapping[str, Any]) -> list[str]:
    """Such as `scale`, and `coef[2]` for one entry."""
    names = []
    for name, value in fixed.items():
        if isinstance(value, dict):
            names += [f"{name}[{','.join(map(str, np.atleast_1d(index)))}]" for index in value]
        else:
            names.append(name)
    return names


def describe(model: Model, fit: Fit, picked: Picked, level: float, method: str) -> dict[str, Any]:
    """`model` is the one that was named, with no penalty and nothing fixed."""
    remarks = [f"The likelihood is {model.likelihood}"] if model.likelihood != "full" else []
    if model.pseudo:
        remarks.append(f"The standard errors may not hold: {model.pseudo}")
    with np.errstate(all="ignore"):
        params = {name: np.asarray(value)[()] for name, value in fit.params.items()}
        loglik = float(model.loglik(fit.data, params)) if "penalty" in picked.keywords else fit.loglik
    try:
        stderr = fit.stderr
    except UsageError as error:  # The estimates stand without them.
        stderr = {name: np.full(np.shape(value), np.nan) for name, value in fit.params.items()}
        intervals = {name: (errors, errors) for name, errors in stderr.items()}
        remarks.append(f"No standard errors: {error}")
    else:
        intervals = fit.interval(level, method)
    return {
        "family": model.name,
        "params": as_lists(fit.params),
        "axes": axes(model, fit.data, fit.params, picked),
        "fixed": _fixed_names(picked.keywords.get("fixed", {})),
        "stderr": as_lists(stderr),
        "intervals": as_lists(intervals),
        "level": level,
        "method": method,
        "loglik": loglik,
        "penalty": loglik - fit.loglik if "penalty" in picked.keywords else None,
        "aic": fit.aic,
        "remarks": remarks,
    }
