"""Link functions, each of which maps a parameter's range onto the whole line."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special


class Link(NamedTuple):
    """`inverse` takes a linear predictor to a parameter between `low` and `high`. It also runs in high precision."""

    name: str
    function: Callable[[Any], Any]
    inverse: Callable[[Any], Any]
    low: float = -math.inf
    high: float = math.inf


IDENTITY = Link("identity", np.positive, np.positive)
LOG = Link("log", np.log, np.exp, 0.0)
LOGIT = Link("logit", special.logit, special.expit, 0.0, 1.0)
PROBIT = Link("probit", special.ndtri, special.ndtr, 0.0, 1.0)
CLOGLOG = Link("cloglog", lambda p: np.log(-np.log1p(-p)), lambda eta: -np.expm1(-np.exp(eta)), 0.0, 1.0)

LINKS = {link.name: link for link in (IDENTITY, LOG, LOGIT, PROBIT, CLOGLOG)}
