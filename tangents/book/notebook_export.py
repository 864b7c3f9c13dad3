"""A built page as a notebook: prose from the resolved document, code from the cells that the build ran."""

from collections.abc import Iterator, Mapping
from typing import Any

from docutils import nodes
from nbformat import NotebookNode, v4

from tangents.book.page_source import PAGE_ONLY, SOLUTION_END, SOLUTION_START
from tangents.book.plain_markdown import PlainMarkdown

FIRST_CELL = """\
# Choose Run > Run All Cells. This notebook needs the book's package, tangents-and-residuals.
try:
    import lib.course
except ImportError:
    raise ImportError(
        "Install the book in this kernel with  %pip install PATH  (PATH is the book's folder, its wheel, "
        "or git+ followed by its URL), then restart the kernel."
    ) from None"""

_FOLDED_TAGS = {"hide-input", "hide-cell", "remove-input", "remove-cell"}
# A figure or a check may not suit a learner's own model. With this tag, Run All shows the error and carries on.
_FOLDED = {"jupyter": {"source_hidden": True}, "tags": ["raises-exception"]}


def to_notebook(
    doctree: nodes.document, executed: list[Any], equation_numbers: Mapping[str, str], closing: str = ""
) -> NotebookNode:
    """`executed` is the page's cells as the build ran them; empty for a page without code.

    A solution becomes folded text, so running the notebook never runs it. `closing` is Markdown for a last cell.
    """
    markdown = PlainMarkdown(equation_numbers)
    cells = [v4.new_code_cell(FIRST_CELL)] if executed else []
    prose: list[str] = []
    next_cell = 0

    def end_prose() -> None:
        if prose:
            cells.append(v4.new_markdown_cell("\n\n".join(prose)))
            prose.clear()

    def add_code(up_to: int) -> None:
        """Cells that the page hides altogether are not in the document, so catch up on them too."""
        nonlocal next_cell
        end_prose()
        for cell in executed[next_cell:up_to]:
            tags = set(cell.metadata.get("tags", []))
            if cell.cell_type == "code" and PAGE_ONLY not in tags:
                cells.append(v4.new_code_cell(cell.source, metadata=_FOLDED if tags & _FOLDED_TAGS else {}))
        next_cell = max(next_cell, up_to)

    def catch_up() -> None:
        """Add the hidden cells that come before the next one that the page shows."""
        hidden = (i for i in range(next_cell, len(executed)) if i in shown)
        add_code(next(hidden, len(executed)))

    blocks = list(_blocks(doctree))
    shown = {node["cell_index"] for node in blocks if node.get("nb_element") == "cell_code"}
    in_solution = False
    for node in blocks:
        if node.get("nb_element") == "cell_code" and in_solution:
            prose += _as_text(executed[node["cell_index"]])
            next_cell = node["cell_index"] + 1
        elif node.get("nb_element") == "cell_code":
            add_code(node["cell_index"] + 1)
        elif "starter" in node["classes"]:
            catch_up()
            cells.append(v4.new_code_cell(node.astext()))
        elif PAGE_ONLY not in node["classes"] and (text := markdown.block(node)):
            if text == SOLUTION_START or (isinstance(node, nodes.title) and not in_solution):
                end_prose()
            prose.append("</details>" if text == SOLUTION_END else text)
            in_solution = text == SOLUTION_START or (in_solution and text != SOLUTION_END)
    add_code(len(executed))
    if closing:
        cells.append(v4.new_markdown_cell(closing))

    for i, cell in enumerate(cells):
        cell.id = f"cell-{i}"  # Random ids would make every build a new edition.
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    return v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})


def _blocks(node: Any) -> Iterator[nodes.Element]:
    for child in node.children:
        yield from _blocks(child) if isinstance(child, nodes.section) else [child]


def _as_text(cell: Any) -> list[str]:
    printed = "".join(output.text for output in cell.outputs if output.output_type == "stream").rstrip()
    return [f"```python\n{cell.source}\n```", *([f"```\n{printed}\n```"] if printed else [])]
