"""Runs in the page's Python: execute the reader's code, and hand its answer to the book's own checker."""

import ast
import base64
import contextlib
import io
import json
import linecache
import pickle
import sys
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from lib.course.checkers import FunctionAnswer, ValueAnswer
from lib.course.exercise import Data

FILE = "your code"
OUTPUT_LIMIT = 20_000
"""Characters of printed text in one run."""

_STAND_INS = ("scipy", "matplotlib", "lib")


@dataclass(frozen=True)
class Problem:
    """One seed of one exercise, with nothing in it that needs more than NumPy."""

    answer: ValueAnswer | FunctionAnswer
    data: Data


@dataclass(frozen=True)
class Table:
    """Stands for a function that the build evaluated on these very `cases`."""

    cases: Sequence[tuple[Any, ...]]
    values: Sequence[Any]

    def __call__(self, *arguments: Any) -> Any:
        identities = [list(map(id, case)) for case in self.cases]
        return self.values[identities.index(list(map(id, arguments)))]


def function_from(source: str, name: str, namespace: dict[str, Any]) -> Any:
    """A function of a case. It travels as source, because the page's Python reads other bytecode."""
    exec(f"from __future__ import annotations\n{source}", namespace)
    return namespace[name]


def run(frozen: str, code: str, show: Callable[[str], None]) -> str:
    """The `status`, `message` and `figures` of one run, as JSON. Printed text goes to `show` as it appears."""
    # Each run gets its own copy, so what one run does to the data cannot change the next.
    problem: Problem = pickle.loads(base64.b64decode(frozen))
    given = pickle.loads(pickle.dumps(problem.data))
    linecache.cache[FILE] = (len(code), None, code.splitlines(keepends=True), FILE)
    namespace = {"__name__": "__main__", "np": np, "data": given}
    raised: list[BaseException] = []
    screen = _Screen(show)
    with contextlib.redirect_stdout(screen), contextlib.redirect_stderr(screen), np.errstate():
        try:
            _execute(code, namespace)
            answer = _watched(namespace.get(problem.answer.name), raised)
            verdict = problem.answer.judge(answer, problem.data)
            status, message = str(verdict.status), verdict.message
        except BaseException as error:
            raised.append(error)
            status, message = "error", _summary(error)
    if raised and status != "blank":
        if missing := _missing_here(raised[-1]):
            status, message = "error", missing
        else:
            show(_traceback(raised[-1]))
            message += _advice(raised[-1])
    pyplot = sys.modules.get("matplotlib.pyplot")
    figures = pyplot.take_figures() if pyplot else []
    return json.dumps({"status": status, "message": message, "figures": figures})


class _Screen(io.TextIOBase):
    def __init__(self, show: Callable[[str], None]) -> None:
        self._show, self._room = show, OUTPUT_LIMIT

    def write(self, text: str) -> int:
        if self._room >= 0:
            self._show(text[: self._room])
            self._room -= len(text)
            if self._room < 0:
                self._show(f"\n[Only the first {OUTPUT_LIMIT:,} characters are shown.]\n")
        return len(text)


def _execute(code: str, namespace: dict[str, Any]) -> None:
    """As a notebook runs a cell: the value of a last expression is shown, unless a semicolon follows it."""
    tree = ast.parse(code, FILE)
    echoed = tree.body and isinstance(tree.body[-1], ast.Expr) and not code.rstrip().endswith(";")
    last: Any = tree.body.pop() if echoed else None
    exec(compile(tree, FILE, "exec"), namespace)
    value = eval(compile(ast.Expression(last.value), FILE, "eval"), namespace) if last else None
    if value is not None and "matplotlib" not in repr(value):
        print(value)


def _watched(answer: Any, raised: list[BaseException]) -> Any:
    """The checker reports what a function raised, but not where."""
    if not callable(answer):
        return answer

    def watching(*arguments: Any) -> Any:
        try:
            return answer(*arguments)
        except Exception as error:
            raised.append(error)
            raise

    return watching


def _traceback(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if frame.filename == FILE]
    return "".join(report.format(chain=False))


def _summary(error: BaseException) -> str:
    if isinstance(error, SyntaxError) and error.filename == FILE:
        return f"Python cannot read line {error.lineno}: {error.msg}."
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == FILE]
    where = f"Line {lines[-1]}" if lines else "Checking your answer"
    return f"{where} raised {type(error).__name__}: {str(error)[:500]}"


def _advice(error: BaseException) -> str:
    if isinstance(error, NameError):
        return "\nEach exercise runs by itself. Only np and data are there without an import."
    if isinstance(error, AttributeError) and error.name == "trapz":
        return "\nNumPy now calls it trapezoid."
    return ""


def _missing_here(error: BaseException) -> str:
    """What to say if the code failed only because the page lacks something; else nothing."""
    if isinstance(error, ImportError) and error.name is None:
        return str(error)  # A stand-in has refused an option, in its own words.
    if isinstance(error, ModuleNotFoundError):
        name = error.name
    elif isinstance(error, ImportError) and str(error.name).startswith(_STAND_INS):
        name = f"{error.name}.{getattr(error, 'name_from', '')}"
    elif isinstance(error, AttributeError) and (owner := _owner(error.obj)).startswith(_STAND_INS):
        name = f"{owner}.{error.name}"
    else:
        return ""
    return (
        f"The page has no {name}. If that is spelt right, it needs the notebook. "
        "Each exercise with an editor can be solved with “What runs in the page”, listed above the first."
    )


def _owner(thing: Any) -> str:
    """The full name of a module, or of an object's class."""
    if isinstance(thing, type(sys)):
        return thing.__name__
    kind = thing if isinstance(thing, type) else type(thing)
    return f"{kind.__module__}.{kind.__name__}"
