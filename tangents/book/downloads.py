"""A Sphinx extension for what a reader takes from the site to Jupyter."""

from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util import logging

from tangents.book import navigation, notebook_export, notebook_files, running_pages
from tangents.book.plain_markdown import UnknownNodeError

logger = logging.getLogger(__name__)


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("html-page-context", offer_notebook, priority=400)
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
