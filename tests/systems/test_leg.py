import numpy as np
import pytest

from lib.dynamics import simulate
from lib.systems import leg


def energy(x, p, load):
    """From the shank's centre of mass and the foot, without the inertia matrix."""
    angles, rates = np.cumsum(x[:2]), np.cumsum(x[2:])
    total = p["thigh_inertia"] * x[2] ** 2 / 2 - 9.81 * p["thigh_moment"] * np.cos(x[0])
    centre = p["shank_moment"] / p["shank_mass"]
    for mass, distance in [(p["shank_mass"], centre), (load, leg.SHANK)]:
        arms = np.array([leg.THIGH, distance]) * np.exp(1j * angles)
        total += mass * (abs(arms @ rates) ** 2 / 2 - 9.81 * arms.sum().real)
    spin = (p["shank_inertia"] - p["shank_mass"] * centre**2) * rates[1] ** 2 / 2
    return total + spin + p["coupling"] * x[2] * x[3]


@pytest.mark.parametrize("load", [0, 0.7])
def test_leg_gains_the_work_of_its_torques(load):
    p = {**leg.model.params, "viscous": 0, "coupling": 0.03}
    model = leg.model.with_params(**p | {name: p[name] + x for name, x in leg.payload(load).items()})
    start, torque = np.array([0.4, -0.9, 1.0, 2.0]), [3.0, -1.0]
    end = simulate(model, start, torque, 0.8).final
    assert energy(end, p, load) - energy(start, p, load) == pytest.approx(
        torque @ (end - start)[:2], rel=1e-7
    )


def test_terms_invert_the_model_row_by_row():
    x, u = np.split(np.random.default_rng(0).normal(size=(5, 6)), [4], axis=1)
    a = np.array([leg.model(*row)[2:] for row in zip(x, u, strict=True)])
    np.testing.assert_allclose(sum(leg.torques(x[:, :2], x[:, 2:], a, **leg.model.params).values()), u)


def test_reach_is_the_depth_of_the_drawn_foot():
    q = np.array([0.5, -1.1])
    depth, gradient = leg.reach(q)
    assert depth == pytest.approx(-leg.joints(q)[2, 1])
    slope = (leg.joints(q - 1e-6 * np.eye(2)) - leg.joints(q + 1e-6 * np.eye(2)))[:, 2, 1] / 2e-6
    np.testing.assert_allclose(gradient, slope, rtol=1e-6)
    np.testing.assert_allclose(leg.joints([0, np.pi / 2]), [[0, 0], [0, -0.45], [0.45, -0.45]], atol=1e-12)
