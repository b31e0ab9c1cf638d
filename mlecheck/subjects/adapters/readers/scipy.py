"""scipy.stats: a frozen distribution, as the estimate for the data that follows it; or what `stats.fit` returns."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...reply import Unusable
from . import Reading, refuse


def parameter_names(distribution: Any) -> list[str]:
    """In the order in which scipy takes and returns them."""
    placing = ["loc"] if hasattr(distribution, "pmf") else ["loc", "scale"]
    return [*(distribution.shapes or "").replace(",", " ").split(), *placing]


def _held_by_custom(distribution: Any, values: dict) -> dict:
    """A support that starts at exactly 0, or is exactly from 0 to 1, was not found by a search."""
    if distribution.name == "vonmises":
        return {"scale": 1} if values["scale"] == 1 else {}
    shapes = list(values.values())[:-2]
    low, high = distribution.support(*shapes)
    if values["loc"] != 0 or not (low == distribution.a > -np.inf):
        return {}
    return {"loc": 0, "scale": 1} if shapes and values["scale"] == 1 and high == distribution.b == 1 else {"loc": 0}


def _univariate(frozen: Any, columns: dict, fixed: Any) -> Reading:
    from scipy import stats

    distribution, notes = frozen.dist, []
    known: Any = getattr(stats, str(distribution.name), None)
    if type(known) is not type(distribution):
        refuse(frozen, "a distribution that is not scipy's own", "Use verify(distribution, x, params), unfrozen")
    names = parameter_names(distribution)
    given = {"loc": 0, "scale": 1, **dict(zip(names, frozen.args)), **frozen.kwds}
    values = {name: given[name] for name in names}
    if any(np.ndim(value) for value in values.values()):
        refuse(frozen, "parameters that are arrays", "Verify one distribution at a time")
    params = dict(values)
    if hasattr(distribution, "pmf"):  # Its loc is whole, so it is never estimated.
        columns["x"] = np.asarray(columns["x"]) - params.pop("loc") if values["loc"] else columns["x"]
        params.pop("loc", None)
    elif fixed is None and (fixed := _held_by_custom(distribution, values)):
        held = " and ".join(f"{name} = {value}" for name, value in fixed.items())
        notes.append(f"It was judged with {held} held. Pass fixed={{}} to judge every parameter.")
    free = [name for name in params if name not in (fixed or {})]
    if not free:
        raise Unusable("every parameter is fixed, so there is no estimate to judge")

    def write(point: dict) -> dict:
        return {name: float(point.get(name, values[name])) for name in names}

    reading = Reading(f"scipy.stats.{distribution.name}", columns, params, write, fixed=dict(fixed or {}), notes=notes)
    if len(free) > 1:
        example = "loc" if "loc" in free else free[0]
        reading.unrecorded = (
            f"scipy does not record what was held, so {', '.join(free[:-1])} and {free[-1]} were taken as estimated. "
            f'If one was held, say so, as in `fixed={{"{example}": {float(values[example]):g}}}`.'
        )
    return reading


def _fit_result(result: Any, fixed: Any) -> Reading:
    """`stats.fit` holds loc at 0 and scale at 1, unless it is given bounds for them."""
    distribution, values = result._dist, result.params._asdict()
    if whole := [shape.name for shape in distribution._shape_info() if shape.integrality]:
        refuse(result, f"a search in which {whole[0]} is a whole number")
    held = {}
    if fixed is None and not result.discrete:
        held = {name: value for name, value in (("loc", 0), ("scale", 1)) if values[name] == value}
    reading = _univariate(distribution(**values), {"x": result._data}, fixed or held)
    reading.notes += [f"It was judged with {name} = {value} held." for name, value in held.items()]
    reading.start = lambda point: {"guess": reading.write(point)}
    reading.unrecorded = (
        "stats.fit does not record its `bounds` or its `method`. The fit may be right, if the bounds leave out the "
        "better point or the method was 'mse'."
    )
    return reading


def read(
    result: Any,
    x: Any = None,
    fixed: Any = None,
    weights: Any = None,
    censored: Any = None,
    upper: Any = None,
    window: Any = None,
) -> Reading:
    name = type(result).__name__
    if name == "FitResult":
        if any(given is not None for given in (x, weights, censored, upper, window)):
            raise Unusable("a FitResult keeps its own data, so pass nothing else but any `fixed`")
        return _fit_result(result, fixed)
    if name not in ("rv_continuous_frozen", "rv_discrete_frozen", "multivariate_normal_frozen"):
        refuse(result, f"the class {name}", "Pass a frozen distribution, such as stats.gamma(*params), and the data")
    if x is None:
        raise Unusable("a frozen distribution does not keep its data, so pass that too: verify(distribution, x)")
    if type(x).__name__ == "CensoredData":
        raise Unusable("pass the values as an array, with censored= or upper=, in place of CensoredData")
    columns = {"x": x, "weights": weights, "censored": censored, "upper": upper, "window": window}
    if name == "multivariate_normal_frozen":
        return Reading("mvnormal", columns, {"mean": result.mean, "cov": result.cov}, dict, fixed=dict(fixed or {}))
    return _univariate(result, columns, fixed)
