import numpy as np
import pytest
from pytest import approx

from lib.dynamics import Differentiable, ShapeError, TraceError, first_event, simulate
from lib.sensitivity import accumulate, adjoint, perturb
from lib.systems import flexible_swing, swing
from lib.systems.flexible_swing import TOP, TORQUE, activated, downswing, model

# Every parameter is moved, so that an output which kept a default would show.
OTHER = model.with_params(**{name: (1.03 + 0.01 * i) * p for i, (name, p) in enumerate(model.params.items())})
STATE = np.array([-0.7, -1.1, -0.1, 9.0, 6.0, 1.5])


@pytest.fixture(scope="module")
def other():
    return downswing(OTHER)


def from_points(x, p=OTHER.params):
    """Kinetic and potential energy, and the head's position and velocity as complex numbers, body by body."""
    along, rate = -1j * np.exp(1j * np.cumsum(x[:3])), np.cumsum(x[3:])
    lengths = np.array([p["arm_length"], p["grip_length"], p["shaft_length"]])
    reach = p["grip_moment"] / p["grip_mass"]
    to_grip = np.array([p["arm_length"], reach, 0])
    head, velocity = lengths @ along, lengths @ (1j * rate * along)
    central_inertia = p["grip_inertia"] - p["grip_mass"] * reach**2
    assert central_inertia > 0
    kinetic = p["arm_inertia"] * rate[0] ** 2 + central_inertia * rate[1] ** 2
    kinetic += p["grip_mass"] * abs(to_grip @ (rate * along)) ** 2 + p["head_mass"] * abs(velocity) ** 2
    height = (p["arm_moment"] * along[0] + p["grip_mass"] * to_grip @ along + p["head_mass"] * head).imag
    return kinetic / 2, p["g"] * height + p["stiffness"] * x[2] ** 2 / 2, head, velocity


def test_outputs_match_the_point_kinematics():
    kinetic, potential, head, velocity = from_points(STATE)
    assert OTHER.kinetic_energy(STATE) == approx([kinetic])
    assert STATE[3:] @ OTHER.inertia(STATE) @ STATE[3:] / 2 == approx(kinetic)
    assert OTHER.potential_energy(STATE) == approx([potential])
    assert OTHER.clubhead(STATE) == approx([head.real, head.imag])
    assert OTHER.clubhead_velocity(STATE) == approx([velocity.real, velocity.imag])
    assert OTHER.clubhead_speed(STATE) == approx([abs(velocity)])
    assert OTHER.contact(STATE) == approx([np.angle(1j * head)])
    straight = from_points(STATE * [1, 1, 0, 1, 1, 1])[2]
    assert OTHER.deflection(STATE) == approx([((head - straight) * np.exp(-1j * STATE[:2].sum())).real])


def test_momentum_and_forces_are_the_gradients_of_the_lagrangian():
    def lagrangian(x):
        return np.subtract(*from_points(x)[:2])

    gradient = np.array([(lagrangian(STATE + e) - lagrangian(STATE - e)) / 2e-6 for e in 1e-6 * np.eye(6)])
    assert OTHER.momentum(STATE) == approx(gradient[3:])
    assert sum(OTHER.forces[name](STATE) for name in ("gravity", "spring", "inertial")) == approx(
        gradient[:3]
    )


def test_energy_and_momentum_budgets_close(other):
    work = {name: accumulate(other, power).final[0] for name, power in model.powers.items()}
    gain = np.subtract(from_points(other.final)[:2], from_points(np.array(TOP))[:2])
    assert work["damping"] < 0
    assert work["shoulder"] + work["wrist"] + work["damping"] == approx(gain.sum(), rel=1e-8)
    assert sum(work.values()) == approx(gain[0], rel=1e-8)
    impulse = sum(accumulate(other, force).final for force in model.forces.values())
    assert impulse == approx(OTHER.momentum(other.final), rel=1e-7)


def test_clamped_shaft_rings_at_four_and_a_half_hertz():
    clamped = model.with_params(arm_inertia=1e6, grip_inertia=1e6, g=0)
    ring = simulate(clamped, [0, 0, 0.01, 0, 0, 0], None, 0.3)
    down, up = (first_event(ring, model.deflection, direction=d).time for d in (-1, 1))
    assert 0.5 / (up - down) == approx(4.5, abs=0.03)


def test_a_stiff_shaft_gives_the_rigid_swing():
    stiff = simulate(model.with_params(stiffness=2e4), TOP, flexible_swing.torque, 0.25, tolerance=1e-6)
    rigid = simulate(swing.model, swing.TOP, flexible_swing.torque, 0.25)
    assert stiff.final[[0, 1, 3, 4]] == approx(rigid.final, rel=3e-3)


def test_reference_downswing_is_plausible():
    reference = downswing()
    contact = first_event(reference, model.contact)
    times = np.linspace(0, contact.time, 200)
    assert 0.28 < contact.time < 0.32 and contact.rate > 20
    assert 35 < model.clubhead_velocity(contact.x)[0] < 50
    assert model.clubhead(contact.x) == approx([0, -1.7], abs=0.03)
    assert 0.03 < np.abs(reference.output(model.deflection, times)).max() < 0.1
    wrist = reference.x(times)[:, 1]
    assert np.radians(-100) < wrist.min() and wrist.max() < 0


def test_constant_excitation_reproduces_the_reference():
    run, reference = simulate(activated, (*TOP, 0, 0), TORQUE, 0.3), downswing()
    assert run.final[:6] == approx(reference.x(0.3))
    assert run.output(activated.powers["wrist"], 0.05) == approx(
        reference.output(model.powers["wrist"], 0.05)
    )


def test_gradient_of_contact_speed_follows_the_parameters(other):
    def speed(run):
        return run.model.clubhead_speed(first_event(run, run.model.contact).x)[0]

    # The default model's outputs, on a motion of another: they must take that motion's parameters.
    gradient = adjoint(other, model.clubhead_speed, at=first_event(other, model.contact))
    for direction in ({"v": (1, -1)}, {"params": {"shaft_length": 0.1}}, {"params": {"stiffness": 100}}):
        plus, minus = (speed(perturb(other, e, **direction)) for e in (1e-3, -1e-3))
        assert gradient.derivative(**direction) == approx((plus - minus) / 2e-3, rel=1e-4)


def test_an_output_inside_a_cost_must_pass_its_parameters_on():
    def slowness(x, u, t, **params):
        return -model.clubhead_speed.function(x, u, t, **params)

    terminal = OTHER.bind(Differentiable(slowness, nx=6, params=model.params))
    assert terminal(STATE) == approx([-abs(from_points(STATE)[3])])
    with pytest.raises(TraceError, match="passed on"):
        OTHER.bind(lambda x, u, t: -model.clubhead_speed(x))


def test_points_run_from_the_shoulder_to_the_head():
    points = OTHER.points(STATE)
    assert points[0] == approx([0, 0])
    assert points[1] == approx(OTHER.params["arm_length"] * np.array([np.sin(-0.7), -np.cos(-0.7)]))
    assert points[-1] == approx(OTHER.clubhead(STATE))
    assert OTHER.points([STATE, TOP])[0] == approx(points)
    with pytest.raises(ShapeError):
        model.points(swing.TOP)
