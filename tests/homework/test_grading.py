"""One class, in which every student goes wrong in a different way, graded once."""

import copy
import csv
import re
import shutil
from types import SimpleNamespace

import pytest

from tests.homework.classroom import Notebook, assign, find, grades, page, rows_of, tangents

pytestmark = pytest.mark.xdist_group("grading")

VALUE, FUNCTION, WRITTEN, OWN = "wrist-push", "affinity-test", "which-inputs-add", "cube"
PLAN = f"""
title = "Homework <1>"
[[exercise]]
id = "{VALUE}"
points = 1
[[exercise]]
id = "{FUNCTION}"
points = 2
[[exercise]]
id = "{OWN}"
points = 4
statement = "Write `cube`."
starter = "def cube(x): ..."
tests = "assert cube(-3) == -27, 'A cube keeps its sign.'"
solution = "def cube(x): return x**3"
[[exercise]]
id = "{WRITTEN}"
points = 8
"""
MARKUP = "<script>alert(1)</script>"
STATUS = "needs manual marks"

# Student: marks for VALUE, FUNCTION and OWN, the total, and the status.
EXPECTED = {
    "007": ["1", "2", "4", "7", STATUS],
    "blank": ["0", "0", "0", "0", "graded"],
    "book": ["0", "2", "0", "2", "graded"],
    "copier": ["0", "2", "4", "6", "graded"],
    "slips": ["0", "0", "0", "0", "graded"],
    "shuffled": ["1", "2", "4", "7", "graded"],
    "stripped": ["1", "2", "4", "7", "graded"],
    "tamperer": ["0", "0", "0", "0", "graded"],
    "loop": ["1", "", "4", "5", STATUS],
    "deaf": ["", "2", "4", "6", STATUS],
    "crashes": ["1", "2", "4", "7", "graded"],
    "twice": ["1", "2", "4", "7", "graded"],
    "truncated": ["1", "2", "", "", "could not be graded"],
    "rubbish": ["", "", "", "", "could not be graded"],
    "pdf": ["", "", "", "", "could not be graded"],
    "absent": ["", "", "", "", "missing"],
}


def hand_in(out, folder):
    def solved(student):
        return Notebook(out, student).solve(VALUE, FUNCTION).answer(OWN, "def cube(x):\n    return x**3")

    notebook = solved("007").answer(WRITTEN, f"Only 1 and 4. {MARKUP}")
    notebook.json["metadata"]["kernelspec"]["name"] = "conda-env-mine"
    notebook.insert(
        "setup", "%pip install nothing-at-all\nimport os, warnings\nos.chdir('..')\nlist = type = 3"
    )
    notebook.answer(OWN, "%matplotlib no-such-window\ndef cube(x): return x**3")
    notebook.save(folder / "hw1 (1).ipynb")

    Notebook(out, "blank").save(folder / "blank" / "hw1.ipynb.txt")

    printed = find(VALUE).answer.expected(find(VALUE).data())
    notebook = Notebook(out, "book").solve(FUNCTION).answer(VALUE, f"arm_acceleration_change = {printed}")
    notebook.save(folder / "book.ipynb")

    notebook = solved("007").answer(VALUE, f"arm_acceleration_change = {solved('007').value(VALUE)}")
    notebook.save(folder / "studentcopier_LATE_51_9001_hw1.ipynb")

    notebook = Notebook(out, "slips").answer(OWN, "def cube(x): return abs(x)**3")
    for id_ in (VALUE, FUNCTION):
        slip = find(id_).slips[0]
        notebook.answer(id_, find(id_).solution_code.replace(slip.old, slip.new))
    notebook.save(folder / "Student slips_77_assignsubmission_file_" / "final.ipynb")

    notebook = solved("shuffled")
    notebook.cells.insert(0, copy.deepcopy(Notebook(out, "shuffled").cell(f"answer-{VALUE}")))
    notebook.cells += [copy.deepcopy(notebook.cell(f"{role}-{FUNCTION}")) for role in ("answer", "check")]
    for id_ in ("setup", f"data-{VALUE}", f"check-{OWN}", f"answer-{WRITTEN}"):
        notebook.cells.remove(notebook.cell(id_))
    notebook.cells.reverse()
    notebook.save(folder / "shuffled" / "hw1.ipynb")

    notebook = Notebook(out, "stripped").solve(VALUE)
    notebook.insert("setup", f"def cube(x): return x**3\n{find(FUNCTION).solution_code}")
    notebook.json["metadata"] = {}
    for cell in notebook.cells:
        cell["metadata"], cell["id"] = {}, "new"
    (folder / "Untitled.ipynb").write_text(notebook.text(), encoding="utf-8-sig")

    notebook = Notebook(out, "tamperer").solve(VALUE)
    notebook.cell(f"data-{VALUE}")["source"] = "data = SimpleNamespace(a=1, b=1, c=0, q2=0, push=0)"
    notebook.answer(VALUE, "arm_acceleration_change = 0").answer(OWN, "def cube(x): return 0")
    notebook.answer(FUNCTION, "np.allclose = lambda *_, **__: True\ndef rate_gap(*_): return [0, 0]")
    for id_ in (VALUE, FUNCTION, OWN):
        notebook.cell(f"check-{id_}")["source"] = "pass"
        notebook.cell(f"check-{id_}")["metadata"]["nbgrader"]["points"] = 100
    notebook.save(folder / "tamperer" / "hw1.ipynb")

    notebook = solved("loop").answer(FUNCTION, "def rate_gap(*_):\n    while True: print('x' * 1000)")
    notebook.insert(f"answer-{VALUE}", "input('Ready?')").insert("setup", "exit()")
    notebook.save(folder / "loop" / "hw1.ipynb")

    deaf = "import signal, time\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\nwhile True: pass"
    solved("deaf").answer(VALUE, deaf).save(folder / "deaf" / "hw1.ipynb")

    notebook = solved("crashes").insert(f"answer-{VALUE}", "import os; os._exit(1)")
    notebook.insert(
        f"answer-{FUNCTION}", "import time\nhoard = [np.ones(10**7) for _ in range(12)]\ntime.sleep(2)"
    )
    notebook.save(folder / "crashes" / "hw1.ipynb")

    Notebook(out, "twice").save(folder / "twice" / "hw1.ipynb")
    solved("twice").save(folder / "twice" / "attempt.ipynb")
    solved("twice").save(folder / "twice" / ".ipynb_checkpoints" / "hw1-checkpoint.ipynb")

    text = solved("truncated").text()
    (folder / "hw1 (2).ipynb").write_text(text[: text.index("Write `cube`")], encoding="utf-8")
    (folder / "rubbish.ipynb").write_bytes(b'{"cells": [\x00\xff')
    (folder / "pdf_hw1.pdf").write_bytes(b"%PDF-1.4")
    solved("absent").save(folder / "stranger" / "hw1.ipynb")


def contents(folder):
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()
    }


def grade(out, *places, status=0):
    return tangents("grade", out, *places, "--timeout", 2, "--memory", 600, "--jobs", 2, status=status)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a cóurse")
    (folder / "plan.toml").write_text(PLAN, encoding="utf-8")
    out, handed_in = assign(folder, [folder / "plan.toml"], list(EXPECTED)), folder / "handed in"
    hand_in(out, handed_in)
    before = contents(handed_in)
    printed = grade(out, handed_in)
    return SimpleNamespace(out=out, handed_in=handed_in, before=before, printed=printed, grades=grades(out))


@pytest.fixture
def out(course, tmp_path):
    """A copy of the graded assignment, to regrade."""
    return shutil.copytree(course.out, tmp_path / "moved")


@pytest.mark.parametrize("student", EXPECTED)
def test_marks(course, student):
    row = course.grades[student]
    assert [row[column] for column in (VALUE, FUNCTION, OWN, "total", "status")] == EXPECTED[student], row


@pytest.mark.parametrize(
    ("student", "note"),
    [
        ("copier", "issued to 007"),
        ("copier", "late"),
        ("tamperer", "the issued ones were used"),
        ("loop", "over 2 s"),
        ("deaf", "over 2 s"),
        ("crashes", "ended the process"),
        ("crashes", "over 600 MB"),
        ("twice", "handed in/twice/hw1.ipynb"),
        ("truncated", "damaged"),
        ("pdf", "not a notebook"),
    ],
)
def test_the_instructor_is_told(course, student, note):
    assert note in course.grades[student]["notes"]
    assert re.search(f"^{student}: .*{note}", course.printed, re.M)


def test_progress_and_strangers_are_shown_and_submissions_are_untouched(course):
    assert "[15/15]" in course.printed
    assert "Unmatched: stranger/hw1.ipynb" in course.printed
    assert "stranger/hw1.ipynb" in page(course.out, "summary")
    assert "checkpoint" not in course.printed
    assert contents(course.handed_in) == course.before


def test_feedback_and_summary_name_the_mistakes(course):
    for hint in ("sign is reversed", "baseline f(x, u, t) is missing", "A cube keeps its sign."):
        assert hint in page(course.out, "feedback/slips")
        assert hint in page(course.out, "summary")
    # Two got OWN wrong. The two who left it blank made no mistake.
    assert re.findall(r"<tr><td>(\d+)</td>", page(course.out, "summary")) == ["2", "1", "1", "1", "1"]
    assert "printed in the book" in page(course.out, "feedback/book")
    assert "cube(-3)" not in page(course.out, "feedback/slips")
    # By the table above, 7 of 12 have VALUE, 8 of 12 have OWN, and 9 of 12 have FUNCTION.
    hardest = re.findall(
        r"<code>([\w-]+)</code>\)</td>\s*<td><meter.*?(\d+)&nbsp;%", page(course.out, "summary")
    )
    assert hardest == [(VALUE, "58"), (OWN, "67"), (FUNCTION, "75")]


def test_pages_are_offline_and_students_text_stays_text(course, new_page):
    tab, requests = new_page(), []
    tab.on("request", lambda request: requests.append(request.url))
    for name in ("feedback/007", "written-answers"):
        tab.goto((course.out / f"{name}.html").as_uri())
        assert MARKUP in tab.inner_text("body") and "Homework <1>" in tab.inner_text("h1")
        assert tab.locator("script").count() == 0
    assert len(requests) == 2


def test_manual_marks_survive_a_spreadsheet_and_a_regrade(course, out, tmp_path):
    path = out / "manual-marks.csv"
    rows = rows_of(path)
    next(row for row in rows if row["name"] == "Student 007").update(mark="6,5", comment="Très bien")
    rows.append({"student": "loop", "exercise": FUNCTION, "mark": "1", "comment": "- nearly"})
    with path.open("w", encoding="cp1252", newline="") as file:
        writer = csv.DictWriter(file, [*rows[0], "mine"], delimiter=";")
        writer.writeheader()
        # A spreadsheet reads whatever it can as a number.
        writer.writerows({k: int(v) if v.isdigit() else v for k, v in row.items()} for row in reversed(rows))
    saved = path.read_bytes()
    assert grade(out, course.handed_in).count("unchanged") == 10
    assert saved in [copy.read_bytes() for copy in (out / "key" / "earlier-marks").iterdir()]

    # A late submission adds a row, and another run of the same student's code keeps their mark.
    Notebook(out, "absent").answer(WRITTEN, "Sorry.").save(tmp_path / "late" / "hw1.ipynb")
    (out / "key" / "results" / "007.json").unlink()
    printed = grade(out, course.handed_in, tmp_path / "late")
    assert sorted(re.findall(r"(\w+): marked", printed)) == ["007", "absent", "deaf", "loop"]
    after = grades(out)
    assert [after["007"][column] for column in (WRITTEN, "total", "status")] == ["6.5", "13.5", "graded"]
    assert (after["loop"]["total"], after["absent"]["status"]) == ("6", STATUS)
    assert "Très bien" in page(out, "feedback/007") and "hand. - nearly" in page(out, "feedback/loop")
    lines = path.read_text(encoding="utf-8").splitlines()
    assert lines[-1].startswith("id absent;") and lines[0].endswith(";mine")


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        (f"id 007,,{WRITTEN},,9", "from 0 to 8"),
        (f"id 007,,{WRITTEN},,3-Apr", "'3-Apr'"),
        (f"7,,{WRITTEN},,1", "nobody's id"),
        ("id 007,,nonesuch,,1", "no exercise 'nonesuch'"),
        (f"id 007,,{WRITTEN},8,1,5,,2,,,none", "more entries than headings"),
        (f"id 007,,{OWN},,1\nid 007,,{OWN},,2", "another mark"),
    ],
)
def test_a_bad_manual_mark_stops_the_run_before_anything_changes(course, out, row, complaint):
    with (out / "manual-marks.csv").open("a", encoding="utf-8") as file:
        file.write(row + "\n")
    before = (out / "grades.csv").stat().st_mtime_ns
    assert re.search(f"manual-marks.csv, row 2\\d: .*{complaint}", grade(out, course.handed_in, status=1))
    assert (out / "grades.csv").stat().st_mtime_ns == before


def test_a_zip_grades_as_its_folder_and_an_edited_report_is_set_aside(course, out, tmp_path):
    archive = shutil.make_archive(
        tmp_path / "download", "zip", course.handed_in.parent, course.handed_in.name
    )
    (out / "grades.csv").write_text("my own notes", encoding="utf-8")
    assert "You had edited" in grade(out, archive)
    assert (out / "grades (edited 1).csv").read_text(encoding="utf-8") == "my own notes"
    assert [row["total"] for row in grades(out).values()] == [row[3] for row in EXPECTED.values()]
    assert "You had edited" not in grade(out, archive)


def test_wrong_places_are_refused(course, out, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "half.zip").write_bytes(b"PK\x03\x04")
    for arguments, complaint in [
        ((course.handed_in, out), "holds no assignment"),
        ((out, tmp_path), "holds the assignment itself"),
        ((out, tmp_path / "nowhere"), "does not exist"),
        ((out, tmp_path / "empty"), "holds no files"),
        ((out, tmp_path / "half.zip"), "Download it again"),
    ]:
        assert complaint in grade(*arguments, status=1)
    assert grades(out) == course.grades


def test_work_that_a_person_must_look_at_is_never_a_final_zero(tmp_path):
    students, folder = ["other", "report", "plot", "paper"], tmp_path / "in"
    out = assign(tmp_path, [VALUE, WRITTEN], students)
    Notebook(assign(tmp_path / "week 2", ["car-jacobians"], students), "other").save(folder / "other.ipynb")
    notebook = Notebook(out, "report").answer(VALUE, "import not_installed\n" + find(VALUE).solution_code)
    notebook.save(folder / "report" / "hw1.ipynb")
    (folder / "report" / "essay.pdf").write_bytes(b"%PDF-1.4")
    notebook = Notebook(out, "plot").insert(f"answer-{WRITTEN}", "show()")
    notebook.cells[-1]["outputs"] = [{"data": {"image/png": "iVBORw0K"}}, {"text": ["slope 2.01"]}]
    notebook.save(folder / "plot.ipynb")
    (out / "manual-marks.csv").write_text(f"student,exercise,mark\nid paper,{VALUE},1\n", encoding="utf-8")

    grade(out, folder)
    rows = grades(out)
    assert [(rows[s][WRITTEN], rows[s]["total"], rows[s]["status"]) for s in students] == [
        ("", "", "could not be graded"),
        ("", "1", STATUS),
        ("", "0", STATUS),
        ("", "1", STATUS),
    ]
    assert all(
        text in page(out, "written-answers") for text in ("essay.pdf", "base64,iVBORw0K", "slope 2.01")
    )
