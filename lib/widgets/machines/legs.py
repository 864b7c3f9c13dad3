"""A leg that hangs from a fixed hip and faces right. The outlines are in lengths of the whole leg."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lib.widgets import style
from lib.widgets.machines.framing import frame
from lib.widgets.machines.pen import Pen
from lib.widgets.machines.shapes import as_chain, as_complex, closed, first_pose, length_of
from lib.widgets.machines.surfaces import bracket, ground
from lib.widgets.panel import Panel

_SHOE = np.array([
    -0.05, 0.165, 0.175 + 0.012j, 0.168 + 0.03j, 0.14 + 0.042j, 0.09 + 0.052j, 0.035 + 0.088j,
    0.07j, -0.045 + 0.082j, -0.056 + 0.04j, -0.057 + 0.012j,
])  # fmt: skip
_ANKLE = 0.05j
_HIP = 0.125


def _limb(along: list[float], front: list[float], back: list[float]) -> tuple[Any, Any]:
    """An outline from its half-widths at shares of the way along: those shares, and the offsets from them."""
    cap = np.exp(1j * np.radians([60, 30, 0, -30, -60]))
    shares = np.concatenate([np.zeros(5), along, np.ones(5), along[::-1]])
    offsets = [-front[0] * cap, 1j * np.array(front), front[-1] * cap, -1j * np.array(back[::-1])]
    return shares, np.concatenate(offsets)


_THIGH = _limb([0, 0.3, 0.65, 1], [0.076, 0.078, 0.066, 0.048], [0.076, 0.073, 0.06, 0.048])
_SHANK = _limb(
    [0, 0.15, 0.3, 0.45, 0.75, 1],
    [0.045, 0.042, 0.04, 0.036, 0.028, 0.026],
    [0.045, 0.054, 0.06, 0.055, 0.033, 0.026],
)


def leg(ax: Axes, joints: ArrayLike, color: str = style.INK, *, ghost: bool = False, **line: Any) -> None:
    """The thigh, shank and shoe, from the hip, knee and foot in `joints` (3, 2), as from `leg.joints(q)`.

    The shoe stays level, with the model's foot on its sole, so that it touches a floor when the model does.
    """
    chain, pen = as_chain(joints, 3, 3), Pen(ax, color, ghost, **line)
    (hip, knee, foot), size = chain, length_of(chain)
    if pen.ghost:
        pen.skeleton(np.array([hip, knee, foot + size * _ANKLE]), foot + size * closed(_SHOE))
        return
    for start, end, (shares, offsets) in [(knee, foot + size * _ANKLE, _SHANK), (hip, knee, _THIGH)]:
        bone = end - start
        pen.shape(start + bone * (shares + size / abs(bone) * offsets), style.FAINT, width=1.2)
    pen.main_shape(foot + size * _SHOE)
    pen.pins(chain[:2], 6)


def leg_scenery(ax: Axes, joints: ArrayLike, floor: float | None = None) -> None:
    """The hip's bracket, and a floor at the depth `floor` below the hip, as `leg.reach` measures it.

    `joints` are as for `leg`, in any pose or many (…, 3, 2). The floor runs under every foot among them.
    """
    pose = first_pose(joints)
    bracket(ax, pose[0], _HIP * length_of(pose), "above")
    if floor is not None:
        left, right = _floor(joints, floor)
        ground(ax, (left.real, right.real), left.imag, 0.045 * length_of(pose))


def leg_panel(joints: ArrayLike, floor: float | None = None, **options: Any) -> Panel:
    """A panel for `leg_scenery` with the same arguments, and every pose in `joints` (…, 3, 2)."""
    pose, poses = first_pose(joints), as_complex(joints)
    size = length_of(pose)
    parts = [poses, poses[..., -1, None] + size * _SHOE, pose[0] + size * _HIP * np.array([-1.7, 1.7 + 1.1j])]
    return frame(parts if floor is None else [*parts, _floor(joints, floor)], 0.065 * size, **options)


def _floor(joints: ArrayLike, depth: float) -> Any:
    pose, feet = first_pose(joints), as_complex(joints)[..., -1].real
    ends = np.array([np.min(feet), np.max(feet)]) + length_of(pose) * np.array([-0.3, 0.4])
    return ends + 1j * (pose[0].imag - depth)
