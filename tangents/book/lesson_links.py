"""A Sphinx extension for links into lessons: {exercise}`id`, and {section}`lesson: A heading`."""

from pathlib import PurePosixPath
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.roles import XRefRole
from sphinx.util.nodes import make_refnode


def setup(app: Sphinx) -> dict[str, Any]:
    for name in ("exercise", "section"):
        app.add_role(name, XRefRole(warn_dangling=True))
    app.connect("missing-reference", resolve)
    return {"parallel_read_safe": True, "parallel_write_safe": True}


def resolve(
    app: Sphinx, env: BuildEnvironment, link: addnodes.pending_xref, content: nodes.Element
) -> nodes.Element | None:
    """None leaves the link unresolved, which fails the build."""
    match link["reftype"]:
        case "exercise":
            return _to_exercise(app, link)
        case "section":
            return _to_section(app, link)
    return None


def _to_exercise(app: Sphinx, link: addnodes.pending_xref) -> nodes.Element | None:
    words = (nodes.inline if link["refexplicit"] else nodes.literal)(text=link.astext())
    labels = app.env.domaindata["std"]["anonlabels"]
    if place := labels.get(f"ex-{link['reftarget']}"):
        page, anchor = place
        return make_refnode(app.builder, link["refdoc"], page, anchor, words)
    # A lesson that was not run has no exercises to link to.
    is_partial = any(facts.get("tangents_state") == "outline" for facts in app.env.metadata.values())
    return words if is_partial else None


def _to_section(app: Sphinx, link: addnodes.pending_xref) -> nodes.Element | None:
    lesson, _, heading = link["reftarget"].partition(": ")
    page = next((page for page in app.env.tocs if PurePosixPath(page).name == lesson), None)
    if page is None:
        return None
    for entry in app.env.tocs[page].findall(nodes.reference):
        # Compared as ids, since the page has curled its quotation marks.
        if nodes.make_id(entry.astext().replace("’", "'")) == nodes.make_id(heading):
            words = nodes.inline(text=f"{app.env.titles[page].astext()} › {entry.astext()}")
            return make_refnode(app.builder, link["refdoc"], page, entry["anchorname"].lstrip("#"), words)
    return None
