"""Outlines that the machines share. A point is the complex number x + iy, so that a product turns and scales it."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Outline = NDArray[np.complexfloating[Any, Any]]

_GAP = np.array([complex(np.nan, np.nan)])
_HALF_TURN = np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 7))


def as_complex(points: ArrayLike) -> Any:
    """Points (…, 2) as complex numbers (…)."""
    xy = np.asarray(points, dtype=float)
    if xy.shape[-1:] != (2,):
        raise ValueError(f"The points have shape {xy.shape}. Give (x, y) in the last axis, not a state.")
    return xy[..., 0] + 1j * xy[..., 1]


def as_chain(points: ArrayLike, least: int, most: float = np.inf) -> Outline:
    """One pose (k, 2) as k complex numbers."""
    chain = as_complex(points)
    if chain.ndim != 1 or not least <= len(chain) <= most:
        rows = least if least == most else f"{least} or more"
        raise ValueError(
            f"The points have shape {np.shape(points)}. Give one pose, as {rows} rows of (x, y)."
        )
    return chain


def first_pose(points: ArrayLike) -> Outline:
    """The first of many poses (…, k, 2), or the only one, as k complex numbers."""
    poses = as_complex(points)
    return poses.reshape(-1, poses.shape[-1])[0]


def length_of(chain: Outline) -> float:
    """The distance along a chain of points."""
    return float(np.abs(chain[1:] - chain[:-1]).sum())


def unit(vector: Any) -> Any:
    """The direction of a vector that is not zero."""
    return vector / abs(vector)


@cache
def circle(sides: int = 24) -> Outline:
    """The unit circle, ending where it began."""
    return np.exp(2j * np.pi * np.arange(sides + 1) / sides)


def capsule(start: complex, end: complex, start_radius: float, end_radius: float) -> Outline:
    """A link with round ends, centred on `start` and `end`."""
    cap = unit(end - start) * _HALF_TURN
    return np.concatenate([start - start_radius * cap, end + end_radius * cap])


def box(left: float, right: float, bottom: float, top: float, radius: float = 0.0) -> Outline:
    """A rectangle, with its corners rounded to `radius`."""
    x, y = np.array([right, left, left, right]), np.array([top, top, bottom, bottom])
    if not radius:
        return x + 1j * y
    centres = x + 1j * y - radius * np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])
    return (centres[:, None] + radius * np.outer([1, 1j, -1, -1j], circle(12)[:4])).ravel()


def rounded(corners: ArrayLike, passes: int = 2) -> Outline:
    """A polygon with its corners cut off, which doubles its points at each pass. A repeated corner stays sharp."""
    outline = np.asarray(corners, dtype=complex)
    for _ in range(passes):
        step = np.roll(outline, -1) - outline
        outline = np.column_stack([outline + step / 4, outline + 3 * step / 4]).ravel()
    return outline


def closed(outline: Outline) -> Outline:
    """An outline that ends where it began, to be drawn as a line."""
    return np.concatenate([outline, outline[:1]])


def strokes(*pieces: Any) -> Outline:
    """Several lines as one, with gaps between them."""
    return np.concatenate([part for piece in pieces for part in (_GAP, piece)][1:])
