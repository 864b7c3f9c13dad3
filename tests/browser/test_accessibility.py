"""axe-core with a mouse, and on the pages that the contents do not list. test_pages.py audits the others."""

import pytest

from tests.browser import axe
from tests.hosts import open_page


@pytest.fixture
def opened(book, new_page):
    def tab(name, scheme, width):
        page = new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
        open_page(page, book / f"{name}.html")
        return page

    return tab


@pytest.mark.parametrize(
    ("name", "setup"),
    [
        ("lessons/foundations/three-questions", axe.SETUPS[2]),
        ("search", axe.SETUPS[0]),
        ("genindex", axe.SETUPS[1]),
    ],
)
def test_no_serious_violation(opened, name, setup):
    assert axe.violations(opened(name, *setup)) == []


@pytest.mark.parametrize("setup", axe.SETUPS[:2], ids=["light", "dark"])
def test_search_results_have_no_serious_violation(opened, setup):
    page = opened("search", *setup)
    page.get_by_role("searchbox").fill("costate")
    page.keyboard.press("Enter")
    page.wait_for_selector("#search-results li")
    assert axe.violations(page) == []


def test_the_audit_sees_a_nameless_button_and_a_pale_word_of_code(opened):
    page = opened("lessons/foundations/three-questions", *axe.SETUPS[0])
    page.evaluate("document.querySelector('article').append(document.createElement('button'))")
    page.add_style_tag(content=".highlight .k { color: #ddd !important }")
    assert {fault.partition(":")[0] for fault in axe.violations(page)} == {"button-name", "color-contrast"}
