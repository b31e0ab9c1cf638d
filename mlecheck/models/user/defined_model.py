"""`mlecheck.define_model`: any likelihood that a user can write down and simulate from."""

import contextlib
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.random import Generator

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Kind, Location, Scale, Shape
from mlecheck.core.model import Model
from mlecheck.core.structures import OPAQUE, SERIES, Rows
from mlecheck.core.words import described
from mlecheck.errors import UsageError, unknown
from mlecheck.models.user import cost, irregular
from mlecheck.models.user.likelihood import Likelihood
from mlecheck.models.user.own_data import Key, OwnData, Value, copied, from_simulator, from_user, lengths, parts
from mlecheck.models.user.scores import checked_score
from mlecheck.models.user.signatures import require_kinds, require_names
from mlecheck.numerics.precise import Precise
from mlecheck.numerics.types import Array, Params, Size

_EXAMPLES = (0.5, 0.25, 0.75, 0.1, 0.9)  # Places in the parameters' ranges.
_EXAMPLE_SIZE = 40
_CANDIDATES, _STARTS = 64, 4  # Points from the ordinary ranges that are compared, and how many become starts.
_MOST_PRECISE_WORK = 2000  # Past this, a proof at 50 digits takes many seconds.
_MOST_SPARSE = 100  # The largest N at which a case is tested for parameters that its data leaves open.
_DECADES = 6
_PSEUDO = "the likelihood is declared a pseudo-likelihood"


class _UnweightedRows(Rows):
    """Independent rows of a likelihood that takes no weights, and need not give a term for each."""

    independent = False

    def merged(self, data: Data) -> Data:
        return data


_STRUCTURES = {None: OPAQUE, "rows": _UnweightedRows(), "series": SERIES}


class DefinedModel(Model):
    """A model known only through a user's two functions. What else the checks need is found by trying them."""

    arguments = ("data",)
    variables = ()
    shifts = False
    rescales = False
    trusted = False
    exact_constant = False
    needs = (
        "no peak was found, as when the data is too little, ℓ keeps rising towards a limit or a spike, or loglik "
        "returns the negative log-likelihood"
    )
    region = "the strict local maxima of ℓ"
    multimodal = True
    formula = ""

    def __init__(
        self,
        name: str,
        parameters: Mapping[str, Kind],
        loglik: Callable[..., Any],
        simulate: Callable[..., Any],
        structure: str | None,
        pseudo: bool,
    ) -> None:
        self.name, self.parameters, self.structure = name, dict(parameters), _STRUCTURES[structure]
        self.pseudo = _PSEUDO if pseudo else None
        self._loglik, self._simulate, self._declared = loglik, simulate, structure

    # The data.

    def _simulated(self, rng: Generator, n: int, params: Params) -> Value:
        try:
            found = self._simulate(rng, n, **copied(params))
        except Exception as error:
            raise UsageError(f"simulate raised {error!r} with n = {n}, {described(params)}") from error
        try:
            return from_simulator(found)
        except UsageError as error:
            raise UsageError(f"simulate cannot be used: {error}") from None

    def simulate(self, rng: Generator, size: Size, params: Params) -> Data:
        n = int(np.prod(size))
        try:
            return replace(OwnData.of(self._simulated(rng, n, params), n, self._by_row), truth=params)
        except UsageError:
            if n >= self.sizes[0]:
                raise
            return OwnData(np.zeros(1), asked=n)  # A design may need more than a few points. Empty data is redrawn.

    @cached_property
    @np.errstate(all="ignore")
    def _examples(self) -> list[tuple[Params, OwnData]]:
        """True parameters, each with data of another size."""
        rng = np.random.default_rng(0)
        points = [self.draw_at(level, rng, 1) for level in _EXAMPLES]
        sizes = range(_EXAMPLE_SIZE, 100, 12)
        return [(p, OwnData.of(self._simulated(rng, n, p), n)) for p, n in zip(points, sizes, strict=True)]

    @cached_property
    def _by_row(self) -> tuple[Key, ...]:
        """Under a declared structure, the arrays whose length changes from one example to another."""
        if not self._declared:
            return ()
        seen = [lengths(data.value) for _, data in self._examples]
        keys = tuple(key for key in seen[0] if len({each.get(key) for each in seen}) > 1)
        if not keys or any(len({each.get(key) for key in keys}) > 1 for each in seen):
            raise UsageError(
                f"structure={self._declared!r} needs arrays of one length that grows with n, but with n = "
                f"{_EXAMPLE_SIZE} their lengths are {list(seen[0].values())}. Leave structure out"
            )
        return keys

    @np.errstate(all="ignore")
    def read(self, columns: Mapping[str, Any], batch: bool = False) -> Data:
        given = {name: column for name, column in columns.items() if column is not None}
        if batch:
            raise UsageError(f"{self.name} fits one data set at a time. Call mlecheck.fit on each")
        if others := [name for name in given if name not in ("x", "data")]:
            raise UsageError(f"{self.name} does not take `{others[0]}`. Put all the data in one array or one dict")
        value = from_user(given.get("data", given.get("x", [])), self._examples[0][1].value)
        data = OwnData.of(value, None, self._by_row)
        if not data.n:
            raise UsageError("the data is empty: there is nothing to fit")
        if len({length for key, length in lengths(value).items() if key in self._by_row}) > 1:
            raise UsageError(f"{' and '.join(map(repr, self._by_row))} must have the same length")
        self._require_loglik(value)
        return data

    def _require_loglik(self, value: Value) -> None:
        """An error or NaN at every example's parameters comes from the data, and would pass for "no maximum"."""
        errors = []
        for params, _ in self._examples:
            try:
                if np.isfinite(self._likelihood.at(value, params).sum()):
                    return
            except Exception as error:
                errors.append(error)
        if any(np.isnan(part).any() for _, part in parts(value)):
            raise UsageError("the data has missing values, and loglik is not finite on it. Drop or fill them")
        # `math` says "domain error" or "expected a positive input" of data that other parameters may allow.
        if len(errors) == len(self._examples) and not any(word in str(errors[0]) for word in ("domain", "expected a")):
            raise UsageError(f"loglik raised {errors[0]!r} on this data") from errors[0]

    def call_arguments(self, data: Data) -> dict[str, Any]:
        return {"data": _own(data).value}

    def fewest(self, dim: int) -> int:
        """One more observation than there are numbers to estimate, counting those that each unit of n brings."""
        params, data = self._examples[0]
        free = sum(kind.n_coordinates(params[name]) for name, kind in self.parameters.items())
        return math.ceil((free + 1) * data.size / max(data.n, data.size))

    # The likelihood.

    @cached_property
    @np.errstate(all="ignore")
    def _likelihood(self) -> Likelihood:
        axes = {name: kind.ndim for name, kind in self.parameters.items()}
        return Likelihood(self._loglik, axes, self._examples)

    @cached_property
    @np.errstate(all="ignore")
    def _cost(self) -> cost.Cost:
        with contextlib.suppress(Exception):  # The check of the definition names what is wrong.
            params, rng = self._examples[0][0], np.random.default_rng(0)
            values = [self._simulated(rng, n, params) for n in cost.SIZES]
            small, large = (partial(self._likelihood.at, value, params) for value in values)
            return cost.measure(small, large, OwnData.of(values[1]).n / max(OwnData.of(values[0]).n, 1))
        return cost.Cost()

    @cached_property
    @np.errstate(all="ignore")
    def _batched(self) -> Likelihood:
        self._likelihood.quadratic = self._cost.memory > 1
        self._likelihood.choose_route(loops=self._cost.loops > 0)
        return self._likelihood

    @cached_property
    @np.errstate(all="ignore")
    def _runs_precisely(self) -> bool:
        return self._likelihood.runs_precisely()

    def terms(self, data: Data, params: Params) -> Array:
        if not any(isinstance(value, Precise) for value in params.values()):
            return self._batched.terms(_own(data), params)
        # The number of steps that are taken one at a time, or of pairs of observations.
        work = data.size if self._cost.loops else 0
        if max(self._cost) > 1:
            work = data.size**2
        if work > _MOST_PRECISE_WORK or not self._runs_precisely:
            raise TypeError("this likelihood does not run in high precision")
        return self._likelihood.precise(_own(data).value, params)

    def loglik(self, data: Data, params: Params) -> Array:
        return np.fmax(self._batched.terms(_own(data), params, summed=True).sum(axis=-1), -np.inf)

    def call_loglik(self, data: Data, params: Params) -> float:
        try:
            return float(self._likelihood.at(_own(data).value, params).sum())
        except Exception as error:
            raise UsageError(f"loglik raised {error!r} on data simulated at {described(params)}") from error

    @property
    def vectorised(self) -> bool:  # type: ignore[override]
        return self._batched.route is not None

    @cached_property
    def score(self) -> Any:
        library = self._batched.library
        if library is None or (library.recompiles and not self.vectorised):
            return None
        return checked_score(self, partial(_score, library.gradient), *self._examples[0])

    # The sizes of data that can be afforded.

    @property
    def sizes(self) -> tuple[int, int]:  # type: ignore[override]
        return (10, 100) if max(self._cost) > 1 else (10, 500)

    @property
    def size_limit(self) -> tuple[int, str] | None:  # type: ignore[override]
        if max(self._cost) > 1:
            return 400, "the work of loglik grows as the square of n"
        return (2000, "loglik loops over the data in Python") if self._cost.loops else None

    @property
    def few_sizes(self) -> bool:  # type: ignore[override]
        with contextlib.suppress(UsageError):
            return bool(self._likelihood.library and self._likelihood.library.recompiles)
        return False

    # Finding the maximum.

    def units(self, data: Data, params: Params) -> Params:
        """A quarter of a location's ordinary range, or a tenth of its value where that is far outside."""
        units = {}
        for name, kind in self.parameters.items():
            if isinstance(kind, Location):
                low, high = kind.ordinary or (-2.0, 2.0)
                units[name] = max((high - low) / 4, float(np.abs(params[name]).max()) / 10) or 1.0
        return units

    @cached_property
    def _candidates(self) -> Params:
        """Points that cover each parameter's ordinary range evenly, and the wider range of some."""
        rng = np.random.default_rng(0)
        levels = {name: rng.permutation(np.linspace(0, 1, _CANDIDATES)) for name in self.parameters}
        rows = [{name: level[row] for name, level in levels.items()} for row in range(_CANDIDATES)]
        points = [self.draw(row, rng, 1, extreme=index % 4 == 0) for index, row in enumerate(rows)]
        return {name: np.array([point[name] for point in points]) for name in self.parameters}

    def starts(self, data: Data, fixed: Params) -> list[Params]:
        """The likeliest of the candidates."""
        values = self.loglik(data, self._candidates | fixed)
        return [
            {name: column[row] for name, column in self._candidates.items()} for row in np.argsort(-values)[:_STARTS]
        ]

    @cached_property
    @np.errstate(all="ignore")
    def _always_flat(self) -> int:
        """The number of directions that no data identifies, as when only a sum of two parameters matters."""
        examples = self._examples[: 1 if self.few_sizes else 3]
        return min(irregular.flat_directions(Coordinates(self, x, at, self.kinks)) for at, x in examples)

    def condition(self, data: Data, params: Params) -> float:
        """Infinite where this data leaves a parameter open, as when a group is absent. Right code may then give NaN."""
        if data.n > _MOST_SPARSE:
            return 1.0
        flat = irregular.flat_directions(Coordinates(self, data, params, self.kinks))
        return math.inf if flat and flat > self._always_flat else 1.0

    def on_spike(self, data: Data, params: Params, held: Collection[str]) -> bool:
        """Whether a positive parameter is many decades from its true value, as an sd is at an exact fit."""
        truth = _own(data).truth or {}
        positive = [
            name for name in truth if isinstance(kind := self.parameters[name], Scale | Shape) and not kind.ends
        ]
        return any(
            np.abs(np.log10(params[name] / truth[name])).max() > _DECADES for name in positive if name not in held
        )

    def _probed(self, test: Callable[[Coordinates, str], bool]) -> tuple[str, ...]:
        with np.errstate(all="ignore"):
            examples = self._examples[: 1 if self.few_sizes else 3]
            around = [Coordinates(self, data, params) for params, data in examples]
            return tuple(name for name in self.parameters if any(name in at.places and test(at, name) for at in around))

    @cached_property
    def end_points(self) -> tuple[str, ...]:  # type: ignore[override]
        return self._probed(irregular.moves_support)

    @cached_property
    def kinks(self) -> tuple[str, ...]:  # type: ignore[override]
        return self._probed(lambda at, name: name in self.end_points or irregular.has_kinks(at, name))


def _own(data: Data) -> OwnData:
    assert isinstance(data, OwnData)
    return data


def _score(gradient: Callable[[Value, Params], Params], data: Data, /, **params: Array) -> Params:
    return gradient(copied(_own(data).value), params)


def define_model(
    name: str,
    parameters: Mapping[str, Kind],
    loglik: Callable[..., Any],
    simulate: Callable[..., Any],
    *,
    structure: str | None = None,
    pseudo: bool = False,
) -> Model:
    """A model of your own, which goes wherever a family's name does. Its fitter is called as `fit(data)`.

    `parameters` maps each name to its kind, such as `Scale()` or `Location(size=3)`.
    `loglik(data, **params)` is the log-likelihood, or an array of terms to be summed. It may drop constants.
    `simulate(rng, n, **params)` makes data with a NumPy generator: one array, or a dict of arrays and numbers.
    `n` says how much. `structure` is "rows" for independent rows or "series" for values in order of time, and
    lets a failing data set be cut down. `pseudo` declares a partial, profile or composite likelihood.
    """
    require_kinds(parameters)
    for key, kind in parameters.items():
        if not isinstance(kind, Kind):
            raise UsageError(f"the kind of {key} must be made by a call such as Scale() or Simplex(3), not {kind!r}")
        if kind.ndim and not kind.shape:
            raise UsageError(f"the kind of {key} needs its size, as in {type(kind).__name__}(size=3)")
    require_names("loglik", loglik, ("data",), parameters)
    require_names("simulate", simulate, ("rng", "n"), parameters)
    if structure not in tuple(_STRUCTURES):
        raise unknown("structure", str(structure), ("rows", "series"))
    return DefinedModel(str(name), parameters, loglik, simulate, structure, bool(pseudo))
