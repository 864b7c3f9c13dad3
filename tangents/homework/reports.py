"""grades.csv, each student's feedback, the written answers to mark, and the class summary."""

import statistics
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import jinja2

from tangents.homework import files, manual_marks, results, tables
from tangents.homework.key import Key
from tangents.homework.marking import Mark, Result
from tangents.homework.matching import Match
from tangents.homework.plan import Item
from tangents.homework.roster import Student

GRADED, UNMARKED, MISSING, UNGRADABLE = "graded", "needs manual marks", "missing", "could not be graded"

_PAGES = jinja2.Environment(
    loader=jinja2.PackageLoader("tangents.homework"), autoescape=True, undefined=jinja2.StrictUndefined
)
_PAGES.filters["number"] = lambda value: "–" if value is None else f"{round(value, 2):g}"


@dataclass(frozen=True)
class Row:
    """A student's line of grades.csv. `points` is by exercise id, and None where there is no mark."""

    student: Student
    points: dict[str, float | None]
    status: str
    file: str
    notes: list[str]

    @property
    def total(self) -> float | None:
        return None if self.status in (MISSING, UNGRADABLE) else sum(filter(None, self.points.values()))


def write(key: Key, matches: dict[str, Match], strays: list[str]) -> list[Row]:
    manual = manual_marks.read(key)
    rows = []
    mistakes: Counter[tuple[str, str]] = Counter()
    with files.reports(key.folder) as out:

        def page(name: str, template: str, **values: Any) -> None:
            out.write(name, _PAGES.get_template(template).generate(key=key, **values))

        for student in key.students:
            match = matches.get(student.id)
            result = results.load(key, student) if match else Result({}, [])
            by_hand = {
                item.id: manual[student.id, item.id] for item in key.items if (student.id, item.id) in manual
            }
            rows.append(row := _row(key, student, match, result, by_hand))
            mistakes.update((id_, mark.mistake) for id_, mark in result.marks.items() if mark.mistake)
            page(f"feedback/{student.folder}.html", "feedback.html", row=row, result=result, by_hand=by_hand)

        def answers(item: Item) -> Iterator[tuple[Row, Mark]]:
            for row in (row for row in rows if row.file):
                if (mark := results.load(key, row.student).marks.get(item.id)) and (
                    mark.work or row.points[item.id] != 0
                ):
                    yield row, mark

        header = ["id", "name", *(item.id for item in key.items), "total", "status", "notes"]
        body = [
            [r.student.id, r.student.name, *r.points.values(), r.total, r.status, " ".join(r.notes)]
            for r in rows
        ]
        out.write("grades.csv", [tables.to_csv([header, *body])])
        totals = [row.total for row in rows if row.total is not None]
        page(
            "summary.html",
            "summary.html",
            rows=rows,
            statuses=Counter(row.status for row in rows).most_common(),
            median=statistics.median(totals) if totals else None,
            hardest=_hardest(key, rows),
            mistakes=mistakes.most_common(15),
            strays=strays,
        )
        if written := [item for item in key.items if item.written]:
            page("written-answers.html", "written-answers.html", written=written, answers=answers)
    manual_marks.add_rows(key, [(row.student.id, item.id) for item in written for row in rows if row.file])
    return rows


def _row(
    key: Key, student: Student, match: Match | None, result: Result, by_hand: dict[str, manual_marks.Manual]
) -> Row:
    points = {
        item.id: result.marks[item.id].points if item.id in result.marks else None for item in key.items
    }
    if match and match.other_files:  # A written answer that looks blank may be in one of those.
        points |= {item.id: None for item in key.items if item.written}
    entered = {id_: manual.points for id_, manual in by_hand.items() if manual.points is not None}
    points |= entered
    unknown = {id_ for id_, value in points.items() if value is None}
    if not unknown:
        status = GRADED
    elif not match:
        status = UNMARKED if entered else MISSING
    else:
        status = UNMARKED if unknown <= result.marks.keys() else UNGRADABLE
    return Row(
        student,
        points,
        status,
        match.file.name if match else "",
        (match.notes if match else []) + result.notes,
    )


def _hardest(key: Key, rows: list[Row]) -> list[dict[str, Any]]:
    """Each exercise with the mean share of its points, among those who have a mark for it; lowest first."""
    found: list[dict[str, Any]] = []
    for item in key.items:
        marks = [points for row in rows if (points := row.points[item.id]) is not None]
        waiting = sum(row.status == UNMARKED and row.points[item.id] is None for row in rows)
        # Until written answers are marked, only the blank ones have a mark, and their mean says nothing.
        share = statistics.fmean(marks) / item.points if marks and not waiting else None
        found.append(
            {
                "item": item,
                "share": share,
                "marked": len(marks),
                "full": marks.count(item.points),
                "waiting": waiting,
            }
        )
    return sorted(found, key=lambda entry: 2 if entry["share"] is None else entry["share"])
