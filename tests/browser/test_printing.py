"""A lesson printed from the dark theme."""

from tests.hosts import open_page

# The palest ink of each kind, from 0 for black to 255 for white, and how many things are folded.
APPEARANCE = """() => {
    const shade = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).reduce((sum, part) => sum + part / 3, 0);
    const shown = (selector) => [...document.querySelectorAll(selector)].filter((node) => node.checkVisibility());
    const palest = (selector) => Math.max(...shown(selector).map((node) => shade(getComputedStyle(node).color)));
    return {
        inks: [
            palest("article :is(p, li, h2, a, mjx-container)"),
            palest("article pre, article pre span"),
            palest(".explorer, .book-figure"),
        ],
        paper: shade(getComputedStyle(document.body).backgroundColor),
        solutions: shown("details.solution").map((fold) => fold.querySelector("summary + *").checkVisibility()),
        bars: shown("article details:not([open])").length,
    };
}"""


def test_paper_is_dark_on_white_with_whole_solutions_and_the_screen_is_left_as_it_was(book, new_page):
    page = new_page(color_scheme="dark")
    open_page(page, book / "lessons/transport/the-adjoint.html")
    page.locator("details.solution > summary").first.click()
    screen = page.evaluate(APPEARANCE)
    assert screen["paper"] < 50 and screen["solutions"][:2] == [True, False]

    page.emulate_media(media="print")
    page.wait_for_selector("html[data-theme=light]", state="attached")
    paper = page.evaluate(APPEARANCE)
    assert all(0 <= ink < 150 for ink in paper["inks"]) and paper["paper"] > 250
    assert paper["solutions"] == [True] * len(screen["solutions"]) and paper["bars"] == 0
    page.emulate_media(media="null")
    page.wait_for_selector("html[data-theme=dark]", state="attached")

    # Real printing lays the page out as soon as this event is over.
    page.evaluate(f"addEventListener('beforeprint', () => (window.printed = ({APPEARANCE})()))")
    page.pdf(page_ranges="1")
    assert page.evaluate("printed.solutions") == paper["solutions"]
    assert page.evaluate("document.documentElement.dataset.theme") == "dark"
    assert page.evaluate(APPEARANCE)["solutions"] == screen["solutions"]
