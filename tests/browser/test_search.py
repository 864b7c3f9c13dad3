"""Search, from file://."""

import json
import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from lib.course import catalogue
from tangents import sources


@pytest.fixture
def search(book, new_page):
    """Searches on a phone. Nothing may be logged as an error, there or in a page that is opened from there."""
    page = new_page(viewport={"width": 390, "height": 800})
    errors = []
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error.message))

    def searched(query):
        page.goto(f"{(book / 'search.html').as_uri()}?q={quote(query)}")
        page.wait_for_selector("#search-results [role=status]:not(:empty)")
        return page

    yield searched
    assert errors == []


@pytest.mark.parametrize(
    ("query", "lesson", "word"),
    [
        ("Frechet", "what-a-derivative-promises", "Fréchet"),
        ("Fréchet", "what-a-derivative-promises", "Fréchet"),
        ("Gronwall", "variational-equation", "Grönwall"),
        ("GRO\N{COMBINING DIAERESIS}NWALL", "variational-equation", "Grönwall"),
        ("quaternions", "rotations-and-twists", "quaternion"),
        ("Stratonov", "planning-under-noise", "Stratonovich"),
        ("discrete_lqr", "library", "discrete_lqr"),
    ],
)
def test_a_word_is_found_however_it_is_typed(search, query, lesson, word):
    hit = search(query).locator(f"#search-results li:has(a[href*='/{lesson}.html'])").first
    assert word in hit.inner_text()


@pytest.mark.parametrize(
    ("query", "lesson", "words"),
    [("Gronwall", "variational-equation", "overtake"), ("costate", "glossary", "costate")],
)
def test_a_hit_opens_at_its_words(search, query, lesson, words):
    page = search(query)
    page.locator(f"#search-results a[href*='/{lesson}.html']").first.click()
    page.wait_for_selector("html.typeset:has(article)", state="attached")
    expect(page.locator("article mark").first).to_be_in_viewport()
    assert words in page.locator("article :is(p, dt):has(mark)").first.inner_text()
    assert page.evaluate("scrollY") > 800


def test_results_have_summaries_with_their_mathematics_typeset(search):
    page = search("costate")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("#search-results li").nth(20).locator("a")).to_be_focused()
    assert all(len(summary) > 20 for summary in page.locator("#search-results li > p").all_inner_texts())
    assert not re.search(r"[\\$]", page.locator("#search-results").text_content())
    assert page.locator("#search-results mjx-container").count() > 5
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize("query", ["mathcal", "<img src=x>zzz", "?!"])
def test_tex_and_markup_find_nothing(search, query):
    assert f"No section of the book has “{query}”" in search(query).inner_text("#search-results")


def test_the_index_gives_no_answer_away(book):
    index = (book / "search-places.js").read_text(encoding="utf-8")
    places = json.loads(index.removeprefix("Search.setIndex(").removesuffix(");"))

    def phrases(markdown):
        return set(re.findall(r"(?<= )(?:[a-z]+ ){9}", " ".join(markdown.split())))

    for lesson in sources.lessons():
        passages = (passage for place in places if place["page"] == lesson for passage in place["passages"])
        indexed = " ".join(piece for passage in passages for piece in passage)
        source = (sources.ROOT / f"{lesson}.md").read_text(encoding="utf-8")
        folded_cell = re.compile(r"^:tags: \[(?:hide|remove)-(?:input|cell).*?^```$", re.M | re.S)
        exercises = catalogue.exercises_of(lesson)
        shown = " ".join([folded_cell.sub("", source), *(exercise.statement for exercise in exercises)])
        shown = " ".join(re.sub(r"[*`]|\{term\}", "", shown).split())
        hidden = [*folded_cell.findall(source), *(exercise.solution for exercise in exercises)]
        secrets = {phrase for text in hidden for phrase in phrases(text) if phrase not in shown}
        assert secrets and [phrase for phrase in secrets if phrase in indexed] == [], lesson
        assert any(phrase in indexed for phrase in phrases(source)), lesson
