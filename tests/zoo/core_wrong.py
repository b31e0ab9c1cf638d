"""Wrong fitters for the four core families, with one planted fault each."""

import math
import os

import numpy as np
from scipy import optimize

from zoo import wrong


def floats(x):
    return np.asarray(x, dtype=float)


def normal(x, **changes):
    x = floats(x)
    return {"mean": x.mean(), "sd": x.std()} | changes


def mvnormal(x, **changes):
    x = floats(x)
    return {"mean": x.mean(axis=0), "cov": np.atleast_2d(np.cov(x.T, bias=True))} | changes


def errors(x):
    sd = floats(x).std()
    return {"mean": sd / math.sqrt(len(x)), "sd": sd / math.sqrt(2 * len(x))}


def height(x):
    return -len(x) / 2 * (math.log(2 * math.pi * floats(x).var()) + 1)


# Formulas


@wrong("normal", cause="N-1")
def unbiased_variance(x):
    return normal(x, sd=floats(x).std(ddof=1))


@wrong("normal", "small-n", cause="N+1")
def least_squares_variance(x):
    return normal(x, sd=floats(x).std(ddof=-1))


@wrong("normal")
def median_for_mean(x):
    return normal(x, mean=np.median(floats(x)))


@wrong("normal")
def mean_absolute_deviation(x):
    x = floats(x)
    return normal(x, sd=np.abs(x - x.mean()).mean() * math.sqrt(math.pi / 2))


@wrong("normal")
def variance_about_zero(x):
    return normal(x, sd=math.sqrt(np.mean(floats(x) ** 2)))


@wrong("normal")
def sd_one_percent_high(x):
    return normal(x, sd=1.01 * floats(x).std())


@wrong("normal", cause="does not depend on the data")
def starting_values(x):
    return {"mean": 0.0, "sd": 1.0}


@wrong("bernoulli", cause="pseudo-count of 1")
def laplace_smoothing(x):
    return {"p": (np.count_nonzero(x) + 1) / (len(x) + 2)}


@wrong("bernoulli", cause="pseudo-count of 0.5")
def jeffreys_smoothing(x):
    return {"p": (np.count_nonzero(x) + 0.5) / (len(x) + 1)}


@wrong("mvnormal", cause="N-1")
def np_cov(x):
    return mvnormal(x, cov=np.cov(floats(x), rowvar=False))


@wrong("mvnormal")
def diagonal_covariance(x):
    return mvnormal(x, cov=np.diag(floats(x).var(axis=0)))


@wrong("mvnormal")
def correlation_for_covariance(x):
    return mvnormal(x, cov=np.corrcoef(floats(x).T))


@wrong("mvnormal_zero_mean")
def centres_zero_mean_data(x):
    return {"cov": np.cov(floats(x).T, bias=True)}


@wrong("mvnormal_zero_mean")
def elementwise_inverse(x):
    return {"precision": np.diag(1 / np.mean(floats(x) ** 2, axis=0))}


# Conventions


@wrong("normal", cause="sd holds the variance")
def variance_as_sd(x):
    return normal(x, sd=floats(x).var())


@wrong("normal", cause="var holds the standard deviation")
def sd_as_variance(x):
    return {"mean": floats(x).mean(), "var": floats(x).std()}


@wrong("normal", cause="swapped")
def swapped_names(x):
    return {"mean": floats(x).std(), "sd": floats(x).mean()}


@wrong("normal", cause="absolute value")
def absolute_mean(x):
    return normal(x, mean=abs(floats(x).mean()))


@wrong("bernoulli", cause="complement")
def probability_of_tails(x):
    return {"p": 1 - np.count_nonzero(x) / len(x)}


@wrong("mvnormal", cause="cov holds the precision")
def precision_as_covariance(x):
    return mvnormal(x, cov=np.linalg.inv(mvnormal(x)["cov"]))


@wrong("mvnormal_zero_mean", cause="precision holds the covariance")
def covariance_as_precision(x):
    return {"precision": floats(x).T @ floats(x) / len(x)}


@wrong("mvnormal", check="answers")
def cholesky_factor_as_covariance(x):
    return mvnormal(x, cov=np.linalg.cholesky(mvnormal(x)["cov"]))


@wrong("mvnormal", check="answers")
def variables_in_rows(x):
    return mvnormal(x, cov=np.cov(floats(x[:40]), bias=True))


# Units


@wrong("normal", "units", cause="ridge of 1e-06")
def ridge_on_variance(x):
    return normal(x, sd=math.sqrt(floats(x).var() + 1e-6))


@wrong("normal", "units", cause="floor of 1e-08")
def floor_on_sd(x):
    return normal(x, sd=max(floats(x).std(), 1e-8))


@wrong("normal", "ties", cause="stuck at a bound of 1e-09")
def runs_to_its_lower_bound(x):
    return normal(x, sd=1e-9) if len(np.unique(x)) < len(x) / 5 else normal(x)


@wrong("normal", "units", cause="ceiling of 1e+06")
def ceiling_on_sd(x):
    return normal(x, sd=min(floats(x).std(), 1e6))


@wrong("normal", "units", cause="rescaling")
def mean_rounded_to_six_places(x):
    return normal(x, mean=round(floats(x).mean(), 6))


@wrong("normal", "units", cause="rescaling")
def absolute_stopping_rule(x):
    x = floats(x)
    found = optimize.minimize_scalar(
        lambda m: np.mean((x - m) ** 2) ** 2, bounds=(x.min(), x.max()), method="bounded", options={"xatol": 1e-5}
    )
    return normal(x, mean=found.x if np.ptp(x) < 1e-3 else x.mean())


@wrong("mvnormal", "units", cause="ridge of 1e-06")
def ridge_on_covariance(x):
    return mvnormal(x, cov=mvnormal(x)["cov"] + 1e-6 * np.eye(x.shape[1]))


# Offsets and precision


@wrong("normal", "offset", cause="centring")
def one_pass_variance(x):
    x = floats(x)
    return normal(x, sd=math.sqrt(abs(np.mean(x * x) - x.mean() ** 2)) or x.std())


@wrong("mvnormal", "offset", check="answers", cause="centring")
def one_pass_covariance(x):
    x = floats(x)
    return mvnormal(x, cov=x.T @ x / len(x) - np.outer(x.mean(axis=0), x.mean(axis=0)))


@wrong("normal", "offset", cause="single precision")
def casts_to_float32(x):
    return {"mean": x.astype(np.float32).mean(), "sd": np.float32(floats(x).std())}


@wrong("normal", "offset", cause="centring")
def mean_to_eight_digits(x):
    return normal(x, mean=float(f"{floats(x).mean():.8g}"))


@wrong("mvnormal_zero_mean", "shape")
def clips_small_eigenvalues(x):
    values, axes = np.linalg.eigh(floats(x).T @ floats(x) / len(x))
    return {"precision": axes / np.maximum(values, 1e-6 * values[-1]) @ axes.T}


@wrong("mvnormal", "shape")
def shrinks_in_high_dimensions(x):
    cov = mvnormal(x)["cov"]
    return mvnormal(x, cov=0.9 * cov + 0.1 * np.diag(np.diag(cov)) if len(cov) > 12 else cov)


# Boundaries


@wrong("bernoulli", "boundary", cause="0.001")
def clips_p_from_below(x):
    return {"p": max(np.count_nonzero(x) / len(x), 1e-3)}


@wrong("bernoulli", "boundary", check="answers")
def log_odds_of_all_heads(x):
    heads = int(np.count_nonzero(x))
    return {"p": 1 / (1 + (len(x) - heads) / heads)}


@wrong("bernoulli", "boundary")
def counts_by_unique(x):
    return {"p": np.unique(x, return_counts=True)[1][-1] / len(x)}


@wrong("bernoulli")
def p_to_two_places(x):
    return {"p": round(np.count_nonzero(x) / len(x), 2)}


@wrong("normal", "small-n", check="answers", alone=True)
def needs_a_third_point(x):
    return normal(x) if x[2] == x[2] else None


# Types


@wrong("normal", "dtypes", cause="integer overflow")
def squares_in_the_data_type(x):
    if x.dtype.kind == "f":
        return normal(x)
    return normal(x, sd=math.sqrt(abs(np.mean(x * x) - x.mean() ** 2)))


@wrong("normal", "dtypes", cause="unconverted")
def mean_in_the_data_type(x):
    return normal(x, mean=np.array(floats(x).mean(), dtype=x.dtype if x.dtype.kind in "iu" else float))


@wrong("normal", "dtypes", cause="single precision")
def one_pass_in_float32(x):
    single = x.dtype == np.float32
    return normal(x, sd=math.sqrt(abs(np.mean(x * x) - x.mean() ** 2)) or 1.0) if single else normal(x)


@wrong("bernoulli", "dtypes", check="answers")
def subtracts_booleans(x):
    return {"p": abs(floats(x - x[:1]).mean() + x[0]) if x.dtype != bool else x.take(len(x))}


# Dropped data


@wrong("normal", cause="last value")
def off_by_one(x):
    return normal(x[:-1]) if len(x) > 2 else normal(x)


@wrong("normal", cause="first value")
def skips_a_header(x):
    return normal(x[1:]) if len(x) > 2 else normal(x)


@wrong("normal", "ties", cause="counted once")
def unique_values(x):
    return normal(np.unique(x))


@wrong("normal", "ties", cause="zeros")
def zeros_as_missing(x):
    return normal(x[x != 0])


@wrong("normal", "outliers")
def trims_beyond_six_sd(x):
    x = floats(x)
    return normal(x[np.abs(x - x.mean()) <= 6 * x.std()])


@wrong("normal", "large-n", cause="first 4096")
def first_chunk_only(x):
    return normal(x[:4096])


@wrong("normal", "large-n")
def averages_unequal_chunks(x):
    return normal(x, mean=np.mean([floats(x[start : start + 1000]).mean() for start in range(0, len(x), 1000)]))


@wrong("normal", "outliers")
def fast_path_for_sorted_data(x):
    x = floats(x)
    return normal(x, mean=x[len(x) // 2]) if len(x) > 9 and (np.diff(x) >= 0).all() else normal(x)


@wrong("normal", check="equivariance", alone=True)
def merges_a_repeated_batch(x):
    x, half = floats(x), len(x) // 2
    twice = half > 9 and np.array_equal(x[:half], x[half:])
    return normal(x, sd=x.std() * math.sqrt(2)) if twice else normal(x)


# State


@wrong("normal", check="purity", alone=True)
def sorts_in_place(x):
    x.sort()
    return normal(x)


@wrong("normal", check="purity")
def centres_in_place(x):
    answer = normal(x)
    x -= x.dtype.type(answer["mean"])
    return answer


@wrong("normal", check="purity", cause="state", isolated=True)
def cache_by_length(x, cache={}):  # noqa: B006
    return cache.setdefault(len(x), normal(x))


@wrong("normal", check="purity", cause="state", isolated=True)
def never_resets(x, seen=[]):  # noqa: B006
    seen[:] = [*seen[-1:], floats(x)]
    return normal(np.concatenate(seen))


@wrong("normal", "ties", check="answers", isolated=True)
def exits_on_ties(x):
    return os._exit(3) if len(np.unique(x)) < len(x) / 2 else normal(x)


# Keywords


@wrong("normal", "weights", cause="`weights` is ignored")
def ignores_weights(x, weights=None):
    return normal(x)


@wrong("normal", "weights")
def weights_only_the_mean(x, weights=None):
    return normal(x, mean=np.average(floats(x), weights=weights))


@wrong("bernoulli", "weights")
def divides_weighted_sum_by_n(x, weights=None):
    return {"p": min(1.0, np.mean(floats(x) * (1 if weights is None else weights)))}


@wrong("bernoulli", "weights", cause="rounded down")
def weights_as_repeats(x, weights=None):
    return {"p": floats(x if weights is None else np.repeat(x, weights.astype(int))).mean()}


@wrong("normal", "censored", cause="`censored` is ignored")
def ignores_censoring(x, censored=None):
    return normal(x)


@wrong("normal", "censored", cause="dropped")
def drops_censored_values(x, censored=None):
    return normal(x if censored is None else x[~censored])


@wrong("normal", "window", cause="`window` is ignored")
def ignores_truncation(x, window=None):
    return normal(x)


@wrong("normal", "upper", cause="midpoint")
def interval_midpoints(x, upper=None):
    return normal(x if upper is None else np.ma.masked_invalid([x, upper]).mean(axis=0).compressed())


@wrong("normal", "fixed", check="fixed", cause="`fixed` is ignored", alone=True)
def ignores_fixed(x, fixed=None):
    return normal(x)


@wrong("normal", "fixed", cause="`fixed` is ignored while")
def overwrites_fixed(x, fixed=None):
    return normal(x) | (fixed or {})


@wrong("normal", "fixed", check="fixed", cause="fixed at 0")
def fixed_zero_is_falsy(x, fixed=None):
    x, fixed = floats(x), fixed or {}
    mean = fixed.get("mean") or x.mean()
    return {"mean": mean, "sd": fixed.get("sd") or math.sqrt(np.mean((x - mean) ** 2))}


# Reported values


@wrong("normal", check="aic", alone=True)
def aic_with_its_penalty_subtracted(x):
    return normal(x, aic=-4 - 2 * height(x))


@wrong("normal", check="bic", alone=True)
def bic_in_base_10(x):
    return normal(x, bic=2 * math.log10(len(x)) - 2 * height(x))


@wrong("normal", check="loglik", alone=True)
def negated_loglik(x):
    return normal(x, loglik=-height(x))


@wrong("normal", check="loglik")
def loglik_without_its_constant(x):
    return normal(x, loglik=height(x) + len(x) / 2 * math.log(2 * math.pi))


@wrong("normal", check="stderr", alone=True)
def stderr_of_sd_too_large(x):
    return normal(x, stderr=errors(x) | {"sd": errors(x)["mean"]})


@wrong("normal", check="coverage")
def stderr_divided_by_n(x):
    return normal(x, stderr={name: error / math.sqrt(len(x)) for name, error in errors(x).items()})


@wrong("normal", check="stderr")
def nan_stderr(x):
    return normal(x, stderr=errors(x) | {"sd": math.nan})


@wrong("normal", check="stderr")
def information_as_vcov(x):
    return normal(x, vcov=np.diag([error**-2 for error in errors(x).values()]))


# Statistics


@wrong("normal", check="consistency")
def first_hundred_values(x):
    return normal(x[:100])


@wrong("normal", check="efficiency")
def every_fourth_value(x):
    return normal(x[::4] if len(x) > 20 else x)
