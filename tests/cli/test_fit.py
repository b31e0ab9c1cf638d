import csv
import io
import json

import numpy as np
import pytest
from click.testing import CliRunner
from running import cli

from mlecheck.cli import main

LIVES = [("6.5", "0"), ("7.25", "1"), ("10", "0"), ("13.125", "0"), ("16.5", "1"), ("1200.75", "0")]


def piped(text, *arguments):
    return CliRunner().invoke(main, ["fit", *arguments], input=text, catch_exceptions=False)


def saved(delimiter=",", mark=".", end="\n", header=("hours", "lost"), before="", gap=False, encoding="utf-8"):
    rows = [[cell.replace(".", mark) for cell in row] for row in LIVES]
    rows = [*rows[:2], [], ["", ""], *rows[2:], []] if gap else rows
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter, lineterminator=end).writerows([header] * bool(header) + rows)
    return (before + stream.getvalue()).encode(encoding)


@pytest.mark.parametrize(
    "way",
    [
        {"delimiter": "\t"},
        {"delimiter": ";"},
        {"delimiter": ";", "mark": ","},
        {"delimiter": "\t", "mark": ","},
        {"mark": ","},
        {"encoding": "utf-8-sig"},
        {"encoding": "utf-16"},
        {"end": "\r\n"},
        {"header": None},
        {"before": "Pump lives, 2024\n\n"},
        {"gap": True},
        {"header": ("  HOURS ", " Lost")},
        {"delimiter": ";", "mark": ",", "end": "\r\n", "before": "Pumps;\r\n", "gap": True, "encoding": "utf-8-sig"},
    ],
    ids=str,
)
@pytest.mark.parametrize("form", [[], ["--json"]], ids=["text", "json"])
def test_every_way_of_saving_a_table_gives_the_output_of_the_clean_one(way, form):
    def output(content, value, flag):
        done = piped(content, "--family", "exponential", "--column", value, "--censored", flag, *form)
        assert done.exit_code == 0, done.output
        return done.stdout

    clean = output(saved(), "hours", "lost")
    assert "313.531" in clean  # The total time, 1254.125, over 4 failures.
    assert output(saved(**way), *(("hours", "lost") if way.get("header", True) else "12")) == clean


def test_the_published_data_sets_are_fitted_as_expected(shared):
    expected = json.loads((shared / "data" / "expected.json").read_text())
    entries = [entry for entry in expected if entry["params"]]
    assert len(entries) > 30
    for entry in entries:
        columns = entry.get("predictors") or entry.get("columns") or [entry["column"]]
        flags = {"--response": entry.get("response"), "--censored": entry.get("censored_column")}
        arguments = [word for flag, name in flags.items() if name for word in (flag, name)]
        table = shared / "data" / entry["file"]
        done = cli("fit", table, "--family", entry["family"], "--columns", ",".join(columns), *arguments, "--json")
        fit = json.loads(done.stdout)
        assert fit["loglik"] == pytest.approx(entry["loglik"], abs=1e-5), entry["file"]
        for name, value in entry["params"].items():
            assert np.allclose(fit["params"][name], value, rtol=1e-5, atol=1e-9), (entry["file"], name)


def test_the_censored_weibull_fit_of_the_leukaemia_trial_is_printed_in_full(shared):
    # R's survreg gives 1 / scale = 1.3537, exp(intercept) = 33.765 and a log-likelihood of -41.6587.
    done = cli("fit", shared / "data/leukaemia_6mp.csv", "--family", "weibull", "--censored", "censored")
    assert "taken from 'weeks'" in done.stderr
    assert done.stdout.splitlines() == [
        "21 rows, 12 censored.",
        "",
        "weibull",
        "          estimate   std. error   95% Wald interval",
        "  shape   1.35373    0.3769       0.6151 to 2.092",
        "  scale   33.7652    9.23         15.67 to 51.86",
        "  log-likelihood -41.6587, AIC 87.3174",
    ]


def test_a_frequency_table_gives_the_poisson_formulas():
    done = piped(
        "k,n\n0,109\n1,65\n2,22\n3,3\n4,1\n", "--family", "poisson", "--weights", "n", "--level", "0.9", "--json"
    )
    fit, error = json.loads(done.stdout), (0.61 / 200) ** 0.5
    assert (fit["params"]["rate"], fit["stderr"]["rate"]) == pytest.approx((0.61, error))
    assert fit["intervals"]["rate"] == pytest.approx([0.61 - 1.644854 * error, 0.61 + 1.644854 * error])
    assert fit["aic"] == pytest.approx(2 - 2 * fit["loglik"])


@pytest.mark.parametrize(
    ("text", "arguments", "scale"),
    [
        ("t,died\n1,yes\n2,no\n3,yes\n", "--observed died", 3),
        ("t,end\n1,1\n2,inf\n3,3\n", "--upper end", 3),
        ("3\n4\n8\n", "--window 2 inf", 3),
        ("3\n4\n8\n", "--fixed scale=7", 7),
        ("t\n1\nNA\n3\n", "--missing NA", 2),
    ],
)
def test_each_option_reaches_the_likelihood(text, arguments, scale):
    done = piped(text, "--family", "exponential", *arguments.split(), "--json")
    assert json.loads(done.stdout)["params"]["scale"] == pytest.approx(scale)


def test_families_are_ranked_and_one_that_cannot_fit_is_named(shared, tmp_path):
    page, record = tmp_path / "fit.html", tmp_path / "fit.json"
    families = "lognormal,beta,weibull,gamma"
    done = cli("fit", shared / "data/groundbeef.csv", "--family", families, "--html", page, "--json", record)
    assert "Not fitted: line 2: serving is 30.0, but beta data" in done.stdout
    assert [fit["family"] for fit in json.loads(record.read_text())["fits"]] == ["gamma", "weibull", "lognormal"]
    assert page.read_text("utf-8").count("<figure>") == 6


def test_a_coefficient_is_labelled_with_its_column():
    done = piped("y,dose\n1,0\n3,1\n4,2\n8,3\n", "--family", "linear", "--response", "y")
    assert [line.split()[:3] for line in done.stdout.splitlines() if "coef" in line] == [
        ["coef[0]", "intercept", "0.7"],
        ["coef[1]", "dose", "2.2"],
    ]


def test_empty_cells_are_counted_in_the_output():
    done = piped("id,x\n1,2\n2,\n3,4\n4,\n", "--family", "normal", "--column", "x")
    assert done.stdout.startswith("2 rows.\nLeft out: the rows with 2 empty cells in x.")


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        ("x\n1\n2\n", "gama", "Did you mean 'gamma'"),
        ("Title\n\nx\n1\n\n-2\n", "gamma", "line 6: x is -2.0, but gamma data are numbers above 0"),
        ("x\n1\n2\nabc\n", "gamma", "line 4, x: 'abc' is not a number"),
        ("x\x1b[2J\n1\n-2\n", "gamma", r"x\x1b[2J is -2.0"),
        ("x\n1\n1\n", "normal", "no maximum"),
        ("a,b\n1,2\n3,4\n", "normal", "Choose it with --column, from 'a', 'b'"),
        ("a,b\n1,2\n3,4\n", "logit", "name its --response"),
        ("a,b\n1,2\n3,4\n", "normal --column a --weights a", "Name each column once"),
        ("a,b\n1,0\n3,2\n", "weibull --observed b", "line 3: b is 2.0"),
        ("a,b\n1,2\n3,\n4,6\n", "weibull --upper b", "could be a missing value or an open end"),
        ("1\n2\n", "poisson,normal", "Do not mix discrete families"),
        ("1\n2\n", "normal --html none/fit.html", "does not exist"),
        ("1\n2\n", "normal --html none/fit --json none/../none/fit", "cannot both be written"),
        ("1\n2\n", "normal --level 95", "such as 0.95"),
        ("", "normal", "no rows of data"),
    ],
)
def test_bad_input_is_exit_2_with_its_cause(text, arguments, cause):
    done = piped(text, "--family", *arguments.split())
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr


@pytest.mark.parametrize("arguments", [["--json", "t.csv"], ["t.csv", "--html", "t.csv"]])
def test_the_table_is_never_written_over(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("1\n2\n")
    assert piped("3\n4\n", "--family", "normal", *arguments).exit_code == 2
    assert (tmp_path / "t.csv").read_text() == "1\n2\n"
