"""A Sphinx extension that replaces Sphinx's search index with the text of each section.

Sphinx's index knows only which page has a word, and its summaries fetch that page, which file:// forbids.
book/_static/searchtools.js searches this one.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.search.en import SearchEnglish

from tangents import sources

Passage = list[str]
"""A paragraph or a line of code: text and TeX in turn, starting with text."""

_NOT_TEXT = (nodes.Invisible, nodes.raw, nodes.math_block)
# Questions and their answers are outputs, and folded code is what made them.
_FOLDED_CLASSES = {"cell_output", "tag_hide-input", "tag_hide-cell", "starter", "toctree-wrapper"}


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("builder-inited", replace_the_indexer)
    app.connect("doctree-resolved", index_page)
    app.connect("html-collect-pages", lambda _: [("search", {}, "search.html")])
    app.connect("build-finished", write_index)
    app.add_js_file("search-hit.js")
    return {"parallel_read_safe": True, "parallel_write_safe": True}


def replace_the_indexer(app: Sphinx) -> None:
    app.builder.search = False  # type: ignore[attr-defined]
    # The indexer would have put these in language_data.js.
    app.config.html_context |= {
        "search_language_stemming_code": SearchEnglish.js_stemmer_code,
        "search_language_stop_words": json.dumps(sorted(SearchEnglish.stopwords)),
    }


def index_page(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """Each page has a file of its own, since a build may write only some pages."""
    title = app.env.titles[page].astext()
    places = [{"page": page, "title": title, **place} for place in _places(doctree)]
    path = _index_of(app, page)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(places), encoding="utf-8")


def write_index(app: Sphinx, error: Exception | None) -> None:
    if error:
        return
    paths = [_index_of(app, page) for page in sources.pages(Path(app.srcdir))]
    places = [place for path in paths if path.is_file() for place in json.loads(path.read_bytes())]
    script = f"Search.setIndex({json.dumps(places, separators=(',', ':'))});"
    (Path(app.outdir) / "search-places.js").write_text(script, encoding="utf-8")
    # The theme loads this one in every page, so the index is kept out of it.
    (Path(app.outdir) / "searchindex.js").write_text("// See search-places.js.\n", encoding="utf-8")


def _index_of(app: Sphinx, page: str) -> Path:
    return Path(app.doctreedir) / "search" / f"{page}.json"


def _places(doctree: nodes.document) -> Iterator[dict[str, Any]]:
    """Whatever has a heading and an anchor: the sections, and the glossary's terms."""
    node: Any
    for node in doctree.findall(_is_place):
        heading: Any = node.next_node(lambda child: isinstance(child, nodes.title | nodes.term))
        body = [child for child in node.children if child is not heading]
        yield {
            "anchor": (node["ids"] or heading["ids"])[0],
            "heading": _passage(heading),
            "passages": list(_passages(body)),
        }


def _is_place(node: Any) -> bool:
    is_term = isinstance(node, nodes.definition_list_item) and "glossary" in node.parent["classes"]
    return is_term or isinstance(node, nodes.section)


def _passages(siblings: list[Any]) -> Iterator[Passage]:
    """What a reader sees without unfolding anything."""
    folds = 0
    for node in siblings:
        if isinstance(node, nodes.raw):
            folds += node.astext().count("<details") - node.astext().count("</details")
        if folds or isinstance(node, (*_NOT_TEXT, nodes.Text)) or _is_place(node):
            continue
        if _FOLDED_CLASSES & set(node["classes"]):
            continue
        if isinstance(node, nodes.literal_block):
            lines = (line.strip() for line in node.astext().splitlines())
            yield from (
                [line] for line in lines if line and not re.search(r"[$\\]", line)
            )  # Labels hold TeX.
        elif isinstance(node, nodes.TextElement | nodes.row):
            yield _passage(node)
        else:
            yield from _passages(node.children)


def _passage(block: nodes.Element) -> Passage:
    pieces = [""]

    def add(node: nodes.Node) -> None:
        if isinstance(node, nodes.math):
            pieces.extend([node.astext(), ""])
        elif isinstance(node, nodes.Text):
            pieces[-1] += node.astext()
        elif isinstance(node, _NOT_TEXT):
            pieces[-1] += " " if node.astext().startswith("<br") else ""
        else:
            if isinstance(node, nodes.entry) and node.previous_sibling():
                pieces[-1] += " · "
            for child in node.children:
                add(child)

    add(block)
    return [re.sub(r"\s+", " ", piece) for piece in pieces]
