"""Reduce an exercise to what the page needs: its data, and the values that its checker compares with."""

import ast
import base64
import importlib
import inspect
import io
import pickle
import re
import sys
import textwrap
from collections.abc import Callable
from dataclasses import replace
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from lib.course import Data, Exercise, FunctionAnswer, ValueAnswer
from lib.course.exercise import public
from tangents.book import stand_ins
from tangents.book.exercises import in_page

SEEDS = 10
"""An exercise that varies has this many sets of numbers in the page."""


def seeds(exercise: Exercise) -> range:
    return range(SEEDS if exercise.varies else 1)


def missing_imports(exercise: Exercise) -> list[str]:
    """The modules that the page lacks, of those that the code imports or the statement names in `lib`."""
    missing = {name for name in re.findall(r"`(lib\.[\w.]+)`", exercise.statement) if not _is_in_page(name)}
    for node in ast.walk(ast.parse(f"{exercise.starter}\n{exercise.solution_code}")):
        if isinstance(node, ast.Import):
            missing |= {alias.name for alias in node.names if not _is_in_page(alias.name)}
        elif isinstance(node, ast.ImportFrom) and node.module:
            missing |= {node.module for alias in node.names if not _is_in_page(node.module, alias.name)}
    return sorted(missing)


def problem(exercise: Exercise, seed: int) -> in_page.Problem:
    """The exercise's own checker, with a table in place of its reference and of each mistake."""
    answer, data = exercise.answer, exercise.data(seed)
    shown = Data(**public(data))
    if isinstance(answer, FunctionAnswer):
        cases = arguments = list(answer.cases)
    elif isinstance(answer, ValueAnswer):
        cases, arguments = [(shown,)], [(data,)]
    else:
        raise TypeError(f"The page can judge {exercise.id!r} only by a ValueAnswer or a FunctionAnswer.")

    def table(function: Callable[..., Any]) -> in_page.Table:
        with np.errstate(all="ignore"):  # A mistake may well overflow.
            return in_page.Table(cases, [np.asarray(function(*case)) for case in arguments])

    mistakes = {hint: table(mistake) for hint, mistake in answer.mistakes.items()}
    if isinstance(answer, FunctionAnswer):
        answer = replace(answer, reference=table(answer.reference), cases=cases, mistakes=mistakes)
    else:
        answer = replace(answer, expected=table(answer.expected), mistakes=mistakes)
    return in_page.Problem(answer, shown)


def frozen(problem: in_page.Problem) -> str:
    """The text that `in_page.run` takes."""
    stream = io.BytesIO()
    _SourcePickler(stream).dump(problem)
    return base64.b64encode(stream.getvalue()).decode()


class _SourcePickler(pickle.Pickler):
    """The page cannot import an exercise file, so a function of one is sent with all that it reads."""

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, ModuleType) and _is_in_page(thing.__name__):
            return importlib.import_module, (thing.__name__,)
        if not isinstance(thing, FunctionType) or thing is in_page.function_from:
            return NotImplemented
        if _is_in_page(thing.__module__, thing.__name__):
            return NotImplemented
        if thing.__name__ == "<lambda>" or not thing.__module__.endswith("_exercises"):
            raise ValueError(
                f"A case uses {thing.__module__}.{thing.__name__}, which cannot be sent to the page. "
                "Write it with def in the exercise file, using only NumPy."
            )
        visible = thing.__globals__ | inspect.getclosurevars(thing).nonlocals  # type: ignore[operator]
        namespace = {name: visible[name] for name in sorted(_names(thing.__code__) & visible.keys())}
        namespace.pop(thing.__name__, None)
        return in_page.function_from, (textwrap.dedent(inspect.getsource(thing)), thing.__name__, namespace)


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return {*code.co_names, *code.co_freevars}.union(*inner)


def _is_in_page(module: str, name: str | None = None) -> bool:
    if module.partition(".")[0] in {"numpy", *sys.stdlib_module_names}:
        return True
    if f"{module}.{name}" in stand_ins.AVAILABLE:
        return True
    return module in stand_ins.AVAILABLE and (name is None or name in stand_ins.AVAILABLE[module])
