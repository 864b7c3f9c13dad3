"""A reader works the exercises of real pages."""

import os

import pytest
from playwright.sync_api import expect

from lib.course import catalogue
from tests import hosts
from tests.static_host import static_host

pytestmark = [pytest.mark.xdist_group("working"), pytest.mark.usefixtures("page_python")]

LESSON = "lessons/foundations/three-questions"
CODE = catalogue.find("affinity-test")
NUMERIC = next(exercise for exercise in catalogue.exercises_of(LESSON) if exercise.kind == "numeric")
WRITTEN = next(exercise for exercise in catalogue.exercises_of(LESSON) if exercise.kind == "written")
WAIT = {"timeout": 90_000}


class Work:
    def __init__(self, page, exercise):
        self.section = page.locator(f'[data-exercise="{exercise.id}"]')
        self.section.locator(".work").scroll_into_view_if_needed()
        if exercise.answer:
            self.section.locator(".cm-editor").wait_for()
        self.editor = self.section.get_by_role("textbox", name=exercise.title)
        self.verdict = self.section.get_by_role("status")
        self.output = self.section.locator(".work-output")

    def press(self, name):
        self.section.get_by_role("button", name=name, exact=True).click()

    def start(self, code):
        self.editor.fill(code)
        self.press("Run")

    def run(self, code):
        self.start(code)
        expect(self.verdict).not_to_have_attribute("data-status", "running", **WAIT)
        return self.verdict.inner_text()

    def code(self):
        return "\n".join(line.rstrip("\n") for line in self.editor.locator(".cm-line").all_inner_texts())


@pytest.fixture(scope="module")
def shared(book, browser):
    """One page for the tests that only run code, so that Python starts once."""
    page = browser.new_page()
    hosts.open_page(page, book / f"{LESSON}.html")
    yield page
    page.close()


@pytest.fixture
def fresh(book, browser):
    with browser.new_context() as context:
        page = context.new_page()
        hosts.open_page(page, book / f"{LESSON}.html")
        yield page


def test_from_a_static_host_python_loads_when_an_editor_gets_focus_and_from_nowhere_else(book, browser):
    with static_host(book) as site, browser.new_context() as context:
        page, asked = context.new_page(), []
        context.on("request", lambda request: asked.append(request.url))
        page.goto(f"{site}/{LESSON}.html")
        page.wait_for_selector("html.typeset", state="attached")
        assert [url for url in asked if "/python/" in url] == []
        work = Work(page, CODE)
        assert [url for url in asked if "/python/" in url] == [f"{site}/_static/python/editor.js"]
        with page.expect_worker(**WAIT):
            work.editor.click()
        assert work.run(CODE.solution_code).startswith("Correct.")
        assert [url for url in asked if not url.startswith((site, "data:", "blob:"))] == []


def test_output_shows_and_a_traceback_has_only_the_readers_lines(shared):
    work = Work(shared, CODE)
    verdict = work.run("print('<b>before</b>')\nnp.linalg.inv(np.zeros((2, 2)))")
    assert verdict == "Line 2 raised LinAlgError: Singular matrix"
    printed = work.output.inner_text()
    assert printed.startswith("<b>before</b>\n") and "np.linalg.inv(np.zeros((2, 2)))" in printed
    assert printed.count("File ") == 1

    verdict = work.run(f"def {CODE.answer.name}(*arguments):\n    first = 1\n    return first + second")
    assert verdict.startswith("Not yet.") and "NameError" in verdict.splitlines()[0]
    assert "line 3" in work.output.inner_text() and work.output.inner_text().count("File ") == 1

    assert work.run("x = 1\nif x\n").startswith("Python cannot read line 2")
    assert work.run("raise SystemExit").startswith("Line 1 raised SystemExit")
    assert "RecursionError" in work.run("def f(): f()\nf()")
    work.run("for i in range(100_000): print(i)")
    assert len(work.output.inner_text()) < 21_000 and "Only the first" in work.output.inner_text()


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("import pandas as pd", "pandas"),
        ("from scipy.signal import butter", "scipy.signal"),
        ("from scipy.linalg import schur", "scipy.linalg.schur"),
        ("import scipy.optimize\nscipy.optimize.linprog", "scipy.optimize.linprog"),
        ("from lib.dynamics import simulate", "lib.dynamics.simulate"),
        ("def rate_gap(*arguments):\n    import sympy", "sympy"),
    ],
)
def test_what_the_page_lacks_needs_the_notebook(shared, code, name):
    verdict = Work(shared, CODE).run(code)
    assert name in verdict and "needs the notebook" in verdict


def test_the_scratch_pad_has_the_data_and_draws(shared):
    work = Work(shared, NUMERIC)
    name, value = next(iter(vars(NUMERIC.data()).items()))
    work.run(
        f"import matplotlib.pyplot as plt\nplt.plot([0, 1, 4])\nplt.xlabel('time')\ndata.{name} += 1\ndata.{name}"
    )
    assert float(work.output.inner_text()) == value + 1
    figure = work.section.locator(".work-figures img")
    assert figure.evaluate("(image) => image.decode().then(() => image.naturalWidth)") > 300
    assert figure.get_attribute("alt")
    assert work.run(NUMERIC.solution_code).startswith("Correct.")
    assert figure.count() == 0


def test_an_endless_loop_is_stopped_by_hand_or_by_the_clock_and_the_next_run_works(fresh):
    work = Work(fresh, CODE)
    fresh.clock.install()
    for stop, said in (
        (lambda: work.press("Stop"), "Stopped."),
        (lambda: fresh.clock.fast_forward(15_000), "never ends"),
    ):
        work.start("print('going round')\nwhile True: pass")
        expect(work.output).to_contain_text("going round", **WAIT)
        stop()
        expect(work.verdict).to_contain_text(said)
    assert work.run(CODE.solution_code).startswith("Correct.")


def test_work_survives_a_reload_and_start_again_can_be_undone(fresh, book):
    code, numeric, written = (Work(fresh, exercise) for exercise in (CODE, NUMERIC, WRITTEN))
    code.editor.fill("mine = '</textarea><img src=x>'")
    numeric.press("New numbers")
    assert repr(NUMERIC.data(1)) in numeric.section.locator(".work-data").inner_text()
    for seed, verdict in ((0, "Not yet."), (1, "Correct.")):
        numeric.section.get_by_label("Your answer").fill(f"{NUMERIC.answer.expected(NUMERIC.data(seed)):.6g}")
        numeric.press("Check")
        expect(numeric.verdict).to_contain_text(verdict)
    written.editor.fill("My <i>attempt</i>")
    written.section.get_by_text("What a good answer contains").click()
    written.section.get_by_role("checkbox").nth(1).check()

    hosts.open_page(fresh, book / f"{LESSON}.html")
    code, numeric, written = (Work(fresh, exercise) for exercise in (CODE, NUMERIC, WRITTEN))
    assert code.code() == "mine = '</textarea><img src=x>'"
    assert repr(NUMERIC.data(1)) in numeric.section.locator(".work-data").inner_text()
    expect(numeric.verdict).to_contain_text("Correct.")
    expect(written.editor).to_have_value("My <i>attempt</i>")
    expect(written.verdict).to_contain_text(f"1 of the {len(WRITTEN.checklist)}")

    code.press("Start again")
    assert code.code().strip() == CODE.starter
    code.editor.fill("second = 'thoughts'")
    hosts.open_page(fresh, book / f"{LESSON}.html")
    code = Work(fresh, CODE)
    code.press("Bring my code back")
    assert code.code() == "mine = '</textarea><img src=x>'"


def test_back_puts_nobodys_text_in_another_box(fresh, book):
    last = [exercise for exercise in catalogue.exercises_of(LESSON) if exercise.kind == "written"][-1]
    Work(fresh, NUMERIC).editor.fill("# my pad")
    Work(fresh, CODE).editor.fill("# my code")
    Work(fresh, last).editor.fill("My words")
    fresh.goto((book / "book" / "sources.html").as_uri())
    fresh.go_back()
    fresh.wait_for_selector("html.typeset", state="attached")
    assert [Work(fresh, NUMERIC).code(), Work(fresh, CODE).code()] == ["# my pad", "# my code"]
    expect(Work(fresh, last).editor).to_have_value("My words")


def test_a_verdict_on_code_says_when_the_code_has_changed(shared):
    work = Work(shared, NUMERIC)
    assert work.run(NUMERIC.solution_code).startswith("Correct.")
    work.editor.fill("something = 'else'")
    expect(work.verdict).to_contain_text("Before your last change")


def test_a_solution_shows_no_verdict_of_its_own(shared):
    assert shared.locator("details.solution pre").count()
    assert shared.locator("details.solution .tr-note").count() == 0


def test_firefox_gives_the_same_verdicts_from_disk(book):
    if not hosts.FIREFOX:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(hosts.NO_FIREFOX)
    with hosts.firefox() as firefox:
        tab = firefox.new_tab()
        tab.goto((book / f"{LESSON}.html").as_uri())
        for exercise in (exercise for exercise in catalogue.exercises_of(LESSON) if exercise.answer):
            section, slip = f"[data-exercise={exercise.id}]", exercise.slips[0]
            tab.wait_for(
                f"document.querySelector('{section} .work').scrollIntoView({{behavior: 'instant'}}), "
                f"document.querySelector('{section} .cm-editor') !== null"
            )
            mistaken = exercise.solution_code.replace(slip.old, slip.new)
            for code, said in ((exercise.solution_code, "Correct."), (mistaken, slip.hint)):
                tab.fill(f"{section} .cm-content", code)
                tab.click(f"{section} .work-run")
                verdict = f"{section} [role=status]:not([data-status=running])"
                assert said in tab.wait_for(f"document.querySelector('{verdict}')?.textContent", 120)
