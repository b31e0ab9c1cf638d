import json

import numpy as np
import pytest
from click.testing import CliRunner

from mlecheck.cli import main

# The groups' means are 2 for north, 6 for south and 11 for west.
SITES = "y,site\n5,south\n1,north\n7,south\n3,north\n10,west\n12,west\n"


def run(text, *arguments, command="fit"):
    return CliRunner().invoke(main, [command, "--family", *arguments], input=text, catch_exceptions=False)


def fitted(text, *arguments):
    done = run(text, *arguments, "--json")
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("options", "columns", "coef"),
    [
        ([], ["intercept", "site=south", "site=west"], [2, 4, 9]),
        (["--factor", "site=west"], ["intercept", "site=north", "site=south"], [11, -9, -5]),
        (["--no-intercept"], ["site=north", "site=south", "site=west"], [2, 6, 11]),
    ],
)
def test_a_text_predictor_becomes_dummies(options, columns, coef):
    fit = fitted(SITES, "linear", "--response", "y", "--predictors", "site", *options)
    assert (fit["columns"], fit["params"]["coef"]) == (columns, pytest.approx(coef))


def test_the_baseline_is_stated_and_a_level_that_was_left_out_gets_no_dummy():
    done = run(SITES + ",east\n", "linear", "--response", "y", "--predictors", "site")
    assert "The baseline of site is north." in done.stdout
    assert "east" not in done.stdout


def test_numbers_are_labels_on_request_and_sort_as_numbers():
    fit = fitted("y,dose\n1,10\n3,10\n5,9\n7,9\n", "linear", "--response", "y", "--factor", "dose")
    assert (fit["baselines"], fit["params"]["coef"]) == ({"dose": "9"}, pytest.approx([6, -4]))


def test_text_classes_get_stated_codes():
    done = run("fate\nlived\ndied\nlived\nlived\n", "logit", "--response", "fate")
    assert "Classes: 0 is died, 1 is lived." in done.stdout
    assert f"{np.log(3):.5f}" in done.stdout
    fit = fitted("eyes\nblue\nbrown\nbrown\ngreen\n", "categorical")
    assert (fit["classes"], fit["params"]["p"]) == (["blue", "brown", "green"], [0.25, 0.5, 0.25])


@pytest.mark.parametrize("option", ["--observed", "--censored"])
def test_a_status_of_1_and_2_is_read_as_r_reads_it(option):
    assert fitted("t,status\n1,2\n2,1\n3,2\n", "exponential", option, "status")["params"] == {"scale": pytest.approx(3)}


def test_the_times_of_entry_are_a_column():
    assert fitted("t,from\n3,1\n9,5\n", "exponential", "--entry", "from")["params"]["scale"] == pytest.approx(3)


def test_an_offset_is_a_column():
    fit = fitted(f"k,log_years\n3,0\n9,{np.log(2)}\n", "poisson_regression", "--response", "k", "--offset", "log_years")
    assert fit["params"]["coef"] == pytest.approx([np.log(4)])


@pytest.mark.parametrize("names", ["dose, mg,age", '"dose, mg",age'])
def test_a_name_may_hold_a_comma(names):
    fit = fitted(
        'y,"dose, mg",age\n1,0,5\n3,1,3\n4,2,8\n8,3,1\n9,4,4\n', "linear", "--response", "y", "--predictors", names
    )
    assert fit["columns"] == ["intercept", "dose, mg", "age"]


def test_wide_fits_are_printed_with_their_errors():
    x = np.random.default_rng(0).normal(size=(200, 62))
    fit = fitted("\n".join(",".join(map(str, row)) for row in x), "mvnormal")
    assert fit["stderr"]["mean"] == pytest.approx(x.std(axis=0) / 200**0.5)
    assert len(fitted("\n".join(str(k % 2002) for k in range(4004)), "categorical")["stderr"]["p"]) == 2002


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        ("y,a\n1,2.5\n2,high\n4,3\n", "linear --response y --predictors a", "line 3, a: 'high' is not a number"),
        ("y,a\n1,$2\n2,$3\n4,$2\n", "linear --response y --predictors a", "'$2' is neither a number nor plainly a"),
        ("y,a\n1,p\n2,n/a\n4,p\n", "linear --response y --predictors a", "line 3, a: 'n/a'"),
        ("y,a\n1,Male\n2,male\n4,Male\n", "linear --response y --predictors a", "has both 'Male' and 'male'"),
        ("y,a\n1,caf\xe9\n2,cafe\u0301.\n4,caf\xe9\n", "linear --response y --predictors a", "Write them alike"),
        ("y,a\n1,p\n2,q\n4,r\n", "linear --response y --predictors a", "a different label in every row"),
        (SITES, "linear --response y --factor site=east", "unknown label in 'site': 'east'"),
        (SITES, "linear --response site --predictors y", "'south' is not a number"),
        ("y,a,b\n0,1,0\n1,2,0\n0,3,0\n1,1,0\n1,4,1\n1,2,1\n", "logit --response y", "'b'"),
        ("t,lost\n1,\n2,1\n3,\n", "exponential --censored lost", "may stand for the other"),
        ("id,cost\n1,$5\n2,$7\n3,$4\n4,$9\n", "normal", "Choose it with --column, from 'id', 'cost'"),
        ("x,g\n1,a\n2,b\n", "normal --groups g", "does not take `groups`"),
    ],
)
def test_what_would_be_a_wrong_fit_is_refused(text, arguments, cause):
    done = run(text, *arguments.split())
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr


def test_a_page_states_the_file_the_weights_and_the_window(tmp_path):
    (tmp_path / "sizes.csv").write_text("x,n\n3,2\n4,1\n8,4\n")
    page = tmp_path / "fit.html"
    run("", "exponential", str(tmp_path / "sizes.csv"), "--weights", "n", "--window", "2", "inf", "--html", str(page))
    text = page.read_text("utf-8")
    assert "Read from sizes.csv, with weights from n." in text
    assert "a total weight of 7" in text
    assert "Only values from 2 to inf could be seen" in text
    assert str(tmp_path) not in text


@pytest.mark.parametrize(("sd", "word", "figures"), [("0.816", "PASS", 2), ("1", "FAIL", 4), ("-1", "FAIL", 2)])
def test_a_verdict_has_a_page(tmp_path, sd, word, figures):
    page = tmp_path / "verdict.html"
    run("x\n0\n1\n2\n", "normal", "--params", f"mean=1,sd={sd}", "--html", str(page), command="verify")
    assert word in page.read_text("utf-8")
    assert page.read_text("utf-8").count("<figure>") == figures


def test_a_matrix_is_typed_as_rows():
    done = run(
        "a,b\n1,1\n-1,-1\n1,0\n-1,0\n", "mvnormal", "--params", "mean=[0,0],cov=[[1,0.5],[0.5,0.5]]", command="verify"
    )
    assert done.exit_code == 0


def test_an_ordinal_model_is_told_the_order_of_its_classes():
    text = "grade,a\n" + "low,1\nmid,1\nhigh,1\nhigh,1\n" + "low,0\nmid,0\nhigh,0\nhigh,0\n"
    assert "every class in order" in run(text, "ordered_logit", "--response", "grade").stderr
    fit = fitted(text, "ordered_logit,multinomial_logit", "--response", "grade", "--factor", "grade=low,mid,high")
    assert (fit["family"], fit["columns"]) == ("ordered_logit", ["a"])
    assert fit["params"]["cuts"] == pytest.approx([-np.log(3), 0], abs=1e-6)


@pytest.mark.parametrize(
    ("families", "cause"),
    [("cox,linear", "AIC cannot rank"), ("normal,normal_mixture(2,3)", "'normal_mixture(2,3)' has the wrong number")],
)
def test_families_are_parted_outside_brackets_and_ranked_only_if_comparable(families, cause):
    assert cause in run("t,a\n1,0\n2,1\n3,0\n", families, "--response", "t").stderr


def test_one_entry_is_fixed():
    arguments = ["linear", "--response", "y", "--predictors", "site", "--fixed", "coef[1]=0"]
    assert fitted(SITES, *arguments)["params"]["coef"] == pytest.approx([4, 0, 7])
    assert "0.0 fixed" in " ".join(run(SITES, *arguments).stdout.split())


def test_a_penalty_is_read_from_a_file(tmp_path):
    (tmp_path / "prior.py").write_text("def f(rate):\n    return 2 * rate\n")
    arguments = ["poisson", "--penalty", f"{tmp_path}/prior.py:f"]
    fit = fitted("k\n3\n5\n", *arguments)
    assert (fit["params"]["rate"], fit["penalty"]) == pytest.approx((2, 4))
    assert fit["loglik"] == pytest.approx(8 * np.log(2) - 4 - np.log(6 * 120))
    for rate, code in (("2", 0), ("4", 1)):
        assert run("k\n3\n5\n", *arguments, "--params", f"rate={rate}", command="verify").exit_code == code


@pytest.mark.parametrize(
    ("more", "code"),
    [
        (["mean=1,sd=0.816,loglik=-3.649,aic=11.30,bic=9.494"], 0),
        (["mean=1,sd=0.816,loglik=-4.649"], 1),
        (["mean=1,sd=0.816,aic=15.3"], 1),
        (["mean=1,sd=0.816", "--stderr", "mean=0.471,sd=0.333"], 0),
        (["mean=1,sd=0.816", "--stderr", "mean=2.00,sd=0.333"], 1),
    ],
)
def test_what_else_a_fit_reports_is_verified(more, code):
    assert run("x\n0\n1\n2\n", "normal", "--params", *more, command="verify").exit_code == code


OWN = """
import numpy as np
import mlecheck

def counts(rng, n, rate):
    hours = rng.uniform(1, 2, n)
    return {"hours": hours, "events": rng.poisson(2.0 * rate * hours), "area": 2.0}

def loglik(data, rate):
    return data["events"] * np.log(rate) - data["area"] * rate * data["hours"]

exposed = mlecheck.define_model("exposed", parameters={"rate": mlecheck.Scale()}, loglik=loglik, simulate=counts)
walk = mlecheck.define_model(
    "walk",
    parameters={"sd": mlecheck.Scale()},
    loglik=lambda data, sd: -np.log(sd) - np.diff(data) ** 2 / (2 * sd**2),
    simulate=lambda rng, n, sd: rng.normal(0, sd, n).cumsum(),
    structure="series",
)
"""


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    return tmp_path / "own.py"


def test_the_arrays_of_ones_own_model_are_the_columns_of_their_names(own):
    text, page = "Events,t\n3,1\n9,2\n4,5\n", own.with_suffix(".html")
    arguments = [f"{own}:exposed", "--column", "hours=t", "--constants", "area=4", "--html", str(page)]
    assert fitted(text, *arguments)["params"]["rate"] == pytest.approx(0.5)
    assert page.read_text("utf-8").count("<figure>") == 2
    assert run(text, *arguments, "--params", "rate=0.5", command="verify").exit_code == 0
    assert run(text, *arguments, "--params", "rate=2", command="verify").exit_code == 1
    assert "--constants area=VALUE" in run(text, *arguments[:3]).stderr


@pytest.mark.parametrize("hole", ["", "NA"])
def test_a_series_loses_no_row_from_its_middle(own, hole):
    assert fitted(f"x\n{hole}\n0\n2\n0\n{hole}\n", f"{own}:walk")["params"]["sd"] == pytest.approx(2)
    assert "line 4 lacks a value" in run(f"x\n0\n2\n{hole}\n0\n2\n", f"{own}:walk").stderr


def test_groups_are_named_by_text_and_drawn_as_groups(tmp_path):
    # Balanced groups: the variance within is 2, and that of the means, 122/9, is the group's plus 2/2.
    page = tmp_path / "fit.html"
    fit = fitted(SITES, "linear_mixed", "--response", "y", "--groups", "site", "--html", str(page))
    assert (fit["n_groups"], fit["params"]["sd"]) == (3, pytest.approx(2**0.5))
    assert fit["params"]["group_cov"] == [[pytest.approx(122 / 9 - 1)]]
    assert "group by group" in page.read_text("utf-8")
    assert (
        "AIC cannot rank" in run(SITES, "linear_mixed,linear_mixed(reml)", "--response", "y", "--groups", "site").stderr
    )


@pytest.mark.parametrize(
    ("options", "columns"),
    [("--z day", ["intercept", "day"]), ("--z one,day", ["one", "day"]), ("--z day --no-z-intercept", ["day"])],
)
def test_random_slopes_come_with_one_intercept(options, columns):
    rng = np.random.default_rng(0)
    rows = [f"{rng.normal(group * (1 + day))},{day},1,g{group}" for group in range(6) for day in range(5)]
    arguments = f"linear_mixed --response y --predictors day --groups g {options}".split()
    fit = fitted("\n".join(["y,day,one,g", *rows]), *arguments)
    assert (fit["z_columns"], fit["axes"]["group_cov"]) == (columns, [columns, columns])
