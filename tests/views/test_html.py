import re
from pathlib import Path

from made_records import failing, record, result

from mlecheck.record.assemble import merge, renamed
from mlecheck.record.codec import load
from mlecheck.record.types import Statement, Sweep
from mlecheck.views.html import page
from mlecheck.views.layout import arranged
from mlecheck.views.summary import summaries


def test_a_cell_gives_the_gap_on_its_own_data_or_the_check_that_objected():
    shrunk = failing()
    shrunk.worst_gap = 0.027
    parts = summaries([record(shrunk, result(regime="units", worst_gap=0.0), failing("purity", "units", gap=None))])
    (section,), _ = arranged(parts)
    assert [mark.remark for marks in section.cells.values() for mark in marks] == ["0.027", "purity"]


def test_the_columns_keep_each_subjects_order_of_regimes():
    runs = {"a": ("ordinary", "offset", "ties", None), "b": ("ordinary", "shape", "ties", "weights")}
    drawn = page([record(*(result(regime=regime, subject=name) for name in runs for regime in runs[name]))])
    columns = re.findall('<th scope="col">(.*?)</th>', drawn)
    assert columns == ["Subject", "ordinary", "offset", "shape", "ties", "weights", "studies"]


def test_a_regime_that_fails_only_in_a_follow_up_claims_no_safe_range():
    passing = result(sweep=Sweep(label="N", magnitudes=[10, 500], gaps=[0, 0], failed=[False, False]))
    assert "No failure seen for N from 10 to 500" in page([record(passing)])
    assert "No failure seen" not in page([record(passing, failing("equivariance"))])


def test_a_derivatives_report_says_nothing_of_nats():
    assert "nats" not in page([record(result("gradient", None))])
    assert "nats" in page([record(result(worst_gap=0.0))])


def test_each_statement_is_listed_with_its_worst_error():
    statement = Statement(
        name="D1", text="det(AB) = det A det B", route="minors", cases=9, worst_error=2e-15, limit=1e-9
    )
    assert re.search("D1.*pass.*minors.*2·10⁻¹⁵", page([record(statements=[statement])]))


def test_a_thousand_results_of_failing_subjects_take_under_2_mb_however_long_their_reproducers():
    stored = load(Path(__file__).parent.parent / "record" / "format_1.json")
    for one in stored.results:
        if one.failure:
            one.failure.reproducer += "# 0.123456789012345\n" * 20_000
    audit = merge([renamed(stored, f" {copy}") for copy in range(1 + 1000 // len(stored.results))])
    assert len(page([audit]).encode()) < 2e6


def test_an_old_record_is_searched_by_the_names_in_its_reproducer():
    script = 'weibull = _family("weibull_min", shape="c")\nfit = weibull\nprint(fit(x))'
    (section,), _ = arranged(summaries([record(failing(reproducer=script))]))
    assert "weibull_min" in section.names


def test_names_that_differ_only_in_punctuation_get_links_of_their_own():
    subjects = ("a.fit", "a fit", "适合", "拟合")
    ids = re.findall(' id="(.*?)"', page([merge([renamed(record(failing()), name) for name in subjects])]))
    assert len(ids) == len(set(ids))


def test_a_name_in_a_cause_is_set_as_code_on_the_page_of_one_fitter_or_of_several():
    slip = failing(diagnosis="`censored` is read the wrong way round.")
    for results in ([slip], [slip, result(subject="other")]):
        drawn = page([record(*results)])
        assert "<code>censored</code> is read" in drawn
        assert "`censored`" not in drawn


def test_the_verdict_blames_ordinary_data_only_where_that_regime_fails():
    assert "Ordinary data shows it" in page([record(failing(hard=False))])
    assert "It takes no hard data" in page([record(result(), failing(regime="censored", hard=False))])
