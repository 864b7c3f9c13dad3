"""Why an integrator's steps have become short: a jump or a corner in the rate, a pole, or a fast mode."""

from collections.abc import Callable
from math import ulp

import numpy as np

from lib.dynamics.arrays import Array
from lib.dynamics.rates import Rate


def find_break(function: Callable[[float], Array], a: float, b: float, scale: Array) -> float | None:
    """A time between a and b at which `function` has a jump or a corner; None if it seems smooth.

    Each round keeps the half of the interval with the largest second difference, measured in `scale`. That
    falls fourfold a round if the function is smooth, twofold at a corner, and not at all at a jump.
    """
    times = [a, (a + b) / 2, b]
    values = [function(t) for t in times]
    expected = _bend(times, values, scale)
    for rounds in range(1, 50):
        if abs(times[2] - times[0]) < 64 * max(ulp(times[0]), ulp(times[2])):
            break
        for i in (2, 1):
            times.insert(i, (times[i - 1] + times[i]) / 2)
            values.insert(i, function(times[i]))
        bends = [_bend(times[i : i + 3], values[i : i + 3], scale) for i in range(3)]
        i = int(np.argmax(bends))
        times, values = times[i : i + 3], values[i : i + 3]
        expected = max(expected / 2, bends[i])
        if not bends[i] > expected / 16:
            if rounds < 20:
                return None
            break  # A corner, followed until it was lost in rounding.
    time = _steepest(function, times[0], times[2], scale)
    return time if _is_bounded(function, time, ulp(time)) else None


def _bend(times: list[float], values: list[Array], scale: Array) -> float:
    """The largest second difference, less what the rounding of the values and of the times can explain."""
    uneven = ulp(times[1]) / abs(times[2] - times[0])
    rounding = 2e-15 * np.abs(values[1]) + 4 * uneven * np.abs(values[2] - values[0])
    return float(np.maximum((np.abs(values[0] - 2 * values[1] + values[2]) - rounding) / scale, 0).max())


def _steepest(function: Callable[[float], Array], a: float, b: float, scale: Array) -> float:
    """Bisect towards the larger change, down to neighbouring floats. Returns the one nearer to b."""
    early, late = function(a), function(b)
    while (middle := (a + b) / 2) not in (a, b):
        between = function(middle)
        if np.abs((between - early) / scale).max() > np.abs((late - between) / scale).max():
            b, late = middle, between
        else:
            a, early = middle, between
    return b


def size_of_break(function: Callable[[float], Array], t: float, h: float) -> Array:
    """The second difference over ±h at t, in the entries where it stands out from its neighbours. Else zero."""
    before, here, after = (
        np.abs(function(s - h) - 2 * function(s) + function(s + h)) for s in (t - 3 * h, t, t + 3 * h)
    )
    return np.where(here > 10 * np.minimum(before, after), here, 0.0)


def is_pole(rate: Rate, t: float, y: Array, h: float) -> bool:
    """Whether the rate grows without bound within the very short time h, along the motion's tangent."""
    slope = rate(t, y)
    return not _is_bounded(lambda s: rate(s, y + (s - t) * slope), t, h)


def _is_bounded(function: Callable[[float], Array], t: float, h: float) -> bool:
    """Whether `function` within the very short time h of t is no larger than further off: a jump, not a pole."""
    near = np.fmax.reduce(np.abs([function(t - h), function(t), function(t + h)]))
    far = np.fmax.reduce(np.abs([function(t + reach * h) for reach in (-1e4, -3e3, 3e3, 1e4)]))
    return not ((near > 30 * far) & (far > 0)).any()


def response(rate: Rate, t: float, y: Array, change: Array) -> Array:
    """What a small `change` of y does to the rate. It is tried both ways, in case a jump lies on one side."""
    here = rate(t, y)
    forward, backward = rate(t, y + change) - here, here - rate(t, y - change)
    return np.nan_to_num(np.where(np.abs(forward) < np.abs(backward), forward, backward))


def fastest_mode(rate: Rate, t: float, y: Array, size: Array) -> float:
    """The largest |eigenvalue| of ∂rate/∂y that does not grow, in 1/s. `size` is a typical value of each entry."""
    scaled = [response(rate, t, y, change) / (1e-7 * size) for change in np.diag(1e-7 * size)]
    modes = np.linalg.eigvals(np.nan_to_num(scaled))
    return float(np.abs(modes[modes.real < 0.1 * np.abs(modes)]).max(initial=0))
