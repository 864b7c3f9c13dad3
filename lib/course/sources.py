"""Where the book's sources are, in a checkout or inside the installed wheel, and whether they have changed."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

PACKAGE = Path(__file__).resolve().parents[1]
ROOT = PACKAGE / "_book" if (PACKAGE / "_book").is_dir() else PACKAGE.parent
CATALOGUE = "book/exercise-catalogue"


def pages(root: Path = ROOT) -> list[str]:
    """Every page in reading order, as its path from `root` without the suffix."""
    return [_toc(root)["root"], *(page for _, chapters in parts(root) for page in chapters)]


def parts(root: Path = ROOT) -> list[tuple[str, list[str]]]:
    """The caption and the pages of each part. The first page is in none."""
    return [
        (part.get("caption", ""), [chapter["file"] for chapter in part["chapters"]])
        for part in _toc(root)["parts"]
    ]


def lessons(root: Path = ROOT) -> list[str]:
    return [page for page in pages(root) if page.startswith("lessons/")]


def exercise_file(page: str, root: Path = ROOT) -> Path:
    """The exercises of lessons/part/some-name.md are in lessons/part/some_name_exercises.py."""
    path = root / page
    return path.with_name(path.name.replace("-", "_") + "_exercises.py")


def library_files() -> list[Path]:
    found = (path for path in PACKAGE.rglob("*") if path.suffix in (".py", ".js", ".css"))
    return sorted(path for path in found if "_book" not in path.relative_to(PACKAGE).parts)


def page_files(page: str, root: Path = ROOT) -> list[Path]:
    """The files that a page is made from."""
    listed = lessons(root) if page == CATALOGUE else [page]
    return [root / f"{page}.md", *(exercise_file(lesson, root) for lesson in listed)]


def fingerprint(files: Iterable[Path]) -> str:
    """A digest of contents. File times would miss an older version being restored."""
    digest = hashlib.sha256()
    for path in files:
        if path.is_file():
            digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()


def _toc(root: Path) -> Any:
    return yaml.safe_load((root / "_toc.yml").read_text(encoding="utf-8"))
