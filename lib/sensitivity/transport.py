"""Carry a change from one time to another."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array, Output, Trajectory
from lib.sensitivity.endpoint import At, end_jacobian, end_time
from lib.sensitivity.history import History, solve_along, span_of, within
from lib.sensitivity.switching import Jump, jumps


def transition(reference: Trajectory, t: ArrayLike, s: float) -> Array:
    """Φ(t, s) = ∂x(t)/∂x(s), for t before or after s: shape (nx, nx), or (k, nx, nx) at k times t."""
    span = span_of(reference)
    times, s = within(span, t), float(within(span, s))

    def rate(t: float, Phi: Array) -> Array:
        return reference.model.jacobians(*reference.arguments(reference.model, t))[0] @ Phi

    start, crossed = np.eye(reference.model.nx), jumps(reference, reference.model)
    onward = {jump.time: partial(np.matmul, jump.saltation) for jump in crossed}
    back = {jump.time: partial(np.linalg.solve, jump.saltation) for jump in crossed}
    earlier = solve_along(reference, rate, start, (s, times.min(initial=s)), resets=back)
    later = solve_along(reference, rate, start, (s, times.max(initial=s)), resets=onward)
    return History(span, lambda t: earlier(t) if t < s else later(t))(times)


def input_kernel(reference: Trajectory, output: Output | None = None, *, at: At = None) -> History:
    """K(T, t) = y_x Φ(T, t) B(t) as a function of t ≤ T, shape (size, nu); of the state if `output` is None.

    It is a density, in output units per input unit per second: dy/dε = ∫ K(T, t) v(t) dt. T is given by `at`,
    and at an `Event` the kernel includes the shift of its time.
    """
    T, start, model = end_time(reference, at), reference.span[0], reference.model
    y_x = end_jacobian(reference, output, at)[:, : model.nx]
    crossed = [jump for jump in jumps(reference, model, inputs=True) if jump.time < T]
    for jump in crossed:
        jump.require_density()

    # ∂Φ(T, t)/∂t = −Φ(T, t) A(t) gives every t in one pass. Φ(T, 0) Φ(t, 0)⁻¹ would lose the fast modes.
    def rate(t: float, rows: Array) -> Array:
        return -rows @ model.jacobians(*reference.arguments(model, t))[0]

    def across(jump: Jump, rows: Array) -> Array:
        return rows @ jump.saltation

    resets = {jump.time: partial(across, jump) for jump in crossed}
    rows = solve_along(reference, rate, y_x, (T, start), resets=resets)
    return History((start, T), lambda t: rows(t) @ reference.jacobians(t)[1])
