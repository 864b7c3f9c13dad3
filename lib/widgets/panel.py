"""One set of fixed axes. Panels sit side by side on a wide screen and stack on a narrow one."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, NullFormatter

from lib.widgets import svg

WIDTH = 252.0
"""Points. At this width 9-point text is still 12 px on a phone."""


@dataclass(frozen=True)
class Panel:
    """Axes with fixed limits. With neither axis labelled it is a sketch: equal scales and no frame.

    The build refuses a curve that leaves the limits unless `crop` says that it is meant to.
    """

    xlim: tuple[float, float]
    ylim: tuple[float, float]
    xlabel: str = ""
    ylabel: str = ""
    title: str = ""
    xlog: bool = False
    ylog: bool = False
    equal: bool = False
    crop: bool = False
    height: float = 198.0


class Canvas:
    """A panel being drawn: a background that is rendered once, under a layer that changes."""

    def __init__(self, panel: Panel) -> None:
        self.panel = panel
        self.figure = Figure(figsize=(WIDTH / 72, panel.height / 72), dpi=72, layout="constrained")
        self.ax = self.figure.add_subplot(
            xscale="log" if panel.xlog else "linear", yscale="log" if panel.ylog else "linear"
        )
        self.ax.set(
            xlim=panel.xlim, ylim=panel.ylim, xlabel=panel.xlabel, ylabel=panel.ylabel, title=panel.title
        )
        if not panel.xlog:
            self.ax.locator_params("x", nbins=6)  # The default crowds labels such as −0.75.
        for axis, log, limits in [
            (self.ax.xaxis, panel.xlog, panel.xlim),
            (self.ax.yaxis, panel.ylog, panel.ylim),
        ]:
            if log and limits[1] < 300 * limits[0]:
                # Over a decade or two the default labels every minor tick, as 2×10⁻¹, 3×10⁻¹ and so on.
                axis.set_major_locator(LogLocator(subs=(1, 3)))
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter(NullFormatter())
        if not (panel.xlabel or panel.ylabel):
            self.ax.set_axis_off()
        if panel.equal or not self.ax.axison:
            self.ax.set_aspect("equal")
        self._ruler = svg.Renderer(WIDTH, panel.height)

    def freeze(self, prefix: str) -> str:
        """Fix the layout and everything drawn so far; return it as SVG."""
        self.figure.draw_without_rendering()
        self.figure.set_layout_engine("none")
        self._fixed = set(self.ax.get_children())
        self._limits = self.ax.get_xlim(), self.ax.get_ylim()
        definitions, body = svg.fragments(self.figure, WIDTH, self.panel.height, prefix)
        return "".join([*definitions, body])

    def layer(self, prefix: str) -> list[str]:
        """What has been drawn since `freeze`, as SVG fragments. Equal artists give equal fragments."""
        if (self.ax.get_xlim(), self.ax.get_ylim()) != self._limits:
            self.ax.set(xlim=self._limits[0], ylim=self._limits[1])
            raise ValueError(
                "draw changed the axis limits, but the axes are drawn once. Set them in the Panel."
            )
        artists = sorted(self._added(), key=Artist.get_zorder)
        drawn = [svg.fragments(artist, WIDTH, self.panel.height, prefix) for artist in artists]
        definitions = dict.fromkeys(d for found, _ in drawn for d in found)
        return [*definitions, *(body for _, body in drawn)]

    def clear(self) -> None:
        """Remove what the last frame drew, and keep the background."""
        for artist in self._added():
            artist.remove()
        self.ax.containers.clear()
        self.ax.set_prop_cycle(None)

    def faults(self) -> list[str]:
        """What a reader would see wrong: curves cut off by the frame, labels that collide or leave the panel."""
        found = [] if self.panel.crop else [fault for line in self.ax.lines if (fault := self._cut_off(line))]
        ruler: Any = self._ruler
        boxes = [
            (t.get_text(), Text.get_window_extent(t, ruler).padded(-1)) for t in self.ax.texts if t.get_text()
        ]
        for text, box in boxes:
            if box.x0 < 0 or box.y0 < 0 or box.x1 > WIDTH or box.y1 > self.panel.height:
                found.append(f"the label {text!r} leaves the panel")
        found += [
            f"the labels {a!r} and {b!r} overlap"
            for (a, p), (b, q) in combinations(boxes, 2)
            if p.overlaps(q)
        ]
        return found

    def _cut_off(self, line: Line2D) -> str:
        if line.get_transform() != self.ax.transData:
            return ""
        data = np.asarray(line.get_xydata())
        points = self.ax.transData.transform(data)
        frame = self.ax.bbox.padded(1)
        beyond = np.maximum(frame.min - points, points - frame.max).max(axis=1, initial=0)
        if not (beyond > 0).any():
            return ""
        x, y = data[np.nanargmax(beyond)]
        return f"a curve reaches ({x:.4g}, {y:.4g}), outside the limits (widen them, or set crop=True)"

    def _added(self) -> list[Artist]:
        return [artist for artist in self.ax.get_children() if artist not in self._fixed]
