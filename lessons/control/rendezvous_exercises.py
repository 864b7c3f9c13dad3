"""Exercises for "A rendezvous in orbit"."""

import numpy as np
from scipy.integrate import solve_ivp
from scipy.linalg import expm

from lib import Array
from lib.course import Data, Exercise, FunctionAnswer, Slip, ValueAnswer

EQUATIONS = r"""
        $$
        \begin{aligned}
        \ddot r_x&=3n^2r_x+2n\dot r_y,\\
        \ddot r_y&=-2n\dot r_x,
        \end{aligned}
        $$
"""


def coast(n: float, x0: Array, T: float, coriolis: float = 1.0) -> Array:
    def rate(t: float, x: Array) -> list[float]:
        return [x[2], x[3], 3 * n**2 * x[0] + 2 * coriolis * n * x[3], -2 * coriolis * n * x[2]]

    return solve_ivp(rate, (0, T), x0, method="DOP853", rtol=1e-11, atol=1e-13).y[:, -1]


def random_release(rng: np.random.Generator) -> Data:
    n, height, speed = rng.uniform([0.0008, 5, 0.02], [0.0012, 40, 0.2])
    return Data(n=round(n, 5), height=round(height, 1), speed=round(speed, 3))


def after_one_orbit(d: Data, height: float = 1.0) -> float:
    return float(coast(d.n, np.array([height * d.height, 0, 0, d.speed]), 2 * np.pi / d.n)[1])


toolbag = Exercise(
    id="drift-of-a-toolbag",
    title="The drift of a toolbag in orbit",
    kind="numeric",
    difficulty=2,
    minutes=20,
    statement=r"""
        Near a station with the orbital rate $n$, a free object obeys
    """
    + EQUATIONS
    + r"""
        with $r_x$ up and $r_y$ ahead. A bag is let go at $r_x=$ `height` (m) and $r_y=0$, with $\dot r_x=0$ and
        $\dot r_y=$ `speed` (m/s). Integrate the second equation once and put it into the first. What is $r_y$ after
        one orbit, in metres, to within 0.5 %? What speed would have brought the bag back?
    """,
    generate=random_release,
    starter="ahead = None",
    answer=ValueAnswer(
        "ahead",
        after_one_orbit,
        {
            "The height matters too: a higher orbit is slower.": lambda d: after_one_orbit(d, 0),
            "That is the drift in empty space.": lambda d: d.speed * 2 * np.pi / d.n,
        },
        rtol=0.005,
    ),
    solution=r"""
        1. The second equation integrates to $\dot r_y+2nr_x=c$. At the release, $c$ is `speed` plus $2n$ times
           `height`.
        2. Put $\dot r_y=c-2nr_x$ into the first: $\ddot r_x=-n^2r_x+2nc$. So $r_x$ oscillates once per orbit about
           its mean, $2c/n$.
        3. Over one orbit the mean of $\dot r_y$ is therefore $c-4c=-3c$.
        4. An orbit lasts $2\pi/n$, so the bag ends at $r_y=-6\pi c/n$.

        It returns if $c=0$, that is, if it is thrown backwards at $2n$ times its height.
    """,
    solution_code="ahead = -6 * np.pi * (data.speed + 2 * data.n * data.height) / data.n",
    discussion="""It ends {eval}`f"{-ahead:,.0f}"` m behind the station.""",
    slips=[Slip(" + 2 * data.n * data.height", "", "height matters")],
)

units = Exercise(
    id="weights-in-other-units",
    title="Cost weights in other units",
    kind="written",
    difficulty=1,
    minutes=15,
    statement=r"""
        A docking cost is $\tfrac12(10^4\|r_N\|^2+10^2\|\dot r_N\|^2)+\tfrac12\sum_k20\|u_k\|^2$, with $r$ in m,
        $\dot r$ in m/s, $u$ in N, and steps of 20 s. A colleague works in mm, mm/s and mN, with steps of 5 s. What
        three weights give her the same objective? She keeps your three numbers instead. Does her satellite arrive
        at a higher or a lower speed than yours?
    """,
    checklist=[
        "Divides every weight by $10^6$, the square of the change of units.",
        "Divides the thrust's weight by four as well, for the shorter step, to get $10^{-2}$, "
        r"$10^{-4}$ and $5\times10^{-6}$.",
        "Sees that the units alone would change nothing, since they scale all three terms alike.",
        "Concludes that she arrives faster because, with four times the weight on thrust, she brakes less.",
    ],
    solution=r"""
        Each of her numbers is 1,000 times ours, so each square is $10^6$ times ours, and each weight must be divided
        by $10^6$. The weight of a step is $hR$, so ours has $R=1$ and hers is $5\times10^{-6}$. She needs $10^{-2}$,
        $10^{-4}$ and $5\times10^{-6}$.

        With our numbers, the change of units multiplies all three terms by $10^6$, which moves no minimum. The
        change of step does: she weights each step by 20 where she should use 5, four times too much. She
        brakes less, and arrives at a higher speed.
    """,
)


def burns(n: float, x0: Array, T: float, coriolis: float = 1.0) -> Array:
    """By shooting: the final position is affine in the first burn."""
    free = coast(n, x0, T, coriolis)
    response = np.column_stack([coast(n, kick, T, coriolis) for kick in np.eye(4)[2:]])
    first = np.linalg.solve(response[:2], -free[:2])
    return np.array([first, -(free + response @ first)[2:]])


two_burns = Exercise(
    id="two-burn-rendezvous",
    title="A two-impulse rendezvous",
    kind="code",
    difficulty=2,
    minutes=20,
    statement=r"""
        Near a station with the orbital rate $n$, a coasting satellite obeys
    """
    + EQUATIONS
    + r"""
        with the state $x=(r_x,r_y,\dot r_x,\dot r_y)$. A burn changes its velocity at once. Write `two_burns`, which
        returns a $2\times2$ array: in its first row the change of velocity now that takes the satellite from `x0` to
        the origin at the time $T$, and in its second the change that stops it there. Why must $T$ not be a whole
        orbit?
    """,
    starter="""
        from scipy.linalg import expm


        def two_burns(n, x0, T):
            ...
    """,
    answer=FunctionAnswer(
        "two_burns",
        burns,
        [
            (0.001, np.array([100, 50, 0.01, 0.02]), 1000.0),
            (0.0011, np.array([0.0, -300, 0, 0]), 2500.0),
            (0.0009, np.array([-40, 200, 0.1, -0.05]), 600.0),
        ],
        {
            "The Coriolis terms have their signs exchanged.": lambda n, x0, T: burns(n, x0, T, -1),
            "The first row is the new velocity. Subtract the velocity that the satellite already has.": (
                lambda n, x0, T: burns(n, x0, T) + [x0[2:], [0, 0]]
            ),
        },
        rtol=0.01,
        atol=1e-3,
    ),
    solution=r"""
        1. Write the equations as $\dot x=Ax$. A coast of length $T$ multiplies the state by $\Phi=e^{AT}$. Split that
           into $2\times2$ blocks for position and velocity.
        2. Let $v$ be the velocity just after the first burn. Arrival requires $\Phi_{rr}r_0+\Phi_{rv}v=0$. Solve for
           $v$.
        3. The first burn is $v-v_0$, where $v_0$ is the velocity that the satellite had.
        4. It arrives with the velocity $\Phi_{vr}r_0+\Phi_{vv}v$. The second burn is minus that.
    """,
    solution_code="""
        from scipy.linalg import expm


        def two_burns(n, x0, T):
            A = [[0, 0, 1, 0], [0, 0, 0, 1], [3 * n**2, 0, 0, 2 * n], [0, 0, -2 * n, 0]]
            Phi = expm(T * np.array(A))
            # The velocity from which a coast ends at the origin
            v = np.linalg.solve(Phi[:2, 2:], -Phi[:2, :2] @ x0[:2])
            return np.array([v - x0[2:], -Phi[2:] @ np.append(x0[:2], v)])
    """,
    discussion=r"""
        After a whole orbit the height returns to its initial value whatever the burn, so $\Phi_{rv}$ is singular.
        Its determinant is $(8-8\cos nT-3nT\sin nT)/n^2$, which also vanishes at other times, first at 1.41 orbits.
    """,
    slips=[
        Slip("v - x0[2:]", "v", "already has"),
        Slip("2 * n], [0, 0, -2 * n", "-2 * n], [0, 0, 2 * n", "Coriolis"),
    ],
)


def crane_matrices(length: float, h: float) -> tuple[Array, Array]:
    generator = np.zeros((5, 5))
    generator[[0, 1, 2, 3, 3], [2, 3, 4, 1, 4]] = 1, 1, 1, -9.81 / length, -1 / length
    both = expm(h * generator)
    return both[:4, :4], both[:4, 4:]


def gentlest_move(Ad: Array, Bd: Array, x0: Array, N: int) -> Array:
    """From the multiplier of the end constraint, carried backwards as a costate."""
    gramian, end = np.zeros(Ad.shape), x0
    for _ in range(N):
        gramian, end = Ad @ gramian @ Ad.T + Bd @ Bd.T, Ad @ end
    costate, inputs = np.linalg.solve(gramian, end), []
    for _ in range(N):
        inputs.append(-Bd.T @ costate)
        costate = Ad.T @ costate
    return np.array(inputs[::-1])


crane = Exercise(
    id="dock-a-crane-load",
    title="Minimum-energy positioning of a crane",
    kind="code",
    difficulty=2,
    minutes=15,
    statement=r"""
        A crane's trolley must stop over its mark with the load hanging still. Its sampled model is
        $x_{k+1}=A^dx_k+B^du_k$, where $x$ holds the trolley's position, the cable's angle and their rates, and $u$
        is the trolley's acceleration. $B^d$ has shape $(4,1)$. Write `dock`, which returns the inputs
        $u_0,\dots,u_{N-1}$ that give $x_N=0$ with the least sum of squares. What is the least $N$ for which this
        can work from every start?
    """,
    starter="""
        def dock(Ad, Bd, x0, N):
            ...
    """,
    answer=FunctionAnswer(
        "dock",
        gentlest_move,
        [
            (*crane_matrices(8, 0.5), np.array([-10.0, 0, 0, 0]), 20),
            (*crane_matrices(3, 0.25), np.array([2, 0.1, 0.5, 0]), 16),
            (*crane_matrices(12, 1.0), np.array([0, 0.05, 0, -0.1]), 6),
        ],
        {
            "The inputs are in reverse order. The first one passes through the most steps.": (
                lambda *case: gentlest_move(*case)[::-1]
            )
        },
        atol=1e-6,
    ),
    solution=r"""
        1. Apply the step $N$ times. The input $u_k$ passes through $N-1-k$ later steps, so $x_N=d+\Gamma U$, with
           $d=(A^d)^Nx_0$ and with $(A^d)^{N-1-k}B^d$ as column $k$ of $\Gamma$.
        2. We want the shortest $U$ with $\Gamma U=-d$. It is $U=-\Gamma^\top(\Gamma\Gamma^\top)^{-1}d$, which is what
           `lstsq` returns for an underdetermined system.
    """,
    solution_code="""
        def dock(Ad, Bd, x0, N):
            power = np.linalg.matrix_power
            # Column k is the effect of input k on the final state.
            Gamma = np.hstack([power(Ad, N - 1 - k) @ Bd for k in range(N)])
            return np.linalg.lstsq(Gamma, -power(Ad, N) @ x0)[0]
    """,
    discussion=r"""
        Four equations need four inputs, so $N\ge4$, and $\Gamma$ must have rank four. It does not if the step is a
        multiple of half the load's period of swing.
    """,
    slips=[Slip("N - 1 - k", "k", "reverse order")],
)

EXERCISES = [units, toolbag, two_burns, crane]
