import numpy as np
import pytest

from lib.dynamics import simulate
from lib.systems import pendulum, swing


def energy(x):
    """From the links' centres of mass, without the inertia matrix."""
    p = swing.model.params
    q1, club_angle, w1, club_rate = x[0], x[0] + x[1], x[2], x[2] + x[3]
    reach = p["club_moment"] / p["club_mass"]
    velocity = p["arm_length"] * w1 * np.exp(1j * q1) + reach * club_rate * np.exp(1j * club_angle)
    central_inertia = p["club_inertia"] - p["club_mass"] * reach**2
    assert central_inertia > 0
    kinetic = p["arm_inertia"] * w1**2 + p["club_mass"] * abs(velocity) ** 2 + central_inertia * club_rate**2
    depth = p["arm_length"] * np.cos(q1) + reach * np.cos(club_angle)
    return kinetic / 2 - p["g"] * (p["arm_moment"] * np.cos(q1) + p["club_mass"] * depth)


def test_swing_gains_the_work_of_its_torques():
    end = simulate(swing.model, swing.TOP, swing.TORQUE, swing.DURATION).final
    work = np.dot(swing.TORQUE, (end - swing.TOP)[:2])
    assert energy(end) - energy(swing.TOP) == pytest.approx(work, rel=1e-8)


def test_joints_follow_the_angle_convention():
    np.testing.assert_allclose(
        swing.joints([0, np.pi / 2, 0, 0]), [[0, 0], [0, -0.62], [1.1, -0.62]], atol=1e-12
    )
    assert swing.joints(np.zeros((5, 4))).shape == (5, 3, 2)


def test_pendulum_gains_the_work_of_its_torque():
    angle, rate = simulate(pendulum.model.with_params(mass=2, length=0.5), [0, 0], 3.0, 0.4).final
    assert 0.25 * rate**2 + 9.81 * (1 - np.cos(angle)) == pytest.approx(3 * angle, rel=1e-8)
