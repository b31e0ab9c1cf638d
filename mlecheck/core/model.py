"""What a model is. Everything outside `models/` sees only this."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from mlecheck.core.counterpart import Counterpart
from mlecheck.core.data import Data
from mlecheck.core.inputs import read_columns
from mlecheck.core.kinds.interval import Kind, Location, Scale
from mlecheck.core.parametrisation import Parametrisation
from mlecheck.core.structures import OPAQUE, Structure
from mlecheck.core.summaries import typical_spread
from mlecheck.core.support import REAL, Support
from mlecheck.core.variables import Response, Variable
from mlecheck.numerics.types import Array, Flags, Number, Params, Size


class Scenario(NamedTuple):
    """A way for data to be hard that only some models have, such as collinear columns or a unit root.

    `build(rng, data, truth, hardness)` gets ordinary data with its true parameters, and a hardness from 0 to 1.
    It returns hard data that the model made, with its true parameters. Its docstring describes that data.
    """

    regime: str  # The regime that it joins, or the name of a new one.
    build: Callable[[Generator, Data, Params, float], tuple[Data, Params]]
    long: bool = False  # Whether it needs one of the longer ordinary data sets.
    widened: bool = False  # Whether it goes past its regime's usual range, and so is seldom drawn.


class Model(ABC):
    """Parameters, a log-likelihood and a simulator. The first paragraph of a subclass's docstring states it.

    A subclass must give `name`, `parameters`, `terms` and `simulate`, which are in section 1, and `support` unless
    any real value can occur. Everything else has a safe default, so read the later sections only as you need them.
    Callers silence NumPy's floating-point warnings.
    """

    # 1. The definition.

    name: str
    parameters: Mapping[str, Kind]

    @abstractmethod
    def terms(self, data: Data, params: Params) -> Array:
        """The unweighted terms of ℓ, along the last axis: one for each row if the rows are independent.

        Any parameter may have leading batch axes. Written with operators, ufuncs and the primitives of
        `numerics`, this also runs in high precision.
        """

    @abstractmethod
    def simulate(self, rng: Generator, size: Size, params: Params) -> Data:
        """A data set of this size."""

    def loglik(self, data: Data, params: Params) -> Array:
        """ℓ at each point of a batch, and -∞ where it is undefined."""
        return np.fmax(self.total(data, self.terms(data, params)), -np.inf)

    def call_loglik(self, data: Data, params: Params) -> float:
        """ℓ at one point as its code gives it: NaN stays NaN, and a user's error becomes a `UsageError`."""
        return float(self.total(data, self.terms(data, params)))

    def total(self, data: Data, terms: Array) -> Array:
        """The sum of terms, with the rows' weights where it has a term for each row."""
        return data.total(terms) if self.structure.independent else terms.sum(axis=-1)

    @property
    def formula(self) -> str:
        """The model in words."""
        return " ".join(inspect.cleandoc(self.__doc__ or "").partition("\n\n")[0].split())

    def __repr__(self) -> str:
        return f"<model {self.name}>"

    # 2. The parameters.

    parametrisations: tuple[Parametrisation, ...] = ()  # Other names that an answer may use.
    fixed_entries: Mapping[str, Array] = {}  # Arrays that are fixed in part: the values, with NaN for each free entry.

    @property
    def signature(self) -> str:
        """The parameters, with their other names in brackets."""
        others = "; ".join(", ".join(other.theirs) for other in self.parametrisations)
        return ", ".join(self.parameters) + (f" [{others}]" if others else "")

    def shapes(self, data: Data) -> dict[str, tuple[int, ...] | None]:
        """The shape of each parameter. None allows a vector of any length."""
        return {name: kind.shape_for(data.dim) for name, kind in self.parameters.items()}

    def contains(self, params: Params) -> Flags:
        """Whether each point is in the parameter space."""
        inside: Flags = np.True_
        for name, kind in self.parameters.items():
            inside = inside & kind.contains(params[name])
        return inside

    def draw(self, levels: Mapping[str, float], rng: Generator, dim: int, extreme: bool = False) -> Params:
        """True parameters, each at its level from 0 to 1 in its kind's range."""
        return {name: kind.draw(levels[name], rng, dim, extreme) for name, kind in self.parameters.items()}

    def draw_at(self, level: float, rng: Generator, dim: int) -> Params:
        """Ordinary true parameters that are all at one level."""
        return self.draw(dict.fromkeys(self.parameters, level), rng, dim)

    def units(self, data: Data, params: Params) -> Params:
        """The length of a unit step, for each parameter whose kind needs one."""
        kinds = self.parameters.items()
        scales = [params[name] ** (1 / kind.power) for name, kind in kinds if isinstance(kind, Scale)]
        return {name: scales[0] if scales else self.spread(data) for name, kind in kinds if isinstance(kind, Location)}

    def ordered(self, params: Params) -> Params:
        """The reference's choice among parameters that give the same distribution, such as sorted components."""
        return params

    def unidentified(self, held: Collection[str]) -> int:
        """The number of directions in which ℓ is flat, such as rotations of loadings. AIC need not count them."""
        return 0

    # 3. The data.

    structure: Structure = OPAQUE
    arguments: tuple[str, ...] = ("x",)  # The columns that a subject gets by position.
    keywords: tuple[str, ...] = ("fixed",)  # The keywords that a subject may also take.
    support: Support = REAL  # The support of the response, which is `y` if there is one and otherwise `x`.

    def read(self, columns: Mapping[str, Any], batch: bool = False) -> Data:
        """A user's arguments and keywords as a data set, or a `UsageError` that names what is wrong with them."""
        return read_columns(self, columns, batch)

    def effective(self, data: Data) -> Data:
        """One data set without what has no bearing on ℓ or on the shapes of the parameters."""
        return data.effective()

    def call_arguments(self, data: Data) -> dict[str, Any]:
        """What a subject gets by position. Counts and labels are whole numbers."""
        whole = ("groups", self.response.column) if self.support.discrete else ("groups",)
        return {name: getattr(data, name).astype("int64" if name in whole else "float64") for name in self.arguments}

    @cached_property
    def response(self) -> Response:
        return Response(self)

    @property
    def variables(self) -> Sequence[Variable]:
        """The parts of the data whose values may be altered. Any other values are left as they were simulated."""
        return (self.response,)

    def spread(self, data: Data) -> float:
        """A length typical of the response, never 0."""
        return typical_spread(data.response)

    def residuals(self, data: Data, params: Params) -> Array | None:
        """For dependent rows: the errors of one-step prediction, which the model makes independent standard normals."""
        return None

    # 4. Equivariance: changes of the response that only move the parameters.

    rotates = False  # Whether rotating a vector response only moves the parameters.

    @property
    def shifts(self) -> bool:
        """Whether adding a constant to the response only moves the parameters."""
        return any(kind.shifts for kind in self.parameters.values())

    @property
    def rescales(self) -> bool:
        """Whether changing the response's units only moves the parameters."""
        return any(kind.rescales for kind in self.parameters.values())

    def transform_params(self, params: Params, shift: Number, factor: Number) -> Params:
        """Some or all of the parameters, for the response `shift + factor * values`."""
        return {name: self.parameters[name].transform(value, shift, factor) for name, value in params.items()}

    # 5. The shape of ℓ: where its maximum exists, and where the usual theory holds.

    needs: str = "the data must vary"  # When the maximum exists. It follows "there is no maximum: ".
    region: str = ""  # The regular region in words, if ℓ is unbounded outside it.
    multimodal = False  # Whether ℓ can have a strict local maximum below the highest.
    kinks: tuple[str, ...] = ()  # The parameters in which ℓ is not smooth at the maximum.
    end_points: tuple[str, ...] = ()  # Those among them that bound the support. Their error falls as 1/N.
    always_on_edge: tuple[str, ...] = ()  # Parameters whose estimate is always on an edge, so it has no error.

    def why_no_maximum(self, data: Data, fixed: Params) -> str:
        """The reason that this data has no maximum, as exactly as the model can tell."""
        return self.needs

    def regular(self, data: Data, params: Params) -> Flags:
        """Whether each point may be shown as a better answer: it is in `region`, and not where ℓ is unbounded."""
        return np.True_

    def on_spike(self, data: Data, params: Params, held: Collection[str]) -> bool:
        """Whether ℓ is unbounded here, and only rounding makes the point a maximum. It may cost more than `regular`."""
        return False

    def unrestricted(self, data: Data, params: Params) -> bool:
        """Whether an answer leaves the regular points in a way that a right fitter may, as by not being stationary.

        It must then be a local maximum, and the witness that it is not one need not be regular either.
        """
        return False

    def on_boundary(self, params: Params) -> bool:
        """Whether a point is on an edge that no one parameter's domain shows, where errors have no usual theory."""
        return False

    @property
    def kinks_known(self) -> bool:
        """Whether `kinks` names every parameter in which ℓ has one."""
        return self.trusted

    def possible_kinks(self, held: Collection[str]) -> Collection[str]:
        """Parameters outside `kinks` to try at the data's values, if the search finds no smooth maximum."""
        return ()

    @property
    def unpenalised(self) -> Model:
        """The model whose `loglik` has no penalty taken from it."""
        return self

    def lasso_weights(self, data: Data, params: Params) -> Params:
        """The weights w of a lasso penalty, for each parameter that has one: ℓ + Σ w |entry| is smooth here."""
        return {}

    # 6. Finding the maximum. The general maximiser needs none of these, but each makes it quicker or surer.

    vectorised = True  # False if ℓ takes a batch of points one at a time, so that each evaluation is costly.

    def estimate(self, data: Data, fixed: Params) -> Params | None:
        """The maximum by a fast method of the model's own, with NaN or a value off the domain if there is none.

        None hands the data to the general maximiser, which searches from `starts`.
        """
        return None

    def estimate_near(self, data: Data, fixed: Params, hint: Params) -> Params | None:
        """The regular peak uphill from `hint`, where `estimate` is a costly search. None leaves the data to that."""
        return None

    def no_estimate(self, data: Data) -> Params:
        """What `estimate` returns for one data set that has no maximum."""
        return {name: np.full(shape or (), np.nan)[()] for name, shape in self.shapes(data).items()}

    def estimate_many(self, data: Data, fixed: Params) -> Params | None:
        """`estimate` for a batch of data sets at once. With None they are fitted one by one."""
        return None

    def nearest_peak(self, data: Data, start: Params, held: Collection[str]) -> Params | None:
        """The local maximum uphill from `start`, by a method of the model's own. None leaves it to the general one."""
        return None

    def starts(self, data: Data, fixed: Params) -> list[Params]:
        """Starting values for the general maximiser. The fixed parameters need not be in place."""
        rng = np.random.default_rng(0)
        return [self.draw_at(level, rng, data.dim) for level in (0.5, 0.2, 0.8)]

    def other_starts(self, data: Data, start: Params, fixed: Params) -> Iterable[Params]:
        """Further starting values for a wide search, near any other local maxima that a scan from `start` shows."""
        return ()

    def by_ends(self, held: Collection[str]) -> Any:
        """This model with the ends of its support as parameters, if that is easier to maximise. See `ByEnds`."""
        return None

    def by_gaps(self, data: Data, start: Params, held: Collection[str]) -> Any:
        """This model with the gaps between its support and the data as parameters, if that helps. See `ByGaps`."""
        return None

    def escapes(self, params: Params) -> bool:
        """Whether a search that has come to this point is on its way to a pole or a limit, and so can stop."""
        return False

    def overshoots(self, start: Params, points: Params) -> Flags:
        """Whether each point is too far from `start` for one step of a search, which could pass a peak unseen."""
        return np.False_

    def redundant(self, held: Collection[str]) -> Collection[str]:
        """Parameters that a search should hold too, because the others can do their work."""
        return ()

    single_precision = False  # Whether the density rounds its data to float32.

    @property
    def stable(self) -> bool:
        """Whether ℓ is known to be computed without losing digits. Otherwise its rounding error is measured."""
        return self.trusted

    # 7. Exact derivatives. Each is a function where the model has a formula, and otherwise differences are used.

    # These three are for complete data, and take (data, **params).
    score: Any = None  # ∂ℓ/∂parameter, by name.
    information: Any = None  # Fisher's information, in the kinds' local coordinates.
    standard_errors: Any = None  # Those of a maximum with nothing fixed, by name.
    canonical = False  # Whether observed and expected information agree at a maximum on complete data.
    # On any data: (data, params, units) -> the gradient and Hessian of ℓ, in the kinds' local coordinates.
    gradient_and_hessian: Any = None
    # (data, centre, point) -> what to add to some parameters when the others move from `centre` to `point`. With
    # nothing held, the local coordinates include this, so that parameters which are nearly collinear move together.
    carried_along: Any = None

    def aligned(self, params: Params, answer: Params) -> Params:
        """Among parameters that name the same distribution, those with the answer's labels or rotation."""
        return params

    def other_informations(self, data: Data, params: Params, free: Collection[str]) -> Iterator[tuple[str, Array]]:
        """Further matrices whose inverse is a usual covariance of the estimate, each with its name.

        They are in the local coordinates of the `free` parameters.
        """
        return iter(())

    # 8. The cases that a check draws.

    sizes: tuple[int, int] = (10, 500)  # The range of N in ordinary data.
    dims: tuple[int, int] = (1, 1)  # The range of the number of columns in ordinary data.
    max_dim = 1  # The most columns in the `shape` regime.
    size_limit: tuple[int, str] | None = None  # The largest N that is affordable by default, and why.
    few_sizes = False  # Whether ℓ is compiled afresh for each N, so that cases should share a few values of N.

    def fewest(self, dim: int) -> int:
        """The fewest observations on which this many columns often have a maximum."""
        return dim

    def condition(self, data: Data, params: Params) -> float:
        """The condition number of the problem, where a matrix makes it matter."""
        return 1.0

    @property
    def scenarios(self) -> Sequence[Scenario]:
        """The ways for data to be hard that are particular to this model."""
        return ()

    # 9. What can be checked, and how a failure is explained.

    trusted = True  # False for a user's own definition, which is checked before any subject is.
    unjudged: str | None = None  # Why no subject can be judged on this model, if that is so.
    pseudo: str | None = None  # Why standard errors and the statistical checks do not apply, if they do not.
    likelihood: str = "full"  # Or such as "conditional on 2 values". AIC ranks only models that agree in this.
    no_criteria: str | None = None  # Why a reported AIC or BIC is not checked, if it is not, as under REML.
    exact_constant = True  # False where ℓ is defined only up to a constant, so that a right `loglik` may differ.
    scipy: Counterpart | None = None  # The same distribution in scipy.stats.
    siblings: Mapping[str, str] = {}  # Models that are mistaken for this one, each with words for its convention.

    @property
    def built_from(self) -> Model:
        """The model whose definition is checked in place of this one's, such as the family of a regression."""
        return self

    def scipy_fit(self, data: Data) -> Params | None:
        """What scipy.stats finds on plain data, or None where it has no fit."""
        return self.scipy.fit(data.x) if self.scipy else None

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        """Mistakes that fitters of this model make, each with the answer that it gives where `best` is right."""
        return iter(())

    def remedies(self, data: Data, best: Params) -> Iterator[tuple[str, Data]]:
        """The same problem posed in easier ways, each with what it shows if a fitter then gets it right."""
        return iter(())
