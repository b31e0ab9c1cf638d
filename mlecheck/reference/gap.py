"""The tolerance on a gap, and the proof that a gap is real."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mlecheck.core.coordinates import Coordinates
from mlecheck.core.data import Data
from mlecheck.core.model import Model
from mlecheck.numerics.precise import DIGITS, Precise
from mlecheck.numerics.types import Array, Params

MOST_PRECISE = 30_000  # Numbers in a data set that are worth 50 digits for a witness.
DEFAULT_TOLERANCE = 0.01
ONE_STANDARD_ERROR = 0.5  # As a gap, in nats.
WARNING_SHARE = 0.1  # A gap above this share of the tolerance warns.
_WIDE_STEP = 0.03
_FEW_TERMS = 10


def tolerance(data: Data, base: float = DEFAULT_TOLERANCE) -> float:
    """The largest gap that passes: 0.01 + 2·10⁻⁶ N nats by default, and in proportion for another `base`.

    It grows no further than one standard error. A user who asks for more than that gets what they asked for.
    """
    return min(base * (1 + 2e-4 * max(data.n, float(data.count))), max(base, ONE_STANDARD_ERROR))


class Proof(NamedTuple):
    """ℓ at two points, how far the second is certainly above the first, and how that was shown."""

    returned: float
    better: float
    gap: float
    method: str


def _precise_loglik(model: Model, data: Data, params: Params) -> Precise:
    columns = {name: Precise(column) for name, column in data.columns().items() if name not in ("censored", "groups")}
    precise = replace(data, **columns)
    values = model.terms(precise, {name: Precise(value) for name, value in params.items()})
    return Precise(model.total(precise, values))


def _quantisation_error(model: Model, data: Data, params: Params) -> float:
    """The error in a typical term of a formula such as log(1 + tiny), which is flat between its jumps.

    Tiny changes never reach a jump. A sixth difference over wide steps does, and leaves little else.
    """
    coordinates, quantisation = Coordinates(model, data, params, model.kinks), 0.0  # A kink is not rounding.
    for axis in _WIDE_STEP * np.eye(coordinates.size):
        down, centre, up = model.terms(data, coordinates.at(np.outer([-1, 0, 1], axis)))
        gradient, curvature = np.median(np.abs([(up - down) / 2, up + down - 2 * centre]), axis=1)
        shorter = np.fmax(np.fmax(gradient, np.sqrt(curvature)) / _WIDE_STEP, 1.0)
        reach = 3 if len(centre) > _FEW_TERMS else 8  # A few terms give too few differences for a quantile.
        values = model.terms(data, coordinates.at(np.outer(np.arange(-reach, reach + 1), axis / shorter)))
        # A quantile, since a kink or an end of the support disturbs the few terms beside it.
        noise = np.nan_to_num(np.abs(np.diff(values, 6, axis=0)), nan=0.0, posinf=0.0)
        quantisation = max(quantisation, float(np.quantile(noise, 0.7)))
    return quantisation


def _in_single_precision(model: Model, data: Data, params: Params) -> bool:
    """Whether the terms are all float32 numbers, even at parameters with too many digits for that to be chance."""
    values = model.terms(data, {name: value * (1 - 1e-5 / 3) + 1e-9 for name, value in params.items()})
    return np.array_equal(values, values.astype(np.float32), equal_nan=True)


def _rounding_bound(model: Model, data: Data, params: Params, values: Array) -> float:
    """A generous bound on the rounding error of ℓ: its terms' size, and how they respond to tiny changes."""
    if not np.isfinite(values).all():
        return 0.0
    single = not model.stable and _in_single_precision(model, data, params)
    epsilon, share = (2.0**-23, 1e-6) if single else (2.0**-52, 1e-13)
    sensitivity = 0.0
    for name, value in params.items():
        perturbed = [model.terms(data, params | {name: value * (1 + ulps * epsilon)}) for ulps in (-8, 8)]
        noise = np.nan_to_num(np.abs(perturbed[0] + perturbed[1] - 2 * values), nan=0.0, posinf=0.0)
        sensitivity = max(sensitivity, float(model.total(data, noise)))
    quantisation = 0.0 if model.stable else _quantisation_error(model, data, params)
    return 10 * sensitivity + float(model.total(data, quantisation + share * np.abs(values)))


def prove(model: Model, data: Data, returned: Params, better: Params, most: float = np.inf) -> Proof:
    """Confirm a gap at 50 digits.

    Where the density cannot run so, or the data holds more than `most` numbers, the gap is the one in
    float64, less a bound on its rounding error.
    """
    low, high = (model.terms(data, params) for params in (returned, better))
    low_sum, high_sum = (float(np.fmax(model.total(data, values), -np.inf)) for values in (low, high))
    distinct = model.structure.merged(data)  # High precision pays for each observation.
    if distinct.x.size <= most:
        try:
            first, second = (_precise_loglik(model, distinct, params) for params in (returned, better))
            proof = Proof(first.rounded(), second.rounded(), (second - first).rounded(), f"at {DIGITS} digits")
        except Exception:  # A user's density can refuse the high-precision type with any error.
            pass
        else:
            # An end point that misses a value by less than float64 can see is not held against the answer.
            if np.isfinite(proof.better) and (np.isfinite(proof.returned) or proof.returned == low_sum):
                return proof
    bound = _rounding_bound(model, data, returned, low) + _rounding_bound(model, data, better, high)
    return Proof(low_sum, high_sum, high_sum - low_sum - bound, "against a bound on rounding error")
