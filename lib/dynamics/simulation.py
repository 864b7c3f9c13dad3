"""The motion of a model under a prescribed input."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics.arrays import Array, vector
from lib.dynamics.inputs import Input, Signal
from lib.dynamics.integration import integrate
from lib.dynamics.model import Differentiable, Model, Output
from lib.dynamics.solution import Solution


@dataclass(frozen=True)
class Trajectory:
    """One solution of a model on `span`, readable at any time in it. Nothing that is changed later alters it.

    `breakpoints` holds the jumps and corners in time, both those that were declared and those that were found.
    """

    model: Model
    span: tuple[float, float]
    breakpoints: tuple[float, ...]
    tolerance: float
    _state: Solution = field(repr=False)
    _input: Signal = field(repr=False)

    def x(self, t: ArrayLike) -> Array:
        """The state: shape (nx,) at one time, (k, nx) at k times."""
        return self._state(self._within_span(t))

    def u(self, t: ArrayLike) -> Array:
        """The input: shape (nu,) at one time, (k, nu) at k times."""
        times = self._within_span(t)
        self._input.require_unchanged()
        return self._input(float(times)) if times.ndim == 0 else np.array([self._input(s) for s in times])

    @property
    def final(self) -> Array:
        """The state at the end of the span, shape (nx,)."""
        return self.x(self.span[1])

    @property
    def steps(self) -> Array:
        """The times at which the integrator's steps begin and end."""
        return self._state.steps.copy()

    def jacobians(self, t: float) -> tuple[Array, Array]:
        """A(t), shape (nx, nx), and B(t), shape (nx, nu), along this motion."""
        return self.model.jacobians(self.x(t), self.u(t), t)

    def output(self, output: Output, t: ArrayLike) -> Array:
        """g(x, u, t) with this model's parameters: shape (size,) at one time, (k, size) at k times."""
        g, times = self.bind(output), self._within_span(t)
        return self._read(g, times.ravel()).reshape(*times.shape, g.size)

    def bind(self, output: Output) -> Differentiable:
        """`output`, ready to be read along this motion: with the model's parameters, and fixed as it is now."""
        self.require_unchanged()
        return self.model.bind(output).pinned()

    def require_unchanged(self) -> None:
        """Raise an error if the input's function depends on something that has changed and could not be copied."""
        self._input.require_unchanged()

    def arguments(self, function: Differentiable, t: float) -> tuple[Array, Array | None, float]:
        """The (x, u, t) with which to call `function`, or one of its derivatives, on this motion."""
        return self._state(t), self._input(t) if function.nu else None, t

    def _read(self, g: Differentiable, times: Array) -> Array:
        """A bound function's values at k times in the span, shape (k, size)."""
        inputs = self._input.at_times(times) if g.nu else np.empty((len(times), 0))
        values = g._values(self._state(times), inputs, times)
        if np.isfinite(values).all():
            return values
        return np.array([g(*self.arguments(g, t)) for t in times.tolist()])  # This names the fault.

    def _within_span(self, t: ArrayLike) -> Array:
        times = np.asarray(t, dtype=float)
        start, end = self.span
        if times.ndim == 0 and start <= float(times) <= end:
            return times[()]
        slack = 1e-9 * (end - start)
        if not (start - slack <= times.min() and times.max() <= end + slack):
            raise ValueError(f"This trajectory runs from t={start:g} to {end:g}; it has no value at t={t!s}.")
        return np.clip(times, start, end)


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

    `tolerance` is relative, in each state separately, so the units do not matter. Jumps and corners in time are
    found. Only a pulse narrower than 0.2 % of the span needs its ends listed in `breakpoints`.
    """
    if not isinstance(model, Model):
        raise TypeError("simulate needs a Model. Wrap your function first: Model(f, nx=..., nu=...).")
    start, end = map(float, vector((0.0, span) if np.ndim(span) == 0 else span, 2, "The time span"))
    if end <= start:
        raise ValueError(f"The time span runs from {start:g} to {end:g}; it must end after it starts.")
    model, history = model.pinned(), Signal(u, model.nu)
    initial = vector(x0, model.nx, "The initial state x0")
    history.require_repeatable((start, end))

    def rate(t: float, x: Array) -> Array:
        return model._evaluate("value", x, history(t), t)

    def rates(times: Array, states: Array) -> Array:
        return model._values(states, history.at_times(times), times)

    solution = integrate(rate, initial, (start, end), breakpoints, tolerance, rates=rates)
    return Trajectory(model, (start, end), solution.jumps, tolerance, solution, history.kept(solution.steps))
