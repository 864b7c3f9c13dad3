import numpy as np
import pytest

from lib.dynamics import Model, simulate
from lib.identify.replay import sensitive_rollout


def forced(x, u, t, stiffness=2.0, drag=0.3):
    return np.array([x[1], u[0] * np.cos(t) - stiffness * np.sin(x[0]) - drag * x[1] * u[1]])


MODEL, X0 = Model(forced, nx=2, nu=2), np.array([0.5, -0.2])


def drive(t):
    return np.stack([np.sin(3 * t), 1 + t], axis=-1)


def test_states_converge_at_fourth_order():
    exact = simulate(MODEL, X0, drive, (1, 3), tolerance=1e-13).final
    runs = [
        sensitive_rollout(MODEL, X0, drive, np.linspace(1, 3, n + 1), np.empty((n, 2, 0))) for n in (40, 80)
    ]
    coarse, fine = (np.linalg.norm(x[-1] - exact) for x, _ in runs)
    assert np.log2(coarse / fine) == pytest.approx(4, abs=0.2)


def test_sensitivities_match_central_differences():
    t, point = np.linspace(0, 2, 131), np.array([2.0, 0.3, *X0, 0, 0, 0])
    pushes = np.random.default_rng(0).normal(size=(130, 2, 3))

    def run(z):
        model = MODEL.with_params(stiffness=z[0], drag=z[1])
        return sensitive_rollout(model, z[2:4], lambda t: drive(t) + pushes @ z[4:], t, pushes)

    slopes = [(run(point + e)[0] - run(point - e)[0]) / 2e-6 for e in 1e-6 * np.eye(7)]
    np.testing.assert_allclose(run(point)[1], np.stack(slopes, -1), atol=1e-8)
