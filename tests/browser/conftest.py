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
