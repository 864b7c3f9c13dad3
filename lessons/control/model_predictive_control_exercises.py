"""Exercises for "Model predictive control"."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import solve_discrete_lyapunov
from scipy.optimize import brentq, minimize_scalar

from lib import Array
from lib.course import Data, Exercise, FunctionAnswer, Slip, ValueAnswer


def random_reactor(rng: np.random.Generator) -> Data:
    a, b, R = rng.uniform([1.15, 0.2, 0.5], [1.7, 0.7, 3]).round(2)
    return Data(a=a, b=b, R=R)


def least_weight(d: Data, next_state: float = 1.0) -> float:
    def closed(P: float) -> float:
        return float(
            d.a + d.b * minimize_scalar(lambda u: d.R * u**2 + P * (d.a + d.b * u) ** 2, tol=1e-12).x
        )

    return float(brentq(lambda P: closed(P) - next_state, 0, 1e5))


reactor = Exercise(
    id="least-terminal-weight",
    title="The least terminal weight that stabilises",
    kind="numeric",
    difficulty=1,
    minutes=15,
    statement=r"""
        A reactor's excess temperature obeys $x^+=ax+bu$, with $a>1$ and no limits. MPC with a horizon of one step
        minimises $\tfrac12(x^2+Ru^2)+\tfrac12P\,(x^+)^2$. Find the closed loop. Above what terminal weight $P$ is
        it stable? Give it to within 1 %.
    """,
    generate=random_reactor,
    starter="least_P = None",
    answer=ValueAnswer(
        "least_P",
        least_weight,
        {
            "The weight reaches the input through b twice.": lambda d: least_weight(d) * d.b,
            "The closed loop must be below 1, and need not be below 1/a.": lambda d: least_weight(d, 1 / d.a),
        },
        rtol=0.01,
    ),
    solution=r"""
        Put $x^+=ax+bu$ into the cost, and set its derivative with respect to $u$ to zero: $Ru+bP\,(ax+bu)=0$. So

        $$
        u=-\frac{abP}{R+b^2P}\,x,\qquad x^+=\frac{aR}{R+b^2P}\,x .
        $$

        The factor that multiplies $x$ is positive, so the loop is stable when it is below 1. That means $aR<R+b^2P$, or
        $P>(a-1)R/b^2$.
    """,
    solution_code="least_P = (data.a - 1) * data.R / data.b**2",
    discussion="""
        The threshold is {eval}`f"{least_P:.2f}"`. A terminal cost that is merely positive proves nothing.
    """,
    slips=[Slip("data.b**2", "data.b", "twice")],
)


def shortest_horizon(A: Array, B: Array, R: float) -> int:
    """By least squares over each whole horizon."""
    n = len(A)
    for N in range(1, 200):
        rows, H = np.hstack([np.eye(n), np.zeros((n, N))]), np.diag([0.0] * n + [R] * N)
        for k in range(N):
            H = H + rows.T @ rows
            rows = A @ rows + B @ np.eye(n + N)[n + k : n + k + 1]
        if np.abs(np.linalg.eigvals(A - B @ np.linalg.solve(H[n:, n:], H[n:, :n])[:1])).max() < 1:
            return N
    raise ValueError("No horizon below 200 is stable.")


HOVER = np.array([[1.02, 0.1], [0.4, 1.02]]), np.array([[0.005], [0.1]])

levitation = Exercise(
    id="shortest-stable-horizon",
    title="The shortest stabilising horizon, for a levitator",
    kind="code",
    difficulty=2,
    minutes=25,
    statement=r"""
        A magnetically levitated ball has the sampled model $x^+=Ax+Bu$, with one input and no limits. MPC minimises
        $\tfrac12\sum_{k=0}^{N-1}(\|x_k\|^2+Ru_k^2)$, with no terminal cost, so its first input is $-K_0x$ for some
        gain. Write `shortest`, which returns the least $N$ for which every eigenvalue of $A-BK_0$ is less than one
        in size.
    """,
    starter="""
        def shortest(A, B, R):
            ...
    """,
    answer=FunctionAnswer(
        "shortest",
        shortest_horizon,
        [(*HOVER, 1.0), (*HOVER, 30.0), (np.array([[1.3]]), np.array([[0.2]]), 2.0)],
        {
            "That is one step short. The last input of a plan affects no state in the cost.": lambda A, B, R: (
                shortest_horizon(A, B, R) - 1
            )
        },
    ),
    solution=r"""
        With no limits, each plan is a finite-horizon LQR problem with $Q=I$. Let $\tfrac12x^\top Px$ be the least
        cost over $N-1$ steps. For no steps at all, $P=0$. Then the first gain of a plan of $N$ steps, and its own
        matrix, are

        $$
        \begin{aligned}
        K_0&=(R+B^\top PB)^{-1}B^\top PA,\\
        P_{\text{new}}&=I+A^\top P\,(A-BK_0).
        \end{aligned}
        $$

        MPC applies that same $K_0$ at every step. So run this Riccati recursion for $N=1,2,\dots$, and stop at the
        first $N$ for which $A-BK_0$ is stable. For $N=1$ the gain is zero.
    """,
    solution_code="""
        def shortest(A, B, R):
            P = np.zeros(A.shape)  # no terminal cost
            for N in range(1, 200):
                K = B.T @ P @ A / (R + B.T @ P @ B)  # the first gain of N steps
                if np.abs(np.linalg.eigvals(A - B @ K)).max() < 1:
                    return N
                P = np.eye(len(A)) + A.T @ P @ (A - B @ K)
    """,
    discussion="""
        The larger the weight on the input, the longer the horizon must be before preventing the fall is the cheaper
        plan.
    """,
    slips=[Slip("np.zeros(A.shape)", "np.eye(len(A))", "one step short")],
)


def future_cost(A: Array, B: Array, K: Array, Q: Array, R: Array) -> Array:
    """By adding up the future."""
    total, reached = np.zeros(A.shape), np.eye(len(A))
    for _ in range(3000):
        total, reached = total + reached.T @ (Q + K.T @ R @ K) @ reached, (A - B @ K) @ reached
    return total


def with_lyapunov(change: Callable[[Array], Array], effort: float) -> Callable[..., Array]:
    return lambda A, B, K, Q, R: solve_discrete_lyapunov(change(A - B @ K), Q + effort * K.T @ R @ K)


any_controller = Exercise(
    id="terminal-cost-of-any-gain",
    title="A terminal cost for any stabilising controller",
    kind="code",
    difficulty=2,
    minutes=15,
    statement=r"""
        A plant $x^+=Ax+Bu$ already has a stabilising controller $u=-Kx$, which is not optimal, and you want it as
        the terminal controller of an MPC with the stage cost $L=\tfrac12(x^\top Qx+u^\top Ru)$. Write
        `terminal_weight`, which returns the symmetric $P$ for which $\phi=\tfrac12x^\top Px$ satisfies
        $\phi(x^+)+L=\phi(x)$ under that controller, to within 0.1 %.
    """,
    starter="""
        from scipy.linalg import solve_discrete_lyapunov


        def terminal_weight(A, B, K, Q, R):
            ...
    """,
    answer=FunctionAnswer(
        "terminal_weight",
        future_cost,
        [
            (*HOVER, np.array([[9.0, 4.0]]), np.eye(2), np.array([[0.5]])),
            (
                np.array([[1, 0.5], [0, 1]]),
                np.array([[0.125], [0.5]]),
                np.array([[0.4, 1.0]]),
                np.diag([2.0, 1.0]),
                np.eye(1),
            ),
            (np.array([[1.3]]), np.array([[0.2]]), np.array([[3.0]]), np.eye(1), np.array([[2.0]])),
        ],
        {
            "SciPy's convention needs the transpose of the closed-loop matrix.": with_lyapunov(
                lambda F: F, 1
            ),
            "The controller's own effort, KᵀRK, is missing.": with_lyapunov(np.transpose, 0),
        },
        rtol=1e-3,
    ),
    solution=r"""
        Under the controller, $x^+=Fx$ with $F=A-BK$. So $\phi(x^+)=\tfrac12x^\top F^\top PFx$, and
        $L=\tfrac12x^\top(Q+K^\top RK)\,x$. Their sum equals $\phi(x)$ for every $x$ when

        $$
        P=F^\top PF+Q+K^\top RK .
        $$

        This is a discrete Lyapunov equation, which has one solution because $F$ is stable. SciPy's
        `solve_discrete_lyapunov(M, C)` solves $P=MPM^\top+C$, so give it $M=F^\top$.
    """,
    solution_code="""
        from scipy.linalg import solve_discrete_lyapunov


        def terminal_weight(A, B, K, Q, R):
            return solve_discrete_lyapunov((A - B @ K).T, Q + K.T @ R @ K)
    """,
    discussion="""
        No controller has a smaller terminal cost than LQR. A gentler one may still be the better choice, if it stays
        within the limits over a larger set.
    """,
    slips=[
        Slip("(A - B @ K).T", "A - B @ K", "transpose of the closed"),
        Slip(" + K.T @ R @ K", "", "effort"),
    ],
)

trapped = Exercise(
    id="a-plan-with-no-sequel",
    title="Losing recursive feasibility, on a train",
    kind="written",
    difficulty=2,
    minutes=15,
    statement=r"""
        A train's position $q$ and speed $w$ obey $q^+=q+w$ and $w^+=w+u$, with $|u|\le1$. The buffers are at $q=0$,
        so it must keep $q\le0$. It starts at $q=-12$ with $w=4$. An MPC with a horizon of two steps imposes $q\le0$
        on the two predicted states, and otherwise prefers not to brake. Show that it can stop from this start, that
        the MPC's first problem is feasible, and that a later one is not. Give a terminal set that prevents this,
        and the horizon that it then needs.
    """,
    checklist=[
        "Shows that braking at once covers $4+3+2+1=10$, and stops at $q=-2$.",
        "Shows that the first two problems are feasible without braking, so the train coasts to $q=-4$.",
        "Shows that the third is infeasible: even full braking gives $q=0$ and then $q=3$.",
        r"Gives a terminal set in which the train can be kept for ever, such as $w=0$ with $q\le0$.",
        "Gives the horizon: four steps to end at rest, or any if the set holds every state that can stop in time.",
    ],
    solution=r"""
        Braking at once covers $4+3+2+1=10$, so the train can stop at $q=-2$.

        Without braking, the first plan predicts $q=-8$ and $-4$, and the second predicts $-4$ and $0$. Both are
        feasible, so it coasts twice. At $q=-4$ with $w=4$, full braking gives $q=0$ and then $3$, and no plan
        exists.

        Require each plan to end at rest, $w=0$ with $q\le0$. The controller $u=0$ keeps the train there, so the
        shifted plan is always feasible. From this start that takes a horizon of four steps. The larger set of all
        states from which full braking stops in time works with any horizon.
    """,
)

EXERCISES = [reactor, trapped, any_controller, levitation]
