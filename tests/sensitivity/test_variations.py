import numpy as np
import pytest
from pytest import approx

from lib.dynamics import BlowUpError, Model, NonFiniteError, ShapeError, simulate
from lib.sensitivity import first_variation, interaction, parameter_sensitivity, perturb, second_variation
from lib.systems import pendulum

SQUARE = Model(lambda x, u, t: x**2, nx=1)


def test_first_variation_matches_finite_differences(reference, direction, slope):
    times = [0.2, 0.65, 1.3, 2]
    assert first_variation(reference, **direction)(times) == approx(slope(lambda run: run.x(times)), abs=1e-6)


def test_perturb_is_the_finite_experiment(reference, direction, run, v):
    assert perturb(reference, 0.3, **direction).final == approx(run(0.3, v, (0.3, -0.5), k=0.7).final)


def test_parameter_sensitivity_in_closed_form():
    reference = simulate(Model(lambda x, u, t, b=3.0, a=0.5: a * t * x + 0 * b, nx=1), 1, None, 2)
    assert parameter_sensitivity(reference, "a").final == approx([2 * np.e])


def test_linearisation_error_of_the_square_flow():
    reference = simulate(SQUARE, 1, None, 0.2)
    eta = first_variation(reference, initial=1)
    error = perturb(reference, 0.1, initial=1).final - reference.final - 0.1 * eta.final
    assert error == approx([0.00400641], abs=5e-9)
    assert second_variation(eta).final == approx([2 * 0.2 / 0.8**3])


def test_short_pulses_are_not_stepped_over(lag):
    pulse = first_variation(lag, lambda t: 0.2 * (0.3 < t < 0.3001), breakpoints=(0.3, 0.3001))
    assert pulse.final == approx([9.9322e-6], abs=5e-11)
    smooth = first_variation(lag, lambda t: np.exp(-(((t - 0.63) / 0.005) ** 2)))
    assert smooth.final == approx([0.005 * np.sqrt(np.pi) * np.exp(-0.37 + 0.005**2 / 4)])


def test_pendulum_mixed_second_variation():
    reference = simulate(pendulum.model, [0.5, 0], None, 1)
    directions = 1, lambda t: np.sin(3 * t)
    mixed = second_variation(*(first_variation(reference, v) for v in directions)).final
    assert mixed == approx([-0.00471384, -0.03281282], abs=5e-9)
    assert interaction(reference, 1e-3, *directions).residual(1) / 1e-6 == approx(mixed, rel=5e-3)


def test_second_variations_match_finite_differences(reference, run, v):
    def end(a, b):
        return run(1e-3, lambda t: a * v(t) + b * np.array([1, -1]), (0.4 * b, 0)).final

    xi1 = first_variation(reference, v, breakpoints=(0.6, 0.7))
    xi2 = first_variation(reference, [1, -1], initial=(0.4, 0))
    mixed = (end(1, 1) - end(1, -1) - end(-1, 1) + end(-1, -1)) / 4e-6
    assert second_variation(xi2, xi1).final == approx(mixed, abs=1e-4)
    assert second_variation(xi1).final == approx((end(1, 0) - 2 * end(0, 0) + end(-1, 0)) / 1e-6, abs=1e-4)


def test_interaction_is_amplified_by_transport():
    reference = simulate(Model(lambda x, u, t: 1.5 * x + u**2, nx=1, nu=1), 1, None, 2)
    four = interaction(reference, 0.1, 2, 3)
    r = 2 * 0.1**2 * 6 * np.expm1(1.5 * np.array([1, 2])) / 1.5
    assert four.residual([1, 2])[:, 0] == approx(r)
    assert four.chi([1, 2], scales=0.5, size=0.1) == approx(20 * r)
    assert four.chi(2, lambda x, u, t: [3 * x[0], 8 * x[0]], scales=(1, 2)) == approx(5 * r[1])


def test_a_linear_system_has_no_interaction():
    reference = simulate(Model(lambda x, u, t: t * x + u, nx=1, nu=1), 1, 0.5, 1)
    four = interaction(reference, 1, lambda t: t > 0.5, 2, breakpoints=iter([0.5]))
    assert four.residual(1) == approx([0], abs=1e-9)


def test_a_perturbed_motion_can_blow_up():
    with pytest.raises(BlowUpError):
        perturb(simulate(SQUARE, 1, None, 0.9), 0.2, initial=1)


def test_bad_directions_are_refused(reference, lag):
    eta = first_variation(lag, 1)
    for error, message, call in [
        (ShapeError, "direction v", lambda: first_variation(reference, 1)),
        (ShapeError, "initial variation", lambda: first_variation(reference, initial=[1, 2, 3])),
        (NonFiniteError, "direction v", lambda: first_variation(lag, lambda t: np.nan if t > 0.5 else 1)),
        (NonFiniteError, "epsilon", lambda: perturb(lag, np.inf, 1)),
        (ValueError, "It has: k, c", lambda: parameter_sensitivity(reference, "mass")),
        (TypeError, "simulate", lambda: first_variation(SQUARE)),
        (ValueError, "from 0 to 1", lambda: eta(1.1)),
        (ValueError, "different references", lambda: second_variation(eta, first_variation(reference))),
        (ValueError, "parameter", lambda: second_variation(parameter_sensitivity(reference, "k"))),
        (TypeError, "first_variation", lambda: second_variation(lag, 1)),
        (ValueError, "positive", lambda: interaction(lag, 1, 1, 1).chi(1, scales=1, size=0)),
        (ShapeError, "scales", lambda: interaction(lag, 1, 1, 1).chi(1, scales=(1, 1))),
    ]:
        with pytest.raises(error, match=message):
            call()
