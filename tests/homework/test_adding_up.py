"""Runs add up, the newest submission counts, and a manual mark stays with its answer."""

import os
import shutil
import zipfile

import pytest

from tests.homework.classroom import Notebook, assign, give_mark, grades, page, rows_of, tangents

WRITTEN = "which-inputs-add"


@pytest.fixture
def out(tmp_path):
    return assign(tmp_path, [WRITTEN], ["ann", "bob"])


def hand_in(out, student, path, answer, time=1.7e9):
    Notebook(out, student).answer(WRITTEN, answer).save(out.parent / path)
    os.utime(out.parent / path, (time, time))
    return out.parent / path.partition("/")[0]


def totals(out):
    return {id_: (row["total"], row["status"]) for id_, row in grades(out).items()}


def test_grading_the_late_folder_keeps_those_who_were_on_time(tmp_path):
    out = assign(tmp_path, ["wrist-push", WRITTEN], ["ann", "bob"])
    Notebook(out, "ann").solve("wrist-push").answer(WRITTEN, "Yes.").save(tmp_path / "on time" / "ann.ipynb")
    Notebook(out, "bob").solve("wrist-push").save(tmp_path / "late" / "bob.ipynb")
    tangents("grade", out, tmp_path / "on time")
    give_mark(out, "ann", WRITTEN, 0.25)
    shutil.rmtree(tmp_path / "on time")
    tangents("grade", out, tmp_path / "late")
    assert totals(out) == {"ann": ("1.25", "graded"), "bob": ("1", "graded")}
    shutil.rmtree(out / "key" / "results")
    tangents("grade", out)
    assert totals(out) == {"ann": ("1.25", "graded"), "bob": ("1", "graded")}


@pytest.mark.parametrize("later", [0, 86400])
def test_a_changed_answer_replaces_the_old_and_goes_back_with_its_mark(out, later):
    first = hand_in(out, "ann", "first/ann/hw1.ipynb", "First thoughts.")
    tangents("grade", out, first)
    give_mark(out, "ann", WRITTEN, 0.75, "Nearly.")  # And the new file comes before the next run.
    second = hand_in(out, "ann", "second/ann/hw1.ipynb", "Second thoughts.", 1.7e9 + later)
    printed = tangents("grade", out, second)
    assert "second/ann/hw1.ipynb replaces first/ann/hw1.ipynb" in printed and "you gave it 0.75" in printed
    assert totals(out)["ann"] == ("0", "needs manual marks")
    assert "you gave 0.75. Nearly." in page(out, "written-answers")
    assert "Nearly." not in page(out, "feedback/ann")

    give_mark(out, "ann", WRITTEN, 0.75)
    os.utime(first / "ann" / "hw1.ipynb")  # As when it is downloaded again.
    tangents("grade", out, first)
    assert totals(out)["ann"] == ("0.75", "graded") and "Second thoughts." in page(out, "feedback/ann")


def test_a_mark_stays_when_the_rest_of_the_notebook_changes(out, tmp_path):
    tangents("grade", out, hand_in(out, "ann", "first/ann.ipynb", "Yes."))
    give_mark(out, "ann", WRITTEN, 1)
    Notebook(out, "ann").answer(WRITTEN, "Yes.\n").insert("setup", "x = 1").save(
        tmp_path / "new" / "ann.ipynb"
    )
    assert "replaces" in tangents("grade", out, tmp_path / "new")
    assert totals(out)["ann"] == ("1", "graded")


def test_a_sheet_left_open_during_a_run_cannot_mark_the_new_answer(out):
    tangents("grade", out, hand_in(out, "ann", "first/ann.ipynb", "First."))
    opened = (out / "manual-marks.csv").read_bytes()
    tangents("grade", out, hand_in(out, "ann", "second/ann.ipynb", "Second."))
    (out / "manual-marks.csv").write_bytes(opened)
    give_mark(out, "ann", WRITTEN, 1)
    tangents("grade", out)
    assert totals(out)["ann"] == ("0", "needs manual marks")


def test_an_older_blank_or_damaged_file_replaces_nothing(out, tmp_path):
    tangents("grade", out, hand_in(out, "ann", "first/ann.ipynb", "The real one."))
    hand_in(out, "ann", "older/ann.ipynb", "A draft.", 1.6e9)
    Notebook(out, "ann").save(tmp_path / "blank" / "ann.ipynb")
    (tmp_path / "ann.ipynb").write_text('{"cells": [', encoding="utf-8")
    printed = tangents("grade", out, tmp_path / "older", tmp_path / "blank", tmp_path / "ann.ipynb")
    assert "The real one." in page(out, "feedback/ann") and "not graded: blank/ann.ipynb" in printed


def test_two_versions_from_one_path_are_told_apart(out):
    tangents("grade", out, hand_in(out, "ann", "in/ann.ipynb", "First."))
    printed = tangents("grade", out, hand_in(out, "ann", "in/ann.ipynb", "Second."))
    assert "in/ann.ipynb (version 2) replaces in/ann.ipynb." in printed


@pytest.mark.parametrize(
    ("older", "newer"),
    [
        ("HW_ann_attempt_2026-10-01-09-00-00_z (2).ipynb", "HW_ann_attempt_2026-10-01-09-00-30_a.ipynb"),
        ("1-2 - Student ann - Oct 1, 2026 1130 AM/z.ipynb", "1-2 - Student ann - Oct 1, 2026 130 PM/a.ipynb"),
        ("1-2 - Student ann - Oct 1, 2026 115 PM/z.ipynb", "1-2 - Student ann - Oct 1, 2026 1005 PM/a.ipynb"),
        ("studentann_5_999_hw1.ipynb", "studentann_5_1000_hw1.ipynb"),
        ("hw1.ipynb", "hw1 (1).ipynb"),
        ("hw1 (9).ipynb", "ann.ipynb"),  # A copy that a classmate may hold never displaces the owner's own.
    ],
)
def test_which_of_two_files_in_one_download_counts(out, tmp_path, older, newer):
    with zipfile.ZipFile(tmp_path / "lms.zip", "w") as archive:
        for name, answer in [(newer, "This counts."), (older, "This does not.")]:
            archive.writestr(zipfile.ZipInfo(name), Notebook(out, "ann").answer(WRITTEN, answer).text())
    tangents("grade", out, tmp_path / "lms.zip")
    assert "This counts." in page(out, "feedback/ann")


def test_an_unmatched_file_is_listed_until_it_is_placed(out, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "scan.pdf").write_bytes(b"%PDF")
    tangents("grade", out, tmp_path / "in")
    assert "Unmatched: scan.pdf" in tangents("grade", out) and "scan.pdf" in page(out, "summary")
    (tmp_path / "in" / "scan.pdf").rename(tmp_path / "in" / "bob.pdf")
    assert "Unmatched" not in tangents("grade", out, tmp_path / "in")


def test_rewording_the_homework_changes_nobodys_answer(tmp_path):
    plan = tmp_path / "plan.toml"
    text = (
        '[[exercise]]\nid = "why"\nstatement = "Say why."\n[[exercise]]\nid = "one"\nstatement = "Set x."\n'
    )
    text += 'starter = "x = None"\nchecks = "print(x)"\ntests = "x == 1"\nsolution = "x = 1"\n'
    plan.write_text(text, encoding="utf-8")
    out = assign(tmp_path, [plan], ["ann", "bob"])
    Notebook(out, "ann").answer("why", "Because.").answer("one", "x = 1").save(tmp_path / "in" / "ann.ipynb")
    Notebook(out, "bob").save(tmp_path / "in" / "bob.ipynb")
    tangents("grade", out, tmp_path / "in")
    give_mark(out, "ann", "why", 1)
    for old, new in [
        ("Say why.", "Explain."),
        ('"Set x."', '"Define x."\npoints = 2'),
        ("None", "..."),
        ("print", "str"),
    ]:
        text = text.replace(old, new)
    plan.write_text(text, encoding="utf-8")
    tangents("grade", assign(tmp_path, [plan], ["ann", "bob"]))
    assert totals(out) == {"ann": ("3", "graded"), "bob": ("0", "graded")}


def test_blackboards_receipt_is_not_work(out, tmp_path):
    Notebook(out, "ann").save(tmp_path / "in" / "HW 1_ann_attempt_2026-10-01-09-00-00_hw1.ipynb")
    for student in ("ann", "bob"):
        (tmp_path / "in" / f"HW 1_{student}_attempt_2026-10-01-09-00-00.txt").write_bytes(b"Name: Student")
    assert "Unmatched" not in tangents("grade", out, tmp_path / "in")
    assert totals(out) == {"ann": ("0", "graded"), "bob": ("", "missing")}


def test_removing_work_or_a_student_is_explicit_and_destroys_nothing(out, tmp_path):
    hand_in(out, "ann", "in/ann.ipynb", "Yes.")
    tangents("grade", out, hand_in(out, "bob", "in/bob.ipynb", "No."))
    give_mark(out, "ann", WRITTEN, 1)
    give_mark(out, "bob", WRITTEN, 0.5)
    assert "no student 'cy'" in tangents("grade", out, "--forget", "ann", "--drop", "cy", status=1)
    tangents("grade", out, "--forget", "ann", "--drop", "bob")
    assert totals(out) == {"ann": ("", "missing")} and not (out / "feedback" / "bob.html").exists()
    assert rows_of(out / "manual-marks.csv")[0]["earlier mark"] == "1"
    assert len(list((out / "key" / "submissions").rglob("*.ipynb"))) == 2

    assign(tmp_path, [WRITTEN], ["ann"])
    tangents("grade", out)
    assert list(totals(out)) == ["ann"]
    assign(tmp_path, [WRITTEN], ["ann", "bob"])
    tangents("grade", out)
    assert totals(out)["bob"] == ("0.5", "graded")
