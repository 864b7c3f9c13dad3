"""Pictures of a mystery joint: its rig, and the four views of its residual."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes

from lib import Array
from lib.identify.mystery import PAD, TRAVEL, student
from lib.identify.record import Record, differentiate
from lib.identify.results import rms
from lib.systems import joint
from lib.widgets import machines, style
from lib.widgets.captions import Readouts
from lib.widgets.drawing import label, plot_signal
from lib.widgets.explorer import figure
from lib.widgets.panel import Panel
from lib.widgets.scene import Scene

INTERIOR = slice(20, -20)
"""The samples whose torque rate has a centred window. Nearer the ends of a record it can be wild."""

_AXES = "time (s)", "angle $q$ (rad)", r"velocity $\dot q$ (rad/s)", r"rate of the torque $\dot\tau$ (N·m/s)"
_DESCRIPTION = (
    "The datasheet's residual on a simulated record, against time, angle, velocity and the rate of the "
    "recorded torque."
)


def features(record: Record) -> tuple[Array, Array, Array, Array]:
    """What a residual is plotted against: the time, the angle, the velocity and the rate of the torque."""
    torque_rate = differentiate(record.time, record["torque"].values, 1, 0.4)
    return record.time, record["angle"].values, record["velocity"].values, torque_rate


def inspect(record: Record) -> None:
    """Plot the datasheet's residual on a mystery's record, against each of its four `features`."""
    figure(*_four_views(record), description=_DESCRIPTION)


def still(record: Record) -> str:
    """The figure of `inspect`, as markup."""
    panels, draw = _four_views(record)
    scene = Scene(panels, [], draw, None, None)
    return f'<div class="book-figure">{scene.markup(scene.frame({}), _DESCRIPTION)}</div>'


def rig(ax: Axes) -> None:
    """What every mystery has: the motor, the limits of its travel, and the place where a pad would be."""
    machines.robot_joint_scenery(ax, joint.joints(0))
    ax.plot(*_arc(-TRAVEL, TRAVEL).T, **style.GUIDE)
    ax.plot(*1.13 * _arc(PAD, TRAVEL).T, color=style.OLIVE, linewidth=5, alpha=0.5, solid_capstyle="butt")
    label(ax, 1.13 * joint.joints(1.1)[1], "a pad?", style.OLIVE, (6, -2))


def rig_panel(height: float) -> Panel:
    """A panel that holds the `rig`, at most `height` points high."""
    return machines.panel_around([(-0.56, -0.56), (0.78, 0.16)], height=height)


def sweep(ax: Axes, low: float, high: float) -> None:
    """The sector that the link sweeps between two angles."""
    ax.fill(*np.vstack([[0, 0], _arc(low, high)]).T, color=style.GREY, alpha=0.25, linewidth=0)


def _arc(low: float, high: float) -> Array:
    return joint.joints(np.linspace(low, high, 15)[:, None])[:, 1]


def _four_views(record: Record) -> tuple[list[Panel], Callable[..., Readouts]]:
    residual = student().residual(record).values
    *motion, torque_rate = features(record)
    curves = [(feature, residual) for feature in motion] + [(torque_rate[INTERIOR], residual[INTERIOR])]

    def draw(*axes: Axes) -> Readouts:
        for ax, (feature, shown) in zip(axes, curves, strict=True):
            ax.axhline(0, color=style.FAINT, linewidth=0.8)
            plot_signal(ax, feature[::2], record.kind("residual", shown[::2]), linewidth=0.8)
        return {"RMS residual": (f"{rms(residual):.3f} N·m", record.kind)}

    panels = [
        Panel(_span(feature), _span(residual), name, r"$\varepsilon_\tau$ (N·m)", height=135)
        for (feature, _), name in zip(curves, _AXES, strict=True)
    ]
    return panels, draw


def _span(values: Array) -> tuple[float, float]:
    room = 0.06 * np.ptp(values) + 1e-3
    return float(values.min() - room), float(values.max() + room)
