"""The problem that a user's `fixed` and `penalty` pose."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mlecheck.core.data import Data
from mlecheck.core.inputs import read_fixed
from mlecheck.core.model import Model
from mlecheck.numerics.types import Params
lazy from mlecheck.models.partly_fixed import PartlyFixed, read_entries
lazy from mlecheck.models.penalised import Penalised, Penalty


def pose(
    model: Model, data: Data, fixed: Mapping[str, Any] | None, penalty: Penalty | None = None
) -> tuple[Model, Params]:
    """The model to maximise, and the parameters that are fixed as a whole. Single entries are the model's to hold."""
    if fixed is None and penalty is None:
        return model, {}
    partly = {}
    if isinstance(fixed, Mapping):
        fixed = dict(fixed)
        for name in [name for name in model.parameters if isinstance(fixed.get(name), Mapping)]:
            entries = read_entries(model, data, name, fixed.pop(name))
            if not np.isnan(entries).any():
                fixed[name] = entries
            elif not np.isnan(entries).all():
                partly[name] = entries
    held = read_fixed(model, data, fixed)
    if penalty is not None:
        model = Penalised(model, penalty)
    return PartlyFixed(model, partly) if partly else model, held
