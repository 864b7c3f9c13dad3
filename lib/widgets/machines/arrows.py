"""Forces and torques. Each arrow shrinks smoothly to nothing at zero, and comes out reversed."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lib.widgets import style
from lib.widgets.machines.pen import ARROWS, Pen
from lib.widgets.machines.shapes import as_complex

_HEAD = np.array([0, -1 + 0.42j, -0.8, -1 - 0.42j])
_ALONG_ARC = np.linspace(0, 1, 25)


def force(
    ax: Axes, point: ArrayLike, vector: ArrayLike, color: str = style.INK, *, head: float = 0.12, **line: Any
) -> None:
    """A straight arrow from `point` to `point + vector`, for a force or a velocity, on axes with equal scales.

    `vector` is in the panel's units, so scale it. So is `head`, the length of a long arrow's head: about 1/30 of the
    panel's width looks right.
    """
    start, shaft = as_complex(point), as_complex(vector)
    pen, barb = Pen(ax, color, **{"zorder": ARROWS, **line}), head_of(shaft, head)
    _arrow(pen, np.array([start, start + shaft - 0.7 * barb]), start + shaft, barb)


def torque(
    ax: Axes,
    centre: ArrayLike,
    size: float,
    color: str = style.INK,
    *,
    radius: float = 0.25,
    facing: float = np.pi,
    **line: Any,
) -> None:
    """A curved arrow about `centre`, anticlockwise for a positive `size`.

    Give `size` as the torque over a typical or limiting torque: 1 is about half a turn, and no size closes the circle.
    `facing` is the angle of the arc's middle from straight down, anticlockwise. The default is above the centre, and
    a link's angle plus π keeps it clear of that link.
    """
    sweep = 1.75 * np.pi * np.tanh(size / 1.5)
    head = 0.45 * np.tanh(1.5 * sweep)  # In radians, with the sign of the sweep.
    origin, tail = as_complex(centre), -1j * radius * np.exp(1j * (facing - sweep / 2))
    arc = origin + tail * np.exp(1j * (sweep - 0.7 * head) * _ALONG_ARC)
    neck, tip = origin + tail * np.exp(1j * np.array([sweep - head, sweep]))
    _arrow(Pen(ax, color, **{"zorder": ARROWS, **line}), arc, tip, tip - neck)


def head_of(shaft: Any, head: float) -> Any:
    """The vector along an arrow's head: `head` long on a long shaft, and two thirds of a very short one."""
    return shaft * head / np.hypot(abs(shaft), 1.5 * head)


def _arrow(pen: Pen, shaft: Any, tip: complex, barb: complex) -> None:
    # A round cap or an edge would leave a dot where the arrow has vanished.
    pen.main_line(shaft, 1.6, cap="butt")
    pen.shape(tip + barb * _HEAD, width=0)
