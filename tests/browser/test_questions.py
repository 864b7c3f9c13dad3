import pytest

from lib.widgets import Option, multiple_choice, numeric_question


@pytest.fixture
def ask(new_page, shown):
    """A page that holds whichever question was last shown."""

    def opened():
        page = new_page()
        page.set_content(shown[-1])
        return page

    return opened


def reply(page):
    page.get_by_role("button", name="Check").click()
    return " ".join(page.locator(".tr-note:visible").all_inner_texts())


def test_a_number_is_read_however_it_is_written_and_never_guessed(ask):
    mistakes = {3.14: "Half a turn.", -6.28: "Backwards."}
    numeric_question("A turn?", 6.283, explanation="Two pi.", hint="In radians.", mistakes=mistakes)
    page = ask()
    for expected, spellings in {
        "Right. Two pi.": ["6.28", "6,28", "628e-2", "628E-2", " +6.28 ", ".628e1", "157/25"],
        "Not quite. Half a turn.": ["3,14"],
        "Not quite. Backwards.": ["-6.28", "−6,28"],
        "Not quite. In radians.": ["628", "0", "6.5"],
        "Right. Two pi. The comma was read as a decimal point": ["6,283"],
        "Type one number": ["", "6.28 rad", "6 28", "6,2,8", "0x6", "1/0", "Infinity", "<b>6.28</b>"],
    }.items():
        for spelling in spellings:
            page.get_by_role("textbox").fill(spelling)
            assert reply(page).startswith(expected), spelling


def test_each_option_has_its_own_reply_and_none_shows_before_checking(ask):
    multiple_choice("Which?", [Option("Up", "Gravity.", False), Option("Down", "It falls.", True)])
    page = ask()
    assert reply(page) == "Pick an option first."
    page.get_by_label("Up").check()
    assert reply(page) == "Not quite. Gravity."
    page.get_by_label("Down").check()
    assert page.locator(".tr-note:visible").count() == 0
    assert reply(page) == "Right. It falls."
