"""Data as Python text, so that a notebook can carry them without the book's package."""

import textwrap
from typing import Any

import numpy as np


def literal(value: Any) -> str:
    """Text that evaluates to exactly `value`, given `np`. Raises TypeError for anything but plain data."""
    match value:
        case np.ndarray() if value.dtype.names:
            return f"np.array({literal(value.tolist())}, dtype={value.dtype.descr})"
        case np.ndarray():
            return f"np.array({literal(value.tolist())})"
        case np.generic():
            return literal(value.item())
        case float() if not np.isfinite(value):
            return f"float('{value}')"
        case None | int() | float() | complex() | str():
            return repr(value)
        case list():
            return f"[{', '.join(map(literal, value))}]"
        case tuple():
            return f"({', '.join(map(literal, value))}{',' * (len(value) == 1)})"
        case dict():
            return "{" + ", ".join(f"{literal(k)}: {literal(v)}" for k, v in value.items()) + "}"
    raise TypeError(f"A notebook cannot carry a {type(value).__name__}. Use numbers, text and arrays.")


def wrapped(line: str) -> str:
    """Break a line that ends in a literal after its commas, unless it holds a string."""
    if "'" in line or '"' in line:
        return line
    return textwrap.fill(line, 90, subsequent_indent=" " * 8, break_on_hyphens=False)


def evaluate(text: str) -> Any:
    """The inverse of `literal`, for text from the key and never from a submission."""
    return eval(text, {"np": np})
