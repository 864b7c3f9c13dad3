import numpy as np
import pytest
from pytest import approx

from lib.dynamics import Model, ShapeError, closed_loop, first_event, simulate
from lib.sensitivity import accumulate, adjoint, cost, transition


def terminal(x, u, t, k=2.0):
    return k * x[0] ** 2 + t * x[1]


def running(x, u, t, weight=0.5, k=2.0):
    return weight * u @ u + k * t * x[0] * u[1]


def test_published_gradient_check():
    reference = simulate(Model(lambda x, u, t: x**2 + u, nx=1, nu=1), 0.2, 0.4, 0.3)
    terms = (lambda x, u, t: x**2 / 2), (lambda x, u, t: (x**2 + 0.1 * u**2) / 2)
    assert cost(reference, *terms) == approx(0.0720890014, abs=1e-10)
    assert adjoint(reference, *terms).derivative(lambda t: 1 + t) == approx(0.157794761, abs=1e-9)


@pytest.mark.parametrize(
    "end",
    [
        lambda run: None,
        lambda run: 1.4,
        lambda run: first_event(run, lambda x, u, t, k=2.0: x[0] - 0.02 * k * t),
    ],
    ids=["end of span", "fixed time", "event"],
)
def test_gradient_matches_finite_differences(reference, direction, slope, end):
    gradient = adjoint(reference, terminal, running, at=end(reference))
    expected = slope(lambda run: cost(run, terminal, running, at=end(run)))
    assert gradient.derivative(**direction) == approx(expected, rel=1e-6)


def test_replay_and_feedback_are_different_experiments():
    plant = Model(lambda x, u, t: x + u, nx=1, nu=1)
    loop = simulate(closed_loop(plant, lambda x, u, t, gain=2.0: u - gain * x), 1, None, 1)
    replay = simulate(plant, 1, lambda t: -2 * np.exp(-t), 1)
    assert transition(loop, 1, 0)[0, 0] == approx(np.exp(-1))
    assert adjoint(replay, lambda x, u, t: x).costate([0, 0.5])[:, 0] == approx(np.exp([1, 0.5]))

    def effort(gain):
        return gain**2 * np.expm1(2 - 2 * gain) / (2 - 2 * gain)

    assert cost(loop, running=lambda x, u, t: u**2) == approx(effort(2))
    gradient = adjoint(loop, running=lambda x, u, t: u**2)
    assert gradient.initial == approx([2 * effort(2)])
    assert gradient.params == approx({"gain": (effort(2 + 1e-5) - effort(2 - 1e-5)) / 2e-5})


def test_work_adds_along_one_motion_but_not_across_motions():
    mass = Model(lambda x, u, t: [u[0] + u[1]], nx=1, nu=2)
    for forces, works in [((1, 1), (1, 1)), ((1, 0), (0.5, 0))]:
        assert accumulate(simulate(mass, 0, forces, 1), lambda x, u, t: u * x[0]).final == approx(works)


def test_bad_costs_are_refused(reference):
    with pytest.raises(ValueError, match="no cost"):
        cost(reference)
    with pytest.raises(ShapeError, match="running cost returns 2"):
        adjoint(reference, running=lambda x, u, t: x)
    with pytest.raises(ValueError, match="cannot depend on u"):
        adjoint(reference, lambda x, u, t: u[1])
