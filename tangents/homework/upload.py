"""Final grades and feedback, in the forms that Canvas and Moodle import. docs/grading.md cites their sources."""

import json
import re
import zipfile

from nbformat import v4

from tangents.homework import received, reports, results, spreadsheets
from tangents.homework.key import Gradebook, Key
from tangents.homework.lms_names import LmsName
from tangents.homework.roster import CANVAS, MOODLE, Roster
from tangents.homework.spreadsheets import squashed
from tangents.homework.storage import Outputs
from tangents.homework.student_notebook import as_markdown
from tangents.homework.terminal import say
from tangents.homework.totals import GRADED, Row


def gradebook(roster: Roster, key: Key) -> Gradebook | None:
    """In Canvas, the column that is named as the homework or its folder is; or else a new one."""
    if roster.system == MOODLE:
        return Gradebook(MOODLE, "Grade", roster.maxima["Grade"])
    if roster.system != CANVAS:
        return None
    for name in (key.title, key.name):
        named = [column for column in roster.maxima if squashed(column.rpartition(" (")[0]) == squashed(name)]
        if len(named) == 1:
            return Gradebook(CANVAS, named[0], roster.maxima[named[0]])
    return Gradebook(CANVAS, key.title, None)


def destination(key: Key) -> str:
    """Where the grades will go, in words."""
    assert key.gradebook
    words = f"grades for {key.gradebook.system}'s column {key.gradebook.column!r}"
    if key.gradebook.maximum and key.gradebook.maximum != key.points:
        return f"{words}, scaled from {key.points:g} points to its {key.gradebook.maximum:g}"
    return f"{words}, out of {key.points:g}"


def write(key: Key, rows: list[Row], out: Outputs) -> None:
    """A student whose total is not final gets no row at all, since Canvas takes an empty cell as a grade."""
    assert key.gradebook
    system, maximum = key.gradebook.system, key.gradebook.maximum or key.points
    lines: list[list[str | float]]
    if system == CANVAS:
        lines = [["Student", "ID", "Section", key.gradebook.column], ["Points Possible", "", "", maximum]]
    else:
        lines = [["Identifier", "Full name", "Grade", "Last modified (grade)"]]
    final, unknown, unplaced = [row for row in rows if row.status == GRADED], [], []
    with (
        out.writing("upload/feedback.zip") as path,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for row in final:
            grade, name = round((row.total or 0) * maximum / key.points, 4), _download_name(key, row, system)
            page = (key.folder / reports.feedback_file(row)).read_bytes()
            # Moodle numbers its participants afresh for each assignment, so the download knows best.
            lms_id = name.id if name and system == MOODLE else row.student.lms_id
            if not lms_id:
                unknown.append(row.student.id)
            elif system == MOODLE:
                lines.append([f"Participant {lms_id}", row.student.name, grade, "-"])
                person = " ".join(spreadsheets.words(row.student.name)) or "student"
                archive.writestr(f"{person}_{lms_id}_assignsubmission_file_{key.name}-feedback.html", page)
            else:
                lines.append([row.student.name, lms_id, "", grade])
                if not name or name.id != lms_id:
                    unplaced.append(row.student.id)
                elif ".ipynb" in name.text.lower():  # Canvas gives it the name of the student's own file.
                    archive.writestr(
                        f"feedback_{lms_id}_{name.upload}_{key.name}.ipynb", _as_notebook(key, row)
                    )
                else:
                    archive.writestr(f"feedback_{lms_id}_{name.upload}_{key.name}.html", page)
    out.write("upload/grades.csv", [spreadsheets.to_csv(lines).removeprefix("\ufeff")])
    say(f"upload/ has {len(final) - len(unknown)} final {destination(key)}.")
    if waiting := len(rows) - len(final):
        say(f"Not in upload/, since their totals are not final: {waiting} of {len(rows)} students.")
    if unknown:
        say(f"Not in upload/, since {system}'s roster did not list them: {', '.join(unknown)}.")
    if unplaced:
        say(f"Not in upload/feedback.zip, since their work did not come from Canvas: {', '.join(unplaced)}.")


def _download_name(key: Key, row: Row, system: str) -> LmsName | None:
    submission = received.submission(key, row.student)
    name = submission.file.lms if submission else None
    return name if name and name.system == system else None


def _as_notebook(key: Key, row: Row) -> str:
    """The marks and messages of the feedback page."""
    result = results.load(key, row.student)
    assert result
    texts = [
        f"# {as_markdown(key.title)}: feedback\n\n**{round(row.total or 0, 2):g} out of {key.points:g}**"
    ]
    for number, item in enumerate(key.items, start=1):
        mark, manual = result.marks[item.id], row.by_hand.get(item.id)
        said = ["Marked by hand."] if manual and manual.points is not None else [mark.message, *mark.errors]
        lines = re.split(r"\n+", "\n".join([*said, manual.comment if manual else ""]).strip())
        heading = f"## {number}. {as_markdown(item.title)} ({row.points[item.id]:g} of {item.points:g})"
        texts.append("\n\n".join([heading, *map(as_markdown, lines)]))
    return json.dumps(v4.new_notebook(cells=[v4.new_markdown_cell(text) for text in texts]), indent=1)
