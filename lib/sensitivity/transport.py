"""Carry a change from one time to another."""

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array, Output, Trajectory
from lib.sensitivity.endpoint import At, end_jacobian, end_time
from lib.sensitivity.history import History, solve_along, span_of, within


def transition(reference: Trajectory, t: ArrayLike, s: float) -> Array:
    """Φ(t, s) = ∂x(t)/∂x(s), for t before or after s: shape (nx, nx), or (k, nx, nx) at k times t."""
    span = span_of(reference)
    times, s = within(span, t), float(within(span, s))

    def rate(t: float, Phi: Array) -> Array:
        return reference.jacobians(t)[0] @ Phi

    earlier, later = (
        solve_along(reference, rate, np.eye(reference.model.nx), (s, end))
        for end in (times.min(initial=s), times.max(initial=s))
    )
    return History(span, lambda t: earlier(t) if t < s else later(t))(times)


def input_kernel(reference: Trajectory, output: Output | None = None, *, at: At = None) -> History:
    """K(T, t) = y_x Φ(T, t) B(t) as a function of t ≤ T, shape (size, nu); of the state if `output` is None.

    It is a density, in output units per input unit per second: dy/dε = ∫ K(T, t) v(t) dt. T is given by `at`,
    and at an `Event` the kernel includes the shift of its time.
    """
    T, start = end_time(reference, at), reference.span[0]
    y_x = end_jacobian(reference, output, at)[:, : reference.model.nx]
    # ∂Φ(T, t)/∂t = −Φ(T, t) A(t) gives every t in one pass. Φ(T, 0) Φ(t, 0)⁻¹ would lose the fast modes.
    rows = solve_along(reference, lambda t, rows: -rows @ reference.jacobians(t)[0], y_x, (T, start))
    return History((start, T), lambda t: rows(t) @ reference.jacobians(t)[1])
