"""The landing page's explorer, used as a reader would use it."""

import pytest
from playwright.sync_api import expect

from tests.hosts import open_page


@pytest.fixture
def landing(book, new_page):
    def opened(**options):
        page = new_page(**options)
        open_page(page, book / "book/index.html")
        return page

    return opened


def readout(page):
    return page.locator(".tr-readouts dd").inner_text()


def test_keyboard_moves_a_labelled_slider_and_reset_restores_it(landing):
    page = landing()
    default, slider = readout(page), page.get_by_label("Extra shoulder torque")
    slider.press("ArrowRight")
    expect(slider).to_have_attribute("aria-valuetext", "41 N·m")
    assert readout(page) != default
    slider.press("Home")
    assert readout(page) == "0.0 cm"
    page.get_by_role("button", name="Reset").press("Enter")
    assert readout(page) == default


def test_touch_moves_a_slider(landing):
    page = landing(has_touch=True, is_mobile=True, viewport={"width": 390, "height": 800})
    page.get_by_label("Extra shoulder torque").tap(position={"x": 2, "y": 16})
    assert readout(page) == "0.0 cm"


def test_the_rest_of_the_page_is_skipped_only_while_an_explorer_is_in_use(landing):
    page = landing(viewport={"width": 390, "height": 664})
    height, last = page.evaluate("document.body.scrollHeight"), page.locator("#where-to-start > ul")
    expect(last).to_have_css("content-visibility", "visible")
    page.get_by_label("Extra shoulder torque").press("ArrowRight")
    page.wait_for_function(
        "getComputedStyle(document.querySelector('#where-to-start > ul')).contentVisibility == 'auto'"
    )
    assert page.evaluate("document.body.scrollHeight") == height
    expect(last).to_have_css("content-visibility", "visible", timeout=20_000)


def test_paper_gets_the_default_frame_and_the_screen_keeps_the_readers(landing):
    page = landing()
    default = readout(page)
    page.get_by_label("Extra shoulder torque").press("Home")
    page.emulate_media(media="print")
    expect(page.locator(".tr-readouts dd")).to_have_text(default)
    page.emulate_media(media="screen")
    expect(page.locator(".tr-readouts dd")).to_have_text("0.0 cm")


def test_without_scripts_the_default_frame_shows(book, landing, new_page):
    page = new_page(java_script_enabled=False)
    page.goto((book / "book/index.html").as_uri())
    assert readout(page) == readout(landing())
    assert page.locator("svg.tr-plot [data-slot] path").count() > 3
    expect(page.get_by_label("Time t")).to_be_disabled()


@pytest.mark.parametrize(("scheme", "light_ink"), [("light", False), ("dark", True)])
def test_figures_follow_the_theme(book, new_page, scheme, light_ink):
    page = new_page(color_scheme=scheme)
    open_page(page, book / "lessons/foundations/three-questions.html")
    for kind in (".explorer", ".book-figure"):
        ink = page.locator(f"{kind} text", has_text="20").first.evaluate("(t) => getComputedStyle(t).fill")
        assert (int(ink.removeprefix("rgb(").split(",")[0]) > 128) == light_ink
    slab = page.locator(".text_html").first.evaluate("(node) => getComputedStyle(node).backgroundColor")
    assert slab == "rgba(0, 0, 0, 0)"
