"""Exercises for "Stiffness and step size"."""

import numpy as np
from scipy.optimize import brentq

from lib.course import Data, Exercise, FunctionAnswer, Slip, ValueAnswer
from lib.dynamics import Array, Model, implicit_step


def random_foot(rng: np.random.Generator) -> Data:
    m, k, b = rng.uniform([0.5, 2e4, 20], [2, 9e4, 90])
    return Data(m=round(m, 2), k=round(k, -3), b=round(b))


def longest_step(d: Data) -> float:
    """In milliseconds, from the eigenvalues of the step's matrix."""
    A = np.array([[0, 1], [-d.k / d.m, -d.b / d.m]])
    return 1000 * float(brentq(lambda h: np.abs(np.linalg.eigvals(np.eye(2) + h * A)).max() - 1, 1e-6, 1))


foot = Exercise(
    id="euler-limit-of-a-foot",
    title="A foot on hard ground",
    kind="numeric",
    difficulty=2,
    minutes=15,
    statement=r"""
        A foot in contact with the ground obeys $m\ddot q+b\dot q+kq=0$ in SI units, and is underdamped. Euler's
        method is applied to the state $(q,\dot q)$. Below what step do the computed oscillations decay? Answer in
        milliseconds, to within 1 %.
    """,
    generate=random_foot,
    starter="limit = None",
    answer=ValueAnswer(
        "limit",
        longest_step,
        {
            "The rule h < 2/|s| holds for real eigenvalues. These are complex.": lambda d: (
                2000 * np.sqrt(d.m / d.k)
            ),
            "The imaginary part counts too: require |1 + hs| < 1.": lambda d: 4000 * d.m / d.b,
            "That is in seconds. Give milliseconds.": lambda d: d.b / d.k,
        },
        rtol=0.01,
    ),
    solution=r"""
        The eigenvalues $s$ have the real part $-b/2m$, and $|s|^2=k/m$. So

        $$
        |1+hs|^2=1-\frac{hb}m+\frac{h^2k}m,
        $$

        which is below one when $h<b/k$.
    """,
    solution_code="limit = 1000 * data.b / data.k",
    discussion="""
        The mass cancels. Harder ground or less damping shortens the step, and with no damping none will do.
    """,
    slips=[
        Slip("1000 * ", "", "in seconds"),
        Slip("1000 * data.b / data.k", "4000 * data.m / data.b", "imaginary part"),
    ],
)

false_calm = Exercise(
    id="backward-euler-balances-a-stick",
    title="A stick that will not fall",
    kind="written",
    difficulty=2,
    minutes=15,
    statement=r"""
        Near upright, a stick obeys $\ddot\theta=25\,\theta$, with time in seconds. A colleague simulates it with no
        controller and a step of $h=0.5$ s, and finds that it returns to upright. They used backward Euler, which
        multiplies a mode $\dot x=sx$ by $1/(1-hs)$ at each step. Explain the result. For which steps does it
        happen, and what happens at $h=0.2$ s? Could the trapezoidal method, whose factor is $(2+hs)/(2-hs)$, make
        the same mistake?
    """,
    checklist=[
        r"Finds the eigenvalues $\pm5$, and the factors $-2/3$ and $2/7$: even the unstable mode decays.",
        "Solves $|1-5h|>1$ to get $h>0.4$ s.",
        "Says that at $h=0.2$ s the implicit equation is singular, since $1-5h=0$.",
        "Answers no for the trapezoidal method: its factor exceeds one in size whenever $s$ has a positive real part.",
    ],
    solution=r"""
        The eigenvalues are $\pm5$ per second. With $h=0.5$ the factors are $-2/3$ and $2/7$, so both modes decay,
        although the first should grow by $e^{2.5}\approx12$. This happens whenever $|1-5h|>1$, that is for
        $h>0.4$ s. At $h=0.2$ s the implicit equation is singular, and in general has no solution.

        For the trapezoidal method, $|2+hs|>|2-hs|$ exactly when $s$ has a positive real part. A growing mode always
        grows, though at the wrong rate if the step is long.
    """,
)


def proposed(h: float, error: Array, x: Array, rtol: float, atol: Array, power: float = 0.2) -> float:
    with np.errstate(divide="ignore"):
        room = np.min((atol + rtol * np.abs(x)) / np.abs(error))
    return float(np.median([0.2 * h, 0.9 * h * room**power, 5 * h]))


controller = Exercise(
    id="scaled-step-controller",
    title="The next step",
    kind="code",
    difficulty=1,
    minutes=15,
    statement=r"""
        A step of length `h` has produced the state `x` and an estimate `error` of each entry's error, proportional
        to $h^5$. Entry $i$ is allowed an error of size `atol[i] + rtol * abs(x[i])`. Write `next_step`, which
        returns 0.9 times the step that would just meet every allowance, but no less than $0.2h$ and no more than
        $5h$. It must cope with an estimate of zero, and is checked to a relative accuracy of $10^{-5}$.
    """,
    starter="""
        def next_step(h, error, x, rtol, atol):
            ...
    """,
    answer=FunctionAnswer(
        "next_step",
        proposed,
        [
            (0.1, np.array(error), np.array([0.01, -30.0]), 1e-5, np.array([1e-6, 1e-4]))
            for error in ([-2e-5, 1e-4], [1e-9, -1e-4], [0.0, 0.0], [1.0, 0.0])
        ],
        {"The estimate goes as h⁵, so take a fifth root.": lambda *case: proposed(*case, power=0.25)},  # type: ignore[misc]
    ),
    solution="""
        Divide each error by its allowance, and let $e$ be the largest size among the results. The factor is
        $0.9\\,e^{-1/5}$, kept between the limits.
    """,
    solution_code="""
        def next_step(h, error, x, rtol, atol):
            e = np.max(abs(error) / (atol + rtol * abs(x)))
            return h * np.clip(0.9 * max(e, 1e-10) ** (-1 / 5), 0.2, 5)
    """,
    discussion="The entry with the largest error need not be the one that sets the step.",
    slips=[Slip("-1 / 5", "-1 / 4", "fifth root")],
)

REACTOR = Model(lambda x, u, t: np.array([-x[0], x[0] - 500 * x[1] ** 2]), nx=2)


def reactor_jacobian(x: Array, h: float) -> Array:
    return implicit_step(REACTOR, h).jacobians(x)[0]


reactor = Exercise(
    id="implicit-step-of-a-reactor",
    title="A fast reaction",
    kind="code",
    difficulty=3,
    minutes=25,
    statement=r"""
        In a reactor, one substance turns slowly into another, which is quickly consumed. In scaled units their
        concentrations obey $\dot x_1=-x_1$ and $\dot x_2=x_1-500x_2^2$. Call this $\dot x=f(x)$. A backward Euler
        step solves $y=x+hf(y)$ for the next state $y$, with positive concentrations. Write `implicit_jacobian`,
        which returns the 2 × 2 matrix $\partial y/\partial x$ to a relative accuracy of $10^{-5}$.
    """,
    starter="""
        def implicit_jacobian(x, h):
            ...
    """,
    answer=FunctionAnswer(
        "implicit_jacobian",
        reactor_jacobian,
        [(np.array([1.0, 0.2]), 0.1), (np.array([0.5, 0.01]), 0.5), (np.array([2.0, 0.1]), 0.02)],
        {
            "Evaluate the Jacobian of f at the converged next state, not at x.": (
                lambda x, h: np.linalg.inv(np.eye(2) - h * REACTOR.jacobians(x)[0])
            ),
            "That is the derivative of the equation in y. You need its inverse.": (
                lambda x, h: np.linalg.inv(reactor_jacobian(x, h))
            ),
        },
    ),
    solution=r"""
        Differentiating $y=x+hf(y)$ gives $(I-hA^+)\,\partial y/\partial x=I$, where $A^+$ is the Jacobian of $f$ at
        $y$. Newton's method would find $y$. Here we can also solve the first equation for $y_1$, and then take the
        positive root of a quadratic for $y_2$.
    """,
    solution_code="""
        def implicit_jacobian(x, h):
            y1 = x[0] / (1 + h)
            y2 = (np.sqrt(1 + 2000 * h * (x[1] + h * y1)) - 1) / (1000 * h)
            A = np.array([[-1, 0], [1, -1000 * y2]])
            return np.linalg.inv(np.eye(2) - h * A)
    """,
    discussion="""
        With a long step the last entry is small: the fast concentration forgets where it started. The quadratic's
        other root is negative, and a poor first guess can lead Newton's method to it.
    """,
    slips=[
        Slip("-1000 * y2", "-1000 * x[1]", "converged next state"),
        Slip("np.linalg.inv", "", "its inverse"),
    ],
)

EXERCISES = [controller, foot, false_calm, reactor]
