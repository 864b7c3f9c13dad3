"""Record a NumPy function once, then evaluate it and its exact derivatives quickly."""

import threading
import traceback
from collections.abc import Callable, Mapping
from typing import Any

import casadi as ca
import numpy as np

from lib.dynamics.arrays import Array
from lib.dynamics.errors import ShapeError, TraceError
from lib.dynamics.symbols import Symbol, expression, symbols


class Trace:
    """The expression graph of `function(x, u, t, **params)`, shared by every setting of the parameters.

    All arguments travel in one vector, `point` = (x, u, parameters, t).
    """

    def __init__(self, function: Callable[..., Any], nx: int, nu: int, params: Mapping[str, float]) -> None:
        self.name = getattr(function, "__name__", "the function")
        self._function, self._nx, self._nu, self._names = function, nx, nu, tuple(params)
        self._point = ca.SX.sym("point", nx + nu + len(params) + 1)
        self._value = self._record()
        self.size: int = self._value.numel()
        self._compiled: dict[str, Callable[[Array], Array]] = {}
        self._compare_with_plain(list(params.values()))

    def evaluate(self, kind: str, point: Array) -> Array:
        """The "value" (size,), "jacobian" in the whole point, or "hessian" in (x, u); flat, row by row."""
        if kind not in self._compiled:
            self._compiled[kind] = self._compile(kind)
        return self._compiled[kind](point)

    def replay(self, point: np.ndarray) -> np.ndarray:
        """The value at a point of numbers or Symbols, so that one recording can be part of another."""
        if point.dtype != object:
            return self.evaluate("value", point)
        return symbols(ca.substitute(self._value, self._point, ca.vertcat(*map(expression, point))))

    def _call(self, point: np.ndarray) -> Any:
        x, u, params = np.split(point[:-1], [self._nx, self._nx + self._nu])
        return self._function(x, u, point[-1], **dict(zip(self._names, params, strict=True)))

    def _record(self) -> Any:
        try:
            result = self._call(symbols(self._point))
        except Exception as error:
            raise self._explain(error) from error
        entries = np.atleast_1d(np.asarray(result, dtype=object))
        if entries.ndim != 1 or not all(isinstance(e, Symbol | int | float | np.number) for e in entries):
            found = "nothing" if result is None else "a nested or non-numeric result"
            raise ShapeError(
                f"{self.name} returns {found}. Return one flat list or array of numbers: write u[0], not u, "
                "for a single input, and join arrays with np.concatenate."
            )
        return ca.vertcat(*map(expression, entries))

    def _explain(self, error: Exception) -> TraceError:
        """Name the reader's own line, and what to write on it."""
        frames = traceback.extract_tb(error.__traceback__)
        home = getattr(getattr(self._function, "__code__", None), "co_filename", None)
        lines = [frame.line for frame in frames if frame.filename == home and frame.line]
        place = f" at `{lines[-1]}`" if lines else ""
        cause = error.__cause__ if isinstance(error.__cause__, TraceError) else error
        if isinstance(cause, TraceError):
            advice = str(cause)
        elif any("linalg" in frame.filename for frame in frames):
            advice = "np.linalg needs plain numbers. Write solve(M, b), from lib.dynamics, for M⁻¹b."
        elif isinstance(error, IndexError) or "values to unpack" in str(error):
            advice = (
                f"{error}. x has nx={self._nx} entries and u has nu={self._nu}; check those sizes, and that "
                "the arguments are in the order (x, u, t)."
            )
        else:
            advice = (
                f"{type(error).__name__}: {error}. Write it as f(x, u, t, name=value, ...) using arithmetic, "
                "NumPy's elementwise functions, and solve, where and clip from lib.dynamics."
            )
        return TraceError(f"Cannot differentiate {self.name}{place}. {advice}")

    def _compile(self, kind: str) -> Callable[[Array], Array]:
        if kind == "value":
            flat = self._value
        elif kind == "jacobian":
            flat = ca.vec(ca.jacobian(self._value, self._point).T)
        else:
            z = self._point[: self._nx + self._nu]
            flat = ca.vertcat(*(ca.vec(ca.hessian(self._value[i], z)[0]) for i in range(self.size)))
        # Evaluating through fixed buffers avoids CasADi's conversions, which cost more than the arithmetic.
        buffer, run = ca.Function(kind, [self._point], [ca.densify(flat)], {"cse": True}).buffer()
        argument, result = np.zeros(self._point.numel()), np.zeros(flat.numel())
        lock = threading.Lock()  # JupyterLab runs widget callbacks beside cells, in another thread.
        buffer.set_arg(0, argument.data)
        buffer.set_res(0, result.data)

        def evaluate(point: Array, _keep_alive: Any = buffer) -> Array:
            with lock:
                argument[:] = point
                run()
                return result.copy()

        return evaluate

    def _compare_with_plain(self, params: list[float]) -> None:
        """Catch what recording cannot see: random numbers, counters, tests on an argument's type."""
        rng = np.random.default_rng(0)
        for low in (0.1, 0.1, -1.0, -1.0):
            point = np.concatenate([rng.uniform(low, 1, self._nx + self._nu), params, rng.uniform(0, 1, 1)])
            try:
                with np.errstate(all="ignore"):
                    plain = np.asarray(self._call(point.copy()), dtype=float).ravel()
            except (ArithmeticError, ValueError):
                continue  # The probe fell outside the function's domain.
            traced = self.evaluate("value", point)
            if np.isfinite(plain).all() and not (
                plain.shape == traced.shape
                and np.allclose(traced, plain, rtol=1e-6, atol=1e-9 * np.abs(plain).max())
            ):
                raise TraceError(
                    f"Cannot differentiate {self.name}: two calls with the same arguments gave {plain} and "
                    f"{traced}. Make it depend on x, u, t and its parameters alone; pass random numbers in "
                    "through u."
                )
