"""Runs in a submission's kernel. It sends answers out, and is given nothing to compare them with."""

import contextlib
import copy
import json
import os
import pickle
import sys
from typing import Any

import numpy as np
from IPython import get_ipython

MIME = "application/x-tangents-answer"
MOST_NUMBERS = 100_000
LARGEST_FILE = 200_000_000  # bytes


def prepare() -> None:
    shell: Any = get_ipython()
    shell.ask_exit = lambda: None  # Or exit() would end the kernel during the next cell, which is innocent.
    shell.InteractiveTB.set_mode("Minimal")
    sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
    with contextlib.suppress(ImportError, ValueError):  # Windows has no such limit.
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (LARGEST_FILE, LARGEST_FILE))


def send(name: str = "", pickled_cases: bytes = b"") -> None:
    """Send the variable `name`, or its results on the cases. With no name, say only that this line was reached."""
    shell: Any = get_ipython()
    answer = shell.user_ns.get(name)
    if pickled_cases and callable(answer):
        sent = {"calls": [_call(answer, case) for case in pickle.loads(pickled_cases)]}
    else:
        sent = _plain(answer)
    shell.display_pub.publish({MIME: json.dumps(sent)})


def _call(function: Any, case: tuple[Any, ...]) -> dict[str, Any]:
    try:
        return _plain(
            function(*(copy.deepcopy(a) if isinstance(a, np.ndarray | list | dict) else a for a in case))
        )
    except Exception as error:
        return {"error": [type(error).__name__, str(error)[:300]]}


def _plain(value: Any) -> dict[str, Any]:
    """Numbers as lists, and anything else as text for the checker to refuse."""
    if value is None or value is Ellipsis:
        return {"value": None}
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        array = np.asarray(value)
        if array.dtype.kind not in "USc" and array.size <= MOST_NUMBERS:
            return {"value": array.astype(float).tolist()}
    return {"value": (value if isinstance(value, str) else repr(value))[:80]}
