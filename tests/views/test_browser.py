"""The pages in a real browser."""

from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from made_records import HOSTILE, hostile_record
from playwright.sync_api import expect, sync_playwright
from running import cli

import mlecheck
from mlecheck.record.assemble import merge
from mlecheck.record.codec import load
from mlecheck.views.html import page as draw
from mlecheck.views.report import Report

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP = HOSTILE.partition(" \x1b")[0]
PHONE = {"width": 390, "height": 800}


def right(x):
    x = x.astype(float)
    return {"mean": x.mean(), "sd": x.std(), "stderr": {"mean": x.std() / len(x) ** 0.5}}


def ridge(x):
    return {"mean": x.mean(), "sd": (x.var() + 1e-6) ** 0.5}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    options = {"seed": 1, "effort": "quick", "regimes": "ordinary,units", "in_process": True}
    passing = mlecheck.check(right, "normal", name="right", **options).record
    ridged = mlecheck.check(ridge, "normal", name="ridge", checks="maximum", **options).record
    failing = load(Path(__file__).parent.parent / "record" / "format_1.json")
    records = {"passing": passing, "failing": failing, "audit": merge([passing, failing, ridged, hostile_record()])}
    for name, record in (records | {"hostile": hostile_record()}).items():
        (folder / f"{name}.html").write_text(draw([record]), "utf-8")
    (folder / "notebook.html").write_text(f'<meta charset="utf-8">{Report(failing)._repr_html_()}', "utf-8")
    (folder / "table.csv").write_text(f"{MARKUP}\n1\n2\n4\n8\n")
    assert cli("fit", folder / "table.csv", "--family", "gamma,normal", "--html", folder / "fit.html").exit_code == 0
    return folder


@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def visit(browser, folder):
    """Opens a page. The test fails if it logs an error, opens a dialog or asks for any other address."""
    incidents, contexts = [], []

    def visit(name, **options):
        address = (folder / f"{name}.html").as_uri()
        contexts.append(browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: message.type == "error" and incidents.append(message.text))
        page.on("pageerror", lambda error: incidents.append(error))
        page.on("dialog", lambda dialog: (incidents.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.url == address or incidents.append(request.url))
        page.goto(address)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert incidents == []


@pytest.mark.parametrize("name", ["passing", "failing", "audit", "fit"])
def test_axe_finds_nothing_serious_and_nothing_overflows(visit, name):
    page = visit(name)
    page.evaluate("document.querySelectorAll('details').forEach((details) => (details.open = true))")
    for scheme, size in (("light", {"width": 1280, "height": 800}), ("dark", PHONE)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size(size)
        violations = Axe().run(page).response["violations"]
        serious = [one for one in violations if one["impact"] in ("serious", "critical")]
        assert [(one["id"], one["nodes"][0]["html"]) for one in serious] == []
        assert page.evaluate("document.documentElement.scrollWidth") == size["width"]


def test_the_first_screen_holds_the_verdict_the_finding_and_the_trust_table(visit):
    page = visit("failing")
    expect(page.locator("h1")).to_contain_text("does not conform: 1 finding, on ordinary data")
    expect(page.locator(".index")).to_contain_text("divided by N-1")
    expect(page.locator(".trust")).to_be_in_viewport(ratio=1)


def test_a_pass_shows_a_slice_and_its_studies(visit):
    captions = " ".join(visit("passing").locator("figcaption").all_inner_texts())
    for words in ("along a line through the answer", "expected rate", "95% band"):
        assert words in captions


def test_every_link_has_one_target_and_a_cell_opens_its_evidence(visit):
    page = visit("audit")
    targets = "(links) => links.map((a) => document.querySelectorAll(a.getAttribute('href')).length)"
    assert set(page.locator("a").evaluate_all(targets)) == {1}
    page.locator('tr[data-name^="ridge"] a.fail').press("Enter")
    evidence = page.locator(":target")
    expect(evidence).to_be_in_viewport()
    expect(evidence).to_contain_text("No failure seen for scale from")
    evidence.get_by_role("link").click()
    expect(page.locator(":target h3")).to_contain_text("ridge of 1e-06")


def test_filters_narrow_the_table_the_findings_and_the_evidence(visit):
    page = visit("audit")

    def shown():
        return [page.locator(f"{part}:visible").count() for part in (".trust tbody tr", "article", "details.card")]

    assert shown() == [4, 3, 4]
    page.get_by_label("Subject or family").fill("RIDGE normal")
    assert shown() == [1, 1, 1]
    page.get_by_label("Subject or family").fill("")
    page.get_by_label("Status").select_option("pass")
    assert shown() == [1, 0, 1]
    page.get_by_label("Regime").select_option(label="ordinary")
    assert shown() == [2, 1, 2]
    expect(page.locator("output")).to_have_text("2 of 4 shown")


def test_the_copy_button_copies_a_reproducer_that_runs(visit, root, monkeypatch, capsys):
    page = visit("failing")
    page.get_by_role("button", name="Copy").press("Enter")
    expect(page.locator(".copy")).to_have_text("Copied")
    monkeypatch.chdir(root)
    monkeypatch.syspath_prepend(root)  # So that what the reproducer adds to the path is undone.
    exec(page.evaluate("navigator.clipboard.readText()"), {})
    returned, better = (float(line.split()[1]) for line in capsys.readouterr().out.splitlines()[1:])
    assert better - returned == pytest.approx(0.193, abs=1e-3)


def test_the_theme_follows_the_system_until_its_button_is_pressed_and_print_is_light(visit):
    page = visit("passing", color_scheme="dark")

    def dark():
        return page.evaluate("parseInt(getComputedStyle(document.body).backgroundColor.slice(4)) < 128")

    assert dark()
    page.get_by_role("button", name="Light / dark").click()
    assert not dark()
    page.get_by_role("button", name="Light / dark").click()
    page.emulate_media(media="print")
    assert not dark()


def test_with_scripts_off_the_report_is_whole_and_has_no_dead_controls(visit):
    page = visit("audit", java_script_enabled=False)
    assert page.locator("button:visible, input:visible").count() == 0
    page.locator('tr[data-name^="ridge"] a.fail').click()
    expect(page.locator(":target figure")).to_be_visible()


@pytest.mark.parametrize("name", ["hostile", "audit", "fit"])
def test_hostile_text_stays_text(visit, name):
    page = visit(name)
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
    assert MARKUP in page.locator("main").inner_text()
    assert "\u202e" not in page.content()


def test_in_a_notebook_a_link_scrolls_the_report_and_stays_in_it(visit):
    frame = visit("notebook").frame_locator("iframe")
    frame.get_by_role("link", name="How to read this").click()
    expect(frame.locator("#about")).to_be_in_viewport()
