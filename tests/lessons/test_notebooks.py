"""The notebook of every page, as a learner gets it."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from lib.course import catalogue
from tangents import sources
from tangents.book import notebook_export

each_page = pytest.mark.parametrize("page", sources.pages(), ids=lambda page: Path(page).name)
each_lesson = pytest.mark.parametrize("page", sources.lessons(), ids=lambda page: Path(page).name)

# The notebooks that `tangents notebooks` wrote at commit 9823b20. Learners have saved these, so they must keep running.
RELEASED = zipfile.Path(Path(__file__).with_name("released-notebooks.zip"))

MOVE_EVERY_CONTROL = """
import gc
from lib.widgets.live import LiveExplorer

for _live in [thing for thing in gc.get_objects() if type(thing) is LiveExplorer]:
    assert not _live.view.error, _live.view.error
    for _name, _input in _live.inputs.items():
        # Next to each end is a value that the static page does not have.
        for _value in [0, 1, len(_input.options) - 2] if hasattr(_input, "options") else [True]:
            _input.value = _value
            assert not _live.view.error, f"{_name} at {_value}: {_live.view.error}"
        _live.reset()
"""


@pytest.fixture
def notebook(book, page):
    return nbformat.read(book / "_sources" / f"{page}.ipynb", as_version=4)


def text_of(notebook, kind):
    return "\n\n".join(cell.source for cell in notebook.cells if cell.cell_type == kind)


@each_page
def test_prose_has_no_myst_and_its_links_lead_to_notebooks(book, page, notebook):
    nbformat.validate(notebook)
    prose = text_of(notebook, "markdown")
    assert re.findall(r"\{[a-z-]+\}`|```\{|^:::|^\(\S+\)=|np\.float64|\[\]\(", prose, re.M) == []
    for link in re.findall(r"\]\(([^():]+\.(?:ipynb|html|md))\)", prose):
        assert ((book / "_sources" / page).parent / link).is_file() and link.endswith(".ipynb"), link


def test_following_next_from_the_contents_visits_every_notebook_in_order(book):
    def closing_links(path):
        last = nbformat.read(path, as_version=4).cells[-1].source
        return [(path.parent / link).resolve() for link in re.findall(r"\]\((\S+\.ipynb)\)", last)]

    first, *others = [(book / "_sources" / f"{page}.ipynb").resolve() for page in sources.pages()]
    assert closing_links(first) == others
    assert [closing_links(path) for path in others] == [[later, first] for later in others[1:]] + [[first]]


def test_the_first_lesson_runs_to_its_end_on_a_learners_own_model(book, tmp_path):
    notebook = nbformat.read(book / "_sources" / f"{sources.lessons()[0]}.ipynb", as_version=4)
    (cell,) = (cell for cell in notebook.cells if cell.source.startswith("model = swing.model"))
    own = "Model(lambda x, u, t: [x[2], x[3], u[0] - np.sin(x[0] - x[1]), u[1] - x[0] * x[3]], 4, 2)"
    cell.source = cell.source.replace("swing.model", own, 1)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [o for o in outputs if o.output_type == "error"] == []
    assert "differs from the book" in str(outputs)


@each_lesson
def test_solutions_are_folded_text_that_never_runs(page, notebook):
    folded = [
        solution
        for cell in notebook.cells
        for solution in re.findall(r'<details class="solution">.*?</details>', cell.source, re.S)
    ]
    code = text_of(notebook, "code")
    for exercise, solution in zip(catalogue.exercises_of(page), folded, strict=True):
        if exercise.answer:
            assert exercise.solution_code in solution
            assert exercise.solution_code not in code
            assert exercise.starter in code


def released(page):
    return nbformat.reads((RELEASED / f"{page}.ipynb").read_text(encoding="utf-8"), as_version=4)


def run_all(notebook, folder):
    """The outputs of Run All, and their HTML. No cell may fail, and every claim must hold."""
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [o for o in outputs if o.output_type == "error"] == []
    html = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert "differs from the book" not in html
    assert "cannot be asked" not in html
    return outputs, html


@each_page
def test_run_all_works_today_and_on_the_released_notebook(page, notebook, tmp_path):
    if (RELEASED / f"{page}.ipynb").exists() and text_of(released(page), "code") != text_of(notebook, "code"):
        run_all(released(page), tmp_path)
    notebook.cells.append(nbformat.v4.new_code_cell(MOVE_EVERY_CONTROL))
    outputs, html = run_all(notebook, tmp_path)
    assert [o for o in outputs if o.get("name") == "stderr"] == []
    if page in sources.lessons():
        checked = [exercise for exercise in catalogue.exercises_of(page) if exercise.answer]
        assert html.count('class="tr-note tr-blank') == len(checked)
        assert any("application/vnd.jupyter.widget-view+json" in output.get("data", {}) for output in outputs)


def test_every_released_page_keeps_its_address():
    assert {
        name.removesuffix(".ipynb") for name in RELEASED.root.namelist() if name.endswith(".ipynb")
    } <= set(sources.pages())


def test_without_the_package_the_first_cell_says_how_to_install_it(book, tmp_path):
    notebook = nbformat.read(book / "_sources" / f"{sources.lessons()[0]}.ipynb", as_version=4)
    assert notebook.cells[0].source == notebook_export.FIRST_CELL
    bare_python = [sys.executable, "-I", "-S", "-c", notebook_export.FIRST_CELL]
    result = subprocess.run(bare_python, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert "%pip install" in result.stderr.splitlines()[-1]
