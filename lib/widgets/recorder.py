"""A matplotlib renderer that keeps what an artist draws as marks, with every point and in the theme's colours."""

import math
from functools import lru_cache
from html import escape
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_hex
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from lib import Array
from lib.widgets import svg, unrounded
from lib.widgets.frames import Box, Mark, Shape, path_data, placed_mark

FAR = 20_000.0
"""Points. Coordinates are cut off here, since a browser is slow to dash a line that is miles long."""

_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C", Path.CLOSEPOLY: "Z"}
_FLIP = np.array([1.0, -1.0])
_ANCHORS = {"left": "start", "center": "middle", "right": "end"}


class _NoMarkError(Exception):
    """An image, a hatch or a shaped clip, which only matplotlib's own SVG can show."""


class Recorder(RendererBase):
    """Draws one panel, of this size in points. Clipped marks refer to the clip path `prefix`-axes."""

    def __init__(self, width: float, height: float, prefix: str) -> None:
        super().__init__()
        self.width, self.height, self.prefix = width, height, prefix
        self._bottom_left = np.array([0, height])
        self._marks: list[Mark] = []

    def record(self, artist: Artist) -> list[Mark]:
        """What `artist` draws."""
        self._marks = []
        try:
            artist.draw(self)
        except _NoMarkError:
            whole = svg.fragment(artist, self.width, self.height, self.prefix)
            return [placed_mark((0, 0), "", [whole], [], "")]
        return self._marks

    def flipped(self, points: Array) -> Array:
        """Matplotlib's display points (k, 2) as SVG's, in which y runs down."""
        return np.minimum(np.maximum(points * _FLIP + self._bottom_left, -FAR), FAR)

    # The rest is what matplotlib calls.

    def draw_path(self, gc: Any, path: Path, transform: Any, rgbFace: Any = None) -> None:
        """A line or an area."""
        pen = Shape("path", 0, (self._attributes(gc, rgbFace),), visible=self._visible(gc))
        self._marks.append(traced(pen, self.flipped(transform.transform(path.vertices)), path.codes))

    def draw_markers(
        self, gc: Any, marker_path: Path, marker_trans: Any, path: Path, trans: Any, rgbFace: Any = None
    ) -> None:
        """One marker at each point of `path`."""
        outline = _relative(marker_path.transformed(marker_trans + Affine2D().scale(1, -1)))
        pen = Shape("dots", 0, (self._attributes(gc, rgbFace),), outline, visible=self._visible(gc))
        self._marks.append(traced(pen, self.flipped(trans.transform(path.vertices))))

    def draw_text(
        self, gc: Any, x: float, y: float, s: str, prop: Any, angle: float, ismath: Any = False, mtext: Any = None
    ) -> None:  # fmt: skip
        """One line of text, from the left end of its baseline."""
        paint = _paint("fill", gc.get_rgb())
        turned = f' transform="rotate({-angle:g})"' if angle else ""
        if (
            ismath
        ):  # It is placed glyph by glyph for fonts the reader may not have, so it travels as outlines.
            glyphs = f'<path d="{_outlines(s, prop.copy())}" style="{paint}"{turned}/>'
            self._marks.append(placed_mark((x, self.height - y), "", [glyphs], [], ""))
            return
        anchor = "start"
        if mtext and not angle:  # Then the text stays aligned in a font of another width.
            anchor = _ANCHORS[mtext.get_horizontalalignment()]
            x = mtext.get_transform().transform(mtext.get_unitless_position())[0]
        font = (
            f"{prop.get_style()} {prop.get_weight()} {prop.get_size():g}px 'DejaVu Sans',Verdana,sans-serif"
        )
        opening = f'<text style="font:{font};text-anchor:{anchor};{paint}"{turned}>'
        pieces, notes = unrounded.split(s)
        self._marks.append(
            placed_mark((x, self.height - y), opening, [*map(escape, pieces)], notes, "</text>")
        )

    def draw_image(self, *args: Any, **kwargs: Any) -> None:
        """See `_NoMarkError`."""
        raise _NoMarkError

    draw_gouraud_triangles = draw_image

    def flipy(self) -> bool:
        """Text arrives with y upwards, like everything else."""
        return False

    def get_canvas_width_height(self) -> tuple[float, float]:
        """In points."""
        return self.width, self.height

    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> tuple[float, float, float]:
        """As matplotlib's SVG measures it."""
        return text_to_path.get_text_width_height_descent(s, prop, ismath)

    def _visible(self, gc: Any) -> Box:
        if (clip := gc.get_clip_rectangle()) is None:
            return 0, 0, self.width, self.height
        left, bottom, right, top = clip.extents.tolist()
        return left, self.height - top, right, self.height - bottom

    def _attributes(self, gc: Any, face: Any) -> str:
        if gc.get_hatch() or gc.get_clip_path()[0] is not None:
            raise _NoMarkError
        if face is not None and gc.get_forced_alpha():
            face = (*face[:3], gc.get_alpha() if len(face) < 4 or face[3] else 0)
        css = [_paint("fill", face)]
        if gc.get_linewidth() and gc.get_rgb()[3]:
            cap = gc.get_capstyle().replace("projecting", "square")
            css += [_paint("stroke", gc.get_rgb()), f"stroke-width:{gc.get_linewidth():g}"]
            css += [f"stroke-linecap:{cap}", f"stroke-linejoin:{gc.get_joinstyle()}"]
            offset, dashes = gc.get_dashes()
            if dashes is not None:
                css += [
                    f"stroke-dasharray:{','.join(f'{d:g}' for d in dashes)}",
                    f"stroke-dashoffset:{offset:g}",
                ]
        clip = "" if gc.get_clip_rectangle() is None else f' clip-path="url(#{self.prefix}-axes)"'
        return f'style="{";".join(css)}"{clip}'


def traced(pen: Shape, points: Array, codes: Any = None) -> Mark:
    """The mark that `pen` makes through SVG points (k, 2), with matplotlib's path codes. NaN leaves a gap."""
    pattern = pen.pattern
    is_whole = not math.isnan(points.sum())
    if pen.kind == "dots":
        points = points if is_whole else points[~np.isnan(points).any(axis=1)]
    elif codes is None and is_whole:
        pattern = f"M1L{len(points) - 1}" if len(points) > 1 else "M1" * len(points)
    else:
        codes = np.full(len(points), Path.LINETO) if codes is None else np.asarray(codes)
        missing = np.isnan(points).any(axis=1) & (codes != Path.CLOSEPOLY)
        pattern = _pattern(codes.astype(np.uint8).tobytes(), missing.tobytes())
        points = points[~missing & (codes != Path.CLOSEPOLY)]
    return Mark(Shape(pen.kind, points.size, pen.parts, pattern, (), pen.visible), points.ravel())


@lru_cache(maxsize=1024)
def _pattern(codes: bytes, missing: bytes) -> str:
    commands, is_lifted = [], True
    for code, is_missing in zip(codes, missing, strict=True):
        if not is_missing and not (is_lifted and code == Path.CLOSEPOLY):
            commands.append("M" if is_lifted else _COMMANDS[np.uint8(code)])
        is_lifted = bool(is_missing)
    runs = [(command, len(list(run))) for command, run in groupby(commands)]
    return "".join(
        {"M": "M1" * count, "Z": "Z0"}.get(command, f"{command}{count}") for command, count in runs
    )


def _paint(role: str, colour: Any) -> str:
    opacity = 0 if colour is None else colour[3] if len(colour) > 3 else 1
    if opacity == 0:
        return f"{role}:none"
    paint = f"{role}:{svg.themed(to_hex(colour))}"
    return paint if opacity == 1 else f"{paint};{role}-opacity:{opacity:.3g}"


def _relative(path: Path) -> str:
    """Path data that starts from wherever the pen is."""
    data, pen, start = "", np.zeros(2), np.zeros(2)
    for vertices, code in path.iter_segments(simplify=False):
        if code == Path.CLOSEPOLY:
            data, pen = data + "z", start
            continue
        points = vertices.reshape(-1, 2).round(2)
        data += _COMMANDS[code].lower() + " ".join(f"{v:z.4g}" for v in (points - pen).ravel())
        pen = points[-1]
        start = pen if code == Path.MOVETO else start
    return data


@lru_cache(maxsize=256)
def _outlines(text: str, font: FontProperties) -> str:
    vertices, codes = text_to_path.get_text_path(font, text, ismath=True)
    scale = font.get_size_in_points() / text_to_path.FONT_SCALE
    return path_data(traced(Shape("path", 0, ()), np.reshape(vertices, (-1, 2)) * (scale, -scale), codes))
