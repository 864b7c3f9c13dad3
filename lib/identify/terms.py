"""The terms a Student can choose from. Each is one parameter times a torque computed from observations."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from lib.dynamics import Array
from lib.identify.experiments import number
from lib.identify.record import Record, differentiate

SLIP = 0.02
"""Coulomb friction is its level times tanh(q̇ / SLIP): a sign function rounded over this speed, rad/s."""


@dataclass(frozen=True)
class Term:
    """`column(record)` is the torque, shape (k, joints), that one `unit` of the parameter accounts for."""

    name: str
    unit: str
    column: Callable[[Record], Array]


def joint_count(system: ModuleType) -> int:
    """The number of joints of a system that can be identified."""
    if not hasattr(system, "torques"):
        raise TypeError(
            "The system is a module: `from lib.systems import joint, leg`, and pass one of those."
        )
    return system.model.nu


def total_torque(system: ModuleType, motion: Iterable[Array], params: Mapping[str, float]) -> Any:
    """The torque that the system needs for `motion` = (q, q̇, q̈), in the shape of q."""
    return sum(system.torques(*motion, **params).values())


def catalogue(system: ModuleType) -> dict[str, Term]:
    """The system's own parameters, and coulomb, payload, delay and contact."""

    def linear_in(values: dict[str, float]) -> Callable[[Record], Array]:
        params = dict.fromkeys(system.UNITS, 0.0) | values
        motion = ("angle", "velocity", "acceleration")
        return lambda record: total_torque(system, map(record.rows, motion), params)

    def contact(record: Record) -> Array:
        return record.rows("contact_force") * system.reach(record.rows("angle"))[1]

    terms = [
        *(Term(name, unit, linear_in({name: 1.0})) for name, unit in system.UNITS.items()),
        Term("coulomb", "N·m", lambda record: np.tanh(record.rows("velocity") / SLIP)),
        Term("payload", "kg", linear_in(system.payload(1.0))),
        Term("delay", "s", _command_rate),
        Term("contact", "", contact),  # The recorded force accounts for its torque when this is 1.
    ]
    return {term.name: term for term in terms}


def _command_rate(record: Record) -> Array:
    """A command that arrives d late exceeds the delivered torque by about d times its own rate."""
    torque = record.rows("torque")
    return differentiate(record.time, torque, 1, 0.2) if record.commanded else np.zeros_like(torque)


def spring(system: ModuleType, position: float, name: str = "spring") -> Term:
    """Contact without a force sensor: the stiffness of a surface known to start at `position`."""
    start = number(position, "The position")

    def column(record: Record) -> Array:
        reach, gradient = system.reach(record.rows("angle"))
        return np.maximum(reach - start, 0)[:, None] * gradient

    return Term(name, "/".join(reversed(system.CONTACT_UNITS)), column)
