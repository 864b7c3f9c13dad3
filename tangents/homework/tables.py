"""CSV as spreadsheets save it, and CSV that is safe to open in one."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lib.errors import UserError
from tangents.homework import files


@dataclass(frozen=True)
class Table:
    """`rows` holds the rows below the header that are not blank, by the number that a spreadsheet shows."""

    titles: list[list[str]]
    header: list[str]
    rows: dict[int, list[str]]

    def columns(self, names: Iterable[str]) -> list[int]:
        """The positions of the columns with these `squashed` headings, in the order of `names`."""
        return [i for name in names for i, heading in enumerate(self.header) if squashed(heading) == name]


def words(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    bare = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", bare)


def squashed(text: str) -> str:
    return "".join(words(text))


def read(path: Path, headings: Collection[str], wanted: str) -> Table:
    """The separator and the header row are those that show the most `headings`, which are `squashed`."""
    text, readings = files.read_text(path), []
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        try:
            rows = [[cell.strip() for cell in row] for row in reader]
        except csv.Error as error:
            raise UserError(f"{path}, row {reader.line_num}: {error}. Look for an unclosed quote.") from None
        for top, row in enumerate(rows[:50]):
            readings.append((len({squashed(cell) for cell in row} & set(headings)), -top, len(row), rows))
    if not any(reading[0] for reading in readings):
        raise UserError(f"{path} has no header row that can be recognised. It needs {wanted}.")
    _, top, width, rows = max(readings, key=lambda reading: reading[:3])
    header, body = rows[-top], {}
    for number, row in enumerate(rows[1 - top :], start=2 - top):
        if any(row[width:]):
            raise UserError(
                f"{path}, row {number}: there are more entries than headings. Put quotes round an entry "
                "that holds the separator."
            )
        if any(row) and row != header:
            body[number] = (row + [""] * width)[:width]
    return Table(rows[:-top], header, body)


def to_csv(rows: Iterable[Sequence[str | float | None]]) -> str:
    """Text that a spreadsheet would take for a formula gains an apostrophe."""

    def entry(value: str | float | None) -> str:
        if isinstance(value, str):
            # Also after a semicolon or a tab, where some spreadsheets start a new cell.
            return re.sub(r"(^|[;\t])(?=[\s\"]*[=+@-])", r"\1'", value)
        return "" if value is None else f"{value:.10g}"

    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(entry, row) for row in rows)
    text = buffer.getvalue()
    return text if text.isascii() else "\ufeff" + text  # Without the mark, Excel garbles accents.


def unescaped(text: str) -> str:
    """Without the apostrophes that `to_csv` adds."""
    return re.sub(r"(^|[;\t])'(?=[\s\"]*[=+@-])", r"\1", text)
