"""How the parts of one machine are painted: in one colour, at one depth, with one entry in the key."""

from typing import Any

from matplotlib.axes import Axes

from lib.widgets import style
from lib.widgets.machines.shapes import Outline

# Curves are at matplotlib's depth of 2, between the scenery and the machines.
SCENERY, UNDER, SOLID, OVER, ARROWS = 0.5, 2.4, 2.5, 2.6, 2.7


class Pen:
    """Paints outlines, each over the last. `line` holds the caller's style, such as a role's and a label."""

    def __init__(self, ax: Axes, color: str, ghost: bool = False, **line: Any) -> None:
        broken = line.get("linestyle", "-") not in ("-", "solid")
        self.ax, self.color, self.ghost = ax, color, ghost or broken
        quiet = color in (style.GREY, style.FAINT) and not broken
        depth = (UNDER if quiet else OVER) if self.ghost else SOLID
        self._shared = {"zorder": line.pop("zorder", depth), "alpha": line.pop("alpha", None)}
        self._main = line

    def main_line(self, points: Outline, width: float, cap: str = "round") -> None:
        """The one line that takes the caller's style, and so stands for the machine in the key."""
        self.line(points, width, **{"solid_capstyle": cap, **self._main})

    def line(self, points: Outline, width: float, **props: Any) -> None:
        """An unbroken line, `width` points wide."""
        props = {"color": self.color, "linewidth": width, "solid_capstyle": "round", **self._shared, **props}
        self.ax.plot(points.real, points.imag, **props)

    def main_shape(self, outline: Outline, edge: str = "") -> None:
        """The one shape that stands in the key for a machine that has no main line."""
        self.shape(outline, edge=edge, label=self._main.get("label"))

    def shape(
        self, outline: Outline, face: str = "", edge: str = "", width: float = 1.0, **props: Any
    ) -> None:
        """A filled outline. Its face and edge have the pen's colour unless they are given."""
        paint: dict[str, Any] = {
            "facecolor": face or self.color,
            "edgecolor": edge or self.color,
            "linewidth": width,
        }
        self.ax.fill(outline.real, outline.imag, joinstyle="round", **paint, **self._shared, **props)

    def pins(self, centres: Outline, size: float) -> None:
        """Hollow dots, `size` points across."""
        paint = {"markerfacecolor": style.PAPER, "markeredgewidth": 1.1}
        self.line(centres, 0, linestyle="none", marker="o", markersize=size, **paint)

    def skeleton(self, links: Outline, tip: Outline) -> None:
        """A ghost: the links in the caller's line style, and the outline of what they carry."""
        self.main_line(links, 1.4)
        self.line(tip, 1.1)


def scenery_pen(ax: Axes) -> Pen:
    """Grey, and behind everything else."""
    return Pen(ax, style.GREY, zorder=SCENERY)
