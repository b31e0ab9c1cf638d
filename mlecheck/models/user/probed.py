"""A family known only through its density and its sampler. What else the checks need is found by probing."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property

import numpy as np

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.family import Family
from mlecheck.core.kinds.interval import Location, Scale
from mlecheck.numerics.types import Array, Params
from mlecheck.optimise.scan import grid_peaks

_PROBES = 12
_DRAWS = 4000
_FEW = 20
_SCAN = np.linspace(-6, 6, 193)[:, None]
_ORDER_STATISTICS = 33  # Order statistics that stand for the data when starts are compared.


def _five_numbers(ordered: Array) -> Array:
    """The ends and the quartiles of sorted values."""
    return ordered[[round(quarter * (len(ordered) - 1) / 4) for quarter in range(5)]]


def _ranges(five_numbers: Array) -> Array:
    """The interquartile range and the whole range."""
    least, lower, _, upper, greatest = five_numbers
    return np.array([upper - lower, greatest - least])


class ProbedFamily(Family):
    """Nothing is assumed of ℓ: it may be unbounded, have several peaks, or have none."""

    needs = "no peak was found, as when the values are all equal or ℓ keeps rising towards a limit or a spike"
    region = "the strict local maxima of ℓ"
    multimodal = True
    formula = ""
    kinks_known = True
    stable = False

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        # Two free parameters can pile a density up on one value, and a search is slow to find that out.
        free = len(self.parameters) - len(fixed)
        if free > 1 and data.complete and not self.support.discrete and not np.ptp(data.x):
            return self.no_estimate(data)
        return None

    def possible_kinks(self, held: Collection[str]) -> Collection[str]:
        """Probing misses an end point that matters only at some shapes, such as a gamma's at shape 1."""
        return [name for name, kind in self.parameters.items() if kind.shifts and name not in held]

    def on_spike(self, data: Data, params: Params, held: Collection[str]) -> bool:
        """Whether the density piles up on a few floats, or has a pole that sits on an observation."""
        if self.shifts and self.possible_kinks(held):
            chance_of_one_float = self.terms(Data(data.x), params) + np.log(np.spacing(np.abs(data.x)))
            if (chance_of_one_float > np.log(1e-4)).any():
                return True
        if not self.kinks:
            return False
        coordinates = Coordinates(self, data, params, held)
        nearby = coordinates.loglik(1e-6 * np.random.default_rng(0).standard_normal((32, coordinates.size))).max()
        return bool(0.2 + 1e-4 * data.count < self.loglik(data, params) - nearby < np.inf)

    @cached_property
    @np.errstate(all="ignore")
    def probes(self) -> list[tuple[Params, Array]]:
        """Parameters from end to end of their ordinary ranges, each with its sorted draws."""
        rng = np.random.default_rng(0)
        inner = {name: rng.permutation(np.linspace(0, 1, _PROBES)[1:-1]) for name in self.parameters}
        rows: list[Mapping[str, float]] = [
            {name: level[row] for name, level in inner.items()} for row in range(_PROBES - 2)
        ]
        rows += [dict.fromkeys(self.parameters, end) for end in (0.0, 1.0)]
        points = [self.draw(levels, rng, 1) for levels in rows]
        return [(params, np.sort(self.sample(rng, _DRAWS, **params))) for params in points]

    @cached_property
    def _probe_summaries(self) -> list[Array]:
        """The five numbers of each probe less its extremes, so that a support laid over the data has room to spare."""
        return [_five_numbers(draws[20:-20]) for _, draws in self.probes]

    def _along(self, name: str, params: Params, x: Array, steps: Array) -> Array:
        """The log-density of each x, in a row for each step of one parameter."""
        unit = self.units(Data(x), params).get(name, 1.0)
        moved = self.parameters[name].move(params[name], steps[:, None], unit)
        return self.logpdf(x, **params | {name: moved[:, None]})

    def _cuts_off(self, name: str, params: Params, x: Array) -> bool:
        """Whether the parameter moves an end of the support at which the density does not vanish."""
        centre, *moved = np.isfinite(self._along(name, params, x, np.array([0, -0.02, 0.02])))
        if any((centre & ~kept).sum() >= 4 for kept in moved):
            return True
        return not self.support.discrete and any(self._thin_end(name, params, x[[0, -1]], far) for far in (-3.0, 3.0))

    def _thin_end(self, name: str, params: Params, extremes: Array, far: float) -> bool:
        """Whether a step of up to `far` meets an end too thin for many draws to show, but with a density up to it."""
        steps = np.array([0.0, far])
        for _ in range(7):
            inside = np.isfinite(self._along(name, params, extremes, steps)).all(axis=1)
            if inside[-1] or not inside[0]:
                return False
            steps = np.linspace(steps[inside.argmin() - 1], steps[inside.argmin()], 24)
        past = self.parameters[name].move(params[name], steps[-1:], self.units(Data(extremes), params).get(name, 1.0))
        if not self.contains(params | {name: past}):
            return False
        near, nearer = self._along(name, params, extremes, steps[0] - far * np.array([1e-3, 1e-7])).sum(axis=1)
        return bool(nearer > max(near - 0.5, -100))  # Lower than that, the end is where a float underflows.

    def _has_kink(self, name: str, params: Params, x: Array) -> bool:
        """Whether fourth differences shrink with the step more slowly than a smooth function's do."""
        steps = 0.005 * np.array([0, -1, 1, -2, 2, -4, 4, -8, 8, -40, 40])
        values = self._along(name, params, x[::4], steps)
        values = values[:, np.isfinite(values).all(axis=0)]
        weights = np.array([[6, -4, -4, 1, 1, 0, 0, 0, 0, 0, 0], [6, 0, 0, 0, 0, -4, -4, 1, 1, 0, 0]])
        short, long = np.abs(weights @ values).sum(axis=1)
        # A step four times as long makes the sum 256 times as large; across kinks, 16 times; in rounding, no larger.
        return bool(short > 1e-3 and 3 * short < long < 40 * short)

    @cached_property
    @np.errstate(all="ignore")
    def end_points(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(
            name for name in self.parameters if np.mean([self._cuts_off(name, *probe) for probe in self.probes]) > 0.7
        )

    @cached_property
    @np.errstate(all="ignore")
    def kinks(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(
            name
            for name in self.parameters
            if name in self.end_points or any(self._has_kink(name, *probe) for probe in self.probes)
        )

    def _placings(self, model: Array, seen: Array, params: Params, fixed: Params) -> tuple[Array, Array]:
        """Shifts and factors that lay the five-number summary of a model's draws over that of the data."""
        kinds = {name: self.parameters[name] for name in fixed}
        factors, anchors = np.ones(1), (model[::2], seen[::2])
        for name, kind in kinds.items():
            if self.shifts and isinstance(kind, Location):
                anchors = np.array([params[name]]), np.array([fixed[name]])
        if self.rescales:
            factors = _ranges(seen) / _ranges(model)
            if not self.shifts or len(anchors[0]) == 1:
                origins = anchors if self.shifts else (0.0, 0.0)
                seen_distances, model_distances = seen[::2] - origins[1], model[::2] - origins[0]
                factors = np.append(factors, seen_distances / model_distances)
            for name, kind in kinds.items():
                if isinstance(kind, Scale):
                    factors = np.array([(fixed[name] / params[name]) ** (1 / kind.power)])
        shifts = anchors[1] - factors[:, None] * anchors[0] if self.shifts else 0 * factors[:, None]
        return shifts.ravel(), np.repeat(factors, shifts.shape[1])

    def other_starts(self, data: Data, start: Params, fixed: Params) -> Iterator[Params]:
        """The highest local maxima along each parameter from `start`, where there are several."""
        for name, kind in self.parameters.items():
            # The local maxima along a scale are chance clusters of a few values.
            if name in fixed or isinstance(kind, Scale) or not kind.interior(start[name]):
                continue
            if isinstance(kind, Location) and (x := data.x[np.isfinite(data.x)]).size:
                values = np.unique(np.quantile(x, np.linspace(0, 1, len(_SCAN))))
            else:
                values = kind.move(start[name], _SCAN, self.units(data, start).get(name, 1.0))
            maxima = grid_peaks(self.loglik(data, start | {name: values}), most=3)
            if len(maxima) > 1:
                yield from (start | {name: values[index]} for index in maxima)

    def starts(self, data: Data, fixed: Params) -> list[Params]:
        """The likeliest probes, once each is moved to the data's place and units."""
        x = data.x if data.upper is None else np.where(np.isfinite(data.x), data.x, data.upper)
        x = np.sort(x)[np.linspace(0, len(x) - 1, min(len(x), _ORDER_STATISTICS)).round().astype(int)]
        seen, moved = _five_numbers(x), []
        for (params, _), drawn in zip(self.probes, self._probe_summaries, strict=True):
            shift, factor = self._placings(drawn, seen, params, fixed)
            point = self.transform_params(params, shift, factor) | fixed
            moved.append([point[name] + np.zeros(shift.shape) for name in self.parameters])
        points = dict(zip(self.parameters, np.stack(moved, axis=1), strict=True))
        values = self.logpdf(x, **{name: value.reshape(-1, 1) for name, value in points.items()})
        values = values.sum(axis=-1).reshape(_PROBES, -1)
        values = np.where(self.contains(points) & np.isfinite(values), values, -np.inf)
        rows = np.argsort(-values.max(axis=1))[:2].tolist()
        if data.n <= _FEW:  # Few values often have a second peak or a higher limit, far from the likeliest.
            rows += [row for row in (_PROBES - 2, _PROBES - 1) if row not in rows]
        return [{name: value[row, values[row].argmax()] for name, value in points.items()} for row in rows]
