"""The rounding error in a rate. An entry near zero cannot be integrated more accurately than this allows."""

from math import comb

import numpy as np

from lib.dynamics.arrays import Array
from lib.dynamics.probes import response
from lib.dynamics.rates import Rate

_POINTS = np.arange(32) + 0.5


def along_tangent(rate: Rate, t: float, y: Array, h: float) -> Array:
    """The rounding error in each entry of rate(t, y), shape (n,), measured along the tangent over the time h."""
    # An entry that is at rest must also move, by a few units in its last place.
    change = rate(t, y) * h / len(_POINTS) + np.spacing(y) * _uneven(len(y))
    return _scatter(np.array([rate(t + k * h / len(_POINTS), y + k * change) for k in _POINTS]))


def from_cancellation(rate: Rate, t: float, y: Array) -> Array:
    """The error from adding a tiny y to a constant, as in sin(y + π). Its steps are too wide for the tangent."""
    values = np.array([rate(t, y + k * 1e-13 * _uneven(len(y))) for k in _POINTS])
    error = _scatter(values)
    is_unusual = error > 1e-13 * np.abs(values).max(axis=0)
    is_rounding = error < 1e-14 * np.abs(rate(t, y + _uneven(len(y))) - values[0])
    return np.where(is_unusual & is_rounding, error, 0.0)


def passed_on(rate: Rate, t: float, y: Array, h: float, error: Array) -> Array:
    """`error`, with what it does within a step h to other entries: a noisy force makes a noisy velocity."""
    total = error
    for _ in range(3):
        error = np.abs(response(rate, t, y, error * h * _uneven(len(y))))
        total = np.maximum(total, error)
    return total


def _scatter(values: Array) -> Array:
    """The standard deviation of the noise in each column of evenly spaced values.

    Eighth differences remove all that is smooth. What noise leaves alternates in sign from end to end,
    whereas a jump or a singularity disturbs only a few of them.
    """
    differences = np.diff(values, 8, axis=0)
    signs = np.sign(differences)
    alternates = (signs[1:] * signs[:-1] < 0).mean(axis=0) > 0.55
    return np.where(alternates, np.median(np.abs(differences), axis=0) / comb(16, 8) ** 0.5, 0.0)


def _uneven(n: int) -> Array:
    """n numbers between 1 and 2 with no simple ratio, so that their effects neither cancel nor round alike."""
    return 1 + np.arange(1, n + 1) * (1 + 5**0.5) / 2 % 1
