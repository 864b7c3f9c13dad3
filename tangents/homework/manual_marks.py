"""The instructor's own marks. Rows are added to the file, and nothing in it is ever changed."""

import re
from dataclasses import dataclass
from pathlib import Path

from lib.errors import UserError
from tangents.homework import files, tables
from tangents.homework.key import Key
from tangents.homework.roster import Student

FILE = "manual-marks.csv"

_COLUMNS = ["student", "name", "exercise", "out of", "mark", "comment", "version"]
_NEEDED = ["student", "exercise", "mark"]


@dataclass(frozen=True)
class Manual:
    points: float | None
    comment: str


def read(key: Key) -> dict[tuple[str, str], Manual]:
    """By student id and exercise id, for every row of the file."""
    path = key.folder / FILE
    if not path.exists():
        return {}
    table = _table(path)
    students = _by_label(key.students)
    items = {item.id.casefold(): item for item in key.items}
    marks: dict[tuple[str, str], Manual] = {}
    for number, cells in table.rows.items():
        row, where = (
            dict(zip(map(tables.squashed, table.header), cells, strict=True)),
            f"{path}, row {number}",
        )
        if not (row["exercise"] or row["mark"]):
            continue
        if row.get("version") and _number(row["version"]) != files.FORMAT_VERSION:
            raise UserError(f"{where}: the version is {row['version']!r}, not 1. Have the columns slipped?")
        student, item = students.get(_tidy(row["student"])), items.get(row["exercise"].casefold())
        if student is None:
            raise UserError(
                f"{where}: {row['student']!r} is nobody's id. Write it like {_label(key.students[0])!r}."
            )
        if item is None:
            raise UserError(
                f"{where}: there is no exercise {row['exercise']!r}. Choose from {', '.join(items)}."
            )
        points = _number(row["mark"])
        if row["mark"] and (points is None or points > item.points):
            raise UserError(f"{where}: the mark is {row['mark']!r}. Give a number from 0 to {item.points:g}.")
        earlier = marks.get((student.id, item.id), Manual(None, ""))
        if None not in (points, earlier.points) and points != earlier.points:
            raise UserError(f"{where}: {student.id} already has another mark for {item.id}. Keep one.")
        comment = tables.unescaped(row.get("comment", "")) or earlier.comment
        marks[student.id, item.id] = Manual(earlier.points if points is None else points, comment)
    return marks


def add_rows(key: Key, wanted: list[tuple[str, str]]) -> None:
    """Give each (student id, exercise id) a row, if it has none."""
    path, present = key.folder / FILE, read(key)
    missing = [pair for pair in wanted if pair not in present]
    if path.exists() and not missing:
        return
    table = _table(path) if path.exists() else tables.Table([], _COLUMNS, {})
    students, points = {s.id: s for s in key.students}, {item.id: item.points for item in key.items}
    added = []
    for id_, exercise in missing:
        row: dict[str, str | float] = {"student": _label(students[id_]), "name": students[id_].name}
        row |= {"exercise": exercise, "outof": points[exercise], "version": files.FORMAT_VERSION}
        added.append([row.get(tables.squashed(heading), "") for heading in table.header])
    kept = tables.to_csv([*table.titles, table.header, *table.rows.values(), *added])
    files.write(path, kept)


def _table(path: Path) -> tables.Table:
    table = tables.read(path, _NEEDED, f"the columns {', '.join(_NEEDED)}")
    for name in _NEEDED:
        if len(table.columns([name])) != 1:
            raise UserError(f"{path} needs one column headed {name!r}. Put it back.")
    if any(
        "\n" in cell and re.search(r"\nid \S+[,;\t]", cell) for row in table.rows.values() for cell in row
    ):
        raise UserError(f"{path} has a quote that is never closed, and hides the rows after it. Close it.")
    return table


def _label(student: Student) -> str:
    """With a word in front, so that no spreadsheet turns 007 into 7, or 1-2 into a date."""
    return f"id {student.folder}"


def _by_label(students: list[Student]) -> dict[str, Student]:
    """A row typed by hand may give the bare id."""
    return {_tidy(text): s for label in (lambda s: s.id, _label) for s in students for text in [label(s)]}


def _tidy(text: str) -> str:
    return " ".join(text.casefold().split())


def _number(text: str) -> float | None:
    return (
        float(text.replace(",", "."))
        if re.fullmatch(r"\+?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", text)
        else None
    )
