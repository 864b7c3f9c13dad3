"""The upload files, read by the rules in Canvas's and Moodle's importers. docs/grading.md names their sources."""

import csv
import re
import zipfile

import nbformat
import pytest

from tests.homework.classroom import Notebook, give_mark, tangents

WRITTEN = "which-inputs-add"
CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (70),{column},Current Score
,,,,,,Manual Posting (scores hidden from instructors),
    Points Possible,,,,,5.00,10.00,(read only)
"Première, Étudiante",51,52,ep1,X,4,,80
"Student, Second",52,51,ss2,X,,,
"Student, Third",53,3,st3,X,,,
"Student, Fourth",54,4,sf4,X,,,
"Student, Test",99,,f00,X,,,
"""
MOODLE = """\ufeffIdentifier,"Full name","Email address",Status,Grade,"Maximum Grade","Last modified (grade)"
"Participant 801","Étudiante_1 Première",a@example.org,,,"100,00",-
"Participant 802","Second Student",b@example.org,,,"100,00",-
"Participant 803","Third Student",c@example.org,,,"100,00",-
"""


def graded(tmp_path, roster, files):
    """The first student earns 0.75, the second waits for a mark, and any other leaves the answer blank."""
    (tmp_path / "roster.csv").write_text(roster, encoding="utf-8")
    out = tmp_path / "hw1"
    tangents("assign", WRITTEN, "--roster", tmp_path / "roster.csv", "--out", out)
    for n, (student, name) in enumerate(files.items()):
        notebook = Notebook(out, student)
        (notebook.answer(WRITTEN, "Some.") if n < 2 else notebook).save(tmp_path / "in" / name)
    tangents("grade", out, tmp_path / "in")
    give_mark(out, next(iter(files)), WRITTEN, 0.75, "Good <b>")
    printed = tangents("grade", out)
    with (out / "upload" / "grades.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))
    with zipfile.ZipFile(out / "upload" / "feedback.zip") as archive:
        return rows, {name: archive.read(name).decode() for name in archive.namelist()}, printed


@pytest.mark.parametrize(
    ("column", "heading", "possible", "grade"),
    [("HW 1 (71)", "HW 1 (71)", 10, 7.5), ("Lab (71)", "hw1", 1, 0.75)],
)
def test_canvas(tmp_path, column, heading, possible, grade):
    files = {"52": "premiereetudiante_LATE_51_9001_my_2_hw.ipynb", "51": "studentsecond_52_9002_hw1.ipynb"}
    (header, points, *rows), feedback, printed = graded(
        tmp_path, CANVAS.format(column=column), files | {"3": "3/hw1.ipynb"}
    )
    assert len(header) > 3 and "Student" in header[0] and "ID" in header[1] and "Section" in header[2]
    assert header[3:] == [heading] and "Points Possible" in points[0] and float(points[3]) == possible
    assert {row[1]: float(row[3]) for row in rows} == {"51": grade, "53": 0}

    # The first two parts that are all digits are the user and the attachment.
    ((name, text),) = feedback.items()
    assert [part for part in name.split("_") if re.fullmatch(r"\d+", part)][:2] == ["51", "9001"]
    notebook = nbformat.reads(text, as_version=4)
    nbformat.validate(notebook)
    assert "0.75 out of 1" in notebook.cells[0].source and "Good &#60;b&#62;" in notebook.cells[1].source
    assert "did not come from Canvas: 3." in printed


def test_moodle(tmp_path):
    files = {
        "a@example.org": "Étudiante 1 Première_801_assignsubmission_file/hw1.ipynb",
        "b@example.org": "Second Student_802_assignsubmission_file/hw1.ipynb",
        "c@example.org": "Third Student_903_assignsubmission_file/hw1.ipynb",  # The worksheet was last week's.
    }
    (header, *rows), feedback, printed = graded(tmp_path, MOODLE, files)
    identifier, grade, _ = map(header.index, ["Identifier", "Grade", "Last modified (grade)"])
    assert {row[identifier][len("Participant ") :]: float(row[grade]) for row in rows} == {
        "801": 75,
        "903": 0,
    }
    assert "scaled from 1 points to its 100" in printed

    parts = [name.split("_", 4) for name in feedback]
    assert [part[1:] for part in parts] == [
        [n, "assignsubmission", "file", "hw1-feedback.html"] for n in ("801", "903")
    ]
    assert "0.75 out of 1" in next(iter(feedback.values()))
