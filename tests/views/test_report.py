import html

import pytest
from made_records import HOSTILE, failing, hostile_record, record, result
from markdown_it import MarkdownIt

from mlecheck.errors import UsageError
from mlecheck.views.report import Report


def test_asserting_on_a_failing_report_fails_with_its_text():
    report = Report(record(failing()))
    assert not report
    with pytest.raises(AssertionError, match="divided by N-1"):
        report.assert_ok()
    Report(record(result())).assert_ok()


def test_a_saved_report_loads_again_and_says_how_to_replay_it(tmp_path):
    report = Report(record(failing()))
    assert "Replay" not in str(report)
    report.save(tmp_path / "r.json")
    loaded = Report.load(tmp_path / "r.json")
    assert (loaded.results, loaded.seed, loaded.ok) == (report.results, 3, False)
    assert "Replay: mlecheck replay" in str(loaded)


def test_an_unknown_suffix_is_refused(tmp_path):
    with pytest.raises(UsageError, match=r"\.html, \.json or \.md"):
        Report(record(result())).save(tmp_path / "r.pdf")


@pytest.mark.parametrize("made", [hostile_record(), record(failing(returned={"```\n<script>": 1.0}))])
def test_users_text_stays_text_in_markdown(tmp_path, made):
    Report(made).save(tmp_path / "r.md")
    rendered = MarkdownIt("commonmark").enable("table").render((tmp_path / "r.md").read_text("utf-8"))
    assert "<script" not in rendered
    assert "<img" not in rendered
    assert "&lt;script&gt;" in rendered
    assert rendered.count("<td") == 4


def test_users_text_is_in_code_spans_where_github_notifies_nobody(tmp_path):
    text = "`@octocat` | @org/team #12 `"
    Report(record(result(status="fail", subject=text, failure=failing(message=text).failure))).save(tmp_path / "r.md")
    blocks = MarkdownIt("commonmark").enable("table").parse((tmp_path / "r.md").read_text("utf-8"))
    mentions = [token for block in blocks for token in block.children or () if "@" in token.content]
    assert len(mentions) >= 4
    assert all(token.type == "code_inline" and text in token.content for token in mentions)


@pytest.mark.parametrize("name", ["index.html", "package.json", "README.md"])
def test_saving_replaces_an_earlier_report_and_nothing_else(tmp_path, name):
    Report(record(failing())).save(tmp_path / name)
    Report(record(result())).save(tmp_path / name)
    assert "N-1" not in (tmp_path / name).read_text("utf-8")
    (tmp_path / name).write_text("mine")
    with pytest.raises(UsageError, match="that mlecheck wrote"):
        Report(record(result())).save(tmp_path / name)
    assert (tmp_path / name).read_text() == "mine"


def test_a_notebook_gets_the_page_in_a_frame():
    shown = Report(hostile_record())._repr_html_()
    assert shown.count("<") == 2
    assert HOSTILE[:25] in html.unescape(html.unescape(shown))
