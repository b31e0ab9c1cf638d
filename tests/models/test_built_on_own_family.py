"""A regression and a mixture on a user's family, and finding a user's model again."""

import importlib

import numpy as np
import pytest

import mlecheck
from mlecheck.models.registry import get_model


def maxwell(constant):
    return mlecheck.define_family(
        "maxwell",
        {"a": mlecheck.Scale()},
        lambda x, a: constant + 2 * np.log(x) - 3 * np.log(a) - (x / a) ** 2 / 2,
        lambda rng, n, a: a * np.sqrt(rng.chisquare(3, n)),
    )


def test_a_mixture_of_a_users_family_is_verified():
    model, x = mlecheck.mixture(maxwell(np.log(2 / np.pi) / 2), 2), np.array([1, 2, 3, 4, 1000, 2000, 3000, 4000.0])
    apart = {"proportions": [0.5, 0.5], "a": [2.5**0.5, 1000 * 2.5**0.5]}  # a² is a third of the mean square.
    assert mlecheck.verify(model, x, apart).ok
    assert not mlecheck.verify(model, x, apart | {"proportions": [0.8, 0.2]}).ok


def test_a_regression_names_the_missing_constant_of_its_family():
    model = mlecheck.regression(maxwell(0.0), "a", "log")
    with pytest.raises(mlecheck.UsageError, match=r"integrates to 1\.25"):
        mlecheck.verify(model, np.ones((3, 1)), {"coef": [0.0]}, y=[1.0, 2.0, 3.0])


@pytest.mark.parametrize("family", ["poisson", "scipy.stats.gumbel_r"])
def test_the_name_that_a_record_stores_finds_the_model_again(family):
    models = [mlecheck.mixture(family, 3), *([mlecheck.regression(family)] if "." in family else [])]
    assert [list(get_model(model.name).parameters) for model in models] == [list(model.parameters) for model in models]


WAITS = """
import numpy as np, mlecheck
def define():  # Its name is also that of a family in the catalogue.
    kinds, draw = {"m": mlecheck.Scale()}, lambda rng, n, m: rng.exponential(m, n)
    return mlecheck.define_model("gamma", kinds, lambda x, m: -np.log(m) - x / m, draw, structure="rows")
model = define()
def fit(x):
    return {"m": 2 * x.mean()}
"""


def test_a_record_finds_a_users_model_again_or_asks_for_it(tmp_path, monkeypatch):
    (tmp_path / "my_waits.py").write_text(WAITS, encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    mine = importlib.import_module("my_waits")
    quick = {"regimes": "small-n", "checks": "maximum", "effort": "quick", "in_process": True, "seed": 0}
    mlecheck.check(mine.fit, mine.model, json="named.json", **quick)
    assert "not conform" in str(mlecheck.replay("named.json", in_process=True))
    mlecheck.check(mine.fit, mine.define(), json="unnamed.json", **quick)
    with pytest.raises(mlecheck.UsageError, match="Give it again"):
        mlecheck.replay("unnamed.json", in_process=True)
