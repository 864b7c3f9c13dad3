"""A sketch panel that a drawing fills."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lib.widgets.machines.shapes import as_complex
from lib.widgets.panel import WIDTH, Panel

_BORDER, _TITLE = 6.0, 14.0  # Points that the layout keeps for itself.


def panel_around(points: ArrayLike, margin: float = 0.0, **options: Any) -> Panel:
    """A sketch panel that holds `points` (…, 2), with `margin` to spare in their own units.

    The options are `include`, further points; `height`, the most that the panel may be, by default 180 points; and
    `title` or `crop`. A wide drawing gets a lower panel, and a tall one gets room on both sides for labels.
    """
    return frame([as_complex(points)], margin, **options)


def frame(
    parts: list[Any], margin: float, include: ArrayLike | None = None, height: float = 180.0, **options: Any
) -> Panel:
    """`panel_around`, for arrays of complex points."""
    extra = [] if include is None else [as_complex(include)]
    points = np.concatenate([np.ravel(part) for part in parts + extra])
    left, right = np.nanmin(points.real) - margin, np.nanmax(points.real) + margin
    bottom, top = np.nanmin(points.imag) - margin, np.nanmax(points.imag) + margin
    if not (left < right and bottom < top):
        raise ValueError("The points span no area. Give a margin above zero.")
    border = _BORDER + (_TITLE if options.get("title") else 0)
    scale = min((WIDTH - _BORDER) / (right - left), (height - border) / (top - bottom))
    middle, half = (left + right) / 2, (WIDTH - _BORDER) / scale / 2
    xlim, ylim = (float(middle - half), float(middle + half)), (float(bottom), float(top))
    return Panel(xlim, ylim, height=float(round(scale * (top - bottom) + border)), **options)
