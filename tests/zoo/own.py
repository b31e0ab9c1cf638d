"""Fitters for families of the user's own, and for scipy's."""

import numpy as np
from own_models import own
from scipy import stats

from zoo import right, wrong


@right(own("binomial"))
def share_of_ten(x):
    return {"p": x.mean(dtype=float) / 10}


@wrong(own("binomial"), cause="smoothed")
def smoothed_share_of_ten(x):
    return {"p": (x.sum() + 1) / (10 * len(x) + 2)}


@right(own("shifted_exponential"))
def least_and_excess(x):
    x = x.astype(float)
    return {"loc": x.min(), "scale": np.mean(x - x.min())}


@wrong(own("shifted_exponential"))
def shifted_exponential_by_moments(x):
    return {"loc": x.mean() - x.std(), "scale": x.std()}


@wrong(own("inflated_exponential"))
def zeros_counted_in_the_mean(x):
    return {"zeros": np.mean(x == 0), "scale": x.mean()}


@right("scipy.stats.gumbel_r", returns="loc,scale")
def scipys_gumbel(x):
    return stats.gumbel_r.fit(x.astype(float))


@wrong("scipy.stats.planck")
def planck_as_exponential(x):
    return {"lambda_": 1 / x.mean()}
