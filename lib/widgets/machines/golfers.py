"""A right-handed golfer seen face on, who swings anticlockwise and hits to the right.

The model's arm hinges at the base of the neck. The outlines here are in metres from there, for an arm and club that
reach `_REACH`, and are scaled to the reach of the points given.
"""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lib.widgets import style
from lib.widgets.machines.framing import frame
from lib.widgets.machines.pen import Pen, scenery_pen
from lib.widgets.machines.shapes import (
    Outline,
    as_chain,
    as_complex,
    box,
    circle,
    closed,
    first_pose,
    length_of,
    rounded,
    unit,
)
from lib.widgets.machines.surfaces import hatched
from lib.widgets.panel import Panel

_REACH = 1.72
_GROUND = -1.82j
_TURF = np.array([-0.95, 0.95]) + _GROUND
_BALL = 0.085 - 1.72j

# Along the shaft, and towards the target. The model's point is just behind the face.
_CLUBHEAD = np.array([
    -0.1 + 0.008j, -0.045 + 0.026j, 0.045 + 0.036j, 0.06 + 0.015j, 0.064 - 0.05j, 0.054 - 0.11j,
    0.03 - 0.15j, 0.002 - 0.152j, -0.026 - 0.115j, -0.044 - 0.06j, -0.056 - 0.022j, -0.1 - 0.008j,
])  # fmt: skip
_SHOULDER_CAP = np.exp(1j * np.radians([-20, 20, 55, 90]))
_ARM_CAP = np.exp(1j * np.radians([90, 126, 162, 198, 234, 270]))

# Half of each outline, on the side of the target.
_TROUSERS = np.array([
    -0.6j, 0.175 - 0.6j, 0.175 - 0.6j, 0.225 - 0.8j, 0.265 - 1.22j, 0.315 - 1.48j, 0.335 - 1.73j, 0.335 - 1.73j,
    0.22 - 1.74j, 0.22 - 1.74j, 0.16 - 1.46j, 0.1 - 1.24j, 0.012 - 0.9j,
])  # fmt: skip
_SHOE = np.array([
    0.215 - 1.7j, 0.33 - 1.7j, 0.37 - 1.745j, 0.48 - 1.765j, 0.48 - 1.82j, 0.48 - 1.82j, 0.205 - 1.82j, 0.205 - 1.82j,
])  # fmt: skip
_HEAD = 0.245j + rounded(
    [0.12 + 0.14j, -0.12 + 0.14j, -0.122 - 0.05j, -0.05 - 0.15j, 0.06 - 0.15j, 0.122 - 0.05j], 3
)
_CAP = 0.29j + np.concatenate([
    0.128 * circle()[1:13], [0.1 - 0.012j, 0.235 - 0.022j, 0.24 - 0.004j, 0.19 + 0.02j],
])  # fmt: skip


def golfer(ax: Axes, points: ArrayLike, color: str = style.INK, *, ghost: bool = False, **line: Any) -> None:
    """The chest, arms and club. Draw `golfer_scenery` too, for the head and legs.

    `points` (k, 2) are the shoulder, the wrist, then any number along the club to its head: `swing.joints(x)`, or a
    flexible swing's `points(x)`. A ghost is the model's single arm and the club, with no body.
    """
    chain, pen = as_chain(points, 3), Pen(ax, color, ghost, **line)
    neck, hands, club = chain[0], chain[1], chain[1:]
    size = length_of(chain) / _REACH
    shaft = size * unit(club[-1] - club[-2])
    clubhead = club[-1] + shaft * _CLUBHEAD
    if pen.ghost:
        pen.skeleton(np.append(chain[:-1], club[-1] - 0.07 * shaft), closed(clubhead))
        return
    arm = unit(hands - neck)
    turn = arm.real / (
        1 - 0.6 * arm.imag
    )  # Of the shoulders about the spine, rad: most at the top of the swing.
    lead = 0.195 * np.cos(turn) + 0.075j * np.sin(turn)
    pen.shape(neck + size * _chest(lead), style.FAINT, style.GREY, 0.9)
    for side in (-1, 1):
        # The trailing arm folds in the backswing and the leading arm in the follow-through.
        fold = 0.09 * (side * turn + np.hypot(turn, 0.2)) - 0.03
        outline = _arm(side * lead - 0.02j, (hands - neck) / size, -side * fold)
        pen.shape(neck + size * outline, edge=style.PAPER, width=0.6)
    grip = size * unit(club[max(1, len(club) // 4)] - hands)
    pen.main_line(club, 1.4)
    pen.line(hands + grip * np.array([-0.07, 0.22]), 2.8)
    pen.shape(clubhead, width=0.5)
    pen.shape(hands + grip * (0.062 * circle(10).real + 0.046j * circle(10).imag), style.PAPER)


def golfer_scenery(ax: Axes, points: ArrayLike, ball: bool = True) -> None:
    """The golfer's head and legs, the ground, and a ball on its tee where the straight club would meet it.

    `points` are as for `golfer`, in any pose or many (…, k, 2). They set the golfer's place and size.
    """
    neck, size = _stance(points)
    pen = scenery_pen(ax)
    parts = [
        (rounded(np.concatenate([_TROUSERS, -_TROUSERS[::-1].conj()])), style.FAINT),
        (box(-0.178, 0.178, -0.64, -0.58), style.GREY),
        (rounded(_SHOE), style.GREY),
        (rounded(-_SHOE.conj()), style.GREY),
        (box(-0.055, 0.055, -0.05, 0.2), style.PAPER),
        (_HEAD, style.PAPER),
        (_CAP, style.GREY),
    ]
    for outline, face in parts:
        pen.shape(neck + size * outline, face, width=0.9)
    left, right = neck + size * _TURF
    hatched(ax, left, right, 0.07 * size)
    if ball:
        pen.line(neck + size * np.array([_BALL, _BALL.real + _GROUND]), 1.2)
        pen.shape(neck + size * (_BALL + 0.045 * circle()), style.PAPER, style.INK, 0.9)


def golfer_panel(points: ArrayLike, **options: Any) -> Panel:
    """A panel for the whole golfer and every pose in `points` (…, k, 2), by default at most 200 points high."""
    neck, size = _stance(points)
    clubheads = as_complex(points)[..., -1, None] + 0.13 * size * circle(4)
    body = neck + size * np.append(_TURF - 0.05j, 0.43j)
    return frame([as_complex(points), clubheads, body], 0.06 * size, **{"height": 200.0, **options})


def _stance(points: ArrayLike) -> tuple[complex, float]:
    pose = first_pose(points)
    return pose[0], length_of(pose) / _REACH


def _chest(lead: complex) -> Outline:
    """From the waist over both shoulders. A chest seen from the side is narrower, but still has its depth."""
    shoulder = 0.065 + 0.52 * lead.real + 1j * lead.imag
    halves = [
        np.concatenate(
            [[0.172 - 0.59j, 0.165 - 0.45j], tip - 0.03j + 0.075 * _SHOULDER_CAP, [0.055 + 0.085j]]
        )
        for tip in (shoulder, shoulder.conjugate())
    ]
    return np.concatenate([halves[0], [0.02j], -halves[1][::-1].conj()])


def _arm(shoulder: complex, hand: complex, fold: float) -> Outline:
    """An arm whose elbow stands `fold` to the left of the line from the shoulder to the hand."""
    along = unit(hand - shoulder)
    elbow = (shoulder + hand) / 2 + 1j * along * fold
    upper, fore = unit(elbow - shoulder), unit(hand - elbow)
    spine = np.array([elbow - 0.05 * upper, elbow + 0.012 * (fore - upper), elbow + 0.05 * fore, hand])
    across = 1j * np.array([0.05 * upper, 0.047 * along, 0.047 * fore, 0.029 * fore])
    return np.concatenate([shoulder + 0.068 * upper * _ARM_CAP, spine - across, (spine + across)[::-1]])
