import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad
from scipy.linalg import expm

from lib.dynamics import Differentiable, Model, NonFiniteError, ShapeError, simulate, where
from lib.sensitivity import adjoint, covariance, first_variation, input_kernel, second_variation, transition
from lib.systems import pendulum


def test_transition_matches_finite_differences_and_composes(reference, run):
    columns = [(run(1e-4, initial=e).final - run(-1e-4, initial=e).final) / 2e-4 for e in np.eye(2)]
    whole = transition(reference, 2, 0.2)
    assert whole == approx(np.transpose(columns), abs=1e-6)
    back, same, on = transition(reference, [0.2, 1.2, 2], 1.2)
    assert same == approx(np.eye(2))
    assert whole @ back == approx(on)


@pytest.mark.parametrize(("sign", "product"), [(1, [[1, 1], [1, 2]]), (-1, [[2, 1], [1, 1]])])
def test_transition_is_the_ordered_product(sign, product):
    model = Model(lambda x, u, t: [where(sign * (t - 1) < 0, x[1], 0), where(sign * (t - 1) < 0, 0, x[0])], 2)
    assert transition(simulate(model, [0, 0], None, 2, breakpoints=[1]), 2, 0) == approx(np.array(product))


def test_kernel_weights_a_direction_by_its_timing(lag):
    kernel = input_kernel(lag)
    assert quad(lambda t: kernel(t)[0, 0], 0, 1)[0] == approx(0.6321, abs=5e-5)
    assert quad(lambda t: kernel(t)[0, 0] * t, 0, 1)[0] == approx(0.3679, abs=5e-5)
    assert input_kernel(lag, at=0.5)([0, 0.5])[:, 0, 0] == approx([np.exp(-0.5), 1])


def test_kernel_survives_a_transition_matrix_too_ill_conditioned_to_invert():
    A = np.array([[-30.0, 29], [29, -30]])
    assert np.linalg.cond(expm(2 * A)) > 1e14
    kernel = input_kernel(simulate(Model(lambda x, u, t: A @ x + [u[0], 0], 2, 1), [0, 0], None, 2))
    for t in (0, 1, 1.98):
        assert kernel(t)[:, 0] == approx(expm(A * (2 - t))[:, 0], abs=1e-8)


def test_covariance_of_a_noisy_lag_in_closed_form_however_small(lag):
    for scale in (1, 1e-14):
        P = covariance(lag, initial=2 * scale, noise=3 * scale).final / scale
        assert P[0, 0] == approx(2 * np.exp(-2) + 1.5 * (1 - np.exp(-2)))


def test_covariance_matches_monte_carlo():
    P0, C, W = 1e-4 * np.array([[1, 0.5], [0.5, 2]]), 1e-3 * np.array([[4, -3], [-3, 4]]), 4e-4
    rng, h, n = np.random.default_rng(1), 0.002, 8000
    angle, rate = rng.multivariate_normal([1, 0], P0, n).T
    a, b = rng.multivariate_normal([0, 0], C, n).T
    for t in np.arange(h / 2, 1, h):
        angle = angle + h / 2 * rate
        rate = rate + h * (a + b * t - 9.81 * np.sin(angle)) + np.sqrt(W * h) * rng.standard_normal(n)
        angle = angle + h / 2 * rate
    reference = simulate(pendulum.model, [1, 0], None, 1)
    variations = [first_variation(reference, v) for v in (1, lambda t: t)]
    P = covariance(reference, variations, C, initial=P0, noise=W).final
    whiten = np.linalg.inv(np.linalg.cholesky(P))
    assert np.cov(whiten @ [angle, rate]) == approx(np.eye(2), abs=0.05)
    assert covariance(reference, variations, np.ones((2, 2))).final[0, 0] == approx(
        first_variation(reference, lambda t: 1 + t).final[0] ** 2
    )


def test_bad_covariances_and_times_are_refused(reference, lag):
    for error, message, call in [
        (ShapeError, "noise", lambda: covariance(reference, noise=[1, 1])),
        (NonFiniteError, "initial", lambda: covariance(lag, initial=np.nan)),
        (ValueError, "not a covariance", lambda: covariance(reference, initial=[[1, 2], [2, 1]])),
        (ValueError, "not a covariance", lambda: covariance(reference, initial=[[1, 0.5], [0, 1]])),
        (ValueError, "Give coefficients", lambda: covariance(lag, [first_variation(lag, 1)])),
        (ValueError, "same reference", lambda: covariance(reference, [first_variation(lag, 1)], 1)),
        (ValueError, "from 0 to 1", lambda: transition(lag, 2, 0)),
        (ValueError, "from 0 to 0.5", lambda: input_kernel(lag, at=0.5)(0.6)),
    ]:
        with pytest.raises(error, match=message):
            call()


@pytest.mark.parametrize(
    "compute",
    [
        lambda reference, times: input_kernel(reference)(times),
        lambda reference, times: transition(reference, times, 0),
        lambda reference, times: adjoint(reference, running=lambda x, u, t: x[0] ** 2).density(times),
        lambda reference, times: second_variation(first_variation(reference, 1))(times),
        lambda reference, times: covariance(reference, noise=1)(times),
    ],
)
def test_model_evaluations_grow_linearly_with_the_horizon(compute, monkeypatch):
    calls, evaluate = [], Differentiable._evaluate
    monkeypatch.setattr(Differentiable, "_evaluate", lambda *args: calls.append(1) or evaluate(*args))

    def count(horizon):
        reference = simulate(pendulum.model, [0.5, 0], None, horizon, tolerance=1e-7)
        calls.clear()
        compute(reference, np.linspace(0, horizon, 10 * horizon))
        return len(calls)

    assert 2 < count(20) / count(5) < 5.5  # Quadratic growth would give 16.
