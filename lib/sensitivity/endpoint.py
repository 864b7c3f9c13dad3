"""Where a question about a motion is asked: at a fixed time, or at an event whose time moves too."""

import numpy as np

from lib.dynamics import Array, Differentiable, Event, Model, Output, Trajectory
from lib.dynamics.arrays import vector
from lib.sensitivity.history import span_of, within

At = float | Event | None
"""A fixed time, an event of the reference, or None for the end of its span."""


def end_time(reference: Trajectory, at: At) -> float:
    """The time on the reference that `at` stands for."""
    span = span_of(reference)
    if not isinstance(at, Event):
        return span[1] if at is None else float(within(span, vector(at, 1, "The time `at`")[0]))
    if at.trajectory is not reference:
        raise ValueError("The event was found on another motion. Call first_event on this one.")
    return at.time


def param_columns(model: Model, g: Differentiable, jacobian: Array) -> Array:
    """A Jacobian in g's parameters, rearranged for the model's: shape (size, len(model.params))."""
    same = np.array([[a == b for b in model.params] for a in g.params], dtype=float)
    return jacobian @ same.reshape(len(g.params), len(model.params))


def partials(reference: Trajectory, g: Differentiable, t: float) -> tuple[Array, Array]:
    """[g_x, g_p], shape (size, nx + len(params)), and the rate ġ = g_x f + g_t, shape (size,)."""
    model, at = reference.model, reference.arguments(g, t)
    g_x, g_u = g.jacobians(*at)
    if g_u.any():
        raise ValueError(
            "A terminal cost, a reset or an output differentiated at one instant cannot depend on u, "
            "which may jump there. Write it in x and t alone."
        )
    rate = g_x @ model(*reference.arguments(model, t)) + g.time_derivative(*at)
    return np.hstack([g_x, param_columns(model, g, g.param_jacobian(*at))]), rate


def time_gradient(reference: Trajectory, at: At) -> Array:
    """The derivative of the end time in (x, parameters): −[c_x, c_p] / ċ at an event, else zero."""
    t, model = end_time(reference, at), reference.model
    if isinstance(at, Event):
        return -partials(reference, at.condition, t)[0][0] / at.rate
    return np.zeros(model.nx + len(model.params))


def end_jacobian(reference: Trajectory, output: Output | None, at: At) -> Array:
    """The derivative of an output (None: the state) in (x, parameters), with the end time's shift."""
    t, model = end_time(reference, at), reference.model
    if output is None:
        jacobian, rate = np.eye(model.nx, model.nx + len(model.params)), model(*reference.arguments(model, t))
    else:
        jacobian, rate = partials(reference, reference.bind(output), t)
    return jacobian + np.outer(rate, time_gradient(reference, at))
