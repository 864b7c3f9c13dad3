"""The machines are where their models say, and can be blended from frame to frame."""

import numpy as np
import pytest
from matplotlib.path import Path

from lib.rigid_body import exp_so3
from lib.systems import arm, chain, flexible_swing, joint, leg, swing
from lib.widgets import machines, solids, style
from lib.widgets.scene import Scene


class Recorder:
    """Axes that can only plot and fill."""

    def __init__(self, draw, *args, **options):
        self.calls, self.points = [], []
        draw(self, *args, **options)

    def plot(self, x, y, **props):
        self.calls.append(("plot", np.isnan(x).tolist(), props))
        self.points.append(np.column_stack([x, y]))

    def fill(self, x, y, **props):
        assert np.isfinite([x, y]).all()
        self.calls.append(("fill", len(x), props))
        self.points.append(np.column_stack([x, y]))

    def all_points(self):
        points = np.vstack(self.points)
        return points[~np.isnan(points[:, 0])]

    def filled_around(self, point):
        """The filled outlines that hold `point`."""
        fills = [points for call, points in zip(self.calls, self.points, strict=True) if call[0] == "fill"]
        return [outline for outline in fills if Path(outline).contains_point(point)]


def middle(outline):
    return (outline.min(axis=0) + outline.max(axis=0)) / 2


def bent(s):
    return flexible_swing.model.points([s, 1.6 * np.sin(s), 0.3 * np.sin(2 * s), 0, 0, 0])


def three_links(s):
    return chain.points([s, -s, 2 * s], [0.4, 0.3, 0.2])


def tumbling(s):
    return exp_so3(s * np.array([0.6, 0.3, 0.7]))


# Each passes through every direction, and through zero, as s goes from −4 to 4.
POSES = np.linspace(-4, 4, 81)
MACHINES = {
    "rigid golfer": lambda ax, s, **k: machines.golfer(ax, swing.joints([s, 0.4 * s], arm_length=0.8), **k),
    "golfer": lambda ax, s, **k: machines.golfer(ax, bent(s), **k),
    "pendulum": lambda ax, s, **k: machines.pendulum(ax, s, length=2, **k),
    "cart_pole": lambda ax, s, **k: machines.cart_pole(ax, s / 4, s, **k),
    "cart": lambda ax, s, **k: machines.cart(ax, s / 4, spring_to=-2, **k),
    "robot_arm": lambda ax, s, **k: machines.robot_arm(ax, three_links(s), **k),
    "robot_joint": lambda ax, s, **k: machines.robot_joint(ax, joint.joints(s), payload=1.5 + s / 3, **k),
    "leg": lambda ax, s, **k: machines.leg(ax, leg.joints([s, -s / 2]), **k),
    "satellite": lambda ax, s, **k: machines.satellite(ax, (s, -s), angle=s, **k),
    "quadrotor": lambda ax, s, **k: machines.quadrotor(ax, tumbling(s), (0, s, 0), thrusts=[s / 4] * 4, **k),
}
ARROWS = {
    "force": lambda ax, s, **k: machines.force(ax, (1, 2), (s / 8, -s / 8), **k),
    "torque": lambda ax, s, **k: machines.torque(ax, (1, 2), s, **k),
}
MOVING = MACHINES | ARROWS
FORMS = pytest.mark.parametrize("form", [style.NONLINEAR, style.LINEAR], ids=["solid", "ghost"])


@FORMS
@pytest.mark.parametrize("name", MOVING)
def test_every_pose_makes_the_same_few_calls_in_the_theme_s_colours(name, form):
    first, *others = (Recorder(MOVING[name], s, **form) for s in POSES)
    assert all(other.calls == first.calls for other in others)
    assert len(first.calls) <= 8 and len(first.all_points()) <= 130
    for kind, _, props in first.calls:
        assert ("color" if kind == "plot" else "facecolor") in props
        assert {value for key, value in props.items() if key.endswith("color")} <= {*style.PALETTE.values()}


@FORMS
@pytest.mark.parametrize("name", MOVING)
def test_blending_two_frames_errs_at_second_order(name, form):
    def worst_error(count):
        poses = np.linspace(-4, 4, count)
        frames = np.array([Recorder(MOVING[name], s, **form).all_points() for s in poses])
        return np.abs((frames[:-2] + frames[2:]) / 2 - frames[1:-1]).max()

    # Halving the step would leave a jump as it is, and only halve the error at a corner.
    assert worst_error(601) < worst_error(301) / 3 + 1e-12


@pytest.mark.parametrize(
    "points", [swing.joints(swing.TOP), swing.joints([0.3, 1], arm_length=0.8), bent(-1)]
)
def test_the_hands_and_clubhead_are_where_the_model_says(points):
    drawn = Recorder(machines.golfer, points)
    (clubhead,) = drawn.filled_around(points[-1])
    assert np.linalg.norm(clubhead - points[-1], axis=1).max() < 0.2
    assert middle(drawn.filled_around(points[1])[-1]) == pytest.approx(points[1], abs=0.005)
    assert any(np.array_equal(line, points[1:]) for line in drawn.points)


@pytest.mark.parametrize("arm_length", [0.5, 0.62, 0.8])
def test_the_straight_club_meets_the_ball_and_clears_the_ground(arm_length):
    straight = swing.joints([0, 0], arm_length)
    scenery = Recorder(machines.golfer_scenery, swing.joints([swing.TOP, swing.TOP], arm_length))
    (clubhead,) = Recorder(machines.golfer, straight).filled_around(straight[-1])
    *_, turf, _, ball = scenery.points
    assert middle(ball)[1] == pytest.approx(-arm_length - 1.1)
    assert 0 < ball[:, 0].min() - clubhead[:, 0].max() < 0.01
    assert 0 < clubhead[:, 1].min() - turf[0, 1] < 0.05


@pytest.mark.parametrize(("angle", "offset"), [(0, (0, -2)), (np.pi / 2, (2, 0)), (np.pi, (0, 2))])
def test_the_bob_swings_anticlockwise_from_straight_down(angle, offset):
    bob = np.add((3, 0), offset)
    fixed = Recorder(machines.pendulum, angle, length=2, pivot=(3, 0))
    carried = Recorder(machines.cart_pole, 3, angle, length=2)
    ghost = Recorder(machines.pendulum, angle, length=2, pivot=(3, 0), ghost=True)
    for outline in (*fixed.filled_around(bob), carried.filled_around(bob)[0], ghost.points[-1]):
        assert middle(outline) == pytest.approx(bob)


def test_the_wheels_stand_on_the_track_and_the_spring_joins_wall_to_cart():
    spring, body, *wheels, _ = Recorder(machines.cart, 2, width=1, level=3, spring_to=-1).points
    assert [wheel[:, 1].min() for wheel in wheels] == pytest.approx([3, 3])
    assert middle(body) == pytest.approx([2, 3.38])
    assert spring[[0, -1]] == pytest.approx(np.array([[-1, 3.38], [1.5, 3.38]]))
    track = Recorder(machines.cart_pole_scenery, length=2).points[-1]
    assert Recorder(machines.cart_pole, 0, np.pi, length=2).all_points()[:, 1].min() == pytest.approx(
        track[0, 1]
    )


def test_the_arm_s_tip_is_between_its_fingers():
    joints = arm.joints([np.pi / 2, -np.pi / 2])  # The last link points right, to (1, 1).
    drawn = Recorder(machines.robot_arm, joints)
    assert not drawn.filled_around((1, 1))
    assert all(drawn.filled_around(point) for point in [(1, 1.08), (1, 0.92), (0.85, 1), (0, 1), (0, 0)])


def test_the_joint_s_payload_is_at_its_tip():
    tip = 0.5 * np.array([np.sin(1), -np.cos(1)])
    bare, loaded = (
        Recorder(machines.robot_joint, joint.joints(1.0), payload=mass).filled_around(tip)[-1]
        for mass in (0, 2)
    )
    assert middle(loaded) == pytest.approx(tip)
    assert np.ptp(loaded[:, 0]) > 1.5 * np.ptp(bare[:, 0])


@pytest.mark.parametrize("q", [(0.7, -0.8), (0.2, -0.9), (0, 0)])
def test_the_sole_touches_the_floor_when_the_model_does(q):
    depth, _ = leg.reach(np.array(q))
    floor = Recorder(machines.leg_scenery, leg.joints(q), depth).points[-1]
    assert Recorder(machines.leg, leg.joints(q)).all_points()[:, 1].min() == pytest.approx(floor[0, 1])
    assert floor[0, 0] < leg.joints(q)[-1, 0] < floor[1, 0]


def test_the_satellite_has_its_span_and_turns_anticlockwise():
    points = Recorder(machines.satellite, (5, 7), span=4, angle=np.pi / 2).all_points()
    assert (points[:, 1].min(), points[:, 1].max()) == pytest.approx((5, 9))
    assert middle(points)[0] < 5  # The dish has gone from above to the left.


@pytest.mark.parametrize("view", [solids.project, machines.side_view])
def test_each_thrust_stands_on_its_rotor_along_the_third_axis(view):
    R, centre, thrusts = tumbling(1.0), np.array([1, 2, 3]), [1, -0.5, 0.2, 0]
    arrows = Recorder(machines.quadrotor, R, centre, arm=2, thrusts=thrusts, view=view).points[-1]
    for i, place in enumerate([(2, 0), (0, 2), (-2, 0), (0, -2)]):
        assert arrows[3 * i] == pytest.approx(view(centre + R @ [*place, 0.36]))
        assert arrows[3 * i + 1] - arrows[3 * i] == pytest.approx(view(2 * thrusts[i] * R[:, 2]))


@pytest.mark.parametrize("vector", [(1, 0), (-0.3, 0.4), (0, -0.01)])
def test_a_force_ends_at_its_vector_with_its_head_behind(vector):
    shaft, (tip, *barbs) = Recorder(machines.force, (1, 2), vector).points
    assert shaft[0] == pytest.approx([1, 2]) and tip == pytest.approx(np.add((1, 2), vector))
    assert ((barbs - tip) @ vector < 0).all() and (np.subtract(barbs, (1, 2)) @ vector > 0).all()


@pytest.mark.parametrize("size", [-50, -1, -0.05, 0.05, 1, 50])
def test_a_positive_torque_turns_anticlockwise(size):
    arc, head = Recorder(machines.torque, (0, 0), size, radius=2).points
    path = np.vstack([arc, head[0]]) @ [1, 1j]
    turns = np.angle(path[1:] / path[:-1])
    assert (turns * size > 0).all() and abs(turns.sum()) < 2 * np.pi
    assert np.abs(path) == pytest.approx(2)
    assert path[0] == pytest.approx(-path[-1].conjugate())  # Its middle is straight above the centre.


@pytest.mark.parametrize("name", ARROWS)
def test_an_arrow_vanishes_at_zero(name):
    assert np.ptp(Recorder(ARROWS[name], 0.0).all_points(), axis=0) == pytest.approx([0, 0])


def test_hatching_is_on_the_solid_side():
    assert Recorder(machines.ground, (2, 0), 1).all_points()[:, 1].max() == 1
    assert Recorder(machines.wall, 1, (0, 2)).all_points()[:, 0].max() == 1
    assert Recorder(machines.wall, 1, (0, 2), "right").all_points()[:, 0].min() == 1


def staged(name):
    """The arguments of a machine's panel and scenery, for the poses in MACHINES."""
    return {
        "golfer": ([[bent(s) for s in POSES]], {}),
        "pendulum": ([], {"length": 2}),
        "cart_pole": ([POSES / 4], {}),
        "cart": ([POSES / 4], {"left_wall": -2}),
        "robot_arm": ([[three_links(s) for s in POSES]], {"mount": "left"}),
        "robot_joint": ([joint.joints(POSES[:, None])], {}),
        "leg": ([leg.joints(np.outer(POSES, [1, -0.5]))], {"floor": 0.95}),
        "satellite": ([np.outer(POSES, [1, -1])], {}),
        "quadrotor": ([np.outer(POSES, [0, 1, 0])], {}),
    }[name]


@pytest.mark.parametrize("name", list(MACHINES)[1:])
def test_a_machine_fills_its_panel_and_stays_inside(name):
    args, options = staged(name)
    panel = getattr(machines, f"{name}_panel")(*args, **options)
    drawn = [Recorder(MACHINES[name], s) for s in POSES]
    if scenery := getattr(machines, f"{name}_scenery", None):
        drawn.append(Recorder(scenery, *args, **options))
    points = np.vstack([each.all_points() for each in drawn])
    low, high = np.transpose([panel.xlim, panel.ylim])
    assert (points >= low).all() and (points <= high).all()
    assert (np.ptp(points, axis=0) / (high - low)).max() > 0.85


def test_a_panel_makes_room_for_what_it_is_told_to_include():
    panel = machines.pendulum_panel([0, 0.5], include=[(4, 1)], height=140, title="Hanging")
    assert panel.xlim[1] > 4 and panel.ylim[1] > 1 and panel.height <= 140 and panel.title == "Hanging"


@pytest.mark.parametrize("name", MOVING)
def test_each_form_has_one_entry_in_the_key(name):
    def draw(ax):
        MOVING[name](ax, 1.0, **style.NONLINEAR, label="real")
        MOVING[name](ax, 1.2, **style.LINEAR, label="predicted")

    scene = Scene([machines.panel_around([(-4, -4), (4, 4)])], [], draw, None, None)
    markup = scene.markup(scene.frame({}), "A machine and its ghost.")
    assert markup.count("real</span>") == markup.count("predicted</span>") == 1


@pytest.mark.parametrize("name", MACHINES)
def test_a_prediction_lies_over_the_machine_and_a_reference_under_it(name):
    forms = [style.REFERENCE | {"ghost": True}, style.NONLINEAR, style.LINEAR]
    under, solid, over = (
        [call[2]["zorder"] for call in Recorder(MACHINES[name], 1.0, **f).calls] for f in forms
    )
    assert max(under) < min(solid) and max(solid) < min(over)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda ax: machines.golfer(ax, swing.TOP), "not a state"),
        (lambda ax: machines.leg(ax, leg.joints(np.zeros((5, 2)))), "one pose"),
        (lambda ax: machines.pendulum_scenery(ax, mount="top"), "above"),
        (lambda ax: machines.wall(ax, 0, (0, 1), "up"), "left"),
        (lambda ax: machines.panel_around([(0, 0)]), "margin"),
    ],
)
def test_a_wrong_argument_is_named(draw, message):
    with pytest.raises(ValueError, match=message):
        Recorder(draw)
