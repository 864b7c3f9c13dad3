"""The numbers behind a read-out's text. Rounded digits cannot be interpolated to their last place; these can.

In the build, each f-string field with a format, such as {miss:.1f}, notes its value while a frame is drawn.
A number that was not noted counts as fixed text, so the page has a true frame wherever it changes.
"""

import ast
import math
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

_FORMAT = re.compile(r"\+?z?#?,?(?:\.(?P<digits>\d+))?(?P<type>[efg%])")
_NUMBER = re.compile(r"([-−+]?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-−+]\d+)?%?)")
_drawing = threading.local()


class Note(NamedTuple):
    """A value, the format that it was given, and the text that resulted."""

    value: float
    spec: str
    text: str


def noted(value: Any, spec: str) -> str:
    """`format(value, spec)`, remembered if a frame is being drawn and the page's script knows that format."""
    text = format(value, spec)
    notes = getattr(_drawing, "notes", None)
    if notes is not None and np.asarray(value).dtype.kind == "f" and _FORMAT.fullmatch(spec):
        notes.append(Note(float(value), spec, text.removesuffix(".")))
    return text


@contextmanager
def noting() -> Iterator[list[Note]]:
    """Collect the numbers that are formatted meanwhile."""
    outer, _drawing.notes = getattr(_drawing, "notes", None), []
    try:
        yield _drawing.notes
    finally:
        _drawing.notes = outer


def split(text: str) -> tuple[list[str], list[Note]]:
    """The noted numbers in `text`, and the pieces around them, of which there is one more. A note is used once."""
    notes = getattr(_drawing, "notes", None) or []
    pieces, found = [""], []
    for token in _NUMBER.split(text) if notes else [text]:
        plain = token.replace("−", "-")
        if note := next((note for note in notes if note.text == plain), None):
            notes.remove(note)
            found.append(note)
            pieces.append("")
        else:
            pieces[-1] += token
    return pieces, found


def written(value: float, spec: str) -> str:
    """A number as the page shows it. numbers.js does the same."""
    text = format(value, spec if "z" in spec else re.sub(r"^\+?", r"\g<0>z", spec))
    return text.removesuffix(".").replace("-", "−")


def last_place(value: float, spec: str) -> float:
    """What one unit of the last digit is worth."""
    match = _FORMAT.fullmatch(spec)
    assert match
    digits, kind = int(match["digits"] or 6), match["type"]
    if kind in "f%":
        return 10.0 ** -(digits + 2 * (kind == "%"))
    exponent = math.floor(math.log10(max(abs(value), 1e-290)))
    return 10.0 ** (exponent - digits + (kind == "g"))


class NoteFields(ast.NodeTransformer):
    """Rewrites f"{x:.2f}" as f"{_noted(x, '.2f')}", which gives the same text."""

    def visit_FormattedValue(self, field: ast.FormattedValue) -> ast.FormattedValue:
        """Called for each field of an f-string."""
        self.generic_visit(field)
        if field.format_spec is None or field.conversion != -1:
            return field
        call = ast.Call(ast.Name("_noted", ast.Load()), [field.value, field.format_spec], [])
        return ast.fix_missing_locations(ast.copy_location(ast.FormattedValue(call, -1, None), field))


def watch() -> None:
    """Make the later cells of this kernel note their numbers."""
    from IPython.core.getipython import get_ipython

    shell: Any = get_ipython()
    shell.push({"_noted": noted}, interactive=False)
    shell.ast_transformers.append(NoteFields())
