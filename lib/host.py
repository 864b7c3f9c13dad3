"""Where a cell is running, and how its HTML gets there."""

import itertools
import os
import sys
import uuid
from importlib.resources import files

MODE_VARIABLE = "TANGENTS_MODE"
"""Set by the build and inherited by its kernels: "static" for the book, "preview" when only notebooks are wanted."""

_counter = itertools.count(1)


def mode() -> str:
    """What explorers do: "static", "preview", or "live" outside the build."""
    return os.environ.get(MODE_VARIABLE, "live")


def in_build() -> bool:
    """Whether the book is being built, so that a failed check must be fatal."""
    return mode() in ("static", "preview")


def unique_id() -> str:
    """Unique in a built page, which has one kernel, and in JupyterLab, where many share a window."""
    return f"tr{next(_counter)}" if in_build() else f"tr{uuid.uuid4().hex[:8]}"


def asset(name: str) -> str:
    """The text of one of the widgets' style sheets or scripts."""
    return (files("lib") / "widgets" / "assets" / name).read_text(encoding="utf-8")


def show_html(html: str, text: str, script: str | None = None) -> None:
    """Display `html`. A built page already has the style sheet and scripts; a notebook gets them inline."""
    if not in_build():
        html = f"<style>{asset('widgets.css')}</style>{html}"
        html += f"<script>{asset(script)}</script>" if script else ""
    display({"text/html": html, "text/plain": text})


def display(bundle: dict[str, str]) -> None:
    """Hand a message to Jupyter in all its forms. In a plain Python program, print its text."""
    ipython = sys.modules.get("IPython")
    if ipython and ipython.get_ipython():
        ipython.display.display(bundle, raw=True)
    else:
        print(bundle["text/plain"])
