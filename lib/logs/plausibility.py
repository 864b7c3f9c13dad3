"""Whether positions with no stated unit can be taken for radians or metres, as far as the log can tell."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from lib.dynamics import Array

_ANGLES = {"rad": 1.0, "deg": np.pi / 180, "rev": 2 * np.pi}
_WIDEST_SWING, _LONGEST_AXIS = 4 * np.pi, 5.0  # rad and m; beyond them a smaller unit is as likely
_MOST_SAMPLES = 20_000


def doubt(time: Array, position: Array, torque: Array, linear: bool) -> str | None:
    """Why this joint's positions (k,) may well not be in SI units, and what to do; None if nothing says so."""
    span = np.ptp(position)
    if linear:
        if span > _LONGEST_AXIS:
            return f"it spans {span:.4g}, which is far for metres. Give --position-unit mm, or m if it is."
        return None
    misfit = _misfits(time, position, torque)
    best = min(misfit, key=lambda unit: misfit[unit])
    if misfit["rad"] > 0.02 and misfit[best] < misfit["rad"] / 2:
        return (
            "the torque does not repeat every 2π of it, as gravity would in radians. Give --position-unit: "
            f"{best} fits {misfit['rad'] / misfit[best]:.2g} times better than rad."
        )
    gravity_confirms = misfit["rad"] < 0.9 * min(misfit["deg"], misfit["rev"])
    if span > _WIDEST_SWING and not gravity_confirms:
        return (
            f"it spans {span:.4g}, which is {span / (2 * np.pi):.0f} turns in radians. Give --position-unit deg "
            "or mm, or the size of one count as in 0.088deg, or rad if it is."
        )
    return None


def _misfits(time: Array, position: Array, torque: Array) -> dict[str, float]:
    """For each unit of angle, the share of the torque's spread that a rough fit of one joint leaves."""
    stride = 1 + len(time) // (10 * _MOST_SAMPLES)
    time, position, torque = (x[::stride][:_MOST_SAMPLES] for x in (time, position, torque))
    even = np.linspace(time[0], time[-1], len(time))
    q, torque = np.interp(even, time, position), np.interp(even, time, torque)
    if not np.ptp(q) or not np.ptp(torque):
        return dict.fromkeys(_ANGLES, 1.0)
    # Smooth over a twentieth of the time that the motion takes to cover its own spread.
    pace = np.std(np.diff(gaussian_filter1d(q, 2)))
    width = np.clip(0.05 * np.std(q) / pace, 2, len(q) / 50)
    v = np.gradient(gaussian_filter1d(q, width))
    inside = slice(round(4 * width), -round(4 * width))
    target = gaussian_filter1d(torque, width)[inside]
    misfits = {}
    for unit, size in _ANGLES.items():
        raw = np.column_stack([np.sin(size * q), np.cos(size * q), np.sign(v), np.ones(len(q))])
        Y = np.column_stack([gaussian_filter1d(raw, width, axis=0), v, np.gradient(v)])[inside]
        residual = Y @ np.linalg.lstsq(Y, target)[0] - target
        misfits[unit] = float(np.std(residual) / np.std(torque))
    return misfits
