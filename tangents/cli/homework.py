"""`tangents exercises`, `assign` and `grade`."""

import argparse
import importlib.util
import json
import os
from pathlib import Path
from typing import Any

from lib.course.exercise import DIFFICULTIES
from lib.errors import UserError
from tangents import exercise_listing


def register(commands: Any) -> None:
    exercises = commands.add_parser("exercises", help="list the exercises that can be set as homework")
    exercises.add_argument("--json", action="store_true", help="print a list of objects")
    exercises.set_defaults(run=_exercises)

    assign = commands.add_parser("assign", help="write a homework notebook for each student, and the key")
    assign.add_argument("ids", nargs="+", metavar="ID", help="an exercise id, a lesson id or a .toml file")
    assign.add_argument("--roster", type=Path, required=True, metavar="FILE", help="CSV with a column of ids")
    assign.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="write DIR/release and DIR/key"
    )
    assign.add_argument("--id-column", metavar="HEADING", help="the roster's column of ids (default: found)")
    assign.add_argument(
        "--secret-file",
        type=Path,
        metavar="FILE",
        help="the course's secret, made if it does not exist (default: DIR/key/secret.txt)",
    )
    assign.set_defaults(run=_assign)

    grade = commands.add_parser(
        "grade",
        help="run the submissions, and write grades, feedback and a class summary",
        epilog="This runs the students' code with your rights: it can read and change your files, the key among "
        "them, and use the network. The book's chapter for instructors says how to isolate it.",
    )
    grade.add_argument("folder", type=Path, metavar="DIR", help="the --out folder of `tangents assign`")
    grade.add_argument("submissions", type=Path, nargs="+", metavar="SUBMISSIONS", help="a folder or a zip")
    for flag, default, unit, meaning in [
        ("--timeout", 30, "SECONDS", "the time for one cell"),
        ("--memory", 2000, "MB", "the memory for one submission"),
        ("--jobs", min(os.cpu_count() or 1, 4), "N", "submissions to run at once"),
    ]:
        grade.add_argument(
            flag, type=_positive, default=default, metavar=unit, help=f"{meaning} (default: {default})"
        )
    grade.set_defaults(run=_grade)


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"give a whole number from 1 up, not {text!r}")
    return int(text)


def _exercises(arguments: argparse.Namespace) -> None:
    listing = exercise_listing.listing()
    if arguments.json:
        print(json.dumps(listing, indent=1))
        return
    rows = [["id", "lesson", "kind", "difficulty", "minutes", "varies", "autograded"]]
    for row in listing:
        facts = [row["id"], row["lesson"], row["kind"], DIFFICULTIES[row["difficulty"]], str(row["minutes"])]
        rows.append(facts + ["yes" if row[fact] else "no" for fact in ("varies", "autograded")])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))


def _assign(arguments: argparse.Namespace) -> None:
    from tangents.homework.assigning import assign

    assign(arguments.ids, arguments.roster, arguments.out, arguments.id_column, arguments.secret_file)


def _grade(arguments: argparse.Namespace) -> None:
    for package in ("nbgrader", "cloudpickle", "psutil"):
        if importlib.util.find_spec(package) is None:
            raise UserError(
                f"Grading needs {package}, from the `grading` extra. In a copy of the book's repository, run:  "
                'python -m pip install ".[grading]"'
            )
    from tangents.homework.execution import Limits  # nbgrader takes seconds to import.
    from tangents.homework.grading import grade

    grade(
        arguments.folder, arguments.submissions, Limits(arguments.timeout, arguments.memory), arguments.jobs
    )
