"""Which exercise each cell of a submission belongs to: that of the nearest issued cell above it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from tangents.homework import notebook_reading, statements, student_notebook
from tangents.homework.exercise_set import Item
from tangents.homework.key import Key
from tangents.homework.notebook_reading import SavedCell
from tangents.homework.roster import Student
from tangents.homework.statements import Statement
from tangents.homework.student_notebook import IssuedCell

# Lines of ours that differ between students, or that format 1 could change without a record.
_VARYING_LINE = re.compile(r"# |<!-- tangents|For .*points?\.$|\*[\d.]+ points?\b|Before you submit")


@dataclass(frozen=True)
class Cell:
    """`item` is the id of its exercise, or "" for none. `issued` is the cell that it began as, if any.

    `code` is all that it runs, and `own` the part of that which was not issued.
    """

    saved: SavedCell
    item: str
    issued: IssuedCell | None
    edited: bool
    code: Sequence[Statement]
    own: list[Statement]

    @property
    def role(self) -> str:
        """What it was issued for, or "" if the student added it."""
        return self.issued.role if self.issued else ""

    @property
    def sets(self) -> frozenset[str]:
        """The names to which the student's own statements assign."""
        return frozenset(name for statement in self.own for name in statement.sets)


@dataclass(frozen=True)
class Placed:
    """A submission's cells in their own order. `whole` is False if they were recovered from a damaged file."""

    cells: list[Cell]
    items: list[Item]
    whole: bool

    @property
    def recognised(self) -> bool:
        """Whether this is a notebook for this assignment."""
        return any(cell.item for cell in self.cells)

    def strays(self, item: Item) -> list[Cell]:
        """Cells that set this exercise's answer from outside it, and not as the answer of their own."""
        names = _answer_names(self.items)
        return [cell for cell in self.cells if cell.sets & item.answer_names - names[cell.item]]

    def work(self, item: Item) -> list[Cell]:
        """What the student wrote for this exercise. A written one with nothing under it gets any loose prose."""
        strays = set(map(id, self.strays(item)))
        found = [cell for cell in self.cells if cell.edited and (cell.item == item.id or id(cell) in strays)]
        if found or not item.written:
            return found
        written = {other.id for other in self.items if other.written}
        loose = [cell for cell in self.cells if cell.item not in written] + self._ends()
        return list({id(cell): cell for cell in loose if cell.edited and not cell.saved.is_code}.values())

    def unplaced(self) -> list[Cell]:
        """Code above the first exercise or below the last, which sets no answer but might be meant for any."""
        answers = {name for item in self.items for name in item.answer_names}
        return [
            cell
            for cell in self._ends()
            if not all(statement.preamble or _is_colab(statement) for statement in cell.own)
            and not cell.sets & answers
        ]

    def _ends(self) -> list[Cell]:
        last = max((i for i, cell in enumerate(self.cells) if cell.issued), default=-1)
        return [cell for i, cell in enumerate(self.cells) if not cell.item or i > last]


def place(content: bytes, key: Key, student: Student) -> Placed:
    """Read a submitted notebook, and tell the student's work from what was issued."""
    saved_cells, whole = notebook_reading.read(content)
    items, data = key.items, key.data(student)
    editions = [replace(key, items=edition) for edition in [items, *key.earlier_items]]
    issued = [cell for edition in editions for cell in student_notebook.cells(edition, student, data)]
    cells, section = [], ""
    for saved in saved_cells:
        original = _original(saved, issued, section)
        section = original.item if original else section
        cells.append(_cell(saved, section, original))
    for item in items:
        _revive(cells, item)
    return Placed(_house(cells, items), items, whole)


def _answer_names(items: list[Item]) -> dict[str, frozenset[str]]:
    return {"": frozenset(), **{item.id: item.answer_names for item in items}}


def _is_colab(statement: Statement) -> bool:
    return statement.source.startswith("drive.mount(")


def _original(saved: SavedCell, issued: list[IssuedCell], section: str) -> IssuedCell | None:
    """By its first line, which a pasted copy keeps too; or else by its id."""
    first = saved.source.strip().partition("\n")[0]

    def looks_like(original: IssuedCell) -> bool:
        if original.role == "answer":
            return original.item == section and saved.source.split() == original.source.split()
        return original.source.partition("\n")[0] == first

    found = list(filter(looks_like, issued)) or [original for original in issued if original.id in saved.ids]
    # Of the ways in which it has been worded, the nearest.
    lines = set(saved.source.splitlines())
    return min(found, key=lambda original: len(lines ^ set(original.source.splitlines())), default=None)


def _cell(saved: SavedCell, item: str, original: IssuedCell | None) -> Cell:
    given = original.source if original else ""
    lines = {line.strip() for line in saved.source.splitlines()} - {""}
    added = lines - {line.strip() for line in given.splitlines()}
    if original and original.role in ("title", "statement"):
        edited = not all(map(_VARYING_LINE.match, added))
    else:
        edited = saved.source.split() != given.split() or bool(saved.pictures and not saved.is_code)
    if not saved.is_code:
        return Cell(saved, item, original, edited, [], [])
    code = statements.split(saved.source)
    ours = statements.split(given) if original and original.is_code else []
    if original and original.role == "data":  # Whoever's data these were, the student's own replace them.
        code = [ours[-1] if s.source.startswith("data = SimpleNamespace(") else s for s in code]
    own = [statement for statement in code if statement not in ours]
    if original and original.role in ("setup", "data", "check"):
        edited = bool(own)
    return Cell(saved, item, original, edited, code, own)


def _revive(cells: list[Cell], item: Item) -> None:
    """If no code sets the answer, run a Markdown or raw cell that would."""
    if any(cell.sets & item.answer_names for cell in cells):
        return
    for i, cell in enumerate(cells):
        if cell.edited and not cell.saved.is_code and cell.item == item.id:
            fenced = re.findall(r"^```.*\n((?s:.*?))^```", cell.saved.source, re.M)
            as_code = replace(cell.saved, is_code=True, source="".join(fenced) or cell.saved.source)
            if (revived := _cell(as_code, cell.item, cell.issued)).sets & item.answer_names:
                cells[i] = revived


def _house(cells: list[Cell], items: list[Item]) -> list[Cell]:
    """An exercise with no issued cell left, as in a fresh notebook, gets the first cell that sets its answer,
    and the loose cells that lead up to that.
    """
    present = {cell.item for cell in cells}
    homeless = [item for item in items if item.id not in present]
    names = _answer_names(items)
    housed, start = list(cells), 0
    for i, cell in enumerate(cells):
        if cell.item or cell.issued:
            start = i + 1
        item = next((item for item in homeless if cell.sets & item.answer_names), None)
        if item and not cell.sets & names[cell.item]:
            for j in range(min(start, i), i + 1):
                housed[j] = replace(cells[j], item=item.id)
            homeless.remove(item)
            start = i + 1
    return housed
