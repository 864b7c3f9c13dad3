"""The book installed in an empty environment, from a git URL and from the site's download."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from tangents import sources
from tests import hosts

pytestmark = pytest.mark.xdist_group("installed")

UV = [sys.executable, "-m", "uv"]
CLEAN = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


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
    run(*UV, "venv", "--python", sys.executable, venv)
    run(*UV, "pip", "install", "--python", venv, "-c", clone / "requirements.txt", f"git+{clone.as_uri()}")
    clone.rename(home / "gone")
    return scripts / "tangents", {**CLEAN, "XDG_CACHE_HOME": str(home / "cache")}


def test_build(installed, tmp_path):
    tangents, env = installed
    run(tangents, "build", "reading-a-residual", "--out", "my book", cwd=tmp_path, env=env)
    site = tmp_path / "my book" / "html"
    assert 'class="explorer"' in (site / "lessons/residuals/reading-a-residual.html").read_text(
        encoding="utf-8"
    )
    for asset in ("book.css", "widgets.css", "explorer.js", "mathjax/tex-chtml.js"):
        assert (site / "_static" / asset).is_file()


def contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_an_installed_book_makes_the_same_wheel_as_a_checkout_and_it_lacks_nothing(installed, book, tmp_path):
    tangents, env = installed
    code = (
        "import pathlib, sys; from tangents import sources; from tangents.book import archive; "
        "archive.write(sources.ROOT, *map(pathlib.Path, sys.argv[1:])); print(sources.LIBRARY.parent)"
    )
    packages = Path(
        run(
            tangents.with_name("python"), "-c", code, book / "_sources", tmp_path, cwd=tmp_path, env=env
        ).strip()
    )
    (wheel,) = tmp_path.glob("*.whl")
    assert contents(wheel) == contents(book / wheel.name)
    from_git = (
        file for name in ("lib", "tangents") for file in (packages / name).rglob("*") if file.is_file()
    )
    names = {file.relative_to(packages).as_posix() for file in from_git if file.suffix != ".pyc"}
    assert names - set(contents(wheel)) == set()


def test_a_reader_of_the_site_follows_its_lines_and_works_a_lesson_in_jupyterlab(book, new_page, tmp_path):
    page = new_page(viewport={"width": 1280, "height": 1000})
    page.goto((book / "book/how-to-use.html").as_uri())
    with page.expect_download() as download:
        page.get_by_role("link", name="all the notebooks").click()
    shutil.unpack_archive(download.value.path(), tmp_path, "zip")
    folder = tmp_path / "tangents-and-residuals"
    lines = page.locator("pre", has_text=".venv/bin/").inner_text().strip().splitlines()
    assert all(line in (folder / "README.txt").read_text(encoding="utf-8") for line in lines)
    (wheel,) = folder.glob("*.whl")
    alone = page.get_by_role("link", name="the package alone").get_attribute("href")
    assert (book / "book" / unquote(alone)).read_bytes() == wheel.read_bytes()

    create, install, start = lines
    path = f"{Path(sys.executable).parent}{os.pathsep}{CLEAN['PATH']}"
    env = {**CLEAN, "PATH": path, "XDG_CACHE_HOME": str(tmp_path / "cache")}
    run(create, shell=True, cwd=folder, env=env)
    # pip would take minutes over the wheel's dependencies. uv puts their pinned versions in place first.
    venv = ["--python", folder / ".venv"]
    run(*UV, "pip", "install", *venv, "-c", sources.ROOT / "requirements.txt", wheel)
    run(*UV, "pip", "uninstall", *venv, "tangents-and-residuals")
    run(install, shell=True, cwd=folder, env={**env, "PIP_NO_INDEX": "1"})
    (folder / "notebooks" / f"{sources.lessons()[-1]}.ipynb").unlink()

    expect.set_options(timeout=60_000)
    with hosts.jupyterlab(folder, start.split(), env) as address:
        assert all((folder / "notebooks" / f"{name}.ipynb").is_file() for name in sources.pages())
        assert not (tmp_path / "cache" / "tangents-and-residuals").exists(), "no lesson had to run"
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
