import numpy as np
import pytest

from lib.dynamics import simulate
from lib.systems import joint


def test_small_swings_follow_the_damped_oscillator():
    t, decay = np.linspace(0, 8, 30), 0.12 / (2 * 0.8)
    w = np.sqrt(1.4 / 0.8 - decay**2)
    q = simulate(joint.model, [0, 1e-3], None, 8).x(t)[:, 0]
    np.testing.assert_allclose(q, 1e-3 / w * np.exp(-decay * t) * np.sin(w * t), atol=1e-8)


def test_terms_invert_the_model():
    q, v = np.array([2.1]), np.array([-0.7])
    a = joint.model([*q, *v], 0.9)[1:]
    assert sum(joint.torques(q, v, a, **joint.model.params).values()) == pytest.approx(0.9)


def test_payload_alone_is_a_simple_pendulum():
    alone = joint.model.with_params(viscous=0, **joint.payload(3.0))
    assert alone([0.6, 0], 3 * 0.5**2)[1] == pytest.approx(1 - 9.81 / 0.5 * np.sin(0.6))


def test_points_follow_the_angle_convention():
    np.testing.assert_allclose(joint.joints(np.pi / 2), [[0, 0], [0.5, 0]], atol=1e-12)
    np.testing.assert_allclose(joint.joints(np.zeros((4, 2)))[3], [[0, 0], [0, -0.5]])
