"""Derivatives across a switch in the model or the cost, against closed forms and differences of whole motions."""

import numpy as np
import pytest

from lib.dynamics import Model, SwitchError, clip, closed_loop, first_event, simulate, where
from lib.sensitivity import (
    accumulate,
    adjoint,
    cost,
    covariance,
    first_variation,
    input_kernel,
    output_derivative,
    perturb,
    saltation,
    second_variation,
    transition,
)

SLED = Model(lambda x, u, t, friction=1.0: [x[1], u[0] - friction * np.sign(x[1])], nx=2, nu=1)
CART = Model(lambda x, u, t: [x[1], u[0]], nx=2, nu=1)


@pytest.fixture(scope="module")
def slide():
    """It stops at t = 1/3, and slides back."""
    return simulate(SLED, [0, 1], -2, 1)


def test_every_route_carries_a_change_across_dry_friction(slide):
    Phi = np.array([[1, 5 / 9], [0, 1 / 3]])
    np.testing.assert_allclose(first_variation(slide, initial=[0, 1]).final, Phi[:, 1], atol=1e-9)
    np.testing.assert_allclose(transition(slide, 1, 0), Phi, atol=1e-9)
    np.testing.assert_allclose(transition(slide, 0, 1), np.linalg.inv(Phi), atol=1e-9)
    np.testing.assert_allclose(adjoint(slide, lambda x, u, t: x[0]).initial, Phi[0], atol=1e-9)
    np.testing.assert_allclose(input_kernel(slide)(0)[:, 0], Phi[:, 1], atol=1e-9)
    np.testing.assert_allclose(covariance(slide, initial=np.eye(2)).final, Phi @ Phi.T, atol=1e-9)


def test_stopping_at_the_switch_and_applying_saltation_agrees(slide):
    stop = first_event(slide, lambda x, u, t: x[1])
    eta = first_variation(slide, initial=[0, 1])
    assert (stop.time, stop.rate) == pytest.approx((1 / 3, -3))
    np.testing.assert_allclose(output_derivative(eta, at=stop), [1 / 3, 0], atol=1e-9)
    onward = simulate(SLED, stop.x, -2, (stop.time, 1))
    carried = first_variation(onward, initial=saltation(stop) @ eta(stop.time))
    np.testing.assert_allclose(carried.final, [5 / 9, 1 / 3], atol=1e-9)


def spring(force):
    return Model(lambda x, u, t, p=0.3: [x[1], u[0] - x[0] + force(x, t, p)], nx=2, nu=1)


MODELS = {
    "friction": spring(lambda x, t, p: -0.2 * p * np.sign(x[1])),
    "two comparisons": spring(lambda x, t, p: where(x[0] > p, -0.5, 0) + where(x[0] < p, 0.2, 0)),
    "quantiser": spring(lambda x, t, p: -p * np.floor(2 * x[0])),
    "sawtooth": spring(lambda x, t, p: 0.3 * (x[0] % (3 * p))),
    "moving surface": spring(lambda x, t, p: where(x[0] > p * t, -0.5, 0)),
    "timer": spring(lambda x, t, p: where(t > 4 * p, 1, 0)),
    "branch cut": spring(lambda x, t, p: 0.1 * p * np.arctan2(x[1], x[0])),
    "stop": spring(lambda x, t, p: where(x[0] < p, 9 * (p - x[0]), 0)),
    "table": spring(lambda x, t, p: np.interp(x[0], [-1, 0, 1], [1, 0, p], left=2)),
    "relay": closed_loop(CART, lambda x, u, t, p=0.3: u - np.sign(x[0] - p)),
}


def terminal(x, u, t):
    return x[0] + x[1] ** 2


def running(x, u, t, p=0.3):
    return where(x[0] > p, 1 + x[1] ** 2, 0)


@pytest.mark.parametrize("name", MODELS)
def test_variation_and_adjoint_match_differences(name):
    reference = simulate(MODELS[name], [1.2, 0.5], lambda t: 0.1 * np.sin(t), 5, tolerance=1e-12)
    change = dict(v=np.cos, initial=[0.3, -0.7], params={"p": 0.5})
    ahead, behind = (perturb(reference, e, **change) for e in (1e-4, -1e-4))
    np.testing.assert_allclose(
        first_variation(reference, **change).final, (ahead.final - behind.final) / 2e-4, rtol=1e-4
    )
    slope = (cost(ahead, terminal, running) - cost(behind, terminal, running)) / 2e-4
    assert adjoint(reference, terminal, running).derivative(**change) == pytest.approx(slope, rel=1e-4)


def test_a_switch_set_off_by_the_input():
    relay = Model(lambda x, u, t: np.sign(u[0]), nx=1, nu=1)
    ramp = simulate(relay, 0, lambda t: t - 0.4, 1)
    assert first_variation(ramp, 1).final[0] == pytest.approx(2, rel=1e-5)  # It comes ε sooner.
    with pytest.raises(SwitchError, match="no density"):
        input_kernel(ramp)
    stepped = simulate(relay, 0, lambda t: 1 if t > 0.4 else -1, 1)
    assert first_variation(stepped, 1).final[0] == 0


def test_a_second_variation_crosses_a_corner_and_refuses_a_jump(slide):
    reference = simulate(spring(lambda x, t, p: -clip(3 * x[0], -1, 1)), [1.2, 0], None, 4, tolerance=1e-12)
    ahead, behind = (perturb(reference, e, np.cos).final for e in (1e-3, -1e-3))
    np.testing.assert_allclose(
        second_variation(first_variation(reference, np.cos)).final,
        (ahead - 2 * reference.final + behind) / 1e-6,
        rtol=2e-3,
    )
    with pytest.raises(SwitchError, match="saltation"):
        second_variation(first_variation(slide, 1))


def test_a_motion_that_rests_on_a_switch_has_no_derivative():
    with pytest.raises(SwitchError, match="stays exactly on"):
        first_variation(simulate(SLED, [0, 0], None, 1), 1)
    saturated = simulate(Model(lambda x, u, t: clip(u, -1, 1) - x, nx=1, nu=1), 0, 1, 1)
    with pytest.raises(SwitchError, match="stays exactly on"):
        first_variation(saturated, 1)
    assert first_variation(saturated, initial=1).final[0] == pytest.approx(np.exp(-1))


def test_resting_where_the_model_is_smooth_is_no_switch():
    boat = Model(lambda x, u, t: u - np.sign(x[0]) * x**2 - x * abs(x[0]), nx=1, nu=1)
    assert first_variation(simulate(boat, 0, None, 2), 1).final[0] == pytest.approx(2)


def test_two_switches_at_once_are_refused():
    pair = Model(lambda x, u, t: [-2 - np.sign(x[0]), -2 - np.sign(x[1])], nx=2)
    with pytest.raises(SwitchError, match="same instant"):
        transition(simulate(pair, [1, 1], None, 1), 1, 0)


def test_narrow_directions_and_integrands_are_not_stepped_over():
    rest = simulate(CART, [0, 0], None, 1)

    def blip(t):
        return 0.61 <= t < 0.612

    assert first_variation(rest, blip).final[1] == pytest.approx(0.002)
    assert perturb(rest, 1e-9, blip).final[1] == pytest.approx(2e-12, rel=1e-8, abs=0)
    assert adjoint(rest, lambda x, u, t: x[1]).derivative(blip) == pytest.approx(0.002)
    assert accumulate(rest, lambda x, u, t: (t >= 0.61) & (t < 0.612)).final[0] == pytest.approx(0.002)


@pytest.mark.parametrize(("stiffness", "power"), [(1e4, 1), (1e7, 1), (1e5, 1.5), (1e10, 1.5)])
def test_a_brief_contact_is_not_lost_from_the_derivatives(stiffness, power):
    ball = Model(lambda x, u, t: [x[1], -9.81 + stiffness * np.maximum(-x[0], 0) ** power], nx=2)
    drop = simulate(ball, [1, 0], None, 1.2)
    higher, lower = (simulate(ball, [1 + e, 0], None, 1.2, tolerance=1e-13).final for e in (1e-4, -1e-4))
    slope = (higher - lower) / 2e-4
    np.testing.assert_allclose(first_variation(drop, initial=[1, 0]).final, slope, rtol=1e-5)
    assert adjoint(drop, lambda x, u, t: x[0]).initial[0] == pytest.approx(slope[0], rel=1e-5)
