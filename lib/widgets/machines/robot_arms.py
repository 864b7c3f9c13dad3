"""A robot arm of any number of links. Its proportions follow the mean length of a link."""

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
    capsule,
    circle,
    first_pose,
    length_of,
    unit,
)
from lib.widgets.machines.surfaces import hatched, towards
from lib.widgets.panel import Panel

# Along the last link and across it, from the model's tip, which lies between the fingers.
_FINGER = np.array([
    -0.22 + 0.075j, -0.15 + 0.075j, -0.06 + 0.135j, 0.07 + 0.075j, 0.06 + 0.05j, -0.05 + 0.08j, -0.12 + 0.03j,
])  # fmt: skip
_GRIPPER = np.concatenate([_FINGER, _FINGER[::-1].conj()])
_GHOST_GRIPPER = np.array([0.06 + 0.06j, -0.055 + 0.105j, -0.15, -0.055 - 0.105j, 0.06 - 0.06j])
_BASE = 0.3


def robot_arm(
    ax: Axes, joints: ArrayLike, color: str = style.INK, *, ghost: bool = False, **line: Any
) -> None:
    """Links through `joints` (n + 1, 2), as from `arm.joints(x)`. The last point lies between a gripper's fingers."""
    chain, pen = as_chain(joints, 2), Pen(ax, color, ghost, **line)
    size = _size(chain)
    hand = size * unit(chain[-1] - chain[-2])
    if pen.ghost:
        pen.skeleton(np.append(chain[:-1], chain[-1] - 0.15 * hand), chain[-1] + hand * _GHOST_GRIPPER)
        return
    ends = np.append(chain[:-1], chain[-1] - 0.21 * hand)
    radii = size * np.linspace(0.1, 0.05, len(chain))
    for i in range(len(chain) - 1):
        pen.shape(capsule(ends[i], ends[i + 1], radii[i], radii[i + 1]), style.FAINT, width=1.2)
    for centre, radius in zip(chain[:-1], radii[:-1], strict=True):
        pen.shape(centre + 1.25 * radius * circle(18), width=0.5)
    pen.main_shape(chain[-1] + hand * _GRIPPER)
    pen.pins(chain[:-1], 4.5)


def robot_arm_scenery(ax: Axes, joints: ArrayLike, mount: str = "below") -> None:
    """The pedestal, on a hatched surface "below" the shoulder, or "above", "left" or "right".

    `joints` are as for `robot_arm`, in any pose or many (…, n + 1, 2). They set its place and size.
    """
    pose, pen = first_pose(joints), scenery_pen(ax)
    shoulder, out = pose[0], _size(pose) * towards(mount)
    column = np.concatenate([[_BASE + 0.2j], 0.15 * circle()[6:19], [_BASE - 0.2j]])
    pen.shape(shoulder + out * column, style.FAINT, width=0.9)
    pen.shape(shoulder + out * box(_BASE - 0.045, _BASE, -0.28, 0.28), width=0.9)
    hatched(ax, shoulder + out * (_BASE - 0.48j), shoulder + out * (_BASE + 0.48j), 0.07 * abs(out))


def robot_arm_panel(joints: ArrayLike, mount: str = "below", **options: Any) -> Panel:
    """A panel for the pedestal and every pose in `joints` (…, n + 1, 2)."""
    pose = first_pose(joints)
    base = pose[0] + _size(pose) * towards(mount) * box(0, _BASE - 0.08, -0.35, 0.35)
    return frame([as_complex(joints), base], 0.2 * _size(pose), **options)


def _size(chain: Outline) -> float:
    return length_of(chain) / (len(chain) - 1)
