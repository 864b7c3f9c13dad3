"""Find the exercises that stand beside the lessons."""

import difflib
import re
import types
from pathlib import Path
from typing import Any

from lib.course import sources
from lib.course.exercise import Exercise


def exercises_of(page: str, root: Path = sources.ROOT) -> list[Exercise]:
    """The `EXERCISES` of one lesson, read afresh so that an author's edit shows at once."""
    path = sources.exercise_file(page, root)
    if not path.is_file():
        raise FileNotFoundError(f"{page} has no exercises. Define EXERCISES in {path.name} beside it.")
    module = types.ModuleType(path.stem)
    exec(compile(path.read_text(encoding="utf-8-sig"), str(path), "exec"), vars(module))
    return list(module.EXERCISES)


def assignable(page: str, root: Path = sources.ROOT) -> list[Exercise]:
    """A lesson's exercises, and any that belong to it but exist only as homework."""
    from lib.course import mystery_homework  # Imports the Oracle, which most lessons do not need.

    return exercises_of(page, root) + [mystery_homework.EXERCISE] * (page == mystery_homework.LESSON)


def listing(root: Path = sources.ROOT) -> list[dict[str, Any]]:
    """The facts by which an instructor chooses, for every exercise in reading order."""
    return [
        {
            "id": exercise.id,
            "lesson": Path(page).name,
            "title": exercise.title,
            "kind": exercise.kind,
            "difficulty": exercise.difficulty,
            "minutes": exercise.minutes,
            "varies": exercise.varies,
            "autograded": exercise.answer is not None,
        }
        for page in sources.lessons(root)
        for exercise in assignable(page, root)
    ]


def find(exercise_id: str, root: Path = sources.ROOT) -> Exercise:
    """The exercise with this id. Only a file that mentions the id is run."""
    known = []
    for page in sources.lessons(root):
        path = sources.exercise_file(page, root)
        text = path.read_text(encoding="utf-8-sig") if path.is_file() else ""
        ids = re.findall(r"""\bid=["']([^"']+)""", text)
        if exercise_id in ids:
            return next(exercise for exercise in exercises_of(page, root) if exercise.id == exercise_id)
        known += ids
    from lib.course import mystery_homework

    if exercise_id == mystery_homework.EXERCISE.id:
        return mystery_homework.EXERCISE
    nearest = "".join(
        f" Did you mean {id_!r}?" for id_ in difflib.get_close_matches(str(exercise_id), known, 1)
    )
    raise LookupError(f"The book has no exercise {exercise_id!r}.{nearest}")
