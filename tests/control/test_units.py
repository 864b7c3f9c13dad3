"""A change of units, by anything from 1e-9 to 1e9, changes the answers by just that."""

from dataclasses import dataclass

import control
import numpy as np
import pytest
from numpy.testing import assert_allclose

from lib.control import (
    MPC,
    ConstrainedSolver,
    IndefiniteError,
    InfeasibleError,
    Problem,
    box_qp,
    discrete_lqr,
    finite_lqr,
    optimise,
    quadratic_cost,
    solve_qp,
    steer,
    terminal_lqr,
)
from lib.dynamics import Model, Step, explicit_step

pytestmark = pytest.mark.filterwarnings("error")
each_seed = pytest.mark.parametrize("seed", range(1, 9))


@dataclass
class Scales:
    """What each state, each input, the time, the cost and a constraint are multiplied by."""

    x: np.ndarray
    u: np.ndarray
    time: float
    cost: float
    constraint: float

    @classmethod
    def drawn(cls, seed, n, m):
        """Seed 0 changes nothing, 1 and 2 the first state alone, 3 and 4 everything alike, and the rest at random."""
        powers = np.random.default_rng(seed).uniform(-9, 9, n + m + 3)
        if seed < 5:
            powers[:] = [0, 0, 0, 9, -9][seed]
            powers[0] = [0, 9, -9, 9, -9][seed]
        factors = 10**powers
        return cls(factors[:n], factors[n : n + m], *factors[-3:])

    def problem(self, rate, h, steps, running, terminal, lower=-np.inf, upper=np.inf):
        def model(x, u, t):
            return self.x * np.array(rate(x / self.x, u / self.u)) / self.time

        step = explicit_step(Model(model, len(self.x), len(self.u)), h * self.time)
        costs = (self.function(g, self.cost) for g in (running, terminal))
        return Problem(step, steps, *costs, lower=lower * self.u, upper=upper * self.u)

    def function(self, g, factor):
        return lambda x, u, t: factor * g(x / self.x, u / self.u, t / self.time)

    def linear(self, A, B):
        return self.x[:, None] * A / self.x, self.x[:, None] * B / self.u

    def weights(self, Q, R):
        return self.cost * Q / np.outer(self.x, self.x), self.cost * R / np.outer(self.u, self.u)


def cart(x, u):
    return [x[1], u[0]]


def pendulum(x, u):
    return [x[1], u[0] - 9.81 * np.sin(x[0])]


def four_motors(x, u):
    return [x[1] + 0.3 * u[3], u[0] - np.sin(x[0]) + u[1] * x[2], u[2] - u[1] + x[0] * x[1] + u[3]]


UP = [np.pi, 0]
PROBLEMS = {
    "swing-up": (
        2,
        1,
        (pendulum, 0.05, 40, quadratic_cost(UP, [5e-3, 5e-4], 5e-3), quadratic_cost(UP, [100, 10]), -8, 8),
    ),
    "four inputs": (
        3,
        4,
        (four_motors, 0.1, 10, quadratic_cost([0, 0, 0], 0.1, 0.1), quadratic_cost([1, 0, 2], 9), -1, 1.2),
    ),
    "double well": (
        2,
        1,
        (cart, 0.1, 10, lambda x, u, t: 0.01 * u[0] ** 2, lambda x, u, t: (x[0] ** 2 - 1) ** 2 - x[0] / 9),
    ),
    "linear cost": (2, 1, (cart, 0.1, 11, lambda x, u, t: 0, lambda x, u, t: x[1] / 2 - x[0], -1, 1)),
}


def assert_rescaled(plan, plain, s, tolerance):
    assert plan.converged and plain.converged and np.abs(plain.u).max() > 0.1
    assert_allclose(plan.u / s.u, plain.u, atol=tolerance * np.abs(plain.u).max())
    assert_allclose(plan.x / s.x, plain.x, atol=tolerance * np.abs(plain.x).max())
    assert plan.cost / s.cost == pytest.approx(plain.cost, rel=tolerance)


@pytest.mark.parametrize("method", ["ilqr", "ddp"])
@pytest.mark.parametrize("name", PROBLEMS)
def test_optimise(name, method):
    n, m, parts = PROBLEMS[name]
    plain = optimise(Scales.drawn(0, n, m).problem(*parts), np.zeros(n), method=method)
    for seed in range(1, 7):
        s = Scales.drawn(seed, n, m)
        plan = optimise(s.problem(*parts), np.zeros(n), method=method)
        assert_rescaled(plan, plain, s, 1e-5)
        assert abs(plan.iterations - plain.iterations) <= 1


@pytest.mark.parametrize(("distance", "mass"), [(1e-5, 1), (1, 1e6), (1e-9, 1e-9)])
def test_a_cart_moves_as_least_squares_says(distance, mass):
    step = explicit_step(Model(lambda x, u, t: [x[1], u[0] / mass], 2, 1), 0.1)
    plan = optimise(
        Problem(step, 10, quadratic_cost([0, 0], 0, 1e-3 / mass**2), quadratic_cost([distance, 0], 1)), [0, 0]
    )
    effect = np.array([0.01 * (9.5 - np.arange(10)), np.full(10, 0.1)])
    wanted = np.linalg.solve(effect.T @ effect + 1e-3 * np.eye(10), effect[0])
    assert plan.converged
    assert_allclose(plan.u[:, 0], distance * mass * wanted, rtol=1e-8)


@pytest.mark.parametrize(("cost_offset", "input_offset"), [(1e9, 0), (0, 1e6), (-1.1, 0)])
def test_a_constant_in_the_cost_or_the_input_does_not_end_the_search_early(cost_offset, input_offset):
    def solved(cost_offset, input_offset):
        step = explicit_step(Model(lambda x, u, t: pendulum(x, u - input_offset), 2, 1), 0.1)
        goal = quadratic_cost([2, 0], 1)
        problem = Problem(
            step,
            10,
            lambda x, u, t: 0.01 * (u[0] - input_offset) ** 2,
            lambda x, u, t: goal(x, u, t) + cost_offset,
        )
        return optimise(problem, [0, 0], input_offset).u - input_offset

    assert_allclose(solved(cost_offset, input_offset), solved(0, 0), atol=1e-3)


@pytest.mark.parametrize("solver", ["ipopt", "fatrop"])
@pytest.mark.parametrize(
    ("parts", "path", "final"),
    [
        (
            (pendulum, 0.1, 20, quadratic_cost(UP, 0, 0.01), quadratic_cost(UP, [100, 10])),
            lambda x, u, t: x[1] - 2,
            None,
        ),
        (
            (cart, 0.1, 10, quadratic_cost([0, 0], 0, 1), lambda x, u, t: 0),
            lambda x, u, t: u[0] * x[1] - 2,
            lambda x, u, t: 1 - x[0],
        ),
        (
            (cart, 0.1, 10, lambda x, u, t: 1e-3 * u[0] ** 2, lambda x, u, t: -x[0], -1e9, 1e9),
            lambda x, u, t: x[1] - 1,
            None,
        ),
    ],
    ids=["speed limit", "power limit", "far limits"],
)
def test_constrained_solver(parts, path, final, solver):
    def solved(s):
        constraints = (g and s.function(g, s.constraint) for g in (path, final))
        return ConstrainedSolver(s.problem(*parts), *constraints, solver=solver, between_nodes="ignore")(
            [0, 0]
        )

    plain = solved(Scales.drawn(0, 2, 1))
    for seed in range(1, 7):
        s = Scales.drawn(seed, 2, 1)
        assert_rescaled(solved(s), plain, s, 1e-5)


def test_mpc_with_a_terminal_set_that_binds():
    def run(s):
        problem = s.problem(pendulum, 0.05, 12, quadratic_cost(UP, [1, 0.1], 0.1), lambda x, u, t: 0, -6, 6)
        P, K = terminal_lqr(problem.step, s.x * UP, *s.weights(np.diag([1, 0.1]), 0.1))
        mpc = MPC(
            problem,
            terminal_control=lambda x: -K @ (x - s.x * UP),
            terminal_set=lambda x, u, t: (x - s.x * UP) @ P @ (x - s.x * UP) - 3 * s.cost,
        )
        x = s.x * [np.pi + 0.4, 0]
        decision = mpc.start(x)
        for _ in range(3):
            decision = mpc(x)
            x = problem.step(x, decision.u)
        return decision.plan

    plain = run(Scales.drawn(0, 2, 1))
    for seed in range(1, 7):
        s = Scales.drawn(seed, 2, 1)
        assert_rescaled(run(s), plain, s, 1e-5)


def linear_case(seed):
    rng = np.random.default_rng(100 + seed)
    A, B, root, other = (rng.normal(size=shape) for shape in [(3, 3), (3, 2), (3, 3), (2, 2)])
    return A, B, root @ root.T, other @ other.T + np.eye(2), Scales.drawn(seed, 3, 2)


@each_seed
def test_regulators(seed):
    A, B, Q, R, s = linear_case(seed)
    (a, b), (q, r) = s.linear(A, B), s.weights(Q, R)

    def check(P, K, peer):
        assert_allclose(P * np.outer(s.x, s.x) / s.cost, peer[1], rtol=1e-6)
        assert_allclose(K * s.x / s.u[:, None], peer[0], rtol=1e-6)

    regulator = finite_lqr((a / s.time, b / s.time), q / s.time, r / s.time, 0, 40 * s.time)
    check(regulator.P(0), regulator.K(0), control.lqr(A, B, Q, R))
    P, K = discrete_lqr((a, b), q, r, 0, 300)
    check(P[0], K[0], control.dlqr(A, B, Q, R))
    check(*terminal_lqr(Step(lambda x, u, t: a @ x + b @ u, 3, 2), [0, 0, 0], q, r), control.dlqr(A, B, Q, R))


@each_seed
def test_an_equilibrium_is_told_from_a_drift(seed):
    s = Scales.drawn(seed, 2, 1)
    weights, nothing = s.weights(np.eye(2), 1), lambda x, u, t: 0

    def step(rate):
        return s.problem(rate, 0.02, 1, nothing, nothing).step

    terminal_lqr(step(pendulum), s.x * UP, *weights)
    terminal_lqr(step(lambda x, u: [x[1], (0.1 + 0.2 + u[0]) - 0.3]), [0, 0], *weights)
    terminal_lqr(step(lambda x, u: [x[1], u[0] - np.sin(x[0] + np.pi)]), [0, 0], *weights)
    for rate, target in [(pendulum, [3.14, 0]), (cart, [0, 1]), (lambda x, u: [x[1], u[0] - 9.81], [0, 0])]:
        with pytest.raises(ValueError, match="not an equilibrium"):
            terminal_lqr(step(rate), s.x * target, *weights)


@each_seed
def test_steer(seed):
    A, B, _, R, s = linear_case(seed)
    (a, b), (_, r), x0, goal = s.linear(A, B), s.weights(0, R), np.array([1, 0, -1]), np.array([0, 2, 1])
    plain, plan = (
        steer(A, B, x0, goal, 2, R),
        steer(a / s.time, b / s.time, s.x * x0, s.x * goal, 2 * s.time, r / s.time),
    )
    assert plan.cost / s.cost == pytest.approx(plain.cost, rel=1e-8) and plan.rank == 3
    assert_allclose(plan.u(0.7 * s.time) / s.u, plain.u(0.7), rtol=1e-8)
    assert_allclose(plan.gramian * s.cost / np.outer(s.x, s.x), plain.gramian, rtol=1e-8)
    a, b = s.linear(-np.eye(3), np.eye(3, 2, -1))
    assert steer(a, b, s.x, s.x * [np.exp(-1), 2, 3], 1, r).rank == 2
    with pytest.raises(InfeasibleError, match="2 of the 3"):
        steer(a, b, s.x, s.x * [0.37, 2, 3], 1, r)


@each_seed
def test_quadratic_programs(seed):
    rng, s = np.random.default_rng(seed), Scales.drawn(seed, 6, 4)
    root, g, C = rng.normal(size=(6, 6)), 9 * rng.normal(size=6), rng.normal(size=(4, 6))
    H, low, high = root @ root.T + 0.1 * np.eye(6), np.array([-1, 0.5, -np.inf, 0]), np.array([1, 0.5, 0, 2])
    cost = s.weights(H, 0)[0], s.cost * g / s.x

    plain, box = box_qp(H, g, -1, 0.5), box_qp(*cost, -s.x, 0.5 * s.x)
    assert_allclose(box.u / s.x, plain.u, atol=1e-10)
    assert_allclose(box.at_upper * s.x / s.cost, plain.at_upper, atol=1e-9)

    rows = s.u[:, None] * C / s.x
    plain, general = solve_qp(H, g, C, low, high), solve_qp(*cost, rows, low * s.u, high * s.u)
    assert_allclose(general.z / s.x, plain.z, atol=1e-8)
    assert_allclose(general.multipliers * s.u / s.cost, plain.multipliers, atol=1e-8)
    with pytest.raises(InfeasibleError):
        solve_qp(*cost, rows[[0, 0]], s.u[0] * np.array([1, -2]), s.u[0] * np.array([2, 0.999]))


@each_seed
def test_weights_are_judged_alike(seed):
    s = Scales.drawn(seed, 2, 2)
    quadratic_cost([0, 0], *s.weights(np.ones((2, 2)), np.array([[1, 0.999], [0.999, 1]])))
    for bad in ([[-1, 0], [0, 1]], [[1, 1.001], [1.001, 1]], [[1, 0.5], [0.4, 1]], [[0, 1], [1, 1]]):
        with pytest.raises(IndefiniteError):
            quadratic_cost([0, 0], s.weights(np.array(bad), 1)[0])
    with pytest.raises(IndefiniteError, match="singular"):
        quadratic_cost([0, 0], 1, s.weights(1, np.ones((2, 2)))[1])
