import os

import pytest

from lib import host
from lib.widgets import scripts


@pytest.fixture
def alone(new_page, tmp_path):
    """Opens markup in a page of its own, with the explorers' script and style sheet."""

    def opened(markup, query="", **options):
        path = tmp_path / "alone.html"
        head = f"<style>{host.asset('widgets.css')}</style><script>{scripts.for_page()}</script>"
        viewport = '<meta name="viewport" content="width=device-width">'
        path.write_text(f'<!doctype html><meta charset="utf-8">{viewport}{head}{markup}', encoding="utf-8")
        page = new_page(**options)
        page.goto(path.as_uri() + query)
        page.wait_for_function("!document.querySelector('.tr-controls:disabled')")
        return page

    return opened


@pytest.fixture(scope="session")
def page_python(book):
    """The build leaves the page's Python out where it has no npm."""
    if not (book / "_static" / "python" / "pyodide.js").is_file():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("The book was built without npm.")
