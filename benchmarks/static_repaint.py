"""Slider to repaint in the static pages, beside replacing the whole picture with the same frame."""

import sys
from pathlib import Path

import numpy as np
from playwright.sync_api import Page

from tangents import sources
from tests import hosts

SCREENS = {"desktop": (1280, 900), "phone": (390, 664)}

# A message posted during an animation frame arrives once that frame's style, layout and paint are done.
SWEEP = """async (explorer) => {
    const timed = (change) => new Promise((done) => requestAnimationFrame(() => {
        const start = performance.now(), channel = new MessageChannel();
        channel.port1.onmessage = () => done(performance.now() - start);
        change();
        channel.port2.postMessage(null);
    }));
    explorer.scrollIntoView({ behavior: "instant", block: "center" });
    // A reader reaches a slider before moving it. Without this, the first steps would pay for the scrolling.
    explorer.querySelector("input[type=range]").focus({ preventScroll: true });
    await new Promise((done) => setTimeout(done, 400));
    const panels = explorer.querySelector(".tr-panels"), pictures = [], ours = [], whole = [];
    for (const input of explorer.querySelectorAll("input[type=range]")) {
        for (let step = 0; step < 20; step++) {
            ours.push(await timed(() => {
                const positions = Number(input.max) + 1;
                input.value = (Number(input.value) + Math.ceil(positions / 20)) % positions;
                input.dispatchEvent(new Event("input", { bubbles: true }));
            }));
            pictures.push(panels.innerHTML);
        }
    }
    for (const picture of pictures) whole.push(await timed(() => {
        explorer.dispatchEvent(new Event("input"));  // So that the rest of the page is skipped here too.
        panels.innerHTML = picture;
    }));
    return [ours, whole];
}"""


def measure(out: Path) -> dict[str, float]:
    if not (out / "html").is_dir():
        sys.exit("There is no book to open yet. Use --only build static.")
    figures = {}
    with hosts.chromium() as browser:
        for screen, (width, height) in SCREENS.items():
            ours, whole = _p95(browser.new_page(viewport={"width": width, "height": height}), out / "html")
            figures[f"static_repaint_{screen}_p95_ms"] = ours
            figures[f"static_whole_svg_{screen}_p95_ms"] = whole
            figures[f"static_vs_whole_svg_{screen}"] = ours / whole
    return figures | {"static_vs_whole_svg": max(figures[f"static_vs_whole_svg_{s}"] for s in SCREENS)}


def _p95(page: Page, book: Path) -> tuple[float, float]:
    """Milliseconds for our repaint and for the peer's, over every slider in the book."""
    ours, whole = [], []
    for name in sources.pages():
        hosts.open_page(page, book / f"{name}.html")
        for explorer in page.locator(".explorer:has(input[type=range])").all():
            times = explorer.evaluate(SWEEP)
            ours += times[0]
            whole += times[1]
    return float(np.percentile(ours, 95)), float(np.percentile(whole, 95))
