import numpy as np
import pytest

from mlecheck.errors import UsageError
from mlecheck.tables.layout import Dialect
from mlecheck.tables.table import Table

# Their total is 64.5, their mean 12.9 and their standard deviation 2.80.
ROWS = "A,12.5\nB,15.25\nC,9.75\nD,16.25\nE,10.75\n"


def read(content):
    table = Table(content.encode(), ["x"], Dialect())
    return table.read([table.find("x")])


@pytest.mark.parametrize("heading", ["x", '"x"'], ids=["fast", "careful"])
@pytest.mark.parametrize(
    ("rows", "line"),
    [
        (ROWS + "Mean,12.9\nSD,2.80\n", 7),
        (ROWS + "SD,2.80\n", 7),
        (ROWS + "Count,5\n", 7),
        (ROWS + "n,5\n", 7),
        (ROWS + "Max:,16.25\n", 7),
        (ROWS + "Std. Dev.,3\n", 7),
        (ROWS + "Total of all sites,64.5\n", 7),
        (ROWS + ",64.5\n", 7),
        (ROWS + ",12.9\n", 7),
        (ROWS + "Gesamt,64.5\n", 7),
        (ROWS + "Anzahl,5\nSumme,64.5\n", 8),
        ("Insgesamt,64.5\n" + ROWS, 2),
        (ROWS + "Subtotal,64.5\n" + ROWS, 7),
        (ROWS + "Mean,12.9\nF,1\nG,2\nMean,1.5\n", 7),
        (ROWS + "Nord,64.5\nF,1.5\nG,2.25\nSüd,3.75\n", 10),
        (ROWS + "Nord,64.5\nF,1.5\nG,2.25\nSüd,3.75\nAlle,68.25\n", 11),
        (ROWS * 400 + "SD,2.51\n", 2002),
    ],
    ids=lambda value: repr(value)[-30:],
)
def test_a_summary_is_refused_by_its_line(heading, rows, line):
    with pytest.raises(UsageError, match=f"line {line} is a summary"):
        read(f"site,{heading}\n{rows}")


def test_a_total_below_a_single_column_is_refused():
    with pytest.raises(UsageError, match=r"line 6 is a summary.*total"):
        read("x\n12\n15\n9\n14\n50\n")


def test_a_total_that_may_be_a_coincidence_is_fitted_with_a_note():
    columns = read("x\n1\n2\n3\n6\n")
    assert len(columns.values) == 4
    assert "line 5 holds the total" in columns.notes[0]


@pytest.mark.parametrize(
    "rows",
    [
        "ND,3.5\nSC,7.25\nSD,4.5\nTN,6.5\n",
        "Ann,3.5\nMax,2.5\nMin,7.25\nZoe,6.5\n",
        "good,3.5\naverage,2.5\npoor,7.25\ngood,1.5\naverage,6.5\n",
        "Total cholesterol,3.5\nTotal cholesterol,2.5\nTotal cholesterol,7.25\n",
    ],
)
def test_a_label_that_only_looks_like_a_summary_is_data(rows):
    assert len(read("label,x\n" + rows).values) == rows.count("\n")


def test_ordinary_data_is_seldom_taken_for_a_summary():
    rng, refused = np.random.default_rng(0), 0
    for _ in range(150):
        n = rng.integers(4, 40)
        for x in (
            rng.poisson(2, n),
            rng.normal(0, 3, n).round(1),
            rng.lognormal(2, 1, n).round(),
            rng.integers(2, size=n),
        ):
            try:
                read("x\n" + "\n".join(map(str, x)))
            except UsageError:
                refused += 1
    assert refused <= 1


def test_a_frequency_that_happens_to_equal_the_rest_is_data():
    table = Table(b"k,n\n0,50\n1,30\n2,12\n3,6\n4,2\n", ["k", "n"], Dialect())
    assert len(table.read([0, 1]).values) == 5
