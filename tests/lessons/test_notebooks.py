"""The notebook of every page, as a learner gets it."""

import json
import re
import subprocess
import sys
import tomllib
import zipfile
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import pytest
from bs4 import BeautifulSoup
from docutils.nodes import make_id
from nbclient import NotebookClient

from lib.course import catalogue
from tangents import kernels, sources
from tests.lessons import true_pictures

each_page = pytest.mark.parametrize("page", sources.pages(), ids=lambda page: Path(page).name)
each_lesson = pytest.mark.parametrize("page", sources.lessons(), ids=lambda page: Path(page).name)
reads_the_pages = pytest.mark.xdist_group("articles")  # One process then parses each page, once.

# The notebooks that `tangents notebooks` wrote at commit 9823b20. Learners have saved these, so they must keep running.
RELEASED = zipfile.Path(Path(__file__).with_name("released-notebooks.zip"))
RELEASED_PAGES = [name.removesuffix(".ipynb") for name in RELEASED.root.namelist() if name.endswith(".ipynb")]

CHANGES = tomllib.loads(Path(__file__).with_name("changed-parameters.toml").read_text(encoding="utf-8"))

KEEP_EXPLORERS = """
import lib.widgets.live

_explorers, _start = [], lib.widgets.live.LiveExplorer.__init__
lib.widgets.live.LiveExplorer.__init__ = lambda self, *parts: _explorers.append(self) or _start(self, *parts)
"""

MOVE_EVERY_CONTROL = """
for _live in _explorers:
    _rest = [track.default for track in _live.tracks]
    for _i, _track in enumerate(_live.tracks):
        for _position in {_track.default, 0, 1, len(_track.values) - 1}:
            (_frame,) = _live.answer([[*_rest[:_i], _position, *_rest[_i + 1 :]]])["frames"]
            assert isinstance(_frame, list), f"{_track.control.name} at {_track.texts[_position]}: {_frame}"
"""


class Client(NotebookClient):
    def create_kernel_manager(self):
        return kernels.make_local(super().create_kernel_manager())


@pytest.fixture(scope="module", autouse=True)
def quick_kernels():
    with kernels.preloaded():
        yield


@pytest.fixture
def notebook(book, page):
    return nbformat.read(book / "_sources" / f"{page}.ipynb", as_version=4)


def text_of(notebook, kind):
    return "\n\n".join(cell.source for cell in notebook.cells if cell.cell_type == kind)


@each_page
def test_prose_has_no_myst_and_its_links_lead_to_notebooks(book, page, notebook):
    nbformat.validate(notebook)
    prose = text_of(notebook, "markdown")
    if page == "book/editions":  # It shows MyST as code.
        prose = re.sub(r"^(`{3,})\w*\n.*?^\1$|`\{[\w:]+\}`", "", prose, flags=re.M | re.S)
    assert re.findall(r"\{[a-z-]+\}`|```\{|^:::|^\(\S+\)=|np\.float64|\[\]\(", prose, re.M) == []
    for link in re.findall(r"\]\(([^():]+\.(?:ipynb|html|md))[)#]", prose):
        assert ((book / "_sources" / page).parent / link).is_file() and link.endswith(".ipynb"), link


@cache
def article(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser").article


@cache
def cells_by_id(path):
    return {cell["id"]: "".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"]}


def letters(text):
    return re.sub(r"[^a-z]", "", text.lower())


@reads_the_pages
def test_each_link_to_a_term_or_a_section_names_the_cell_that_begins_with_it(book):
    followed = 0
    for page in sources.pages():
        path = book / "_sources" / f"{page}.ipynb"
        named = re.findall(r"\]\(([^()]+)\.ipynb#cell-id=([^()]+)\)", "".join(cells_by_id(path).values()))
        for link in article(book / f"{page}.html").select("a.reference.internal[href*='.html#']"):
            # A notebook lists the works that it cites.
            if link.find_parent(class_="page-only") or "#cite-" in link["href"]:
                continue
            address, anchor = link["href"].split(".html#")
            target = article((book / page).parent.joinpath(f"{address}.html").resolve()).find(id=anchor)
            if target.name != "dt":
                section = target if target.name == "section" else target.find_parent("section")
                target = section.find(re.compile(r"h\d"))
            cells = cells_by_id((path.parent / f"{address}.ipynb").resolve())
            openings = [
                re.match(r"#.*|(\*\*.*\s*)+", cells[id_])[0] for name, id_ in named if name == address
            ]
            assert any(letters(target.text) in letters(opening) for opening in openings), (page, link["href"])
            followed += 1
    assert followed > 150


@reads_the_pages
@each_page
def test_before_it_is_run_a_notebook_has_its_figures_and_no_answers(book, page, notebook):
    outputs = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    pictures = [output["image/svg+xml"] for output in outputs if "image/svg+xml" in output]
    on_page = [
        figure
        for figure in article(book / f"{page}.html").select(".explorer, .book-figure")
        if not figure.find_parent(class_=["solution", "page-only", "tag_page-only", "tag_hide-output"])
    ]
    for picture, figure in zip(pictures, on_page, strict=True):
        paths = [path.get("d") for path in ElementTree.fromstring(picture).findall(".//{*}path")]
        assert paths == [path.get("d") for path in figure.select(".tr-panels path")]
        assert "var(" not in picture
    assert not re.search(r"tr-correct|Not quite\.|Correct\. ", str(outputs))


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
    assert "differs from the book" in str(execute(notebook, tmp_path))


@each_lesson
def test_a_lesson_and_its_explorers_work_with_a_parameter_changed(page, notebook, tmp_path):
    old, new = (CHANGES[Path(page).name][key] for key in ("old", "new"))
    visible = [
        c for c in notebook.cells if c.cell_type == "code" and "raises-exception" not in str(c.metadata)
    ]
    cell = next(cell for cell in visible if old in cell.source)
    cell.source = cell.source.replace(old, new)
    assert new != old
    execute(notebook, tmp_path, MOVE_EVERY_CONTROL)


@pytest.mark.parametrize("page", sources.exercise_pages(), ids=lambda page: Path(page).name)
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


def execute(notebook, folder, *last_cells):
    """The outputs of Run All, in which no cell may fail. `last_cells` find the live explorers in `_explorers`."""
    first, *last = map(nbformat.v4.new_code_cell, [KEEP_EXPLORERS, *last_cells])
    notebook.cells = [first, *notebook.cells, *last]
    Client(
        notebook, timeout=600, shutdown_kernel="immediate", resources={"metadata": {"path": folder}}
    ).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [o for o in outputs if o.output_type == "error"] == []
    return outputs


def run_all(notebook, folder, *last_cells):
    """The outputs of Run All, and their HTML. Every claim must hold."""
    outputs = execute(notebook, folder, *last_cells)
    html = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    assert "differs from the book" not in html
    assert "cannot be asked" not in html
    return outputs, html


@pytest.mark.parametrize("page", RELEASED_PAGES, ids=lambda page: Path(page).name)
def test_the_released_notebook_still_runs(page, tmp_path):
    run_all(released(page), tmp_path, MOVE_EVERY_CONTROL)


@each_page
def test_run_all_works_and_the_page_shows_what_python_draws(book, page, notebook, tmp_path, request):
    outputs, html = run_all(notebook, tmp_path, true_pictures.SAVE, MOVE_EVERY_CONTROL)
    assert [o for o in outputs if o.get("name") == "stderr"] == []
    if page in sources.exercise_pages():
        checked = [exercise for exercise in catalogue.exercises_of(page) if exercise.answer]
        assert html.count('class="tr-note tr-blank') == len(checked)
    if page in sources.lessons():
        assert any("application/vnd.jupyter.widget-view+json" in output.get("data", {}) for output in outputs)
    if explorers := json.loads((tmp_path / "pictures.json").read_text(encoding="utf-8")):
        tab = request.getfixturevalue("new_page")(viewport={"width": 1920, "height": 1080})
        true_pictures.compare(tab, book / f"{page}.html", explorers)


def test_every_released_page_keeps_its_address():
    assert set(RELEASED_PAGES) <= set(sources.pages())


@reads_the_pages
@pytest.mark.parametrize(
    "page", [p for p in RELEASED_PAGES if p.startswith("lessons/")], ids=lambda p: Path(p).name
)
def test_every_released_section_keeps_its_anchor(book, page):
    """A heading that is reworded takes its old anchor as a label. An exercise's anchor is its id."""
    headings = re.findall(r"^#{2,3} (?!Exercise \d)(.*)", text_of(released(page), "markdown"), re.M)
    anchors = {node["id"] for node in article(book / f"{page}.html").select("[id]")}
    assert headings and {make_id(heading.replace("’", "'")) for heading in headings} - anchors == set()


@pytest.fixture
def first_cell_fails(book, tmp_path):
    """Runs a lesson's first cell in `tmp_path`, as a kernel would, and gives the error's last line."""
    notebook = nbformat.read(book / "_sources" / f"{sources.lessons()[0]}.ipynb", as_version=4)

    def fails(*options):
        command = [sys.executable, "-E", *options, "-c", notebook.cells[0].source]
        return subprocess.run(
            command, cwd=tmp_path, capture_output=True, encoding="utf-8"
        ).stderr.splitlines()[-1]

    return fails


def test_without_the_package_the_first_cell_names_the_download(first_cell_fails, book, tmp_path):
    (tmp_path / "lib").mkdir()  # A folder with no __init__.py hides no package.
    assert (book / re.search(r"\S+\.zip", first_cell_fails("-S"))[0]).is_file()


@pytest.mark.parametrize("code", ["", "1 / 0"])
@pytest.mark.parametrize(("file", "stray"), [("lib.py", "lib.py"), ("lib/__init__.py", "lib")])
def test_the_first_cell_names_a_stray_lib(first_cell_fails, tmp_path, file, stray, code):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text(code, encoding="utf-8")
    assert first_cell_fails().startswith(f"ImportError: {tmp_path / stray} hides the book's package")


def test_the_first_cell_passes_on_a_missing_dependency(first_cell_fails, tmp_path):
    (tmp_path / "lib").symlink_to(sources.LIBRARY)
    assert first_cell_fails("-S") == "ModuleNotFoundError: No module named 'numpy'"
