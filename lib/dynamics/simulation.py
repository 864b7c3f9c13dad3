"""The motion of a model under a prescribed input."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import OdeSolution

from lib.dynamics.arrays import Array, vector
from lib.dynamics.integration import integrate
from lib.dynamics.model import Differentiable, Model, Output

Input = ArrayLike | Callable[[float], ArrayLike] | None
"""An input history: a function of time, a constant, or None for zero."""


def input_history(u: Input, nu: int, name: str = "The input u") -> Callable[[float], Array]:
    """Any `Input` as a function from a time to a checked array of shape (nu,)."""
    if callable(u):
        return lambda t: vector(u(t), nu, f"{name} at t={t:g}")
    constant = np.zeros(nu) if u is None else vector(u, nu, name).copy()
    return lambda t: constant.copy()


@dataclass(frozen=True)
class Trajectory:
    """One solution of a model on `span`, readable at any time in it."""

    model: Model
    span: tuple[float, float]
    breakpoints: tuple[float, ...]
    tolerance: float
    _state: OdeSolution
    _input: Callable[[float], Array]

    def x(self, t: ArrayLike) -> Array:
        """The state: shape (nx,) at one time, (k, nx) at k times."""
        return self._state(self._within_span(t)).T

    def u(self, t: ArrayLike) -> Array:
        """The input: shape (nu,) at one time, (k, nu) at k times."""
        times = self._within_span(t)
        return self._input(float(times)) if times.ndim == 0 else np.array([self._input(s) for s in times])

    @property
    def final(self) -> Array:
        """The state at the end of the span, shape (nx,)."""
        return self.x(self.span[1])

    @property
    def steps(self) -> Array:
        """The times at which the integrator's steps begin and end."""
        return np.array(self._state.ts)

    def jacobians(self, t: float) -> tuple[Array, Array]:
        """A(t), shape (nx, nx), and B(t), shape (nx, nu), along this motion."""
        return self.model.jacobians(*self.arguments(self.model, t))

    def output(self, output: Output, t: ArrayLike) -> Array:
        """g(x, u, t) with this model's parameters: shape (size,) at one time, (k, size) at k times."""
        g, times = self.model.bind(output), self._within_span(t)
        return np.array([g(*self.arguments(g, s)) for s in times.ravel()]).reshape(*times.shape, g.size)

    def arguments(self, function: Differentiable, t: float) -> tuple[Array, Array | None, float]:
        """The (x, u, t) with which to call `function`, or one of its derivatives, on this motion."""
        return self.x(t), self.u(t) if function.nu else None, t

    def _within_span(self, t: ArrayLike) -> Array:
        times = np.asarray(t, dtype=float)
        start, end = self.span
        slack = 1e-9 * (end - start)
        if not (start - slack <= times.min() and times.max() <= end + slack):
            raise ValueError(f"This trajectory runs from t={start:g} to {end:g}; it has no value at t={t!s}.")
        return times


def simulate(
    model: Model,
    x0: ArrayLike,
    u: Input,
    span: float | tuple[float, float],
    *,
    breakpoints: Iterable[float] = (),
    tolerance: float = 1e-10,
) -> Trajectory:
    """Integrate ẋ = f(x, u(t), t) from `x0` over `span`, which is (start, end) or just an end time.

    List every time at which `u` or the model jumps in `breakpoints`: an adaptive step can pass over a short
    pulse without ever sampling it.
    """
    if not isinstance(model, Model):
        raise TypeError("simulate needs a Model. Wrap your function first: Model(f, nx=..., nu=...).")
    start, end = map(float, vector((0.0, span) if np.ndim(span) == 0 else span, 2, "The time span"))
    if end <= start:
        raise ValueError(f"The time span runs from {start:g} to {end:g}; it must end after it starts.")
    history, jumps = input_history(u, model.nu), tuple(breakpoints)
    initial = vector(x0, model.nx, "The initial state x0")
    solution = integrate(lambda t, x: model(x, history(t), t), initial, (start, end), jumps, tolerance)
    return Trajectory(model, (start, end), jumps, tolerance, solution, history)
