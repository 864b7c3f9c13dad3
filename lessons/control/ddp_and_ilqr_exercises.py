"""Exercises for "DDP and iLQR"."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from lib import Array
from lib.course import Data, Exercise, FunctionAnswer, Slip, ValueAnswer


def random_fan(rng: np.random.Generator) -> Data:
    u, v, P, R = rng.uniform([0.6, 0.5, 0.5, 0.3], [1.4, 2, 2, 1]).round(2)
    return Data(u=u, v=v, P=P, R=R)


def fan_step(d: Data, extra: float = 0.0) -> float:
    """Newton's step on the action value itself, by differences."""
    u = d.u + np.array([-1e-4, 0, 1e-4])
    moved = u**2 - d.u**2
    value = d.R * u**2 / 2 + d.v * moved + d.P * moved**2 / 2
    return float(-(value[2] - value[0]) / 2e-4 / (np.diff(value, 2)[0] / 1e-8 + extra))


fan = Exercise(
    id="one-ddp-step-by-hand",
    title="One DDP step by hand",
    kind="numeric",
    difficulty=1,
    minutes=10,
    statement=r"""
        A fan adds the square of its command to a speed: $F=x+u^2$. The step costs $L=\tfrac12Ru^2$, and at the next
        state the value has the gradient $v$ and the second derivative $P$. About the command `u` in the data, find
        $q_u$ and the full $Q_{uu}$, and enter DDP's step $d=-q_u/Q_{uu}$ to within 1 %. Is iLQR's longer or
        shorter?
    """,
    generate=random_fan,
    starter="d = None",
    answer=ValueAnswer(
        "d",
        fan_step,
        {
            "That is iLQR's step. DDP adds v times the second derivative of F.": lambda d: fan_step(
                d, -2 * d.v
            ),
            "The second derivative of u² is 2.": lambda d: fan_step(d, -d.v),
        },
        rtol=0.01,
    ),
    solution="""
        1. The derivatives in the input are $L_u=Ru$, $L_{uu}=R$, $B=F_u=2u$ and $F_{uu}=2$.
        2. The gradient of the action value is $q_u=L_u+Bv=Ru+2uv$.
        3. Its curvature is $Q_{uu}=L_{uu}+B^2P+vF_{uu}=R+4u^2P+2v$, and the step is $d=-q_u/Q_{uu}$.
        4. iLQR leaves out $vF_{uu}=2v$. With $v>0$ its curvature is smaller, so its step is longer.
    """,
    solution_code="""
        q_u = data.R * data.u + 2 * data.u * data.v
        d = -q_u / (data.R + 4 * data.u**2 * data.P + 2 * data.v)
    """,
    discussion="""
        The step is {eval}`f"{d:.3f}".replace("-", "−")`. A sufficiently negative $v$ would make DDP's curvature
        negative, and call for regularisation.
    """,
    slips=[Slip(" + 2 * data.v)", ")", "iLQR's step")],
)

Transition = Callable[[Array, Array], Array]


def tried(
    F: Transition, x_bar: Array, u_bar: Array, d: Array, K: Array, alpha: float, k: int | None = None
) -> Array:
    """The state at step k, by recursion."""
    k = len(u_bar) if k is None else k
    if k == 0:
        return x_bar[0]
    x = tried(F, x_bar, u_bar, d, K, alpha, k - 1)
    return F(x, u_bar[k - 1] + alpha * d[k - 1] + K[k - 1] @ (x_bar[k - 1] - x))


def car(x: Array, u: Array) -> Array:
    return x + 0.3 * np.array([u[0] * np.cos(x[2]), u[0] * np.sin(x[2]), u[0] * np.tan(u[1])])


def car_case(seed: int, alpha: float) -> tuple[object, ...]:
    rng = np.random.default_rng(seed)
    u, x = rng.uniform([1, -0.4], [2, 0.4], (5, 2)), [rng.uniform(-1, 1, 3)]
    for row in u:
        x.append(car(x[-1], row))
    return car, np.array(x), u, rng.uniform(-0.3, 0.3, (5, 2)), rng.uniform(-0.5, 0.5, (5, 2, 3)), alpha


forward = Exercise(
    id="forward-pass-of-a-car",
    title="The forward pass, on a car",
    kind="code",
    difficulty=1,
    minutes=15,
    statement=r"""
        A backward pass about the states `x_bar` and inputs `u_bar` of the transition `F(x, u)` has produced the
        policy $\delta u=d-K\,\delta x$, with a vector `d[k]` and a matrix `K[k]` for each row `u_bar[k]`. Write
        `final_state`, which makes the forward pass with the step length `alpha`, from `x_bar[0]`, and returns the
        last state. What must it return for `alpha = 0`?
    """,
    starter="""
        def final_state(F, x_bar, u_bar, d, K, alpha):
            ...
    """,
    answer=FunctionAnswer(
        "final_state",
        tried,
        [car_case(0, 0.5), car_case(1, 1.0), car_case(2, 0.25)],
        {
            "The feedback is missing.": lambda F, x, u, d, K, alpha: tried(F, x, u, d, 0 * K, alpha),
            "Only d is scaled by α. The feedback stays at full strength.": lambda F, x, u, d, K, alpha: tried(
                F, x, u, d, alpha * K, alpha
            ),
            "The feedback has the wrong sign.": lambda F, x, u, d, K, alpha: tried(F, x, u, d, -K, alpha),
        },
    ),
    solution=r"""
        Start from $x_0=\bar x_0$. At step $k$ the new motion has departed from the old by $\delta x=x_k-\bar x_k$. The
        policy changes the old input by $\alpha d_k-K_k\,\delta x$, in which only $d_k$ is scaled. Apply that input to
        the nonlinear $F$ to get $x_{k+1}$, and repeat.

        For $\alpha=0$, the first input is $\bar u_0$, so $x_1=\bar x_1$, and so on. The result must be the last row of
        `x_bar`.
    """,
    solution_code="""
        def final_state(F, x_bar, u_bar, d, K, alpha):
            x = x_bar[0]
            for k in range(len(u_bar)):
                # The old input, the scaled step, and feedback on the departure
                x = F(x, u_bar[k] + alpha * d[k] - K[k] @ (x - x_bar[k]))
            return x
    """,
    discussion="""
        With no step the state never leaves the old motion, so the feedback never acts. That makes a good first test
        of any implementation.
    """,
    slips=[Slip("- K[k]", "- alpha * K[k]", "full strength"), Slip("- K[k]", "+ K[k]", "wrong sign")],
)


def best_harvest(x0: float, N: int, profit: float) -> float:
    def cost(u: Array) -> float:
        x = x0
        for catch in u:
            x = x + 0.5 * x * (1 - x) - catch
        return float(10 * (x - 0.5) ** 2 + np.sum(u**2 / 2 - profit * u))

    # The bounds only keep the search from wiping out the stock; the minimum is well inside them.
    return float(minimize(cost, np.full(N, 0.1), method="SLSQP", bounds=[(-0.3, 0.35)] * N, tol=1e-14).fun)


harvest = Exercise(
    id="scalar-ilqr-for-a-fishery",
    title="iLQR from scratch, for a fishery",
    kind="code",
    difficulty=3,
    minutes=35,
    statement=r"""
        A fish stock obeys $x_{k+1}=x_k+\tfrac12x_k(1-x_k)-u_k$, where $u_k$ is the catch. Each of $N$ seasons costs
        $\tfrac12u_k^2-pu_k$, and the end costs $10\,(x_N-\tfrac12)^2$. Write `least_cost`, which runs iLQR from a
        guess of zero and returns the final cost, to within 0.01 %. Everything is a scalar. For these data, a
        hundred iterations with $\alpha=\tfrac12$ need no line search.
    """,
    starter="""
        def least_cost(x0, N, p):
            ...
    """,
    answer=FunctionAnswer(
        "least_cost", best_harvest, [(0.8, 5, 0.3), (0.2, 8, 0.4), (0.5, 6, 0.2)], rtol=1e-4
    ),
    solution=r"""
        1. The step has the Jacobians $A=\tfrac32-x$ and $B=-1$. The running cost has $L_u=u-p$ and $L_{uu}=1$, and does
           not depend on $x$.
        2. The backward pass starts from the derivatives of the terminal cost, $v=20\,(x_N-\tfrac12)$ and $P=20$.
        3. At each step the action value has $q_x=Av$ and $q_u=u-p-v$. Leaving out the curvature of the dynamics,
           $Q_{xx}=A^2P$, $Q_{ux}=-PA$ and $Q_{uu}=1+P$.
        4. The policy is $d=-q_u/Q_{uu}$ and $K=Q_{ux}/Q_{uu}$. One step earlier, $v=q_x+Q_{ux}d$ and
           $P=Q_{xx}-Q_{ux}K$.
        5. The forward pass adds $\tfrac12d-K\,\delta x$ to each catch, and simulates. With $d$ and $K$ at zero to begin
           with, the first one just simulates the guess.
    """,
    solution_code="""
        def least_cost(x0, N, p):
            x, u, d, K = np.zeros(N + 1), np.zeros(N), np.zeros(N), np.zeros(N)
            for _ in range(100):
                # The forward pass, with α = ½
                old, x[0] = x.copy(), x0
                for k in range(N):
                    u[k] += d[k] / 2 - K[k] * (x[k] - old[k])
                    x[k + 1] = x[k] + x[k] * (1 - x[k]) / 2 - u[k]
                # The backward pass, from the terminal cost's slope and curvature
                v, P = 20 * (x[N] - 0.5), 20
                for k in reversed(range(N)):
                    A = 1.5 - x[k]
                    q_u, Q_ux, Q_uu = u[k] - p - v, -P * A, 1 + P
                    d[k], K[k] = -q_u / Q_uu, Q_ux / Q_uu
                    v, P = A * v + Q_ux * d[k], A * P * A - Q_ux * K[k]
            return 10 * (x[N] - 0.5) ** 2 + np.sum(u**2 / 2 - p * u)
    """,
    slips=[Slip("A = 1.5 - x[k]", "A = 1.0", "should give")],
)

rate = Exercise(
    id="the-rate-of-ilqr",
    title="The rate of convergence of iLQR",
    kind="written",
    difficulty=2,
    minutes=20,
    statement=r"""
        A problem has one step and one input, with the cost $\mathcal J(u)=\tfrac12Ru^2+\tfrac12(F(u)-y)^2$. At its
        minimum $u_*$, write $v=F(u_*)-y$ for the remaining miss. iLQR takes full steps $-\mathcal J'/(R+F'^2)$. By
        what factor does each step multiply a small error in $u$? When is that factor zero, and when does the plain
        iteration fail to converge even from nearby?
    """,
    checklist=[
        r"Finds the true curvature $\mathcal J''=R+F'^2+vF''$, whose last term iLQR leaves out.",
        "Finds the factor $-vF''/(R+F'^2)$, at $u_*$.",
        "Gives both ways for it to be zero: no remaining miss, or $F''=0$, as for linear dynamics.",
        "Finds failure when $vF''>R+F'^2$: the factor is below $-1$, "
        "and each step overshoots by more than it corrects.",
    ],
    solution=r"""
        The slope is $\mathcal J'=Ru+(F-y)F'$, so at the minimum $\mathcal J''=R+F'^2+vF''$. Near it
        $\mathcal J'\approx\mathcal J''\,(u-u_*)$, and a step multiplies the error $u-u_*$ by

        $$
        1-\frac{R+F'^2+vF''}{R+F'^2}=-\frac{vF''}{R+F'^2}.
        $$

        It is zero if the dynamics are linear or the miss $v$ is zero, and iLQR then converges as fast as Newton's
        method. If $vF''$ exceeds $R+F'^2$, full steps overshoot by more than they correct, and only the line search
        brings convergence. A factor above $+1$ cannot occur at a minimum, where $\mathcal J''\ge0$. The excess
        *cost* falls by the square of the factor.
    """,
)

EXERCISES = [fan, forward, rate, harvest]
