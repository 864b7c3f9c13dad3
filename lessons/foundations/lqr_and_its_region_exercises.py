"""Exercises for "LQR and its region"."""

import numpy as np
from scipy.linalg import solve_continuous_are

from lib import Array
from lib.course import Data, Exercise, FunctionAnswer, Slip, ValueAnswer


def scipy_gain(A: Array, B: Array, Q: Array, R: Array) -> Array:
    return np.linalg.solve(R, B.T @ solve_continuous_are(A, B, Q, R))


def random_reactor(rng: np.random.Generator) -> Data:
    a, b, Q, R = rng.uniform([0.4, 1.5, 1, 2], [2.0, 3.0, 9, 5]).round(2)
    return Data(a=a, b=b, Q=Q, R=R)


def scalar_gain(a: float, b: float, Q: float, R: float) -> float:
    return float(scipy_gain(*(np.array([[value]]) for value in (a, b, Q, R)))[0, 0])


reactor = Exercise(
    id="lqr-for-a-runaway-reactor",
    title="LQR for a runaway reactor",
    kind="numeric",
    difficulty=1,
    minutes=15,
    statement=r"""
        A reaction speeds up as it gets hotter. In scaled units, the excess temperature $z$ and the heat input $u$
        obey $\dot z=az+z^2+bu$. Design the feedback $u=-Kz$ that minimises $\int_0^\infty(Qz^2+Ru^2)\,dt$ for the
        linear model at $z=0$, by solving the scalar Riccati equation by hand. What is $K$? From which initial
        temperatures does the nonlinear closed loop recover?
    """,
    generate=random_reactor,
    starter="reactor_gain = None",
    answer=ValueAnswer(
        "reactor_gain",
        lambda d: scalar_gain(d.a, d.b, d.Q, d.R),
        {
            "That is the other root, which leaves a − bK positive.": lambda d: (
                -scalar_gain(-d.a, d.b, d.Q, d.R)
            ),
            "That is P. The gain is bP/R.": lambda d: scalar_gain(d.a, d.b, d.Q, d.R) * d.R / d.b,
            "The gain is bP/R, and the division by R is missing.": lambda d: (
                scalar_gain(d.a, d.b, d.Q, d.R) * d.R
            ),
            "The term 2aP has the wrong sign.": lambda d: scalar_gain(-d.a, d.b, d.Q, d.R),
        },
        rtol=0.005,
    ),
    solution=r"""
        The term $z^2$ has no slope at zero, so $A=a$ and $B=b$. The Riccati equation is the quadratic
        $2aP+Q-b^2P^2/R=0$, with the roots

        $$
        \begin{gathered}
        P=\frac R{b^2}\,(a\pm\sigma),\\
        \sigma=\sqrt{a^2+b^2Q/R}.
        \end{gathered}
        $$

        Since $\sigma>a$, only the plus sign gives a positive $P$. Then $K=bP/R=(a+\sigma)/b$.

        The closed loop is $\dot z=-\sigma z+z^2=z\,(z-\sigma)$. That rate points towards zero for every $z<\sigma$, and
        away for $z>\sigma$, so the region of attraction is exactly $z<\sigma$.
    """,
    solution_code="""
        decay_rate = np.sqrt(data.a**2 + data.b**2 * data.Q / data.R)  # σ
        reactor_gain = (data.a + decay_rate) / data.b
    """,
    discussion="""
        The gain is {eval}`f"{reactor_gain:.3f}"`, and the reactor recovers from any excess temperature below
        {eval}`f"{decay_rate:.2f}"`. A quadratic Lyapunov function certifies only an interval that is symmetric about
        zero. It finds the hot boundary exactly, and misses that every cold start is safe.
    """,
    slips=[
        Slip("data.a + decay_rate", "data.a - decay_rate", "other root"),
        Slip("(data.a + decay_rate)", "(decay_rate - data.a)", "wrong sign"),
    ],
)

hamiltonian = Exercise(
    id="riccati-from-eigenvectors",
    title="The Riccati equation from eigenvectors",
    kind="code",
    difficulty=2,
    minutes=30,
    statement=r"""
        For $\dot z=Az+Bu$ with $n$ states and the cost $\int_0^\infty(z^\top Qz+u^\top Ru)\,dt$, define

        $$
        H=\begin{pmatrix}A&-BR^{-1}B^\top\\-Q&-A^\top\end{pmatrix}.
        $$

        Show that if $P$ solves the Riccati equation and $K=R^{-1}B^\top P$, then

        $$
        H\begin{pmatrix}I\\P\end{pmatrix}=\begin{pmatrix}I\\P\end{pmatrix}(A-BK).
        $$

        So each eigenvector $w$ of the closed loop gives an eigenvector $(w,Pw)$ of $H$. Use this to write
        `regulator_gain`, which returns the real matrix $K$ of the optimal feedback $u=-Kz$, with `np.linalg.eig` and no
        Riccati solver. Assume that $H$ has $n$ distinct eigenvalues with negative real parts, and $n$ with positive.
    """,
    starter="""
        def regulator_gain(A, B, Q, R):
            ...
    """,
    answer=FunctionAnswer(
        "regulator_gain",
        scipy_gain,
        [
            (
                np.array([[0.0, 1.0], [0.0, 0.0]]),
                np.array([[0.0], [1.0]]),
                np.diag([4.0, 1.0]),
                np.array([[0.5]]),
            ),
            (np.array([[1.0, 2.0], [0.0, -3.0]]), np.array([[0.5], [1.0]]), np.eye(2), np.array([[3.0]])),
            (
                np.array([[0.0, 1.0, 0.0], [2.0, -0.5, 1.0], [0.0, -1.0, 0.3]]),
                np.array([[0.0, 0.0], [1.0, 0.2], [0.0, 2.0]]),
                np.diag([3.0, 1.0, 2.0]),
                np.array([[2.0, 0.5], [0.5, 1.0]]),
            ),
        ],
        {
            "This root makes the closed loop unstable. Keep the eigenvalues with negative real parts.": (
                lambda A, B, Q, R: -scipy_gain(-A, B, Q, R)
            ),
            "P is right, but K = R⁻¹BᵀP and the factor R⁻¹ is missing.": lambda A, B, Q, R: (
                R @ scipy_gain(A, B, Q, R)
            ),
            "That is P. Return the gain K.": solve_continuous_are,
        },
    ),
    solution=r"""
        The top block of the product is $A-BK$. The bottom block is $-Q-A^\top P$, which the Riccati equation turns
        into $PA-PBR^{-1}B^\top P=P(A-BK)$. The optimal closed loop is Hurwitz, so take the $n$ eigenvectors of $H$
        that decay. Their top halves form a matrix $X$, and their bottom halves form $PX$. Complex eigenvectors come
        in conjugate pairs, so $P=(PX)X^{-1}$ is real apart from rounding. $H$ is called the Hamiltonian matrix.
    """,
    solution_code="""
        def regulator_gain(A, B, Q, R):
            H = np.block([[A, -B @ np.linalg.solve(R, B.T)], [-Q, -A.T]])
            values, vectors = np.linalg.eig(H)
            top, bottom = np.split(vectors[:, values.real < 0], 2)  # X and PX
            P = (bottom @ np.linalg.inv(top)).real
            return np.linalg.solve(R, B.T @ P)
    """,
    discussion="""
        Other selections of eigenvectors give the other roots of the Riccati equation. This method loses accuracy
        when two eigenvalues nearly coincide, because their eigenvectors become nearly parallel. An orthonormal
        basis of the same subspace, from a Schur decomposition, avoids that.
    """,
    slips=[
        Slip("values.real < 0", "values.real > 0", "unstable"),
        Slip("return np.linalg.solve(R, B.T @ P)", "return B.T @ P", "R⁻¹ is missing"),
        Slip("return np.linalg.solve(R, B.T @ P)", "return P", "That is P"),
    ],
)


def random_cart(rng: np.random.Generator) -> Data:
    mass, length, force, rail = rng.uniform([0.2, 0.4, 6, 0.15], [0.6, 0.9, 15, 0.3]).round(2)
    return Data(mass=mass, length=length, force=force, rail=rail)


def cart_levels(d: Data) -> tuple[float, float, float]:
    """The levels for the force and the rail, as constrained minima of V; then P₁₁."""
    A = np.eye(4, k=2)
    A[2:, 1] = 9.81 * d.mass, 9.81 * (1 + d.mass) / d.length
    B = np.array([[0], [0], [1], [1 / d.length]])
    P = solve_continuous_are(A, B, np.diag([10.0, 10.0, 1.0, 1.0]), [[0.1]])

    def least_on(w: Array, bound: float) -> float:
        conditions = np.block([[2 * P, w[:, None]], [w, 0]])
        z = np.linalg.solve(conditions, [0, 0, 0, 0, bound])[:4]
        return float(z @ P @ z)

    return least_on((B.T @ P)[0] / 0.1, d.force), least_on(np.eye(4)[0], d.rail), float(P[0, 0])


cart = Exercise(
    id="cart-pole-certified-level",
    title="The certified level of a cart-pole",
    kind="code",
    difficulty=2,
    minutes=25,
    statement=r"""
        A cart of mass 1 kg, pushed by the force $u$, balances a point mass $m$ on a light pole of length $\ell$.
        With the cart's position $y$ and the pole's anticlockwise tilt $\theta$, the linear model in SI units is

        $$
        \begin{aligned}
        \ddot y&=mg\,\theta+u,\\
        \ell\ddot\theta&=(1+m)\,g\,\theta+u,
        \end{aligned}
        $$

        where $g=9.81$. Take $z=(y,\theta,\dot y,\dot\theta)$ and design an LQR with
        $Q=\operatorname{diag}(10,10,1,1)$ and $R=0.1$. The data give $m$ (`mass`), $\ell$ (`length`), the largest
        `force` and the half-length of the `rail`.

        Find the largest level $V_*$ such that every state with $z^\top Pz\le V_*$ respects both $|Kz|\le$ `force` and
        $|y|\le$ `rail`. Which limit binds, and at what half-length of rail would the other take over? What else
        would you need before promising this region for a real cart?
    """,
    generate=random_cart,
    starter="""
        from scipy.linalg import solve_continuous_are

        cart_level = None  # from data.mass, data.length, data.force and data.rail
    """,
    answer=ValueAnswer(
        "cart_level",
        lambda d: min(cart_levels(d)[:2]),
        {
            "That level respects only one limit. Take the smaller of the two.": lambda d: max(
                cart_levels(d)[:2]
            ),
            "P₁₁ measures the ellipsoid along the y axis only. Its full reach in y comes from P⁻¹.": lambda d: (
                min(cart_levels(d)[0], cart_levels(d)[2] * d.rail**2)
            ),
            "The level is quadratic in the state, so each limit must be squared.": lambda d: min(
                cart_levels(d)[0] / d.force, cart_levels(d)[1] / d.rail
            ),
        },
    ),
    solution=r"""
        1. Write the model as $\dot z=Az+Bu$. The first two rows of $A$ copy the rates. The last two have the entries
           $mg$ and $(1+m)g/\ell$ in the column of $\theta$, and $B=(0,0,1,1/\ell)$.
        2. Solve the Riccati equation for $P$, and set $K=B^\top P/R$.
        3. Each limit is a strip $|w^\top z|\le\beta$, and the ellipsoid touches it at the level
           $\beta^2/(w^\top P^{-1}w)$. For the force $w=K^\top$, and for the rail $w=(1,0,0,0)$. Take the smaller level.
        4. The rail's level grows as the square of its length, which gives the length at which the two are equal.
    """,
    solution_code="""
        from scipy.linalg import solve_continuous_are

        cart_A = np.eye(4, k=2)  # ones that copy ẏ and θ̇ into the first two rows
        cart_A[2, 1] = 9.81 * data.mass
        cart_A[3, 1] = 9.81 * (1 + data.mass) / data.length
        cart_B = np.array([[0], [0], [1], [1 / data.length]])
        # Q = diag(10, 10, 1, 1) and R = 0.1
        cart_P = solve_continuous_are(cart_A, cart_B, np.diag([10, 10, 1, 1]), [[0.1]])
        cart_K, cart_inverse = (cart_B.T @ cart_P)[0] / 0.1, np.linalg.inv(cart_P)

        force_level = data.force**2 / (cart_K @ cart_inverse @ cart_K)
        rail_level = data.rail**2 / cart_inverse[0, 0]
        cart_level = min(force_level, rail_level)
        equal_rail = data.rail * np.sqrt(force_level / rail_level)
    """,
    discussion="""
        The force allows {eval}`f"{force_level:.3f}"` and the rail {eval}`f"{rail_level:.3f}"`, so the
        {eval}`"rail" if rail_level < force_level else "force"` binds. They would be equal for a half-length of
        {eval}`f"{equal_rail:.2f}"` m. This certifies the *linear* model. For a real
        cart we would also have to bound the remainder, which contains the centrifugal term as well as the sines and
        cosines, and show that it leaves the Lyapunov function falling throughout the ellipsoid.
    """,
    slips=[
        Slip("min(force_level", "max(force_level", "only one limit"),
        Slip("**2 /", " /", "squared"),
    ],
)

margin = Exercise(
    id="lqr-half-gain-margin",
    title="A certificate that survives saturation",
    kind="written",
    difficulty=3,
    minutes=25,
    statement=r"""
        A linear system $\dot z=Az+Bu$ has one input and an LQR gain $K=R^{-1}B^\top P$, designed with a positive
        definite $Q$. The actuator delivers only $u=-\alpha Kz$, where $\alpha$ may vary with time and state.

        1. Find $\dot V$ for $V=z^\top Pz$, and show that it is negative for $z\ne0$ whenever $\alpha\ge\tfrac12$.
        2. An actuator clips at $\pm u_{\max}$. The ellipse in which it never saturates has the level
           $u_{\max}^2/(KP^{-1}K^\top)$. Certify a larger one.
        3. Test your answer on $\dot z=az+u$ with $a>0$, in the limit $Q\to0$. How does it compare with the true
           region of attraction?
    """,
    checklist=[
        r"Uses the Riccati equation to write $-\dot V$ as the sum of $z^\top Qz$ and $(2\alpha-1)R(Kz)^2$.",
        r"Relies on $Q$ being positive definite for $\dot V<0$, since the second term can vanish.",
        r"Treats clipping as a reduced gain, with $\alpha\ge\tfrac12$ while $|Kz|\le2u_{\max}$.",
        r"Certifies the level $4u_{\max}^2/(KP^{-1}K^\top)$: four times as high, not twice.",
        r"Finds $K\to2a$, so the certified interval approaches the true region of attraction, $|z|<u_{\max}/a$.",
    ],
    solution=r"""
        1. Since $B^\top P=RK$, the Riccati equation says $A^\top P+PA=-Q+RK^\top K$. Therefore

           $$
           \dot V=-z^\top Qz-(2\alpha-1)\,R\,(Kz)^2 .
           $$

           For $\alpha\ge\tfrac12$ the second term cannot be positive, and the first is negative for $z\ne0$.
           The gain may be halved, or raised by any factor, and $V$ still falls.
        2. Clipping is the same as $\alpha=\min(1,\,u_{\max}/|Kz|)$, which is at least a half while $|Kz|\le2u_{\max}$.
           The strip is twice as wide, so the level is four times as high: $4u_{\max}^2/(KP^{-1}K^\top)$. Since $V$
           falls throughout that ellipse, a motion that starts in it stays in it, and tends to the origin.
        3. The scalar Riccati equation gives $K=a+\sqrt{a^2+Q/R}$. As $Q\to0$ the gain tends to $2a$, and the
           certified interval to $|z|\le u_{\max}/a$. At its ends the full input just balances $az$, and beyond them
           no input can prevent escape. So the certificate approaches the whole region of attraction, and the
           factor of two cannot be improved in general. The freedom to halve the gain is LQR's **gain margin**.
    """,
)

two_sticks = Exercise(
    id="two-sticks-one-hand",
    title="Two sticks on one hand",
    kind="written",
    difficulty=2,
    minutes=15,
    statement=r"""
        Two sticks stand on one hand, whose horizontal acceleration is $u$. For small tilts they obey
        $\ell_i\ddot\theta_i=g\theta_i+u$, for $i=1,2$. Show that no controller can balance both if their lengths
        are equal. For unequal lengths the system is stabilisable. What do you expect of the gains, and of the region
        of attraction when $|u|\le u_{\max}$, as the lengths approach each other? Follow the quantities
        $\xi_i=\theta_i+\dot\theta_i/s_i$, where $s_i=\sqrt{g/\ell_i}$.
    """,
    checklist=[
        r"Derives $\dot\xi_i=s_i(\xi_i+u/g)$.",
        r"Shows that for equal lengths $u$ drops out of a difference, such as $\xi_1-\xi_2$, "
        "and that this difference grows.",
        "Sees that $u$ reaches the difference only through $s_1-s_2$, "
        "so the gains grow without bound as the lengths approach.",
        r"Concludes that with a limited input the region of attraction narrows to a sliver about $\xi_1=\xi_2$.",
    ],
    solution=r"""
        Dividing by $\ell_i$ gives $\ddot\theta_i=s_i^2(\theta_i+u/g)$. Hence
        $\dot\xi_i=\dot\theta_i+\ddot\theta_i/s_i=s_i(\xi_i+u/g)$, so $\xi_i$ is the part of each motion that runs away.
        With equal lengths, the difference obeys $\dot\xi_1-\dot\xi_2=s\,(\xi_1-\xi_2)$. It grows whatever the hand
        does. The system is not stabilisable, and no choice of weights will give the Riccati equation a stabilising
        root.

        With unequal lengths the input enters the difference as $(s_1-s_2)\,u/g$. To reverse a given difference it
        must be of the order of $1/|s_1-s_2|$, so the gains grow without bound as the lengths approach each other.
        With a limited input the region of attraction narrows to a sliver about $\xi_1=\xi_2$, although the closed-loop
        Jacobian is Hurwitz throughout.
    """,
)

EXERCISES = [reactor, two_sticks, hamiltonian, cart, margin]
