"""A zero means a wrong answer: right notebooks of every shape get their marks, and doubtful ones go to a person."""

import pytest
from nbformat import v4

from tests.homework.classroom import Notebook, assign, find, grades, page, tangents

pytestmark = pytest.mark.xdist_group("zeros")

VALUE, FUNCTION, WRITTEN = "wrist-push", "affinity-test", "which-inputs-add"
NAME, RIGHT, GAP = "arm_acceleration_change", find(VALUE).solution_code, find(FUNCTION).solution_code
WRONG = f"{RIGHT} * 1.5"
BY_MATRIX = """c = data.c * np.cos(data.q2)
M = np.array([[data.a + data.b + 2 * c, data.b + c], [data.b + c, data.b]])"""
CASES = {}


def case(value, function="0"):
    """The marks that the notebook deserves; "" is for a person to decide."""
    return lambda change: CASES.setdefault(change.__name__, (change, [value, function]))


def with_value(notebook, before="", after=""):
    notebook.answer(VALUE, f"{before}\n{RIGHT}\n{after}")


@case("0", "1")
def helper_at_the_end(n):
    n.answer(FUNCTION, "def rate_gap(*a): return helper(*a)").append(GAP.replace("rate_gap", "helper"))
    n.answer(VALUE, WRONG)


@case("1", "1")
def working_at_the_end(n):
    n.append(BY_MATRIX, f"{NAME} = np.linalg.solve(M, [0, data.push])[0]", GAP)


@case("1")
def typed_into_the_data_cell(n):
    n.cell(f"data-{VALUE}")["source"] = f"{n.source(f'data-{VALUE}')}\n{RIGHT}"


@case("1")
def under_a_pasted_copy_of_the_data(n):
    n.append(f"{n.source(f'data-{VALUE}')}\n{RIGHT}")


@case("1")
def typed_into_the_check(n):
    n.cell(f"check-{VALUE}")["source"] = f"{RIGHT}\n{n.source(f'check-{VALUE}')}"


@case("1", "1")
def fresh_notebook_that_reuses_a_name(n):
    data = n.source(f"data-{VALUE}").partition("\n")[2]
    n.afresh(data, BY_MATRIX, f"{NAME} = np.linalg.solve(M, [0, data.push])[0]", "M = np.eye(3)", GAP)


@case("1", "1")
def fresh_notebook_without_its_data(n):
    n.afresh(BY_MATRIX, f"{NAME} = np.linalg.solve(M, [0, data.push])[0]", GAP)


@case("1", "1")
def names_reused_further_down(n):
    n.solve(VALUE).answer(FUNCTION, f"K = 1\n{GAP} * K").append(f"K = {NAME} = 'something else'")


@case("1", "1")
def markdown_and_raw(n):
    n.answer(VALUE, f"Here it is:\n```python\n{RIGHT}\n```").solve(FUNCTION)
    n.cell(f"answer-{VALUE}")["cell_type"], n.cell(f"answer-{FUNCTION}")["cell_type"] = "markdown", "raw"


@case("1")
def an_old_attempt_made_raw(n):
    n.solve(VALUE).insert(f"answer-{VALUE}", WRONG)
    next(cell for cell in n.cells if cell["source"] == WRONG)["cell_type"] = "raw"


@case("1", "1")
def colabs_numpy(n):
    with_value(n, after=f"{NAME} = float(np.array([{NAME}])) / 2\n{NAME} *= np.trapz([2, 2])")
    n.answer(FUNCTION, f"import math\n{GAP} * math.sqrt(np.ones(1)) * float(np.ones((1, 1)))")


@case("1")
def colabs_imports_and_commands(n):
    n.insert("setup", "from google.colab import drive, files\nimport math\ndrive.mount('/content/drive')")
    n.insert("setup", "!pip -q install nothing-at-all\n%matplotlib inline").insert("setup", "pip install x")
    with_value(n, after=f"{NAME} *= math.cos(0)\nfiles.download('x')")


@case("1", "1")
def saves_into_its_own_folders(n):
    plot = "import matplotlib.pyplot as plt\nplt.plot([1])\nplt.savefig('figures/a.png')\nplt.show()"
    with_value(n, before=f"{plot}\nnp.savetxt('/content/drive/a.txt', [1])")
    n.answer(FUNCTION, GAP.replace("    both", "    np.savetxt('results/x.txt', x)\n    both", 1))


@case("1", "1")
def magics(n):
    n.insert("setup", f"%%writefile mine.py\n{GAP}").answer(FUNCTION, "from mine import rate_gap")
    n.answer(VALUE, f"%%time\n{RIGHT}")


@case("1")
def threads_and_libraries(n):
    libraries = (
        "import shutil, casadi, pandas, scipy.optimize\nfrom concurrent.futures import ThreadPoolExecutor"
    )
    copies = "pandas.DataFrame([2]).to_csv('a'); shutil.copy2('a', 'b'); two = pandas.read_csv('b')['0'][0]"
    with_value(
        n,
        f"{libraries}\n{copies}",
        f"{NAME} = casadi.DM(ThreadPoolExecutor().submit(float, {NAME}).result())",
    )
    n.insert(f"answer-{VALUE}", f"{NAME} = {NAME} / 2").insert(f"check-{VALUE}", f"{NAME} *= int(two)")


@case("0", "0")
def wrong(n):
    n.insert("setup", "from google.colab import drive\ndrive.mount('/content/drive')\n!pip -q install x")
    n.answer(VALUE, WRONG).answer(FUNCTION, f"{GAP} + 1")


@case("0", "0")
def slips_of_the_pen(n):
    n.answer(VALUE, f"{NAME} = dta.push").answer(FUNCTION, "def rate_gap(f, x, *_): return x[99]")


@case("", "1")
def under_another_name(n):
    n.answer(VALUE, RIGHT.replace(NAME, "result")).solve(FUNCTION)


@case("", "")
def work_that_cannot_be_placed(n):
    n.append(RIGHT.replace(NAME, "result"))


@case("")
def answered_in_words(n):
    n.cells.insert(n.cells.index(n.cell(f"check-{VALUE}")), v4.new_markdown_cell("I get -9.1 rad/s²."))


@case("", "")
def needs_what_is_not_here(n):
    n.answer(VALUE, f"{NAME} = np.loadtxt('mine.txt')")
    n.answer(FUNCTION, GAP.replace("    both", "    import not_installed\n    both", 1))


@case("", "")
def looks_for_what_is_not_here(n):
    n.answer(VALUE, f"import glob\n{NAME} = np.load(glob.glob('*.npy')[0])")
    fallback = "try:\n    from not_installed import one\nexcept ImportError:\n    one = 0"
    n.answer(FUNCTION, f"{fallback}\n{GAP} * one")


@case("1", "")
def borrows_from_an_exercise_that_needs_what_is_not_here(n):
    with_value(n, after="one = 0\none = np.loadtxt('mine.txt')")
    n.answer(FUNCTION, f"{GAP} * one")


@case("1", "0")
def wrong_whatever_failed_in_another_exercise(n):
    with_value(n, after="import os\nif os.path.exists('mine.txt'): pass\none = np.loadtxt('mine.txt')")
    n.answer(FUNCTION, f"{GAP} + 1")


@case("", "1")
def right_only_out_of_order(n):
    n.answer(VALUE, f"{RIGHT} * one()").answer(FUNCTION, f"def one(): return 1\n{GAP}")


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zeros")
    out = assign(folder, [VALUE, FUNCTION, WRITTEN], [*CASES, "cut"])
    for student, (change, _) in CASES.items():
        change(notebook := Notebook(out, student))
        notebook.save(folder / "in" / student / "hw1.ipynb")
    notebook = Notebook(out, "cut").answer(VALUE, f"θ = 1\n{RIGHT} * θ").answer(FUNCTION, "# ω")
    content = notebook.text().encode()
    (folder / "in" / "cut.ipynb").write_bytes(content[: content.index("ω".encode()) + 1])
    tangents("grade", out, folder / "in")
    return out


@pytest.mark.parametrize("student", CASES)
def test_marks(out, student):
    row, expected = grades(out)[student], CASES[student][1]
    assert [row[VALUE], row[FUNCTION]] == expected, row["notes"]
    if "" in expected:
        assert row["status"] == "needs manual marks" and "needs a look" in row["notes"]
        assert f"({student}): not marked yet" in page(out, "written-answers")


def test_a_notebook_cut_short_in_the_middle_of_a_letter_keeps_its_others(out):
    row = grades(out)["cut"]
    assert [row[VALUE], row[FUNCTION], row["status"]] == ["1", "", "could not be graded"]
    assert "θ = 1" in page(out, "feedback/cut")


@pytest.mark.parametrize(("other", "mark"), [("working.py", ""), ("part 2.ipynb", ""), ("essay.pdf", "0")])
def test_a_blank_answer_waits_if_other_code_came_with_it(tmp_path, other, mark):
    out = assign(tmp_path, [VALUE, FUNCTION], ["a"])
    Notebook(out, "a").solve(FUNCTION).save(tmp_path / "in" / "a" / "hw1.ipynb")
    if other.endswith(".ipynb"):
        Notebook(out, "a").afresh(RIGHT).save(tmp_path / "in" / "a" / other)
    else:
        (tmp_path / "in" / "a" / other).write_text(RIGHT, encoding="utf-8")
    tangents("grade", out, tmp_path / "in")
    assert [grades(out)["a"][id_] for id_ in (VALUE, FUNCTION)] == [mark, "1"]


def test_each_exercise_has_its_own_data_and_its_own_use_of_a_shared_name(tmp_path):
    pair = ["preheat-with-least-squared-input", "scalar-ilqr-for-a-fishery"]
    assert len({find(id_).answer.name for id_ in pair}) == 1
    out = assign(tmp_path, [VALUE, *pair], ["all", "first", "elsewhere"])
    Notebook(out, "all").solve(VALUE, *pair).save(tmp_path / "in" / "all.ipynb")
    Notebook(out, "first").solve(pair[0]).save(tmp_path / "in" / "first.ipynb")
    Notebook(out, "elsewhere").append(RIGHT).save(tmp_path / "in" / "elsewhere.ipynb")
    tangents("grade", out, tmp_path / "in")
    marks = [[row[id_] for id_ in (VALUE, *pair)] for row in grades(out).values()]
    assert marks == [["1", "1", "1"], ["0", "1", "0"], ["", "0", ""]]
