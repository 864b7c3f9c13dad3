"""Recover a student's work from whatever has become of their notebook. Nothing else in it is trusted."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from lib.text_files import encoding_of
from tangents.homework import release
from tangents.homework.plan import Item
from tangents.homework.submissions import UnreadableError

MOST_CELLS = 2000

_CELL_START = re.compile(r'\{\s*"(?:attachments|cell_type|execution_count|id|metadata|source)"\s*:')


@dataclass
class Work:
    """`cells` holds what the student wrote, under the id of its exercise, or under "" above the first.

    `lost` names the exercises whose answer may have been in a damaged part of the file.
    """

    cells: dict[str, list[dict[str, Any]]]
    recognised: bool = False
    lost: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


def recover(content: bytes, issued: list[release.Cell], items: list[Item]) -> Work:
    """Sort the cells of a submitted notebook by exercise, and drop those that are just as they were issued."""
    cells, whole = _cells(content.decode(encoding_of(content), errors="replace"))
    work = Work({"": []} | {item.id: [] for item in items})
    seen: list[release.Cell] = []
    edited, section = False, ""
    for cell in cells:
        if original := _original(cell, issued, section):
            section = original.item
            seen.append(original)
            if _same(cell["source"], original.source) or original.role == "title":
                continue
            edited |= original.role in ("data", "check")
            cell["role"] = original.role
        if cell["source"].strip():
            work.cells[section].append(cell)
    _gather_strays(work, items)
    # Any stray prose lands in a written exercise, so it is no sign that this is the right notebook.
    answered = any(work.cells[item.id] for item in items if not item.written)
    work.recognised = answered or any(cell.item for cell in seen)
    if not whole:
        work.lost = {cell.item for cell in issued if cell.role == "answer" and cell not in seen}
        work.notes.append(f"The file is damaged; {len(cells)} cells were recovered.")
    elif seen != issued:
        work.notes.append("Cells that were duplicated, deleted or moved were put back in order.")
    if edited:
        work.notes.append("Data or checks differ from those issued; the issued ones were used.")
    return work


def _cells(text: str) -> tuple[list[dict[str, Any]], bool]:
    """The cells, each with a type, source, names, images and saved printout; and whether the file was whole."""
    decoder = json.JSONDecoder(strict=False)
    try:
        raw, whole = list(decoder.raw_decode(text.lstrip())[0]["cells"]), True
    except (ValueError, KeyError, TypeError, RecursionError):
        raw, whole = [], False
        for _, start in zip(range(5 * MOST_CELLS), _CELL_START.finditer(text), strict=False):
            try:
                raw.append(decoder.raw_decode(text, start.start())[0])
            except (ValueError, RecursionError):
                continue
    cells = []
    for cell in raw:
        if isinstance(cell, dict) and isinstance(source := cell.get("source"), str | list):
            names = [_mapping(_mapping(cell.get("metadata")).get("nbgrader")).get("grade_id"), cell.get("id")]
            attached = [_mapping(bundle) for bundle in _mapping(cell.get("attachments")).values()]
            outputs = [*map(_mapping, cell["outputs"])] if isinstance(cell.get("outputs"), list) else []
            attached += [_mapping(output.get("data")) for output in outputs]
            images = [(kind, b[kind]) for b in attached for kind in ("image/png", "image/jpeg") if kind in b]
            cells.append(
                {
                    "code": cell.get("cell_type") == "code",
                    "source": _joined(source).replace("\r\n", "\n"),
                    "names": names,
                    "printed": "".join(_joined(output.get("text", "")) for output in outputs),
                    "images": [f"data:{kind};base64,{_joined(data)}" for kind, data in images],
                }
            )
    if not cells:
        raise UnreadableError("It is not a notebook, or it is too damaged to read.")
    if len(cells) > MOST_CELLS:
        raise UnreadableError(f"It has over {MOST_CELLS} cells.")
    return cells, whole


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _joined(lines: Any) -> str:
    text = "".join(map(str, lines)) if isinstance(lines, list) else str(lines)
    return text.encode(errors="replace").decode()  # JSON can spell half a character.


def _same(a: str, b: str) -> bool:
    return a.split() == b.split()


def _original(cell: dict[str, Any], issued: list[release.Cell], section: str) -> release.Cell | None:
    """By nbgrader's id or Jupyter's; or, where an editor has dropped both, by the text."""
    first = cell["source"].strip().partition("\n")[0]

    def looks_like(original: release.Cell) -> bool:
        if original.role == "answer":
            return original.item == section and _same(cell["source"], original.source)
        return original.source.partition("\n")[0] == first

    return next((o for o in issued if o.id in cell["names"]), None) or next(filter(looks_like, issued), None)


def _gather_strays(work: Work, items: list[Item]) -> None:
    """An answer that was written outside its exercise counts there too, unless it answers the one it is in."""
    names = {item.id: {item.answer_name} if item.answer_name else _defined(item.starter) for item in items}
    names[""] = set()
    written = {item.id for item in items if item.written}
    placed = [(id_, cell) for id_, cells in work.cells.items() for cell in cells]
    for item in items:
        wanted = names[item.id]
        answers = [(id_, cell) for id_, cell in placed if cell["code"] and wanted & _defined(cell["source"])]
        if item.written and not work.cells[item.id]:
            work.cells[item.id] = [cell for id_, cell in placed if not cell["code"] and id_ not in written]
        elif all(id_ != item.id for id_, _ in answers):
            work.cells[item.id] += [cell for id_, cell in answers if not wanted & names[id_]]


def _defined(code: str) -> set[str]:
    found = re.findall(r"^(?:def (\w+)|(\w[\w, ]{0,200})=)", code, re.M)
    return {name for pair in found for name in re.findall(r"\w+", " ".join(pair))}
