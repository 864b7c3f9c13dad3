"""Each student's points and status, from the machine's marks and the instructor's."""

from dataclasses import dataclass

from tangents.homework.key import Key
from tangents.homework.manual_marks import Manual
from tangents.homework.results import Result
from tangents.homework.roster import Student

GRADED, UNMARKED, MISSING, UNGRADABLE = "graded", "needs manual marks", "missing", "could not be graded"


@dataclass(frozen=True)
class Row:
    """A student's line of grades.csv. `points` and `by_hand` are by exercise id; None is for no mark yet.

    `notes` are on the submission as a whole, and `waiting` says why each doubtful answer has no mark.
    """

    student: Student
    points: dict[str, float | None]
    by_hand: dict[str, Manual]
    status: str
    file: str
    notes: list[str]
    waiting: list[str]

    @property
    def total(self) -> float | None:
        """Final only if the status is GRADED."""
        return None if self.status in (MISSING, UNGRADABLE) else sum(filter(None, self.points.values()))


def row(key: Key, student: Student, result: Result | None, by_hand: dict[str, Manual]) -> Row:
    """A manual mark overrules the machine's."""
    notes = result.private_notes + result.notes if result else []
    points: dict[str, float | None] = {}
    waiting = []
    for item in key.items:
        manual, mark = by_hand.get(item.id, Manual()), result.marks[item.id] if result else None
        if manual.points is not None:
            points[item.id] = manual.points
        elif result is None or mark is None:
            points[item.id] = None
        elif manual.earlier_mark:
            points[item.id] = None
            waiting.append(f"The answer to {item.id} has changed since you gave it {manual.earlier_mark}.")
        elif mark.blank and (result.other_files if item.written else result.other_code):
            points[item.id] = None  # The answer may be in one of those.
        else:
            points[item.id] = mark.points
            if mark.doubt and not result.failed:
                waiting.append(f"{item.id} needs a look. {mark.doubt}")
    if None not in points.values():
        status = GRADED
    elif result is None:
        status = MISSING if set(points.values()) == {None} else UNMARKED
    else:
        status = UNGRADABLE if result.failed else UNMARKED
    file = (result.file or "an earlier run") if result else ""
    return Row(student, points, by_hand, status, file, notes, waiting)
