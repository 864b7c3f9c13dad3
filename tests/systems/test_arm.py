import numpy as np
import pytest

from lib.systems import arm


@pytest.mark.parametrize("seed", range(5))
def test_each_mass_obeys_newton(seed):
    """By virtual work on the two point masses, using only their positions."""
    rng = np.random.default_rng(seed)
    x, u, masses = rng.normal(0, 2, 4), rng.normal(0, 10, 2), rng.uniform(0.5, 2, 2)
    q_ddot = arm.model.with_params(elbow_mass=masses[0], tip_mass=masses[1])(x, u)[2:]
    before, now, after = (arm.joints(x[:2] + s * x[2:] + s**2 / 2 * q_ddot)[1:] for s in (-1e-4, 0, 1e-4))
    forces = masses[:, None] * ((before - 2 * now + after) / 1e-8 + [0, 9.81])
    levers = [(arm.joints(x[:2] + d) - arm.joints(x[:2] - d))[1:] / 2e-6 for d in 1e-6 * np.eye(2)]
    assert [np.sum(lever * forces) for lever in levers] == pytest.approx(u, abs=1e-4)
