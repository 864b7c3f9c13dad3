"""A student's notebook and data files. Only public data and visible checks go in."""

import io
import re
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, cast

import numpy as np
from nbformat import NotebookNode, v4

from lib.course import Data
from lib.course.exercise import public
from tangents.homework.exercise_set import Item
from tangents.homework.key import Key
from tangents.homework.literals import literal, wrapped
from tangents.homework.roster import Student

STAMP = re.compile(rb"tangents-issued-to:([\w.@-]+)")
"""Whose notebook this is. It stands at both ends of the file, so that it survives renaming and damage."""

WRITTEN_PROMPT = "*Double-click here, and replace this line with your answer.*"

_INSTRUCTIONS = """\
Run the cells in order, and put each answer in the cell provided, under the name given there. You may add cells.
Each exercise sets `data` afresh, so run its data cell again if you go back to it. Where an exercise is checked by
machine, only the named answer earns marks; any further question in it is for your own understanding.

Before you submit, choose *Kernel > Restart Kernel and Run All Cells*, and save. Hand in this file alone."""


@dataclass(frozen=True)
class IssuedCell:
    """`item` is the id of the exercise, or "" above the first. `role` is what the cell is for."""

    item: str
    role: str
    cell_type: str
    source: str

    @property
    def id(self) -> str:
        """What the notebook calls it."""
        return f"{self.role}-{self.item}" if self.item else self.role

    @property
    def is_code(self) -> bool:
        """Whether it is a code cell, and not Markdown."""
        return self.cell_type == "code"


def cells(key: Key, student: Student, data: dict[str, Data]) -> list[IssuedCell]:
    """The cells of one student's notebook. `data` is by exercise id."""
    total = _points(sum(item.points for item in key.items))
    who = as_markdown(f"{student.name} ({student.id})" if student.name else student.id)
    top = (
        f"# {as_markdown(key.title)}\n\n<!-- {_stamp(student)} -->\n\nFor {who}. {total}.\n\n{_INSTRUCTIONS}"
    )
    if any(uses_the_package(item) for item in key.items):
        top += " It needs the book's package, `tangents-and-residuals`, installed in its kernel."
    setup = (files("tangents.homework") / "visible_checks.py").read_text(encoding="utf-8").strip()
    found = [IssuedCell("", "title", "markdown", top), IssuedCell("", "setup", "code", setup)]
    for number, item in enumerate(key.items, start=1):
        found.append(IssuedCell(item.id, "statement", "markdown", _statement(number, item)))
        if item.id in data:
            found.append(IssuedCell(item.id, "data", "code", _data_source(item.id, data[item.id])))
        if item.written:
            found.append(IssuedCell(item.id, "answer", "markdown", WRITTEN_PROMPT))
        else:
            found.append(IssuedCell(item.id, "answer", "code", item.starter))
            found.append(IssuedCell(item.id, "check", "code", f"# Check of {item.id}\n{item.checks}".strip()))
    return found


def uses_the_package(item: Item) -> bool:
    """Whether a student needs the book installed for this exercise."""
    return bool(re.search(r"\b(from|import) lib\b|`lib\.", f"{item.starter}\n{item.statement}"))


def notebook(key: Key, student: Student, data: dict[str, Data]) -> NotebookNode:
    """The cells carry nbgrader's metadata, which editors keep even when they change a cell's id."""
    points = {item.id: item.points for item in key.items}
    listed = []
    for cell in cells(key, student, data):
        answer = cell.role == "answer"
        graded = cell.role == "check" or (answer and cell.cell_type == "markdown")
        nbgrader = {"schema_version": 3, "grade_id": cell.id, "grade": graded, "solution": answer}
        nbgrader |= {"locked": not answer} | ({"points": points[cell.item]} if graded else {})
        metadata = {"nbgrader": nbgrader, "deletable": False, "editable": answer}
        if cell.role in ("setup", "data") and len(cell.source) > 800:
            metadata["jupyter"] = {"source_hidden": True}
        listed.append(_cell(cell.id, cell.cell_type, cell.source, metadata))
    return _notebook(listed, {"tangents_student": _stamp(student)})


def solutions(key: Key) -> NotebookNode:
    """The instructor's copy, for reading."""
    listed = [_cell("title", "markdown", f"# {as_markdown(key.title)}: solutions", {})]
    for number, item in enumerate(key.items, start=1):
        tests = [f"# {t.name}: {_points(t.points)}\n{t.code}" if t.name else t.code for t in item.all_tests]
        code = [f"```python\n{text}\n```" for text in (item.solution_code, *tests) if text]
        text = "\n\n".join([_statement(number, item), "### Solution", item.solution, *code])
        listed.append(_cell(f"solution-{item.id}", "markdown", text, {}))
    return _notebook(listed, {})


def data_files(data: dict[str, Data]) -> dict[str, str]:
    """Each table, which is an array with named columns, as CSV by its file name."""
    texts = {}
    for id_, values in data.items():
        for name, table in public(values).items():
            if _is_table(table):
                text = io.StringIO()
                np.savetxt(text, table, "%s", ",", header=",".join(table.dtype.names), comments="")
                texts[f"{id_}-{name}.csv"] = text.getvalue()
    return texts


def _is_table(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.names is not None


def _data_source(id_: str, data: Data) -> str:
    values = public(data)
    lines = [f"# Your data for {id_}: {', '.join(values)}", "from types import SimpleNamespace", ""]
    lines += ["import numpy as np", "", "data = SimpleNamespace("]
    for name, value in values.items():
        load = f'np.genfromtxt("{id_}-{name}.csv", delimiter=",", names=True)'
        lines.append(wrapped(f"    {name}={load if _is_table(value) else literal(value)},"))
    return "\n".join([*lines, ")"])


def _statement(number: int, item: Item) -> str:
    marked = ", marked by hand" if item.written else ""
    return f"## {number}. {item.title}\n\n*{_points(item.points)}{marked}* · `{item.id}`\n\n{item.statement}"


def _points(points: float) -> str:
    return f"{points:g} point{'s' * (points != 1)}"


def _stamp(student: Student) -> str:
    return f"tangents-issued-to:{student.folder}"


def as_markdown(text: str) -> str:
    """Text that Markdown, HTML and MathJax all leave alone."""
    return re.sub(
        r"[^\w ,.:'()-]|_", lambda m: "<span>&#36;</span>" if m[0] == "$" else f"&#{ord(m[0])};", text
    )


def _cell(id_: str, cell_type: str, source: str, metadata: dict[str, Any]) -> NotebookNode:
    new = v4.new_code_cell if cell_type == "code" else v4.new_markdown_cell
    cell = new(source.splitlines(True), id=id_[:64], metadata=metadata)
    return cast(NotebookNode, cell)


def _notebook(listed: list[NotebookNode], metadata: dict[str, Any]) -> NotebookNode:
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return cast(NotebookNode, v4.new_notebook(cells=listed, metadata={"kernelspec": kernel, **metadata}))
