"""Which settings the build draws, so that the page can interpolate all the others and still be true.

Along one control, a frame between keys is the polynomial through the six nearest. Each key of one control holds
the keys of the next, so the work goes only where the picture needs it. keyframes.js interpolates in the same way.
"""

from bisect import bisect_left
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from random import Random

import numpy as np

from lib import Array
from lib.widgets.controls import Track
from lib.widgets.frames import Frame

Setting = tuple[int, ...]
"""A position on each track."""

STENCIL = 6
MAX_GAIN = 5.0
"""How much a polynomial may magnify the rounding of its keys. Uneven spacing makes it larger."""

PROBES = 2
"""True frames between the keys of each line, since keys that alias a motion all agree with each other."""


class Keys:
    """The key frames along one track, each a Frame or the Keys of the next track.

    Neighbouring keys with the same shapes form a run. Nothing is blended from one run into another.
    """

    def __init__(self, track: Track) -> None:
        self.track = track
        self.children: dict[int, Keys | Frame] = {}
        self.runs: list[list[int]] = []
        self.shapes: Hashable = ()
        self._blended: dict[Setting, Frame] = {}

    def add(self, children: dict[int, "Keys | Frame"]) -> None:
        """Take more keys, by position."""
        self.children = dict(sorted((self.children | children).items()))
        self.runs = [list(run) for _, run in groupby(self.children, lambda key: self.children[key].shapes)]
        self.shapes = tuple((run[0], self.children[run[0]].shapes) for run in self.runs)
        self._blended.clear()

    def at(self, setting: Setting) -> Frame:
        """The frame that the page shows for positions on this track and the later ones."""
        position, rest = setting[0], setting[1:]
        if position in self.children:
            return _frame(self.children[position], rest)
        if setting not in self._blended:
            run = next(run for run in self.runs if run[-1] > position)
            keys = _nearest(run, bisect_left(run, position), STENCIL)
            frames = [_frame(self.children[key], rest) for key in keys]
            weights = _lagrange(self.track.along(keys), self.track.coordinates[position])
            self._blended[setting] = Frame(frames[0].shapes, weights @ [frame.numbers for frame in frames])
        return self._blended[setting]

    def settings(self) -> list[Setting]:
        """Where there are true frames."""
        return [(key, *rest) for key, child in self.children.items() for rest in _settings(child)]


def sample(tracks: Sequence[Track], draw: Callable[[Setting], Frame]) -> Keys:
    """Keys at every stop, and wherever else the picture cannot be predicted. Tracks that snap must come first."""
    random = Random(0)

    def below(outer: Setting) -> Keys | Frame:
        return draw(outer) if len(outer) == len(tracks) else line(outer)

    def line(outer: Setting) -> Keys:
        track = tracks[len(outer)]
        keys, wanted, probes = Keys(track), list(track.stops), 0
        sound: set[tuple[int, ...]] = set()
        while True:
            while wanted:
                keys.add({position: below((*outer, position)) for position in wanted})
                wanted = _doubtful(keys, sound)
            between = [position for position in range(len(track.values)) if position not in keys.children]
            if not between or probes >= PROBES:
                return keys
            probe = (random.choice(between), *(random.choice(t.stops) for t in tracks[len(outer) + 1 :]))
            if agree(keys.at(probe), draw((*outer, *probe))):
                probes += 1
            else:
                wanted, probes = [probe[0]], -PROBES

    return line(())


def agree(shown: Frame, true: Frame) -> bool:
    """Whether a blended frame is close enough to the true one."""
    return shown.shapes == true.shapes and bool(
        (np.abs(shown.numbers - true.numbers) <= true.tolerance).all()
    )


def _doubtful(keys: Keys, sound: set[tuple[int, ...]]) -> list[int]:
    """The middle of each gap that cannot be trusted. `sound` remembers those that can, with their neighbours."""
    gaps = [(earlier[-1], later[0]) for earlier, later in pairwise(keys.runs)]
    for run in keys.runs:
        for i, gap in enumerate(pairwise(run), start=1):
            near = _nearest(run, i, STENCIL + 2)
            if gap[1] - gap[0] > 1 and (*gap, *near) not in sound:
                if _is_smooth(keys, near, near.index(gap[1])):
                    sound.add((*gap, *near))
                else:
                    gaps.append(gap)
    return [(left + right) // 2 for left, right in gaps if right - left > 1]


def _is_smooth(keys: Keys, near: list[int], after: int) -> bool:
    """Whether no jump larger than the tolerance can hide between near[after - 1] and near[after].

    A corner or a tight curve shows in the same way, and is interpolated better than a jump that looks the same.
    """
    detectors = _jump_detectors(keys.track.along(near), after)
    if detectors is None:
        return False
    children = [keys.children[key] for key in near]
    for rest in {*_settings(children[after - 1]), *_settings(children[after])}:
        frames = [_frame(child, rest) for child in children]
        jumps = np.abs(detectors @ [frame.numbers for frame in frames])
        if (jumps > np.minimum(frames[after - 1].tolerance, frames[after].tolerance)).any():
            return False
    return True


@lru_cache(maxsize=4096)
def _jump_detectors(nodes: tuple[float, ...], after: int) -> Array | None:
    """Rows of weights that give 0 for a polynomial and 1 for a unit step just before nodes[after].

    They are the highest divided differences. There are two, since either alone is blind to one particular corner.
    None if the nodes are too uneven to interpolate there.
    """
    x = np.array(nodes)
    used = _nearest(list(range(len(x))), after, STENCIL)
    if np.abs(_lagrange(tuple(x[used]), (x[after - 1] + x[after]) / 2)).sum() > MAX_GAIN:
        return None
    windows = [range(len(x))] if len(x) <= STENCIL + 1 else [range(len(x) - 1), range(1, len(x))]
    rows = []
    for window in (list(w) for w in windows if after - 1 in w and after in w):
        row = np.zeros(len(x))
        row[window] = 1 / (x[window, None] - x[window] + np.eye(len(window))).prod(axis=1)
        rows.append(row / row[after:].sum())
    return np.array(rows)


@lru_cache(maxsize=16384)
def _lagrange(nodes: tuple[float, ...], x: float) -> Array:
    return np.array([np.prod([(x - b) / (a - b) for b in nodes if b != a]) for a in nodes])


def _nearest(run: list[int], after: int, count: int) -> list[int]:
    """Up to `count` keys, centred on the gap before run[after] as far as the ends allow."""
    start = max(0, min(after - count // 2, len(run) - count))
    return run[start : start + count]


def _frame(child: Keys | Frame, rest: Setting) -> Frame:
    return child if isinstance(child, Frame) else child.at(rest)


def _settings(child: Keys | Frame) -> list[Setting]:
    return [()] if isinstance(child, Frame) else child.settings()
