"""The rounding error in a rate. An entry near zero cannot be integrated more accurately than this allows."""

from math import comb, ulp

import numpy as np

from lib.dynamics.arrays import Array
from lib.dynamics.probes import response
from lib.dynamics.rates import Rate

_POINTS = np.arange(32) + 0.5


def nearby(rate: Rate, t: float, y: Array, h: float, length: float, before: Array) -> Array:
    """The rounding error in each entry of the rate near (t, y), where the steps are h in a span of this `length`.

    `before` is the error that was measured last.
    """
    direction, shortest = np.sign(h), max(1e-12 * length, 1e3 * ulp(t))
    noise, _ = _along_tangent(rate, t, y, direction * shortest)
    # Rounding can be a staircase, too wide to show in so short a time. But over a longer one a fast input looks
    # like noise too, so believe only what is very small, or was known already.
    wide, size = _along_tangent(rate, t, y, direction * max(abs(h), shortest))
    noise = np.maximum(noise, np.where(wide < 1e-7 * size, wide, np.minimum(wide, before)))
    if abs(h) < 1e-6 * length:
        wider, _ = _along_tangent(rate, t, y, direction * max(1e-6 * length, shortest))
        noise = np.maximum(noise, np.where((wider < 1e-12) & (size < 30 * wider), wider, 0.0))
    # A rate that is nothing but rounding may be exactly zero for a while.
    return np.maximum(noise, np.where(size <= 30 * before, before, 0.0))


def _along_tangent(rate: Rate, t: float, y: Array, h: float) -> tuple[Array, Array]:
    """The noise in each entry of rate(t, y) along the tangent over the time h, and the entry's size there."""
    # An entry that is at rest must also move, by a few units in its last place.
    change = rate(t, y) * h / len(_POINTS) + np.spacing(y) * _uneven(len(y))
    values = np.array([rate(t + k * h / len(_POINTS), y + k * change) for k in _POINTS])
    return _scatter(values), np.abs(values).max(axis=0)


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
