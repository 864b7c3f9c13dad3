"""Where a cell is running, and how its HTML gets there."""

import itertools
import os
import uuid
from importlib.resources import files

from IPython.display import display

MODE_VARIABLE = "TANGENTS_MODE"
"""Set by the build and inherited by its kernels: "static" for the book, "preview" when only prose is wanted."""

_counter = itertools.count(1)


def mode() -> str:
    return os.environ.get(MODE_VARIABLE, "live")


def in_build() -> bool:
    return mode() in ("static", "preview")


def unique_id() -> str:
    """Unique in a built page, which has one kernel, and in JupyterLab, where many share a window."""
    return f"tr{next(_counter)}" if in_build() else f"tr{uuid.uuid4().hex[:8]}"


def asset(name: str) -> str:
    return (files("lib.widgets") / "assets" / name).read_text(encoding="utf-8")


def show_html(html: str, text: str, script: str | None = None) -> None:
    """Display `html`. A built page already has the style sheet and scripts; a notebook gets them inline."""
    if not in_build():
        html = f"<style>{asset('widgets.css')}</style>{html}"
        html += f"<script>{asset(script)}</script>" if script else ""
    display({"text/html": html, "text/plain": text}, raw=True)
