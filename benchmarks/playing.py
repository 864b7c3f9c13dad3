"""Pictures a second during Play: every explorer in the static pages, and the heaviest lessons in JupyterLab."""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page

from tangents import sources
from tests import hosts

LIVE_PAGES = ["book/index", "lessons/control/the-quadrotor", "lessons/capstone/identify-optimise-verify"]

# From the click to the end of the pass, counts the display's frames in which the figure changed.
PLAY = """(button) => new Promise((done) => {
    const explorer = button.closest(".explorer"), watcher = new MutationObserver(() => (changed = true));
    let changed = false, pictures = 0;
    explorer.scrollIntoView({ behavior: "instant", block: "center" });
    watcher.observe(explorer.querySelector(".tr-panels"), { attributes: true, childList: true, subtree: true });
    setTimeout(() => {
        const start = performance.now();
        button.click();
        requestAnimationFrame(function count() {
            pictures += changed;
            changed = false;
            if (button.textContent === "Pause") return requestAnimationFrame(count);
            watcher.disconnect();
            done((1000 * pictures) / (performance.now() - start));
        });
    }, 300);
})"""


def measure(out: Path) -> dict[str, float]:
    if not (out / "html").is_dir():
        sys.exit("There is no book to open yet. Use --only build play.")
    static, live = [], []
    with hosts.chromium() as browser, tempfile.TemporaryDirectory() as folder:
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        for name in sources.pages():
            hosts.open_page(page, out / "html" / f"{name}.html")
            static += _rates(page, name)
        with hosts.jupyterlab(Path(folder)) as address:
            for name in LIVE_PAGES:
                notebook = shutil.copy(out / "html" / "_sources" / f"{name}.ipynb", folder)
                hosts.run_all(page, address.format(Path(notebook).name))
                page.locator(".tr-play").first.wait_for(timeout=120_000)
                page.wait_for_timeout(2000)
                live += _rates(page, f"{name} in JupyterLab")
    return {
        "play_pictures_per_s": min(static + live),
        "play_static_pictures_per_s": min(static),
        "play_live_pictures_per_s": min(live),
    }


def _rates(page: Page, name: str) -> list[float]:
    rates = [button.evaluate(PLAY) for button in page.locator(".tr-play").all()]
    if rates:
        print(f"  {name}: {', '.join(f'{rate:.0f}' for rate in rates)}", flush=True)
    return rates
