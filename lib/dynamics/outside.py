"""What a reader's function reads besides its arguments: global variables, and those of an enclosing function.

Python looks these up at each call, so the same function can give another answer later.
"""

import os
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

_INSTALLED = (
    f"{Path(__file__).parents[1]}{os.sep}",
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    "<frozen ",  # The part of the standard library that is built into Python.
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
        yield from ((name, known[name]) for name in names_in(function.__code__) if name in known)


@cache
def names_in(code: CodeType) -> frozenset[str]:
    """The globals and the attributes that this code mentions, in its inner functions too."""
    return frozenset(code.co_names).union(*(names_in(c) for c in code.co_consts if isinstance(c, CodeType)))


def is_plain_object(value: Any) -> bool:
    """Whether this is a bundle of attributes of the reader's own making."""
    if isinstance(value, type | ModuleType) or not hasattr(value, "__dict__"):
        return False
    return isinstance(value, SimpleNamespace) or belongs_to_reader(type(value))


def belongs_to_reader(thing: ModuleType | type) -> bool:
    """Whether the reader wrote this module or class."""
    module = thing if isinstance(thing, ModuleType) else sys.modules.get(thing.__module__)
    if module is None or module.__name__ == "__main__":
        return True
    return is_readers(getattr(module, "__file__", None) or _INSTALLED[0])
