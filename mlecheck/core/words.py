"""Parameters as messages show them."""

import numpy as np

from mlecheck.numerics.types import Params


def described(params: Params) -> str:
    """Such as "rate = 0.5, coef = [1. 2.]". A long array is abridged."""
    with np.printoptions(precision=4, threshold=6, edgeitems=2):
        shown = {name: str(value) if np.ndim(value) else f"{value:.4g}" for name, value in params.items()}
    return ", ".join(f"{name} = {' '.join(text.split())}" for name, text in shown.items())
