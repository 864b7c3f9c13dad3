"""The text under a figure: each panel's key, and the read-outs. It is HTML, so it wraps and never covers a curve."""

import re
from collections.abc import Mapping
from html import escape
from typing import Any

from matplotlib.colors import to_hex
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.transforms import Affine2D

from lib.identify.signals import Signal
from lib.widgets import unrounded
from lib.widgets.frames import Mark, text_mark
from lib.widgets.style import SIGNALS
from lib.widgets.svg import themed

Readouts = Mapping[str, str | Signal | tuple[str, type[Signal]]]
"""Label to value: formatted text, a one-number Signal, or text paired with the type of signal it came from."""

_NAN = re.compile(r"\bnan\b")
_MINUS = re.compile(r"-(?=\d)")
_MINUS_ZERO = re.compile(r"(?<![\w.])-(?=0(\.0*)?(?![\d.]))")  # Rounding can leave "-0.00".
_DASHES = {"-": "none", "--": "6 3", "-.": "8 2 2 2", ":": "2 3"}


def key_entry(artist: Any, text: str) -> Mark:
    """The entry in a panel's key for an artist that was given the `label` text."""
    if "$" in text:
        raise ValueError(f"The key shows plain text; write {text!r} with Unicode symbols such as ε, q̇, x₀.")
    pieces, notes = unrounded.split(text)
    pieces = [escape(piece) for piece in pieces]
    for kind in SIGNALS:
        pieces = [piece.replace(f"[{kind.mark}]", _badge(kind)) for piece in pieces]
    opening = f'<span><svg viewBox="-14 -6 28 12" aria-hidden="true">{_swatch(artist)}</svg>'
    return text_mark(opening, pieces, notes, "</span>")


def readout(name: str, value: str | Signal | tuple[str, type[Signal]]) -> Mark:
    """One read-out, as a name and a value."""
    if isinstance(value, Signal):
        number = unrounded.noted(float(value.values.item()), "#.3g").removesuffix(".")
        value = f"{number} {value.unit}", type(value)
    text, badge = (value[0], " " + _badge(value[1])) if isinstance(value, tuple) else (value, "")
    if not isinstance(text, str):
        raise TypeError(f"Read-out {name!r} is {text!r}. Format it with its unit: f'{{value:.3g}} m/s'.")
    if _NAN.search(text):
        raise ValueError(f"Read-out {name!r} is {text!r}. Say in words why there is no value here.")
    pieces, notes = unrounded.split(text)
    pieces = [escape(_MINUS.sub("−", _MINUS_ZERO.sub("", piece))) for piece in pieces]
    return text_mark(f"<div><dt>{escape(name)}</dt><dd>", pieces, notes, f"{badge}</dd></div>")


def _badge(kind: type[Signal]) -> str:
    return f'<span class="signal-mark signal-{kind.__name__.lower()}">{kind.mark}</span>'


def _paint(colour: Any) -> str:
    return "none" if isinstance(colour, str) and colour == "none" else themed(to_hex(colour))


def _swatch(artist: Any) -> str:
    if not isinstance(artist, Line2D):
        patch = artist[0] if isinstance(artist, tuple) else artist  # Bars come as a tuple of patches.
        face = patch.get_facecolor()
        colour = face if isinstance(face, tuple) else face[0] if len(face) else patch.get_edgecolor()[0]
        return f'<path d="M-10 -5h20v10h-20z" style="fill:{_paint(colour)};opacity:{max(colour[3], 0.2)}"/>'
    swatch = ""
    if dashes := _DASHES.get(str(artist.get_linestyle())):
        stroke = f"stroke:{_paint(artist.get_color())};stroke-width:2;stroke-dasharray:{dashes}"
        swatch = f'<path d="M-14 0H14" style="{stroke};opacity:{artist.get_alpha() or 1}"/>'
    marker = MarkerStyle(artist.get_marker())
    enlarged = marker.get_transform() + Affine2D().scale(80, -80)  # Curves are flattened to whole units.
    outlines: Any = marker.get_path().to_polygons(enlarged, closed_only=False)
    if outlines:
        path = "".join(
            "M" + "L".join(f"{x / 10:.1f} {y / 10:.1f}" for x, y in outline) for outline in outlines
        )
        paint = f"fill:{_paint(artist.get_markerfacecolor())};stroke:{_paint(artist.get_markeredgecolor())}"
        swatch += f'<path d="{path}" style="{paint};stroke-width:1.4"/>'
    return swatch
