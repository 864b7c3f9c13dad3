import numpy as np
import pytest

from lib.dynamics import Model, ShapeError, simulate
from lib.dynamics.rollout import Rollout, sensitive_rollout


def forced(x, u, t, stiffness=2.0, drag=0.3):
    return np.array([x[1], u[0] * np.cos(t) - stiffness * np.sin(x[0]) - drag * x[1] * u[1]])


MODEL, X0 = Model(forced, nx=2, nu=2), np.array([0.5, -0.2])


def drive(t):
    return np.stack([np.sin(3 * t), 1 + t], axis=-1)


@pytest.mark.parametrize("steps", [0, 1, 100, 237])
def test_rollout_equals_a_python_loop(steps):
    def step(x, u):
        return x + 0.01 * forced(x, u, 0.0)

    inputs, expected = np.random.default_rng(0).normal(size=(steps, 2)), [X0]
    for u in inputs:
        expected.append(step(expected[-1], u))
    states = Rollout(step, 2, 2)(X0, inputs)
    assert type(states) is np.ndarray
    np.testing.assert_allclose(states, expected, atol=1e-13)


def test_states_converge_at_fourth_order():
    exact = simulate(MODEL, X0, drive, (1, 3), tolerance=1e-13).final
    errors = [sensitive_rollout(MODEL, X0, drive, np.linspace(1, 3, n + 1))[0][-1] - exact for n in (40, 80)]
    assert np.log2(np.linalg.norm(errors[0]) / np.linalg.norm(errors[1])) == pytest.approx(4, abs=0.2)


def test_sensitivities_match_central_differences():
    t, point = np.linspace(0, 2, 131), np.array([2.0, 0.3, *X0])

    def states(z):
        return sensitive_rollout(MODEL.with_params(stiffness=z[0], drag=z[1]), z[2:], drive, t)[0]

    slopes = [(states(point + e) - states(point - e)) / 2e-6 for e in 1e-6 * np.eye(4)]
    np.testing.assert_allclose(sensitive_rollout(MODEL, X0, drive, t)[1], np.stack(slopes, -1), atol=1e-8)


def test_wrong_sizes_are_refused():
    with pytest.raises(ShapeError, match="returns 1 entries"):
        Rollout(lambda x, u: x[:1], 2, 1)
    with pytest.raises(ShapeError, match="row of 1"):
        Rollout(lambda x, u: x, 2, 1)(X0, np.zeros((5, 2)))
