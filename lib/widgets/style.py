"""One colour and one line style for each role, through the whole book: `ax.plot(t, y, **style.LINEAR)`.

The colours here are the light theme's. On the page each becomes a CSS variable with a dark twin in widgets.css.
"""

from typing import Any

from cycler import cycler

from lib.identify.signals import Diagnostic, HeldOut, Illustrative, Observed, Signal

INK = "#1f2329"
PAPER = "#fffffe"
GREY = "#6b7280"
FAINT = "#d5d9df"
BLUE = "#0b69b7"
RED = "#c8431a"
GREEN = "#0a7d55"
PURPLE = "#8a42c4"
AMBER = "#9a6700"
TEAL = "#0a7c8c"
PINK = "#c02f7f"
OLIVE = "#65770f"

PALETTE = {
    "ink": INK, "paper": PAPER, "grey": GREY, "faint": FAINT, "blue": BLUE, "red": RED, "green": GREEN,
    "purple": PURPLE, "amber": AMBER, "teal": TEAL, "pink": PINK, "olive": OLIVE,
}  # fmt: skip

Style = dict[str, Any]

REFERENCE: Style = {"color": GREY, "linestyle": "-"}
LINEAR: Style = {"color": BLUE, "linestyle": "--"}
NONLINEAR: Style = {"color": RED, "linestyle": "-"}
STUDENT: Style = {"color": GREEN, "linestyle": "-"}
ORACLE: Style = {"color": PURPLE, "linestyle": ":"}

GUIDE: Style = {"color": GREY, "linestyle": ":", "linewidth": 0.9}
"""Zero lines, time cursors and reference slopes."""

# For things that differ without having a role: two joints, two pushes, three terms of a sum.
FIRST: Style = {"color": TEAL, "linestyle": "-"}
SECOND: Style = {"color": PINK, "linestyle": "-."}
THIRD: Style = {"color": OLIVE, "linestyle": "--"}

SIGNALS: dict[type[Signal], Style] = {
    Observed: {"color": INK, "linestyle": "-"},
    HeldOut: {"color": AMBER, "linestyle": "-."},
    Diagnostic: ORACLE,
    Illustrative: {"color": GREY, "linestyle": "--"},
}

RC: Any = {
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
    **dict.fromkeys(["axes.edgecolor", "xtick.color", "ytick.color"], GREY),
    **dict.fromkeys(["font.size", "axes.labelsize", "axes.titlesize"], 9),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], 8.5),
    "axes.prop_cycle": cycler(color=[TEAL, PINK, OLIVE]),
    "axes.facecolor": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "figure.facecolor": "none",
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "grid.color": FAINT,
    "hatch.color": GREY,
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "lines.markersize": 5,
    "patch.edgecolor": INK,
    "svg.fonttype": "none",
    "svg.hashsalt": "tangents",
}
