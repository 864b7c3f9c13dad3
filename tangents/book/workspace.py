"""Fill a learner's folder with the book's notebooks."""

import hashlib
import json
from pathlib import Path

import platformdirs

from tangents import sources
from tangents.book import notebook_files


def write_notebooks(folder: Path, root: Path = sources.ROOT) -> dict[Path, notebook_files.Outcome]:
    """Write a notebook for every page under `folder`, and say what became of each."""
    folder.mkdir(parents=True, exist_ok=True)
    built = _built_notebooks(root)
    outcomes = {}
    for page in sources.pages(root):
        notebook = json.loads((built / f"{page}.ipynb").read_text(encoding="utf-8"))
        outcomes[folder / f"{page}.ipynb"] = notebook_files.save(notebook, folder / f"{page}.ipynb")
    return outcomes


def _built_notebooks(root: Path) -> Path:
    """The prose quotes computed numbers, so the lessons must run once; the result is cached for this edition."""
    cache = (
        platformdirs.user_cache_path("tangents-and-residuals") / hashlib.sha256(bytes(root)).hexdigest()[:12]
    )
    pages = sources.pages(root)
    files = [root / "_toc.yml", root / "_config.yml", *sources.library_files()]
    edition = sources.fingerprint(files + [file for page in pages for file in sources.page_files(page, root)])
    stamp, built = cache / "edition", cache / "html" / "_sources"
    complete = stamp.is_file() and all((built / f"{page}.ipynb").is_file() for page in pages)
    if not complete or stamp.read_text(encoding="utf-8") != edition:
        from tangents.book.build import build  # Sphinx takes seconds to import.

        print("Running each lesson for the numbers in its text. This takes a few minutes, once.", flush=True)
        stamp.unlink(missing_ok=True)
        build(cache, preview=True, root=root)
        stamp.write_text(edition, encoding="utf-8")
    return built
