"""One stored result for each student, so that runs add up, can resume, and hold only one at a time."""

import csv
import hashlib
import io
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from tangents.homework import storage
from tangents.homework.key import Key
from tangents.homework.roster import Student

_VERSION = 2
_KEPT_IN_VERSION_1 = 20_000  # characters of each cell


@dataclass(frozen=True)
class Piece:
    """Part of a student's work. The `text` of a picture is its data URI."""

    kind: Literal["code", "prose", "printed", "picture"]
    text: str


@dataclass(frozen=True)
class Mark:
    """`points` is None where a person must decide; `doubt` says why, unless it is simply a written answer.

    `mistakes` are the known ones that were made. `elsewhere` is work that could not be placed.
    """

    points: float | None
    message: str
    mistakes: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    work: list[Piece] = field(default_factory=list)
    elsewhere: list[Piece] = field(default_factory=list)
    doubt: str = ""
    blank: bool = False


@dataclass(frozen=True)
class Result:
    """`marks` is by exercise id. `failed` says that part of the file could not be read or run.

    `notes` are shown to the student too, and `private_notes` are not. `other_files` holds a digest for each file
    that came with the notebook, and `other_code` says that one is a script or a notebook of the student's making.
    `digest` stands for all that the marks depend on, or is "" if they may not be reused.
    """

    marks: dict[str, Mark]
    notes: list[str]
    failed: bool = False
    file: str = ""
    private_notes: list[str] = field(default_factory=list)
    other_files: list[str] = field(default_factory=list)
    other_code: bool = False
    digest: str = ""
    from_version_1: bool = False

    def answer_ids(self, exercise: str) -> list[str]:
        """A short name for the answer, which changes when it does; then the name that version 1 would imply."""
        work = self.marks[exercise].work
        texts = [piece.text[:_KEPT_IN_VERSION_1] for piece in work if piece.kind != "picture"]
        old = "v" + _short([*texts, *(piece.text for piece in work if piece.kind == "picture")])
        if self.from_version_1:
            return [old]
        # What code printed or drew changes each time that it is run.
        has_prose = any(piece.kind == "prose" for piece in work)
        typed = [piece.text for piece in work if piece.kind in ("code", "prose") or has_prose]
        typed += [piece.text for piece in self.marks[exercise].elsewhere if piece.kind == "code"]
        return ["a" + _short([*typed, *self.other_files]), old]


def _short(texts: Iterable[str]) -> str:
    return hashlib.sha256("".join("".join(texts).split()).encode(errors="replace")).hexdigest()[:9]


def save(key: Key, student: Student, result: Result) -> None:
    """Replace the student's result."""
    storage.save_json(path(key, student), asdict(result), _VERSION)


def load(key: Key, student: Student) -> Result | None:
    """The student's result, if there is one that can be read."""
    try:
        stored = storage.load_json(path(key, student), _VERSION)
    except (FileNotFoundError, storage.DamagedError):
        return None
    if stored.pop("version") == 1:
        save(key, student, result := _from_version_1(key, student, stored))
        return result
    for id_, mark in stored["marks"].items():
        for part in ("work", "elsewhere"):
            mark[part] = [Piece(**piece) for piece in mark[part]]
        stored["marks"][id_] = Mark(**mark)
    return Result(**stored)


def path(key: Key, student: Student) -> Path:
    """Where the student's result is kept."""
    return key.folder / "key" / "results" / f"{student.folder}.json"


def _from_version_1(key: Key, student: Student, stored: dict[str, Any]) -> Result:
    """It kept no copy of the notebook, and recorded other files only in grades.csv."""
    marks = {}
    for item in key.items:
        if old := stored["marks"].get(item.id):
            work = [Piece("prose" if item.written else "code", text) for text in old["work"]]
            work += [Piece("picture", image) for image in old["images"]]
            mistakes, blank = [old["mistake"]] if old["mistake"] else [], item.written and not work
            marks[item.id] = Mark(old["points"], old["message"], mistakes, old["errors"], work, blank=blank)
        else:
            marks[item.id] = Mark(None, "To be marked by hand.", doubt="It could not be graded.")
    private = ["Marked by an earlier version of tangents. Name its file again to have it marked afresh."]
    unread = "Also handed in" in _notes_in_grades(key, student)
    return Result(
        marks,
        stored["notes"],
        failed=len(stored["marks"]) < len(marks),
        private_notes=private + (["Other files were handed in, and not read."] if unread else []),
        other_files=["unknown"] if unread else [],
        from_version_1=True,
    )


def _notes_in_grades(key: Key, student: Student) -> str:
    try:
        text = (key.folder / "grades.csv").read_text(encoding="utf-8-sig", errors="replace")
        return next(row[-1] for row in csv.reader(io.StringIO(text)) if row[:1] == [student.id])
    except (OSError, csv.Error, StopIteration):
        return ""
