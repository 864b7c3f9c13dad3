import numpy as np
import pytest

from lib.dynamics import ShapeError
from lib.dynamics.rollout import Rollout
from lib.dynamics.scan import Scan


def forced(x, u, t, stiffness=2.0, drag=0.3):
    return np.array([x[1], u[0] * np.cos(t) - stiffness * np.sin(x[0]) - drag * x[1] * u[1]])


X0 = np.array([0.5, -0.2])


@pytest.mark.parametrize("steps", [0, 1, 250, 537])
def test_rollout_equals_a_python_loop(steps):
    def step(x, u):
        return x + 0.01 * forced(x, u, 0.0)

    inputs, expected = np.random.default_rng(0).normal(size=(steps, 2)), [X0]
    for u in inputs:
        expected.append(step(expected[-1], u))
    states = Rollout(step, 2, 2)(X0, inputs)
    assert type(states) is np.ndarray
    np.testing.assert_allclose(states, expected, atol=1e-13)


def test_a_scan_writes_outputs_that_are_always_zero():
    scan = Scan(lambda nothing, row, shared: (nothing, [0.0, 0.0]), 0, 1, 0)
    np.full((3, 2), 7.0)  # Leaves these sevens where the outputs are likely to be put.
    assert not scan(np.empty(0), np.ones((3, 1)), np.empty(0))[1].any()


def test_wrong_sizes_are_refused():
    with pytest.raises(ShapeError, match="returns 1 entries"):
        Rollout(lambda x, u: x[:1], 2, 1)
    with pytest.raises(ShapeError, match="row of 1"):
        Rollout(lambda x, u: x, 2, 1)(X0, np.zeros((5, 2)))
