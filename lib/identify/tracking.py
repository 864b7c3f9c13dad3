"""The Oracle's closed loop: computed-torque control on the datasheet, an imperfect actuator, and the mechanism."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np

from lib.dynamics import Array, IntegrationError, clip
from lib.dynamics.rollout import Rollout, runge_kutta
from lib.identify.terms import SLIP
from lib.systems import Mechanism

STEP = 0.0025  # s
BANDWIDTH, DAMPING = 12.0, 0.8  # of the tracking error, in rad/s and as a ratio
LONGEST_DELAY = 0.05  # s; a little more and the loop is unstable
_MEMORY = round(LONGEST_DELAY / STEP) + 1  # past commands


class Hidden(NamedTuple):
    """How the machine differs from what its controller assumes, in the units of the Oracle's arguments."""

    values: Any  # of the mechanism's parameters in order, with the payload
    coulomb: float = 0.0
    delay: float = 0.0
    lag: float = 0.0
    saturation: float = np.inf
    surface: float = 0.0
    stiffness: float = 0.0
    damping: float = 0.0


class _Given(NamedTuple):
    """What each step is told: the reference, and the machine in the form that a step uses."""

    reference: Any  # (3, n): angle, velocity and acceleration
    weights: Any  # (_MEMORY,): the share of each past command in the one that arrives
    decay: Any  # the share of the actuator's torque that outlasts a step
    ramp: Any  # the share of a steady change in its input that it has yet to follow
    hidden: Any  # a Hidden, flattened


class _State(NamedTuple):
    """The machine after a step, and what acted on it at the start of that step."""

    angle: Any
    velocity: Any
    acceleration: Any
    contact_force: Any  # (1,)
    commands: Any  # (_MEMORY, n), the newest first
    arrived: Any  # the command, once delayed and limited
    delivered: Any


def track(mechanism: Mechanism, hidden: Hidden, reference: Array) -> dict[str, Array]:
    """The true signals, a row for each STEP, as the machine follows `reference` (3, k, n) from its start."""
    _check_step(mechanism, hidden, reference[0, ::20], pressed=False)
    q, v, a = reference[:, 0]
    command = mechanism.torque(q, v, a, mechanism.datasheet)
    held = np.clip(command, -hidden.saturation, hidden.saturation)
    start = _State(q, v, a, np.zeros(1), np.tile(command, (_MEMORY, 1)), held, held)

    # A delay between two steps interpolates the stored commands. The lag is exact for a ramp input.
    weights = np.maximum(1 - np.abs(np.arange(_MEMORY) - hidden.delay / STEP), 0)
    decay = np.exp(-STEP / hidden.lag) if hidden.lag else 0.0
    ramp = hidden.lag / STEP * (1 - decay)
    given = _Given(reference[:, 0], weights, decay, ramp, _flatten(hidden))
    inputs = np.tile(_flatten(given), (reference.shape[1], 1))
    _unflatten(inputs, like=given).reference[:] = reference.swapaxes(0, 1)  # The one field that changes.

    states = _unflatten(_closed_loop(mechanism)(_flatten(start), inputs), like=start)
    if not (np.abs(states.velocity) < 200).all():
        raise IntegrationError(
            "The tracking loop ran away. Shorten the delay or the lag, slow the motion, or keep the "
            "inertia nearer the datasheet value that the controller assumes."
        )
    if hidden.damping:
        _check_step(mechanism, hidden, states.angle[::4], pressed=True)
    return {
        "angle": states.angle[:-1],
        "velocity": states.velocity[:-1],
        "acceleration": states.acceleration[1:],
        "commanded": states.commands[1:, 0],
        "delivered": states.delivered[1:],
        "contact_force": states.contact_force[1:],
    }


def _step(mechanism: Mechanism, hidden: Hidden, given: _Given, old: _State) -> _State:
    q, v, a = given.reference
    demand = a + BANDWIDTH**2 * (q - old.angle) + 2 * DAMPING * BANDWIDTH * (v - old.velocity)
    command = mechanism.torque(old.angle, old.velocity, demand, mechanism.datasheet)
    commands = np.vstack([command, old.commands[:-1]])
    arrived = clip(given.weights @ commands, -hidden.saturation, hidden.saturation)
    delivered = (
        given.decay * old.delivered + (1 - given.ramp) * arrived + (given.ramp - given.decay) * old.arrived
    )

    def respond(half_steps: int, q: Any, v: Any) -> tuple[Any, Any]:
        """The acceleration and the contact force."""
        reach, gradient = _reach(mechanism, q)
        push = clip(1 + hidden.damping * (gradient @ v), 0, np.inf)  # A surface cannot pull.
        force = hidden.stiffness * clip(reach - hidden.surface, 0, np.inf) * push
        # Holding the torque through the step would add a delay of half a step; extend its slope instead.
        extended = delivered + half_steps / 2 * (delivered - old.delivered)
        drive = clip(extended, -hidden.saturation, hidden.saturation)
        net = drive - hidden.coulomb * np.tanh(v / SLIP) - force * gradient
        return mechanism.acceleration(q, v, net, _values(mechanism, hidden)), force

    def rate(half_steps: int, motion: Any) -> Any:
        q, v = motion
        return np.array([v, respond(half_steps, q, v)[0]])

    acceleration, force = respond(0, old.angle, old.velocity)
    angle, velocity = runge_kutta(rate, np.array([old.angle, old.velocity]), STEP)
    return _State(angle, velocity, acceleration, [force], commands, arrived, delivered)


@lru_cache(maxsize=16)
def _closed_loop(mechanism: Mechanism) -> Rollout:
    """`_step`, recorded. The hidden values are its inputs, so every Oracle of one mechanism shares it."""
    each = np.zeros(len(mechanism.joints))
    state = _State(each, each, each, np.zeros(1), np.tile(each, (_MEMORY, 1)), each, each)
    hidden = Hidden(np.zeros(len(mechanism.parameters)))
    given = _Given(np.tile(each, (3, 1)), np.zeros(_MEMORY), 0.0, 0.0, _flatten(hidden))

    def step(x: Any, u: Any) -> Any:
        told = _unflatten(u, like=given)
        following = _step(mechanism, _unflatten(told.hidden, like=hidden), told, _unflatten(x, like=state))
        return _flatten(following)

    return Rollout(step, len(_flatten(state)), len(_flatten(given)))


def _check_step(mechanism: Mechanism, hidden: Hidden, q: Array, pressed: bool) -> None:
    """Refuse a machine too stiff for the fixed step at the postures q (k, n): its curves would only look right."""
    values, still, units = _values(mechanism, hidden), np.zeros(q.shape), np.eye(q.shape[1])
    M = mechanism.mass_matrix(q, values)
    if np.linalg.eigvalsh(M).min() <= 0:
        raise ValueError("The inertia matrix is not positive definite. Raise an inertia or cut coupling.")

    def slope(dq: float, dv: float) -> Array:
        """Of the torque at rest, (k, n, n), in the angles or the velocities."""
        moved = [mechanism.torque(q + dq * unit, still + dv * unit, still, values) for unit in units]
        return (np.stack(moved, axis=-1) - mechanism.torque(q, still, still, values)[..., None]) / (dq + dv)

    reach, gradient = _reach(mechanism, q)
    contact = hidden.stiffness * gradient[:, :, None] * gradient[:, None, :]
    springs, dampers = slope(1e-6, 0) + contact, slope(0, 1e-6) + hidden.coulomb / SLIP * units
    if pressed:  # The surface's damping grows with the depth, which only the true motion tells.
        dampers += hidden.damping * np.maximum(reach - hidden.surface, 0)[:, None, None] * contact
    decay, squared_frequency = (
        np.abs(np.linalg.eigvals(np.linalg.solve(M, A))).max() for A in (dampers, springs)
    )
    if STEP * decay > 2 or STEP**2 * squared_frequency > 1:
        raise ValueError(
            f"This is too stiff for a step of {STEP} s. Lower the friction, the stiffness or the damping."
        )


def _reach(mechanism: Mechanism, q: Array) -> tuple[Any, Array]:
    return mechanism.tip.reach(q) if mechanism.tip else (0 * q.T[0], 0 * q)


def _values(mechanism: Mechanism, hidden: Hidden) -> Mapping[str, float]:
    return dict(zip(mechanism.datasheet, hidden.values, strict=True))


# A Rollout takes flat vectors, so the named records are flattened on the way in and named again on the way out.

Named = TypeVar("Named", Hidden, _Given, _State)


def _flatten(record: tuple[Any, ...]) -> Any:
    return np.concatenate([np.ravel(field) for field in record])


def _unflatten(flat: Any, like: Named) -> Named:
    """Views of `flat`, in the shapes of the fields of `like`. Rows of flat vectors give rows of each field."""
    pieces = np.split(flat, np.cumsum([np.size(field) for field in like[:-1]]), axis=-1)
    shapes = [flat.shape[:-1] + np.shape(field) for field in like]
    fields: list[Any] = [piece.reshape(shape)[()] for piece, shape in zip(pieces, shapes, strict=True)]
    return type(like)(*fields)
