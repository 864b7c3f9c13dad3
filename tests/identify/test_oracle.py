import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.interpolate import CubicSpline

from lib.dynamics import IntegrationError, simulate
from lib.identify.experiments import Chirp, Experiment, Multisine, Sine
from lib.identify.oracle import Contact, Oracle
from lib.systems import joint, leg

WIDE = Multisine([0.8, 0.2], [1.0, 4.0], posture=0.1, phases=[0.3, 1.0])
STRIDE = [Multisine([0.25, 0.08], [1.3, 4.1], 0.45), Multisine([0.3, 0.1], [1.9, 5.3], -0.8)]
EFFECTS = {"coulomb": 0.2, "payload": 0.1, "delay": 0.013, "lag": 0.01, "viscous": 0.2}


def values(signals):
    return {name: signal.values for name, signal in signals.items()}


@pytest.mark.parametrize("motion", [Sine(0.4, 2, 0.3, 1), Chirp(0.4, 1, 6, 0.3), WIDE])
def test_reference_rates_are_derivatives(motion):
    t, reference = np.linspace(0, 6, 50), Experiment(motion).reference
    slopes = (reference(t + 1e-6) - reference(t - 1e-6)) / 2e-6
    np.testing.assert_allclose(reference(t)[1:], slopes[:2], atol=1e-6)


def test_datasheet_joint_needs_the_closed_form_torque():
    record = Oracle(joint).run(Experiment(Sine(0.45, 1.3))).record
    q, v = 0.45 * np.sin(1.3 * record.time), 0.585 * np.cos(1.3 * record.time)
    assert record.time[[0, -1]] == pytest.approx([0, 6])
    np.testing.assert_allclose(record["angle"].values, q, atol=1e-6)
    np.testing.assert_allclose(record["torque"].values, 1.4 * np.sin(q) + 0.12 * v - 1.352 * q, atol=1e-5)


@pytest.mark.parametrize(
    "system, motion, contact, limit",
    [(joint, WIDE, Contact(0.7, 10, 0.3), 3.0), (leg, STRIDE, Contact(0.84, 2000, 0.5), 7.0)],
)
def test_terms_sum_to_the_delivered_torque(system, motion, contact, limit):
    run = Oracle(system, contact=contact, saturation=limit, **EFFECTS).run(Experiment(motion))
    true, terms = values(run.diagnostics), values(run.terms)
    np.testing.assert_allclose(sum(terms.values()), true["delivered"], atol=1e-10)
    assert all(np.abs(term).max() > 0.05 for term in terms.values())
    assert np.abs(true["commanded"]).max() > limit
    assert np.abs(true["delivered"]).max() == pytest.approx(limit)
    assert true["contact_force"].min() == 0


def test_motion_agrees_with_an_independent_integration_of_the_delayed_loop():
    experiment, delay, lag = Experiment(WIDE, 2.5), 0.013, 0.01
    run = Oracle(joint, contact=Contact(0.7, 10, 0.3), saturation=3.5, **EFFECTS).run(experiment)

    def command(t, y):
        q, v, a = experiment.reference([t])[:, 0, 0]
        return 0.8 * (a + 144 * (q - y[0]) + 19.2 * (v - y[1])) + 0.12 * y[1] + 1.4 * np.sin(y[0])

    def rates(t, y, past):
        q, v, torque = y
        load = 0.2 * v + 0.2 * np.tanh(v / 0.02) + (1.4 + 0.1 * 9.81 * 0.5) * np.sin(q)
        load += 10 * max(q - 0.7, 0) * max(1 + 0.3 * v, 0)
        arrived = np.clip(command(t - delay, past(t - delay)), -3.5, 3.5)
        return [v, (torque - load) / (0.8 + 0.1 * 0.5**2), (arrived - torque) / lag]

    # The method of steps: each interval of one delay reads the solution on the one before.
    y, pieces = (
        [*experiment.reference([-1.0])[:2, 0, 0], 0.0],
        [lambda t: experiment.reference([t])[:2, 0, 0]],
    )
    starts = np.arange(-1, 2.5, delay)
    for t in starts:
        piece = solve_ivp(
            rates, (t, t + delay), y, args=(pieces[-1],), dense_output=True, rtol=1e-7, atol=1e-9
        )
        y = piece.y[:, -1]
        pieces.append(piece.sol)
    expected = np.array([pieces[np.searchsorted(starts, t)](t) for t in run.record.time])
    true = values(run.diagnostics)
    assert true["contact_force"].max() > 1 and np.abs(true["commanded"]).max() > 3.5
    np.testing.assert_allclose(true["angle"], expected[:, 0], atol=1e-4)
    np.testing.assert_allclose(true["delivered"], expected[:, 2], atol=0.02)


def test_delivered_torque_replays_the_leg():
    record = Oracle(leg, coupling=0.03).run(Experiment(STRIDE, 1.5)).record
    start = [*record["angle"].values[0], *record["velocity"].values[0]]
    torque = CubicSpline(record.time, record["torque"].values)
    replay = simulate(leg.model.with_params(coupling=0.03), start, torque, 1.5, tolerance=1e-8)
    np.testing.assert_allclose(replay.x(record.time)[:, :2], record["angle"].values, atol=2e-4)


def test_encoder_rates_have_no_phase_lag():
    step = 2 * np.pi / 2**14
    run = Oracle(joint, encoder_noise=2e-4, encoder_step=step).run(Experiment(Sine(0.5, 2 * np.pi)))
    counts = run.record["angle"].values / step
    np.testing.assert_allclose(counts, np.round(counts), atol=1e-9)
    error = run.record["angle"].values - run.diagnostics["angle"].values
    assert error.std() == pytest.approx(np.hypot(2e-4, step / np.sqrt(12)), rel=0.1)
    carrier = np.exp(2j * np.pi * run.record.time)
    for name in ("velocity", "acceleration"):
        seen, true = run.record[name].values, run.diagnostics[name].values
        assert np.abs(seen - true).max() > 1e-3
        assert seen @ carrier / (true @ carrier) == pytest.approx(1, abs=2e-3)  # A sample's lag gives 0.06.


@pytest.mark.parametrize("frequency", [8, 15, 30])
def test_the_default_window_keeps_a_fast_motion_s_acceleration(frequency):
    run = Oracle(joint, encoder_noise=1e-9).run(Experiment(Sine(0.05, frequency), 2))
    true = run.diagnostics["acceleration"].values
    assert run.record["acceleration"].values == pytest.approx(true, abs=0.01 * true.max())


def test_experiment_decides_what_is_observed():
    oracle = Oracle(joint, delay=0.02, contact=Contact(0.7, 10))
    plain = oracle.run(Experiment(WIDE)).record
    full = oracle.run(Experiment(WIDE, torque="commanded", contact_force=True)).record
    np.testing.assert_allclose(plain["torque"].values[2:], full["torque"].values[:-2], atol=1e-12)
    np.testing.assert_allclose(full["contact_force"].values, 10 * np.maximum(full["angle"].values - 0.7, 0))
    with pytest.raises(KeyError, match="not observed"):
        plain["contact_force"]


def test_noise_is_seeded():
    def noise(seed=0, repeat=0, motion=WIDE):
        run = Oracle(joint, torque_noise=0.1, seed=seed).run(Experiment(motion), repeat)
        return run.record["torque"].values - run.diagnostics["delivered"].values

    assert (noise() == noise()).all()
    assert noise().std() == pytest.approx(0.1, rel=0.1)
    for other in (noise(seed=1), noise(repeat=1), noise(motion=Sine())):
        assert abs(np.corrcoef(noise(), other)[0, 1]) < 0.15


@pytest.mark.parametrize(
    "attempt, error, message",
    [
        (lambda: Oracle(joint, delay=20), ValueError, "delay in s is 20"),
        (lambda: Oracle(joint, mass=1), ValueError, "no parameter 'mass'"),
        (lambda: Oracle(joint.model), TypeError, "Give a Mechanism"),
        (lambda: Oracle(joint).run(WIDE), TypeError, "Wrap the motion"),
        (lambda: Oracle(leg).run(Experiment(WIDE)), ValueError, "each joint"),
        (lambda: Oracle(leg, coupling=1).run(Experiment(STRIDE)), ValueError, "positive definite"),
        (lambda: Oracle(joint, coulomb=50).run(Experiment(WIDE)), ValueError, "too stiff"),
        (lambda: Oracle(joint, inertia=0.1, delay=0.05).run(Experiment(WIDE)), IntegrationError, "ran away"),
        (lambda: Sine(np.nan, 1), ValueError, "amplitude"),
        (lambda: Multisine([1], [1, 2]), ValueError, "amplitudes"),
        (lambda: Experiment(WIDE, torque="true"), ValueError, "commanded"),
    ],
)
def test_bad_input_is_explained(attempt, error, message):
    with pytest.raises(error, match=message):
        attempt()
