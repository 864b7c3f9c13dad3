"""A quadrotor in space. Rotors 1 to 4 lie on its +x, +y, −x and −y axes, and thrust along its +z axis."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lib.dynamics import Array
from lib.widgets import solids, style
from lib.widgets.machines.arrows import head_of
from lib.widgets.machines.framing import frame
from lib.widgets.machines.pen import Pen
from lib.widgets.machines.shapes import Outline, as_complex, circle, strokes
from lib.widgets.panel import Panel

View = Callable[[ArrayLike], Array]

# In lengths of an arm.
_ROTOR, _SHAFT = 0.44, 0.18
_ARMS = np.array([[1, 0, 0], [0, 1, 0], [-1, 0, 0], [0, -1, 0]])
_BLADES = 0.28 * np.array([[-1, 1, 0], [1, 1, 0], [-1, 1, 0], [1, 1, 0]])
_HULL = np.array([0.28, 0.28, 0.17])
_ARROW = np.array([-1 + 0.45j, 0, -1 - 0.45j])


def side_view(points: ArrayLike) -> Array:
    """Spatial points (…, 3) from along the x axis and a little above. Where x = 0 they are (y, z) exactly."""
    return np.asarray(points, dtype=float) @ np.array([[0, -0.3], [1, 0], [0, 1]])


def quadrotor(
    ax: Axes,
    R: ArrayLike,
    centre: ArrayLike = (0, 0, 0),
    color: str = style.INK,
    *,
    arm: float = 1.0,
    thrusts: ArrayLike | None = None,
    view: View = solids.project,
    ghost: bool = False,
    **line: Any,
) -> None:
    """The vehicle at the spatial point `centre`, with its body axes along the columns of R.

    `arm` is the distance from its centre to a rotor. `thrusts` (4,) adds a red arrow on each rotor, whose length is
    given in arms: divide the forces by that of hovering, say. A negative one points down. `view` is `solids.project`
    or `side_view`. A ghost has no arrows.
    """
    pen, middle = Pen(ax, color, ghost, **line), as_complex(view(centre))
    axes = arm * as_complex(view(np.transpose(R)))
    x, y, up = axes
    motors = middle + _ARMS @ axes
    hubs = motors + _SHAFT * up
    rotors = hubs[:, None] + _ROTOR * (x * circle(16).real + y * circle(16).imag)
    spars = strokes(*([hubs[i], motors[i], motors[i + 2], hubs[i + 2]] for i in (0, 1)))
    if pen.ghost:
        pen.skeleton(spars, strokes(*rotors))
        return
    for rotor in rotors:
        pen.shape(rotor, style.FAINT, style.GREY, 0.7)
    pen.line(strokes(*(hubs[:, None] + np.outer(_BLADES @ axes, [-1, 1]))), 1.1)
    pen.main_line(spars, 2.2)
    pen.shape(middle + _silhouette(_HULL * axes))
    if thrusts is not None:
        shafts = up * np.asarray(thrusts, dtype=float)
        tips = hubs + shafts
        heads = tips[:, None] + head_of(shafts, 0.2 * arm)[:, None] * _ARROW
        pen.line(strokes(*np.column_stack([hubs, tips]), *heads), 1.4, color=style.RED, solid_capstyle="butt")


def quadrotor_panel(
    centres: ArrayLike = (0, 0, 0), *, arm: float = 1.0, view: View = solids.project, **options: Any
) -> Panel:
    """A panel for the vehicle at all of `centres` (…, 3), in any attitude, with thrust arrows up to one arm long."""
    return frame([as_complex(view(centres))], 1.65 * arm, **options)


def _silhouette(semi_axes: Outline) -> Outline:
    """The outline of an ellipsoid, from its three semi-axes as they are seen."""
    seen = np.array([semi_axes.real, semi_axes.imag])
    first, second = as_complex(np.linalg.cholesky(seen @ seen.T).T)
    return first * circle(16).real + second * circle(16).imag
