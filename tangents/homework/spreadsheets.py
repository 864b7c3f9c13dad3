"""Tables as spreadsheets save them, and CSV that is safe to open in one."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lib import tables
from lib.errors import UserError
from tangents.homework import storage

_MOST_TITLE_ROWS = 50
_LARGEST_UNPACKED = 100_000_000  # bytes, of a workbook
_MOST_ROWS = 50_000  # of a workbook


@dataclass(frozen=True)
class Table:
    """`rows` holds the rows below the header that are not blank, by the number that a spreadsheet shows."""

    titles: list[list[str]]
    header: list[str]
    rows: dict[int, list[str]]
    separator: str = ","

    def columns(self, names: Iterable[str]) -> list[int]:
        """The positions of the columns with these `squashed` headings, in the order of `names`."""
        return [i for name in names for i, heading in enumerate(self.header) if squashed(heading) == name]


def words(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", bare)


def squashed(text: str) -> str:
    """The `words`, run together."""
    return "".join(words(text))


def read(path: Path, headings: Collection[str], wanted: str, encoding: str | None = None) -> Table:
    """A CSV or .xlsx file. Its header is the row that shows the most `headings`, which are `squashed`."""
    content = storage.read_input(path)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError(f"{path} is an old or locked workbook. Save it as .xlsx or CSV, and use that file.")
    if content.startswith(b"PK\x03\x04"):
        readings = _sheets(path, content)
    else:
        text = tables.decode(content, str(path), encoding)
        readings = {separator: tables.split(text, separator, str(path)) for separator in ",;\t|"}
    tops = {
        how: {n: row for n, row in rows.items() if n <= _MOST_TITLE_ROWS} for how, rows in readings.items()
    }
    header = tables.find_header(tops, lambda row: len({squashed(cell) for cell in row} & set(headings)))
    if header is None:
        raise UserError(f"{path} has no header row that can be recognised. It needs {wanted}.")
    rows, width, body = readings[header.separator], len(header.names), {}
    for number, row in rows.items():
        if number > header.row and any(row[width:]):
            raise UserError(
                f"{path}, row {number}: there are more entries than headings. Put quotes round an entry "
                "that holds the separator."
            )
        if number > header.row and any(row) and row != header.names:
            body[number] = (row + [""] * width)[:width]
    titles = [row for number, row in rows.items() if number < header.row]
    return Table(titles, header.names, body, header.separator)


def _sheets(path: Path, content: bytes) -> dict[str, tables.Rows]:
    """The sheet that was open when the workbook was saved."""
    import openpyxl

    try:
        if (
            sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist())
            > _LARGEST_UNPACKED
        ):
            raise ValueError(f"it unpacks to over {_LARGEST_UNPACKED // 10**6} MB")
        with warnings.catch_warnings(action="ignore"):  # About styles.
            sheet = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True).active
            sheet.reset_dimensions()  # Some programs record them wrongly.
            rows = {}
            for number, row in enumerate(sheet.iter_rows(), start=1):
                if any(cells := [_shown(cell) for cell in row]):
                    rows[number] = cells
                if len(rows) > _MOST_ROWS:
                    raise ValueError(f"it has over {_MOST_ROWS} rows")
    except Exception as error:  # Each kind of damage has its own exception.
        raise UserError(
            f"{path} cannot be read as .xlsx: {error}. Save it as CSV, and use that file."
        ) from None
    width = max(map(len, rows.values()), default=0)
    return {",": {number: row + [""] * (width - len(row)) for number, row in rows.items()}}


def _shown(cell: Any) -> str:
    """A whole number keeps the leading zeros that its format shows."""
    if type(cell.value) in (int, float) and cell.value == int(cell.value):
        return str(int(cell.value)).zfill(len(cell.number_format) if set(cell.number_format) == {"0"} else 0)
    return "" if cell.value is None else str(cell.value).strip()


def number(text: str) -> float | None:
    """A number that is not negative, with a decimal point or comma; or None for anything else."""
    if re.fullmatch(r"\+?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", text):
        return float(text.replace(",", "."))
    return None


def to_csv(rows: Iterable[Sequence[str | float | None]], separator: str = ",") -> str:
    """Text that a spreadsheet would take for a formula gains an apostrophe."""

    def entry(value: str | float | None) -> str:
        if isinstance(value, str):
            # Also after a semicolon or a tab, where some spreadsheets start a new cell.
            return re.sub(r"(^|[;\t])(?=[\s\"]*[=+@-])", r"\1'", value)
        return "" if value is None else f"{value:.10g}"

    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows(map(entry, row) for row in rows)
    text = buffer.getvalue()
    return text if text.isascii() else "\ufeff" + text  # Without the mark, Excel garbles accents.


def unescaped(text: str) -> str:
    """Without the apostrophes that `to_csv` adds."""
    return re.sub(r"(^|[;\t])'(?=[\s\"]*[=+@-])", r"\1", text)
