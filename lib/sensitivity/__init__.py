"""How a motion, and what is read off it, responds to a change of input, initial state or parameter.

first_variation        η(t), the derivative of the motion in one direction; a `Variation`
parameter_sensitivity  ∂x(t)/∂p for one parameter
perturb                the nonlinear motion a finite distance along a direction
second_variation       the mixed or self second variation
interaction            four nonlinear motions, their residual r and its scaled size χ; an `Interaction`
transition             Φ(t, s)
input_kernel           K(T, t) = Φ(T, t) B(t) for every t, of the state or of an output
covariance             P(t) from an uncertain start, correlated coefficients and white noise
accumulate             the running integral of an output: an impulse, a work
cost                   a terminal plus a running cost
adjoint                λ(t) and the cost's gradient in input, initial state and parameters; an `Adjoint`
output_derivative      the derivative of an output, at a fixed time or at an event
event_time_derivative  the derivative of an event's time
saltation              the matrix that carries a variation across an event and its reset
History                an array that depends on time, as most of these return

Events (`first_event`), policies (`closed_loop`) and the named errors are in `lib.dynamics`.
"""

from lib.sensitivity.costs import Adjoint, accumulate, adjoint, cost
from lib.sensitivity.events import event_time_derivative, output_derivative, saltation
from lib.sensitivity.history import History
from lib.sensitivity.second_order import Interaction, interaction, second_variation
from lib.sensitivity.transport import input_kernel, transition
from lib.sensitivity.uncertainty import covariance
from lib.sensitivity.variations import Variation, first_variation, parameter_sensitivity, perturb

__all__ = [
    "Adjoint",
    "History",
    "Interaction",
    "Variation",
    "accumulate",
    "adjoint",
    "cost",
    "covariance",
    "event_time_derivative",
    "first_variation",
    "input_kernel",
    "interaction",
    "output_derivative",
    "parameter_sensitivity",
    "perturb",
    "saltation",
    "second_variation",
    "transition",
]
