import numpy as np
import pytest

from lib.dynamics import GrazingEventError, MissedEventError, Model, ShapeError, first_event, simulate

BALL = Model(lambda x, u, t: [x[1], u[0] - 10], nx=2, nu=1)
CLOCK = Model(lambda x, u, t: [1.0], nx=1)


@pytest.fixture(scope="module")
def throw():
    """Height 10t − 5t², with its apex of 5 at t = 1."""
    return simulate(BALL, [0, 10], None, 3)


@pytest.mark.parametrize(("direction", "sign"), [(0, -1), (1, -1), (-1, 1)])
def test_two_crossings_inside_one_step_are_both_found(throw, direction, sign):
    height = 5 - 5e-6
    assert (throw.x(throw.steps)[:, 0] < height).all()
    event = first_event(throw, lambda x, u, t: x[0] - height, direction=direction)
    assert event.time == pytest.approx(1 + sign * 1e-3, abs=1e-9)
    assert event.rate == pytest.approx(-sign * 1e-2, rel=1e-6)
    assert event.x[0] == pytest.approx(height, abs=1e-12)


def test_a_condition_that_varies_faster_than_the_motion_is_resolved():
    run = simulate(CLOCK, 0, None, 10)
    event = first_event(run, lambda x, u, t: np.sin(40 * t) + x[0] / 5 - 2)
    t = np.linspace(0, 10, 1_000_001)
    assert event.time == pytest.approx(t[np.argmax(np.sin(40 * t) + t / 5 > 2)], abs=1e-5)
    assert event.rate == pytest.approx(40 * np.cos(40 * event.time) + 0.2)


@pytest.mark.parametrize("start", [0, 1e-15, -1e-15])
def test_starting_on_the_surface_is_not_a_crossing(start):
    event = first_event(simulate(BALL, [start, 10], None, 3), lambda x, u, t: x[0])
    assert event.time == pytest.approx(2)


def test_a_missed_event_reports_the_closest_approach(throw):
    with pytest.raises(MissedEventError, match="within 0.25 "):
        first_event(throw, lambda x, u, t: x[0] - 5.25)
    with pytest.raises(MissedEventError, match="rise through"):
        first_event(throw, lambda x, u, t: x[1], direction=1)


@pytest.mark.parametrize("breakpoints", [(), (1.0,)])
@pytest.mark.parametrize("gap", [0, 1e-11, -1e-11])
def test_touching_the_surface_is_grazing(gap, breakpoints):
    run = simulate(BALL, [0, 10], None, 3, breakpoints=breakpoints)
    with pytest.raises(GrazingEventError, match="t=(1|0.9999)"):
        first_event(run, lambda x, u, t: x[0] - 5 + gap)


def test_crossing_with_zero_rate_is_grazing():
    with pytest.raises(GrazingEventError):
        first_event(simulate(CLOCK, -1, None, 3), lambda x, u, t: x[0] ** 3)


def test_bad_conditions_are_refused(throw):
    with pytest.raises(ShapeError, match="returns 2"):
        first_event(throw, lambda x, u, t: x)
    with pytest.raises(ValueError, match="depends on u"):
        first_event(throw, lambda x, u, t: x[0] - u[0] - 1)
    with pytest.raises(ValueError, match="direction"):
        first_event(throw, lambda x, u, t: x[0], direction=2)


@pytest.mark.parametrize("size", [1e-30, 1e-9, 1e9])
def test_the_first_zero_does_not_depend_on_the_size_of_the_motion(size):
    swing = simulate(Model(lambda x, u, t: [x[1], -x[0]], nx=2), [size, 0], None, 50)
    assert first_event(swing, lambda x, u, t: x[0]).time == pytest.approx(np.pi / 2, rel=1e-9)


def test_a_level_is_found_long_after_the_motion_has_decayed():
    decay = simulate(Model(lambda x, u, t: -x, nx=1), 1, None, 40)
    assert first_event(decay, lambda x, u, t: x[0] - np.exp(-35)).time == pytest.approx(35, rel=1e-9)


@pytest.mark.parametrize("gap", [0, 1e-13, -1e-13, 1e-6])
def test_a_crossing_at_the_end_of_the_span_is_found(gap):
    assert first_event(simulate(BALL, [0, 10], None, 2 + gap), lambda x, u, t: x[0]).time == pytest.approx(2)


@pytest.mark.parametrize("centre", np.random.default_rng(0).uniform(0.1, 9.9, 10))
def test_a_narrow_excursion_is_found(centre):
    def spike(x, u, t):
        return np.maximum(0, 1 - abs(x[0] - centre) / 0.01) - 0.5

    assert first_event(simulate(CLOCK, 0, None, 10), spike).time == pytest.approx(centre - 0.005, abs=1e-9)


def test_an_event_is_found_on_a_clock_that_counts_from_1970():
    run = simulate(Model(lambda x, u, t: 1 - x, nx=1), 0, None, (1.7e9, 1.7e9 + 5))
    assert first_event(run, lambda x, u, t: x[0] - 0.5).time - 1.7e9 == pytest.approx(np.log(2), abs=1e-5)
