"""Right answers, in the containers that people's code returns them in."""

from collections import namedtuple
from dataclasses import make_dataclass
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from running import QUICK, result
from scipy import optimize

import mlecheck
from mlecheck.subjects.invoke import invoke


class Tensor:
    """As PyTorch's is while it tracks gradients."""

    requires_grad = True

    def __init__(self, value):
        self.tolist = lambda: value

    def __array__(self, *args, **kwargs):
        raise RuntimeError("Can't call numpy() on Tensor that requires grad")


def frame(x):
    table = pd.DataFrame(x).add_prefix("column ")
    return {"mean": table.mean(), "cov": table.cov(ddof=0)}


def series(x):
    errors = pd.Series({"sd": x.std() / np.sqrt(2 * len(x)), "mean": x.std() / np.sqrt(len(x))})
    return pd.Series({"mean": x.mean(), "sd": x.std(), "stderr": errors})


@pytest.mark.parametrize(
    ("fit", "family", "returns"),
    [
        (frame, "mvnormal", None),
        (series, "normal", None),
        (lambda x: pd.Series([x.mean(), x.std()]), "normal", "mean,sd"),
        (lambda x: pl.Series([x.mean(), x.std()]), "normal", "mean,sd"),
        (lambda x: {"mean": Tensor(x.mean()), "sd": Decimal(x.std())}, "normal", None),
        (lambda x: optimize.OptimizeResult(mean=x.mean(), sd=x.std(), nit=3), "normal", None),
        (lambda x: make_dataclass("Fit", ["sd", "mean"])(x.std(), x.mean()), "normal", None),
        (lambda x: {"mean": np.matrix(x).mean(0), "cov": np.matrix(np.cov(x.T, bias=True))}, "mvnormal", None),
        (lambda x: np.array(list(mlecheck.fit("gamma", x).params.values())), "gamma", "shape,scale"),
    ],
)
@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_right_answer_passes_in_any_container(fit, family, returns):
    report = mlecheck.check(fit, family, returns=returns, in_process=True, **QUICK | {"checks": "maximum,stderr"})
    report.assert_ok()
    assert result(report, "stderr").status == ("pass" if fit is series else "skip")


def test_a_changed_keyword_is_named_and_the_original_is_kept():
    def fit(x, weights, fixed):
        weights /= weights.sum()
        fixed.pop("mean")

    keywords = {"weights": np.ones(2), "fixed": {"mean": 0.0}}
    assert invoke(fit, {"x": np.zeros(2)}, keywords, ()).changed == ["weights", "fixed"]
    assert (keywords["weights"].tolist(), keywords["fixed"]) == ([1, 1], {"mean": 0.0})


@pytest.mark.parametrize("order", [("mean", "sd"), ("sd", "mean")])
@pytest.mark.parametrize(
    "make",
    [
        lambda values: SimpleNamespace(**values),
        lambda values: make_dataclass("Fit", values, slots=True, kw_only=True)(**values),
        lambda values: type("Fit", (), {name: property(lambda _, v=v: v) for name, v in values.items()})(),
        lambda values: namedtuple("Fit", values)(**values),
    ],
)
def test_attributes_keep_their_own_order_also_inside_an_answer(make, order):
    values = dict(zip(order, (1.0, 2.0), strict=True))
    found = invoke(lambda: make(values | {"stderr": make(values)}), {}, {}, frozenset([*order, "stderr"])).value
    assert (list(found)[:2], list(found["stderr"].items())) == (list(order), list(values.items()))


@pytest.mark.parametrize(("factor", "status"), [(1, "pass"), (2, "fail")])
def test_a_labelled_vcov_is_checked_by_its_renamed_labels(factor, status):
    def fit(x):
        vcov = pd.DataFrame(factor * np.diag([0.5, 1]) * x.var() / len(x), ["sd", "mu"], ["sd", "mu"])
        return {"mu": x.mean(), "sd": x.std(), "vcov": vcov, "stderr": {"var": 9}}

    report = mlecheck.check(fit, "normal", returns="mu=mean", in_process=True, **QUICK | {"checks": "stderr"})
    assert result(report, "stderr").status == status
    assert "'stderr.var' of its answers was ignored" in " ".join(str(report).split())


@pytest.mark.parametrize("make", [dict, SimpleNamespace, namedtuple("Fit", "mean stderr")])
def test_errors_keep_labels_that_are_not_ours_and_parameters_do_not(make):
    values = pd.Series({"sigma": 1.0, "mu": 2.0})
    found = invoke(lambda: make(mean=values, stderr=values), {}, {}, frozenset(["mean", "stderr"])).value
    assert (found["mean"].tolist(), found["stderr"]) == ([1, 2], {"sigma": 1, "mu": 2})
