import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad

from lib.dynamics import Model, ShapeError, first_event, simulate
from lib.sensitivity import (
    event_time_derivative,
    first_variation,
    input_kernel,
    output_derivative,
    saltation,
    transition,
)

BALL = Model(lambda x, u, t, g=10.0: [x[1], -g], nx=2)


def wall(x, u, t, k=2.0):
    return x[0] - 0.02 * k * t


def output(x, u, t, k=2.0):
    return [k * x[1] ** 2, t * x[0]]


def test_event_derivatives_match_finite_differences(reference, direction, slope):
    eta, event = first_variation(reference, **direction), first_event(reference, wall)
    assert event_time_derivative(eta, event) == approx(slope(lambda run: first_event(run, wall).time))
    assert output_derivative(eta, at=event) == approx(slope(lambda run: first_event(run, wall).x), abs=1e-6)
    at_event = slope(lambda run: run.output(output, first_event(run, wall).time))
    assert output_derivative(eta, output, at=event) == approx(at_event, abs=1e-6)
    at_time = slope(lambda run: run.output(output, event.time))
    assert output_derivative(eta, output, at=event.time) == approx(at_time, abs=1e-6)


def test_kernel_at_an_event_matches_finite_differences(reference, run):
    event = first_event(reference, wall)
    kernel = input_kernel(reference, output, at=event)
    plus, minus = (run(e, lambda t: (0, t)) for e in (1e-4, -1e-4))
    ends = [motion.output(output, first_event(motion, wall).time)[0] for motion in (plus, minus)]
    integral = quad(lambda t: kernel(t)[0, 1] * t, 0.2, event.time, points=[1])[0]
    assert integral == approx((ends[0] - ends[1]) / 2e-4, abs=1e-6)


def test_bouncing_ball_in_closed_form():
    drop = simulate(BALL, [5, 0], None, 2)
    event = first_event(drop, lambda x, u, t: x[0])
    assert event_time_derivative(first_variation(drop, initial=[1, 0]), event) == approx(0.1)
    assert saltation(event, lambda x, u, t: [x[0], -0.8 * x[1]]) == approx(np.array([[-0.8, 0], [1.8, -0.8]]))
    assert saltation(event) == approx(np.eye(2))


def test_saltation_with_a_moving_floor_and_a_change_of_model():
    syrup = Model(lambda x, u, t: [x[1], -10 - t * x[1]], nx=2)

    def reset(x, u, t):
        return np.array([x[0], -0.8 * x[1] + 1.8 * np.cos(t)])

    def bounce(x0):
        before = simulate(BALL, x0, None, 2)
        event = first_event(before, lambda x, u, t: x[0] - np.sin(t))
        return before, event, simulate(syrup, reset(event.x, None, event.time), None, (event.time, 1.5))

    before, event, after = bounce([5, 1])
    jump = saltation(event, reset, after=syrup)
    whole = transition(after, 1.5, event.time) @ jump @ transition(before, event.time, 0)
    columns = [(bounce([5, 1] + e)[2].final - bounce([5, 1] - e)[2].final) / 2e-4 for e in 1e-4 * np.eye(2)]
    assert whole == approx(np.transpose(columns), abs=1e-6)


@pytest.mark.parametrize("depth", [1e-2, 1e-6])
def test_time_derivative_blows_up_toward_grazing(depth):
    throw = simulate(BALL, [0, 10], None, 2)
    event = first_event(throw, lambda x, u, t: x[0] - 5 + depth)
    eta = first_variation(throw, initial=[1, 0])
    assert event_time_derivative(eta, event) == approx(-1 / np.sqrt(20 * depth))


def test_mismatched_events_are_refused(reference):
    eta, event = first_variation(reference), first_event(simulate(BALL, [5, 0], None, 2), wall)
    with pytest.raises(ValueError, match="another motion"):
        event_time_derivative(eta, event)
    with pytest.raises(TypeError, match="first_event"):
        event_time_derivative(eta, 1.0)
    with pytest.raises(ShapeError, match="whole new state"):
        saltation(event, lambda x, u, t: -x[1])
