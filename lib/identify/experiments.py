"""What to ask of a machine, and what to record. Angles are in rad, times in s, frequencies in rad/s."""

import zlib
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal

import numpy as np

from lib.dynamics import Array
from lib.dynamics.arrays import vector

FASTEST = 30.0
"""The highest frequency a motion may hold, rad/s."""

WINDOW = 0.3
"""The span over which an encoder's angles are differentiated, s, unless the motion is too fast for it."""


def number(value: float, name: str, low: float = -np.inf, high: float = np.inf) -> float:
    """`value` as a finite float from `low` to `high`."""
    checked = float(vector(value, 1, name)[0])
    if not low <= checked <= high:
        raise ValueError(f"{name} is {checked:g}; give a value from {low:g} to {high:g}.")
    return checked


def _wave(amplitude: float, phase: Array, rate: Array | float, sweep: float = 0.0) -> Array:
    sine, cosine = amplitude * np.sin(phase), amplitude * np.cos(phase)
    return np.array([sine, rate * cosine, sweep * cosine - rate**2 * sine])


@dataclass(frozen=True)
class Sine:
    """q = posture + amplitude · sin(frequency · t + phase). With no amplitude, it holds the posture."""

    amplitude: float = 0.0
    frequency: float = 0.0
    posture: float = 0.0
    phase: float = 0.0

    def __post_init__(self) -> None:
        for name in ("amplitude", "posture", "phase"):
            object.__setattr__(self, name, number(getattr(self, name), f"The {name}"))
        object.__setattr__(self, "frequency", number(self.frequency, "The frequency in rad/s", 0, FASTEST))

    def _fastest(self) -> float:
        return self.frequency

    def _about_posture(self, t: Array, duration: float) -> Array:
        return _wave(self.amplitude, self.frequency * t + self.phase, self.frequency)


@dataclass(frozen=True)
class Chirp:
    """A sine about `posture` whose frequency runs evenly from `start` to `end` over the experiment."""

    amplitude: float
    start: float
    end: float
    posture: float = 0.0

    def __post_init__(self) -> None:
        for name in ("amplitude", "posture"):
            object.__setattr__(self, name, number(getattr(self, name), f"The {name}"))
        for name in ("start", "end"):
            object.__setattr__(self, name, number(getattr(self, name), f"The {name} in rad/s", 0, FASTEST))

    def _fastest(self) -> float:
        return max(self.start, self.end)

    def _about_posture(self, t: Array, duration: float) -> Array:
        sweep = (self.end - self.start) / duration
        return _wave(self.amplitude, (self.start + sweep * t / 2) * t, self.start + sweep * t, sweep)


@dataclass(frozen=True)
class Multisine:
    """q = posture + Σ amplitudes[i] · sin(frequencies[i] · t + phases[i]). Phases left out are zero."""

    amplitudes: Sequence[float]
    frequencies: Sequence[float]
    posture: float = 0.0
    phases: Sequence[float] | None = None

    def __post_init__(self) -> None:
        count = max(np.size(self.frequencies), 1)
        for name in ("frequencies", "amplitudes", "phases"):
            given = np.zeros(count) if getattr(self, name) is None else getattr(self, name)
            object.__setattr__(self, name, tuple(vector(given, count, f"The list of {name}").tolist()))
        object.__setattr__(self, "posture", number(self.posture, "The posture"))
        for frequency in self.frequencies:
            number(frequency, "A frequency in rad/s", 0, FASTEST)

    def _fastest(self) -> float:
        return max(self.frequencies)

    def _about_posture(self, t: Array, duration: float) -> Array:
        waves = zip(self.amplitudes, self.frequencies, self.phases or (), strict=True)
        return np.sum([_wave(size, rate * t + phase, rate) for size, rate, phase in waves], axis=0)


Motion = Sine | Chirp | Multisine


@dataclass(frozen=True)
class Experiment:
    """A motion to track, or a list with one for each joint, and what is observed besides the angles.

    `torque` is the one "delivered" to the joint or the one "commanded" of the actuator. `window` is the span,
    in s, over which an imperfect encoder's angles are differentiated. It is 0.3 s by default, and less for a
    motion above 8 rad/s, whose accelerations that would flatten. `fingerprint` seeds the record's noise.
    """

    motion: Motion | Sequence[Motion]
    duration: float = 6.0
    _: KW_ONLY
    torque: Literal["delivered", "commanded"] = "delivered"
    contact_force: bool = False
    window: float | None = None
    fingerprint: int = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        if not self.motions or not all(isinstance(motion, Motion) for motion in self.motions):
            raise TypeError("A motion is a Sine, a Chirp or a Multisine. For several joints, give a list.")
        if self.torque not in ("delivered", "commanded"):
            raise ValueError(f"torque is {self.torque!r}; choose 'delivered' or 'commanded'.")
        object.__setattr__(self, "motion", self.motions[0] if len(self.motions) == 1 else self.motions)
        object.__setattr__(self, "duration", number(self.duration, "The duration in s", 0.5, 120))
        given = self.window
        object.__setattr__(
            self, "window", WINDOW if given is None else number(given, "The window in s", 0.06, 1)
        )
        object.__setattr__(self, "fingerprint", zlib.crc32(repr(self).encode()))
        # Over 2.4 rad of a sine, a quintic loses under 1 % of its acceleration.
        if given is None and (fastest := max(motion._fastest() for motion in self.motions)) * WINDOW > 2.4:
            object.__setattr__(self, "window", 2.4 / fastest)

    @property
    def motions(self) -> tuple[Motion, ...]:
        """One motion for each joint."""
        return tuple(self.motion) if isinstance(self.motion, Sequence) else (self.motion,)

    def reference(self, t: Array) -> Array:
        """The angle, velocity and acceleration asked for at the times t (k,): shape (3, k, joints)."""
        times = np.asarray(t, dtype=float)
        wanted = np.stack([motion._about_posture(times, self.duration) for motion in self.motions], axis=-1)
        wanted[0] += [motion.posture for motion in self.motions]
        return wanted
