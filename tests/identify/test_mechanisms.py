"""The Oracle and the Student, on mechanisms that a reader brings."""

import re
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from scipy.integrate import solve_ivp
from scipy.interpolate import CubicSpline

from lib.identify.experiments import Experiment, Multisine, Sine
from lib.identify.oracle import Contact, Oracle
from lib.identify.student import Student
from lib.identify.terms import friction, spring
from lib.systems import Joint, Link, Mechanism, Parameter, joint, pendulum, planar_arm

LENGTHS, MASSES = np.array([0.5, 0.4, 0.3]), np.array([2.0, 1.5, 0.8])
ARM = planar_arm(dict(zip("abc", map(Link.point_mass, LENGTHS, MASSES), strict=True)), [0.3, 0.2, 0.1])
WAVES = [Multisine([0.5, 0.1], [1.1 + 0.3 * i, 4.0 + i], posture=0.3) for i in range(3)]


def cart_pole(q, v, a, mass, moment, inertia):
    (_, angle), (_, rate), (along, spin) = q.T, v.T, a.T
    push = mass * along + moment * (np.cos(angle) * spin - np.sin(angle) * rate**2)
    turn = inertia * spin + moment * (np.cos(angle) * along + 9.81 * np.sin(angle))
    return {"rigid body": np.array([push, turn]).T}


CART = Mechanism(
    [Joint("cart", sliding=True), Joint("pole")],
    [
        Parameter("mass", "kg", "inertia", 3),
        Parameter("moment", "kg·m", "gravity", 0.3),
        Parameter("inertia", "kg·m²", "inertia", 0.2),
    ],
    cart_pole,
)


def test_the_manual_s_three_link_arm_is_identified():
    manual = (Path(__file__).parents[2] / "docs/identification.md").read_text(encoding="utf-8")
    (example,) = [code for code in re.findall(r"```python\n(.*?)```", manual, re.S) if "planar_arm" in code]
    exec(example, names := {})
    for name, true in [("payload", 0.25), ("fore_viscous", 0.3)]:
        assert abs(names["fit"][name].value - true) < names["fit"][name].margin < 0.02 * true


def test_three_links_move_as_newton_says_of_their_masses():
    record = Oracle(ARM, payload=0.4).run(Experiment(WAVES, 1)).record
    torque, masses = CubicSpline(record.time, record["torque"].values), MASSES + [0, 0, 0.4]

    def rates(t, x):
        links = -1j * LENGTHS * np.exp(1j * np.cumsum(x[:3]))
        J = 1j * np.tril(np.cumsum(links)[:, None] - (np.cumsum(links) - links))  # Mass i's velocity per q̇ⱼ.
        forces = masses * (np.cumsum(links * np.cumsum(x[3:]) ** 2) - 9.81j)
        net = torque(t) - [0.3, 0.2, 0.1] * x[3:] + (J.conj().T @ forces).real
        return [*x[3:], *np.linalg.solve((J.conj().T * masses @ J).real, net)]

    start = [*record["angle"].values[0], *record["velocity"].values[0]]
    replay = solve_ivp(rates, (0, 1), start, t_eval=record.time, rtol=1e-8, atol=1e-10)
    np.testing.assert_allclose(replay.y[:3].T, record["angle"].values, atol=5e-4)


def test_every_hidden_effect_on_three_links_is_found():
    oracle = Oracle(
        ARM, coulomb=0.05, payload=0.2, b_viscous=0.4, contact=Contact(1.1, 500), torque_noise=0.01
    )
    run = oracle.run(Experiment(WAVES, 8))
    assert sum(term.values for term in run.terms.values()) == approx(run.diagnostics["delivered"].values)
    terms = ["coulomb", "payload", "b_viscous", spring(ARM, 1.1)]
    fit = Student(ARM, terms, known=ARM.datasheet).fit(run.record)
    assert [e.value for e in fit.estimates] == approx([0.05, 0.2, 0.4, 500], rel=0.02)


def test_a_carried_mass_shows_only_in_base_parameters():
    record = Oracle(ARM).run(Experiment(WAVES, 8)).record
    masses = ["a_mass", "b_mass", "c_mass"]
    fit = Student(ARM, [*(name for name in ARM.datasheet if name not in masses), *masses]).fit(record)
    first = fit.estimates[0]
    assert first.weights == approx({"a_inertia": 1, "b_mass": 0.5**2, "c_mass": 0.5**2})
    assert first.value == approx(MASSES.sum() * 0.5**2)


def test_a_sliding_joint_beside_a_turning_one():
    run = Oracle(CART, mass=3.5, moment=0.35, coulomb=0.1).run(Experiment(WAVES[:2]))
    student = Student(CART, [*CART.datasheet, *friction(CART)])
    fit = student.fit(run.record)
    found = [fit[name].value for name in ("mass", "moment", "inertia", "coulomb_1", "coulomb_2", "viscous_1")]
    assert found == approx([3.5, 0.35, 0.2, 0.1, 0.1, 0], abs=1e-8)
    assert [student.units[f"viscous_{i}"] for i in (1, 2)] == ["N·s/m", "N·m·s/rad"]
    assert run.record["torque"].unit == student.residual(run.record, **dict.fromkeys(student.terms, 0)).unit
    assert run.record["velocity"].unit == "(m or rad)/s"


def slider(torques, *names):
    return Mechanism([Joint("x", sliding=True)], [Parameter(name, "", value=1) for name in names], torques)


SPRUNG = slider(lambda q, v, a, m, k: {"all": m * a + k * q}, "m", "k")


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: slider(lambda q, v, a, m, r: {"all": m * r**2 * a}, "m", "r"), "must be linear"),
        (lambda: slider(lambda q, v, a, m: {"all": m * a + 9.81}, "m"), "must be linear"),
        (lambda: slider(lambda q, v, a, m: m * a, "m"), "dict of arrays"),
        (lambda: slider(lambda q, v, a, m: {"all": m * a}, "m", "m"), "share a name"),
        (lambda: Mechanism(["x"], [], dict), "list of Joint"),
        (lambda: Parameter("m", "kg", "mass"), "choose from inertia"),
        (lambda: Student(pendulum), "Give a Mechanism"),
        (lambda: Student(CART, ["payload"]), "no term 'payload'"),
        (lambda: Oracle(CART, payload=1), "tip"),
        (lambda: spring(CART, 0), "tip"),
        (lambda: Oracle(slider(lambda q, v, a, lag: {"all": lag * a}, "lag")), "Rename"),
        (lambda: Oracle(SPRUNG, k=1e6).run(Experiment(Sine(0.1, 1))), "too stiff"),
        (lambda: Oracle(joint, contact=Contact(0.2, 100, 100)).run(Experiment(Sine(0.6, 1))), "too stiff"),
    ],
)
def test_what_cannot_be_right_is_refused(attempt, message):
    with pytest.raises((TypeError, ValueError), match=message):
        attempt()
