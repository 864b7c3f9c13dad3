import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from lib.dynamics import Model, NotConvergedWarning
from lib.rigid_body import (
    Hold,
    Track,
    exp_so3,
    geometric_pd,
    geometric_tracking,
    hat,
    simulate_controlled_rigid_body,
    simulate_rigid_body,
)

FREE = np.eye(3), np.array([0.2, 0.7, 1]), np.diag([0.6, 1, 1.8])
FORCED = exp_so3([0.2, -0.1, 0.3]), np.array([0.3, -0.2, 0.4]), np.diag([0.7, 1.1, 1.8])
FULL_J = exp_so3([0.4, 1, -0.7]) @ FORCED[2] @ exp_so3([0.4, 1, -0.7]).T


def forcing(t):
    return np.stack([0.08 * np.cos(0.7 * t), -0.06 * np.sin(0.5 * t), 0.05 * np.cos(1.3 * t)], axis=-1)


def reference(R0, pi0, J, torque, T):
    def rate(t, y):
        R, pi = y[:9].reshape(3, 3), y[9:]
        omega = np.linalg.solve(J, pi)
        return [*np.cross(R, omega).ravel(), *(np.cross(pi, omega) + torque(t))]

    end = solve_ivp(rate, (0, T), [*R0.ravel(), *pi0], "DOP853", rtol=1e-13, atol=1e-14).y[:, -1]
    return end[:9].reshape(3, 3)


def angle(R, other):
    return Rotation.from_matrix(R.T @ other).magnitude()


@pytest.mark.parametrize(("h", "error"), [(0.2, 0.115926), (0.1, 0.0288273), (0.05, 0.00719581)])
def test_published_free_errors(h, error):
    Rs, _, info = simulate_rigid_body(*FREE, np.zeros((round(20 / h) + 1, 3)), h)
    assert info.converged.all()
    assert angle(Rs[-1], reference(*FREE, lambda t: 0, 20)) == pytest.approx(error, rel=5e-6)


def test_published_forced_error():
    Rs, _, info = simulate_rigid_body(*FORCED, forcing(0.08 * np.arange(11)), 0.08)
    assert info.converged.all()
    assert angle(Rs[-1], reference(*FORCED, forcing, 0.8)) == pytest.approx(1.531105e-4, rel=1e-6)


def test_a_long_run_keeps_its_invariants():
    Rs, pis, info = simulate_rigid_body(*FREE, np.zeros((100_001, 3)), 0.1)
    assert info.converged.all()
    assert np.abs(np.einsum("kij,kj->ki", Rs, pis) - FREE[1]).max() < 1e-10
    assert np.abs(Rs.mT @ Rs - np.eye(3)).max() < 1e-10
    assert np.ptp(pis**2 @ (1 / np.diag(FREE[2]))) < 1e-10


@pytest.mark.parametrize("budget", [0, 1, 8])
def test_each_uneven_step_is_the_stated_one_and_reports_its_own_residual(budget):
    rng = np.random.default_rng(0)
    torques, dt = rng.normal(0, 0.5, (21, 3)), rng.uniform(0.05, 0.3, 20)
    Rs, pis, info = simulate_rigid_body(*FORCED[:2], FULL_J, torques, dt, budget, 1e-6, warn=False)
    J_d = np.trace(FULL_J) / 2 * np.eye(3) - FULL_J
    for k, h in enumerate(dt):
        F, half = Rs[k].T @ Rs[k + 1], pis[k] + h / 2 * torques[k]
        residual = np.linalg.norm(F @ J_d - J_d @ F.T - h * hat(half)) / np.sqrt(2)
        assert info.residual_norm[k] == pytest.approx(residual, abs=1e-13)
        assert info.converged[k] == (residual <= 1e-6 * h * np.linalg.norm(half))
        assert_allclose(pis[k + 1], F.T @ half + h / 2 * torques[k + 1], atol=1e-13)
    assert info.converged.all() == (budget == 8)


@pytest.mark.parametrize("h", [1.01, np.sqrt(2), 2, 50])
def test_a_step_with_no_solution_is_flagged_and_stays_on_the_group(h):
    """About a principal axis the equation is sin θ = hω. At h = 2 Newton's first matrix is singular."""
    with pytest.warns(NotConvergedWarning, match="1 of the 3 steps.*from step 1 on"):
        Rs, pis, info = simulate_rigid_body(np.eye(3), [0, 0, 1], np.eye(3), np.zeros((4, 3)), [0.9, h, 0.9])
    assert info.converged.tolist() == [True, False, True]
    assert angle(Rs[0], Rs[1]) == pytest.approx(np.arcsin(0.9))
    assert np.abs(Rs.mT @ Rs - np.eye(3)).max() < 1e-12 and np.isfinite(pis).all()


def test_a_controller_is_sampled_once_at_each_node_and_held():
    calls, dt = [], [0.1, 0.3, 0.05]

    def controller(t, R, pi, J, params):
        calls.append((t, R.copy(), pi.copy(), params))
        R[:], pi[:], J[:] = 0, 0, 0
        return forcing(t)

    Rs, pis, torques, info = simulate_controlled_rigid_body(*FORCED, controller, "mine", dt, 3)
    assert [(call[0], call[3]) for call in calls] == [(0, "mine"), (0.1, "mine"), (0.4, "mine")]
    assert_allclose(torques, forcing(np.array([0, 0.1, 0.4])))
    assert info.converged.tolist() == [True] * 3
    for k, (_, R, pi, _) in enumerate(calls):
        held = simulate_rigid_body(R, pi, FORCED[2], [torques[k]] * 2, dt[k])
        assert_allclose(held[0], Rs[k : k + 2])
        assert_allclose(held[1], pis[k : k + 2])


def test_no_steps_give_the_start():
    Rs, pis, info = simulate_rigid_body(*FREE, np.zeros((1, 3)), 0.1)
    assert (Rs.shape, pis.shape, info.converged.shape) == ((1, 3, 3), (1, 3), (0,))


def test_pd_turns_a_tumbling_body_to_its_target():
    target = exp_so3([2, -1, 1.5])
    Rs, pis, _, info = simulate_controlled_rigid_body(*FORCED, geometric_pd, Hold(target, 4, 3), 0.05, 500)
    assert info.converged.all() and angle(Rs[-1], target) < 1e-6 and np.abs(pis[-1]).max() < 1e-6


def test_tracking_gives_the_stated_error_dynamics():
    def attitude(t):
        return exp_so3([0, 0, t**2]) @ exp_so3([np.sin(t), 0, 0])

    def rate(t):
        return np.array([np.cos(t), 2 * t * np.sin(np.sin(t)), 2 * t * np.cos(np.sin(t))])

    def moving(t):
        return attitude(t), rate(t), (rate(t + 1e-5) - rate(t - 1e-5)) / 2e-5

    R, pi, t = *FORCED[:2], 0.9
    omega = np.linalg.solve(FULL_J, pi)
    change = np.cross(pi, omega) + geometric_tracking(t, R, pi, FULL_J, Track(moving, 4, 3))

    def rate_error(s):
        return np.linalg.solve(FULL_J, pi + s * change) - (R @ exp_so3(s * omega)).T @ attitude(t + s) @ rate(
            t + s
        )

    turn = Rotation.from_matrix(attitude(t).T @ R).as_rotvec()
    spring = turn * np.sinc(np.linalg.norm(turn) / np.pi)
    assert_allclose(
        FULL_J @ (rate_error(1e-5) - rate_error(-1e-5)) / 2e-5, -4 * spring - 3 * rate_error(0), atol=1e-7
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"body_torques": np.zeros((3, 5))}, "body_torques has shape"),
        ({"body_torques": np.zeros(3)}, "body_torques has shape"),
        ({"body_torques": np.full((5, 3), np.nan)}, "body_torques holds NaN"),
        ({"dt": [0.1] * 5}, r"steps \+ 1"),
        ({"dt": 0}, "must be positive"),
        ({"dt": [0.1, 0.1, -0.1, 0.1]}, "step -0.1"),
        ({"dt": np.nan}, "must be positive"),
        ({"R0": 2 * np.eye(3)}, "R0 is not a rotation"),
        ({"R0": np.diag([1, 1, -1])}, "R0 is a reflection"),
        ({"J": np.triu(np.ones((3, 3)))}, "J is not symmetric"),
        ({"J": np.diag([1, 1, 0])}, "J is not positive definite"),
        ({"J": [1, 2, 3]}, "np.diag"),
        ({"newton_iters": 2.5}, "newton_iters"),
    ],
)
def test_refusals_name_the_argument(change, message):
    good = dict(zip(("R0", "pi0", "J"), FREE, strict=True), body_torques=np.zeros((5, 3)), dt=0.1)
    with pytest.raises(ValueError, match=message):
        simulate_rigid_body(**good | change)


def test_a_controller_must_return_three_numbers():
    with pytest.raises(ValueError, match="torque from torque_fn at t=0 has shape"):
        simulate_controlled_rigid_body(*FREE, lambda *_: 1.0, None, 0.1, 3)


def test_an_unstable_loop_returns_its_flags_and_warns_once():
    with pytest.warns(NotConvergedWarning) as caught:
        Rs, _, _, info = simulate_controlled_rigid_body(*FORCED, geometric_pd, Hold(np.eye(3), 2, 3), 1, 2000)
    assert [warning.filename for warning in caught] == [__file__]
    assert info.converged[0] and not info.converged[50:].any() and np.isnan(Rs[-1]).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_the_units_of_inertia_and_time_change_neither_motion_nor_flags(seed):
    rng = np.random.default_rng(seed)
    mass, second = (1e-11, 1) if seed == 0 else 10 ** rng.uniform(-9, 9, 2)
    torques, dt = rng.normal(0, 0.3, (13, 3)), np.append(rng.uniform(0.05, 0.3, 11), 20)

    def runs(mass, second):
        body = FORCED[0], FORCED[1] * mass / second, FULL_J * mass
        gains = Hold(np.eye(3), 2 * mass / second**2, mass / second)
        return (
            simulate_rigid_body(*body, torques * mass / second**2, dt * second, warn=False),
            simulate_controlled_rigid_body(*body, geometric_pd, gains, dt * second, 12, warn=False),
        )

    for plain, scaled in zip(runs(1, 1), runs(mass, second), strict=True):
        assert scaled[-1].converged.tolist() == [True] * 11 + [False]
        assert_allclose(scaled[0][:-1], plain[0][:-1], atol=1e-12)
        assert_allclose(scaled[1][:-1] * second / mass, plain[1][:-1], atol=1e-12)


def test_a_body_at_rest_converges():
    assert simulate_rigid_body(np.eye(3), [0, 0, 0], FULL_J, np.zeros((3, 3)), 0.1)[2].converged.all()


def test_a_controller_works_inside_a_model():
    def rate(x, u, t):
        return [*x[3:], *geometric_pd(t, exp_so3(x[:3]), FULL_J @ x[3:], FULL_J, Hold(np.eye(3), 4, 3))]

    A, _ = Model(rate, 6).jacobians(np.zeros(6))
    assert_allclose(A, np.kron([[0, 1], [-4, -3]], np.eye(3)), atol=1e-14)


def test_single_precision_is_accepted():
    R = FORCED[0].astype(np.float32)
    assert simulate_rigid_body(R, [0, 0, 1], R @ FULL_J.astype(np.float32) @ R.T, np.zeros((2, 3)), 0.1)[
        2
    ].converged
