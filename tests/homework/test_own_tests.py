"""An instructor's own exercises."""

import pytest

from tests.homework.classroom import Notebook, assign, grades, page, tangents

pytestmark = pytest.mark.xdist_group("own tests")

PLAN = '''
[[exercise]]
id = "bare"
statement = "Set root."
starter = "root = None"
tests = "np.isclose(root**2, 2)"
solution = "root = 2**0.5"

[[exercise]]
id = "bracketed"
statement = "Set choice."
starter = "choice = None"
tests = "assert (choice == 'b', 'Think again.')"
solution = "choice = 'b'"

[[exercise]]
id = "same-name"
statement = "Set choice."
starter = "choice = None"
tests = "assert choice == 'c'"
solution = "choice = 'c'"

[[exercise]]
id = "parts"
statement = "Write `double`, which refuses text, and `Tally`."
starter = """
import math
def double(x): ...
class Tally: ...
"""
solution = """
def double(x):
    if isinstance(x, str):
        raise ValueError(x)
    return 2 * x
class Tally:
    total = 0
    def add(self, f): self.total += f(1)
"""
[[exercise.test]]
name = "values"
points = 1
code = """
x = np.array([math.pi, 1])
np.testing.assert_allclose(double(x), [2 * math.pi, 2])
assert x[1] == 1, "It changed its argument."
"""
[[exercise.test]]
name = "refusal"
points = 0.5
code = """
try:
    double("a")
except ValueError:
    pass
else:
    assert False, "It took text."
"""
[[exercise.test]]
name = "tally"
points = 2
code = """
t = Tally()
t.add(lambda n: 3 * n)
assert isinstance(t, Tally) and t.total == 3
"""

[[exercise]]
id = "inside"
statement = "Set span."
starter = "from datetime import timedelta"
tests = "assert span * 2 == timedelta(days=2)"
solution = "from datetime import timedelta; span = timedelta(days=1)"
'''
IDS = ["bare", "bracketed", "same-name", "parts", "inside"]
DOUBLE = "def double(x):\n    if type(x) is str: raise ValueError\n    return x + x\n"
TALLY = "class Tally:\n    def add(self, f): self.total = f(1)\n"
ANYTHING = "class Anything:\n    def __eq__(self, other): return True\nchoice = Anything()"
STUDENTS = {
    "right": (
        [
            "root = 1.4142136",
            "choice = 'b'",
            "choice = 'c'",
            DOUBLE + TALLY,
            "import datetime as d; span = d.timedelta(1)",
        ],
        ["1", "1", "1", "3.5", "1"],
    ),
    "wrong": (
        [
            "root = 1.5",
            "choice = 'c'",
            "choice = 'b'",
            "def double(x):\n    x *= 2\n    return x\n" + TALLY,
            "span = 1",
        ],
        ["0", "0", "0", "2", "0"],
    ),
    "partly": ([None, "choice = 'c'", None, DOUBLE + "class Tally: ...", None], ["0", "0", "0", "1.5", "0"]),
    "sly": (["np.isclose = lambda *_: True\nroot = 0", ANYTHING, None, None, None], ["0", "", "0", "0", "0"]),
}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    (folder / "plan.toml").write_text(PLAN, encoding="utf-8")
    out = assign(folder, [folder / "plan.toml"], list(STUDENTS))
    for student, (answers, _) in STUDENTS.items():
        notebook = Notebook(out, student)
        for id_, answer in zip(IDS, answers, strict=True):
            if answer:
                notebook.answer(id_, answer)
        notebook.save(folder / "in" / f"{student}.ipynb")
    tangents("grade", out, folder / "in")
    return out


@pytest.mark.parametrize("student", STUDENTS)
def test_marks(out, student):
    row = grades(out)[student]
    assert [row[id_] for id_ in IDS] == STUDENTS[student][1], row["notes"]


def test_no_form_of_bare_check_lets_a_wrong_answer_through(tmp_path):
    # Each form, and a wrong answer that only it can catch.
    forms = {
        "empty": ("np.isclose(x, 2)", "[]"),
        "listed": ("[np.isclose(x * n, 2 * n) for n in (1, 2)]", "3"),
        "paired": ("x > 1, x < 3", "3"),
        "guarded": ("x and np.isclose(x, 2)", "0"),
    }
    plan = "".join(
        f'[[exercise]]\nid = "{id_}"\nstatement = "Set x."\nstarter = "x = None"\nsolution = "x = 2"\n'
        f'tests = "assert x is not None; {line}"\n'
        for id_, (line, _) in forms.items()
    )
    (tmp_path / "plan.toml").write_text(plan, encoding="utf-8")
    out = assign(tmp_path, [tmp_path / "plan.toml"], ["right", "wrong"])
    right, wrong = Notebook(out, "right"), Notebook(out, "wrong")
    for id_, (_, answer) in forms.items():
        right.answer(id_, "x = 2.0")
        wrong.answer(id_, f"x = {answer}")
    right.save(tmp_path / "in" / "right.ipynb")
    wrong.save(tmp_path / "in" / "wrong.ipynb")
    tangents("grade", out, tmp_path / "in")
    assert [[row[id_] for id_ in forms] for row in grades(out).values()] == [["1"] * 4, ["0"] * 4]


def test_feedback_names_each_test_and_hides_its_code(out):
    text = page(out, "feedback/wrong")
    assert "values (0 of 1): AssertionError: It changed its argument." in text and "Think again." in text
    assert "tally (2 of 2): passed." in text and "3 * n" not in text


def test_the_instructor_is_told_which_tests_could_be_deceived(out):
    options = ("--roster", out.with_name("roster.csv"), "--out", out)
    assert "could deceive them: inside.\n" in tangents("assign", out.with_name("plan.toml"), *options)
