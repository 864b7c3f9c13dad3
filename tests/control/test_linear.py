import control
import numpy as np
import pytest
from scipy.integrate import solve_ivp

from lib.control import (
    BoundsError,
    IndefiniteError,
    InfeasibleError,
    box_qp,
    discrete_lqr,
    finite_lqr,
    solve_qp,
    steer,
)
from lib.control.box import recorded_box_qp
from lib.dynamics import NonFiniteError

PUCK = [[0, 1], [0, 0]], [0, 1]


@pytest.mark.parametrize("seed", range(5))
def test_long_horizons_give_the_gains_of_python_control(seed):
    rng = np.random.default_rng(seed)
    A, B, root = rng.normal(size=(3, 3)), rng.normal(size=(3, 2)), rng.normal(size=(2, 2))
    Q, R = np.diag(rng.uniform(0.5, 2, 3)), root @ root.T + np.eye(2)
    regulator, (K, P, _) = finite_lqr((A, B), Q, R, 0, 40), control.lqr(A, B, Q, R)
    assert regulator.K(0) == pytest.approx(K, abs=1e-6) and regulator.P(0) == pytest.approx(P, abs=1e-6)
    (Ps, Ks), (K, P, _) = discrete_lqr((A, B), Q, R, 0, 300), control.dlqr(A, B, Q, R)
    assert Ks[0] == pytest.approx(K) and Ps[0] == pytest.approx(P)


@pytest.mark.parametrize("scale", [1, 1e-12])
def test_a_time_varying_regulator_in_closed_form(scale):
    # With A = Q = 0 the reciprocal of P gains the integral of B²/R.
    regulator = finite_lqr(lambda t: (0, t), 0, scale, 2 * scale, 3)
    assert regulator.P(1).item() / scale == pytest.approx(1 / (0.5 + (27 - 1) / 3))
    assert regulator.K(2).item() == pytest.approx(2 / (0.5 + (27 - 8) / 3))
    P, _ = discrete_lqr(lambda k: (1, k), 0, 1, 2, 4)
    assert P[1].item() == pytest.approx(1 / (0.5 + 1 + 4 + 9))


def test_steering_a_puck():
    plan = steer(*PUCK, [0, 0], [3, 0], 2)
    assert plan.cost == pytest.approx(6.75) and plan.u(0.5) == pytest.approx([4.5 - 4.5 * 0.5])
    assert steer(*PUCK, [0, 0], [3, 0], 1e-4).cost == pytest.approx(54 / 1e-12)


def test_a_singular_gramian_reaches_only_its_range():
    A, B = -np.eye(2), np.array([1.0, 2.0])
    plan = steer(A, B, [1, 0], [1 + np.exp(-1), 2], 1)
    end = solve_ivp(lambda t, x: A @ x + B * plan.u(t), (0, 1), [1, 0], rtol=1e-10).y[:, -1]
    assert plan.rank == 1 and end == pytest.approx([1 + np.exp(-1), 2], rel=1e-6)
    assert plan.cost == pytest.approx(1 / (1 - np.exp(-2)))
    with pytest.raises(InfeasibleError, match="1 of the 2"):
        steer(A, B, [1, 0], [1, 2], 1)


def test_the_coupled_box():
    result = box_qp([[2, 1], [1, 2]], [-4, -2], -1, 1)
    assert result.u == pytest.approx([1, 0.5]) and result.at_upper == pytest.approx([1.5, 0])
    assert not result.at_lower.any()


def test_random_boxes_against_a_general_solver():
    rng, exact = np.random.default_rng(0), []
    for _ in range(300):
        m = rng.integers(1, 7)
        root, g = rng.normal(size=(m, m)), 3 * rng.normal(size=m)
        H = root @ root.T + 0.01 * np.eye(m)
        lower, upper = -rng.choice([0, 0.5, 1, np.inf], m), rng.choice([0, 0.3, 2, np.inf], m)
        shift = rng.normal(size=m)
        ours, peer = (
            box_qp(H, g, lower + shift, upper + shift),
            solve_qp(H, g, np.eye(m), lower + shift, upper + shift),
        )
        assert ours.u == pytest.approx(peer.z, abs=1e-6)
        assert ours.at_upper - ours.at_lower == pytest.approx(peer.multipliers, abs=1e-6)

        u, _ = recorded_box_qp(H, g, lower, upper)
        assert (lower <= u).all() and (u <= upper).all() and u @ (H @ u / 2 + g) <= 0
        exact.append(np.allclose(u, solve_qp(H, g, np.eye(m), lower, upper).z, atol=1e-6))
    assert np.mean(exact) > 0.99


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (BoundsError, lambda: box_qp(1, [0], 1, 0)),
        (IndefiniteError, lambda: box_qp([[1, 2], [2, 1]], [0, 0], -1, 1)),
        (IndefiniteError, lambda: finite_lqr(PUCK, 1, 0, 1, 1)),
        (IndefiniteError, lambda: discrete_lqr(PUCK, [[1, 1], [0, 1]], 1, 1, 3)),
        (IndefiniteError, lambda: steer(*PUCK, [0, 0], [1, 0], 1, -1)),
        (InfeasibleError, lambda: solve_qp(1, [0], [[1], [1]], [1, -3], [2, -2])),
        (NonFiniteError, lambda: discrete_lqr((10, 0), 1, 1, 1, 400)),
        (ValueError, lambda: finite_lqr(PUCK, 1, 1, 1, 1).K(2)),
    ],
)
def test_bad_input_is_named(error, call):
    with pytest.raises(error):
        call()
