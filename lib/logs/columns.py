"""Which columns of a log hold the time, the positions and the torques, and in which units."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from lib.errors import UserError
from lib.logs.units import EXAMPLES, Unit, units_of

ROLES = ("time", "position", "torque")


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_USUAL = {
    "time": _set("time t timestamp stamp elapsed clock datetime seconds secs millis micros"),
    "position": _set("position pos q qm qpos angle ang theta θ phi φ displacement"),
    "torque": _set("torque tau τ trq force effort"),
}
_LAST_RESORT = {"time": _set("date"), "position": _set("x encoder enc"), "torque": _set("u f moment")}
_MEASURED = _set("meas measured measurement actual act fb feedback present")
_COMMANDED = _set("des desired ref reference cmd command commanded con target set setpoint sp demand goal")
_PROCESSED = _set("raw filtered")
_OTHER_QUANTITY = _set(
    "d dd dot ddot vel velocity speed rate acc accel acceleration err error fric limit step delta"
)
_ANGLES = _set("q angle ang theta θ phi φ")
_JOINTS = {"shoulder": 1, "hip": 1, "elbow": 2, "knee": 2}
_NOT_SI = _set("count counts cnt ticks steps pulses lsb v mv volts ma amps pct percent")


@dataclass(frozen=True)
class Columns:
    """What to read from a log. Whatever is left out is found from the header.

    A column is given by name, or by number from 1; several joints as "q1,q2". A unit overrides the header's, and
    may carry a factor, as in "0.12 Nm" for a current in amperes.
    """

    time: str | None = None
    position: str | None = None
    torque: str | None = None
    time_unit: str | None = None
    position_unit: str | None = None
    torque_unit: str | None = None


@dataclass(frozen=True)
class Column:
    """A chosen column, counted from 0. `unit` is None when nothing states one."""

    role: str
    index: int
    name: str
    unit: Unit | None

    @property
    def linear(self) -> bool:
        """Whether the unit, or failing that the name, belongs to a linear axis."""
        return self.unit.linear if self.unit else bool({"force", "x"}.intersection(_words(self.name)))

    @property
    def commanded(self) -> bool:
        """Whether the name is that of a command, and not of a measurement."""
        return bool(_COMMANDED.intersection(_words(self.name)))


def recognised(names: Sequence[str], given: Columns) -> int:
    """How many of the three roles this row of cells could fill, were it the header."""
    wanted = {role: (getattr(given, role) or "").split(",")[0] for role in ROLES}
    return sum(
        bool(_named(names, wanted[role])) or any(_rank(role, name) is not None for name in names)
        for role in ROLES
    )


def is_unit(text: str) -> bool:
    """Whether a cell names a unit, be it one that can be converted or not."""
    return text.strip("()[]").lower() in _NOT_SI or any(units_of(role, text) for role in ROLES)


def choose(
    names: Sequence[str], units: Sequence[str], given: Columns, joints: int, where: str
) -> list[Column]:
    """The time, then each position, then each torque. `units` is the units row; `where` starts each message."""
    chosen = []
    for role in ROLES:
        count, wanted = 1 if role == "time" else joints, getattr(given, role)
        indices = _asked(names, role, wanted, count, where) if wanted else _usual(names, role, count, where)
        for i in indices:
            unit = _unit(role, names[i], units[i], getattr(given, f"{role}_unit"), where)
            chosen.append(Column(role, i, names[i], unit))
    for column in chosen:
        if sum(other.index == column.index for other in chosen) > 1:
            raise UserError(
                f"{where}: the column {column.name!r} would be used twice. "
                "Name different ones with --time, --position and --torque."
            )
    return chosen


def _words(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[(\[]\D.*", "", name))
    return re.findall(r"[^\W\d_]+|\d+", spaced.lower())


def _split(role: str, name: str) -> tuple[list[str], str]:
    """The words of a name, and the unit that follows them in brackets or as a suffix."""
    if bracketed := re.search(r"[(\[](?!\d+[)\]])([^)\]]*)[)\]]", name):
        if bracketed[1].lower() not in _MEASURED | _COMMANDED | _PROCESSED:
            return _words(name), bracketed[1]
        return [*_words(name), bracketed[1].lower()], ""
    stem = re.sub(r"[\s_.-]*\[?\d+\]?$", "", name)  # A joint's number may follow the unit: pos_deg_1.
    for boundary in re.finditer(r"[\s_/,.-]+|(?<=[a-z\d])(?=[A-Z°])", stem):
        suffix = stem[boundary.end() :]
        # In theta_m, q_m, pos_m1 and pos_in, the suffix means motor, measured or input.
        is_label = (
            suffix.lower() == "in"
            or (suffix.lower() == "m" and _ANGLES.intersection(_words(name)))
            or (stem != name and len(suffix) == 1)
        )
        if (
            not is_label
            and not re.match(r"\d", suffix)
            and (units_of(role, suffix) or suffix.lower() in _NOT_SI)
        ):
            return _words(name[: boundary.start()]), suffix
    return _words(name), name if role == "time" and len(name) > 1 and units_of(role, name) else ""


def _rank(role: str, name: str) -> int | None:
    """Lower for a likelier name; None for one that cannot fill the role."""
    words = {word for word in _split(role, name)[0] if not word.isdigit()}
    if words & _OTHER_QUANTITY or (role == "position" and words & _COMMANDED):
        return None
    if not words & _USUAL[role]:
        return 4 if words & _LAST_RESORT[role] else None
    if words & _COMMANDED:
        return 3
    if words - _USUAL[role] - _MEASURED - {"joint", "j", *_JOINTS}:
        return 1 if words & _MEASURED else 2
    return 0 if words & _MEASURED else 1


def _joint(name: str) -> tuple[int, ...]:
    return tuple(_JOINTS.get(word) or int(word) for word in _words(name) if word.isdigit() or word in _JOINTS)


def _listed(names: Sequence[str]) -> str:
    shown = [repr(name[:40]) for name in names if name]
    return ", ".join(shown[:20]) + (", …" if len(shown) > 20 else "")


def _usual(names: Sequence[str], role: str, count: int, where: str) -> list[int]:
    ranks = {i: rank for i, name in enumerate(names) if (rank := _rank(role, name)) is not None}
    best = sorted((i for i in ranks if ranks[i] == min(ranks.values())), key=lambda i: _joint(names[i]))
    option = f"--{role} {','.join(['NAME'] * count)}"
    if len(best) < count:
        lack = f"only {len(best)} {role} column(s) for {count} joints" if best else f"no {role} column"
        raise UserError(f"{where}: found {lack} among {_listed(names)}. Choose with {option}.")
    if len(best) > count or len({_joint(names[i]) for i in best}) < count:
        raise UserError(
            f"{where}: the {role} column is ambiguous; it could be {_listed([names[i] for i in best])}. "
            f"Choose with {option}."
        )
    return best


def _named(names: Sequence[str], wanted: str) -> list[int]:
    """The columns of this name: exactly, or else in any letter case, or else without their units."""
    wanted = wanted.strip()
    exact = [i for i, name in enumerate(names) if name == wanted]
    any_case = [i for i, name in enumerate(names) if name.lower() == wanted.lower()]
    bare = [i for i, name in enumerate(names) if re.sub(r"\s*[(\[].*", "", name).lower() == wanted.lower()]
    return (exact or any_case or bare) if wanted else []


def _asked(names: Sequence[str], role: str, wanted: str, count: int, where: str) -> list[int]:
    parts = [wanted] if count == 1 and _named(names, wanted) else wanted.split(",")
    if len(parts) != count:
        raise UserError(f"{where}: --{role} names {len(parts)} column(s), and this model needs {count}.")
    indices = []
    for part in parts:
        found = _named(names, part)
        if not found and part.strip().isdecimal() and 1 <= int(part) <= len(names):
            found = [int(part) - 1]
        if not found:
            raise UserError(f"{where}: there is no column {part!r}. Give --{role} one of {_listed(names)}.")
        if len(found) > 1:
            numbers = " or ".join(str(i + 1) for i in found)
            raise UserError(f"{where}: {part!r} is ambiguous. Give --{role} the column's number, {numbers}.")
        indices += found
    return indices


def _unit(role: str, name: str, below: str, given: str | None, where: str) -> Unit | None:
    text = given or _split(role, name)[1] or below.strip(" ()[]-")
    is_clock = role == "time" and not given and (":" in text or text.lower() in ("utc", "local", "iso"))
    if not text or is_clock:
        return None
    # A header in capitals has lost the case of its unit, and so has one such as torqueMNm.
    recased = (name + text).isupper() or re.search(rf"[a-z\d]{re.escape(text)}", name)
    units = units_of(role, text, trust_case=bool(given) or not recased)
    if len(units) == 1:
        return units[0]
    if units:
        raise UserError(
            f"{where}: in {text!r}, the unit of the {role} column {name!r}, the M could be milli or mega. "
            f"Give --{role}-unit in its right case, as in mNm or MNm."
        )
    example = {"time": "0.5ms", "position": "0.088deg", "torque": "0.12Nm"}[role]
    raise UserError(
        f"{where}: {text!r} is not a known unit for the {role} column {name!r}. Give --{role}-unit as "
        f"{EXAMPLES[role]}, or as the size of one of its units, such as {example}."
    )
