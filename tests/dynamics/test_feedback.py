import numpy as np
import pytest

from lib.dynamics import Differentiable, Model, ShapeError, clip, closed_loop, simulate

PLANT = Model(lambda x, u, t, a=1.0: a * x + u, nx=1, nu=1)


def test_closed_loop_has_the_parameters_of_plant_and_policy():
    loop = closed_loop(PLANT, lambda x, u, t, gain=2.0: u - gain * x).with_params(a=0.5, gain=3)
    run = simulate(loop, 1, None, 1)
    assert run.final[0] == pytest.approx(np.exp(-2.5))
    assert run.output(lambda x, u, t: u, [0, 1])[:, 0] == pytest.approx([-3, -3 * np.exp(-2.5)])


def test_a_policy_can_saturate_and_take_a_command_of_its_own_size():
    policy = Differentiable(lambda x, u, t: clip(u[1] - 2 * (x[0] - u[0]), -1, 1), nx=1, nu=2)
    loop = closed_loop(PLANT, policy)
    assert loop([0.3], [0.2, 0.5])[0] == pytest.approx(0.6)
    assert loop([5], [0.2, 0.5])[0] == pytest.approx(4)


def test_outputs_take_the_models_parameter_values_and_keep_their_own():
    output = Differentiable(lambda x, u, t, a=1.0, b=7.0: a * b * x, nx=1)
    assert simulate(PLANT.with_params(a=2), 3, None, 1).output(output, 0) == pytest.approx([42])


def test_mismatched_policies_and_outputs_are_refused():
    with pytest.raises(ShapeError, match="2 inputs"):
        closed_loop(PLANT, lambda x, u, t: [x[0], x[0]])
    with pytest.raises(ValueError, match="Rename"):
        closed_loop(PLANT, lambda x, u, t, a=2.0: -a * x)
    with pytest.raises(ShapeError, match="nx=2"):
        PLANT.bind(Differentiable(lambda x, u, t: x[0], nx=2))
