"""The class list, as a registry, Canvas, Moodle or a spreadsheet exports it."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from lib.errors import UserError
from tangents.homework import spreadsheets
from tangents.homework.spreadsheets import Table, squashed

MOST_STUDENTS = 2000
CANVAS, MOODLE = "Canvas", "Moodle"

# In order of preference.
_IDS = """studentid studentnumber studentno sisuserid idnumber id matriculationnumber matrikelnummer
    candidatenumber orgdefinedid sid userid username netid sisloginid loginid login emailaddress email
    identifier""".split()
_FULL_NAMES = "name fullname studentname student".split()
_FIRST_NAMES = "firstname givenname forename first vorname prenom".split()
_LAST_NAMES = "lastname surname familyname last nachname nom".split()
_CANVAS_EXTRAS = {"pointspossible", "studenttest", "teststudent"}
_POSTING = re.compile(r"Muted$|Manual Posting", re.I)
_FOOTER = re.compile(
    r"#\s|\W+$|(total|exported|generated|printed|end of|notes?|source)[\s:]|(?-i:Total|Notes?)$|\d+ (students|rows)",
    re.I,
)
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.I)


@dataclass(frozen=True)
class Student:
    """`aliases` are the roster's other ids for this person, by which a submission may be named.

    `lms_id` is Canvas's ID or Moodle's participant number, if the roster came from one of them.
    """

    id: str
    name: str
    aliases: list[str]
    lms_id: str = ""

    @property
    def folder(self) -> str:
        """The id, if that is a safe file name everywhere; otherwise its plain letters and a digest."""
        plain = re.fullmatch(r"[A-Za-z0-9][\w.@-]{0,63}(?<!\.)", self.id, re.ASCII)
        if plain and not _WINDOWS_DEVICE.match(self.id):
            return self.id
        letters = re.sub(r"[^a-z0-9]", "", squashed(self.id))[:30] or "student"
        return f"{letters}-{hashlib.sha256(self.id.encode()).hexdigest()[:10]}"


@dataclass(frozen=True)
class Roster:
    """`heading` is that of the column of ids. `system` is CANVAS or MOODLE if grades can be uploaded there.

    `maxima` holds the points possible there, by the heading of each column of grades.
    """

    students: list[Student]
    heading: str
    system: str = ""
    maxima: dict[str, float | None] = field(default_factory=dict)


def read(path: Path, id_column: str | None = None, encoding: str | None = None) -> Roster:
    """From a CSV or .xlsx file. `id_column` and `encoding` overrule what would be chosen."""
    chosen = [squashed(id_column)] if id_column else _IDS
    headings = {*chosen, *_IDS, *_FULL_NAMES, *_FIRST_NAMES, *_LAST_NAMES}
    wanted = 'a first row such as "id,name", or --id-column with your heading'
    table = spreadsheets.read(path, headings, wanted, encoding)
    system, lms_column = _system(table)
    rows = {number: row for number, row in table.rows.items() if _is_a_student(row, table)}
    candidates = table.columns(chosen)
    if not candidates:
        raise UserError(
            f"{path} has no column headed {id_column or 'id'!r}. Give --id-column one of: "
            f"{', '.join(map(repr, table.header))}."
        )
    if not 0 < len(rows) <= MOST_STUDENTS:
        raise UserError(f"{path} lists {len(rows)} students. An assignment takes 1 to {MOST_STUDENTS}.")
    # Canvas and Moodle export id columns that an institution may leave empty.
    column = next((i for i in candidates if any(row[i] for row in rows.values())), candidates[0])
    others = [i for i in table.columns(_IDS) if i != column]
    first, last = table.columns(_FIRST_NAMES)[:1], table.columns(_LAST_NAMES)[:1]
    full = table.columns(_FULL_NAMES)[:1]
    name_columns = first + (last or full) if first else full or last

    students = []
    row_of: dict[str, int] = {}
    for number, row in rows.items():
        if any("\n" in row[i] for i in [column, *name_columns]) and _swallows_rows(row):
            raise UserError(f"{path}, row {number}: an entry runs over several rows. Close its quote.")
        id_ = _tidy_id(row[column])
        if not id_:
            raise UserError(
                f"{path}, row {number}: {table.header[column]!r} is empty. Fill it in, delete the row, or "
                "choose another column with --id-column."
            )
        if re.fullmatch(r"\d[.,]\d+E\+\d+", id_, re.I):
            raise UserError(
                f"{path}, row {number}: a spreadsheet has rounded the id to {id_}. Export it again."
            )
        if (earlier := row_of.setdefault(id_.casefold(), number)) != number:
            raise UserError(
                f"{path}, row {number}: the id {id_!r} is also in row {earlier}. Keep one of them."
            )
        name = _tidy(" ".join(row[i] for i in name_columns))
        lms_id = _tidy_id(row[lms_column]).removeprefix("Participant ") if system else ""
        students.append(Student(id_, name, [_tidy_id(row[i]) for i in others if row[i]], lms_id))
    return Roster(students, table.header[column], system, _maxima(table, system))


def _system(table: Table) -> tuple[str, int]:
    """By the columns that each system's importer demands; and the column of its own id."""
    headings = [squashed(heading) for heading in table.header]
    starts_as_canvas = headings[:2] == ["student", "id"] or headings[:3] == ["lastname", "firstname", "id"]
    if starts_as_canvas and "section" in headings:
        return CANVAS, headings.index("id")
    if {"identifier", "grade"} <= set(headings):
        return MOODLE, headings.index("identifier")
    return "", 0


def _maxima(table: Table, system: str) -> dict[str, float | None]:
    if system == MOODLE:
        stated = (row[i] for i in table.columns(["maximumgrade"]) for row in table.rows.values())
        return {"Grade": spreadsheets.number(next(filter(None, stated), ""))}
    for row in table.rows.values():
        if system == CANVAS and squashed(row[0]) == "pointspossible":
            columns = zip(table.header, map(spreadsheets.number, row), strict=True)
            return {heading: points for heading, points in columns if re.search(r" \(\d+\)$", heading)}
    return {}


def _is_a_student(row: list[str], table: Table) -> bool:
    filled = [cell for cell in row if cell]
    name = "".join(row[i] for i in table.columns(["lastname", "firstname"]))
    if {squashed(row[0]), squashed(name)} & _CANVAS_EXTRAS or all(map(_POSTING.match, filled)):
        return False
    return not (_FOOTER.match(filled[0]) and (len(filled) == 1 or filled[0] == "Total"))


def _swallows_rows(row: list[str]) -> bool:
    return any(re.search(r"\n.*[,;\t]", cell) for cell in row)


def _tidy(text: str) -> str:
    """On one line, without invisible characters."""
    return "".join(filter(str.isprintable, unicodedata.normalize("NFC", " ".join(text.split()))))


def _tidy_id(text: str) -> str:
    """Without the ="007" that protects leading zeros from Excel, or the .0 that pandas gives a whole number."""
    return re.sub(r"""^(?:="(\d+)"|'(\d+)|(\d+)[.,]00?)$""", r"\1\2\3", _tidy(text))
