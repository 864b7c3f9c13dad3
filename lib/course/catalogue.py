"""Find the exercises that stand beside the lessons."""

import difflib
import importlib.util
import sys
from functools import cache
from pathlib import Path
from types import ModuleType

from lib.course.exercise import Exercise

_PACKAGE = Path(__file__).resolve().parents[1]
ROOT = _PACKAGE / "_book" if (_PACKAGE / "_book").is_dir() else _PACKAGE.parent
"""The folder of the book's sources: inside the installed package, or else the checkout."""


def exercise_file(page: str, root: Path = ROOT, kind: str = "exercises") -> Path:
    """For lessons/part/some-name: lessons/part/some_name_exercises.py, or some_name_homework.py."""
    path = root / page
    return path.with_name(f"{path.name.replace('-', '_')}_{kind}.py")


def exercises_of(page: str, root: Path = ROOT) -> list[Exercise]:
    """The `EXERCISES` that one lesson prints."""
    path = exercise_file(page, root)
    if not path.is_file():
        raise FileNotFoundError(f"{page} has no exercises. Define EXERCISES in {path.name} beside it.")
    return _exercises_in(path)


def assignable(page: str, root: Path = ROOT) -> list[Exercise]:
    """A lesson's exercises, and any that belong to it but exist only as homework."""
    homework = exercise_file(page, root, "homework")
    return exercises_of(page, root) + (_exercises_in(homework) if homework.is_file() else [])


def find(exercise_id: str, root: Path = ROOT) -> Exercise:
    """The exercise with this id."""
    files = [*sorted(root.glob("lessons/*/*_exercises.py")), *sorted(root.glob("lessons/*/*_homework.py"))]
    # Some files import solvers that take seconds to load, so those that mention the id are tried first.
    files.sort(key=lambda path: f'"{exercise_id}"'.encode() not in path.read_bytes())
    known: dict[str, Exercise] = {}
    for path in files:
        known |= {exercise.id: exercise for exercise in _exercises_in(path)}
        if exercise_id in known:
            return known[exercise_id]
    nearest = difflib.get_close_matches(str(exercise_id), known, 1)
    advice = f" Did you mean {nearest[0]!r}?" if nearest else ""
    raise LookupError(f"The book has no exercise {exercise_id!r}.{advice}")


def _exercises_in(path: Path) -> list[Exercise]:
    return list(_imported(path, path.read_bytes()).EXERCISES)


@cache
def _imported(path: Path, _contents: bytes) -> ModuleType:
    """Cached by the file's contents, so that an author's edit shows at once."""
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
