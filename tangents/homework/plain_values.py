"""Values as JSON, on their way out of a submission. Unlike a pickle, JSON cannot carry code to the grader."""

import base64
import numbers
import re
from collections.abc import Callable
from typing import Any

import numpy as np

_CONTAINERS = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}


def encode(value: Any, keep: Callable[[Any], int]) -> Any:
    """Numbers, text, arrays and containers are copied. Anything else stays, under the number that `keep` gives."""
    if isinstance(value, np.ndarray | np.generic):
        array = np.asarray(value)
        if array.dtype.kind in "biufcU":
            content = base64.b64encode(array.tobytes()).decode()
            return ["array", array.dtype.str, array.shape, content, isinstance(value, np.generic)]
        if array.dtype.kind == "O":
            return ["objects", array.shape, [encode(entry, keep) for entry in array.flat]]
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if value is Ellipsis:
        return None
    if isinstance(value, complex):
        return ["complex", value.real, value.imag]
    if isinstance(value, numbers.Number) and hasattr(value, "__float__"):  # Such as a Fraction, or SymPy's.
        return float(value)
    if type(value) in _CONTAINERS.values():
        return [type(value).__name__, [encode(entry, keep) for entry in value]]
    if type(value) is dict:
        return ["dict", [[encode(part, keep) for part in pair] for pair in value.items()]]
    return ["kept", keep(value), callable(value), str(getattr(value, "__name__", type(value).__name__))]


def decode(encoded: Any, stand_in: Callable[[int, bool, str], Any]) -> Any:
    """The inverse. A kept object is replaced by `stand_in` of its number, whether it is callable, and its name."""
    match encoded:
        case None | int() | float() | str():
            return encoded
        case ["array", dtype, shape, content, scalar] if re.fullmatch(r"[<>|][biufcU]\d+", dtype):
            array = np.frombuffer(base64.b64decode(content), dtype).reshape(shape).copy()
            return array[()] if scalar else array
        case ["objects", shape, entries]:
            return np.fromiter((decode(entry, stand_in) for entry in entries), object).reshape(shape)
        case ["complex", real, imaginary]:
            return complex(real, imaginary)
        case ["dict", pairs]:
            return {decode(key, stand_in): decode(value, stand_in) for key, value in pairs}
        case ["kept", int(number), bool(is_callable), str(name)]:
            return stand_in(number, is_callable, name)
        case [str(kind), entries] if kind in _CONTAINERS:
            return _CONTAINERS[kind](decode(entry, stand_in) for entry in entries)
    raise ValueError("not a plain value")
