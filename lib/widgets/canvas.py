"""A panel being drawn: a background that is rendered once, under a layer that changes."""

from itertools import combinations
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, NullFormatter

from lib import Array
from lib.widgets import captions, svg
from lib.widgets.frames import Mark
from lib.widgets.panel import WIDTH, Panel
from lib.widgets.quick_axes import QuickAxes
from lib.widgets.recorder import Recorder

HEADROOM = 0.15
"""The share of its range that a limit grows by beyond a curve, so that it seldom has to grow again."""


class Canvas:
    """Draw on `ax`, `freeze` that as the background, then draw and clear each frame. Ids start with `prefix`."""

    def __init__(self, panel: Panel, prefix: str) -> None:
        self.panel, self._prefix = panel, prefix
        self.figure = Figure(figsize=(WIDTH / 72, panel.height / 72), dpi=72, layout="constrained")
        self.ax: QuickAxes = self.figure.add_subplot(  # type: ignore[assignment]
            axes_class=QuickAxes,
            xscale="log" if panel.xlog else "linear",
            yscale="log" if panel.ylog else "linear",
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
        self._recorder = Recorder(WIDTH, panel.height, prefix)

    def freeze(self) -> None:
        """Fix the layout and everything drawn so far, which becomes `background`."""
        self._render_background()
        self.ax.settle(self._recorder)
        handles, labels = self.ax.get_legend_handles_labels()
        self._entries = {
            id(a): (a, captions.key_entry(a, text)) for a, text in zip(handles, labels, strict=True)
        }

    def layer(self) -> list[Mark]:
        """What has been drawn since `freeze`."""
        if (self.ax.get_xlim(), self.ax.get_ylim()) != self._limits:
            self.ax.set(xlim=self._limits[0], ylim=self._limits[1])
            raise ValueError(
                "draw changed the axis limits, but the axes are drawn once. Set them in the Panel."
            )
        return [mark for artist in self.ax.added() for mark in self.ax.marks(artist)]

    def key(self) -> list[Mark]:
        """An entry for each label, in the background or the frame."""
        entries = {}
        for artist, text in zip(*self.ax.get_legend_handles_labels(), strict=True):
            if id(artist) in self._entries and not getattr(artist, "stale", False):
                entries[text] = self._entries[id(artist)][1]
                continue
            entries[text] = captions.key_entry(artist, text)
            if self.ax.is_reused(artist) and not entries[text].shape.specs:
                self._entries[id(artist)] = artist, entries[text]
        return list(entries.values())

    def shares(self, points: Array) -> Array:
        """Data points (k, 2) as shares of the panel's width and height, from its top left corner."""
        return self._recorder.flipped(self.ax.transData.transform(points)) / (WIDTH, self.panel.height)

    def grow(self) -> bool:
        """Widen the limits to hold every curve, unless the panel crops them. Says whether they changed."""
        if not len(escaped := self._escaped()):
            return False
        shares = self.ax.transAxes.inverted().transform(self.ax.transData.transform(escaped))
        low, high = shares.min(axis=0).clip(max=0), shares.max(axis=0).clip(min=1)
        room = HEADROOM * (high - low)
        corners = [low - room * (low < -0.01), high + room * (high > 1.01)]
        xlim, ylim = self.ax.transData.inverted().transform(self.ax.transAxes.transform(corners)).T
        if not np.isfinite([xlim, ylim]).all():
            return False
        self.ax.set(xlim=xlim, ylim=ylim)
        with self.ax.background_only():
            self._render_background()
        return True

    def faults(self) -> list[str]:
        """What a reader would see wrong: curves cut off by the frame, labels that collide or leave the panel."""
        found = []
        if len(escaped := self._escaped()):
            x, y = escaped[np.abs(self.shares(escaped) - 0.5).max(axis=1).argmax()]
            found.append(
                f"a curve reaches ({x:.4g}, {y:.4g}), outside the limits (widen them, or set crop=True)"
            )
        ruler: Any = self._recorder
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

    def _escaped(self) -> Array:
        """The data points (k, 2) of curves that lie outside the limits."""
        curves = [] if self.panel.crop else self.ax.curves()
        data = np.vstack([np.empty((0, 2)), *curves])
        points, frame = self.ax.transData.transform(data), self.ax.bbox.padded(1)
        is_outside = ((points < frame.min) | (points > frame.max)).any(axis=1)
        return data[is_outside & np.isfinite(points).all(axis=1)]

    def _render_background(self) -> None:
        self.figure.set_layout_engine("constrained")
        engine: Any = self.figure.get_layout_engine()
        engine.execute(self.figure)
        self.figure.set_layout_engine("none")
        picture = svg.fragment(self.figure, WIDTH, self.panel.height, f"{self._prefix}b")
        self._limits = self.ax.get_xlim(), self.ax.get_ylim()
        x, y, width, height = self.ax.bbox.bounds
        box = (
            f'x="{x:.2f}" y="{self.panel.height - y - height:.2f}" width="{width:.2f}" height="{height:.2f}"'
        )
        self.background = f'<clipPath id="{self._prefix}-axes"><rect {box}/></clipPath>{picture}'
