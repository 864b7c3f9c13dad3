"""The cells of a submitted notebook, or as many as survive in a damaged one. Nothing in it is trusted."""

import json
import re
from dataclasses import dataclass
from typing import Any

from tangents.homework.submitted_files import UnreadableError

MOST_CELLS = 2000

_CELL_START = re.compile(r'\{\s*"(?:attachments|cell_type|execution_count|id|metadata|source)"\s*:')
_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")


@dataclass(frozen=True)
class SavedCell:
    """`ids` are what Jupyter, Colab and nbgrader call it. `printed` and `pictures` were saved with it."""

    is_code: bool
    source: str
    ids: list[Any]
    printed: str
    pictures: list[str]


def read(content: bytes) -> tuple[list[SavedCell], bool]:
    """The cells, and whether the file was whole."""
    # A file that is cut short may end in half a character, which must not spoil the rest.
    text = content.decode("utf-8-sig", errors="replace")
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
    cells = [_cell(cell) for cell in raw if isinstance(_mapping(cell).get("source"), str | list)]
    if not cells:
        raise UnreadableError("It is not a notebook in UTF-8, or it is too damaged to read.")
    if len(cells) > MOST_CELLS:
        raise UnreadableError(f"It has over {MOST_CELLS} cells.")
    return cells, whole


def _cell(cell: dict[str, Any]) -> SavedCell:
    metadata = _mapping(cell.get("metadata"))
    outputs = [*map(_mapping, cell["outputs"])] if isinstance(cell.get("outputs"), list) else []
    bundles = [*_mapping(cell.get("attachments")).values(), *(output.get("data") for output in outputs)]
    return SavedCell(
        is_code=cell.get("cell_type") == "code",
        source=_joined(cell["source"]).replace("\r\n", "\n"),
        ids=[_mapping(metadata.get("nbgrader")).get("grade_id"), cell.get("id"), metadata.get("id")],
        printed="".join(_printed(output) for output in outputs),
        pictures=[
            f"data:{kind};base64,{_joined(bundle[kind])}"
            for bundle in map(_mapping, bundles)
            for kind in _PICTURES
            if kind in bundle
        ],
    )


def _printed(output: dict[str, Any]) -> str:
    if output.get("output_type") == "execute_result":
        return _joined(_mapping(output.get("data")).get("text/plain", "")) + "\n"
    return _joined(output.get("text", ""))


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _joined(lines: Any) -> str:
    text = "".join(map(str, lines)) if isinstance(lines, list) else str(lines)
    return text.encode(errors="replace").decode()  # JSON can spell half a character.
