import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlecheck.errors import UsageError
from mlecheck.tables.layout import Dialect
from mlecheck.tables.table import Table, read_whole


def read(content, *keys, **dialect):
    table = Table(content.encode() if isinstance(content, str) else content, keys, Dialect(**dialect))
    return table.read([table.find(key) for key in keys] or table.numeric or [0])


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        ("x\n1.5\n-2\n3000.25\n", []),
        ("1.5\n-2\n3000.25", []),
        ("x\n1,5\n-2\n3000,25\n", []),
        ("1,5\n-2\n3000,25\n", []),
        ("x\r1.5\r-2\r3000.25\r", []),
        ("Levels at the gauge, 2024\nx\n1.5\n\n-2\n  \n3000.25\n\n", []),
        ("Levels\n\nx\n1.5\n-2\n3000.25\n", []),
        ('Pipes of 2" bore\nx\n1.5\n-2\n3000.25\n', []),
        ("x\nx\n1.5\n-2\n3000.25\n", ["x"]),
        ("Site:,Pirie\nYear:,2024\nid,x\n1,1.5\n2,-2\n3,3000.25\n", ["x"]),
        ("Levels,,\n,,\nid,x,\n1,1.5,\n,,\n2,-2,\n3,3000.25,\n", ["2"]),
        ("sep=;\nid; Sea Level \n1;1,5\n2;−2\n3;3.000,25\n", ["sea_level"]),
        ('id,x\n1,"1,5"\n2,-2\n3,"3 000,25"\n', ["X"]),
        ('id, x\n1, 1.5\n2, -2\n3, "3,000.25"\n', ["x"]),
        ("id   x\n 1   1.5\n 2  -2\n 3   3.00025e3\n", ["x"]),
        ('"x" "y"\n"1" 1.5 7\n"2" -2 7\n"3" 3000.25 7\n', ["x"]),
        ("# x y\n1.5 7\n-2 7\n3000.25 7\n", ["x"]),
        ("NO\n1.5\n-2\n3000.25\n", []),
        ("x,grade\n1.5,good\n-2,poor\n3000.25,average\n", []),
        ('"","x"\n"1",1.5\n"2",-2\n"3",3000.25\n', []),
        ("2023,2024\n1,1.5\n2,-2\n3,3000.25\n", ["2024"]),
        (",0\n0,1.5\n1,-2\n2,3000.25\n", []),
        ('note,x\n"two\nlines",1.5\n"a, b",-2\n,3000.25\n', []),
        ("\ufeffx\tnote\r\n1.5\ta\r\n-2\tb\r\n3000.25\tc\r\n", ["x"]),
        ("größe\tid\n1.5\t1\n-2\t2\n3000.25\t3\n".encode("utf-16"), ["GRÖSSE"]),
        ("größe;id\n1,5;1\n-2;2\n3000,25;3\n".encode("cp1252"), ["1"]),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(content, keys):
    columns = read(content, *keys)
    assert columns.values.tolist() == [[1.5], [-2], [3000.25]]
    assert columns.empty == {}


@given(
    rows=st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=1, max_size=8),
    delimiter=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    title=st.sampled_from(["", "Sea levels, 1923; in m\n", "Levels\n\n"]),
    header=st.booleans(),
)
def test_what_csv_wrote_is_read_exactly_or_called_ambiguous(rows, delimiter, mark, title, header):
    stream = io.StringIO()
    cells = [[repr(value).replace(".", mark) for value in row] for row in rows]
    csv.writer(stream, delimiter=delimiter).writerows([["a", "b"]] * header + cells)
    try:
        outcome = read(title + stream.getvalue(), "1", "2", all_rows=True).values.tolist()
    except UsageError as error:
        outcome = str(error)
    assert outcome == [list(row) for row in rows] or "is ambiguous" in outcome


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x\n1\n\n2\nabc\n", "line 5, x: 'abc' is not a number"),
        ("x\nabc\n1\n2\n", "line 2, x: 'abc' is not a number"),
        ("Sea level\nn/a\n1\n2\n", "line 2, Sea level: 'n/a' is not a number"),
        ("4.o3\n1\n2\n", "line 1, column 1: '4.o3' is not a number"),
        ("x\n1\n2024_01\n", "line 3, x: '2024_01' is not a number"),
        ("x\n1\nnan\n", "line 3, x: 'nan' is not a number"),
        ('a,x\n"p\nq",1\nr,?\n', "line 4, x: '\\?' is not a number"),
        ("a;x\np;1,5\nq;2.875\n", "line 3, x: '2.875' is not a number in a table whose decimal mark is ','"),
        ("a,x\np,1\nq,2\nr,2,5\n", "line 4 should have 2 cells, but has 3"),
        ("a,x\np,1\nq,2\n3\n", "line 4 should have 2 cells, but has 1"),
        ('a,x\np,1\n"q,2\nr,3\n', "quotation mark is out of place after line 2"),
        ("a,x\np,1\nq,2\nTotal,3\n", "line 4 is a summary"),
        ("x,a\n1,p\n2,q\n3,Total\n", "line 4 is a summary"),
        ("a,x\np,1\nq,2\nTotal,3\nSource: a survey,\n", "line 4 is a summary"),
        ("age height\n12 170\n15 182\n", "'12 170' is ambiguous: it could be one number or several"),
        ("x\n6\n6+\n7\n", "--censored"),
        ("x\n1,234\n2,500\n", "'1,234' is ambiguous: it could be 1.234 or 1234"),
        ("a;x\np;850\nq;1.234\n", "'1.234' is ambiguous"),
        ("1.200\n850\n2.300\n990\n", "'1.200' is ambiguous: it could be 1.200 or 1200"),
        ("site,x\nA,850\nB,1.200\n", "'1.200' is ambiguous"),
        ("x\n" + "850\n" * 300 + "1.200\n", "'1.200' is ambiguous"),
        ("x\n" + "1.200\n" * 300 + "850\n", "'1.200' is ambiguous"),
        ("A;12.345\nB;13.456\n", "'12.345' is ambiguous"),
        ("A;1,200\nB;850\n", "'1,200' is ambiguous"),
        ("Region,2022\nNorth,1.5\nSouth,2.5\n", "line 1 is ambiguous.*--header or --no-header"),
        ("Subject,10,20,50\nA,1.5,2.5,1.1\nB,2.5,1.5,3.5\n", "line 1 is ambiguous"),
        ("id,x\n1,1,5\n2,2,5\n", "line 2 should have 2 cells"),
        ("0\n1.5\n2.5\n", "line 1 is ambiguous"),
        ("x\n1.5\nno\n2.5\n", "line 3, x: 'no' is not a number"),
        ("x\nN\nF\nN\n", "is not a number"),
        ("6,0\n7,1\n", "'6,0' is ambiguous: it could be one number or two columns"),
        ("Levels, 2024\n1,2.5\n2,3.5\n", "line 1 is ambiguous"),
        ("x\n", "no rows of data"),
        ("", "no rows of data"),
        (b"PK\x03\x04\x00\x00\xff", "not a text table"),
    ],
)
def test_what_cannot_be_read_for_certain_is_refused_with_its_cause(content, message):
    with pytest.raises(UsageError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("content", "dialect", "values"),
    [
        ("x\n1,234\n2,500\n", {"decimal": ","}, [[1.234], [2.5]]),
        ("x\n1,234\n2,500\n", {"decimal": "."}, [[1234], [2500]]),
        ("6,0\n7,1\n", {"decimal": ","}, [[6], [7.1]]),
        ("6,0\n7,1\n", {"delimiter": ","}, [[6, 0], [7, 1]]),
        ("12 170\n15 182\n", {"decimal": "."}, [[12170], [15182]]),
        ("12 170\n15 182\n", {"delimiter": " "}, [[12, 170], [15, 182]]),
        ("x\n0\n-999.0\n2\nno\n", {"missing": ["-999", "no"]}, [[0], [2]]),
        ("2024\nx\n1\n2\n", {"skip": 1}, [[1], [2]]),
        ("x\n1\nN/A\n2\n", {"missing": ["n/a"]}, [[1], [2]]),
        ("1.200\n850\n", {"decimal": ","}, [[1200], [850]]),
        ("2022\n1.5\n2.5\n", {"header": True}, [[1.5], [2.5]]),
        ("2022\n1.5\n2.5\n", {"header": False}, [[2022], [1.5], [2.5]]),
        ("firm,x\nBP,5\nShell,7\nTotal,4\n", {"all_rows": True}, [[5], [7], [4]]),
    ],
)
def test_an_option_settles_a_doubt(content, dialect, values):
    assert read(content, **dialect).values.tolist() == values


_CELLS = ["1", "-2.5", " 3e2 ", "1.234", "2,5", "inf", "nan", "", " ", "1_0", "1d2", "yes", "Total", "#", "1\r"]


@settings(max_examples=300)
@given(
    rows=st.lists(st.lists(st.sampled_from(_CELLS) | st.just("7"), min_size=1, max_size=3), max_size=3),
    width=st.sampled_from([1, 2]),
    delimiter=st.sampled_from(",\t;"),
    usual=st.sampled_from(["0.5", "0,5", "850"]),
    end=st.sampled_from(["\n", "\r\n"]),
    closed=st.booleans(),
)
def test_the_fast_reader_agrees_with_the_careful_one(rows, width, delimiter, usual, end, closed):
    def outcome(name):
        """A quotation mark leaves the file to the careful reader."""
        table = [["id", name][-width:], *[["4", usual][-width:]] * 4, *rows]
        try:
            values, lines, *rest = read(end.join(map(delimiter.join, table)) + end * closed, "x")
        except UsageError as error:
            return str(error)
        return values.tolist(), lines.tolist(), rest

    assert outcome("x") == outcome('"x"')


def test_another_column_shows_what_a_comma_means():
    assert read("a\tb\n1,234\t2,5\n2,500\t3\n", "a").values.tolist() == [[1.234], [2.5]]


def test_a_bad_cell_far_below_the_first_lines_is_named():
    with pytest.raises(UsageError, match="line 5002, x: '1,5'"):
        read("x\n" + "2.25\n" * 5000 + "1,5\n")


def test_empty_cells_are_counted_and_take_their_rows_with_them():
    columns = read("x,flag,other\n1,TRUE,\n,no,1\n3,,1\n4,false,1\n", "x", "flag")
    assert columns.values.tolist() == [[1, 1], [4, 0]]
    assert columns.lines.tolist() == [2, 5]
    assert columns.empty == {"x": 1, "flag": 1}
    assert read('x\n1\n""\n2\n').empty == {"x": 1}


def test_a_column_of_empty_cells_is_named():
    with pytest.raises(UsageError, match="every row has an empty cell in x"):
        read("id,x\n1,\n2,\n", "x")


def test_each_decision_about_a_file_is_noted():
    assert read("My levels\nx\n1,5\n\n2,25\n").notes == [
        "line 1 is taken as a title: 'My levels'",
        "1 empty row skipped",
        "commas are read as decimal marks",
    ]
    assert read("7,3\n1.5,2\n", "2").notes == ["there is no header, so line 1 is data"]


@pytest.mark.parametrize(
    ("content", "key", "message"),
    [
        ("level,id\n1.5,2\n", "levl", "Did you mean 'level'"),
        ("x,x\n1.5,2\n", "x", "Choose one by its number: 1 or 2"),
        ("1.5,2\n", "x", "the table has no header"),
        ("a,b\n1.5,2\n", "0", "a number from 1 to 2"),
    ],
)
def test_a_column_that_cannot_be_found_is_refused(content, key, message):
    with pytest.raises(UsageError, match=message):
        read(content, key)


@pytest.mark.parametrize(
    ("header", "keys", "first"), [("age height", ["height"], 170), ("net pay", ["net pay"], 12170), ("pay", [], 12170)]
)
def test_the_header_tells_columns_from_thousands(header, keys, first):
    assert read(f"{header}\n12 170\n15 182\n", *keys).values[0] == [first]


def test_a_header_that_does_not_name_the_column_is_noted():
    assert read("Smith,\nJones,2\nBrown,3\n", "2").notes == ["line 1 is taken as the header: 'Smith'"]


@pytest.mark.parametrize(
    ("content", "key", "values"),
    [
        ("x\n1.200\n2.300\n", "x", [1.2, 2.3]),
        ("x,n\n1.200,850\n2.300,990\n", "x", [1.2, 2.3]),
        ("x\n1.200\n850\n0.125\n", "x", [1.2, 850, 0.125]),
        ("a;x\nA;1,200\nB;2,300\n", "x", [1.2, 2.3]),
        ("Region,2022,2023\nNorth,15,17\nSouth,25,22\n", "2022", [15, 25]),
        ("Region,2022,2023\nNorth,15,17\nSouth,25,22\n", "2", [15, 25]),
        ("Sales by year\nRegion,2022,2023\nNorth,15,17\nSouth,25,22\n", "3", [17, 22]),
        ("Sales\n\nRegion,2022\nNorth,15\nSouth,25\n", "2022", [15, 25]),
        ("2001,2002\n1995,1999\n1990,2005\n", "2", [2002, 1999, 2005]),
        (",0\n0,5\n1,7\n", "0", [5, 7]),
        (",0\n0,5\n1,7\n", "2", [5, 7]),
        (",0\na,5.5\nb,7\n", "2", [5.5, 7]),
        ('"x","y"\n"1",1.5,7\n"2",NA,8\n"3",2.5,NA\n', "x", [1.5, 2.5]),
        ('"x"\n"1",5\n"2",7\n', "x", [5, 7]),
        ('"x";"y"\n"Mazda RX4";1,5;7\n"Valiant";2,5;8\n', "x", [1.5, 2.5]),
        ("x\ty\n1\t1.5\t7\n2\t2.5\t8\n", "x", [1.5, 2.5]),
        ("x,y\n1,1.5,7\n2,2.5,8\n", "x", [1.5, 2.5]),
        ("t,y\n1.5,T\n2.5,F\n", "y", [1, 0]),
        ("y\nY\nN\nn\n", "y", [1, 0, 0]),
        ("y\n0\n1\n", "1", [0, 1]),
        ("T\nF\nT\n", "1", [1, 0, 1]),
    ],
)
def test_forms_that_look_doubtful_are_read_rightly(content, key, values):
    assert read(content, key).values.ravel().tolist() == values


def test_the_header_of_a_pandas_series_is_not_data():
    assert read(",0\n0,5\n1,7\n").values.tolist() == [[5], [7]]


def test_an_endless_table_is_refused_at_the_limit(monkeypatch):
    class Endless:
        def read(self, size):
            return b"1\n" * (size // 2)

    monkeypatch.setattr("mlecheck.tables.table.MOST_BYTES", 10**7)
    with pytest.raises(UsageError, match="limit of 10,000,000 bytes"):
        read_whole(Endless())
