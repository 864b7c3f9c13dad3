"""Bodies in three dimensions, drawn on a sketch panel from one fixed viewpoint. Spatial z is up."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lib.dynamics import Array
from lib.widgets import style
from lib.widgets.drawing import arrow, label

_AZIMUTH, _ELEVATION = np.radians([32, 20])
_TO_EYE = np.array([*np.cos(_ELEVATION) * np.array([np.cos(_AZIMUTH), np.sin(_AZIMUTH)]), np.sin(_ELEVATION)])
_RIGHT = np.array([-np.sin(_AZIMUTH), np.cos(_AZIMUTH), 0])
_SCREEN = np.column_stack([_RIGHT, np.cross(_TO_EYE, _RIGHT)])
_SQUARE = np.array([[1, 1, 1], [1, 1, -1], [1, -1, -1], [1, -1, 1], [1, 1, 1]]) / 2
_AXES = (style.FIRST, style.SECOND, style.THIRD)


def project(points: ArrayLike) -> Array:
    """Spatial points (…, 3) as points of the panel (…, 2), without perspective."""
    return np.asarray(points, dtype=float) @ _SCREEN


def spatial_axes(ax: Axes, length: float, origin: ArrayLike = (0, 0, 0)) -> None:
    """Three grey arrows named x, y and z, for a background."""
    for name, direction, offset in zip("xyz", np.eye(3), [(-3, -2), (4, 0), (0, 3)], strict=True):
        tip = project(np.add(origin, length * direction))
        arrow(ax, project(origin), tip, style.GREY, linewidth=0.8)
        label(ax, tip, name, style.GREY, offset)


def brick(ax: Axes, R: ArrayLike, size: ArrayLike, centre: ArrayLike = (0, 0, 0), reach: float = 0.4) -> None:
    """A solid box with the sides `size` along the columns of R. Each body axis stands `reach` out of its face."""
    sides = np.asarray(size, dtype=float)
    for face in _visible_faces(R, size, centre):
        ax.fill(*face.T, facecolor=style.FAINT, edgecolor=style.INK, linewidth=1, joinstyle="round", zorder=3)
    for i, (direction, line) in enumerate(zip(np.transpose(R), _AXES, strict=True)):
        ends = project(np.add(centre, np.outer([sides[i] / 2, sides[i] / 2 + reach], direction)))
        depth = 4 if direction @ _TO_EYE > 0 else 2.5
        ax.plot(*ends.T, **line, marker="os^"[i], markevery=[1], zorder=depth, label=f"axis {i + 1}")


def outline(ax: Axes, R: ArrayLike, size: ArrayLike, centre: ArrayLike = (0, 0, 0), **props: Any) -> None:
    """The visible edges of such a box, as one line, for a target or a comparison."""
    pieces = [np.vstack([face, [np.nan, np.nan]]) for face in _visible_faces(R, size, centre)]
    ax.plot(*np.vstack(pieces).T, **{"color": style.GREY, "linewidth": 1, "zorder": 5, **props})


def _visible_faces(R: ArrayLike, size: ArrayLike, centre: ArrayLike) -> list[Array]:
    """Of each pair of faces, the one that is turned to the eye."""
    axes = np.transpose(R)
    towards = np.where(axes @ _TO_EYE > 0, 1, -1)
    corners = (towards[i] * np.roll(_SQUARE, i, axis=1) * size for i in range(3))
    return [project(face @ axes + centre) for face in corners]
