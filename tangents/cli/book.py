"""`tangents build`, `notebooks` and `lab`."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from tangents import sources
from tangents.book import workspace


def register(commands: Any) -> None:
    build = commands.add_parser("build", help="run the lessons and build the static book")
    build.add_argument("lessons", nargs="*", metavar="LESSON", help="run only these, such as three-questions")
    build.add_argument(
        "--out", type=Path, default="_build", metavar="DIR", help="write DIR/html (default: _build)"
    )
    notebooks = commands.add_parser("notebooks", help="write the notebooks; any that you edited are kept")
    notebooks.add_argument("folder", type=Path, metavar="DIR")
    lab = commands.add_parser(
        "lab",
        help="write the notebooks and open them in JupyterLab",
        epilog="Other options go to JupyterLab; write their values with =, as in --port=8890.",
    )
    lab.add_argument(
        "folder", type=Path, nargs="?", default="notebooks", metavar="DIR", help="default: notebooks"
    )
    build.set_defaults(run=lambda arguments: _build(arguments.out, arguments.lessons))
    notebooks.set_defaults(run=lambda arguments: _notebooks(arguments.folder))
    lab.set_defaults(run=lambda arguments: _lab(arguments.folder, arguments.extra))


def _build(out: Path, lessons: list[str]) -> None:
    from tangents.book.build import build  # Sphinx takes seconds to import.

    print(f"Built {(build(out, lessons) / 'index.html').as_uri()}")


def _notebooks(folder: Path) -> None:
    outcomes = workspace.write_notebooks(folder)
    for path, outcome in outcomes.items():
        if outcome == "kept":
            print(f"Kept your {path}")
        elif outcome == "kept, outdated":
            print(
                f"Kept your {path}. The book has a newer version: rename yours and run this again to get it."
            )
    written = sum(outcome == "written" for outcome in outcomes.values())
    print(f"{len(outcomes)} notebooks in {folder}, {written} of them newly written.", flush=True)


def _lab(folder: Path, options: list[str]) -> int:
    _notebooks(folder)
    opening = f"--LabApp.default_url=/lab/tree/{sources.pages()[0]}.ipynb"
    command = [
        sys.executable,
        "-m",
        "jupyterlab",
        f"--ServerApp.root_dir={folder.resolve()}",
        opening,
        *options,
    ]
    if os.name == "posix":
        os.execv(command[0], command)  # So that Ctrl-C reaches JupyterLab alone, which asks before it quits.
    return subprocess.call(command)
