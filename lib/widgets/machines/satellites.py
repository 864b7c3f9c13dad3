"""A satellite in a plane: a body and a dish between two solar panels. The outlines are in half-spans."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lib.widgets import style
from lib.widgets.machines.framing import frame
from lib.widgets.machines.pen import Pen
from lib.widgets.machines.shapes import as_complex, box, closed, strokes
from lib.widgets.panel import Panel

_BODY = box(-0.19, 0.19, -0.26, 0.26, 0.04)
_WING = box(0.32, 1, -0.19, 0.19)
_CELLS = strokes([0.19, 1], *([x - 0.19j, x + 0.19j] for x in np.linspace(0.32, 1, 4)[1:3]))
_STRUTS = strokes(_CELLS, -_CELLS, [0.26j, 0.54j])
_DISH = 0.52j + 0.2 * np.exp(1j * np.radians(np.linspace(-160, -20, 7)))
_GHOST_LINES = strokes(closed(_WING), -closed(_WING), [0.19, 0.32], [-0.19, -0.32])


def satellite(
    ax: Axes,
    centre: ArrayLike,
    color: str = style.INK,
    *,
    span: float = 1.0,
    angle: float = 0.0,
    ghost: bool = False,
    **line: Any,
) -> None:
    """A satellite at `centre`, `span` from tip to tip in the panel's units, on axes with equal scales.

    At `angle` zero its panels are level and its dish points up; a positive angle, in rad, turns it anticlockwise.
    A span of a sixth of the panel's width or more shows the detail. Draw its thrust with `force`.
    """
    pen, place, half = Pen(ax, color, ghost, **line), as_complex(centre), span / 2 * np.exp(1j * angle)
    if pen.ghost:
        pen.skeleton(place + half * _GHOST_LINES, place + half * strokes(closed(_BODY), closed(_DISH)))
        return
    for wing in (_WING, -_WING):
        pen.shape(place + half * wing, style.FAINT)
    pen.line(place + half * _STRUTS, 0.7)
    pen.shape(place + half * _DISH, style.PAPER)
    pen.main_shape(place + half * _BODY)


def satellite_panel(centres: ArrayLike, *, span: float = 1.0, **options: Any) -> Panel:
    """A panel for the satellite at all of `centres` (…, 2), at any angle."""
    return frame([as_complex(centres)], 0.55 * span, **options)
