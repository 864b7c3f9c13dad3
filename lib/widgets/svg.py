"""What never moves, as matplotlib's own SVG in colours that follow the page's theme."""

import io
import re
from typing import Any

from matplotlib.artist import Artist
from matplotlib.backends.backend_svg import RendererSVG

from lib.widgets.style import PALETTE

_VARIABLES = {colour: f"var(--tr-{name},{colour})" for name, colour in PALETTE.items()}
_NO_METADATA = dict.fromkeys(["Creator", "Date", "Format", "Type"])
_STYLE_SHEET = re.compile(r"<style.*?</style>", re.S)
_TAG = re.compile(r"<[^>]+>")
_COORDINATES = re.compile(r' (?:d|x|y)="[^"]*"')
_SPARE_DIGITS = re.compile(r"(\.\d\d)\d+")
_COLOUR = re.compile(r"(?<=: )#[0-9a-f]{6}")
_ID = re.compile(r'( id="|url\(#|href="#)')


class Renderer(RendererSVG):
    """Draws into a string, in points."""

    def __init__(self, width: float, height: float) -> None:
        self.stream = io.StringIO()
        super().__init__(width, height, self.stream, metadata=_NO_METADATA)

    def open_group(self, s: str, gid: Any = None) -> None:
        """Groups only add bytes and ids."""

    def close_group(self, s: str) -> None:
        """See `open_group`."""

    def draw_text(
        self,
        gc: Any,
        x: float,
        y: float,
        s: str,
        prop: Any,
        angle: float,
        ismath: Any = False,
        mtext: Any = None,
    ) -> None:
        """The method by which matplotlib hands over each piece of text."""
        # Mathematics is placed glyph by glyph for fonts the reader may not have, so it travels as outlines.
        if ismath:
            self._draw_text_as_path(gc, x, y, s, prop, angle, ismath)
        else:
            super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)


def fragment(artist: Artist, width: float, height: float, prefix: str) -> str:
    """Draw one artist, with the definitions that it refers to. Every id starts with `prefix`."""
    renderer = Renderer(width, height)
    artist.draw(renderer)
    renderer.finalize()
    document = renderer.stream.getvalue()
    inside = document[document.index(">", document.index("<svg")) + 1 : document.rindex("</svg>")]

    def compact(match: re.Match[str]) -> str:
        tag = _COORDINATES.sub(lambda m: _SPARE_DIGITS.sub(r"\1", m[0]), match[0].replace(" \n", " "))
        tag = _COLOUR.sub(lambda m: _VARIABLES.get(m[0], m[0]), tag)
        return _ID.sub(rf"\g<1>{prefix}-", tag).replace("xlink:href", "href")

    return re.sub(r"\n\s*", "", _TAG.sub(compact, _STYLE_SHEET.sub("", inside)))


def themed(colour: str) -> str:
    """A #rrggbb colour as CSS that follows the theme, if it is one of the book's."""
    return _VARIABLES.get(colour, colour)
