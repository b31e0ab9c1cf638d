"""Running a user's function, gradient and Hessian at generated points."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from mlecheck.cases.generation import derive, even_places
from mlecheck.core.inputs import numbers
from mlecheck.core.kinds.interval import Kind
from mlecheck.derivatives.differences import finite_difference
from mlecheck.derivatives.gradient_check import TARGET_ERROR, Comparison, refutation, resolutions, written
from mlecheck.derivatives.points import Component, Shapes, components, point_at
from mlecheck.errors import UsageError
from mlecheck.numerics.types import Array, Number, Params
from mlecheck.record.types import Failure, Result
from mlecheck.reference.fitting import plain

_POINTS = 60
_HUGE = 1e200  # Where f is this large, its derivatives may overflow.
_ENOUGH_WRONG = 8  # Points that fail, after which more would add nothing to the diagnosis.


class _FunctionFailed(Exception):
    """A user's function raised, or gave a number that it should not have."""


def _shaped(what: str, values: Any, shape: tuple[int, ...]) -> Array:
    """Flat numbers, from a value of the right shape give or take unit axes."""
    if values is None:
        raise UsageError(f"{what} is None, where numbers are needed")
    array = numbers(what, values)
    if array.squeeze().shape != np.empty(shape).squeeze().shape:
        raise UsageError(f"{what} has shape {array.shape}, where {shape or 'one number'} is needed")
    return array.ravel()


class Derivatives:
    """A user's functions, with their answers as arrays over `components`."""

    def __init__(self, functions: Mapping[str, Callable[..., Any]], kinds: Mapping[str, Kind], shapes: Shapes) -> None:
        self.functions, self.kinds, self.shapes = functions, kinds, shapes
        groups = [list(components(name, kind, shapes[name])) for name, kind in kinds.items()]
        self.components = [component for group in groups for component in group]
        self.directions = block_diag(*([np.ravel(one.direction) for one in group] for group in groups))

    def _call(self, role: str, point: Params) -> Any:
        try:
            return self.functions[role](**plain({name: value.copy() for name, value in point.items()}))
        except Exception as error:
            raise _FunctionFailed(f"{role} raised {type(error).__name__}: {error}") from error

    def value(self, point: Params) -> Array:
        return _shaped("what f returned", self._call("f", point), ())

    def defined(self, point: Params) -> bool:
        """False where the data rules a point out, which plain code shows by -inf, NaN or a domain error."""
        try:
            return bool(abs(self.value(point)[0]) < _HUGE)
        except _FunctionFailed as fault:
            if isinstance(fault.__cause__, ArithmeticError | ValueError):
                return False
            raise

    def gradient(self, point: Params) -> Array:
        answer = self._call("grad", point)
        if not isinstance(answer, Mapping) or self.kinds.keys() - answer.keys():
            found = f"the keys {list(answer)}" if isinstance(answer, Mapping) else f"a {type(answer).__name__}"
            raise UsageError(f"grad must return a mapping with the keys {list(self.kinds)}, not {found}")
        parts = [_shaped(f"grad[{name!r}]", answer[name], shape) for name, shape in self.shapes.items()]
        return self.directions @ np.concatenate(parts)

    def hessian(self, point: Params) -> Array:
        answer, size = self._call("hessian", point), self.directions.shape[1]
        if isinstance(answer, Mapping):
            answer = np.block([[self._block(answer, row, column) for column in self.kinds] for row in self.kinds])
        matrix = _shaped("the Hessian", answer, (size, size)).reshape(size, size)
        return self.directions @ matrix @ self.directions.T

    def _block(self, answer: Mapping[Any, Any], row: str, column: str) -> Array:
        for first, second in ((row, column), (column, row)):
            inner = answer.get(first)
            given = inner.get(second) if isinstance(inner, Mapping) else answer.get((first, second))
            if given is not None:
                flat = _shaped(f"hessian[{first!r}][{second!r}]", given, self.shapes[first] + self.shapes[second])
                block = flat.reshape(math.prod(self.shapes[first]), -1)
                return block if first == row else block.T
        raise UsageError(f"the Hessian has no entry [{row!r}][{column!r}]")


def _value_after_step(function: Callable[[Params], Array], along: Component, point: Params, step: float) -> Number:
    """A step may leave the range that the function was written for, which is no fault of its own."""
    try:
        return function(along.moved(point, step))
    except _FunctionFailed:
        return np.nan


def _compare(model: Derivatives, check: str, drawn: list[Params]) -> list[Comparison] | Failure:
    """Each claimed derivative beside differences, or the first point at which a function broke."""
    function, derivative = (model.value, model.gradient) if check == "gradient" else (model.gradient, model.hessian)
    claims = []
    for point in drawn:
        try:
            if model.defined(point):
                claims.append((point, function(point), claim := np.atleast_2d(derivative(point))))
                if not np.isfinite(claim).all():
                    raise _FunctionFailed(f"The {check} holds NaN or infinity, though f is {model.value(point)[0]:.8g}")
        except _FunctionFailed as fault:
            return Failure(message=f"{fault}.\nAt {written(point)}.")
    # Where a derivative passes through 0, its own rounding is still that of its usual size.
    slack = 1e-6 * np.median([np.abs(claim) for *_, claim in claims], axis=0) if claims else np.empty(0)
    comparisons: list[Comparison] = []
    rows: list[Any] = [None] if check == "gradient" else model.components
    failed = 0
    for point, centre, claim in claims:
        here = []
        for k, along in enumerate(model.components):
            longest = along.longest_step(model.kinds[along.name], point)
            on_line = partial(_value_after_step, function, along, point)
            difference = finite_difference(on_line, centre, claim[:, k], longest, along.size(point), slack[:, k])
            for row, *measured in zip(rows, *(part.tolist() for part in (claim[:, k], *difference)), strict=True):
                here.append(
                    Comparison(f"({row.label}, {along.label})" if row else along.label, along, point, *measured)
                )
        comparisons += here
        if any(comparison.refuted for comparison in here):
            failed += 1
        if failed == _ENOUGH_WRONG:
            break
    return comparisons


def _judge(result: Result, comparisons: list[Comparison] | Failure) -> None:
    if isinstance(comparisons, Failure):
        result.status, result.cases, result.failure = "fail", 1, comparisons
        return
    result.cases = len({id(one.point) for one in comparisons if one.refuted or one.resolution < np.inf})
    result.failure = refutation(comparisons)
    coarse = {label: finest for label, finest in resolutions(comparisons).items() if finest > TARGET_ERROR}
    if result.failure:
        result.status = "fail"
    elif not result.cases:
        result.reason = "at every point f was infinite, NaN or raised a domain error, or rounding hid its slope"
    elif coarse:
        limits = (f"{label} " + (f"below {100 * at:.2g}%" if at < 1 else "of any size") for label, at in coarse.items())
        result.status = "warn"
        result.failure = Failure(message=f"Rounding in the function would hide an error in {'; '.join(limits)}.")
    else:
        result.status = "pass"


def run_gradient(model: Derivatives, subject: str, seed: int) -> list[Result]:
    """The gradient against the function, then any Hessian against the gradient."""
    columns = {name: even_places(1, _POINTS, derive(seed, name)) for name in model.kinds}
    rng = np.random.default_rng(seed)
    rows = ({name: column[row][0] for name, column in columns.items()} for row in range(_POINTS))
    drawn = [point_at(places, model.kinds, model.shapes, rng) for places in rows]
    results: list[Result] = []
    for check in ("gradient", "hessian") if "hessian" in model.functions else ("gradient",):
        result = Result(
            subject=subject, family=", ".join(model.kinds), check=check, regime=None, status="skip", cases=0
        )
        if results and results[0].status in ("fail", "skip"):
            result.reason = "it is tested against the gradient, which did not pass"
        else:
            _judge(result, _compare(model, check, drawn))
        results.append(result)
    return results
