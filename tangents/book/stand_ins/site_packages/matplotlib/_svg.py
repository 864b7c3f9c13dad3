"""A figure as an SVG document. Lengths are in pixels."""

import re
import textwrap
from html import escape
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ._figure import Axes, Curve, Figure
from ._scale import ticks
from ._style import DASHES, MARKERS, Style
from ._words import plain

WIDTH, LEFT, RIGHT = 480, 82, 458
"""The picture's width, and the sides of each frame."""
FONT, LETTER, LINE = 14, 7.6, 19
"""The size of text, a generous width for one letter, and the height of a line."""
FAR = 10_000
"""Lines are cut at this distance, because browsers misdraw enormous coordinates."""
Point = list[float]


class Ruler(NamedTuple):
    """Takes the coordinates in `span` to the pixels from `start` to `end`."""

    span: tuple[float, float]
    start: float
    end: float

    def pixels(self, coordinates: np.ndarray | float) -> np.ndarray:
        with np.errstate(over="ignore"):
            fraction = np.subtract(coordinates, self.span[0]) / (self.span[1] - self.span[0])
        return self.start + np.clip(fraction, -1e300, 1e300) * (self.end - self.start)

    def density(self) -> float:
        return abs((self.span[1] - self.span[0]) / (self.end - self.start))

    def widened(self, density: float) -> "Ruler":
        middle, half = sum(self.span) / 2, (self.span[1] - self.span[0]) / 2 * (density / self.density())
        return self._replace(span=(middle - half, middle + half))


class Drawing:
    """Grows down the page."""

    def __init__(self, figure: Figure) -> None:
        self.parts: list[str] = []
        self.bottom = 4.0
        self._paragraph(figure.heading, bold=True)
        for axes in figure.axes:
            self._axes(axes, height=250 if len(figure.axes) == 1 or axes.equal else 160)

    def svg(self) -> str:
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{self.bottom:g}" '
            f'viewBox="0 0 {WIDTH} {self.bottom:g}" font-family="sans-serif" font-size="{FONT}">'
            f'<rect width="100%" height="100%" fill="white"/>{"".join(self.parts)}</svg>'
        )

    def _axes(self, axes: Axes, height: int) -> None:
        self._paragraph(axes.words["title"], bold=True)
        x, y = Ruler(axes.x.span(), LEFT, RIGHT), Ruler(axes.y.span(), height, 0)
        if axes.equal:
            density = max(x.density(), y.density())
            x, y = x.widened(density), y.widened(density)
        y_ticks, y_note = ticks(y.span, axes.y.log, 8 if height > 200 else 6)
        x_ticks, x_note = ticks(x.span, axes.x.log, 8)
        if sum(len(label) + 1 for label in x_ticks.values()) * LETTER > 0.85 * (RIGHT - LEFT):
            x_ticks, x_note = ticks(x.span, axes.x.log, 5)
        top = self.bottom + 10 + (LINE if y_note else 0)
        y, self.bottom = y._replace(start=top + height, end=top), top + height

        for coordinate, label in x_ticks.items():
            at = float(x.pixels(coordinate))
            self._tick(f"M{at:.2f} {self.bottom:g}", "v4", f"V{top:g}" if "x" in axes.grid_lines else "")
            self._text(label, at, self.bottom + LINE, "middle", 'class="x"')
        for coordinate, label in y_ticks.items():
            at = float(y.pixels(coordinate))
            self._tick(f"M{LEFT} {at:.2f}", "h-4", f"H{RIGHT}" if "y" in axes.grid_lines else "")
            self._text(label, LEFT - 7, at, "end", 'class="y" dy="0.35em"')
        frame, clip = f'x="{LEFT}" y="{top:g}" width="{RIGHT - LEFT}" height="{height}"', f"frame{top:g}"
        curves = "".join(_marks(_pixels(curve, axes, x, y), curve.style) for curve in axes.curves)
        self.parts.append(
            f'<clipPath id="{clip}"><rect {frame}/></clipPath><g clip-path="url(#{clip})">{curves}</g>'
            f'<rect {frame} fill="none" stroke="#444"/>'
        )
        self._text(y_note, LEFT, top - 6, "start", 'class="y-offset"')
        side = plain(axes.words["ylabel"])
        squeeze = f' textLength="{height + 20}" lengthAdjust="spacingAndGlyphs"'
        squeeze = squeeze if len(side) * LETTER > 1.2 * (height + 20) else ""
        self._text(side, -(top + height / 2), FONT, "middle", f'transform="rotate(-90)"{squeeze}')
        self.bottom += LINE
        if x_note:
            self.bottom += LINE
            self._text(x_note, RIGHT, self.bottom, "end", 'class="x-offset"')
        self._paragraph(axes.words["xlabel"])
        self._legend(axes.listed)
        self.bottom += 10

    def _legend(self, curves: list[Curve]) -> None:
        left = float(WIDTH)
        for curve in curves:
            lines = textwrap.wrap(plain(curve.label), 46) or [""]
            width = 34 + LETTER * max(map(len, lines))
            if left + width > WIDTH:
                left, self.bottom = LEFT, self.bottom + LINE
            sample = np.array([[left, self.bottom - 5], [left + 28, self.bottom - 5]])
            self.parts.append(_line(sample, curve.style) + _markers(sample.mean(axis=0)[None], curve.style))
            for i, line in enumerate(lines):
                self._text(line, left + 34, self.bottom + i * LINE, "start")
            left, self.bottom = left + width + 14, self.bottom + LINE * (len(lines) - 1)

    def _paragraph(self, words: str, bold: bool = False) -> None:
        for line in textwrap.wrap(plain(words), 48):
            self.bottom += LINE
            self._text(line, (LEFT + RIGHT) / 2, self.bottom, "middle", 'font-weight="bold"' if bold else "")

    def _tick(self, start: str, mark: str, grid_line: str) -> None:
        if grid_line:
            self.parts.append(f'<path d="{start}{grid_line}" stroke="#ddd"/>')
        self.parts.append(f'<path d="{start}{mark}" stroke="#444"/>')

    def _text(self, words: str, x: float, y: float, anchor: str, more: str = "") -> None:
        if words:
            self.parts.append(
                f'<text x="{x:.2f}" y="{y:.2f}" text-anchor="{anchor}" {more}>{escape(words)}</text>'
            )


def _pixels(curve: Curve, axes: Axes, x: Ruler, y: Ruler) -> np.ndarray:
    """A row for each point."""
    return np.column_stack(
        [
            ruler._replace(span=(0, 1)).pixels(values)
            if curve.across == name
            else ruler.pixels(scale.coordinates(values))
            for name, values, scale, ruler in (("x", curve.x, axes.x, x), ("y", curve.y, axes.y, y))
        ]
    )


def _marks(points: np.ndarray, style: Style) -> str:
    return _line(points, style) + _markers(points, style)


def _line(points: np.ndarray, style: Style) -> str:
    if not style.linestyle:
        return ""
    steps, pen = [], None
    known, near = np.isfinite(points).all(axis=1), (np.abs(points) <= FAR).all(axis=1).tolist()
    for i, (start, end) in enumerate(pairwise(points.tolist())):
        if not (near[i] and near[i + 1]):
            if not (known[i] and known[i + 1] and (part := _cut(start, end))):
                pen = None
                continue
            start, end = part
        if start != pen:
            steps.append(f"M{start[0]:.2f} {start[1]:.2f}")
        steps.append(f"L{end[0]:.2f} {end[1]:.2f}")
        pen = end
    dashes = " ".join(f"{length * style.linewidth:g}" for length in DASHES[style.linestyle]) or "none"
    return (
        f'<path class="line" d="{"".join(steps)}" fill="none" stroke="{style.color}" opacity="{style.alpha:g}" '
        f'stroke-width="{1.2 * style.linewidth:g}" stroke-dasharray="{dashes}" stroke-linejoin="round"/>'
    )


def _cut(start: Point, end: Point) -> tuple[Point, Point] | None:
    """The part of a segment that is not FAR away."""
    for axis, side in ((0, 1), (0, -1), (1, 1), (1, -1)):
        start_out, end_out = side * start[axis] > FAR, side * end[axis] > FAR
        if start_out and end_out:
            return None
        if start_out or end_out:
            inner, outer = (end, start) if start_out else (start, end)
            fraction = (side * FAR - inner[axis]) / (outer[axis] - inner[axis])
            edge = [a + fraction * (b - a) for a, b in zip(inner, outer, strict=True)]
            edge[axis] = side * FAR
            start, end = (edge, end) if start_out else (start, edge)
    return start, end


def _markers(points: np.ndarray, style: Style) -> str:
    if not style.marker:
        return ""
    shape = _resized(MARKERS[style.marker], style.markersize / 6)
    steps = "".join(
        f"M{x:.2f} {y:.2f}{shape}" for x, y in points[(np.abs(points) <= FAR).all(axis=1)].tolist()
    )
    return (
        f'<path class="markers" d="{steps}" fill="{style.color}" stroke="{style.color}" '
        f'stroke-width="1.3" opacity="{style.alpha:g}"/>'
    )


def _resized(path: str, factor: float) -> str:
    """The flags of an arc, "0 1 0", are not lengths."""
    return re.sub(r"( 0 1 0 )|\d+", lambda match: match[1] or f"{int(match[0]) * factor:.3g}", path)
