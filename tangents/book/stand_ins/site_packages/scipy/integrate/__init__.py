"""Initial value problems, and integrals of functions and of samples."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from numpy import trapezoid

from .._common import needs_notebook
from ._quad import quad, quad_vec

__all__ = ["cumulative_trapezoid", "quad", "quad_vec", "solve_ivp", "trapezoid"]


def solve_ivp(
    fun: Callable[..., Any], t_span: Any, y0: Any, method: Any = "RK45", *others: Any, **options: Any
) -> Any:
    """SciPy's own `solve_ivp`, with all but LSODA and sparse Jacobians."""
    if method == "LSODA":
        raise needs_notebook(
            "solve_ivp(method='LSODA')",
            "Here, use RK45, RK23 or DOP853, or for a stiff problem Radau or BDF.",
        )
    if options.get("jac_sparsity") is not None:
        raise needs_notebook("solve_ivp(jac_sparsity=...)", "Here, leave it out.")
    # The build copies this package from SciPy.
    return import_module("._ivp", __name__).solve_ivp(fun, t_span, y0, method, *others, **options)


def cumulative_trapezoid(
    y: Any, x: Any = None, dx: float = 1.0, axis: int = -1, initial: float | None = None
) -> np.ndarray:
    """The integral up to each sample after the first. With `initial=0`, up to the first too."""
    if initial not in (None, 0):
        raise ValueError("`initial` must be `None` or `0`.")
    y, widths = np.moveaxis(np.asarray(y), axis, -1), np.asarray(dx)
    if y.shape[-1] == 0:
        raise ValueError("At least one point is required along `axis`.")
    if x is not None:
        widths = np.diff(x if np.ndim(x) == 1 else np.moveaxis(x, axis, -1))
        if widths.shape[-1] != y.shape[-1] - 1:
            raise ValueError("If given, length of x along axis must be the same as y.")
    sums = np.cumsum(widths * (y[..., 1:] + y[..., :-1]) / 2, axis=-1)
    return np.moveaxis(sums if initial is None else np.insert(sums, 0, 0, axis=-1), -1, axis)
