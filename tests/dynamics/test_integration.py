"""Motions that an integrator gets wrong unless it takes care, each against a closed form."""

import numpy as np
import pytest
from scipy.linalg import expm

from lib.dynamics import BlowUpError, IntegrationError, Model, simulate, where

CART = Model(lambda x, u, t: [x[1], u[0]], nx=2, nu=1)
SPRING = Model(lambda x, u, t: [x[1], -x[0]], nx=2)


@pytest.mark.parametrize("seed", range(25))
def test_an_undeclared_pulse_of_the_stated_width_is_never_missed(seed):
    rng = np.random.default_rng(seed)
    T = 10 ** rng.uniform(-3, 3)
    start, width, speed = T * rng.uniform(0, 0.99), T * rng.choice([0.002, 0.01]), T * rng.choice([0, 1])
    run = simulate(CART, [0, speed], lambda t: start <= t < start + width, T)
    exact = [speed * T + width * (T - start - width / 2), speed + width]
    np.testing.assert_allclose(run.final, exact, rtol=1e-9)


@pytest.mark.parametrize(
    ("push", "T", "impulse"),
    [
        (lambda t: 0.5 <= t < 0.6, 1, 0.1),
        (lambda t: np.exp(-(((t - 5) / 0.1) ** 2)), 10, 0.1 * np.sqrt(np.pi)),
        (lambda t: np.exp(-(((t - 5) / 0.005) ** 2)), 10, 0.005 * np.sqrt(np.pi)),
        (lambda t: np.cos(t) + 1e-3 * (0.5 <= t < 0.502), 1, np.sin(1) + 2e-6),
        (lambda t: (0.3 < t < 0.5) * (1 - np.cos(10 * np.pi * (t - 0.3))), 1, 0.2),
        (lambda t: max(t - 0.5, 0) ** 0.5, 1, 0.5**1.5 / 1.5),
        (np.exp, 50, np.expm1(50)),
    ],
)
def test_the_impulse_of_an_input_arrives_whole(push, T, impulse):
    assert simulate(CART, [0, 0], push, T).final[1] == pytest.approx(impulse, rel=1e-8)


def test_a_table_needs_no_breakpoints():
    times, values = np.linspace(0, 1, 101), np.random.default_rng(0).normal(size=101)
    joined = simulate(CART, [0, 0], lambda t: np.interp(t, times, values), 1)
    held = simulate(CART, [0, 0], lambda t: values[int(100 * t)], 1)
    assert joined.final[1] == pytest.approx(np.trapezoid(values, times), abs=1e-10)
    assert held.final[1] == pytest.approx(values[:100].mean(), abs=1e-12)
    np.testing.assert_allclose(held.breakpoints, times[1:-1], atol=1e-12)


def test_a_pulse_inside_the_model_is_found_in_time_and_in_space():
    gust = Model(
        lambda x, u, t: [1, where((t > 3) & (t < 3.03), 1, 0) + where(abs(x[0] - 7) < 0.02, 1, 0)], 2
    )
    assert simulate(gust, [0, 0], None, 10).final[1] == pytest.approx(0.07, rel=1e-7)


@pytest.mark.parametrize("size", [1e-60, 1e-9, 1, 1e9])
def test_accuracy_does_not_depend_on_the_size_of_the_motion(size):
    np.testing.assert_allclose(
        simulate(SPRING, [size, 0], None, 50).final, size * np.array([np.cos(50), -np.sin(50)]), rtol=1e-8
    )


def test_a_small_state_beside_a_large_one_keeps_its_digits():
    model = Model(lambda x, u, t: [x[1], -x[0], 1.0], nx=3)
    assert simulate(model, [1e-9, 0, 1e9], None, 50).final[0] == pytest.approx(1e-9 * np.cos(50), 1e-8, 0)


def test_a_decayed_state_keeps_its_digits():
    assert simulate(Model(lambda x, u, t: -x, 1), 1, None, 50).final[0] == pytest.approx(np.exp(-50), 1e-8, 0)


@pytest.mark.parametrize(("start", "error"), [(1e-6, 1e-11), (1e-9, 1e-12), (0, 1e-12)])
def test_rounding_in_the_model_does_not_stall_a_tiny_motion(start, error):
    shifted = Model(lambda x, u, t: [x[1], 9 * np.sin(x[0] + np.pi)], nx=2)
    assert simulate(shifted, [start, 0], None, 10).final[0] == pytest.approx(start * np.cos(30), abs=error)


def test_a_motion_settles_on_an_equilibrium_that_rounding_blurs():
    held = Model(lambda x, u, t: [x[1], u[0] - 10 * np.sin(x[0]) - x[1]], nx=2, nu=1)
    np.testing.assert_allclose(simulate(held, [0, 0], 5, 200).final, [np.pi / 6, 0], atol=1e-9)


def test_a_rate_that_is_nothing_but_rounding_is_integrated():
    model = Model(lambda x, u, t: [x[1], -x[0], np.sin(x[0]) ** 2 + np.cos(x[0]) ** 2 - 1], nx=3)
    np.testing.assert_allclose(
        simulate(model, [1, 0, 0], None, 10).final, [np.cos(10), -np.sin(10), 0], 0, 1e-9
    )


def test_dry_friction_takes_the_same_amplitude_from_every_swing():
    rubbing = Model(lambda x, u, t: [x[1], -x[0] - 0.01 * np.sign(x[1])], nx=2)
    assert simulate(rubbing, [1, 0], None, 10 * np.pi).final[0] == pytest.approx(1 - 10 * 0.02, rel=1e-8)


def test_stiff_models_are_integrated():
    assert simulate(Model(lambda x, u, t: -1e6 * (x - 1e6), 1), 0, None, 1).final[0] == pytest.approx(
        1e6, 1e-10
    )
    A = np.array([[0, 1, 0], [-1, -0.1, 1], [0, -1e6, -1e6]])
    motor = simulate(Model(lambda x, u, t: A @ x, nx=3), [1, 0, 0], None, 3)
    np.testing.assert_allclose(motor.final, expm(3 * A)[:, 0], rtol=1e-7)


@pytest.mark.parametrize(
    ("rates", "x0", "when"),
    [
        (lambda x, u, t: 1e9 * x**2, [2e-9], "0.5"),
        (lambda x, u, t: np.exp(x), [0], "1"),
        (lambda x, u, t: -1 / x, [1], "0.5"),
        (lambda x, u, t: 1 / (t - 0.7), [0], "0.7"),
        (lambda x, u, t: [x[1], -x[0] / abs(x[0]) ** 3], [1, 0], "1.1107"),
    ],
)
def test_a_singularity_is_never_stepped_over(rates, x0, when):
    with pytest.raises(BlowUpError, match=f"near t={when}"):
        simulate(Model(rates, len(x0)), x0, None, 3)


@pytest.mark.parametrize("rest", [0, 1])
def test_sticking_is_named(rest):
    with pytest.raises(IntegrationError, match="back and forth"):
        simulate(Model(lambda x, u, t: -np.sign(x[0] - rest), nx=1), 2, None, 3)


@pytest.mark.parametrize("duty", [0.3, 0.05])
def test_a_train_of_pulses_too_narrow_for_the_samples_is_followed(duty):
    lag = Model(lambda x, u, t: (u - x) / 1e-3, nx=1, nu=1)
    periods, decay = 200, np.exp(-0.05)  # 20 kHz
    each = 12 * (1 - decay**duty) * decay ** (1 - duty)
    run = simulate(lag, 0, lambda t: 12 * (t * 20_000 % 1 < duty), 0.01)
    assert run.final[0] == pytest.approx(each * (1 - decay**periods) / (1 - decay), rel=1e-7)
