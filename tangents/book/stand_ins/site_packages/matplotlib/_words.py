"""Labels as plain text, and a figure in one sentence."""

import re
import unicodedata

import numpy as np

from ._figure import Axes, Figure
from ._scale import SUPERSCRIPTS

SYMBOLS = {
    "cdot": "·",
    "times": "×",
    "infty": "∞",
    "partial": "∂",
    "pm": "±",
    "circ": "°",
    "mathrm": "",
    "text": "",
}
ACCENTS = {"dot": "\u0307", "ddot": "\u0308", "hat": "\u0302", "bar": "\u0304", "tilde": "\u0303"}
SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")


def plain(label: str) -> str:
    """One line that XML can hold. Simple TeX becomes Unicode, and any other stays as it was typed."""
    label = re.sub(r"\$([^$]+)\$", lambda match: _from_tex(match[1]), label)
    return " ".join("".join(letter if letter.isprintable() else " " for letter in label).split())


def _from_tex(tex: str) -> str:
    text = re.sub(r"\\([A-Za-z]+)", _symbol, tex)
    text = re.sub(
        rf"\\({'|'.join(ACCENTS)}) *(?:\{{(\w)\}}|(\w))", lambda m: (m[2] or m[3]) + ACCENTS[m[1]], text
    )
    text = re.sub(r"\^(?:\{(-?\d+)\}|(\d))", lambda m: (m[1] or m[2]).translate(SUPERSCRIPTS), text)
    text = re.sub(r"_(?:\{(\d+)\}|(\d))", lambda m: (m[1] or m[2]).translate(SUBSCRIPTS), text)
    return text if "\\" in text else re.sub(r"(?<![_^])\{([^{}]*)\}", r"\1", text)


def _symbol(command: re.Match[str]) -> str:
    name = command[1].removeprefix("var").replace("ambda", "amda")  # As Unicode spells it
    try:
        return unicodedata.lookup(f"GREEK {'CAPITAL' if name.istitle() else 'SMALL'} LETTER {name}")
    except KeyError:
        return SYMBOLS.get(name, name if name in ("sin", "cos", "tan", "exp", "log", "ln") else command[0])


def description(figure: Figure) -> str:
    """For a reader who cannot see the figure."""
    plots = [_described(axes) for axes in figure.axes]
    opening = "A plot" if len(plots) == 1 else f"{len(plots)} plots"
    heading = f" headed “{plain(figure.heading)}”" if figure.heading else ""
    return f"{opening}{heading}: {'; '.join(plots)}."


def _described(axes: Axes) -> str:
    count, names = (
        len(axes.curves),
        [plain(curve.label) for curve in axes.listed or axes.curves if curve.label],
    )
    text = f"{count} curve" if count == 1 else f"{count} curves"
    if names:
        text += f" ({', '.join(names[:6])}{', …' if len(names) > 6 else ''})"
    if axes.words["title"]:
        text = f"“{plain(axes.words['title'])}”, {text}"
    for joint, name, scale in (("of", "y", axes.y), ("against", "x", axes.x)):
        values = np.concatenate(
            [[], *(getattr(curve, name) for curve in axes.curves if curve.across != name)]
        )
        values = values[np.isfinite(scale.coordinates(values))] + 0.0  # Never −0
        text += f" {joint} {plain(axes.words[name + 'label']) or name}"
        text += (
            f" from {values.min():.3g} to {values.max():.3g}" if values.size else " with no values to show"
        )
        text += " on a log scale" if scale.log else ""
    return text
