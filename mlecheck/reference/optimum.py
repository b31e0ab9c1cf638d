"""Where a climb ended."""

from typing import NamedTuple

from mlecheck.numerics.types import Params


class Optimum(NamedTuple):
    params: Params
    loglik: float
    strict: bool = False
