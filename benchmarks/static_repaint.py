"""Slider to repaint in the static pages, beside replacing the whole picture with the same frame."""

import sys
from pathlib import Path

import numpy as np

from tangents import sources
from tests import hosts

# A message posted during an animation frame arrives once that frame's style, layout and paint are done.
SWEEP = """async (explorer) => {
    const timed = (change) => new Promise((done) => requestAnimationFrame(() => {
        const start = performance.now(), channel = new MessageChannel();
        channel.port1.onmessage = () => done(performance.now() - start);
        change();
        channel.port2.postMessage(null);
    }));
    explorer.scrollIntoView({ behavior: "instant", block: "center" });
    const panels = explorer.querySelector(".tr-panels"), pictures = [], ours = [], whole = [];
    for (const input of explorer.querySelectorAll("input[type=range]")) {
        for (let step = 0; step < 20; step++) {
            ours.push(await timed(() => {
                input.value = (Number(input.value) + 1) % (Number(input.max) + 1);
                input.dispatchEvent(new Event("input", { bubbles: true }));
            }));
            pictures.push(panels.innerHTML);
        }
    }
    for (const picture of pictures) whole.push(await timed(() => (panels.innerHTML = picture)));
    return [ours, whole];
}"""


def measure(out: Path) -> dict[str, float]:
    if not (out / "html").is_dir():
        sys.exit("There is no book to open yet. Use --only build static.")
    ours, whole = [], []
    with hosts.chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        for name in sources.pages():
            hosts.open_page(page, out / "html" / f"{name}.html")
            for explorer in page.locator(".explorer:has(input[type=range])").all():
                times = explorer.evaluate(SWEEP)
                ours.append(times[0])
                whole.append(times[1])
    p95, peer = (float(np.percentile(np.concatenate(times), 95)) for times in (ours, whole))
    return {
        "static_repaint_p95_ms": p95,
        "static_repaint_slowest_explorer_median_ms": float(max(map(np.median, ours))),
        "static_whole_svg_p95_ms": peer,
        "static_vs_whole_svg": p95 / peer,
    }
