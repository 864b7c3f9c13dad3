"""Exercises for "The minimum principle"."""

from functools import cache

import numpy as np
from scipy.integrate import solve_bvp
from scipy.linalg import expm

from lib import Array
from lib.control import steer
from lib.course import Data, Exercise, FunctionAnswer, Slip, ValueAnswer


def random_oven(rng: np.random.Generator) -> Data:
    a, start, target, T = rng.uniform([0.3, 1, 4, 1.5], [0.7, 2, 9, 3]).round(2)
    return Data(a=a, start=start, target=target, T=T)


oven = Exercise(
    id="preheat-with-least-squared-input",
    title="Preheating an oven",
    kind="numeric",
    difficulty=1,
    minutes=15,
    statement=r"""
        An oven's temperature above the room obeys $\dot x=-ax+u$, in dimensionless form. It must go from `start` to
        `target` in the time $T$. Use the minimum principle to find the input that minimises
        $\frac12\int_0^Tu^2dt$, and give that cost to within 0.5 %. Does the heater work hardest early or late?
    """,
    generate=random_oven,
    starter="least_cost = None",
    answer=ValueAnswer(
        "least_cost",
        lambda d: steer([[-d.a]], [1], [d.start], [d.target], d.T).cost,
        {
            "The starting temperature decays, so the input must supply more than target − start.": (
                lambda d: steer([[-d.a]], [1], [0], [d.target - d.start], d.T).cost
            ),
            "Some of the starting temperature is still there at T.": (
                lambda d: steer([[-d.a]], [1], [0], [d.target], d.T).cost
            ),
        },
        rtol=0.005,
    ),
    solution=r"""
        With $H=\frac12u^2+\lambda(u-ax)$ we have $u=-\lambda$ and $\dot\lambda=a\lambda$. The input grows as
        $e^{at}$, because early heat leaks away. It must supply $d=x(T)-e^{-aT}x(0)$. The Gramian is
        $W=(1-e^{-2aT})/(2a)$, and the cost is $d^2/(2W)$.
    """,
    solution_code="""
        decay = np.exp(-data.a * data.T)
        shortfall = data.target - decay * data.start
        least_cost = shortfall**2 * data.a / (1 - decay**2)
    """,
    discussion="""The least cost is {eval}`f"{least_cost:.2f}"`.""",
    slips=[
        Slip("decay * data.start", "data.start", "decays"),
        Slip(" - decay * data.start", "", "still there"),
    ],
)

flying_finish = Exercise(
    id="flying-finish-multiplier",
    title="A flying finish",
    kind="written",
    difficulty=2,
    minutes=20,
    statement=r"""
        A trolley with $\dot q=v$, $\dot v=u$ starts at rest at $q=0$. It must pass $q=D$ at the time $T$, at any
        velocity. Find the input that minimises $\frac12\int_0^Tu^2dt$, its cost, and the multiplier $\nu$ of the
        constraint $q(T)-D=0$. Check that $-\nu$ is the derivative of the cost with respect to $D$. What changes if
        you maximise $p_qv+p_vu-\frac12u^2$ instead of minimising $\frac12u^2+\lambda_qv+\lambda_vu$?
    """,
    checklist=[
        r"Uses $\lambda_v(T)=0$, because the final velocity is free, and $\lambda_q=\nu$.",
        "Finds $u=3D(T-t)/T^3$, at the cost $3D^2/(2T^3)$.",
        r"Finds $\nu=-3D/T^3$, and checks that the cost's derivative is $3D/T^3=-\nu$.",
        r"Says that maximising only reverses the costate's sign, $p=-\lambda$, "
        "and leaves the input and the motion the same.",
    ],
    solution=r"""
        The end condition is $\lambda(T)=(\nu,0)$, since the velocity is free and carries no cost. From
        $\dot\lambda_q=0$ and $\dot\lambda_v=-\lambda_q$ we get $\lambda_v=\nu(T-t)$. The Hamiltonian is least at
        $u=-\lambda_v=-\nu(T-t)$.

        Then $q(T)=-\nu T^3/3$, which gives $\nu=-3D/T^3$ and $u=3D(T-t)/T^3$. The cost is $3D^2/(2T^3)$, a quarter
        of that for stopping at $D$, and its derivative is $3D/T^3=-\nu$.

        In the other convention $u=p_v$ and $p=-\lambda$. The input and the motion are the same.
    """,
)


def initial_costate(A: Array, B: Array, x0: Array, target: Array, T: float) -> Array:
    return np.asarray(expm(A.T * T) @ final_costate(A, B, x0, target, T))


def final_costate(A: Array, B: Array, x0: Array, target: Array, T: float) -> Array:
    return np.asarray(-np.linalg.solve(steer(A, B, x0, target, T).gramian, target - expm(A * T) @ x0))


one_shot = Exercise(
    id="aim-by-one-exponential",
    title="A hit at the first attempt",
    kind="code",
    difficulty=2,
    minutes=20,
    statement=r"""
        The controllable system $\dot x=Ax+Bu$ must go from `x0` to `target` in the time $T$, with the least
        $\frac12\int u^\top u\,dt$. With $H=\frac12u^\top u+\lambda^\top(Ax+Bu)$, the state and costate together obey
        one linear equation. Write `linear_aim`, which returns $\lambda(0)$ to within 0.1 % from one matrix
        exponential and one linear solve. `B` has shape (n, m).
    """,
    starter="""
        from scipy.linalg import expm


        def linear_aim(A, B, x0, target, T):
            ...
    """,
    answer=FunctionAnswer(
        "linear_aim",
        initial_costate,
        [
            (np.array([[0.0, 1], [0, 0]]), np.array([[0.0], [1]]), np.zeros(2), np.array([3.0, 0]), 2.0),
            (
                np.array([[0.0, 1], [-2, -0.3]]),
                np.array([[0.0], [1]]),
                np.array([1.0, 0]),
                np.array([0.5, 1]),
                1.5,
            ),
            (
                np.array([[-1.0, 2], [0, 0.5]]),
                np.array([[1.0, 0], [1, 2]]),
                np.ones(2),
                np.array([0.0, 2]),
                1.0,
            ),
        ],
        {
            "That is the costate at the end. We want it at the start.": final_costate,
            "The start drifts even without an input. Subtract that from the target.": (
                lambda A, B, x0, target, T: initial_costate(A, B, 0 * x0, target, T)
            ),
        },
        rtol=1e-3,
    ),
    solution=r"""
        Since $u=-B^\top\lambda$, we have $\dot x=Ax-BB^\top\lambda$ and $\dot\lambda=-A^\top\lambda$. Call the two
        upper blocks of this system's transition matrix $E_{11}$ and $E_{12}$. Then
        $x(T)=E_{11}x(0)+E_{12}\lambda(0)$.
    """,
    solution_code="""
        from scipy.linalg import expm


        def linear_aim(A, B, x0, target, T):
            n = len(A)
            E = expm(T * np.block([[A, -B @ B.T], [np.zeros((n, n)), -A.T]]))
            return np.linalg.solve(E[:n, n:], target - E[:n, :n] @ x0)
    """,
    discussion="The miss is affine in the aim, so this is one step of Newton's method, and it is exact.",
    slips=[Slip(" - E[:n, :n] @ x0", "", "drifts")],
)


@cache
def lift_cost(angle: float, T: float, frozen: bool = False) -> float:
    """By collocation. With `frozen`, the costate equation has 1 in place of cos q."""

    def rates(t: Array, y: Array) -> Array:
        slope = 1 if frozen else np.cos(y[0])
        return np.array([y[1], -y[3] - np.sin(y[0]), y[3] * slope, -y[2], y[3] ** 2 / 2])

    def ends(first: Array, last: Array) -> Array:
        return np.array([first[0], first[1], first[4], last[0] - angle, last[1]])

    return float(solve_bvp(rates, ends, np.linspace(0, T, 30), np.zeros((5, 30)), tol=1e-6).y[4, -1])


pendulum = Exercise(
    id="shoot-a-pendulum-lift",
    title="Lifting a pendulum",
    kind="code",
    difficulty=3,
    minutes=30,
    statement=r"""
        A dimensionless pendulum obeys $\dot q=v$, $\dot v=u-\sin q$. It hangs at rest, and must reach $q$ = `angle`
        with $v=0$ at the time $T$. Derive the costate equations for the cost $\frac12\int_0^Tu^2dt$. Write
        `lifting_cost`, which shoots from the first guess $\lambda(0)=0$ and returns the extremal's cost to within
        0.1 %.
    """,
    starter="""
        from scipy.integrate import solve_ivp
        from scipy.optimize import fsolve


        def lifting_cost(angle, T):
            ...
    """,
    answer=FunctionAnswer(
        "lifting_cost",
        lambda angle, T: lift_cost(angle, T),
        [(1.0, 2.0), (2.0, 2.5), (2.5, 3.0)],
        {
            "The costate equation needs the slope of sin q along the motion.": lambda angle, T: lift_cost(
                angle, T, True
            )
        },
        rtol=1e-3,
    ),
    solution=r"""
        Here $H=\frac12u^2+\lambda_qv+\lambda_v(u-\sin q)$. So $u=-\lambda_v$, $\dot\lambda_q=\lambda_v\cos q$ and
        $\dot\lambda_v=-\lambda_q$. Carry the cost as a fifth state.
    """,
    solution_code="""
        from scipy.integrate import solve_ivp
        from scipy.optimize import fsolve


        def lifting_cost(angle, T):
            def rates(t, y):
                q, v, lam_q, lam_v, _ = y
                u = -lam_v
                return [v, u - np.sin(q), lam_v * np.cos(q), -lam_q, u**2 / 2]

            def end(aim):
                run = solve_ivp(rates, (0, T), [0, 0, *aim, 0], rtol=1e-9, atol=1e-11)
                return run.y[:, -1]

            return end(fsolve(lambda aim: end(aim)[:2] - [angle, 0], [0, 0]))[4]
    """,
    discussion="""
        Lifting to 2 rad in the time 2.5 costs {eval}`f"{lifting_cost(2, 2.5):.3f}"`. A wrong costate equation can
        still hit the target, at a higher cost, so a hit does not test your derivation.
    """,
    slips=[Slip("lam_v * np.cos(q)", "lam_v", "slope of sin q")],
)

EXERCISES = [oven, flying_finish, one_shot, pendulum]
