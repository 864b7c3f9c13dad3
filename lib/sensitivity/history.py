"""Arrays that depend on time, and the linear equations along a reference that produce them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array, BlowUpError, Trajectory
from lib.dynamics.integration import Resets, integrate
from lib.dynamics.rates import Rate


@dataclass(frozen=True)
class History:
    """An array at every time in `span`. Call it with one time, or with k times for a leading axis."""

    span: tuple[float, float]
    _at: Callable[[float], Array] = field(repr=False)

    def __call__(self, t: ArrayLike) -> Array:
        """The value at one time, or a stack of them at k times."""
        times = within(self.span, t)
        return self._at(float(times)) if times.ndim == 0 else np.array([self._at(s) for s in times.tolist()])

    @property
    def final(self) -> Array:
        """The value at the end of the span."""
        return self._at(self.span[1])


def within(span: tuple[float, float], t: ArrayLike) -> Array:
    """One time or a flat list of times, checked to lie in `span` up to rounding."""
    times, (start, end) = np.asarray(t, dtype=float), span
    if times.ndim == 0 and start <= float(times) <= end:
        return times[()]
    if times.ndim > 1 or not (np.abs(times - (start + end) / 2) <= (0.5 + 1e-9) * (end - start)).all():
        raise ValueError(f"There is no value at t={t!s}. Give a time, or a list, from {start:g} to {end:g}.")
    return np.minimum(np.maximum(times, start), end)


def span_of(reference: Trajectory) -> tuple[float, float]:
    """The reference's span, once it is known to be a reference."""
    if not isinstance(reference, Trajectory):
        raise TypeError("The reference is a motion: pass the result of simulate(model, x0, u, span).")
    reference.require_unchanged()
    return reference.span


def solve_along(
    reference: Trajectory,
    rate: Rate,
    y0: Array,
    span: tuple[float, float],
    breakpoints: Iterable[float] = (),
    resets: Resets | None = None,
) -> Callable[[float], Array]:
    """Solve ẏ = rate(t, y) for an array y of any shape, with the reference's tolerance and jumps."""
    if span[0] == span[1]:
        return lambda t: y0.copy()

    def flat(reset: Callable[[Array], Array]) -> Callable[[Array], Array]:
        return lambda y: reset(y.reshape(y0.shape)).ravel()

    steps = reference.steps
    try:
        solution = integrate(
            lambda t, y: rate(t, y.reshape(y0.shape)).ravel(),
            y0.ravel(),
            span,
            (*reference.breakpoints, *breakpoints),
            reference.tolerance,
            {t: flat(reset) for t, reset in (resets or {}).items()},
            samples=(steps[:-1] + steps[1:]) / 2,  # What the reference resolved, such as a brief contact.
        )
    except BlowUpError as error:
        raise BlowUpError(
            f"The motion is bounded, but near t={error.time:.6g} a derivative or an integrand along it is not. "
            "Look for an infinite slope, as of a square root at zero, and smooth it; or shorten an unstable motion.",
            error.time,
        ) from None
    return lambda t: solution(t).reshape(y0.shape)
