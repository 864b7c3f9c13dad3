import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.optimize import minimize

from lib.control import (
    ConstrainedSolver,
    DivergedError,
    InfeasibleError,
    NotConvergedWarning,
    Problem,
    quadratic_cost,
)
from lib.dynamics import Model, StaleModelError, Step, explicit_step, march
from lib.systems import pendulum

pytestmark = pytest.mark.filterwarnings("error")
each_solver = pytest.mark.parametrize("solver", ["ipopt", "fatrop"])
CART = explicit_step(Model(lambda x, u, t, top_speed=2.0: [x[1], u[0]], 2, 1), 0.1)
DASH = Problem(CART, 10, quadratic_cost([0, 0], 0, 0.01), quadratic_cost([3, 0], [10, 0]))
UP = [np.pi, 0]
RAISE = Problem(
    explicit_step(pendulum.model, 0.05), 40, quadratic_cost(UP, 0, 0.005), quadratic_cost(UP, [100, 10])
)


def test_state_constraints_against_a_closed_form():
    # Going as far as possible under a speed limit: accelerate to it at once, and stay there.
    step = Step(lambda x, u, t: [x[0] + x[1], x[1] + u[0]], 2, 1)
    problem = Problem(step, 5, lambda x, u, t: 1e-6 * u[0] ** 2, lambda x, u, t: -x[0], lower=-1, upper=1)
    solver = ConstrainedSolver(problem, path=lambda x, u, t: x[1] - 1.5, final=lambda x, u, t: x[1] - 1)
    result = solver([0, 0])
    assert result.converged and result.x[:, 1] == pytest.approx([0, 1, 1.5, 1.5, 1.5, 1], abs=2e-2)
    with pytest.raises(InfeasibleError, match="misses by"):
        solver([0, 4])


@each_solver
def test_a_limit_on_power_holds_throughout_each_step(solver):
    plan = ConstrainedSolver(DASH, path=lambda x, u, t: [u[0] * x[1] - 1, x[1] - 9], solver=solver)([0, 0])
    spare = {"type": "ineq", "fun": lambda u: 1 - u * 0.1 * np.cumsum(u)}
    peer = minimize(lambda u: DASH.cost([0, 0], u), np.full(10, 0.5), constraints=spare, tol=1e-10)
    assert plan.converged and plan.cost == pytest.approx(peer.fun, rel=1e-6)
    assert (plan.u[:, 0] * march(CART, [0, 0], plan.u)[1:, 1]).max() == pytest.approx(1, abs=1e-6)


@each_solver
def test_the_first_input_of_a_discrete_map_is_constrained_too(solver):
    problem = Problem(Step(lambda x, u, t: x + u, 1, 1), 3, lambda x, u, t: -u[0])
    plan = ConstrainedSolver(problem, path=lambda x, u, t: u[0] - x[0], solver=solver)([1])
    assert plan.converged and plan.u[:, 0] == pytest.approx([1, 2, 4], abs=1e-5)


def top_speed(plan):
    """Of the pendulum under the plan's held torques, by SciPy's integrator."""
    state, fastest = plan.x[0], -np.inf
    for u in plan.u:
        run = solve_ivp(
            lambda t, x, u=u: pendulum.model(x, u),
            (0, 0.05),
            state,
            t_eval=np.linspace(0, 0.05, 101),
            rtol=1e-10,
            atol=1e-12,
        )
        state, fastest = run.y[:, -1], max(fastest, run.y[1].max())
    return fastest


def test_a_constraint_broken_between_nodes_is_reported_truly():
    with pytest.warns(NotConvergedWarning, match="between_nodes='enforce'"):
        plan = ConstrainedSolver(RAISE, path=lambda x, u, t: x[1] - 2)([0, 0])
    assert not plan.converged and plan.x[:, 1].max() <= 2
    assert plan.violation == pytest.approx(top_speed(plan) - 2, rel=0.05) and plan.violation > 1e-3


@each_solver
def test_a_constraint_can_be_enforced_between_nodes(solver):
    plans = [
        ConstrainedSolver(RAISE, path=lambda x, u, t: x[1] - 2, between_nodes=between, solver=solver)([0, 0])
        for between in ("enforce", "ignore")
    ]
    assert all(plan.converged for plan in plans) and plans[1].cost < plans[0].cost < 1.005 * plans[1].cost
    assert top_speed(plans[0]) == pytest.approx(2, abs=2e-4)


def test_an_obstacle_dead_ahead_is_passed_and_not_jumped():
    plane = explicit_step(Model(lambda x, u, t: u, 2, 2), 0.1, "euler")
    problem = Problem(plane, 10, quadratic_cost([0, 0], 0, 0.1), quadratic_cost([2, 0], 100))
    plan = ConstrainedSolver(
        problem, lambda x, u, t: 0.25 - (x[0] - 1) ** 2 - x[1] ** 2, between_nodes="enforce"
    )([0, 0])
    track = np.linspace(plan.x[:-1], plan.x[1:], 500)
    assert plan.converged and 0.5 - 1e-5 < np.linalg.norm(track - [1, 0], axis=-1).min() < 0.52


def test_a_constraint_takes_the_models_parameter():
    def too_fast(x, u, t, top_speed=1.0):
        return x[1] - top_speed

    assert ConstrainedSolver(DASH, too_fast)([0, 0]).x[:, 1].max() == pytest.approx(2)
    assert ConstrainedSolver(DASH.with_params(top_speed=0.5), final=too_fast)([0, 0]).x[
        -1, 1
    ] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("error", "message", "options"),
    [
        (ValueError, "no input at the last node", {"final": lambda x, u, t: u[0] - 1}),
        (TypeError, "True or False", {"path": lambda x, u, t: x[1] <= 1}),
        (TypeError, "must be a function", {"path": 2.0}),
        (ValueError, "choose 'check'", {"between_nodes": True}),
        (ValueError, "tolerance", {"tolerance": 0}),
    ],
)
def test_constraints_that_would_mislead_are_refused(error, message, options):
    with pytest.raises(error, match=message):
        ConstrainedSolver(DASH, **options)


def test_a_built_solver_notices_that_a_variable_of_its_constraint_has_changed():
    limit = 1.0
    solver = ConstrainedSolver(DASH, lambda x, u, t: x[1] - limit)
    assert solver([0, 0]).x[:, 1].max() == pytest.approx(1)
    limit = 2.0
    with pytest.raises(StaleModelError, match="limit"):
        solver([0, 0])


def test_a_cost_with_no_minimum_is_not_blamed_on_the_constraints():
    with pytest.raises(DivergedError, match="no minimum"):
        ConstrainedSolver(Problem(CART, 10, lambda x, u, t: -x[0]))([0, 0])
