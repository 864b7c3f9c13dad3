"""axe-core on every page, with everything unfolded."""

import os
from pathlib import Path

import pytest

from tangents import sources
from tests.hosts import open_page

AXE = sources.ROOT / "node_modules" / "axe-core" / "axe.min.js"
SETUPS = [("light", 1280), ("dark", 390), ("dark", 1280), ("light", 390)]

SERIOUS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
    .filter((rule) => ["serious", "critical"].includes(rule.impact))
    .flatMap((rule) => rule.nodes.map((node) => `${rule.id}: ${node.html.slice(0, 150)} ${node.failureSummary}`))"""


@pytest.fixture
def violations(new_page):
    if not AXE.is_file():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("No axe-core. Install it with `make axe`.")

    def audit(path, scheme, width, change="null", query=None):
        page = new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
        open_page(page, path)
        if query:
            page.get_by_role("searchbox").fill(query)
            page.keyboard.press("Enter")
            page.wait_for_selector("#search-results li")
        page.evaluate(
            "document.querySelectorAll('article details').forEach((details) => (details.open = true))"
        )
        page.evaluate(change)
        page.add_script_tag(path=AXE)
        page.wait_for_timeout(
            500
        )  # The theme marks what scrolls as focusable a moment after the layout changes.
        return page.evaluate(SERIOUS)

    return audit


@pytest.mark.parametrize("name", [*sources.pages(), "search", "genindex"], ids=lambda page: Path(page).name)
def test_no_serious_violation(book, violations, name):
    """The pages take the four setups in turn. ALL_SETUPS=1 gives every page all four."""
    turn = [*sources.pages(), name].index(name) % 4
    for scheme, width in SETUPS if os.environ.get("ALL_SETUPS") else [SETUPS[turn]]:
        assert violations(book / f"{name}.html", scheme, width) == [], (scheme, width)


@pytest.mark.parametrize("setup", SETUPS[:2], ids=["light", "dark"])
def test_search_results_have_no_serious_violation(book, violations, setup):
    assert violations(book / "search.html", *setup, query="costate") == []


def test_the_audit_sees_a_fault(book, violations):
    unnamed = "document.querySelector('article').append(document.createElement('button'))"
    assert any(
        "button-name" in fault for fault in violations(book / "book/sources.html", *SETUPS[0], unnamed)
    )
