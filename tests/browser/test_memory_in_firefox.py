"""From file://, Firefox gives each page its own localStorage. The book must remember across its pages all the same."""

import os

import pytest

from lib.course import catalogue
from tests import hosts

LESSON = "lessons/foundations/three-questions"
QUESTION = "form.question:has([type=radio])"
VERDICT = f"document.querySelector('{QUESTION}').querySelector('.tr-note:not([hidden]) strong')?.textContent"
PROGRESS = "document.querySelector('.lesson-progress')?.textContent"


@pytest.fixture(scope="module")
def firefox():
    if not hosts.FIREFOX:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(hosts.NO_FIREFOX)
    with hosts.firefox() as session:
        yield session


def test_work_is_shared_by_the_pages_outlives_them_and_is_erased_from_all(book, firefox):
    def go(tab, name):
        tab.goto((book / f"{name}.html").as_uri())
        tab.evaluate("new Promise((resolve) => bookMemory.observe(resolve))")

    def draft(tab, key):
        return tab.evaluate(f"bookMemory.entries().get('{key}')?.record.draft")

    exercises = catalogue.exercises_of(LESSON)
    one, two = firefox.new_tab(), firefox.new_tab()
    go(one, LESSON)
    one.evaluate("localStorage.setItem('own', 'only here')")
    one.click(f"{QUESTION} input")
    one.click(f"{QUESTION} button")
    verdict = one.wait_for(VERDICT)
    go(two, "book/your-work")
    assert two.evaluate("localStorage.getItem('own')") is None, "This Firefox shares storage between files."
    assert two.wait_for(PROGRESS) == f"0/{len(exercises)}"

    # The last keystroke, as the reader follows a link.
    work = f"bookMemory.keep('exercise/{exercises[0].id}', {{done: true}})"
    one.evaluate(f"{work}, location.assign('../../book/sources.html')")
    two.wait_for(f"{PROGRESS} === '1/{len(exercises)}'")

    # Later than the frame can hear of it: this waits in the page's own storage for the next visit.
    leaving = "addEventListener('pagehide', () => bookMemory.keep('{}', {{draft: 'last'}}))"
    go(one, "book/how-to-use")
    one.evaluate(leaving.format("late"))
    go(one, "book/sources")
    go(one, "book/how-to-use")
    two.wait_for("bookMemory.entries().has('late')")
    assert draft(two, "late") == "last"

    one.evaluate(leaving.format("never-sent"))
    go(one, LESSON)
    assert one.wait_for(VERDICT) == verdict
    two.evaluate("window.confirm = () => true")
    two.click("#work-erase")
    one.wait_for(f"!{VERDICT} && !{PROGRESS}")
    go(one, "book/how-to-use")
    assert one.evaluate("[...bookMemory.entries().keys()]") == []
