"""The class list, as a registry, Canvas, Moodle or a spreadsheet exports it."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from lib.errors import UserError
from tangents.homework import tables

MOST_STUDENTS = 2000

# In order of preference.
_IDS = """studentid studentnumber studentno sisuserid idnumber id matriculationnumber matrikelnummer
    candidatenumber orgdefinedid sid userid username netid sisloginid loginid login emailaddress email
    identifier""".split()
_FULL_NAMES = "name fullname studentname student".split()
_FIRST_NAMES = "firstname givenname forename first vorname prenom".split()
_LAST_NAMES = "lastname surname familyname last nachname nom".split()
_CANVAS_EXTRAS = {"pointspossible", "studenttest", "teststudent"}
_FOOTER = re.compile(
    r"#\s|\W+$|(total|exported|generated|printed|end of|notes?|source)\b|\d+ (students|rows)", re.I
)
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)", re.I)


@dataclass(frozen=True)
class Student:
    """`aliases` are the roster's other ids for this person, by which a submission may be named."""

    id: str
    name: str
    aliases: list[str]

    @property
    def folder(self) -> str:
        """The id, if that is a safe file name everywhere; otherwise its plain letters and a digest."""
        plain = re.fullmatch(r"[A-Za-z0-9][\w.@-]{0,63}(?<!\.)", self.id, re.ASCII)
        if plain and not _WINDOWS_DEVICE.match(self.id):
            return self.id
        letters = re.sub(r"[^a-z0-9]", "", tables.squashed(self.id))[:30] or "student"
        return f"{letters}-{hashlib.sha256(self.id.encode()).hexdigest()[:10]}"


def read(path: Path, id_column: str | None = None) -> tuple[list[Student], str]:
    """The students, and the heading of the column that gave their ids."""
    chosen = [tables.squashed(id_column)] if id_column else _IDS
    headings = {*chosen, *_IDS, *_FULL_NAMES, *_FIRST_NAMES, *_LAST_NAMES}
    table = tables.read(path, headings, 'a first row such as "id,name", or --id-column with your heading')
    rows = {number: row for number, row in table.rows.items() if _is_a_student(row)}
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
        id_ = _tidy(row[column])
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
        students.append(Student(id_, name, [_tidy(row[i]) for i in others if row[i]]))
    return students, table.header[column]


def _is_a_student(row: list[str]) -> bool:
    filled = [cell for cell in row if cell]
    made_by_canvas = tables.squashed(row[0]) in _CANVAS_EXTRAS or "Manual Posting" in filled
    return not made_by_canvas and not (
        _FOOTER.match(filled[0]) and (len(filled) == 1 or filled[0] == "Total")
    )


def _swallows_rows(row: list[str]) -> bool:
    return any(re.search(r"\n.*[,;\t]", cell) for cell in row)


def _tidy(text: str) -> str:
    """On one line, without invisible characters or the ="007" that protects leading zeros from Excel."""
    text = re.sub(r"""^(?:="(\d+)"|'(\d+))$""", r"\1\2", " ".join(text.split()))
    return "".join(filter(str.isprintable, unicodedata.normalize("NFC", text)))
