import numpy as np
import pytest
from pytest import approx

from lib.dynamics import Model
from lib.systems import Chain, Link, chain, leg, planar_arm, swing


def two_links_by_hand(q, v, a, length, inertia_1, moment_1, mass_2, inertia_2, moment_2, g=9.81):
    """The textbook's M q̈ + h, in the joints' own angles."""
    c, s = length * moment_2 * np.cos(q[1]), length * moment_2 * np.sin(q[1])
    M = np.array(
        [[inertia_1 + mass_2 * length**2 + inertia_2 + 2 * c, inertia_2 + c], [inertia_2 + c, inertia_2]]
    )
    outer = g * moment_2 * np.sin(q[0] + q[1])
    inner = g * (moment_1 + mass_2 * length) * np.sin(q[0])
    return M @ a + [-s * (2 * v[0] + v[1]) * v[1] + inner + outer, s * v[0] ** 2 + outer]


@pytest.mark.parametrize("seed", range(3))
def test_the_swing_and_the_leg_obey_the_two_link_equations(seed):
    q, v, u = np.random.default_rng(seed).normal(0, 2, (3, 2))
    a = swing.model.with_params(g=5)([*q, *v], u)[2:]
    assert two_links_by_hand(q, v, a, 0.62, 1.15, 2.0, 0.33, 0.28, 0.27, g=5) == approx(u)
    for model in (leg.model, leg.mechanism.model):
        a = model.with_params(coupling=0.03)([*q, *v], u)[2:]
        assert two_links_by_hand(q, v, a, 0.45, 0.45, 1.1, 2.5, 0.3, 0.6) + 0.03 * a[
            ::-1
        ] + 0.1 * v == approx(u)


def lagrangian(links, q, v, origin):
    """Body by body, from each centre of mass as a complex number."""
    total = place = speed = 0
    for link, angle, rate in zip(links, origin + np.cumsum(q), np.cumsum(v), strict=True):
        along, centre = -1j * np.exp(1j * angle), link.moment / link.mass
        total += link.mass * abs(speed + 1j * rate * centre * along) ** 2 / 2
        total += (link.inertia - link.mass * centre**2) * rate**2 / 2
        total -= link.mass * 9.81 * (place + centre * along).imag
        place, speed = place + link.length * along, speed + 1j * rate * link.length * along
    return total


def gradient(f, x, h=1e-4):
    return np.array([f(x + step) - f(x - step) for step in h * np.eye(len(x))]) / (2 * h)


@pytest.mark.parametrize("n", [1, 2, 3, 6])
def test_any_chain_obeys_lagrange(n):
    rng = np.random.default_rng(n)
    links = [Link(ell, m, m * r, m * r**2 + c) for ell, m, r, c in rng.uniform(0.2, 1, (n, 4))]
    (q, v, a), origin, h = rng.normal(size=(3, n)), 0.4, 1e-4
    rigid = Chain.of(links, origin=origin)

    def momentum(t):
        return gradient(lambda w: lagrangian(links, q + v * t + a * t**2 / 2, w, origin), v + a * t, h=1)

    pull = gradient(lambda z: lagrangian(links, z, v, origin), q)
    torque = (momentum(h) - momentum(-h)) / (2 * h) - pull
    assert sum(rigid.torques(q, v, a).values()) == approx(torque, abs=1e-4)
    assert Model(lambda x, u, t: rigid.rates(x, u), 2 * n, n)([*q, *v], torque) == approx([*v, *a], abs=1e-4)
    assert rigid.mass_matrix(q) @ v == approx(momentum(0))
    assert rigid.inertial_force(q, v) - rigid.gravity(q) == approx(pull, abs=1e-4)
    assert rigid.potential_energy(q) == approx(-lagrangian(links, q, 0 * v, origin))
    rows = rigid.torques(*(np.array([x, 2 * x]) for x in (q, v, a)))
    assert sum(rows.values())[0] == approx(torque, abs=1e-4)


def test_depth_is_that_of_the_drawn_tip():
    lengths, q = [0.5, 0.3, 0.2], np.array([0.4, -0.9, 1.3])
    depth, slope = chain.depth(q, lengths)
    assert depth == approx(-chain.points(q, lengths)[-1, 1])
    assert slope == approx(gradient(lambda z: -chain.points(z, lengths)[-1, 1], q))


def test_an_arm_of_one_rod_is_a_compound_pendulum():
    model = planar_arm({"rod": Link.rod(0.6, 2)}, viscous=0.1).model
    assert model([0.5, 3], 0.3)[1] == approx(-3 * 9.81 / (2 * 0.6) * np.sin(0.5))


@pytest.mark.parametrize(
    ("links", "viscous", "message"),
    [
        ([Link.rod(1, 1)], 0, "Name each link"),
        ({}, 0, "at least one joint"),
        ({"a": Link.rod(-1, 1)}, 0, "negative length"),
        ({"a": Link.rod(np.nan, 1)}, 0, "The link 'a'"),
        ({"a": Link(1, 1, 0.5, 1 / 12)}, 0, "not about its centre of mass"),
        ({"a": Link.rod(1, 1)}, [1, 2], "viscous"),
    ],
)
def test_a_bad_arm_is_explained(links, viscous, message):
    with pytest.raises((TypeError, ValueError), match=message):
        planar_arm(links, viscous)
