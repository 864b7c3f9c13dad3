"""All that SciPy's `_ivp` package imports from the rest of SciPy."""

from collections.abc import Callable
from typing import Any

import numpy as np

from .._brentq import brentq
from .._common import OptimizeResult, needs_notebook

__all__ = ["OptimizeResult", "brentq", "issparse", "lu_factor", "lu_solve", "xp_capabilities"]


def lu_factor(a: np.ndarray, overwrite_a: bool = False) -> np.ndarray:
    """NumPy does not hand out its factors. For small systems, factorising again is quicker than a loop in Python."""
    return np.asarray_chkfinite(a)


def lu_solve(a: np.ndarray, b: np.ndarray, overwrite_b: bool = False) -> np.ndarray:
    return np.linalg.solve(a, np.asarray_chkfinite(b))


def issparse(_matrix: Any) -> bool:
    return False


def xp_capabilities(**_options: Any) -> Callable[[Any], Any]:
    return lambda function: function


def __getattr__(name: str) -> Callable[..., Any]:
    """The other imports serve LSODA and sparse Jacobians, and differ between versions of SciPy."""
    if name.startswith("__"):
        raise AttributeError(name)

    def refuse(*_arguments: Any, **_options: Any) -> None:
        raise needs_notebook(f"solve_ivp's use of {name}", "Here, use RK45, RK23 or DOP853.")

    return refuse
