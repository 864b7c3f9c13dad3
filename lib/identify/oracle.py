"""The simulated machine that produces the motion: M q̈ + C q̇ + g + τ_f = τ + J_cᵀ f_c, under feedback."""

from dataclasses import dataclass
from inspect import signature
from types import ModuleType
from typing import Any

import numpy as np

from lib.dynamics import Array
from lib.identify.experiments import Experiment, number
from lib.identify.record import Record, differentiate, per_joint
from lib.identify.signals import Diagnostic, Observed
from lib.identify.terms import MOTION, SLIP
from lib.identify.tracking import LONGEST_DELAY, STEP, Hidden, track
from lib.systems.mechanism import Mechanism, mechanism_of

STEPS_PER_SAMPLE = 4  # The record is sampled at 100 Hz.
LEAD_IN = 1.0  # s of unrecorded motion, in which the start-up transient dies away


@dataclass(frozen=True)
class Contact:
    """A surface at `position` that pushes back with stiffness · depth · (1 + damping · rate of depth).

    The units are rad, N·m/rad and s/rad for the joint's stop; m, N/m and s/m for a floor below the pivot.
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
    `terms` sum to the delivered torque, in N·m or N; among them "contact" is −J_cᵀ f_c.
    """

    record: Record
    diagnostics: dict[str, Diagnostic]
    terms: dict[str, Diagnostic]


class Oracle:
    """A `Mechanism`, or `joint` or `leg`, with hidden values. What is left out is off, or as on the datasheet.

    A command is delayed, limited to ±saturation, then lagged. The controller knows only the datasheet, and
    reads the true state: noise, given as a standard deviation, affects the record alone. Friction, saturation
    and noise are alike at every joint; for one that slides, read m for rad and N for N·m.
    """

    def __init__(
        self,
        system: Mechanism | ModuleType,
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
        **parameters: float,  # any of the mechanism's
    ) -> None:
        self.mechanism = mechanism = mechanism_of(system)
        if not isinstance(contact, Contact | None):
            raise TypeError("Describe the surface as contact=Contact(position, stiffness).")
        self._params = _true_values(mechanism, parameters)
        self._payload = number(payload, "payload", 0)
        if (self._payload or contact) and not mechanism.tip:
            raise ValueError("A payload or a contact acts at the tip. Give the Mechanism a tip=Tip(...).")
        added = mechanism.tip.payload(self._payload) if mechanism.tip else {}
        self._loaded = {name: value + added.get(name, 0.0) for name, value in self._params.items()}
        surface = contact or Contact(0.0, 0.0)
        self._hidden = Hidden(
            values=np.array(list(self._loaded.values())),
            coulomb=number(coulomb, "coulomb", 0),
            delay=number(delay, "The delay in s", 0, LONGEST_DELAY),
            lag=number(lag, "lag", 0),
            saturation=np.inf if saturation is None else number(saturation, "saturation", 0),
            surface=surface.position,
            stiffness=surface.stiffness,
            damping=surface.damping,
        )
        self._encoder_noise = number(encoder_noise, "encoder_noise", 0)
        self._encoder_step = number(encoder_step, "encoder_step", 0)
        self._torque_noise, self._seed = number(torque_noise, "torque_noise", 0), checked_seed(seed)

    @property
    def truth(self) -> dict[str, Diagnostic]:
        """The hidden values that a Student has terms for. The link parameters exclude the payload."""
        values = [
            *(Diagnostic(p.name, self._params[p.name], p.unit) for p in self.mechanism.parameters),
            Diagnostic("coulomb", self._hidden.coulomb, self.mechanism.torque_unit),
            Diagnostic("payload", self._payload, "kg"),
            Diagnostic("delay", self._hidden.delay, "s"),
        ]
        return {value.name: value for value in values}

    def run(self, experiment: Experiment, repeat: int = 0) -> Run:
        """Simulate an experiment. The seed, the experiment and `repeat` together fix the noise."""
        if not isinstance(experiment, Experiment):
            raise TypeError("Wrap the motion in an experiment: Experiment(Sine(0.45, 1.3), duration=6).")
        if (given := len(experiment.motions)) != (joints := len(self.mechanism.joints)):
            raise ValueError(f"Give one motion for each joint: {joints}, not {given}.")
        # Running past both ends keeps the differentiator's window centred on every recorded sample.
        steps = np.arange(
            -round(LEAD_IN / STEP), round((experiment.duration + (experiment.window or 0)) / STEP)
        )
        instants = np.asarray(steps * STEP, dtype=float)
        every_step = track(self.mechanism, self._hidden, experiment.reference(instants))
        time = instants[::STEPS_PER_SAMPLE]
        true = {name: rows[::STEPS_PER_SAMPLE] for name, rows in every_step.items()}
        kept = (time >= 0) & (time <= experiment.duration + 1e-9)

        rng = np.random.default_rng([self._seed, checked_seed(repeat), experiment.fingerprint])
        seen = {name: true[name] for name in MOTION}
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
            return {name: kind(name, per_joint(x[kept]), self._unit(name)) for name, x in rows.items()}

        record = Record(
            time[kept], signals(Observed, seen).values(), experiment.torque == "commanded", window
        )
        return Run(record, signals(Diagnostic, true), signals(Diagnostic, self._decompose(true)))

    def _unit(self, signal: str) -> str:
        position, tip = self.mechanism.position_unit, self.mechanism.tip
        units = {"angle": position, "velocity": f"{position}/s", "acceleration": f"{position}/s²"}
        units["contact_force"] = tip.units[1] if tip else "N"
        return units.get(signal, self.mechanism.torque_unit)

    def _decompose(self, true: dict[str, Array]) -> dict[str, Array]:
        q, v, a = (true[name] for name in MOTION)
        parts, tip = dict(self.mechanism.torques(q, v, a, **self._loaded)), self.mechanism.tip
        # A mechanism may have parts of its own under these two names.
        parts["coulomb"] = parts.get("coulomb", 0) + self._hidden.coulomb * np.tanh(v / SLIP)
        if tip:
            parts["contact"] = parts.get("contact", 0) + true["contact_force"] * tip.reach(q)[1]
        return parts


def _true_values(mechanism: Mechanism, changes: dict[str, float]) -> dict[str, float]:
    """The datasheet, with these changes."""
    datasheet = mechanism.datasheet
    if unknown := sorted(changes.keys() - datasheet.keys()):
        raise ValueError(f"The mechanism has no parameter {unknown[0]!r}. It has: {', '.join(datasheet)}.")
    if taken := sorted(datasheet.keys() & signature(Oracle).parameters.keys()):
        raise ValueError(
            f"{taken[0]!r} is an argument of the Oracle's own. Rename the mechanism's parameter."
        )
    values = {}
    for parameter in mechanism.parameters:
        lowest = 0 if parameter.kind in ("viscous", "coulomb") else -np.inf
        values[parameter.name] = number(changes.get(parameter.name, parameter.value), parameter.name, lowest)
    return values


def checked_seed(seed: int) -> int:
    """A seed for NumPy's generator."""
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise ValueError(f"A seed or repeat is a whole number from 0 up, not {seed!r}.")
    return int(seed)
