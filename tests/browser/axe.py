"""The accessibility audit, by axe-core."""

import os

import pytest

from tangents import sources

SCRIPT = sources.ROOT / "node_modules" / "axe-core" / "axe.min.js"
SETUPS = [("light", 1280), ("dark", 390), ("dark", 1280), ("light", 390)]

# A formula's glyphs are a third of a page's elements, hold no text, and are hidden from assistive software.
WITHOUT_GLYPHS = """() => [...document.querySelectorAll("mjx-math[aria-hidden]")]
    .map((formula) => [formula, formula.getBoundingClientRect()])
    .forEach(([formula, { width, height }]) => {
        formula.replaceChildren();
        Object.assign(formula.style, { width: `${width}px`, height: `${height}px` });
    })"""

# Half of the rest are coloured words of code. One of each colour in each kind of block shows its contrast.
WITHOUT_REPEATED_COLOURS = """() => {
    const seen = new Set(), lineage = (node) => (node ? node.className + "<" + lineage(node.parentElement) : "");
    for (const word of document.querySelectorAll(".highlight pre > span:not(:has(*))")) {
        const kind = lineage(word);
        if (seen.has(kind)) word.replaceWith(word.textContent);
        else if (/[a-z0-9]/i.test(word.textContent)) seen.add(kind);  // axe does not judge punctuation.
    }
    document.querySelectorAll(".highlight pre").forEach((code) => code.normalize());
}"""

SERIOUS = """async () => (await axe.run({ resultTypes: ["violations"] })).violations
    .filter((rule) => ["serious", "critical"].includes(rule.impact))
    .flatMap((rule) => rule.nodes.map((node) => `${rule.id}: ${node.html.slice(0, 150)} ${node.failureSummary}`))"""


def violations(page):
    """The serious ones on an open page, with everything unfolded. The page is of no further use."""
    if not SCRIPT.is_file():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("No axe-core. Install it with `make axe`.")
    page.evaluate("document.querySelectorAll('article details').forEach((details) => (details.open = true))")
    page.evaluate(WITHOUT_GLYPHS)
    page.evaluate(WITHOUT_REPEATED_COLOURS)
    page.add_script_tag(path=SCRIPT)
    page.wait_for_timeout(500)  # What scrolls is marked as focusable a moment after the layout changes.
    return page.evaluate(SERIOUS)
