"""Links between notebooks, because JupyterLab lists files by name and not in reading order."""

import posixpath
from collections.abc import Mapping
from pathlib import Path

from tangents import sources


def closing_links(page: str, titles: Mapping[str, str], root: Path) -> str:
    """Markdown for the end of `page`: the contents on the first page, and the way on from any other."""

    def link(target: str, text: str = "") -> str:
        return (
            f"[{text or titles[target]}]({posixpath.relpath(target, posixpath.dirname(page) or '.')}.ipynb)"
        )

    pages = sources.pages(root)
    if page == pages[0]:
        lists = (
            f"**{caption}**\n\n" + "\n".join(f"- {link(chapter)}" for chapter in chapters)
            for caption, chapters in sources.parts(root)
        )
        return "\n\n".join(["## Contents", *lists])
    following = [f"Next: {link(target)}" for target in pages[pages.index(page) + 1 :][:1]]
    return "---\n\n" + " · ".join([*following, link(pages[0], "Contents")])
