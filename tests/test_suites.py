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
    errors = {"mean": x.std(axis=0) / np.sqrt(len(x))}
    return {"mean": x.mean(axis=0), "cov": np.cov(x, rowvar=False, bias=True), "stderr": errors}


def share_of_heads(x):
    p = np.count_nonzero(x) / len(x)
    return p, np.sqrt(p * (1 - p) / len(x))


test_normal = mlecheck.suite(weighted_normal, "normal")
test_mvnormal = mlecheck.suite(biased_covariance, "mvnormal")
test_bernoulli = mlecheck.suite(share_of_heads, "bernoulli", returns="p,stderr")
