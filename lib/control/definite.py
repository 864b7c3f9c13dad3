"""Elimination on a positive definite matrix, of numbers or symbols.

It needs no pivoting, so its accuracy does not depend on the units of the variables.
"""

from functools import reduce
from typing import Any

import numpy as np


def solve(H: Any, right: Any) -> Any:
    """H⁻¹ right, for H (m, m) and `right` (m,) or (m, k)."""
    m = len(H)
    rows = _eliminate(np.column_stack([H, right]))
    answer = rows[:, m:]
    for i in reversed(range(m)):
        answer[i] = (answer[i] - rows[i, i + 1 : m] @ answer[i + 1 :]) / rows[i, i]
    return answer.reshape(np.shape(right))


def least_pivot(H: Any) -> Any:
    """Positive exactly when the symmetric H (m, m) is positive definite."""
    return reduce(np.minimum, np.diag(_eliminate(H)))


def _eliminate(matrix: Any) -> Any:
    """The rows after elimination. What is left below the diagonal means nothing."""
    rows = 1.0 * matrix
    for i in range(len(rows) - 1):
        rest = slice(i + 1, None)
        rows[rest, rest] = rows[rest, rest] - np.outer(rows[rest, i] / rows[i, i], rows[i, rest])
    return rows
