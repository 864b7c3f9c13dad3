"""What Python refuses to ask. How a question responds is in tests/browser."""

import pytest

from lib.widgets import Option, multiple_choice, numeric_question

UNANSWERABLE = [
    lambda: multiple_choice("Which?", [Option("a", "", True), Option("b", "", True)]),
    lambda: multiple_choice("Which?", [Option("a", "", False), Option("b", "", False)]),
    lambda: numeric_question("How much?", float("nan"), explanation="", hint=""),
    lambda: numeric_question("How much?", 0.0, explanation="", hint=""),
    lambda: numeric_question("How much?", 1.0, explanation="", hint="", mistakes={1.01: "No."}),
]


@pytest.mark.parametrize("ask", UNANSWERABLE)
def test_a_question_without_one_answer_fails_the_build(ask, in_build):
    with pytest.raises(ValueError, match="cannot be asked"):
        ask()


@pytest.mark.parametrize("ask", UNANSWERABLE)
def test_in_a_notebook_it_leaves_a_note_instead(ask, shown):
    ask()
    assert "cannot be asked" in shown[0]
    assert "<form" not in shown[0]


def test_markdown_and_mathematics_are_rendered_and_html_is_not(in_build, shown):
    multiple_choice("Is $a_1<b_1$ *so*?", [Option("<img>", "", True), Option("no", "", False)])
    assert r"\(a_1&lt;b_1\)" in shown[0]
    assert "<em>so</em>" in shown[0]
    assert "<img>" not in shown[0]
