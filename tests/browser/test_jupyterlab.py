"""A slow explorer, and notebooks that have not been run, in real JupyterLab. A lesson is worked in tests/install."""

import re
import shutil

import nbformat
from playwright.sync_api import expect

from tests import hosts

SLOW_EXPLORER = """
import time
from lib.widgets import Explorer, Panel, Slider, Time

solved = []

def solve(gain):
    solved.append(gain)
    time.sleep(0.25)
    return 1 / gain

def draw(ax, height, gain, t):
    ax.plot([0, t], [0, height])
    return {"Gain": f"{gain:g}", "Solves": str(len(solved)), "Time": f"{t:g}"}

controls = [Slider("gain", "Gain", 0, 100, count=101, default=1, refine=1), Time("t", 1, count=6, seconds=3)]
Explorer([Panel((0, 1), (0, 1), "t", "y")], controls, draw, simulate=solve, description="A line.").show()
"""


def test_a_drag_leaves_no_backlog_play_solves_nothing_and_an_error_shows_in_place(new_page, tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(SLOW_EXPLORER)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, tmp_path / "slow.ipynb")
    page = new_page(viewport={"width": 1280, "height": 1400})
    expect.set_options(timeout=60_000)
    with hosts.jupyterlab(tmp_path) as address:
        hosts.run_all(page, address.format("slow.ipynb"))
        gain, solves, time = (page.locator(".tr-readouts dd").nth(i) for i in range(3))
        expect(gain).to_have_text("1")
        picture = page.locator("svg.tr-plot").element_handle()

        handle = page.get_by_label("Gain")
        track = handle.bounding_box()
        page.mouse.move(track["x"] + 10, track["y"] + track["height"] / 2)
        page.mouse.down()
        page.mouse.move(track["x"] + track["width"] + 20, track["y"], steps=100)
        page.mouse.up()
        expect(gain).to_have_text("100")
        after_drag = solves.inner_text()
        assert int(after_drag) < 60

        play = page.locator(".tr-play")
        play.click()
        expect(time).not_to_have_text("1")
        expect(play).to_have_text("Play")
        assert (time.inner_text(), solves.inner_text()) == ("1", after_drag)

        play.click()
        expect(time).not_to_have_text("1")
        page.get_by_role("button", name="Reset").click()
        page.wait_for_timeout(500)
        assert (play.inner_text(), time.inner_text(), gain.inner_text()) == ("Play", "1", "1")

        handle.press("Home")
        expect(page.locator(".explorer [role=alert]")).to_contain_text("ZeroDivisionError")
        page.get_by_role("button", name="Reset").click()
        expect(gain).to_have_text("1")
        expect(page.locator(".explorer [role=alert]")).to_be_hidden()
        handle.press("End")
        expect(gain).to_have_text("100")
        assert picture.evaluate("(svg) => svg.isConnected"), "a replaced picture would flicker"


def test_an_untrusted_notebook_shows_its_figures_and_its_links_reach_their_term_or_section(
    book, new_page, tmp_path
):
    shutil.copytree(book / "_sources", tmp_path, dirs_exist_ok=True)
    page = new_page(viewport={"width": 1280, "height": 800})
    expect.set_options(timeout=60_000)
    lesson = "lessons/foundations/three-questions"
    page.goto((book / f"{lesson}.html").as_uri())
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as a notebook").click()
    download.value.save_as(tmp_path / "alone.ipynb")
    shown = page.locator(".jp-NotebookPanel:not(.lm-mod-hidden)")

    def follow(notebook, link):
        """Most of a notebook is not drawn, so go first to the cell that holds the link."""
        cells = nbformat.read(tmp_path / notebook, as_version=4).cells
        cell = next(cell for cell in cells if link in cell.source)
        page.evaluate(
            "(path) => jupyterapp.commands.execute('docmanager:open', {path}).then((w) => w.context.ready)",
            notebook,
        )
        page.evaluate("(id) => jupyterapp.shell.currentWidget.setFragment(`#cell-id=${id}`)", cell.id)
        shown.locator(f".jp-mod-active a[href*='{link}']").first.click()

    with hosts.jupyterlab(tmp_path) as address:
        shutil.rmtree(tmp_path / ".jupyter/lab/user-settings")  # Learners have JupyterLab's defaults.
        page.goto(address.format("alone.ipynb"))
        picture = shown.locator(".jp-OutputArea img").first
        expect(picture).to_be_visible()
        page.wait_for_function("(picture) => picture.naturalWidth > 300", arg=picture.element_handle())

        follow("alone.ipynb", "#Where-the-links-lead")
        expect(shown.get_by_role("heading", name="Where the links lead")).to_be_in_viewport()
        follow(f"{lesson}.ipynb", "#cell-id=at-term-interaction")
        expect(shown.locator("strong", has_text=re.compile("^interaction$"))).to_be_in_viewport()
        expect(shown.get_by_role("heading", name="Glossary")).not_to_be_in_viewport()
        follow("lessons/control/quadratic-costs-and-limits.ipynb", "#cell-id=at-through")
        expect(shown.get_by_role("heading", name="Through the impact")).to_be_in_viewport()
