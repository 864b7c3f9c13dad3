"""The operations of a model, on plain numbers."""

from typing import Any

import numpy as np


class Symbol:
    """Nothing is recorded in the page, so nothing is one of these."""


def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    return np.where(condition, if_true, if_false)[()]


def solve(matrix: Any, rhs: Any) -> Any:
    return np.linalg.solve(matrix, rhs)
