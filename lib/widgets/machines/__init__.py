"""The book's machines, each drawn once. A machine has three functions: its moving parts, its scenery and its panel.

    def draw(ax, t):
        machines.golfer(ax, swing.joints(run.x(t)), **style.NONLINEAR, label="simulated")
        machines.golfer(ax, swing.joints(predicted(t)), **style.LINEAR, label="predicted")

    visited = swing.joints(run.x(np.linspace(0, T)))
    Explorer([machines.golfer_panel(visited)], [Time("t", T)], draw,
             background=lambda ax: machines.golfer_scenery(ax, visited), description="…")

| Moving parts, in `draw` | Scenery, in `background` | Panel |
|---|---|---|
| `golfer` | `golfer_scenery` | `golfer_panel` |
| `pendulum` | `pendulum_scenery` | `pendulum_panel` |
| `cart_pole` | `cart_pole_scenery` | `cart_pole_panel` |
| `cart` | `cart_scenery` | `cart_panel` |
| `robot_arm` | `robot_arm_scenery` | `robot_arm_panel` |
| `robot_joint` | `robot_joint_scenery` | `robot_joint_panel` |
| `leg` | `leg_scenery` | `leg_panel` |
| `quadrotor` | | `quadrotor_panel` |
| `satellite` | | `satellite_panel` |
| `force`, `torque`, `spring` | `ground`, `wall`, `surface` | `panel_around` |

A machine takes a colour or a role's style, and `label`, `alpha` or `zorder`. Draw one solid machine to a panel, and
the others as ghosts, which are thin lines with a hollow tip. A broken line style, as in `**style.LINEAR`, always
gives a ghost; with an unbroken one, say `ghost=True`. Ghosts lie over the solid machine, except that an unbroken grey
or faint one, such as `**style.REFERENCE, ghost=True`, lies under it.

Each panel function also takes `include`, further points (…, 2) to make room for, such as the ends of arrows and labels;
`height`, the most that it may be in points; and `title` or `crop`.

Moving parts make the same `plot` and `fill` calls in every pose, and each point is a smooth function of the pose, so
that frames can be blended.
"""

from lib.widgets.machines.arrows import force, torque
from lib.widgets.machines.carts import cart, cart_panel, cart_scenery, spring
from lib.widgets.machines.framing import panel_around
from lib.widgets.machines.golfers import golfer, golfer_panel, golfer_scenery
from lib.widgets.machines.legs import leg, leg_panel, leg_scenery
from lib.widgets.machines.pendulums import (
    cart_pole,
    cart_pole_panel,
    cart_pole_scenery,
    pendulum,
    pendulum_panel,
    pendulum_scenery,
)
from lib.widgets.machines.quadrotors import quadrotor, quadrotor_panel, side_view
from lib.widgets.machines.robot_arms import robot_arm, robot_arm_panel, robot_arm_scenery
from lib.widgets.machines.robot_joints import robot_joint, robot_joint_panel, robot_joint_scenery
from lib.widgets.machines.satellites import satellite, satellite_panel
from lib.widgets.machines.surfaces import ground, surface, wall

__all__ = [
    "cart",
    "cart_panel",
    "cart_pole",
    "cart_pole_panel",
    "cart_pole_scenery",
    "cart_scenery",
    "force",
    "golfer",
    "golfer_panel",
    "golfer_scenery",
    "ground",
    "leg",
    "leg_panel",
    "leg_scenery",
    "panel_around",
    "pendulum",
    "pendulum_panel",
    "pendulum_scenery",
    "quadrotor",
    "quadrotor_panel",
    "robot_arm",
    "robot_arm_panel",
    "robot_arm_scenery",
    "robot_joint",
    "robot_joint_panel",
    "robot_joint_scenery",
    "satellite",
    "satellite_panel",
    "side_view",
    "spring",
    "surface",
    "torque",
    "wall",
]
