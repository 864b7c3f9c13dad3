"""What does not move: hatched floors, walls and ceilings, and the bracket that holds a pivot."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lib.widgets import style
from lib.widgets.machines.pen import scenery_pen
from lib.widgets.machines.shapes import as_complex, circle, strokes, unit

_SIDES = {"above": 1j, "below": -1j, "left": -1 + 0j, "right": 1 + 0j}


def surface(ax: Axes, start: ArrayLike, end: ArrayLike, hatch: float = 0.06) -> None:
    """A fixed surface between two points, hatched `hatch` deep on the right of one who walks from start to end."""
    hatched(ax, as_complex(start), as_complex(end), hatch)


def ground(ax: Axes, span: tuple[float, float], level: float = 0.0, hatch: float = 0.06) -> None:
    """A floor at the height `level`, from x = span[0] to span[1], hatched `hatch` deep below."""
    surface(ax, (min(span), level), (max(span), level), hatch)


def wall(ax: Axes, x: float, span: tuple[float, float], side: str = "left", hatch: float = 0.06) -> None:
    """A wall at `x`, from y = span[0] to span[1], hatched `hatch` deep on its "left" or "right"."""
    if side not in ("left", "right"):
        raise ValueError(f"side is {side!r}. A wall is hatched on its 'left' or 'right'.")
    start, end = sorted(span, reverse=side == "left")
    surface(ax, (x, start), (x, end), hatch)


def hatched(ax: Axes, start: complex, end: complex, depth: float) -> None:
    """`surface`, between complex points."""
    along, pen = unit(end - start), scenery_pen(ax)
    roots = np.linspace(start + depth * along, end, max(2, round(abs(end - start) / depth)))
    pen.line(strokes(*np.column_stack([roots, roots - (1 + 1j) * depth * along])), 0.6)
    pen.line(np.array([start, end]), 1.2)


def towards(mount: str) -> complex:
    """The direction from a pivot to what it is mounted on."""
    if mount not in _SIDES:
        raise ValueError(f"mount is {mount!r}. Choose from {list(_SIDES)}.")
    return _SIDES[mount]


def bracket(ax: Axes, pivot: complex, size: float, mount: str) -> None:
    """A lug that holds `pivot` at `size` from a hatched surface. It all lies within 1.7 `size` in x and in y."""
    out = size * towards(mount)
    lug = np.concatenate([[1 + 0.8j], 0.45 * circle()[5:20], [1 - 0.8j]])
    scenery_pen(ax).shape(pivot + out * lug, style.FAINT, width=0.9)
    hatched(ax, pivot + out * (1 - 1.7j), pivot + out * (1 + 1.7j), 0.42 * size)
