"""A right fitter and a wrong one.

mlecheck check examples/normal.py:fit --family normal
mlecheck check examples/normal.py:unbiased --family normal
"""

import numpy as np


def fit(x):
    x = np.asarray(x, dtype=float)
    return {"mean": x.mean(), "sd": x.std()}


def unbiased(x):
    """Divides by N-1, as R's sd() and pandas' std() do. That is not the maximum of the likelihood."""
    x = np.asarray(x, dtype=float)
    return {"mean": x.mean(), "sd": x.std(ddof=1)}
