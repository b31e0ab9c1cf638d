import json
import math
import subprocess
import sys

import numpy as np
import pytest
from scipy import special, stats

import mlecheck
from mlecheck import Location, Scale, UsageError, define_model

QUICK = {"regimes": "ordinary", "effort": "quick", "checks": "maximum"}
NORMAL = {"mean": Location(), "sd": Scale()}
X = np.array([0.3, -1.2, 2.5, 0.9, 1.4, -0.1])

GROUPS = """
import numpy as np
import mlecheck

def simulate(rng, n, means):
    group = np.arange(n) % 3
    return {"group": group, "y": rng.normal(means[group], 0.5), "sd": 0.5}

def loglik(data, means):
    return -((data["y"] - means[data["group"]]) / data["sd"]) ** 2 / 2

model = mlecheck.define_model("groups", {"means": mlecheck.Location(size=3)}, loglik, simulate, structure="rows")

def right(data):
    return {"means": np.bincount(data["group"], data["y"]) / np.bincount(data["group"])}

def wrong(data):
    return {"means": np.bincount(data["group"], data["y"]) / (np.bincount(data["group"]) + 1)}

if __name__ == "__main__":
    import json, sys
    for line in sys.stdin:
        data = {key: np.array(value) for key, value in json.loads(line)["data"].items()}
        print(json.dumps({"means": globals()[sys.argv[1]](data)["means"].tolist()}), flush=True)
"""


def draw(rng, n, mean, sd):
    return rng.normal(mean, sd, n)


def summed(x, mean, sd):
    return -len(x) * np.log(sd) - np.sum((x - mean) ** 2) / (2 * sd**2)


def looped(x, mean, sd):
    return sum(-math.log(sd) - ((value - mean) / sd) ** 2 / 2 for value in x)


def guarded(x, mean, sd):
    if sd < 0.05:
        return -np.inf
    return -np.log(sd) - ((x - mean) / sd) ** 2 / 2


def mutating(x, mean, sd):
    x -= mean
    return summed(x, 0, sd)


def by_scipy(x, mean, sd):
    return stats.norm.logpdf(x, mean, sd)


def by_scipy_summed(x, mean, sd):
    return stats.norm.logpdf(x, mean, sd).sum()


WAYS = [summed, looped, guarded, mutating, by_scipy, by_scipy_summed]


@pytest.fixture
def groups(tmp_path, monkeypatch):
    (tmp_path / "groups.py").write_text(GROUPS)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("loglik", WAYS)
def test_every_way_of_writing_a_likelihood_has_the_textbook_maximum(loglik):
    x = X.copy()
    fit = mlecheck.fit(define_model("normal", NORMAL, loglik, draw), x)
    assert fit.params == pytest.approx({"mean": X.mean(), "sd": X.std()}, rel=1e-4)
    assert fit.stderr["mean"] == pytest.approx(X.std() / 6**0.5, rel=1e-3)
    assert (x == X).all()


@pytest.mark.parametrize("loglik", WAYS)
@pytest.mark.parametrize("shape", [(6,), (1,), (2, 3)])
def test_a_batch_gives_what_each_point_gives_alone(loglik, shape, quiet):
    model = define_model("normal", NORMAL, loglik, draw)
    sds = np.geomspace(0.01, 3, math.prod(shape))
    values = model.loglik(model.read({"x": X}), {"mean": 0.5, "sd": sds.reshape(shape)})
    assert values.shape == shape
    assert values.ravel() == pytest.approx([np.sum(loglik(X.copy(), 0.5, sd)) for sd in sds])


def test_code_that_would_mix_the_points_of_a_batch_gets_them_singly(quiet):
    def loglik(counts, slope):
        shares = np.exp(np.asarray(slope) * np.arange(4))
        return counts * np.log(shares / shares.sum())

    model = define_model("bins", {"slope": Location()}, loglik, lambda rng, n, slope: rng.multinomial(n, [0.25] * 4))
    counts, slopes = np.array([3, 1, 4, 1]), np.array([0.1, 0.2, 0.3, 0.4])
    expected = [counts @ special.log_softmax(slope * np.arange(4)) for slope in slopes]
    assert model.loglik(model.read({"x": counts}), {"slope": slopes}) == pytest.approx(expected)


@pytest.mark.parametrize(("loglik", "method"), [(summed, "at 50 digits"), (looped, "against a bound")])
def test_a_gap_is_confirmed_as_the_likelihood_allows(loglik, method):
    verdict = mlecheck.verify(define_model("normal", NORMAL, loglik, draw), X, {"mean": X.mean() + 1, "sd": X.std()})
    assert not verdict.ok
    assert verdict.gap == pytest.approx(len(X) / (2 * X.var()), rel=1e-4)
    assert verdict.confirmed.startswith(method)


def test_matrices_and_simplexes_are_estimated():
    def loglik(data, cov, p):
        return stats.multivariate_normal.logpdf(data["x"], cov=cov).sum() + data["counts"] @ np.log(p)

    def simulate(rng, n, cov, p):
        return {"x": rng.multivariate_normal([0, 0], cov, n), "counts": rng.multinomial(n, p)}

    model = define_model("both", {"cov": mlecheck.PositiveDefinite(2), "p": mlecheck.Simplex(3)}, loglik, simulate)
    x = X.reshape(3, 2)
    params = mlecheck.fit(model, {"x": x, "counts": [1, 2, 5]}).params
    assert params["cov"] == pytest.approx(x.T @ x / 3, abs=1e-3)
    assert params["p"] == pytest.approx([1 / 8, 2 / 8, 5 / 8], abs=1e-4)


def test_an_end_point_and_a_kink_are_found():
    def uniform(x, top):
        return np.where(x <= top, -np.log(top), -np.inf)

    def laplace(x, mean, sd):
        return -np.log(sd) - abs(x - mean) / sd

    bounded = define_model("uniform", {"top": Scale()}, uniform, lambda rng, n, top: rng.uniform(0, top, n))
    kinked = define_model("laplace", NORMAL, laplace, lambda rng, n, mean, sd: rng.laplace(mean, sd, n))
    assert (bounded.end_points, kinked.end_points, kinked.kinks) == (("top",), (), ("mean",))
    assert define_model("normal", NORMAL, summed, draw).kinks == ()
    assert mlecheck.fit(bounded, abs(X)).params["top"] == pytest.approx(2.5, rel=1e-5)
    assert mlecheck.fit(kinked, X[:5]).params["mean"] == pytest.approx(0.9, abs=1e-4)


def test_dear_likelihoods_get_less_data_and_the_report_says_so(seed):
    def pairwise(x, mean, sd):
        return summed(x, mean, sd) + 0 * np.subtract.outer(x, x).sum()

    limits = [define_model("normal", NORMAL, loglik, draw).size_limit for loglik in (summed, looped, pairwise)]
    assert [limit and limit[0] for limit in limits] == [None, 2000, 400]
    sizes = []

    def fit(x):
        sizes.append(len(x))
        return x.mean(), x.std()

    options = QUICK | {"regimes": "large-n", "returns": "mean,sd", "in_process": True}
    report = mlecheck.check(fit, define_model("normal", NORMAL, looped, draw), seed=seed, **options)
    assert report.ok
    assert max(sizes) == 2000
    assert "N above 2,000" in str(report)


def test_opaque_data_is_shrunk_by_simulating_less(seed):
    model = define_model("normal", NORMAL, mutating, draw)
    report = mlecheck.check(
        lambda x: {"mean": x.mean() + x.std(), "sd": x.std()}, model, seed=seed, in_process=True, **QUICK
    )
    (failure,) = [result.failure for result in report.record.results if result.status == "fail"]
    assert len(failure.data) < 10
    assert failure.better["mean"] == pytest.approx(np.mean(failure.data), abs=1e-3)


@pytest.mark.usefixtures("groups")
def test_a_failure_is_shown_stored_reproduced_and_replayed(seed, tmp_path):
    report = mlecheck.check("groups.py:wrong", "groups.py:model", seed=seed, json="r.json", html="r.html", **QUICK)
    assert "data['group'] = [" in str(report)
    assert "data[&#39;group&#39;] = [" in (tmp_path / "r.html").read_text()
    results = json.loads((tmp_path / "r.json").read_text())["results"]
    (failure,) = [result["failure"] for result in results if result["status"] == "fail"]
    assert len(failure["data"]["group"]) == len(failure["data"]["y"]) == 3
    assert {type(label) for label in failure["data"]["group"]} == {int}
    shown = subprocess.run([sys.executable, "-c", failure["reproducer"]], capture_output=True, text=True, check=True)
    assert "means" in shown.stdout
    assert mlecheck.replay("r.json", "groups.py:wrong", family="groups.py:model", in_process=True).record.failed
    assert mlecheck.replay("r.json", "groups.py:right", family="groups.py:model", in_process=True).ok


@pytest.mark.usefixtures("groups")
def test_a_command_gets_the_data_as_a_json_key(seed):
    report = mlecheck.check(
        command=[sys.executable, "groups.py", "wrong"], family="groups.py:model", seed=seed, **QUICK
    )
    (failure,) = [result.failure for result in report.record.results if result.status == "fail"]
    assert failure.gap > 0.01
    shown = subprocess.run([sys.executable, "-c", failure.reproducer], capture_output=True, text=True, check=True)
    assert json.loads(shown.stdout)["means"] == pytest.approx(failure.returned["means"])


@pytest.mark.usefixtures("groups")
def test_other_processes_can_run_the_tasks(seed):
    options = QUICK | {"regimes": "ordinary,small-n"}
    assert mlecheck.check("groups.py:right", "groups.py:model", seed=seed, jobs=2, **options).ok


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ({"y": X}, "lacks 'group'"),
        (X, "must be a dict"),
        ({"group": [0, 1], "y": X, "sd": 1}, "same length"),
        ({"group": [0, 1, 7], "y": X[:3], "sd": 1}, "IndexError"),
        ({"group": [0, 1, 2], "y": [1, np.nan, 2], "sd": 1}, "missing values"),
        ({"group": [0, 1, 2], "y": X[:3], "sd": [1, 2]}, "one number"),
        ({"group": ["a"], "y": [1], "sd": 1}, "real numbers"),
        ({"group": [], "y": [], "sd": 1}, "empty"),
    ],
)
def test_data_unlike_the_simulators_is_refused(data, cause):
    exec(GROUPS, names := {"__name__": "groups"})
    with pytest.raises(UsageError, match=cause):
        mlecheck.fit(names["model"], data)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"loglik": lambda data, mean: 0}, r"loglik is called as loglik\(data, mean, sd\)"),
        ({"simulate": lambda n, mean, sd: 0}, r"simulate is called as simulate\(rng, n, mean, sd\)"),
        ({"parameters": {"mean": Location, "sd": Scale()}}, "kind of mean"),
        ({"parameters": {"mean": mlecheck.Simplex(), "sd": Scale()}}, "needs its size"),
        ({"structure": "row"}, "rows"),
    ],
)
def test_bad_arguments_are_named(change, cause):
    with pytest.raises(UsageError, match=cause):
        define_model("normal", **{"parameters": NORMAL, "loglik": summed, "simulate": draw} | change)


def test_a_compiled_loglik_need_not_state_its_signature():
    class Compiled:
        """`inspect.signature` refuses it, as it does a function of pybind11's."""

        @property
        def __signature__(self):
            raise ValueError("no signature found for builtin")

        def __call__(self, data, mean):
            return -((data - mean) ** 2) / 2

    model = mlecheck.define_model(
        "compiled", {"mean": mlecheck.Location()}, Compiled(), lambda rng, n, mean: rng.normal(mean, 1, n)
    )
    assert mlecheck.fit(model, [1.0, 2.0, 6.0]).params["mean"] == pytest.approx(3)
