"""Homework that was assigned and graded at commit 9823b20."""

import shutil
from pathlib import Path

import pytest

from tests.homework.classroom import Notebook, grades, page, rows_of, tangents

STORED = Path(__file__).with_name("format-1")


@pytest.fixture
def course(tmp_path):
    return shutil.copytree(STORED, tmp_path / "course")


def marks(out):
    return {id_: row | {"notes": ""} for id_, row in grades(out).items()}


def files_of(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("places", [["submissions"], [], ["submissions/012"]])
def test_it_regrades_the_same_whichever_submissions_are_named(course, places):
    for _ in range(2):
        tangents("grade", course / "hw1", *(course / place for place in places))
        assert marks(course / "hw1") == marks(STORED / "hw1")
    assert [row["total"] for row in grades(course / "hw1").values()] == ["13.5", "4.5", "1", ""]
    assert "Say why the second fails." in page(course / "hw1", "feedback/011")


def test_assigning_again_keeps_everyones_data(course):
    tangents("assign", course / "plan.toml", "--roster", course / "roster.csv", "--out", course / "hw1")
    assert files_of(course / "hw1/key/data") == files_of(STORED / "hw1/key/data")
    for student in ("011", "014"):
        now, then = (
            Notebook(folder / "hw1", student).source("data-wrist-push") for folder in (course, STORED)
        )
        assert now == then
    tangents("grade", course / "hw1", course / "submissions")
    assert marks(course / "hw1") == marks(STORED / "hw1")


def test_a_stored_manual_mark_does_not_pass_to_a_new_answer(course):
    Notebook(course / "hw1", "011").answer("which-inputs-add", "None of them.").save(
        course / "late/011.ipynb"
    )
    tangents("grade", course / "hw1", course / "late")
    assert grades(course / "hw1")["011"]["status"] == "needs manual marks"
    assert rows_of(course / "hw1/manual-marks.csv")[0]["earlier mark"] == "6.5"
