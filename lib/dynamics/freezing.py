"""A copy of a function that later changes to its outside variables do not reach."""

import copy
from functools import partial
from types import CellType, FunctionType, MethodType
from typing import Any

from lib.dynamics.outside import is_plain_object, is_readers, variables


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
    if hasattr(type(value), "__array__") and hasattr(value, "copy"):  # An array, or a data frame.
        return value.copy()
    if type(value) in (list, tuple):
        done[id(value)] = value  # In case it contains itself.
        done[id(value)] = type(value)(frozen(entry, done) for entry in value)
    elif type(value) is dict:
        done[id(value)] = {}
        done[id(value)].update({key: frozen(entry, done) for key, entry in value.items()})
    elif is_plain_object(value):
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
