"""The two mechanisms that can be fitted to a log, each as a Student."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from lib.dynamics import Array
from lib.errors import UserError
from lib.identify.record import Record
from lib.identify.student import Student
from lib.identify.terms import Term
from lib.systems import joint, leg

JOINTS = {"joint": 1, "two-link": 2}
TERMS = ("inertia", "gravity", "viscous", "coulomb", "offset")
ORIGINS = {"down": 0.0, "horizontal": 90.0, "up": 180.0}
"""Where the first joint is when its log reads zero, in degrees from straight down, the way that it counts."""

ROTORS = {
    "coupled": "Ir·[[n² + 1, −n], [−n, n²]]",
    "independent": "Ir·[[n², 0], [0, n²]]",
}
"""What two equal rotors of inertia Ir, geared by n, add to the mass matrix."""

_MEANINGS = {
    "inertia_1": "I₁ + m₂l₁²",
    "inertia_2": "I₂",
    "coupling": "m₂l₁r₂",
    "rotor_inertia": "Ir",
    "moment_1": "m₁r₁ + m₂l₁",
    "moment_2": "m₂r₂",
}


@dataclass(frozen=True)
class Mechanism:
    """A choice of model. `terms` are among TERMS, `origin` is as in ORIGINS, and `link_length` is in m."""

    model: str
    terms: tuple[str, ...]
    linear: bool
    origin: float
    link_length: float | None
    gear_ratio: float | None
    rotor: str

    @property
    def joints(self) -> int:
        return JOINTS[self.model]

    @property
    def units(self) -> tuple[str, str]:
        """Of the position and the torque."""
        return ("m", "N") if self.linear else ("rad", "N·m")

    @property
    def drive(self) -> str:
        return "force" if self.linear else "torque"

    def meaning(self, parameter: str) -> str:
        """A base parameter in terms of the links' own, or "" for a parameter that is what its name says."""
        return _MEANINGS.get(parameter, "")

    def describe(self) -> str:
        """The conventions that the estimates depend on."""
        if self.linear:
            weight = (
                "a constant force" if "gravity" in self.terms else "left out: any weight is in the offset"
            )
            return f"A linear axis. Gravity is {weight}."
        place = {0: "straight down", 90: "horizontal, rising as it counts", 180: "straight up"}.get(
            round(self.origin) if self.origin.is_integer() else -1, f"{self.origin:g}° from straight down"
        )
        if self.model == "joint":
            return f"A turning joint. The angle's zero is {place}."
        text = f"Two links. The first angle's zero is {place}; the second is measured from the first link."
        if self.link_length:
            text += f" Link 1 is {self.link_length:g} m long."
        if self.gear_ratio:
            text += (
                f" The rotors are {self.rotor}: they add {ROTORS[self.rotor]}, with n = {self.gear_ratio:g}."
            )
        return text

    def student(self, slip: Array) -> Student:
        """The Student, for angles from straight down. Coulomb friction is tanh(q̇ / slip), slip (joints,)."""
        position, torque = self.units
        friction: dict[str, tuple[str, Callable[[Record], Array]]] = {
            "viscous": (f"{torque}·s/{position}", lambda record: record.rows("velocity")),
            "coulomb": (torque, lambda record: np.tanh(record.rows("velocity") / slip)),
            "offset": (torque, lambda record: np.ones_like(record.rows("velocity"))),
        }
        if self.model == "joint":
            own = {name: Term(name, *term) for name, term in friction.items()}
            if self.linear:
                own["inertia"] = Term("inertia", "kg", lambda record: record.rows("acceleration"))
                own["gravity"] = Term("gravity", *friction["offset"])
            return Student(joint, [own.get(name, name) for name in self.terms])
        each_joint = [
            Term(f"{name}_{i + 1}", unit, _at_joint(column, i))
            for name, (unit, column) in friction.items()
            if name in self.terms
            for i in range(2)
        ]
        return Student(leg, [*self._link_terms(), *each_joint])

    def _link_terms(self) -> list[Term]:
        inertia, gravity = "inertia" in self.terms, "gravity" in self.terms
        length = self.link_length if inertia else None
        terms = []
        if inertia:
            terms += [_inertia("inertia_1", [[1, 0], [0, 0]]), _inertia("inertia_2", [[1, 1], [1, 1]])]
        if inertia and not length:
            terms.append(Term("coupling", "kg·m²", _coupling))
        if inertia and (n := self.gear_ratio):
            matrix = [[n**2 + 1, -n], [-n, n**2]] if self.rotor == "coupled" else [[n**2, 0], [0, n**2]]
            terms.append(_inertia("rotor_inertia", matrix))
        if gravity:
            terms.append(Term("moment_1", "kg·m", lambda r: leg.G * np.sin(r.rows("angle")[:, :1]) * [1, 0]))

        def second_moment(record: Record) -> Array:
            weight = gravity * leg.G * np.sin(record.rows("angle").sum(axis=1, keepdims=True)) * [1, 1]
            return weight + length * _coupling(record) if length else weight

        return [*terms, Term("moment_2", "kg·m", second_moment)] if gravity or length else terms


def _at_joint(column: Callable[[Record], Array], index: int) -> Callable[[Record], Array]:
    return lambda record: column(record) * np.eye(2)[index]


def _inertia(name: str, matrix: Sequence[Sequence[float]]) -> Term:
    return Term(name, "kg·m²", lambda record: record.rows("acceleration") @ np.array(matrix, dtype=float))


def _coupling(record: Record) -> Array:
    """The torques that m₂l₁r₂ multiplies: the part of M q̈ that depends on posture, and all of C q̇."""
    (v1, v2), (a1, a2), q2 = (
        record.rows("velocity").T,
        record.rows("acceleration").T,
        record.rows("angle")[:, 1],
    )
    cosine, sine = np.cos(q2), np.sin(q2)
    return np.column_stack([cosine * (2 * a1 + a2) - sine * (2 * v1 + v2) * v2, cosine * a1 + sine * v1**2])


def mechanism(
    model: str,
    linear: bool,
    terms: str | Sequence[str] | None,
    origin: str | float,
    link_length: float | None,
    gear_ratio: float | None,
    rotor: str | None,
) -> Mechanism:
    """The user's choices, checked."""
    asked = ",".join([terms] if isinstance(terms, str) else terms or []).lower().replace(",", " ").split()
    if unknown := [name for name in asked if name not in TERMS]:
        raise UserError(f"There is no term {unknown[0]!r}. Choose --terms from {', '.join(TERMS)}.")
    chosen = tuple(name for name in TERMS if (name in asked if asked else not linear or name != "gravity"))
    try:
        degrees = ORIGINS[origin] if isinstance(origin, str) and origin in ORIGINS else float(origin)
    except ValueError:
        degrees = np.nan
    problems = {
        f"--origin is {origin!r}. Give {', '.join(ORIGINS)}, or degrees from straight down.": not np.isfinite(
            degrees
        ),
        "--origin is for an angle, and this log is of a linear axis. Leave it out.": linear and degrees != 0,
        "The log is of a linear axis, and --model two-link needs two angles.": linear and model != "joint",
        "--link-length, --gear-ratio and --rotor need --model two-link. One joint's inertia includes its rotor's.": (
            model == "joint" and (link_length, gear_ratio, rotor) != (None, None, None)
        ),
        "--link-length must be a positive length in metres.": link_length is not None
        and not 0 < link_length < 1e3,
        "--gear-ratio must be a number other than zero.": gear_ratio is not None
        and not 0 < abs(gear_ratio) < 1e6,
        f"--rotor must be {' or '.join(ROTORS)}.": rotor not in (None, *ROTORS),
        "--rotor needs --gear-ratio as well.": rotor is not None and gear_ratio is None,
    }
    for message, found in problems.items():
        if found:
            raise UserError(message)
    return Mechanism(model, chosen, linear, degrees, link_length, gear_ratio, rotor or "coupled")
