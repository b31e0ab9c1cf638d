"""Other people's names for a family's parameters."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlecheck.numerics.types import Params


@dataclass(frozen=True)
class Parametrisation:
    """`theirs` may stand in an answer in place of `ours`. Both functions take and give values in order."""

    ours: tuple[str, ...]
    theirs: tuple[str, ...]
    to_theirs: Callable[..., Any]
    to_ours: Callable[..., Any]

    def write(self, params: Params) -> Params:
        return _swap(params, self.ours, self.theirs, self.to_theirs)

    def read(self, params: Params) -> Params:
        return _swap(params, self.theirs, self.ours, self.to_ours)


RATE = Parametrisation(("scale",), ("rate",), lambda scale: np.divide(1.0, scale), lambda rate: np.divide(1.0, rate))


def _swap(params: Params, old: tuple[str, ...], new: tuple[str, ...], convert: Callable[..., Any]) -> Params:
    values = convert(*(params[name] for name in old))
    swapped = dict(zip(old, zip(new, values if len(new) > 1 else [values], strict=True), strict=True))
    return dict(swapped.get(name, (name, value)) for name, value in params.items())
