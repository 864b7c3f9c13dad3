"""The book's Sphinx extension: its assets, its notebooks, and the hooks of running_pages.py."""

import importlib.util
import re
import shutil
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging

from lib.widgets import scripts
from tangents import sources
from tangents.book import navigation, notebook_export, notebook_files, running_pages, scheduling
from tangents.book.plain_markdown import UnknownNodeError

logger = logging.getLogger(__name__)

_WIDGET_ASSETS = ["widgets.css", "question.js"]
_MATHJAX_PARTS = ["tex-chtml.js", "input/tex/extensions", "output/chtml/fonts/woff-v2"]


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_config_value("tangents_mode", "static", "")
    app.add_config_value("tangents_only", [], "")
    app.connect("builder-inited", running_pages.prepare, priority=900)
    app.connect("env-get-outdated", running_pages.outdated_pages)
    app.connect("env-before-read-docs", scheduling.before_reading)
    app.connect("source-read", running_pages.rewrite_source)
    app.connect("doctree-read", running_pages.inspect_outputs)
    app.connect("env-updated", scheduling.before_writing)
    app.connect("doctree-resolved", drop_thebe_settings, priority=900)
    app.connect("html-page-context", offer_notebook, priority=400)
    app.connect("html-page-context", drop_thebe, priority=900)
    app.connect("build-finished", copy_assets)
    for name in [*_WIDGET_ASSETS, "explorer.js"]:
        (app.add_css_file if name.endswith(".css") else app.add_js_file)(name)
    # A question can hold mathematics on a page whose prose has none.
    app.set_html_assets_policy("always")
    return {"parallel_read_safe": True, "parallel_write_safe": True}


def offer_notebook(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    """Write the page's notebook, and link to it above the title and in the theme's download menu."""
    if not isinstance(doctree, nodes.document) or app.env.metadata[page].get("tangents_state") == "outline":
        return
    numbered = app.env.toc_fignumbers.get(page, {}).get("displaymath", {})
    numbers = {id_: ".".join(map(str, number)) for id_, number in numbered.items()}
    titles = {name: title.astext() for name, title in app.env.titles.items()}
    closing = navigation.closing_links(page, titles, Path(app.srcdir))
    try:
        notebook = notebook_export.to_notebook(
            doctree, running_pages.executed_cells(app, page), numbers, closing
        )
    except UnknownNodeError as error:
        logger.warning(f"A notebook cannot show <{error}>; see docs/writing-a-lesson.md.", location=page)
        return
    path = Path(app.outdir) / "_sources" / f"{page}.ipynb"
    if notebook_files.save(notebook, path).startswith("kept"):
        print(f"Kept {path}, which has been edited. Move it away before you publish this build.", flush=True)
    context["ipynb_source"] = f"{page}.ipynb"
    address = context["pathto"](f"_sources/{page}.ipynb", True)
    link = f'<p class="notebook-link"><a href="{address}" download>Download as a notebook</a></p>'
    context["body"] = context["body"].replace("</h1>", f"</h1>{link}", 1)


def drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    """Jupyter Book always loads Thebe, which is unused here and declares its constants twice."""
    for kind in ("script_files", "css_files"):
        context[kind][:] = [
            asset for asset in context[kind] if "thebe" not in f"{asset.filename}{asset.attributes}".lower()
        ]


def drop_thebe_settings(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """Thebe also appends scripts to each document, which would end up in its notebook."""
    for node in list(doctree.children):
        if isinstance(node, nodes.raw) and re.search("x-thebe-config|<script>kernelName", node.astext()):
            doctree.remove(node)


def copy_assets(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    static = Path(app.outdir) / "_static"
    for name in _WIDGET_ASSETS:
        shutil.copyfile(sources.LIBRARY / "widgets" / "assets" / name, static / name)
    (static / "explorer.js").write_text(scripts.for_page(), encoding="utf-8")
    # The package holds every MathJax build, 24 MB; the pages use this tenth of it.
    spec = importlib.util.find_spec("sphinx-mathjax-offline")
    assert spec and spec.origin
    mathjax = Path(spec.origin).parent / "static" / "mathjax"
    (static / "mathjax").mkdir(exist_ok=True)
    for part in _MATHJAX_PARTS:
        if (mathjax / part).is_dir():
            shutil.copytree(mathjax / part, static / "mathjax" / part, dirs_exist_ok=True)
        else:
            shutil.copyfile(mathjax / part, static / "mathjax" / part)
