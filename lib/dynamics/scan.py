"""Record one pass of a loop, with the derivatives that it needs, and repeat it outside Python."""

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import casadi as ca
import numpy as np

from lib.dynamics.arrays import Array
from lib.dynamics.symbols import expression, symbols

BLOCK = 256
"""Passes in one compiled loop. Setting up a loop over a whole long run takes longer than running it."""


def _column(values: Any) -> Any:
    return ca.vertcat(ca.SX(0, 1), *map(expression, np.ravel(values)))


def jacobian(values: Any, variables: Any) -> Any:
    """Inside a `Scan`: ∂values/∂variables, shape (size, n). `variables` are entries of the body's arguments."""
    y, z = ca.cse(_column(values)), _column(variables)
    # CasADi guesses between forward and reverse mode from the sizes; counting the result is surer.
    modes = (ca.cse(ca.jacobian(y, z, {mode: False})) for mode in ("allow_forward", "allow_reverse"))
    return symbols(ca.vec(min(modes, key=ca.n_nodes).T)).reshape(-1, len(variables))


def hessian(value: Any, variables: Any) -> Any:
    """Inside a `Scan`: the second derivatives of one number, shape (n, n)."""
    return symbols(ca.vec(ca.hessian(expression(value), _column(variables))[0])).reshape(-1, len(variables))


class Scan:
    """The loop `carry, output = body(carry, row, shared)`, over the rows of an array. All are flat arrays."""

    def __init__(
        self, body: Callable[[Any, Any, Any], tuple[Any, Any]], carry: int, row: int, shared: int
    ) -> None:
        # The names must differ: CasADi can take expressions that print alike for the same one.
        arguments = [ca.SX.sym("carry", carry), ca.SX.sym("row", row), ca.SX.sym("shared", shared)]
        results = [ca.densify(_column(result)) for result in body(*map(symbols, arguments))]
        self._body = ca.Function("body", arguments, results, {"cse": True})
        self._widths = [result.numel() for result in results]
        self._loop = lru_cache(maxsize=32)(self._compile)
        self._lock = threading.Lock()  # JupyterLab runs widget callbacks beside cells, in another thread.

    def __call__(self, carry: Array, rows: Array, shared: Array) -> tuple[Array, Array]:
        """The carry after each pass, and each pass's output, a row for each. NaN is passed on, not raised."""
        carry, rows, shared = [np.ascontiguousarray(a, dtype=float) for a in (carry, rows, shared)]
        carries, outputs = [np.empty((len(rows), width)) for width in self._widths]
        start = 0
        for count in _block_sizes(len(rows)):
            end = start + count
            buffer, run = self._loop(count)
            with self._lock:
                for i, argument in enumerate((carry, rows[start:end], shared)):
                    buffer.set_arg(i, argument.data)
                for i, result in enumerate((carries[start:end], outputs[start:end])):
                    buffer.set_res(i, result.data)
                run()
            carry, start = carries[end - 1], end
        return carries, outputs

    def _compile(self, count: int) -> Any:
        carry, rows, shared = (
            ca.MX.sym("argument", self._body.numel_in(i), n) for i, n in enumerate((1, count, 1))
        )
        passes = self._body.mapaccum("passes", count, {"base": -1})  # Flat, which is quicker to set up.
        loop = passes(carry, rows, ca.repmat(shared, 1, count))
        return ca.Function("loop", [carry, rows, shared], [ca.densify(result) for result in loop]).buffer()


def _block_sizes(count: int) -> list[int]:
    """A long run ends in powers of two, so that runs of every length share a few compiled loops."""
    if 0 < count <= BLOCK:
        return [count]
    whole, rest = divmod(count, BLOCK)
    return [BLOCK] * whole + [2**k for k in range(rest.bit_length()) if rest & 2**k]
