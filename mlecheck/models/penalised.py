"""Any model with a penalty taken from its log-likelihood, as in ridge regression, the lasso or a posterior mode."""

import inspect
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.random import Generator

from mlecheck.core.batches import broadcast_batch
from mlecheck.core.data import Data
from mlecheck.core.kinds.interval import Interval
from mlecheck.core.model import Model
from mlecheck.core.structures import Exchangeable, Rows, Structure
from mlecheck.errors import UsageError
from mlecheck.models.wrapped import Wrapped
from mlecheck.numerics.precise import Precise
from mlecheck.numerics.types import Array, Params

type Penalty = Callable[..., Any]

_STEP = 1e-5  # Either side of 0, to measure a kink there.


class _UnrepeatedRows(Rows):
    """Independent rows whose estimate changes if they are repeated, since that weakens the penalty."""

    def rearrangements(self, data: Data, rng: Generator) -> list[Callable[[], Data]]:
        return Exchangeable.rearrangements(self, data, rng)


def _arguments(penalty: Penalty, model: Model) -> list[str]:
    """The names that the penalty is called with: the parameters that it takes, and `n` if it names that."""
    try:
        signature = inspect.signature(penalty)
        takes_all = any(one.kind is one.VAR_KEYWORD for one in signature.parameters.values())
        names = [name for name in model.parameters if takes_all or name in signature.parameters]
        if "n" in signature.parameters and "n" not in names:
            names.append("n")
        signature.bind(**dict.fromkeys(names))
    except (TypeError, ValueError) as error:
        offered = ", ".join([*model.parameters, "n"])
        raise UsageError(f"the penalty must be a function of some of {offered}, by name: {error}") from None
    return names


class Penalised(Wrapped):
    """The objective is ℓ - penalty, and `loglik` gives that."""

    pseudo = "it rests on the theory of the likelihood without a penalty"
    needs = "ℓ less the penalty must not keep rising, as it can in a parameter that the penalty leaves free"
    multimodal = True  # A penalty need not be convex.
    score = None

    def __init__(self, inner: Model, penalty: Penalty) -> None:
        super().__init__(inner)
        self.penalty, self._arguments = penalty, _arguments(penalty, inner)
        self._penalised = [name for name in inner.parameters if name in self._arguments]

    @property
    def unpenalised(self) -> Model:
        return self.inner.unpenalised

    @cached_property
    def kinks(self) -> tuple[str, ...]:  # type: ignore[override]
        """The penalty may have a kink in any parameter that it takes."""
        return tuple(dict.fromkeys([*self.inner.kinks, *self._penalised]))

    @property
    def structure(self) -> Structure:  # type: ignore[override]
        return _UnrepeatedRows() if isinstance(self.inner.structure, Rows) else self.inner.structure

    def _call(self, arguments: Params, undefined: tuple[type[Exception], ...] = (ArithmeticError, ValueError)) -> float:
        """The penalty at one point. Plain code raises one of the `undefined` errors at absurd parameters."""
        try:
            value = self.penalty(**arguments)
        except undefined:
            return np.nan
        except Exception as error:
            raise UsageError(f"penalty({', '.join(arguments)}) raised {error!r}") from error
        try:
            return float(value)
        except TypeError, ValueError:
            raise UsageError(f"the penalty must return one number, not {value!r}") from None

    def _given(self, data: Data, params: Params) -> Params:
        """The penalty's arguments. N is the total weight, so merging tied rows leaves it alone."""
        return {name: params.get(name, data.count) for name in self._arguments}

    def penalty_at(self, data: Data, params: Params) -> Any:
        """The penalty at each point of a batch."""
        given = self._given(data, params)
        if any(isinstance(value, Precise) for value in given.values()):
            return self.penalty(**given)
        batch, views = broadcast_batch(given, self.parameters)
        whole = {name: view.copy() for name, view in views.items()}  # A penalty may write to its arguments.
        values = [self._call({name: value[at] for name, value in whole.items()}) for at in np.ndindex(batch)]
        return np.reshape(values, batch)

    def loglik(self, data: Data, params: Params) -> Array:
        return np.fmax(self.inner.loglik(data, params) - self.penalty_at(data, params), -np.inf)

    def terms(self, data: Data, params: Params) -> Array:
        """The inner model's terms, which share the penalty equally."""
        terms = self.inner.terms(data, params)
        share = self.penalty_at(data, params) / self.total(data, np.ones(terms.shape[-1]))
        return terms - (share if isinstance(share, Precise) else np.asarray(share)[..., None])

    def lasso_weights(self, data: Data, params: Params) -> Params:
        """Half the jump in the penalty's derivative as each entry passes through 0."""
        weights = {}
        for name in self._penalised:
            kind, value = self.parameters[name], params[name]
            if not (isinstance(kind, Interval) and (kind.low, kind.high) == (-np.inf, np.inf)):
                continue
            entries = np.eye(np.size(value), dtype=bool).reshape(-1, *np.shape(value))
            tried = np.array([np.where(entries, _STEP * times, value) for times in (-2, -1, 0, 1, 2)])
            values = self.penalty_at(data, params | {name: tried})
            # This fourth difference is 0 for a cubic, and 4 w times the step for w |entry|.
            jumps = np.array([-1, 4, -6, 4, -1]) @ values
            if (kinked := jumps > 1e-13 * np.abs(values).max(axis=0)).any():
                weights[name] = np.where(kinked, jumps / (4 * _STEP), 0.0).reshape(np.shape(value))
        return weights

    def starts(self, data: Data, fixed: Params) -> list[Params]:
        starts = super().starts(data, fixed)
        # At ordinary parameters, any error is a fault in the penalty.
        for start in list(filter(self.contains, starts))[-1:]:
            self._call({name: np.copy(value)[()] for name, value in self._given(data, start).items()}, undefined=())
        return starts

    def mistakes(self, data: Data, best: Params, answer: Params) -> Iterator[tuple[str, Params]]:
        if (found := self.inner.estimate(data, {})) is not None and self.contains(found):
            yield "the penalty is ignored: this is the maximum of the likelihood alone.", found
