"""Figures and axes, which record what is to be drawn. Keywords for fonts and placing are accepted and ignored."""

from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np

from ._scale import Scale
from ._style import CYCLE, Style, needs_notebook, style_of

MAX_POINTS, MAX_CURVES, MAX_AXES = 100_000, 1_000, 12
"""In one figure."""


@dataclass(eq=False)
class Curve:
    """Along the axis named by `across`, if any, it is measured in fractions of the frame."""

    x: np.ndarray
    y: np.ndarray
    style: Style
    label: str
    across: str = ""

    def get_color(self) -> str:
        return self.style.color


class Axes:
    def __init__(self, figure: "Figure") -> None:
        self.figure = figure
        self.curves: list[Curve] = []
        self.x, self.y = Scale(), Scale()
        self.words = {"title": "", "xlabel": "", "ylabel": ""}
        self.listed: list[Curve] = []
        self.grid_lines: set[str] = set()
        self.equal = False
        self._line_colours, self._scatter_colours = cycle(CYCLE.values()), cycle(CYCLE.values())

    def plot(self, *arguments: Any, label: Any = None, **keywords: Any) -> list[Curve]:
        """Any number of groups [x], y, [format]. Each column of a matrix is a curve."""
        rest, curves = list(arguments), []
        while rest:
            data = [_numbers(rest.pop(0))]
            if rest and not isinstance(rest[0], str):
                data.append(_numbers(rest.pop(0)))
            format_string = rest.pop(0) if rest and isinstance(rest[0], str) else ""
            columns = _columns(data[0] if len(data) == 2 else np.arange(len(data[0])), data[-1])
            several = np.ndim(label) and len(columns) > 1
            if several and len(label) != len(columns):
                raise ValueError(f"There are {len(columns)} curves and {len(label)} labels.")
            for i, (x, y) in enumerate(columns):
                style = style_of(format_string, keywords)
                style.color = style.color or next(self._line_colours)
                curves.append(self._add(x, y, style, label[i] if several else label))
        return curves

    def semilogx(self, *arguments: Any, **keywords: Any) -> list[Curve]:
        self.x.log = True
        return self.plot(*arguments, **keywords)

    def semilogy(self, *arguments: Any, **keywords: Any) -> list[Curve]:
        self.y.log = True
        return self.plot(*arguments, **keywords)

    def loglog(self, *arguments: Any, **keywords: Any) -> list[Curve]:
        self.x.log = self.y.log = True
        return self.plot(*arguments, **keywords)

    def scatter(
        self, x: Any, y: Any, s: Any = None, c: Any = None, *, label: Any = None, **keywords: Any
    ) -> Curve:
        x, y = _numbers(x).ravel(), _numbers(y).ravel()
        if x.size != y.size:
            raise ValueError("x and y must be the same size")
        if np.ndim(s) or np.shape(c) == x.shape:
            raise needs_notebook(
                "scatter with a size or colour for each point", "Here, give one for them all."
            )
        style = style_of("o", {"markersize": None if s is None else s**0.5, "c": c} | keywords)
        style.color, style.linestyle = style.color or next(self._scatter_colours), ""
        return self._add(x, y, style, label)

    def axhline(
        self, y: float = 0, xmin: float = 0, xmax: float = 1, *, label: Any = None, **keywords: Any
    ) -> Curve:
        return self._add(_numbers([xmin, xmax]), _numbers(y).repeat(2), style_of("C0", keywords), label, "x")

    def axvline(
        self, x: float = 0, ymin: float = 0, ymax: float = 1, *, label: Any = None, **keywords: Any
    ) -> Curve:
        return self._add(_numbers(x).repeat(2), _numbers([ymin, ymax]), style_of("C0", keywords), label, "y")

    def set_title(self, label: Any, **_font: Any) -> None:
        self.words["title"] = str(label)

    def set_xlabel(self, xlabel: Any, **_font: Any) -> None:
        self.words["xlabel"] = str(xlabel)

    def set_ylabel(self, ylabel: Any, **_font: Any) -> None:
        self.words["ylabel"] = str(ylabel)

    def set_xlim(self, left: Any = None, right: Any = None) -> tuple[float, float]:
        return self.x.fix(left, right)

    def set_ylim(self, bottom: Any = None, top: Any = None) -> tuple[float, float]:
        return self.y.fix(bottom, top)

    def set_xscale(self, value: str) -> None:
        self.x.set_kind(value)

    def set_yscale(self, value: str) -> None:
        self.y.set_kind(value)

    def set_aspect(self, aspect: Any, adjustable: Any = None) -> None:
        if aspect not in ("equal", 1, "auto"):
            raise needs_notebook(f"The aspect {aspect!r}", "Here it is 'equal' or 'auto'.")
        self.equal = aspect != "auto"

    def set(self, **settings: Any) -> None:
        """Calls `set_name(value)` for each name=value."""
        for name, value in settings.items():
            getattr(self, f"set_{name}")(value)

    def axis(self, option: Any = None) -> tuple[float, ...]:
        """Takes "equal", or the limits [left, right, bottom, top]."""
        if isinstance(option, str):
            self.set_aspect("equal" if option == "scaled" else option)
        elif option is not None:
            left, right, bottom, top = option
            self.set(xlim=(left, right), ylim=(bottom, top))
        return *self.set_xlim(), *self.set_ylim()

    def grid(self, visible: Any = None, which: str = "major", axis: str = "both", **look: Any) -> None:
        names = {"x", "y"} if axis == "both" else {axis}
        if visible is None and not look:
            self.grid_lines ^= names
        else:
            self.grid_lines = self.grid_lines | names if visible or look else self.grid_lines - names

    def legend(self, *arguments: Any, handles: Any = None, labels: Any = None, **_placing: Any) -> None:
        """Lists the labelled curves under the axes. It also takes labels, or curves and then labels."""
        if arguments:
            handles, labels = arguments if len(arguments) == 2 else (handles, arguments[0])
        curves = self.curves if handles is None else handles
        labels = [curve.label for curve in curves] if labels is None else map(str, labels)
        self.listed = [
            Curve(curve.x, curve.y, curve.style, label)
            for curve, label in zip(curves, labels, strict=False)
            if label and not label.startswith("_")
        ]

    def _add(self, x: np.ndarray, y: np.ndarray, style: Style, label: Any, across: str = "") -> Curve:
        if x.shape != y.shape:
            raise ValueError("Give one number for each horizontal or vertical line.")
        self.figure.make_room(len(x))
        self.curves.append(Curve(x, y, style, "" if label is None else str(label), across))
        for name, scale, values in (("x", self.x, x), ("y", self.y, y)):
            if name != across:
                scale.values.append(values[np.isfinite(x) & np.isfinite(y)])
        return self.curves[-1]


class Figure:
    """Its axes are drawn one under another, to suit a narrow page."""

    def __init__(self, name: Any) -> None:
        self.name, self.heading = name, ""
        self.places: dict[tuple[int, int, int], Axes] = {}
        self._current: Axes | None = None
        self._points = self._curves = 0

    @property
    def axes(self) -> list[Axes]:
        return [self.places[place] for place in sorted(self.places, key=lambda place: place[2])]

    def gca(self) -> Axes:
        return self._current or self.add_subplot()

    def add_subplot(self, *place: int, **settings: Any) -> Axes:
        """The axes at (rows, columns, index), which may be written as three digits."""
        rows, columns, index = place if len(place) > 1 else map(int, str(place[0] if place else 111))
        if settings.keys() & {"projection", "polar", "sharex", "sharey"} or np.ndim(index):
            raise needs_notebook("This kind of subplot", "Here, use plt.subplots for flat, rectangular axes.")
        if not 1 <= index <= rows * columns <= MAX_AXES:
            raise ValueError(f"A figure here has 1 to {MAX_AXES} axes, numbered from 1.")
        self._current = self.places.setdefault((rows, columns, index), Axes(self))
        self._current.set(**settings)
        return self._current

    def suptitle(self, t: Any, **_font: Any) -> None:
        self.heading = str(t)

    def tight_layout(self, **_padding: Any) -> None:
        """The layout is always tight."""

    def make_room(self, points: int) -> None:
        """Counts one more curve."""
        if self._points + points > MAX_POINTS or self._curves == MAX_CURVES:
            raise ValueError(
                f"A figure here holds {MAX_POINTS:,} points in {MAX_CURVES:,} curves at most. Plot fewer, as in "
                "x[::10], and check that time runs down the rows of a matrix."
            )
        self._points, self._curves = self._points + points, self._curves + 1


def _numbers(values: Any) -> np.ndarray:
    """A copy, so that later changes to the array do not change the picture."""
    array = np.asarray(values)
    if array.dtype.kind in "USMm":
        raise needs_notebook("Plotting words or dates", "Here, give numbers.")
    if array.dtype.kind == "c" and array.imag.any():
        raise TypeError("These numbers are complex. Plot their .real, .imag or abs().")
    array = np.array(array.real, dtype=float, ndmin=1)
    return np.where(getattr(values, "mask", False), np.nan, array)


def _columns(x: np.ndarray, y: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    if len(x) != len(y):
        raise ValueError(f"x and y must have same first dimension, but have shapes {x.shape} and {y.shape}")
    if x.ndim > 2 or y.ndim > 2:
        raise ValueError(f"x and y can be no greater than 2D, but have shapes {x.shape} and {y.shape}")
    return list(zip(*np.broadcast_arrays(np.atleast_2d(x.T), np.atleast_2d(y.T)), strict=True))
