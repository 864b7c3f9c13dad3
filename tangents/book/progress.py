"""A Sphinx extension for the book's memory: its scripts, and the list of exercises that progress is counted against."""

import json
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from tangents import sources

YOUR_WORK = "book/your-work"
_CHAPTERS = "chapters.js"
_SCRIPTS = ["memory-relay.js", "memory.js", "memory-questions.js", "work-file.js", _CHAPTERS, "progress.js"]
_EXERCISE_LABEL = "ex-"


def setup(app: Sphinx) -> dict[str, Any]:
    for name in _SCRIPTS:
        app.add_js_file(name, priority=400)  # Before the scripts that store through them.
    app.add_css_file("progress.css")
    # After the lessons are numbered, and before any page is written with this script's checksum.
    app.connect("env-get-updated", write_chapters, priority=900)
    app.connect("html-page-context", add_page_scripts)
    return {"parallel_read_safe": True, "parallel_write_safe": True}


def write_chapters(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """List each page with its exercises. Their labels name them, so no exercise file need be imported."""
    chapters: dict[str, dict[str, Any]] = {
        page: {"page": page, "title": _numbered_title(env, page), "exercises": []}
        for page in sources.pages(Path(app.srcdir))
        if page in env.titles
    }
    for label, (page, _, title) in env.domaindata["std"]["labels"].items():
        if label.startswith(_EXERCISE_LABEL) and page in chapters:
            chapters[page]["exercises"].append({"id": label.removeprefix(_EXERCISE_LABEL), "title": title})
    path = Path(app.outdir) / "_static" / _CHAPTERS
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"var bookChapters = {json.dumps(list(chapters.values()))};\n", encoding="utf-8")
    return []


def add_page_scripts(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    # Only the meta tags come before the theme's first use of storage.
    stand_in = context["pathto"]("_static/refused-storage.js", True)
    context["metatags"] = f'{context.get("metatags", "")}<script src="{stand_in}"></script>'
    app.add_js_file(None, body=f"var bookPage = {json.dumps(page)};", priority=399)
    if page == YOUR_WORK:
        app.add_js_file("your-work.js")


def _numbered_title(env: BuildEnvironment, page: str) -> str:
    number = env.toc_secnumbers.get(page, {}).get("", ())
    return "".join(f"{part}. " for part in number) + env.titles[page].astext()
