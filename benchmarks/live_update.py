"""Key press to new picture in JupyterLab: an explorer beside `interact` with a fresh figure."""

import tempfile
from pathlib import Path
from statistics import median

import nbformat

from tests import hosts

STEPS = 30

SHARED = """
import ipywidgets, matplotlib.pyplot as plt, numpy as np
from lib.dynamics import simulate
from lib.systems import swing
from lib.widgets import Explorer, Panel, Slider, linkage

times = np.linspace(0, swing.DURATION, 80)
panels = [Panel((-2, 2), (-2, 1.5), "x (m)", "y (m)"), Panel((0, 0.3), (-10, 40), "time (s)", "rate (rad/s)")]

def solve(push):
    return simulate(swing.model, swing.TOP, np.add(swing.TORQUE, [push, 0]), swing.DURATION).x(times)

def draw(machine, rates, states):
    machine.plot(*swing.joints(states)[:, 2].T)
    linkage(machine, swing.joints(states[-1]))
    rates.plot(times, states[:, 2:])
"""
EXPLORER = """
slider = Slider("push", "push", 0, 60, count=61, default=0, refine=1)
Explorer(panels, [slider], draw, simulate=solve, description="A swing.").show()
"""
INTERACT = """
@ipywidgets.interact(push=ipywidgets.SelectionSlider(options=range(61)))
def fresh_figure(push):
    _, axes = plt.subplots(1, 2, figsize=(7, 2.75), layout="constrained")
    for ax, panel in zip(axes, panels):
        ax.set(xlim=panel.xlim, ylim=panel.ylim, xlabel=panel.xlabel, ylabel=panel.ylabel)
    draw(*axes, solve(push))
    plt.show()
"""

# Resolves with the milliseconds from the next key press until the widget holds a different picture.
WATCH = """(widget) => {
    const picture = () => widget.querySelector("img")?.src ?? widget.querySelector("[data-slot]")?.innerHTML;
    const before = picture();
    window.updated = new Promise((done) => addEventListener("keydown", () => {
        const start = performance.now();
        new MutationObserver((_, observer) => {
            if (!picture() || picture() === before) return;
            observer.disconnect();
            done(performance.now() - start);
        }).observe(widget, { childList: true, subtree: true, attributes: true });
    }, { once: true, capture: true }));
}"""


def measure(_out: Path) -> dict[str, float]:
    notebook = nbformat.v4.new_notebook(
        cells=list(map(nbformat.v4.new_code_cell, [SHARED, EXPLORER, INTERACT]))
    )
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    times: dict[str, list[float]] = {".explorer": [], ".widget-interact": []}
    with tempfile.TemporaryDirectory() as folder, hosts.jupyterlab(Path(folder)) as address:
        nbformat.write(notebook, Path(folder) / "bench.ipynb")
        with hosts.chromium() as browser:
            page = browser.new_page(viewport={"width": 1280, "height": 2000})
            hosts.run_all(page, address.format("bench.ipynb"))
            page.locator(".widget-interact img").wait_for()
            for _ in range(STEPS):  # Each step is a new setting, so the explorer's cache never helps.
                for selector, samples in times.items():
                    page.wait_for_timeout(200)
                    page.locator(selector).evaluate(WATCH)
                    page.locator(selector).locator("input[type=range], .noUi-handle").press("ArrowRight")
                    samples.append(page.evaluate("updated"))
    ours, peer = map(median, times.values())
    return {"live_update_ms": ours, "interact_update_ms": peer, "live_vs_interact": ours / peer}
