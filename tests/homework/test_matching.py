import io
import os
import zipfile
from contextlib import ExitStack

import pytest

from tangents.homework import matching, submitted_files
from tangents.homework.key import Key
from tests.homework.classroom import Notebook, tangents

ROSTER = """Student,ID,SIS User ID,SIS Login ID
"Première, Étudiante",51,007,ep1
"Student, Second",52,2,ss2
"Student, Twin",53,0031,st3
"Student, Twin",54,0032,st4
"Aa, Xx",55,4412,x_zed
"Bb, Yy",56,130,zed
"Cc, Zz",57,4411,zc
"""


@pytest.fixture(scope="module")
def key(tmp_path_factory):
    folder = tmp_path_factory.mktemp("class")
    (folder / "roster.csv").write_text(ROSTER, encoding="utf-8")
    tangents("assign", "which-inputs-add", "--roster", folder / "roster.csv", "--out", folder / "hw1")
    return Key.load(folder / "hw1")


def copy_of(key, student):
    return Notebook(key.folder, student).answer("which-inputs-add", "An answer.").text()


def zipped(contents):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def match(key, path, contents=None):
    if contents:
        path.write_bytes(zipped(contents))
    with ExitStack() as stack:
        matches, strays = matching.match(key, submitted_files.listed(path, stack))
    return {found.owner.id: found.file.name for found in matches if found.is_notebook}, list(strays.values())


@pytest.mark.parametrize(
    ("name", "issued_to", "owner"),
    [
        ("007/hw1.ipynb", "2", "007"),
        ("week 1/7/work/final.ipynb", "2", "007"),
        ("EP1.ipynb", "2", "007"),
        ("hw1_007 (1).ipynb.txt", "2", "007"),
        ("premiereetudiante_51_9001_hw1-0031.ipynb", "2", "007"),
        ("othername_LATE_51_9001_hw1.ipynb", "2", "007"),
        ("Étudiante Première_52_assignsubmission_file_/0031.ipynb", "2", "007"),
        ("Homework 1_ep1_attempt_2026-01-02-03-04-05_hw1.ipynb", "2", "007"),
        ("Twin Student_88_assignsubmission_file/hw1.ipynb", "0032", "0032"),
        ("Twin Student_88_assignsubmission_file/hw1.ipynb", "2", None),
        ("Étudiante Première_9_assignsubmission_file/a.ipynb".encode().decode("cp437"), "2", "007"),
        ("HW 1_x_zed_attempt_2026-10-01-09-00-00_hw1.ipynb", "130", "4412"),
        ("HW 1_zed_attempt_2026-10-01-09-00-00_hw1.ipynb", "4412", "130"),
        ("4411-5522 - Xx Aa - Oct 1, 2026 130 PM/hw1.ipynb", "2", "4412"),
        ("4411-5522 - Xx Aa - Oct 1, 2026 130 PM - hw1.ipynb", "2", "4412"),
        ("Sent Oct 1, 2026 130 PM/hw1.ipynb", "2", "2"),
        ("Homework_2_2026_all/007/hw1.ipynb", "007", "007"),
        ("lab_2_2026_final.ipynb", "007", "007"),
        ("hw1 (2).ipynb", "007", "007"),
        ("hw1-2.ipynb", "007", "007"),
        ("homework", "007", "007"),
        ("../../007.ipynb", "2", "007"),
    ],
)
def test_names(key, tmp_path, name, issued_to, owner):
    matches, strays = match(key, tmp_path / "lms.zip", {name: copy_of(key, issued_to)})
    assert (list(matches), len(strays)) == (([owner], 0) if owner else ([], 1))
    assert os.listdir(tmp_path) == ["lms.zip"]  # noqa: PTH208


def test_a_students_own_zip_is_looked_into(key, tmp_path):
    inner = zipped({"hw/data.csv": "1", "hw/hw1.ipynb": copy_of(key, "2"), "__MACOSX/hw/._hw1.ipynb": "x"})
    found = match(key, tmp_path / "lms.zip", {"studentsecond_52_1_hw.zip": inner})
    assert found == ({"2": "studentsecond_52_1_hw.zip/hw/hw1.ipynb"}, [])


@pytest.mark.parametrize(("title", "user", "owner"), [("HW_1", "x_zed", "4412"), ("HW 1", "y_zed", None)])
def test_blackboards_title_is_told_from_a_user_name(key, tmp_path, title, user, owner):
    names = [f"{title}_{who}_attempt_2026-10-01-09-00-00_hw1.ipynb" for who in (user, "ep1", "ss2")]
    matches, strays = match(key, tmp_path / "lms.zip", dict.fromkeys(names, copy_of(key, "130")))
    assert (set(matches), len(strays)) == (({"007", "2", owner}, 0) if owner else ({"007", "2"}, 1))


def test_a_stranger_in_brightspace_is_nobody(key, tmp_path):
    names = [f"4411-5522 - {who} - Oct 1, 2026 130 PM/hw1.ipynb" for who in ("Xx Aa", "No Body")]
    contents = dict.fromkeys(names, copy_of(key, "2")) | {"index.html": "<html>"}
    matches, strays = match(key, tmp_path / "lms.zip", contents)
    assert list(matches) == ["4412"] and len(strays) == 1 and "No Body" in strays[0]


def test_a_file_that_unpacks_past_the_limit_is_not_read(tmp_path):
    (tmp_path / "lms.zip").write_bytes(zipped({"2.ipynb": b" " * (submitted_files.LARGEST_FILE + 1)}))
    with ExitStack() as stack, pytest.raises(submitted_files.UnreadableError, match="limit of 50 MB"):
        submitted_files.listed(tmp_path / "lms.zip", stack)[0].read()
