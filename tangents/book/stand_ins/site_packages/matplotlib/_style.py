"""How a curve looks, from matplotlib's format strings and keywords."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

CYCLE = dict(
    zip(
        "blue orange green red purple brown pink gray olive cyan".split(),
        "#1f77b4 #ff7f0e #2ca02c #d62728 #9467bd #8c564b #e377c2 #7f7f7f #bcbd22 #17becf".split(),
        strict=True,
    )
)
SHORT_COLOURS = {
    **dict(zip("bgrcmykw", "blue green red #00bfbf #bf00bf #bfbf00 black white".split(), strict=True)),
    **{f"C{i}": colour for i, colour in enumerate(CYCLE.values())},
    **{f"tab:{name}": colour for name, colour in CYCLE.items()},
    "tab:grey": CYCLE["gray"],
}
NAMED_COLOURS = (
    "black blue brown coral crimson cyan darkblue darkgray darkgreen darkgrey darkorange darkred dimgray dimgrey "
    "firebrick forestgreen gold gray green grey indigo lightblue lightgray lightgreen lightgrey lime magenta "
    "maroon navy none olive orange pink purple red royalblue salmon silver skyblue steelblue teal tomato violet "
    "white yellow"
).split()
DASHES = {"-": (), "--": (3.7, 1.6), "-.": (6.4, 1.6, 1, 1.6), ":": (1, 1.65)}
"""In line widths."""
DASH_NAMES = {"solid": "-", "dashed": "--", "dashdot": "-.", "dotted": ":"}
MARKERS = {
    "o": "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0 -6 0z",
    ".": "m-1 0a1 1 0 1 0 2 0a1 1 0 1 0 -2 0z",
    "s": "m-3 -3h6v6h-6z",
    "^": "m0 -3l3 6h-6z",
    "v": "m0 3l3 -6h-6z",
    "D": "m0 -4l4 4l-4 4l-4 -4z",
    "d": "m0 -4l3 4l-3 4l-3 -4z",
    "x": "m-3 -3l6 6m0 -6l-6 6",
    "+": "m-4 0h8m-4 -4v8",
    "*": "m0 -4l2 7l-6 -4h8l-6 4z",
}
"""SVG paths about the current point, at the usual marker size of 6."""
ALIASES = {"c": "color", "ls": "linestyle", "lw": "linewidth", "ms": "markersize"}
DECORATION = (
    "zorder mec mew mfc markeredgecolor markeredgewidth markerfacecolor edgecolor edgecolors linewidths"
).split()
"""Keywords that are accepted and ignored, since they move no point."""


def needs_notebook(call: str, instead: str) -> ImportError:
    """The error for an option that matplotlib has and the page has not."""
    return ImportError(f"{call} needs the notebook. {instead}")


@dataclass
class Style:
    """No line is drawn if `linestyle` is empty, and no markers if `marker` is."""

    color: str = ""
    linestyle: str = "-"
    marker: str = ""
    linewidth: float = 1.5
    markersize: float = 6
    alpha: float = 1


def style_of(format_string: str, keywords: dict[str, Any]) -> Style:
    """Its colour is empty if none was chosen."""
    given = _parsed(format_string) | {
        ALIASES.get(name, name): value
        for name, value in keywords.items()
        if value is not None and name not in DECORATION
    }
    style = Style()
    for name, value in given.items():
        if name == "color":
            style.color = _colour(value)
        elif name == "linestyle":
            style.linestyle = _one_of(DASHES, DASH_NAMES.get(value, value), name)
        elif name == "marker":
            style.marker = _one_of(MARKERS, value, name)
        elif name in ("linewidth", "markersize", "alpha") and np.ndim(value) == 0:
            setattr(style, name, float(value))
        else:
            raise needs_notebook(
                f"Plotting with this {name}",
                "Here a curve has one label, color, linestyle, linewidth, marker, markersize and alpha.",
            )
    return style


def _parsed(format_string: str) -> dict[str, Any]:
    if format_string in NAMED_COLOURS or format_string.startswith(("#", "tab:", "0.")):
        return {"color": format_string}
    found: dict[str, Any] = {}
    for part in re.findall(r"--|-\.|C\d|.", format_string):
        name = "linestyle" if part in DASHES else "color" if part in SHORT_COLOURS else "marker"
        if name in found:
            raise ValueError(f"{format_string!r} is not a format string. Write one such as 'r--' or 'o-'.")
        found[name] = part
    return {"linestyle": ""} | found if "marker" in found else found


def _one_of(known: dict[str, Any], value: Any, name: str) -> str:
    if value in ("", " ", "none", "None"):
        return ""
    if value not in known:
        raise needs_notebook(f"The {name} {value!r}", f"Here it is one of {' '.join(known)}")
    return value


def _colour(value: Any) -> str:
    """As SVG writes it."""
    if isinstance(value, str):
        value = SHORT_COLOURS.get(value, value).lower()
        if value in NAMED_COLOURS or re.fullmatch("#([0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})", value):
            return value
        if re.fullmatch(r"0?\.\d+|[01](\.0*)?", value):
            value = [float(value)] * 3
    if np.shape(value) in ((3,), (4,)) and all(not isinstance(v, str) and 0 <= v <= 1 for v in value):
        return "#" + "".join(f"{round(255 * part):02x}" for part in value)
    raise needs_notebook(
        f"The color {value!r:.40}", "Here a curve has one colour, such as 'red', 'k', 'C1' or '#1f77b4'."
    )
