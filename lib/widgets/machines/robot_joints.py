"""One link on the shaft of a motor, seen along that shaft. Its proportions follow the link's length."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lib.widgets import style
from lib.widgets.machines.framing import frame
from lib.widgets.machines.pen import Pen, scenery_pen
from lib.widgets.machines.shapes import as_chain, as_complex, box, capsule, circle, first_pose, length_of
from lib.widgets.machines.surfaces import hatched
from lib.widgets.panel import Panel

_MOTOR, _TIP = 0.21, 0.075


def robot_joint(
    ax: Axes,
    joints: ArrayLike,
    color: str = style.INK,
    *,
    payload: float = 0.0,
    ghost: bool = False,
    **line: Any,
) -> None:
    """The link from the axis to the tip, `joints` (2, 2), as from `joint.joints(q)`.

    The disc at the tip grows with `payload`, in kg. The panel has room for 3 kg.
    """
    chain, pen = as_chain(joints, 2, 2), Pen(ax, color, ghost, **line)
    (axis, tip), size = chain, length_of(chain)
    share = _TIP * np.cbrt(1 + 2 * payload)
    disc = tip + share * size * circle(20)
    if pen.ghost:
        pen.skeleton(np.array([axis, tip - share * (tip - axis)]), disc)
        return
    pen.shape(capsule(axis, tip, 0.085 * size, 0.05 * size), style.FAINT, width=1.2)
    pen.main_shape(axis + 0.11 * size * circle(20))
    pen.shape(disc)
    pen.pins(chain, 4.5)


def robot_joint_scenery(ax: Axes, joints: ArrayLike) -> None:
    """The motor, bolted under a hatched beam. `joints`, in any pose or many (…, 2, 2), set its place and size."""
    pose, pen = first_pose(joints), scenery_pen(ax)
    axis, size = pose[0], length_of(pose)
    pen.shape(axis + size * box(-0.15, 0.15, 0, _MOTOR + 0.04), width=0.9)
    pen.shape(axis + size * box(-_MOTOR, _MOTOR, -_MOTOR, _MOTOR, 0.06), style.FAINT, width=0.9)
    pen.shape(axis + size * 0.165 * circle(36), style.PAPER, width=0.9)
    for bolt in box(-0.155, 0.155, -0.155, 0.155):
        pen.shape(axis + size * (bolt + 0.02 * circle(12)), width=0)
    beam = axis + 1j * size * (_MOTOR + 0.04)
    hatched(ax, beam + 0.36 * size, beam - 0.36 * size, 0.05 * size)


def robot_joint_panel(joints: ArrayLike, **options: Any) -> Panel:
    """A panel for the motor and every pose in `joints` (…, 2, 2), by default at most 150 points high."""
    pose = first_pose(joints)
    motor = pose[0] + length_of(pose) * box(-0.25, 0.25, -0.1, 0.18)
    return frame([as_complex(joints), motor], 0.16 * length_of(pose), **{"height": 150.0, **options})
