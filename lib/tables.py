"""What logs and rosters share: a table's bytes as text, its rows, and which of them is the header."""

import codecs
import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import chardet

from lib.errors import UserError

# Offered every encoding that it knows, chardet misreads the accents of most short Western tables.
_ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252 cp1251 cp932 gb18030".split()

Rows = Mapping[int, list[str]]
"""The cells of each row, by the number that a spreadsheet shows: the first row is 1."""


@dataclass(frozen=True)
class Header:
    """The `names` of a table's columns, the `row` that holds them, and the `separator` between them."""

    separator: str
    row: int
    names: list[str]


def encoding_of(content: bytes, file: str, encoding: str | None = None) -> str:
    """The encoding of a table that starts with these bytes. One that is given overrules the guess."""
    if encoding is None:
        guess = chardet.detect(
            _telling(content), max_bytes=len(content) + 1, include_encodings=_ENCODINGS, compat_names=False
        )
        encoding = guess["encoding"]
    if encoding is None:
        raise UserError(f"{file}: this is not a text file. Save it as CSV, or name its --encoding.")
    try:
        "".encode(encoding)
    except LookupError:
        raise UserError(
            f"{file}: there is no encoding {encoding!r}. Give --encoding a name such as utf-8, cp1250 or mac-roman."
        ) from None
    return codecs.lookup(encoding).name


def _telling(content: bytes) -> bytes:
    """The cells that are not ASCII. A few words among many numbers are otherwise lost on the detector."""
    if b"\0" in content:  # UTF-16 cannot be cut at a byte.
        return content
    return b"\n".join(cell for cell in re.split(rb"[,;\t\r\n]", content) if not cell.isascii()) or content


def decode(content: bytes, file: str, encoding: str | None = None) -> str:
    """The text of a whole table, without a byte-order mark. `file` starts each message."""
    encoding = encoding_of(content, file, encoding)
    try:
        return content.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise UserError(
            f"{file} is not {encoding} text: {error}. Save it as CSV UTF-8, or name its --encoding."
        ) from None


def split(text: str, separator: str, file: str) -> Rows:
    """The rows of a table, with their cells free of quotes and surrounding spaces."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        return {number: [cell.strip() for cell in row] for number, row in enumerate(reader, start=1)}
    except csv.Error as error:
        raise UserError(f"{file}, row {reader.line_num}: {error}. Look for an unclosed quote.") from None


def find_header(readings: Mapping[str, Rows], score: Callable[[Sequence[str]], float]) -> Header | None:
    """The row whose cells `score` highest as headings, or None if none scores above zero.

    `readings` holds the rows that might be the header, as split by each separator that the table might use.
    Of equal rows the one listed first wins, with the separator that gives it the most cells.
    """
    best, highest = None, (0.0, 0, 0)
    for separator, rows in readings.items():
        for place, (number, cells) in enumerate(rows.items()):
            rank = (score(cells), -place, len(cells))
            if rank[0] > 0 and rank > highest:
                best, highest = Header(separator, number, cells), rank
    return best
