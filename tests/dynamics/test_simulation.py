import numpy as np
import pytest

from lib.dynamics import (
    BlowUpError,
    IntegrationError,
    Model,
    NonFiniteError,
    ShapeError,
    integration,
    simulate,
)

LAG = Model(lambda x, u, t: -x + u, nx=1, nu=1)


def test_forced_motion_matches_closed_form():
    run = simulate(LAG, 0.0, np.sin, 5.0)
    t = np.linspace(0, 5, 23)
    np.testing.assert_allclose(run.x(t)[:, 0], (np.sin(t) - np.cos(t) + np.exp(-t)) / 2, atol=1e-8)
    np.testing.assert_allclose(run.u(t)[:, 0], np.sin(t))


@pytest.mark.parametrize("pulse", [lambda t: 0.3 <= t < 0.3001, lambda t: 0.3 < t <= 0.3001])
def test_short_pulse_is_caught_at_its_breakpoints(pulse):
    run = simulate(LAG, 0.0, pulse, 1.0, breakpoints=[0.3001, 0.3, 7.0])
    assert run.final[0] == pytest.approx(np.exp(-0.7) * np.expm1(1e-4), rel=1e-5)


def test_blow_up_is_named_with_its_time():
    with pytest.raises(BlowUpError, match=r"near t=0\.5\b"):
        simulate(Model(lambda x, u, t: x**2, nx=1), 2.0, None, 1.0)


def test_leaving_the_domain_is_named():
    with pytest.raises(NonFiniteError, match="input u at t=0.5"):
        simulate(LAG, 0.0, lambda t: np.nan if t > 0.5 else 1.0, 1.0)


def test_chatter_is_named(monkeypatch):
    monkeypatch.setattr(integration, "MAX_STEPS", 300)
    with pytest.raises(IntegrationError, match="stalled at t=1"):
        simulate(Model(lambda x, u, t: -np.sign(x[0]), nx=1), 1.0, None, 2.0)


def test_bad_arguments_are_named():
    with pytest.raises(ShapeError, match="x0"):
        simulate(LAG, [0, 0], None, 1.0)
    with pytest.raises(ShapeError, match="input u"):
        simulate(LAG, 0, lambda t: [1, 2], 1.0)
    with pytest.raises(ValueError, match="end after"):
        simulate(LAG, 0, None, (1, 0))
    with pytest.raises(ValueError, match="no value at t=2"):
        simulate(LAG, 0, None, 1).x(2)
