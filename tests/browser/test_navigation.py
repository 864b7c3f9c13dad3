"""Search, the glossary and the library reference, from file://."""

from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

import pytest

from tangents import sources
from tests.hosts import open_page


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("saltation", "sensitivity-at-impact"),
        ("quaternion", "rotations-and-twists"),
        ("discrete_lqr", "library"),
    ],
)
def test_search_finds_the_page(book, new_page, query, found):
    page = new_page()
    page.goto(f"{(book / 'search.html').as_uri()}?q={query}")
    page.locator(f"#search-results a[href*='{found}.html']").first.click()
    page.wait_for_url(lambda url: f"{found}.html" in url)
    assert query in page.inner_text("article").lower()


def test_a_term_leads_to_its_definition(book, new_page):
    page = new_page()
    open_page(page, book / "lessons/control/the-quadrotor.html")
    page.locator("article a:has(.std-term)", has_text="manifold").click()
    assert "smooth coordinates" in page.locator("dt:target + dd").inner_text()


class Links(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.ids, self.addresses = set(), set()
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        named = dict(attributes)
        self.ids.add(named.get("id"))
        if tag == "a" and named.get("href"):
            self.addresses.add(named["href"])


def test_every_link_within_the_book_has_its_target(book):
    pages = {path: Links(path) for path in ((book / f"{page}.html").resolve() for page in sources.pages())}
    broken, followed = [], 0
    for path, page in pages.items():
        for address in (parts for parts in map(urlsplit, page.addresses) if not parts.scheme):
            target = (path.parent / unquote(address.path)).resolve() if address.path else path
            anchored = (
                not address.fragment or target not in pages or unquote(address.fragment) in pages[target].ids
            )
            followed += 1
            if not (target.is_file() and anchored):
                broken.append((path.name, address.geturl()))
    assert broken == [] and followed > len(pages)
