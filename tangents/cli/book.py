"""`tangents build`, `notebooks` and `lab`."""

from pathlib import Path
from typing import Any

from tangents.book import lab, workspace


def register(commands: Any) -> None:
    build = commands.add_parser("build", help="run the lessons and build the static book")
    build.add_argument("lessons", nargs="*", metavar="LESSON", help="run only these, such as three-questions")
    build.add_argument(
        "--out", type=Path, default="_build", metavar="DIR", help="write DIR/html (default: _build)"
    )
    notebooks = commands.add_parser("notebooks", help="write the notebooks; any that you edited are kept")
    notebooks.add_argument("folder", type=Path, metavar="DIR")
    opening = commands.add_parser(
        "lab",
        help="write the notebooks and open them in JupyterLab",
        epilog="Other options go to JupyterLab; write their values with =, as in --port=8890.",
    )
    opening.add_argument(
        "folder", type=Path, nargs="?", default="notebooks", metavar="DIR", help="default: notebooks"
    )
    build.set_defaults(run=lambda arguments: _build(arguments.out, arguments.lessons))
    notebooks.set_defaults(run=lambda arguments: _notebooks(arguments.folder))
    opening.set_defaults(run=lambda arguments: lab.start(arguments.folder, arguments.extra))


def _build(out: Path, lessons: list[str]) -> None:
    from tangents.book.build import build  # Sphinx takes seconds to import.

    print(f"Built {(build(out, lessons) / 'index.html').as_uri()}")


def _notebooks(folder: Path) -> None:
    workspace.fill(folder)
