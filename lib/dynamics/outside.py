"""What a reader's function reads besides its arguments: global variables, and those of an enclosing function.

Python looks these up at each call, so the same function can give another answer later.
"""

import copy
import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from numbers import Number
from pathlib import Path
from types import CellType, CodeType, FunctionType, MethodType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

_INSTALLED = (
    f"{Path(__file__).parents[1]}{os.sep}",
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
)


def is_readers(filename: str) -> bool:
    """Whether this source is the reader's own, and not part of Python or of a package."""
    return not filename.startswith(_INSTALLED) and "site-packages" not in filename


def variables(function: FunctionType) -> Iterator[tuple[str, Any]]:
    """The name and the present value of each outside variable. A package's own globals are taken to be constant."""
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # Not assigned yet.
            yield name, cell.cell_contents
    if is_readers(function.__code__.co_filename):
        known = function.__globals__
        yield from ((name, known[name]) for name in _names(function.__code__) if name in known)


def frozen(value: Any, done: dict[int, Any] | None = None) -> Any:
    """A copy of a function that keeps the present values of all that it reads. A package's objects are shared."""
    done = {} if done is None else done
    if id(value) in done:
        return done[id(value)]
    if isinstance(value, FunctionType):
        return _frozen_function(value, done)
    if isinstance(value, MethodType):
        return MethodType(frozen(value.__func__, done), frozen(value.__self__, done))
    if isinstance(value, partial):
        return partial(frozen(value.func, done), *frozen(value.args, done), **frozen(value.keywords, done))
    if isinstance(value, np.ndarray):
        return value.copy()
    if type(value) in (list, tuple):
        done[id(value)] = value  # In case it contains itself.
        done[id(value)] = type(value)(frozen(entry, done) for entry in value)
    elif type(value) is dict:
        done[id(value)] = {}
        done[id(value)].update({key: frozen(entry, done) for key, entry in value.items()})
    elif _is_plain_object(value):
        done[id(value)] = copy.copy(value)
        vars(done[id(value)]).update({name: frozen(entry, done) for name, entry in vars(value).items()})
    return done.get(id(value), value)


def _frozen_function(function: FunctionType, done: dict[int, Any]) -> FunctionType:
    code = function.__code__
    own_globals = is_readers(code.co_filename)
    if not own_globals and not code.co_freevars:
        return function
    cells = {name: CellType() for name in code.co_freevars}
    known = {"__name__": function.__module__} if own_globals else function.__globals__
    result = done[id(function)] = FunctionType(code, known, function.__name__, None, tuple(cells.values()))
    result.__defaults__ = frozen(function.__defaults__, done)
    result.__kwdefaults__ = frozen(function.__kwdefaults__, done)
    vars(result).update(vars(function))
    for name, value in variables(function):
        if name in cells:
            cells[name].cell_contents = frozen(value, done)
        else:
            known[name] = frozen(value, done)
    return result


def fingerprints(function: Any) -> dict[str, Any]:
    """For each outside variable that `function` depends on, something that stays equal until it changes."""
    found: dict[str, Any] = {}
    seen: set[int] = set()

    def of(value: Any, names: frozenset[str]) -> Any:
        if isinstance(value, Number | str) or value is None:
            return repr(value)
        if id(value) in seen:
            return None
        seen.add(id(value))
        if isinstance(value, FunctionType):
            used = names | _names(value.__code__)
            for name, entry in [*variables(value), ("a default argument", value.__defaults__)]:
                if (mark := of(entry, used)) is not None:
                    found[name] = (found.get(name), mark)
            return value.__code__ if is_readers(value.__code__.co_filename) else None
        if isinstance(value, MethodType | partial):
            parts = (
                (value.func, value.args, value.keywords)
                if isinstance(value, partial)
                else (value.__func__, value.__self__)
            )
            return [of(part, names) for part in parts]
        if isinstance(value, list | tuple):
            return [of(entry, names) for entry in value]
        if isinstance(value, dict):
            return [(key, of(entry, names)) for key, entry in value.items()]
        if isinstance(value, ModuleType | type):
            if not _belongs_to_reader(value):
                return None
            return [
                of(entry, names) for name, entry in vars(value).items() if name in names or name == "__call__"
            ]
        if hasattr(value, "__array__"):
            return np.asarray(value).tobytes()
        if _is_plain_object(value):
            return of(vars(value), names), of(type(value), names)
        # A model or a cached function stands for the function inside it.
        return id(value), of(getattr(value, "__wrapped__", None), names)

    if not isinstance(function, FunctionType):
        found["the object that it belongs to"] = of(function, frozenset())
    of(function, frozenset())
    return found


@cache
def _names(code: CodeType) -> frozenset[str]:
    """The globals and the attributes that this code mentions, in its inner functions too."""
    return frozenset(code.co_names).union(*(_names(c) for c in code.co_consts if isinstance(c, CodeType)))


def _is_plain_object(value: Any) -> bool:
    if isinstance(value, type | ModuleType) or not hasattr(value, "__dict__"):
        return False
    return isinstance(value, SimpleNamespace) or _belongs_to_reader(type(value))


def _belongs_to_reader(thing: ModuleType | type) -> bool:
    module = thing if isinstance(thing, ModuleType) else sys.modules.get(thing.__module__)
    if module is None or module.__name__ == "__main__":
        return True
    return is_readers(getattr(module, "__file__", None) or _INSTALLED[0])
