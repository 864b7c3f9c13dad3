"""Frames as JSON for keyframes.js, with each shape and each mark stored once."""

from typing import Any

import numpy as np

from lib.widgets import unrounded
from lib.widgets.frames import Frame, Mark, Shape
from lib.widgets.keyframes import Keys

STEPS_PER_POINT = 20


class Packer:
    """Collects the shapes and marks of the frames that it packs."""

    def __init__(self) -> None:
        self._shapes: dict[tuple[int, Shape], int] = {}
        self._marks: dict[tuple[int, bytes], int] = {}
        self._packed: list[list[float]] = []

    def frame(self, frame: Frame) -> list[int]:
        """The indices of its marks."""
        return [self._index(slot, mark) for slot, mark in frame.marks()]

    def tree(self, keys: Keys | Frame) -> Any:
        """Runs of [position, what is there], down to the frames."""
        if isinstance(keys, Frame):
            return self.frame(keys)
        return [[[key, self.tree(keys.children[key])] for key in run] for run in keys.runs]

    def tables(self) -> dict[str, Any]:
        """What the indices refer to. A mark is the index of its shape, then its numbers."""
        shapes = [
            {"slot": slot, "kind": s.kind, "parts": s.parts, "pattern": s.pattern, "specs": s.specs}
            for slot, s in self._shapes
        ]
        return {"shapes": shapes, "marks": self._packed, "stepsPerPoint": STEPS_PER_POINT}

    def _index(self, slot: int, mark: Mark) -> int:
        shape = self._shapes.setdefault((slot, mark.shape), len(self._shapes))
        key = shape, mark.numbers.tobytes()
        if key not in self._marks:
            self._marks[key] = len(self._packed)
            self._packed.append([shape, *_compact(mark)])
        return self._marks[key]


def _compact(mark: Mark) -> list[float]:
    """Coordinates as second differences of whole steps, which are small on a smooth curve; then written numbers."""
    count = mark.shape.size - len(mark.shape.specs)
    steps = np.rint(mark.numbers[:count] * STEPS_PER_POINT).astype(int)
    for _ in range(2):
        steps[2:] = steps[2:] - steps[:-2]
    return [*steps.tolist(), *map(_shortened, mark.numbers[count:].tolist(), mark.shape.specs)]


def _shortened(value: float, spec: str) -> float:
    """With three digits more than are shown, unless that would tip its rounding."""
    short = round(value, 3 - round(np.log10(unrounded.last_place(value, spec))))
    return short if format(short, spec) == format(value, spec) else value
