"""The pytest door, used as the README shows."""

import numpy as np

import mlecheck


def weighted_normal(x, weights=None, fixed=None):
    x, fixed = np.asarray(x, dtype=float), fixed or {}
    count = len(x) if weights is None else weights.sum()
    mean = fixed.get("mean", np.average(x, weights=weights))
    sd = fixed.get("sd", np.sqrt(np.average((x - mean) ** 2, weights=weights)))
    return {"mean": mean, "sd": sd, "stderr": {"mean": sd / np.sqrt(count)} if not fixed else {}}


def biased_covariance(x):
    x = np.asarray(x, dtype=float)
    return {"mean": x.mean(axis=0), "cov": np.cov(x, rowvar=False, bias=True)}


test_normal = mlecheck.suite(weighted_normal, "normal")
test_mvnormal = mlecheck.suite(biased_covariance, "mvnormal")
test_bernoulli = mlecheck.suite(lambda x: np.count_nonzero(x) / len(x), "bernoulli", returns="p", name="share of heads")
