"""Record a NumPy function once, then evaluate it and its exact derivatives quickly."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import casadi as ca
import numpy as np

from lib.dynamics.arrays import Array
from lib.dynamics.compiled import Compiled
from lib.dynamics.errors import ShapeError, StaleModelError, TraceError
from lib.dynamics.surfaces import surfaces_of
from lib.dynamics.symbols import Symbol, expression, symbols
from lib.dynamics.trace_advice import FLAT_LIST, explain
from lib.dynamics.watch import Watch, fingerprints


class Trace:
    """The expression graph of `function(x, u, t, **params)`, shared by every setting of the parameters.

    All arguments travel in one vector, `point` = (x, u, parameters, t).
    """

    def __init__(self, function: Callable[..., Any], nx: int, nu: int, params: Mapping[str, float]) -> None:
        self.name = getattr(function, "__name__", "the function")
        self._function, self._nx, self._nu, self._names = function, nx, nu, tuple(params)
        self._point = ca.SX.sym("point", nx + nu + len(params) + 1)
        outside = fingerprints(function)
        self._value = self._record()
        self.size: int = self._value.numel()
        self._compiled: dict[str, Compiled] = {}
        self._compare_with_plain(list(params.values()))
        self._watch = Watch(function, outside)

    def require_current(self) -> None:
        """Refuse to go on if the function, recorded now, would be another one."""
        if not (names := self._watch.changed()):
            return
        try:
            old, new = (
                ca.Function("f", [self._point], [y]).serialize() for y in (self._value, self._record())
            )
        except (TraceError, ShapeError):
            old, new = "recorded", "broken"
        if old != new:
            raise StaleModelError(
                f"{self.name} reads {' and '.join(map(repr, names))}, which changed after the function was "
                "recorded. For the new value, build the model again. To vary a number, make it a parameter, as "
                "in f(x, u, t, mass=1.0), and use with_params. If the name was reused by accident, restore it."
            )
        self._watch.settle()

    @property
    def surface_counts(self) -> tuple[int, int]:
        """On how many surfaces the function changes branch, and on how many of the first it may jump."""
        return self._surfaces[0].numel(), self._surfaces[1]

    @cached_property
    def _surfaces(self) -> tuple[Any, int]:
        return surfaces_of(self._value, self._point)

    def evaluate(self, kind: str, point: Array) -> Array:
        """The "value" (size,), its "jacobian" or "hessian" in (x, u), or its derivative in "params" or "time".

        The "surfaces" are zero where the function changes branch, and the "normals" are their Jacobian in the
        whole point. Every result is flat, row by row.
        """
        return self.compiled(kind)(point)

    def compiled(self, kind: str) -> Compiled:
        """The function behind `evaluate`, made when it is first needed."""
        if kind not in self._compiled:
            self._compiled[kind] = self._compile(kind)
        return self._compiled[kind]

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
        except (ShapeError, StaleModelError):
            raise
        except Exception as error:
            raise explain(error, self.name, self._nx, self._nu) from error
        entries = np.atleast_1d(np.asarray(result, dtype=object))
        if entries.ndim != 1 or not all(isinstance(e, Symbol | int | float | np.number) for e in entries):
            found = "nothing" if result is None else "a nested or non-numeric result"
            raise ShapeError(f"{self.name} returns {found}. {FLAT_LIST}")
        return ca.vertcat(*map(expression, entries))

    def _compile(self, kind: str) -> Compiled:
        n = self._nx + self._nu
        z = self._point[:n]
        if kind == "value":
            flat = self._value
        elif kind == "surfaces":
            flat = self._surfaces[0]
        elif kind == "normals":
            flat = ca.vec(ca.jacobian(self._surfaces[0], self._point).T)
        elif kind == "hessian":
            flat = ca.vertcat(*(ca.vec(ca.hessian(self._value[i], z)[0]) for i in range(self.size)))
        else:
            variables = {"jacobian": z, "params": self._point[n:-1], "time": self._point[-1]}[kind]
            flat = ca.vec(ca.jacobian(self._value, variables).T)
        return Compiled(self._point, flat, self._nx, self._nu)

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
