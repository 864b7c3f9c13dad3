"""The simulated machine that produces the motion: M q̈ + C q̇ + g + τ_f = τ + J_cᵀ f_c, under feedback."""

import zlib
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from lib.dynamics import Array, IntegrationError, clip
from lib.dynamics.rollout import Rollout, runge_kutta
from lib.identify.experiments import Experiment, number
from lib.identify.record import Record, differentiate, per_joint
from lib.identify.signals import Diagnostic, Observed
from lib.identify.terms import SLIP, joint_count, total_torque

STEP, STEPS_PER_SAMPLE = 0.0025, 4  # s; the record is sampled at 100 Hz
BANDWIDTH, DAMPING = 12.0, 0.8  # of the tracking error, in rad/s and as a ratio
LONGEST_DELAY = 0.05  # s; a little more and the loop is unstable
LEAD_IN = 1.0  # s of unrecorded motion, in which the start-up transient dies away
_MEMORY = round(LONGEST_DELAY / STEP) + 1
_MOTION = {"angle": "rad", "velocity": "rad/s", "acceleration": "rad/s²"}


@dataclass(frozen=True)
class Contact:
    """A surface at `position` that pushes back with stiffness · depth · (1 + damping · rate of depth).

    The units are rad, N·m/rad and s/rad for the joint's stop; m, N/m and s/m for the floor below the hip.
    """

    position: float
    stiffness: float
    damping: float = 0.0

    def __post_init__(self) -> None:
        number(self.position, "The contact position")
        number(self.stiffness, "The contact stiffness", 0)
        number(self.damping, "The contact damping", 0)


@dataclass(frozen=True)
class Run:
    """One simulated experiment: the `record` for a Student and, at the same times, what the Oracle knows.

    `diagnostics` has the true angle, velocity, acceleration, commanded, delivered and contact_force.
    `terms` sum to the delivered torque, in N·m; among them "contact" is −J_cᵀ f_c.
    """

    record: Record
    diagnostics: dict[str, Diagnostic]
    terms: dict[str, Diagnostic]


class Oracle:
    """`lib.systems.joint` or `leg` with hidden values. Whatever is left out is off, or as on the datasheet.

    A command is delayed, limited to ±saturation, then lagged. The controller knows only the datasheet, and
    reads the true state: noise, given as a standard deviation, affects the record alone.
    """

    def __init__(
        self,
        system: ModuleType,
        *,
        coulomb: float = 0.0,  # N·m
        payload: float = 0.0,  # kg, at the tip
        delay: float = 0.0,  # s
        lag: float = 0.0,  # s, the time constant of a first-order lag
        saturation: float | None = None,  # N·m
        contact: Contact | None = None,
        encoder_noise: float = 0.0,  # rad
        encoder_step: float = 0.0,  # rad per count
        torque_noise: float = 0.0,  # N·m
        seed: int = 0,
        **parameters: float,  # any in system.UNITS
    ) -> None:
        self.system, self._joints = system, joint_count(system)
        if not isinstance(contact, Contact | None):
            raise TypeError("Describe the surface as contact=Contact(position, stiffness).")
        self._params = dict(system.model.with_params(**parameters).params)
        number(self._params["viscous"], "viscous", 0)
        self._coulomb, self._payload = number(coulomb, "coulomb", 0), number(payload, "payload", 0)
        self._delay, self._lag = number(delay, "The delay in s", 0, LONGEST_DELAY), number(lag, "lag", 0)
        self._limit = np.inf if saturation is None else number(saturation, "saturation", 0)
        self._contact = contact or Contact(0.0, 0.0)
        self._encoder_noise = number(encoder_noise, "encoder_noise", 0)
        self._encoder_step = number(encoder_step, "encoder_step", 0)
        self._torque_noise, self._seed = number(torque_noise, "torque_noise", 0), checked_seed(seed)
        added = system.payload(self._payload)
        self._loaded = {name: value + added.get(name, 0.0) for name, value in self._params.items()}

    @property
    def truth(self) -> dict[str, Diagnostic]:
        """The hidden values that a Student has terms for. The link parameters exclude the payload."""
        values = {**self._params, "coulomb": self._coulomb, "payload": self._payload, "delay": self._delay}
        units = {**self.system.UNITS, "coulomb": "N·m", "payload": "kg", "delay": "s"}
        return {name: Diagnostic(name, value, units[name]) for name, value in values.items()}

    def run(self, experiment: Experiment, repeat: int = 0) -> Run:
        """Simulate an experiment. The seed, the experiment and `repeat` together fix the noise."""
        if not isinstance(experiment, Experiment):
            raise TypeError("Wrap the motion in an experiment: Experiment(Sine(0.45, 1.3), duration=6).")
        if len(experiment.motions) != self._joints:
            raise ValueError(
                f"Give one motion for each joint: {self._joints}, not {len(experiment.motions)}."
            )
        # Running past both ends keeps the differentiator's window centred on every recorded sample.
        steps = np.arange(-round(LEAD_IN / STEP), round((experiment.duration + experiment.window) / STEP))
        instants = np.asarray(steps * STEP, dtype=float)
        time, true = instants[::STEPS_PER_SAMPLE], self._simulate(experiment.reference(instants))
        kept = (time >= 0) & (time <= experiment.duration + 1e-9)

        rng = np.random.default_rng([self._seed, checked_seed(repeat), zlib.crc32(repr(experiment).encode())])
        seen = {name: true[name] for name in _MOTION}
        seen["torque"] = true[experiment.torque] + rng.normal(0, self._torque_noise, true["angle"].shape)
        window = experiment.window if self._encoder_noise or self._encoder_step else None
        if window:
            angle = true["angle"] + rng.normal(0, self._encoder_noise, true["angle"].shape)
            if self._encoder_step:
                angle = self._encoder_step * np.round(angle / self._encoder_step)
            velocity, acceleration = (differentiate(time, angle, order, window) for order in (1, 2))
            seen.update(angle=angle, velocity=velocity, acceleration=acceleration)
        if experiment.contact_force:
            seen["contact_force"] = true["contact_force"]

        def signals(kind: Any, rows: dict[str, Array]) -> dict[str, Any]:
            units = {**_MOTION, "contact_force": self.system.CONTACT_UNITS[1]}
            return {name: kind(name, per_joint(x[kept]), units.get(name, "N·m")) for name, x in rows.items()}

        record = Record(
            time[kept], signals(Observed, seen).values(), experiment.torque == "commanded", window
        )
        return Run(record, signals(Diagnostic, true), signals(Diagnostic, self._decompose(true)))

    def _simulate(self, reference: Array) -> dict[str, Array]:
        n, contact = self._joints, self._contact
        self._check_step(reference[0, ::20])
        # A delay between two steps interpolates the stored commands. The lag is exact for a ramp input.
        weights = np.maximum(1 - np.abs(np.arange(_MEMORY) - self._delay / STEP), 0)
        decay = np.exp(-STEP / self._lag) if self._lag else 0.0
        actuator = [self._limit, decay, self._lag / STEP * (1 - decay)]
        surface = [contact.position, contact.stiffness, contact.damping]
        fixed = [*weights, *self._loaded.values(), self._coulomb, *actuator, *surface]
        inputs = np.column_stack([*reference, np.tile(fixed, (reference.shape[1], 1))])
        first = total_torque(self.system, reference[:, 0], self.system.model.params)
        held = np.clip(first, -self._limit, self._limit)
        start = np.concatenate([*reference[:2, 0], np.zeros(n + 1), held, held, np.tile(first, _MEMORY)])
        states = _closed_loop(self.system)(start, inputs)
        if not (np.abs(states[:, n : 2 * n]) < 200).all():
            raise IntegrationError(
                "The tracking loop ran away. Shorten the delay or the lag, slow the motion, or keep the "
                "inertia nearer the datasheet value that the controller assumes."
            )
        q, v = np.split(states[:-1:STEPS_PER_SAMPLE, : 2 * n], 2, axis=1)
        logged = states[1::STEPS_PER_SAMPLE, 2 * n :]  # What each step found at its start.
        a, force, delivered, _, command, _ = np.split(logged, np.cumsum([n, 1, n, n, n]), axis=1)
        names = (*_MOTION, "commanded", "delivered", "contact_force")
        return dict(zip(names, (q, v, a, command, delivered, force), strict=True))

    def _check_step(self, q: Array) -> None:
        """Refuse a machine too stiff for the fixed step, which would give plausible but wrong curves."""
        rest = total_torque(self.system, (q, 0 * q, 0 * q), self._loaded)
        units = np.eye(self._joints)
        M = [total_torque(self.system, (q, 0 * q, 0 * q + a), self._loaded) - rest for a in units]
        lightest = np.linalg.eigvalsh(np.stack(M, axis=-1)).min()
        if lightest <= 0:
            raise ValueError("The inertia matrix is not positive definite. Raise an inertia or cut coupling.")
        friction = (self._loaded["viscous"] + self._coulomb / SLIP) / lightest
        if STEP * friction > 2 or STEP * np.sqrt(self._contact.stiffness / lightest) > 1:
            raise ValueError(
                f"This is too stiff for a step of {STEP} s. Lower the friction or the stiffness."
            )

    def _decompose(self, true: dict[str, Array]) -> dict[str, Array]:
        q, v, a = (true[name] for name in _MOTION)
        return self.system.torques(q, v, a, **self._loaded) | {
            "coulomb": self._coulomb * np.tanh(v / SLIP),
            "contact": true["contact_force"] * self.system.reach(q)[1],
        }


def checked_seed(seed: int) -> int:
    """A seed for NumPy's generator."""
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise ValueError(f"A seed or repeat is a whole number from 0 up, not {seed!r}.")
    return int(seed)


@cache
def _closed_loop(system: ModuleType) -> Rollout:
    """One step of controller, actuator and mechanism. Hidden values are inputs, so every Oracle shares it."""
    n, names = system.model.nu, list(system.model.params)

    def step(state: Any, inputs: Any) -> Any:
        x, _, old_torque, old_arrived, commands = np.split(state, np.cumsum([2 * n, n + 1, n, n]))
        wanted, weights, values, effects = np.split(inputs, np.cumsum([3 * n, _MEMORY, len(names)]))
        coulomb, limit, decay, ramp, position, stiffness, damping = effects

        error = wanted[: 2 * n] - x
        demand = wanted[2 * n :] + BANDWIDTH**2 * error[:n] + 2 * DAMPING * BANDWIDTH * error[n:]
        command = total_torque(system, (x[:n], x[n:], demand), system.model.params)
        commands = np.concatenate([command, commands[:-n]])
        arrived = clip(weights @ commands.reshape(_MEMORY, n), -limit, limit)
        torque = decay * old_torque + (1 - ramp) * arrived + (ramp - decay) * old_arrived

        def respond(half_steps: int, y: Any) -> tuple[Any, Any]:
            reach, gradient = system.reach(y[:n])
            push = clip(1 + damping * (gradient @ y[n:]), 0, np.inf)  # A surface cannot pull.
            force = stiffness * clip(reach - position, 0, np.inf) * push
            # Holding the torque through the step would add a delay of half a step; extend its slope instead.
            drive = clip(torque + half_steps / 2 * (torque - old_torque), -limit, limit)
            net = drive - coulomb * np.tanh(y[n:] / SLIP) - force * gradient
            return system.rates(y, net, 0.0, **dict(zip(names, values, strict=True))), force

        rate, force = respond(0, x)
        following = runge_kutta(lambda i, y: respond(i, y)[0], x, STEP)
        return np.concatenate([following, rate[n:], [force], torque, arrived, commands])

    return Rollout(step, (5 + _MEMORY) * n + 1, 3 * n + _MEMORY + len(names) + 7)
