"""The terms a Student can choose from. Each is one parameter times a torque computed from observations."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import ModuleType

import numpy as np

from lib.dynamics import Array
from lib.identify.experiments import number
from lib.identify.record import Record, differentiate
from lib.systems.mechanism import Kind, Mechanism, mechanism_of

MOTION = ("angle", "velocity", "acceleration")
"""The names under which a record holds q, q̇ and q̈, for a sliding joint too."""

SLIP = 0.02
"""Coulomb friction is its level times tanh(q̇ / SLIP): a sign function rounded over this speed, rad/s or m/s."""


@dataclass(frozen=True)
class Term:
    """`column(record)` is the torque, shape (k, joints), that one `unit` of the parameter accounts for.

    `kind` is the physics that it stands for, as for a mechanism's `Parameter`.
    """

    name: str
    unit: str
    column: Callable[[Record], Array]
    kind: Kind = "other"


def catalogue(system: Mechanism | ModuleType) -> dict[str, Term]:
    """The mechanism's own parameters, then coulomb and delay, and payload and contact if it has a tip."""
    mechanism = mechanism_of(system)

    def linear_in(values: Mapping[str, float]) -> Callable[[Record], Array]:
        def column(record: Record) -> Array:
            q, v, a = map(record.rows, MOTION)
            return mechanism.torque(q, v, a, values)

        return column

    def coulomb(record: Record) -> Array:
        return np.tanh(record.rows("velocity") / SLIP)

    terms = {p.name: Term(p.name, p.unit, linear_in({p.name: 1.0}), p.kind) for p in mechanism.parameters}
    common = [
        Term("coulomb", mechanism.torque_unit, coulomb, "coulomb"),
        Term("delay", "s", _command_rate, "delay"),
    ]
    if tip := mechanism.tip:

        def contact(record: Record) -> Array:
            """The recorded force accounts for its torque when this term's value is 1."""
            return record.rows("contact_force") * tip.reach(record.rows("angle"))[1]

        common.append(Term("payload", "kg", linear_in(tip.payload(1.0)), "payload"))
        common.append(Term("contact", "", contact, "contact"))
    return terms | {term.name: term for term in common if term.name not in terms}


def friction(system: Mechanism | ModuleType, slip: float | Array = SLIP) -> list[Term]:
    """A viscous, a Coulomb and an offset term for each joint: viscous_1, viscous_2 and so on, if there are several.

    Coulomb friction is its level times tanh(q̇ / slip). `slip` is one speed, or one for each joint.
    """
    joints = mechanism_of(system).joints
    slips = np.broadcast_to(slip, len(joints))

    def term(kind: Kind, index: int, unit: str, law: Callable[[Array, float], Array | float]) -> Term:
        def column(record: Record) -> Array:
            velocity = record.rows("velocity")
            torque = np.zeros(velocity.shape)
            torque[:, index] = law(velocity[:, index], slips[index])
            return torque

        return Term(f"{kind}_{index + 1}" if len(joints) > 1 else kind, unit, column, kind)

    viscous, coulomb, offset = [], [], []
    for i, joint in enumerate(joints):
        viscous.append(term("viscous", i, f"{joint.torque_unit}·s/{joint.position_unit}", lambda v, slip: v))
        coulomb.append(term("coulomb", i, joint.torque_unit, lambda v, slip: np.tanh(v / slip)))
        offset.append(term("offset", i, joint.torque_unit, lambda v, slip: 1.0))
    return [*viscous, *coulomb, *offset]


def _command_rate(record: Record) -> Array:
    """A command that arrives d late exceeds the delivered torque by about d times its own rate."""
    torque = record.rows("torque")
    return differentiate(record.time, torque, 1, 0.2) if record.commanded else np.zeros_like(torque)


def spring(system: Mechanism | ModuleType, position: float, name: str = "spring") -> Term:
    """Contact without a force sensor: the stiffness of a surface known to start at `position`."""
    start, tip = number(position, "The position"), mechanism_of(system).tip
    if not tip:
        raise ValueError("A surface acts at the tip. Give the Mechanism a tip=Tip(...).")

    def column(record: Record) -> Array:
        reach, gradient = tip.reach(record.rows("angle"))
        return np.maximum(reach - start, 0)[:, None] * gradient

    return Term(name, "/".join(reversed(tip.units)), column, "contact")
