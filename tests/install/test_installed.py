"""The book installed from a git URL into an empty environment, and used far from its sources."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tangents import sources
from tests import hosts

pytestmark = pytest.mark.xdist_group("installed")


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The `tangents` command, and the environment variables to run it with."""
    home = tmp_path_factory.mktemp("installed")
    clone, venv = home / "clone", home / "venv"
    shutil.copytree(
        sources.ROOT,
        clone,
        ignore=shutil.ignore_patterns(".git", ".venv", "node_modules", "_build", ".*_cache"),
    )
    git = ["git", "-C", clone, "-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        run(*git, *step)
    scripts = venv / Path(sys.executable).parent.name
    uv = [sys.executable, "-m", "uv"]
    run(*uv, "venv", "--python", sys.executable, venv)
    run(*uv, "pip", "install", "--python", venv, "-c", clone / "requirements.txt", f"git+{clone.as_uri()}")
    clone.rename(home / "gone")
    return scripts / "tangents", {**os.environ, "XDG_CACHE_HOME": str(home / "cache")}


def test_build(installed, tmp_path):
    tangents, env = installed
    run(tangents, "build", "reading-a-residual", "--out", "my book", cwd=tmp_path, env=env)
    html = tmp_path / "my book" / "html"
    assert 'class="explorer"' in (html / "lessons/residuals/reading-a-residual.html").read_text(
        encoding="utf-8"
    )
    for asset in ("book.css", "widgets.css", "explorer.js", "mathjax/tex-chtml.js"):
        assert (html / "_static" / asset).is_file()


def test_a_learner_opens_a_lesson_in_jupyterlab(installed, new_page, tmp_path):
    tangents, env = installed
    run(tangents, "notebooks", "notebooks", cwd=tmp_path, env=env)
    assert all((tmp_path / "notebooks" / f"{page}.ipynb").is_file() for page in sources.pages())

    page = new_page(viewport={"width": 1280, "height": 1000})
    expect.set_options(timeout=60_000)
    with hosts.jupyterlab(tmp_path, [tangents, "lab"], env) as address:
        hosts.run_all(page, address.format("lessons/foundations/three-questions.ipynb"))
        expect(page.locator(".tr-blank").first).to_be_attached()
        expect(page.locator("details.solution pre").first).to_be_hidden()

        swings = page.locator(".explorer").nth(1)
        gap = swings.locator(".tr-readouts dd").first
        expect(gap).not_to_have_text("0.00°")
        swings.locator("input[type=range]").first.press("Home")
        expect(gap).to_have_text("0.00°")

        choice, number = page.locator(".question").nth(0), page.locator(".question").nth(1)
        choice.get_by_label("but not the final posture").check()
        choice.get_by_role("button", name="Check").click()
        expect(choice.locator(".tr-correct")).to_be_visible()
        expect(number.locator("legend mjx-container").first).to_be_visible()
        # Typed key by key, because outside a text box digits are JupyterLab's shortcuts.
        answer = float(number.locator(".tr-correct").get_attribute("data-value"))
        number.get_by_role("textbox").click()
        page.keyboard.type(f"{answer:.3g}\n".replace(".", ","))
        expect(number.locator(".tr-correct")).to_be_visible()
