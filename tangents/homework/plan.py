"""What is to be set: exercise ids, lesson ids and TOML files, resolved into items."""

import contextlib
import difflib
import io
import re
import textwrap
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lib.course import Exercise, FunctionAnswer, ValueAnswer, catalogue
from lib.errors import UserError
from tangents import sources
from tangents.homework import files
from tangents.homework.literals import literal, wrapped

DEFAULT_POINTS = 1.0
MOST_ITEMS = 200

_TEXTS = ("title", "statement", "starter", "checks", "tests", "solution")
_GRADE_COLUMNS = ("id", "name", "total", "status", "notes")


@dataclass(frozen=True)
class Item:
    """One exercise as set. The book's are judged by their checkers, by the variable `answer_name`; the
    instructor's own by `tests`. `checks` is the code that the student sees.
    """

    id: str
    title: str
    points: float
    statement: str
    solution: str = ""
    solution_code: str = ""
    starter: str = ""
    checks: str = ""
    tests: str = ""
    answer_name: str = ""

    @property
    def written(self) -> bool:
        return not (self.answer_name or self.tests)


def read(arguments: Sequence[str]) -> tuple[str, list[Item]]:
    """The title, if a TOML file gives one, and the items in order."""
    book: dict[str, list[Exercise]] = {}
    for page in sources.lessons():
        book[Path(page).name] = exercises = catalogue.assignable(page)
        book |= {exercise.id: [exercise] for exercise in exercises}
    title, items = "", []
    for argument in arguments:
        if ".toml" in argument.lower():
            title, listed = _read_toml(Path(argument), book)
            items += listed
        else:
            items += _from_book(argument, DEFAULT_POINTS, book)
    # An exercise named twice, as by itself and through its lesson, keeps its first place and its last points.
    items = list({item.id: item for item in items}.values())
    if not 0 < len(items) <= MOST_ITEMS:
        raise UserError(f"That makes {len(items)} exercises. An assignment takes 1 to {MOST_ITEMS}.")
    return title, items


def _from_book(name: str, points: float, book: dict[str, list[Exercise]]) -> list[Item]:
    id_ = Path(name.strip(" ,").lower()).name.removesuffix(".md")
    if id_ not in book:
        nearest = "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(id_, book, 1))
        raise UserError(f"The book has no exercise or lesson {name!r}.{nearest} See `tangents exercises`.")
    return [
        Item(
            *(e.id, e.title, points, _statement(e), e.solution, e.solution_code, e.starter),
            checks=_visible_check(e),
            answer_name=e.answer.name if e.answer else "",
        )
        for e in book[id_]
    ]


def _statement(exercise: Exercise) -> str:
    """A reader of the book can try again with more digits. A student has one try, so must know the tolerance."""
    answer = exercise.answer
    if not isinstance(answer, ValueAnswer) or not answer.rtol:
        return exercise.statement
    return (
        f"{exercise.statement}\n\n*The value of `{answer.name}` is marked to within {100 * answer.rtol:g} %.*"
    )


def _visible_check(exercise: Exercise) -> str:
    """It tests the form of an answer. A test of the value would give the value away."""
    answer = exercise.answer
    if answer is None:
        return ""
    if isinstance(answer, FunctionAnswer):
        case = answer.cases[0]
        with contextlib.suppress(TypeError):  # The case holds a function, which cannot be written out.
            if len(example := literal(tuple(case))) < 1000:
                shape = np.squeeze(answer.reference(*case)).shape
                return f"{wrapped(f'example = {example}')}\ncheck_call({answer.name}, example, shape={shape})"
        return f"check_signature({answer.name}, arguments={len(case)})"
    data = exercise.data()
    if isinstance(answer, ValueAnswer):
        return f"check_form({answer.name}, shape={np.squeeze(answer.expected(data)).shape})"
    return f"check_form({answer.name}, shape={np.squeeze(solve(exercise, data)).shape})"


def solve(exercise: Exercise, data: Any) -> Any:
    """The answer that the worked solution gives."""
    assert exercise.answer
    return _run(exercise.solution_code, data=data)[exercise.answer.name]


def _run(code: str, **names: Any) -> dict[str, Any]:
    namespace = {"np": np, **names}
    with contextlib.redirect_stdout(io.StringIO()):
        exec(code, namespace)
    return namespace


def _read_toml(path: Path, book: dict[str, list[Exercise]]) -> tuple[str, list[Item]]:
    try:
        content = tomllib.loads(re.sub(r"\r\n?", "\n", files.read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f"{path} is not valid TOML: {error}. Use straight quotes, and ''' round text with backslashes."
        ) from None
    _refuse_unknown(content, ("version", "title", "exercise"), str(path))
    if content.get("version", files.FORMAT_VERSION) != files.FORMAT_VERSION:
        raise UserError(f"{path} has version {content['version']!r}; this tangents reads version 1.")
    entries = content.get("exercise")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise UserError(f"{path} needs an [[exercise]] table, with an id, for each exercise.")
    items, seen = [], set()
    for number, entry in enumerate(entries, start=1):
        where = f"{path}, exercise {number}"
        _refuse_unknown(entry, ("id", "points", *_TEXTS), where)
        points = entry.pop("points", DEFAULT_POINTS)
        if type(points) not in (int, float) or not 0 < points <= 1000:
            raise UserError(f"{where}: points is {points!r}. Give a number above 0, up to 1000, unquoted.")
        if "id" not in entry or not all(isinstance(text, str) for text in entry.values()):
            raise UserError(f"{where}: give it an id, and put quotes round everything but the points.")
        if (id_ := entry.pop("id")) in seen:
            raise UserError(f"{where}: the id {id_!r} is used twice. Keep one, or rename it.")
        seen.add(id_)
        if entry and id_ in book:
            raise UserError(f"{where}: {id_!r} is the book's, and takes only points. Give yours another id.")
        items += [_own(id_, points, entry, where)] if entry else _from_book(id_, points, book)
    return str(content.get("title", "")), items


def _refuse_unknown(table: dict[str, Any], known: Sequence[str], where: str) -> None:
    for key in table.keys() - known:
        raise UserError(f"{where}: {key!r} is not a setting. Choose from {', '.join(known)}.")


def _own(id_: str, points: float, entry: dict[str, str], where: str) -> Item:
    title, statement, starter, checks, tests, solution = (
        textwrap.dedent(entry.get(key, "")).strip() for key in _TEXTS
    )
    for wrong, advice in [
        (
            not re.fullmatch(r"[A-Za-z][\w-]{0,49}", id_, re.ASCII),
            "write its id in letters, digits and hyphens",
        ),
        (id_ in _GRADE_COLUMNS, f"{id_!r} is a column of grades.csv, so choose another id"),
        (not statement, "give it a statement"),
        # In double quotes, TOML reads the \t of \theta as a tab.
        (re.search(r"[\b\f\r]|\S *\t[a-z]", statement), "put ''' round a statement that has backslashes"),
        (
            (starter or checks) and not tests,
            "give it tests, or leave out starter and checks to mark it by hand",
        ),
        (tests and not solution, "give it a solution, so that its tests can be tried"),
    ]:
        if wrong:
            raise UserError(f"{where}: {advice}.")
    if not tests:
        return Item(id_, title or id_, points, statement, solution)
    try:
        _run(f"{solution}\n{checks}\n{tests}")
    except Exception as error:
        raise UserError(f"{where}: its solution fails its checks or tests, with {error!r}.") from None
    try:
        _run(f"{starter}\n{tests}")
    except Exception:
        return Item(
            id_, title or id_, points, statement, "", solution, starter or "# Your code", checks, tests
        )
    raise UserError(f"{where}: its tests pass when nothing has been done. Write them with `assert`.")
