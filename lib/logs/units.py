"""The units in which a log may give its time, position and torque."""

import math
import re
import unicodedata
from dataclasses import dataclass


@dataclass(frozen=True)
class Unit:
    """`scale` turns a value into SI. `linear` is true of a length or a force."""

    scale: float
    linear: bool = False


def _spelt(scales: dict[str, float], linear: bool = False) -> dict[str, Unit]:
    return {name: Unit(scale, linear) for names, scale in scales.items() for name in names.split()}


_POUND, _INCH, _KILOGRAM = 4.4482216152605, 0.0254, 9.80665
_UNITS = {
    "time": _spelt({
        "s sec secs second seconds": 1, "ms msec millis millisecond milliseconds": 1e-3,
        "us μs usec micros microsecond microseconds": 1e-6, "ns nsec nanosecond nanoseconds": 1e-9,
        "min minutes": 60, "h hours": 3600,
    }),
    "position": _spelt({
        "rad rads radian radians": 1, "mrad": 1e-3, "deg degs degree degrees °": math.pi / 180,
        "rev revs revolutions turn turns": math.tau,
    }) | _spelt({
        "m metre metres meter meters": 1, "cm": 1e-2, "mm": 1e-3, "um μm micron microns": 1e-6, "nm": 1e-9,
        "in inch inches": _INCH,
    }, linear=True),
    "torque": _spelt({
        "nm newtonmetres newtonmeters": 1, "mnm nmm": 1e-3, "unm μnm": 1e-6, "ncm": 1e-2, "knm": 1e3,
        "kgfcm kgcm": _KILOGRAM / 100, "lbfin lbin inlb inlbf": _POUND * _INCH,
        "lbfft lbft ftlb ftlbf": _POUND * _INCH * 12, "ozin ozfin inoz": _POUND * _INCH / 16,
    }) | _spelt({"n newton newtons": 1, "mn": 1e-3, "kn": 1e3, "kgf": _KILOGRAM, "lbf": _POUND}, linear=True),
}  # fmt: skip

EXAMPLES = {"time": "s, ms or us", "position": "rad, deg, m or mm", "torque": "Nm, mNm or N"}


def unit_of(role: str, text: str) -> Unit | None:
    """The unit that `text` names for this role, or None. A factor may come first, as in "0.088 deg"."""
    plain = unicodedata.normalize("NFKC", text.replace("º", "°")).lower().strip(" ()[]")
    factor = re.match(r"-?\d*\.?\d+(e[-+]?\d+)?", plain)
    unit = _UNITS[role].get(re.sub(r"[\s·⋅•*×._-]", "", plain[factor.end() if factor else 0 :]))
    if unit and factor:
        scale = unit.scale * float(factor[0])
        return Unit(scale, unit.linear) if 0 < abs(scale) < math.inf else None
    return unit
