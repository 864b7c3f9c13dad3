"""Derivatives of what happens at an event: its time, an output there, and the state beyond it."""

import numpy as np

from lib.dynamics import Array, Event, Model, Output, ShapeError
from lib.dynamics.switches import SAME_TIME
from lib.sensitivity.endpoint import At, end_jacobian, end_time, partials, time_gradient
from lib.sensitivity.variations import Variation


def event_time_derivative(variation: Variation, event: Event) -> float:
    """dT/dε = −(c_x η + c_p·params) / ċ. Positive means that the event comes later."""
    change = _change(variation, _checked(event))
    return float(time_gradient(variation.reference, event) @ change)


def output_derivative(variation: Variation, output: Output | None = None, *, at: At = None) -> Array:
    """dy/dε for y = output(x, t), shape (size,); for the state itself if `output` is None.

    At a fixed time it is y_x η + y_p·params. At an `Event` it gains ẏ dT/dε.
    """
    change = _change(variation, at)
    return end_jacobian(variation.reference, output, at) @ change


def saltation(event: Event, reset: Output | None = None, *, after: Model | None = None) -> Array:
    """The matrix, shape (nx, nx), that turns η just before an event into η just after, both at fixed time.

    It is R_x + (f⁺ − R_x f⁻ − R_t) c_x / ċ, where x⁺ = reset(x, u, t), unchanged by default, and f⁺ is the
    rate of the model `after`, the same model by default, under the same input. Parameters are held fixed.
    """
    reference, t = _checked(event).trajectory, event.time
    model = reference.model
    R, after = reference.bind(reset or (lambda x, u, t: x)), after or model
    if R.size != after.nx:
        raise ShapeError(f"The reset returns {R.size} numbers; return the whole new state, of {after.nx}.")
    jacobian, rate = partials(reference, R, t)
    landed, u = R(*reference.arguments(R, t)), reference.u(t) if after.nu else None
    onward = after(landed, u, t)
    if after._trace.surface_counts[1]:
        # The state lands on the model's own switch. f⁺ is the rate on the side that the motion goes on to.
        moment = SAME_TIME * (reference.span[1] - reference.span[0])
        onward = after(landed + moment * onward, u, t + moment)
    return (jacobian + np.outer(rate - onward, time_gradient(reference, event)))[:, : model.nx]


def _change(variation: Variation, at: At) -> Array:
    if not isinstance(variation, Variation):
        raise TypeError("Pass a result of first_variation or parameter_sensitivity first.")
    return np.concatenate([variation(end_time(variation.reference, at)), variation.params])


def _checked(event: Event) -> Event:
    if not isinstance(event, Event):
        raise TypeError("The event is the result of first_event(reference, condition).")
    return event
