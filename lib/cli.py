"""The `tangents` command."""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from lib.course import sources, workspace
from lib.course.errors import BuildError


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    arguments, extra = parser.parse_known_args(argv)
    if extra and arguments.command != "lab":
        parser.error(f"unrecognised arguments: {' '.join(extra)}")
    try:
        if arguments.command == "build":
            _build(arguments.out, arguments.lessons)
        else:
            _notebooks(arguments.folder)
        if arguments.command == "lab":
            return _lab(arguments.folder, extra)
    except BuildError as error:
        print(f"tangents: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        print(f"tangents: {error}. Check that the path is a folder you can write to.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="tangents", description="Build or open Tangents and Residuals.")
    commands = parser.add_subparsers(dest="command", required=True)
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
    return parser


def _build(out: Path, lessons: list[str]) -> None:
    from lib.course.build import build  # Sphinx takes seconds to import.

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
