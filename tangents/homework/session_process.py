"""The process in which a submission runs. It does as the grader asks, and holds no test or expected answer."""

import codeop
import contextlib
import json
import os
import pickle
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from tangents.homework import confinement, notebook_habits, plain_values

LARGEST_FILE = 200_000_000  # bytes

_notebook = ModuleType("__main__")
_compile = codeop.Compile()  # It remembers `from __future__` imports, as a kernel does.
_kept: list[Any] = []


def serve(confined: bool, most_cpu_seconds: int) -> None:
    """Answer each pickled request on standard input with a line of JSON on standard output."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (LARGEST_FILE, LARGEST_FILE))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(ValueError):  # It is lower already.
            # So that a loop ends even if the grader is killed.
            resource.setrlimit(resource.RLIMIT_CPU, (most_cpu_seconds, most_cpu_seconds))
    if confined:
        confinement.confine(Path.cwd())
    notebook_habits.accommodate(_notebook)
    sys.modules["__main__"] = _notebook
    sys.path.insert(0, "")
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    reply = '{"value": null}'
    while True:
        replies.write(reply.encode() + b"\n")
        replies.flush()
        reply = _answer(pickle.load(requests))


def _answer(request: bytes) -> str:
    try:
        function, arguments = pickle.loads(request)
        return json.dumps({"value": plain_values.encode(function(*arguments), _keep)})
    except BaseException as error:
        builtin = next(kind for kind in type(error).__mro__ if kind.__module__ == "builtins")
        return json.dumps({"error": [type(error).__name__, builtin.__name__, str(error)[:500]]})


def _keep(value: Any) -> int:
    _kept.append(value)
    return len(_kept) - 1


def kept(number: int) -> Any:
    """The object that the grader knows by this number."""
    return _kept[number]


def execute(source: str, spare: Sequence[str]) -> None:
    """Run code in the notebook. It may not replace a name in `spare` with a blank or a stub."""
    names = vars(_notebook)
    before = {name: names[name] for name in spare if name in names}
    exec(_compile(source + "\n", "<notebook>", "exec"), names)
    for name, value in before.items():
        if names.get(name) is None or names[name] is Ellipsis or callable(names[name]):
            names[name] = value


def execute_aside(source: str, extra: dict[str, Any]) -> None:
    """Run code that sees the notebook's names, and leaves them as they are."""
    exec(source, vars(_notebook) | extra)


def variables(names: Sequence[str]) -> dict[str, Any]:
    """Those of these names that the notebook has set."""
    return {name: vars(_notebook)[name] for name in names if name in vars(_notebook)}


def call(function: Callable[..., Any], arguments: Any, keywords: Any, watched: list[Any]) -> Any:
    """The result, and those of the arguments that the call may have changed."""
    return function(*arguments, **keywords), watched
