"""One stored result for each student, so that a run can resume and holds only one at a time."""

from dataclasses import asdict
from pathlib import Path

from lib.errors import UserError
from tangents.homework import files
from tangents.homework.key import Key
from tangents.homework.marking import Mark, Result
from tangents.homework.roster import Student


def save(key: Key, student: Student, result: Result, digest: str) -> None:
    """`digest` stands for everything that the result depends on."""
    files.save_json(_path(key, student), {"digest": digest, **asdict(result)})


def is_current(key: Key, student: Student, digest: str) -> bool:
    try:
        return bool(files.load_json(_path(key, student))["digest"] == digest)
    except (OSError, UserError):
        return False


def exists(key: Key, student: Student) -> bool:
    return _path(key, student).is_file()


def load(key: Key, student: Student) -> Result:
    stored = files.load_json(_path(key, student))
    return Result({id_: Mark(**mark) for id_, mark in stored["marks"].items()}, stored["notes"])


def _path(key: Key, student: Student) -> Path:
    return key.folder / "key" / "results" / f"{student.folder}.json"
