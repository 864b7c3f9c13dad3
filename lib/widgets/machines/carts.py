"""A cart on a level track, and the spring that may tie it to a wall. Its proportions follow its width."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lib.widgets import style
from lib.widgets.machines import surfaces
from lib.widgets.machines.framing import frame
from lib.widgets.machines.pen import Pen
from lib.widgets.machines.shapes import as_complex, box, circle, closed, strokes, unit
from lib.widgets.panel import Panel

MIDDLE = 0.38
"""The height of the middle of the body above the track, in widths."""

_BODY = box(-0.5, 0.5, MIDDLE - 0.22, MIDDLE + 0.22, 0.07)
_WHEEL = 0.125
_AXLES = np.array([-0.28, 0.28]) + 1j * _WHEEL
_GHOST_WHEELS = strokes(*(_AXLES[:, None] + _WHEEL * np.exp(1j * np.radians(np.linspace(165, 375, 11)))))
_COILS = np.concatenate([[0], np.linspace(0.1, 0.9, 29)[[0, *range(1, 28, 2), 28]], [1]])
_ZIGZAG = np.array([0, 0, *[0.5, -0.5] * 7, 0, 0])
_WALL_HEIGHT = 0.9


def cart(
    ax: Axes,
    x: float,
    color: str = style.INK,
    *,
    width: float = 0.5,
    level: float = 0.0,
    spring_to: float | None = None,
    ghost: bool = False,
    **line: Any,
) -> None:
    """A cart centred on `x`, whose wheels roll on a track at the height `level`.

    The middle of its body, where a force is best drawn, is 0.38 `width` above the track, and its top 0.6 `width`.
    `spring_to` is the x of a wall on its left, to which a spring ties it. A ghost has no spring.
    """
    pen, place = Pen(ax, color, ghost, **line), x + 1j * level
    if pen.ghost:
        pen.skeleton(place + width * closed(_BODY), place + width * _GHOST_WHEELS)
        return
    if spring_to is not None:
        y = level + MIDDLE * width
        spring(ax, (spring_to, y), (x - width / 2, y), width=0.22 * width)
    pen.main_shape(place + width * _BODY)
    axles = place + width * _AXLES
    for axle in axles:
        pen.shape(axle + width * _WHEEL * circle(16), style.PAPER, width=1.3)
    pen.line(axles, 0, linestyle="none", marker="o", markersize=1.6)


def spring(
    ax: Axes, start: ArrayLike, end: ArrayLike, color: str = style.GREY, *, width: float = 0.12, **line: Any
) -> None:
    """A spring of seven coils, `width` across, between two points that never meet."""
    a, b = as_complex(start), as_complex(end)
    Pen(ax, color, **line).main_line(a + (b - a) * _COILS + 1j * width * unit(b - a) * _ZIGZAG, 1.2)


def cart_scenery(
    ax: Axes,
    positions: ArrayLike,
    *,
    width: float = 0.5,
    level: float = 0.0,
    left_wall: float | None = None,
    right_wall: float | None = None,
) -> None:
    """A track long enough for a cart at all of `positions`, or just the two extremes. It ends at a wall's x."""
    span, hatch = _track(positions, width, left_wall, right_wall), 0.13 * width
    surfaces.ground(ax, span, level, hatch)
    for x, side in [(left_wall, "left"), (right_wall, "right")]:
        if x is not None:
            surfaces.wall(ax, x, (level, level + _WALL_HEIGHT * width), side, hatch)


def cart_panel(
    positions: ArrayLike,
    *,
    width: float = 0.5,
    level: float = 0.0,
    left_wall: float | None = None,
    right_wall: float | None = None,
    **options: Any,
) -> Panel:
    """A panel for `cart_scenery` with the same arguments. It is as low as the cart allows."""
    left, right = _track(positions, width, left_wall, right_wall)
    corners = np.array([left, right + 1j * _WALL_HEIGHT * width]) + 1j * level
    return frame([corners], 0.2 * width, **options)


def _track(
    positions: ArrayLike, width: float, left_wall: float | None, right_wall: float | None
) -> tuple[float, float]:
    x = np.asarray(positions, dtype=float)
    left = x.min() - 0.75 * width if left_wall is None else left_wall
    right = x.max() + 0.75 * width if right_wall is None else right_wall
    return left, right
