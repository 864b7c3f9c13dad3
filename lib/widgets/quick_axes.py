"""Axes for drawing thousands of frames. Making and styling an artist costs far more than moving one."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cbook import STEP_LOOKUP_MAP
from matplotlib.lines import Line2D
from matplotlib.transforms import Transform

from lib import Array
from lib.widgets.frames import Mark, Shape
from lib.widgets.recorder import Recorder, traced

MAX_STYLES = 500


class QuickAxes(Axes):
    """After `settle`, plain calls of `plot`, `fill`, `axhline` and `axvline` reuse the artists of earlier frames.

    They are real artists, so anything that a lesson does with them works. Other calls take matplotlib's usual way.
    """

    _children: list[Artist]
    _recorder: Recorder | None = None

    def settle(self, recorder: Recorder) -> None:
        """Take all that has been drawn so far as the background."""
        self._recorder, self._fixed, self._fixed_containers = (
            recorder,
            len(self._children),
            len(self.containers),
        )
        self._fixed_extras = self._extras()
        self._spare: dict[Hashable, list[Artist]] = defaultdict(list)
        self._pens: dict[Artist, list[Shape]] = {}
        self._matrices: dict[int, Array | None] = {}
        self._lent: dict[Artist, tuple[Hashable, Array]] = {}

    def added(self) -> list[Artist]:
        """The artists of this frame, from back to front."""
        extras = [extra for extra in self._extras() if extra not in self._fixed_extras]
        return sorted([*self._children[self._fixed :], *extras], key=Artist.get_zorder)

    def curves(self) -> list[Array]:
        """The data points (k, 2) of each line, in the background or the frame."""
        lines = [line for line in self._children if isinstance(line, Line2D)]
        return [
            self._lent[line][1] if self.is_reused(line) else np.asarray(line.get_xydata())
            for line in lines
            if line.get_transform() is self.transData
        ]

    @contextmanager
    def background_only(self) -> Iterator[None]:
        """Set this frame's artists aside, while the background is laid out again."""
        frame = self._children[self._fixed :]
        del self._children[self._fixed :]
        try:
            yield
        finally:
            self._matrices.clear()
            self._children += frame

    def is_reused(self, artist: Artist) -> bool:
        """Whether `artist` looks as it did in earlier frames. Matplotlib calls an artist stale once it is changed."""
        return artist in self._lent and not artist.stale

    def marks(self, artist: Any) -> list[Mark]:
        """What one of the added artists draws."""
        assert self._recorder
        if not self.is_reused(artist):
            self._lent.pop(artist, None)
            return self._recorder.record(artist)
        data = self._lent[artist][1]
        if not isinstance(artist, Line2D):
            points = self._on_page(data, artist.get_data_transform())
            marks = [traced(pen, points) for pen in self._pens[artist]]
            return [Mark(shape._replace(pattern=f"{shape.pattern}Z0"), numbers) for shape, numbers in marks]
        points = self._on_page(data, artist.get_transform())
        every: Any = artist.get_markevery()
        line = points
        if artist.get_drawstyle() != "default":
            line = np.transpose(STEP_LOOKUP_MAP[artist.get_drawstyle()](*points.T))
        dots = points if every is None else points[every]
        return [traced(pen, line if pen.kind == "path" else dots) for pen in self._pens[artist]]

    def wipe(self) -> None:
        """Remove this frame's artists, and keep the background."""
        for artist, (style, _) in self._lent.items():
            if not artist.stale:
                self._spare[style].append(artist)
        self._lent.clear()
        if len(self._pens) > MAX_STYLES:
            self._spare.clear()
            self._pens.clear()
        del self._children[self._fixed :], self.containers[self._fixed_containers :]
        for extra in self._extras():
            if extra not in self._fixed_extras:
                extra.remove()
        self.set_prop_cycle(None)

    def plot(self, *args: Any, **style: Any) -> Any:
        """See matplotlib."""
        every = style.get("markevery")
        shared = {name: value for name, value in style.items() if name != "markevery"}
        is_plain = "color" in style and all(isinstance(a, str) for a in args[2:]) and len(args) < 4
        if is_plain and (every is None or isinstance(every, list)) and (points := _points(args)) is not None:
            line = self._lend(
                points, ("plot", *args[2:]), shared, lambda: Axes.plot(self, 1, 1, *args[2:], **shared)[0]
            )
            if line:
                line.set_markevery(every)
                line.stale = False
                return [line]
        return super().plot(*args, **style)

    def fill(self, *args: Any, **style: Any) -> Any:
        """See matplotlib."""
        is_plain = (
            len(args) == 2
            and ("color" in style or "facecolor" in style)
            and not {"closed", "transform"} & set(style)
        )
        if is_plain and (points := _points(args)) is not None and len(points) > 2:
            area = self._lend(
                points, ("fill",), style, lambda: Axes.fill(self, [1, 2, 2], [1, 1, 2], **style)[0]
            )
            if area:
                return [area]
        return super().fill(*args, **style)

    def axhline(self, y: Any = 0, *span: Any, **style: Any) -> Any:
        """See matplotlib."""
        is_plain = not span and isinstance(y, float | int) and not {"xmin", "xmax"} & set(style)
        points = np.array([[0, y], [1, y]]) if is_plain else None
        line = self._lend(points, ("axhline",), style, lambda: Axes.axhline(self, 1, **style))
        return line or super().axhline(y, *span, **style)

    def axvline(self, x: Any = 0, *span: Any, **style: Any) -> Any:
        """See matplotlib."""
        is_plain = not span and isinstance(x, float | int) and not {"ymin", "ymax"} & set(style)
        points = np.array([[x, 0], [x, 1]]) if is_plain else None
        line = self._lend(points, ("axvline",), style, lambda: Axes.axvline(self, 1, **style))
        return line or super().axvline(x, *span, **style)

    def _on_page(self, data: Array, transform: Transform) -> Array:
        """Matplotlib multiplies out its chain of transforms at every call, so keep the product."""
        assert self._recorder
        if id(transform) not in self._matrices:
            self._matrices[id(transform)] = transform.get_matrix().T if transform.is_affine else None
        matrix = self._matrices[id(transform)]
        return self._recorder.flipped(
            transform.transform(data) if matrix is None else data @ matrix[:2, :2] + matrix[2, :2]
        )

    def _extras(self) -> list[Any]:
        return [*self.child_axes, *filter(None, [self.get_legend()])]

    def _lend(self, points: Array | None, call: tuple, style: dict[str, Any], make: Callable[[], Any]) -> Any:
        """An artist of this style through `points`, or None if it cannot be reused."""
        is_simple = all(isinstance(value, str | float | int | None) for value in style.values())
        if self._recorder is None or points is None or not is_simple or {"hatch", "markevery"} & set(style):
            return None
        key = (*call, *style.items())
        if self._spare[key]:
            artist: Any = self._spare[key].pop()
            self._children.append(artist)
        else:
            artist = make()
            artist.stale_callback = None  # Telling the figure of each change takes time.
            self._pens[artist] = [mark.shape for mark in self._recorder.record(artist)]
        if isinstance(artist, Line2D):
            artist.set_data(points[:, 0], points[:, 1])
        else:
            artist.set_xy(points)
        artist.stale = False
        self._lent[artist] = key, points
        return artist


def _points(args: tuple[Any, ...]) -> Array | None:
    """x and y as points (k, 2), if they are one plain curve."""
    if len(args) < 2:
        return None
    x, y = np.asanyarray(args[0]), np.asanyarray(args[1])
    if x.size != y.size or any(
        type(a) is not np.ndarray or a.ndim > 1 or a.dtype.kind not in "fiu" for a in (x, y)
    ):
        return None
    points = np.empty((x.size, 2))
    points[:, 0], points[:, 1] = x, y
    if np.isinf(points).any():
        points[np.isinf(points)] = np.nan
    return points
