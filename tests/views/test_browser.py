"""The pages in a real browser."""

from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from browsers import FEW_PROCESSES, QUIET, ChromiumTab, FirefoxTab
from made_records import HOSTILE, audit_record, hostile_record, record, result
from marionette_driver.marionette import Marionette
from playwright.sync_api import expect, sync_playwright
from running import cli

import mlecheck
from mlecheck.record.assemble import merge
from mlecheck.record.codec import load
from mlecheck.record.types import Recovery
from mlecheck.views.html import page as draw
from mlecheck.views.report import Report

MARKUP = HOSTILE.partition(" \x1b")[0]
PHONE = {"width": 390, "height": 800}
LONG_NAME = "the_rate_at_which_a_patient_of_the_second_cohort_leaves_hospital"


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
    values = {"truth": [1, 2], "subject": [1, 2], "reference": [1, 2]}
    recovery = [Recovery(name=f"{LONG_NAME}_{end}", identified=end == "a", **values) for end in "ab"]
    records |= {"hostile": hostile_record(), "library": audit_record(), "long": record(result(recovery=recovery))}
    for name, one in records.items():
        (folder / f"{name}.html").write_text(draw([one]), "utf-8")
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
        page.on("request", lambda request: request.url.partition("?")[0] == address or incidents.append(request.url))
        page.goto(address)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert incidents == []


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def tab(request, folder):
    if request.param == "chromium":
        page = request.getfixturevalue("browser").new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield ChromiumTab(page)
        page.close()
        assert errors == []
        return
    program, log = request.getfixturevalue("firefox"), str(folder / "firefox.log")
    marionette = Marionette(bin=program, headless=True, port=0, gecko_log=log, prefs=FEW_PROCESSES)
    marionette.start_session()
    yield FirefoxTab(marionette)
    marionette.quit(in_app=False, clean=True)


@pytest.fixture
def read(tab, folder):
    """Opens a page in each browser. By default it is the audit of a made-up library."""

    def read(name="library", suffix="", width=1280):
        tab.open((folder / f"{name}.html").as_uri() + suffix, width)
        return tab

    return read


def test_the_first_screen_of_an_audit_holds_ten_findings_and_the_page_is_short(read):
    tab = read()
    assert len(tab.texts(".index li")) == 10
    assert tab.on_screen("#first li:last-child")
    assert tab.evaluate("document.documentElement.scrollHeight") < 2000


def test_an_infinite_gap_ranks_first_and_a_fluke_last_among_titles_that_differ(read):
    tab = read()
    tab.click("#more summary")
    titles = tab.texts(".index .fail + span a")
    assert titles[0].startswith("lib.weibull_min.fit on weibull fails in 30 of 100 cases of outliers data")
    assert titles[-1].startswith("lib.cauchy.fit on cauchy fails in 1 of 100 cases of ordinary data")
    assert len(set(titles)) == len(titles) == 13


@pytest.mark.parametrize("width", [1280, 390])
def test_a_search_by_the_librarys_name_survives_back_and_reload(read, width):
    tab = read(width=width)
    tab.click("[name=search]")
    tab.type("Weibull_min")

    def filtered():
        kept = [len(tab.texts(part)) for part in (".index li", ".trust tbody tr", ".fitter")]
        return kept == [1, 1, 1] and tab.evaluate("document.querySelector('[name=search]').value") == "Weibull_min"

    assert filtered()
    tab.click("#first li:not([hidden]) a")
    assert tab.on_screen("article:target")
    tab.back()
    assert filtered()
    tab.reload()
    assert filtered()
    assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_filters_by_data_and_status_narrow_the_findings_and_bring_the_rest_to_the_top(read):
    tab = read(suffix="?regime=units")
    assert [text.split()[1:3] for text in tab.texts(".index li")] == [
        ["fail", "lib.gamma.fit"],
        ["refused", "lib.beta.fit"],
    ]
    assert tab.texts(".trust thead th") == ["Subject", "units"]
    tab = read(suffix="?regime=units&status=pass")
    assert (tab.texts("#nothing"), tab.texts("output")) == (
        ["No finding matches."],
        ["12 of 14 fitters, 0 of 16 findings"],
    )


def test_a_link_to_a_finding_opens_it_even_past_a_filter_and_leads_back(read):
    tab = read(suffix="?search=gamma#lib-cauchy-maximum-ordinary")
    assert tab.on_screen("article:target")
    assert "lib.cauchy.fit" in tab.texts("article:target h3")[0]
    tab.click("article:target .ways a")
    assert tab.on_screen(".index a:target")
    assert "lib.cauchy.fit" in tab.texts(".index a:target")[0]


def cell(family, column):
    return f"tr[data-fitter=lib-{family}] td:nth-of-type({column})"


def test_each_exception_is_its_own_finding_and_its_cell_leads_to_it(read):
    tab = read()
    for column, exception in ((4, "KeyError"), (7, "ZeroDivisionError")):
        tab.click(f"{cell('gamma', column)} a")
        assert tab.on_screen("article:target")
        assert exception in tab.texts("article:target h3")[0]


def test_an_honest_refusal_reads_as_one(read):
    tab = read()
    assert tab.texts(cell("beta", 4)) == ["! refused 16 of 100"]
    tab.click(f"{cell('beta', 4)} a")
    assert tab.on_screen("article:target")
    (said,) = tab.texts("#lib-beta")
    assert "refuses 16 of 100 cases of units data" in said
    assert "No failure seen for scale from 10⁻⁹ to 10⁶. It refused some cases for scale from 1.58·10⁶ to 10⁹" in said
    assert "went wrong" not in said


def test_a_warning_does_not_hide_a_known_failure(read):
    tab = read(suffix="?status=known&regime=ties")
    assert tab.texts(".trust td a") == ["! refused 16 of 100", "≈ known 3"]
    tab.click(".trust a.known")
    assert tab.on_screen("article.known:target")


@pytest.mark.parametrize("width", [1280, 390])
def test_long_names_stay_inside_their_own_plot(read, width):
    tab = read("long", width=width)
    spills = """[...document.querySelectorAll("figure :is(text, .axis, figcaption)")].filter((label) => {
        const text = document.createRange();
        text.selectNodeContents(label);
        const [inner, outer] = [text, label.closest("figure")].map((one) => one.getBoundingClientRect());
        return inner.left < outer.left - 1 || inner.right > outer.right + 1 || inner.top < outer.top - 2;
    }).map((label) => label.textContent)"""
    assert tab.evaluate(spills) == []
    assert f"true {LONG_NAME}_a" in tab.texts(".axis")
    assert any(f"cannot identify {LONG_NAME}_b," in note for note in tab.texts(".facts dd"))


@pytest.mark.parametrize("width", [1280, 390])
def test_the_keyboard_alone_reaches_a_cell_its_finding_and_the_way_back(read, width):
    tab = read(width=width)
    tab.press(*["Tab"] * 6)
    tab.type("gamma")
    # Two more filters, two findings and the link that skips the table come before the table.
    tab.press(*["Tab"] * 6, *["ArrowRight"] * 4, "Enter")
    assert tab.on_screen("article:target")
    assert "KeyError" in tab.texts("article:target h3")[0]
    tab.press("Tab", "Tab", "Enter")
    assert tab.eventually("document.activeElement.id === 'to.lib-gamma'")


def test_the_table_is_one_stop_for_the_tab_key(read):
    tab = read(suffix="#to.lib-cauchy")
    tab.evaluate("document.getElementById('to.lib-cauchy').focus()")
    tab.press("ArrowDown")
    assert tab.texts(":focus") == ["lib.weibull_min.fit"]
    tab.press("Tab")
    assert tab.evaluate("document.activeElement.closest('table') === null")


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


def test_every_link_has_one_target_and_a_finding_leads_to_its_evidence(visit):
    page = visit("audit")
    targets = "(links) => links.map((a) => document.querySelectorAll(`[id='${a.hash.slice(1)}']`).length)"
    assert set(page.locator("a").evaluate_all(targets)) == {1}
    page.locator('tr[data-fitter^="ridge"] a.fail').first.click()
    expect(page.locator(":target h3")).to_contain_text("ridge of 1e-06")
    page.locator(":target").get_by_role("link", name="units").click()
    expect(page.locator(":target")).to_be_in_viewport()
    expect(page.locator(":target")).to_contain_text("No failure seen for scale from")


def test_the_lists_of_data_and_status_write_the_address_and_back_restores_an_earlier_choice(visit):
    page = visit("library")
    page.get_by_label("Data").select_option("ties")
    page.locator("#first a:visible").first.click()
    page.get_by_label("Status").select_option("known")
    assert page.url.endswith("?regime=ties&status=known")
    expect(page.locator("output")).to_have_text("1 of 14 fitters, 1 of 16 findings")
    page.go_back()
    expect(page.locator("output")).to_have_text("14 of 14 fitters, 3 of 16 findings")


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
    page.locator('tr[data-fitter^="ridge"] a.fail').first.click()
    expect(page.locator(":target figure").first).to_be_visible()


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
