"""A picture as numbers. Two frames with the same shapes differ only in their numbers, and can be blended."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lib import Array
from lib.widgets import unrounded

TOLERANCE = 0.8
"""Points by which a blended picture may be out. A panel's point is at most 1.65 px, so this is under 1.5 px."""

DIGIT_TOLERANCE = 0.45
"""Units of its last digit by which a blended read-out may be out, before it is rounded."""

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in points from the panel's top left corner."""


class Shape(NamedTuple):
    """All of one SVG or HTML element but its `size` numbers. painter.js fills it in as `markup` does.

    path    The numbers are x, y, x, y…, and `pattern` has the commands with their counts of points: "M1L59".
    dots    The same, and `pattern` is the outline to draw at each point.
    placed  The first two numbers move the element, and the others are written between its `parts`.
    text    All the numbers are written between the `parts`, in the formats `specs`.
    """

    kind: str
    size: int
    parts: tuple[str, ...]
    pattern: str = ""
    specs: tuple[str, ...] = ()
    visible: Box | None = None


class Mark(NamedTuple):
    """One element of a picture."""

    shape: Shape
    numbers: Array


class Frame:
    """The marks in each slot of an explorer: a layer and a key for each panel, then the read-outs."""

    def __init__(self, shapes: tuple[tuple[Shape, ...], ...], numbers: Array) -> None:
        self.shapes, self.numbers = shapes, numbers

    @classmethod
    def of(cls, slots: Sequence[Sequence[Mark]]) -> "Frame":
        """The frame with these marks."""
        shapes = tuple(tuple(mark.shape for mark in slot) for slot in slots)
        return cls(shapes, np.concatenate([[], *(mark.numbers for slot in slots for mark in slot)]))

    def marks(self) -> Iterator[tuple[int, Mark]]:
        """Each mark, with the index of its slot."""
        start = 0
        for slot, shapes in enumerate(self.shapes):
            for shape in shapes:
                yield slot, Mark(shape, self.numbers[start : start + shape.size])
                start += shape.size

    def html(self) -> list[str]:
        """The contents of each slot."""
        slots = [""] * len(self.shapes)
        for slot, mark in self.marks():
            slots[slot] += markup(mark)
        return slots

    @cached_property
    def tolerance(self) -> Array:
        """How far each number may be out."""
        allowed, end = np.full(len(self.numbers), TOLERANCE), 0
        for shape in (shape for shapes in self.shapes for shape in shapes):
            start, end = end, end + shape.size
            if shape.visible and shape.size > 8:
                allowed[start:end] += _unseen(self.numbers[start:end], shape.visible) / 4
            for i, spec in enumerate(shape.specs, start=end - len(shape.specs)):
                allowed[i] = DIGIT_TOLERANCE * unrounded.last_place(self.numbers[i], spec)
        return allowed


def text_mark(opening: str, pieces: Sequence[str], notes: Sequence[unrounded.Note], closing: str) -> Mark:
    """An HTML element, with the noted numbers between `pieces`, which are markup."""
    parts = _around_numbers(opening, pieces, closing, "span")
    shape = Shape("text", len(notes), parts, specs=tuple(note.spec for note in notes))
    return Mark(shape, np.array([note.value for note in notes]))


def placed_mark(
    point: Sequence[float], opening: str, pieces: Sequence[str], notes: Sequence[unrounded.Note], closing: str
) -> Mark:
    """The same for SVG, moved to `point`."""
    parts = _around_numbers(opening, pieces, closing, "tspan")
    shape = Shape("placed", 2 + len(notes), parts, specs=tuple(note.spec for note in notes))
    return Mark(shape, np.array([*point, *(note.value for note in notes)]))


def markup(mark: Mark) -> str:
    """One mark as an element."""
    shape, numbers = mark
    if shape.kind in ("path", "dots"):
        return f'<path d="{path_data(mark)}" {shape.parts[0]}/>'
    texts = map(unrounded.written, numbers[shape.size - len(shape.specs) :], shape.specs)
    body = shape.parts[0] + "".join(text + part for text, part in zip(texts, shape.parts[1:], strict=True))
    if shape.kind == "text":
        return body
    return f'<g transform="translate({numbers[0]:.2f} {numbers[1]:.2f})">{body}</g>'


def path_data(mark: Mark) -> str:
    """The `d` attribute of a path or of dots."""
    points = [f"{x:g} {y:g}" for x, y in mark.numbers.round(2).reshape(-1, 2)]
    if mark.shape.kind == "dots":
        return "".join(f"M{point}{mark.shape.pattern}" for point in points)
    data, start = "", 0
    for command, count in re.findall(r"([A-Z])(\d+)", mark.shape.pattern):
        data += command + " ".join(points[start : start + int(count)])
        start += int(count)
    return data


def _around_numbers(opening: str, pieces: Sequence[str], closing: str, tag: str) -> tuple[str, ...]:
    starts = [opening] + [f"</{tag}>"] * (len(pieces) - 1)
    ends = [f'<{tag} class="tr-number">'] * (len(pieces) - 1) + [closing]
    return tuple(map("".join, zip(starts, pieces, ends, strict=True)))


def _unseen(numbers: Array, box: Box) -> Array | float:
    """For each coordinate, how far beyond one side of the box its point and both its neighbours are."""
    points = numbers.reshape(-1, 2)
    beyond = np.hstack([box[:2] - points, points - box[2:]])
    if beyond.max() <= 0:
        return 0.0
    beyond = np.minimum(beyond, np.minimum(np.roll(beyond, 1, axis=0), np.roll(beyond, -1, axis=0)))
    return np.repeat(beyond.max(axis=1).clip(0), 2)
