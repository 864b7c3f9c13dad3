"""A change of units, by up to 1e9 either way in each, changes a fit's answers by the same units and no more."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from lib.dynamics import Model, simulate
from lib.identify import Observed, Record, Student, Term, fit_trajectory
from lib.logs import Log, fit_logs
from lib.systems import joint
from tests.logs.rigs import joint_log, tones

CORNERS = [(1e9, 1e-9, 1e9), (1e-9, 1e9, 1e9), (1e9, 1e9, 1e-9), (1e-9, 1e-9, 1e-9)]
SCALES = pytest.mark.parametrize(
    "length, force, time", [*CORNERS, *10 ** np.random.default_rng(0).uniform(-9, 9, (4, 3))]
)


def assert_rescaled(after, before, factors):
    assert after.unresolved == before.unresolved and len(before.estimates) == len(factors)
    for new, old, factor in zip(after.estimates, before.estimates, factors, strict=True):
        assert new.value / factor == pytest.approx(old.value, abs=0.01 * old.margin)
        assert new.margin / factor == pytest.approx(old.margin, rel=0.01)


@cache
def trajectory_fit(stepped, length, force, time):
    def spring(x, u, t, mass=1.0, drag=0.3, stiffness=4.0):
        hardening = 1 + (x[0] / length) ** 2
        return np.array([x[1], (u[0] - drag * x[1] - stiffness * x[0] * hardening) / mass])

    def push(t):
        return np.where(t < 1.52, 1.0, -2.0) if stepped else 2 * np.sin(3 * t)

    def unit_spring(x, u, t):
        return np.array([x[1], (u[0] - 0.4 * x[1] - 4.5 * x[0] * (1 + x[0] ** 2)) / 1.1])

    t = np.linspace(0, 4, 81)
    x = simulate(Model(unit_spring, nx=2, nu=1), [0.2, 0], push, 4, breakpoints=[1.52]).x(t)
    x = (x + np.random.default_rng(0).normal(size=x.shape) * [0.002, 0.1]) * [length, length / time]
    record = Record(t * time, [Observed("angle", x), Observed("torque", force * push(t))])
    unit = force / length
    model = Model(spring, nx=2, nu=1).with_params(
        mass=unit * time**2, drag=0.3 * unit * time, stiffness=4 * unit
    )
    return fit_trajectory(model, record, list(model.params), x0=[0.2 * length, 0], free_x0=[1])


@SCALES
@pytest.mark.parametrize("stepped", [False, True])
def test_trajectory_fit(stepped, length, force, time):
    unit = force / length
    fits = trajectory_fit(stepped, length, force, time), trajectory_fit(stepped, 1, 1, 1)
    assert_rescaled(*fits, [unit * time**2, unit * time, unit, length / time])


def torque_fit(noise, length, force, time):
    t, rng = np.arange(800) / 100, np.random.default_rng(0)
    q, v, a = tones(t, (0.8, 0.2), (0.2, 0.7))
    torque = 0.9 * a + 0.2 * v + 2 * q + rng.normal(0, 0.02, len(t))
    if noise:
        q = q + rng.normal(0, noise, len(t))
        v = np.gradient(q, t)
        a = np.gradient(v, t)
    signals = {"angle": q * length, "velocity": v * length / time, "acceleration": a * length / time**2}
    record = Record(
        t * time, [*(Observed(*signal) for signal in signals.items()), Observed("torque", torque * force)]
    )
    return Student(joint, ["inertia", "viscous", Term("spring", "", lambda r: r.rows("angle"))]).fit(record)


@SCALES
@pytest.mark.parametrize("noise", [0, 1e-3])
def test_torque_fit(noise, length, force, time):
    unit = force / length
    fits = torque_fit(noise, length, force, time), torque_fit(noise, 1, 1, 1)
    assert_rescaled(*fits, [unit * time**2, unit * time, unit])


AXIS = replace(
    joint_log({"inertia": 0.05, "gravity": 0, "viscous": 0.08, "coulomb": 0.15, "offset": 0.04}, noise=1e-3),
    linear=True,
)


@SCALES
def test_log_fit(length, force, time):
    scaled = Log("scaled", AXIS.time * time, AXIS.position * length, AXIS.torque * force, linear=True)
    unit = force / length
    assert_rescaled(fit_logs(scaled), fit_logs(AXIS), [unit * time**2, unit * time, force, force])
