"""A change of units, by factors from 1e-9 to 1e9 in each state, the input, time and cost, only rescales answers."""

import numpy as np
import pytest

from lib.dynamics import Model, first_event, implicit_step, march, simulate
from lib.sensitivity import (
    adjoint,
    cost,
    covariance,
    event_time_derivative,
    first_variation,
    input_kernel,
    second_variation,
    transition,
)


def answers(X, U, S, C):
    """A pendulum's answers, computed with states in units X (2,), input U, time S and cost C, and converted back."""

    def rates(x, u, t, gravity=9.0):
        angle, rate = x / X
        return X / S * np.array([rate, u[0] / U - gravity * np.sin(angle) - 0.3 * rate])

    def terminal(x, u, t):
        return C * np.cos(x[0] / X[0])

    def running(x, u, t):
        return C / S * ((x[1] / X[1]) ** 2 + (u[0] / U) ** 2)

    model = Model(rates, nx=2, nu=1)
    motion = simulate(model, X * [1, 0], lambda t: U * (np.sin(t / S) + (0.9 < t / S < 0.92)), 2 * S)
    eta = first_variation(motion, lambda t: U * np.cos(t / S))
    event = first_event(motion, lambda x, u, t: x[0])
    gradient = adjoint(motion, terminal, running)
    spread = covariance(motion, initial=np.diag(X**2), noise=U**2 * S).final
    return {
        "state": motion.final / X,
        "implicit steps": march(implicit_step(model, 0.3 * S), X * [1, 0], 4)[-1] / X,
        "event": [event.time / S, event_time_derivative(eta, event) / S],
        "variation": eta.final / X,
        "second variation": second_variation(eta).final / X,
        "transition": transition(motion, 2 * S, 0) * X / X[:, None],
        "kernel": input_kernel(motion)(0.5 * S)[:, 0] * U * S / X,
        "covariance": spread / np.outer(X, X),
        "cost": cost(motion, terminal, running) / C,
        "gradient": np.r_[gradient.initial * X, gradient.params["gravity"], gradient.derivative(U)] / C,
    }


@pytest.fixture(scope="module")
def in_si():
    return answers(np.ones(2), 1.0, 1.0, 1.0)


@pytest.mark.parametrize("seed", range(8))
def test_answers_follow_the_units(in_si, seed):
    rng = np.random.default_rng(seed)
    factors = 10.0 ** (rng.choice([-9, 9], 5) if seed % 2 else rng.uniform(-9, 9, 5))
    for name, value in answers(factors[:2], *factors[2:]).items():
        np.testing.assert_allclose(value, in_si[name], rtol=1e-7, err_msg=name)


def test_a_transition_keeps_the_digits_of_a_decayed_mode():
    motion = simulate(Model(lambda x, u, t: [-x[0], -40 * x[1]], nx=2), [1, 0], None, 1)
    np.testing.assert_allclose(np.diag(transition(motion, 1, 0)), np.exp([-1, -40]), rtol=1e-8)


def test_a_small_negative_variance_is_not_hidden_by_a_large_one():
    motion = simulate(Model(lambda x, u, t: -x, nx=2), [1, 0], None, 1)
    with pytest.raises(ValueError, match="not a covariance"):
        covariance(motion, initial=np.diag([1e9, -1e-9]))


def test_an_integrand_that_is_only_error_is_integrated():
    circle = simulate(Model(lambda x, u, t: [x[1], -x[0]], nx=2), [1, 0], None, 10)
    assert cost(circle, running=lambda x, u, t: 7 * (x @ x - 1)) == pytest.approx(0, abs=1e-6)
