import numpy as np
import pytest
from scipy.optimize import minimize

from lib.control import MPC, InfeasibleError, NotConvergedWarning, Problem, quadratic_cost, terminal_lqr
from lib.dynamics import Step, explicit_step, march
from lib.systems import pendulum

UP, Q, R = np.array([np.pi, 0]), np.diag([1.0, 0.1]), 0.1
STEP = explicit_step(pendulum.model, 0.05)
P, K = terminal_lqr(STEP, UP, Q, R)


def controller(steps, terminal_weight=1.5, **options):
    terminal = quadratic_cost(UP, terminal_weight * P)
    problem = Problem(STEP, steps, quadratic_cost(UP, Q, R), terminal, lower=-6, upper=6)
    return MPC(
        problem,
        terminal_control=lambda x: -K @ (x - UP),
        terminal_set=lambda x, u, t: (x - UP) @ P @ (x - UP) - 3,
        **options,
    )


@pytest.mark.parametrize("budget", [{"iterations": 5}, {"iterations": 1}, {"iterations": 0}, {"seconds": 0}])
def test_the_value_falls_by_the_stage_cost_whatever_the_budget(budget):
    mpc, x = controller(20, **budget), UP + [0.55, 0]
    mpc.start(x)
    bound = np.inf
    for _ in range(80):
        decision = mpc(x)
        assert decision.in_terminal_set and abs(decision.u[0]) <= 6
        assert decision.cost <= bound + 1e-9
        bound = decision.cost - ((x - UP) @ Q @ (x - UP) + R * decision.u[0] ** 2) / 2
        x = STEP(x, decision.u)
    assert x == pytest.approx(UP, abs=1e-3)


def test_without_limits_the_first_input_is_the_regulators():
    mpc, e = controller(3, terminal_weight=1), np.array([1e-3, -2e-3])
    mpc.start(UP + e)
    assert mpc(UP + e).u == pytest.approx(-K @ e, rel=1e-4)


def test_the_first_plan_is_forced_into_the_set_or_refused():
    first = controller(12, terminal_weight=0).start(UP + [0.4, 0])
    assert (first.states[-1] - UP) @ P @ (first.states[-1] - UP) == pytest.approx(3, abs=1e-3)
    with pytest.raises(InfeasibleError):
        controller(3).start([0, 0])


def test_with_no_time_the_last_plan_is_followed():
    mpc, x = controller(20, warn=False), UP + [0.3, 0]
    plan = mpc.start(x).inputs
    decisions = [mpc(x + [0.05, 0], iterations=0) for _ in range(3)]
    assert [d.status for d in decisions] == ["fallback"] * 3
    assert np.array([d.u for d in decisions]) == pytest.approx(plan[:3])


def test_a_push_out_of_reach_is_reported_and_the_input_stays_admissible():
    mpc = controller(10)
    mpc.start(UP)
    with pytest.warns(NotConvergedWarning, match="ends in the terminal set") as caught:
        decisions = [mpc(UP + [1.5, 3], iterations=50) for _ in range(2)]
    assert len(caught) == 1
    for decision in decisions:
        assert not decision.in_terminal_set and not decision.converged and abs(decision.u[0]) <= 6
        assert decision.plan.violation == pytest.approx(excess(decision.x[-1]))


def excess(x):
    return (x - UP) @ P @ (x - UP) - 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("start", [0.0, 0.4], ids=["after a push", "while the set binds"])
def test_the_plan_is_the_best_that_ends_in_the_set(start):
    mpc, x = controller(12, terminal_weight=0, iterations=20), UP + [0.4, 0]
    mpc.start(UP + [start, 0])
    if start:
        x = STEP(x, mpc(x).u)
    decision = mpc(x)
    inside = {"type": "ineq", "fun": lambda u: -excess(march(STEP, x, u)[-1])}
    peer = minimize(
        lambda u: mpc.problem.cost(x, u),
        np.full(12, -4.0),
        bounds=[(-6, 6)] * 12,
        constraints=inside,
        tol=1e-10,
    )
    assert decision.converged and decision.in_terminal_set and -1e-3 < excess(decision.x[-1]) <= 0
    assert decision.cost == pytest.approx(peer.fun, rel=1e-5)
    assert decision.plan.u is decision.inputs and decision.states is decision.plan.x


def test_the_set_takes_the_steps_parameters_even_when_the_problem_is_replaced():
    step = Step(lambda x, u, t, reach=2.0: x + u, 1, 1)
    problem = Problem(step, 2, quadratic_cost([0], 0, 1))
    mpc = MPC(problem, terminal_control=lambda x: 0, terminal_set=lambda x, u, t, reach=1.0: reach - x[0])
    assert mpc.start([0]).x[-1] == pytest.approx([2], abs=1e-5)
    mpc.problem = problem.with_params(reach=3)
    assert mpc([0]).x[-1] == pytest.approx([3], abs=1e-5)


def test_a_diverging_plan_falls_back():
    mpc = MPC(Problem(Step(lambda x, u, t: x**2 + u, 1, 1), 30, quadratic_cost([0], 1, 1), lower=-1, upper=1))
    with pytest.raises(RuntimeError, match="start"):
        mpc([0])
    mpc.start([0.1])
    with pytest.warns(NotConvergedWarning, match="diverges"):
        decision = mpc([50])
    assert decision.status == "fallback" and decision.states is None and abs(decision.u[0]) <= 1


def test_terminal_lqr_needs_an_equilibrium():
    with pytest.raises(ValueError, match="not an equilibrium"):
        terminal_lqr(STEP, [1, 0], Q, R)


def test_a_terminal_set_that_would_mislead_is_refused():
    problem = controller(5).problem
    with pytest.raises(TypeError, match="at most zero inside"):
        MPC(problem, terminal_control=lambda x: 0, terminal_set=lambda x, u, t: x[0] ** 2 <= 1)
    with pytest.raises(ValueError, match="needs a terminal_control"):
        MPC(problem, terminal_set=lambda x, u, t: x[0] ** 2 - 1)
    assert problem.with_limits(upper=2).lower == [-6]
