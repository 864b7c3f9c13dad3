"""One notebook, downloaded from its page."""

import re
from urllib.parse import unquote

import nbformat
import pytest

from tangents.book import notebook_files
from tests.static_host import static_host

LESSON = "lessons/foundations/three-questions"
FOLDER = "the (second) bóok's $ite"


@pytest.fixture(params=["disk", "host"])
def site(request, book, tmp_path):
    """The book's address, in a folder with an awkward name."""
    (tmp_path / FOLDER).symlink_to(book)
    if request.param == "disk":
        yield f"{tmp_path.as_uri()}/{FOLDER}/"
        return
    with static_host(tmp_path) as address:
        yield f"{address}/{FOLDER}/"


def test_it_is_saved_with_links_that_lead_to_the_site_and_counts_as_untouched(site, book, new_page, tmp_path):
    page = new_page(viewport={"width": 1280, "height": 800})
    page.goto(f"{site}{LESSON}.html")
    with page.expect_download() as under_title:
        page.get_by_role("link", name="Download as a notebook").click()
    page.locator(".dropdown-download-buttons").hover()
    with page.expect_download() as from_menu:
        page.locator(".btn-download-notebook-button").click()
    assert (
        under_title.value.suggested_filename == from_menu.value.suggested_filename == "three-questions.ipynb"
    )
    assert under_title.value.path().read_bytes() == from_menu.value.path().read_bytes()
    assert len(page.context.pages) == 1

    path = tmp_path / "alone.ipynb"
    under_title.value.save_as(path)
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    compile(notebook.cells[0].source, "the first cell", "exec")
    text = "\n".join(cell.source for cell in notebook.cells)
    assert ".ipynb" not in text
    addresses = set(map(unquote, re.findall(r"(?:file|http)://[^\s)`]+", text)))
    on_page = page.locator("article a.reference.internal:not([href^='#'], .page-only a)")
    assert addresses > set(map(unquote, on_page.evaluate_all("(links) => links.map((link) => link.href)")))
    for address in addresses:
        name, _, anchor = address.removeprefix(unquote(site)).partition("#")
        assert not anchor or f'id="{anchor}"' in (book / name).read_text(encoding="utf-8")
        assert (book / name).is_file()

    in_folder = nbformat.read(book / "_sources" / f"{LESSON}.ipynb", as_version=4)
    edited = tmp_path / "edited.ipynb"
    edited.write_bytes(path.read_bytes().replace(b"Run All", b"Run all"))
    assert notebook_files.save(in_folder, edited).startswith("kept")
    assert notebook_files.save(in_folder, path) == "written"
