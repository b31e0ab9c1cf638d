"""What regimes need of a model that has a design matrix."""

from typing import Protocol

from numpy.random import Generator

from mlecheck.core.data import Data
from mlecheck.numerics.types import Number, Params


class Design(Protocol):
    coefficients: tuple[str, ...]  # The parameters that multiply x.

    def respond(self, rng: Generator, design: Data, params: Params) -> Data:
        """`design` with a simulated response."""

    def add_to_predictor(self, params: Params, name: str, constant: Number) -> Params:
        """The parameters, with a constant added to the predictor x · params[name]."""
