"""The book's Sphinx extension: its assets, and the hooks of running_pages.py."""

import importlib.util
import re
import shutil
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx

from lib.widgets import scripts
from tangents import sources
from tangents.book import running_pages, scheduling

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
    app.connect("html-page-context", drop_thebe, priority=900)
    app.connect("build-finished", copy_assets)
    for name in [*_WIDGET_ASSETS, "explorer.js"]:
        (app.add_css_file if name.endswith(".css") else app.add_js_file)(name)
    # A question can hold mathematics on a page whose prose has none.
    app.set_html_assets_policy("always")
    return {"parallel_read_safe": True, "parallel_write_safe": True}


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
