"""The manual's examples run, its links lead somewhere, and its generated tables are current."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import click
import pytest
from running import cli

from mlecheck.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "reports" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


def pages_with(language=None):
    pages = [page for page in PAGES if not language or blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.relative_to(ROOT).as_posix())


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pages_with("python")
def test_the_python_examples_run(page, scratch):
    (scratch / "page.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    assert runpy.run_path("page.py", run_name="example")


@pages_with("console")
def test_each_command_prints_what_is_shown(page, scratch):
    for block in blocks(page, "console"):
        command, *shown = block.splitlines()
        printed = " ".join(cli(*shlex.split(command)[2:]).output.split())
        assert [line for line in shown if " ".join(line.split()) not in printed and line.strip() != "..."] == []


@pages_with("sh")
def test_each_command_has_the_options_that_are_shown(page):
    text = "".join(blocks(page, "sh")).replace("\\\n", "")
    for line in re.findall(r"(?:^|&& |\| )mlecheck ([a-z].*)", text, re.MULTILINE):
        name, *words = shlex.split(line, comments=True)
        options = main.get_command(click.Context(main), name).params
        assert {word.partition("=")[0] for word in words if word[:2] == "--"} <= {o for p in options for o in p.opts}


@pages_with()
def test_links_lead_somewhere_and_tables_are_current(page):
    text = page.read_text("utf-8")
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"```.*?```", "", text, flags=re.S)):
        target = page.parent / path if path else page
        assert target.exists()
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
    assert runpy.run_path(str(ROOT / "docs" / "generate.py"))["current"](text) == text, "run docs/generate.py"
