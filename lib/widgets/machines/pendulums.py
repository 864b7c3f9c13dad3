"""A bob on a rod, on a fixed pivot or on a cart. Angles are in rad from straight down, positive anticlockwise."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lib.widgets import style
from lib.widgets.machines.carts import MIDDLE, cart, cart_scenery
from lib.widgets.machines.framing import frame
from lib.widgets.machines.pen import Pen
from lib.widgets.machines.shapes import as_complex, circle
from lib.widgets.machines.surfaces import bracket
from lib.widgets.panel import Panel

# In lengths of the rod.
_BOB, _BRACKET, _CART = 0.105, 0.12, 0.5
_GLINT = 0.62 * np.exp(1j * np.radians([105, 120, 135, 150, 165]))


def pendulum(
    ax: Axes,
    angle: float,
    color: str = style.INK,
    *,
    length: float = 1.0,
    pivot: ArrayLike = (0, 0),
    ghost: bool = False,
    **line: Any,
) -> None:
    """The rod and bob at `angle` from straight down, anticlockwise. For a tilt from upright, give π + tilt."""
    pen, top = Pen(ax, color, ghost, **line), as_complex(pivot)
    rod = -1j * length * np.exp(1j * angle)
    bob = top + rod + _BOB * length * circle()
    if pen.ghost:
        pen.skeleton(top + rod * np.array([0, 1 - _BOB]), bob)
        return
    pen.main_line(top + rod * np.array([0, 1]), 2.4)
    pen.shape(bob, width=0.5)
    pen.line(top + rod + _BOB * length * _GLINT, 1.0, color=style.PAPER, alpha=0.7)
    pen.pins(np.array([top]), 4.5)


def pendulum_scenery(
    ax: Axes, *, length: float = 1.0, pivot: ArrayLike = (0, 0), mount: str = "above"
) -> None:
    """The pivot's bracket, on a hatched surface "above" it, or "below" (for balancing), "left" or "right"."""
    bracket(ax, as_complex(pivot), _BRACKET * length, mount)


def pendulum_panel(
    angles: ArrayLike | None = None, *, length: float = 1.0, pivot: ArrayLike = (0, 0), **options: Any
) -> Panel:
    """A panel for every angle between the least and the greatest of `angles`, by default the whole circle."""
    parts = [_swept(angles), 1.7 * _BRACKET * circle(4)]
    return frame([as_complex(pivot) + length * part for part in parts], 0.05 * length, **options)


def cart_pole(
    ax: Axes,
    x: float,
    angle: float,
    color: str = style.INK,
    *,
    length: float = 1.0,
    ghost: bool = False,
    **line: Any,
) -> None:
    """A pendulum at `angle` from straight down, pivoted at (x, 0) on a grey cart half its length wide.

    To compare two angles on one cart, add a ghost `pendulum` with `pivot=(x, 0)`.
    """
    is_ghost = Pen(ax, color, ghost, **line).ghost
    unlabelled = {name: value for name, value in line.items() if name != "label"}
    width, paint = _CART * length, color if is_ghost else style.GREY
    cart(ax, x, paint, width=width, level=-MIDDLE * width, ghost=ghost, **unlabelled)
    pendulum(ax, angle, color, length=length, pivot=(x, 0), ghost=ghost, **line)


def cart_pole_scenery(ax: Axes, positions: ArrayLike = 0.0, *, length: float = 1.0) -> None:
    """The track under a cart that visits `positions`. It runs on for the pendulum's length at each end."""
    x, width = np.asarray(positions, dtype=float), _CART * length
    cart_scenery(ax, [x.min() - width, x.max() + width], width=width, level=-MIDDLE * width)


def cart_pole_panel(
    positions: ArrayLike = 0.0, angles: ArrayLike | None = None, *, length: float = 1.0, **options: Any
) -> Panel:
    """A panel for the cart at any of `positions`, with its pendulum anywhere in the range of `angles`."""
    x = np.asarray(positions, dtype=float)
    around = np.append(_swept(angles), [-0.9 - 0.26j, 0.9 + 0.12j])
    return frame([end + length * around for end in (x.min(), x.max())], 0.05 * length, **options)


def _swept(angles: ArrayLike | None) -> Any:
    """Points that bound the bob of a unit pendulum."""
    given = np.asarray([-np.pi, np.pi] if angles is None else angles, dtype=float)
    centres = -1j * np.exp(1j * np.linspace(given.min(), given.max(), 361))
    return centres[:, None] + _BOB * circle(4)
