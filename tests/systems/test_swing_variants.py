import numpy as np
import pytest

from lib.systems import swing
from lib.systems.swing_variants import in_air, rigid


@pytest.mark.parametrize("seed", range(3))
def test_drag_takes_its_power_from_the_energy(seed):
    x = np.random.default_rng(seed).normal(0, [1, 1, 0.1, 8, 8, 2, 50, 10])
    model = in_air.with_params(drag=0.004, head_mass=0.3)
    gradient = model.kinetic_energy.jacobians(x)[0] + model.potential_energy.jacobians(x)[0]
    losses = model.params["damping"] * x[5] ** 2 + 0.004 * model.clubhead_speed(x) ** 3
    assert gradient @ model(x) == pytest.approx(x[6:] @ x[3:5] - losses)


@pytest.mark.parametrize("seed", range(3))
def test_a_locked_shaft_is_the_two_link_swing(seed):
    x = np.random.default_rng(seed).normal(0, [1, 1, 0, 8, 8, 0, 50, 10])
    assert rigid(x)[[0, 1, 3, 4]] == pytest.approx(swing.model(x[[0, 1, 3, 4]], x[6:]), rel=2e-3)
    assert not rigid(x)[[2, 5]].any()
