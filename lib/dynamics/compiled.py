"""A recorded expression, evaluated through fixed buffers. CasADi's conversions cost more than its arithmetic."""

import threading
from math import isfinite
from typing import Any

import casadi as ca
import numpy as np

from lib.dynamics.arrays import Array


class Compiled:
    """The column `result` as a function of the column `point`, which is (x, u, parameters, t)."""

    def __init__(self, point: Any, result: Any, nx: int, nu: int) -> None:
        n = point.numel()
        self._memory = np.zeros(n + result.numel())
        self._point, self._result = self._memory[:n], self._memory[n:]
        self._x, self._u, self._params = np.split(self._point[:-1], [nx, nx + nu])
        self._buffer, self._run = ca.Function("f", [point], [ca.densify(result)], {"cse": True}).buffer()
        self._buffer.set_arg(0, self._point.data)
        if result.numel():
            self._buffer.set_res(0, self._result.data)
        self._lock = threading.Lock()  # JupyterLab runs widget callbacks beside cells, in another thread.

    def __call__(self, point: Array) -> Array:
        """The result at one point. Nothing is checked."""
        with self._lock:
            self._point[:] = point
            self._run()
            return self._result.copy()

    def rows(self, points: Array) -> Array:
        """The results at k points, a row for each. Nothing is checked."""
        results = np.empty((len(points), len(self._result)))
        with self._lock:
            for i, point in enumerate(points):
                self._point[:] = point
                self._run()
                results[i] = self._result
        return results

    def if_finite(self, x: Array, u: Array, params: Array, t: float) -> Array | None:
        """The result for arguments of the right shapes, or None if it or they may hold NaN or infinity."""
        with self._lock:
            self._x[...] = x
            self._u[...] = u
            self._params[...] = params
            self._point[-1] = t
            self._run()
            return self._result.copy() if isfinite(sum(self._memory.tolist())) else None
