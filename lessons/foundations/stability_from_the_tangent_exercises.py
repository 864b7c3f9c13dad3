"""Exercises for "Stability from the tangent"."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np
from scipy.integrate import solve_ivp
from scipy.linalg import expm, solve_continuous_lyapunov

from lib import Array
from lib.course import Data, Exercise, FunctionAnswer, Slip, ValueAnswer

verdicts = Exercise(
    id="four-stability-verdicts",
    title="Four equilibria",
    kind="written",
    difficulty=1,
    minutes=15,
    statement=r"""
        Each system has an equilibrium at the origin. Say what the eigenvalues of its Jacobian establish. Where they
        establish nothing, decide the stability by another argument.

        1. $\dot x=-0.01\,x+100\,x^2$
        2. $\dot x=\sin x-x$
        3. $\dot x_1=-x_1$ and $\dot x_2=x_2^2$
        4. $\dot x_1=x_2$ and $\dot x_2=-x_1^3$, a mass on a spring with no linear stiffness
    """,
    checklist=[
        "System 1 is asymptotically stable by its eigenvalue $-0.01$, however large the quadratic term.",
        "Says that the eigenvalues decide nothing for 2, 3 and 4: the largest real part is zero.",
        r"System 2 is asymptotically stable, by the sign of $\sin x-x$ or a Lyapunov function.",
        "System 3 is unstable, since any $x_2(0)>0$ runs away.",
        "System 4 is stable but not asymptotically, since it conserves $x_2^2/2+x_1^4/4$.",
    ],
    solution=r"""
        1. The eigenvalue is $-0.01$, so the origin is asymptotically stable. The neighbourhood is tiny: from any
           $x>10^{-4}$ the quadratic term wins and the motion escapes.
        2. The eigenvalue is zero, which decides nothing. But $\sin x-x$ has the opposite sign to $x$, so $V=x^2$
           falls wherever $x\ne0$. The origin is asymptotically stable, with $\dot x\approx-x^3/6$ near it.
        3. The eigenvalues are $-1$ and $0$, which decides nothing. From any $x_2(0)>0$, however small, $x_2$ grows
           without bound. The origin is unstable, although the motions with $x_2(0)\le0$ all tend to it.
        4. Both eigenvalues are zero. The energy $V=x_2^2/2+x_1^4/4$ has a strict minimum at the origin and
           $\dot V=0$, so the origin is stable, and not asymptotically. The *linear* system is unstable, since
           $\eta_1=\eta_1(0)+t\,\eta_2(0)$. On the imaginary axis, even linear instability does not carry over.
    """,
)


def random_hoop(rng: np.random.Generator) -> Data:
    radius, spin, friction = rng.uniform([0.2, 8, 2], [0.5, 14, 5]).round(2)
    return Data(radius=radius, spin=spin, friction=friction)


def hoop_roots(d: Data, friction_sign: float = 1.0) -> Array:
    jacobian = [[0, 1], [d.spin**2 - 9.81 / d.radius, -friction_sign * d.friction]]
    return np.sort(np.linalg.eigvals(jacobian).real)


hoop = Exercise(
    id="bead-on-a-spinning-hoop",
    title="A bead on a spinning hoop",
    kind="numeric",
    difficulty=1,
    minutes=15,
    statement=r"""
        A hoop of radius $\ell$ spins about its vertical diameter at the rate $\Omega$. A bead on it, at the angle
        $\theta$ from the bottom, obeys

        $$
        \ddot\theta=\Bigl(\Omega^2\cos\theta-\frac g\ell\Bigr)\sin\theta-\beta\dot\theta ,
        $$

        with $g=9.81$ m/s². The data give $\ell$ (`radius`, m), $\Omega$ (`spin`, rad/s) and $\beta$ (`friction`, 1/s).
        Find the largest real part, in 1/s, among the eigenvalues of the Jacobian at the bottom. Could more friction
        change the verdict? Where does the bead end up?
    """,
    generate=random_hoop,
    starter="largest_real_part = None  # 1/s",
    answer=ValueAnswer(
        "largest_real_part",
        lambda d: hoop_roots(d)[1],
        {
            "That is the other eigenvalue. The one further right decides.": lambda d: hoop_roots(d)[0],
            "Friction is missing. It slows the growth.": lambda d: hoop_roots(d, friction_sign=0)[1],
            "Friction has the wrong sign: s² + βs, with a plus.": lambda d: hoop_roots(d, friction_sign=-1)[
                1
            ],
            "The real part is −β/2 only when the roots are complex. Are they?": lambda d: -d.friction / 2,
        },
        rtol=0.01,
    ),
    solution=r"""
        Near $\theta=0$ we have $\cos\theta\approx1$ and $\sin\theta\approx\theta$, so the slope of the first term is
        $\Omega^2-g/\ell$. The Jacobian has the rows $(0,1)$ and $(\Omega^2-g/\ell,\,-\beta)$. Its eigenvalues solve
        $s^2+\beta s-(\Omega^2-g/\ell)=0$, and the larger is

        $$
        s=-\frac\beta2+\sqrt{\frac{\beta^2}4+\Omega^2-\frac g\ell}.
        $$
    """,
    solution_code="""
        outward = data.spin**2 - 9.81 / data.radius  # Ω² − g/ℓ
        half = data.friction / 2
        largest_real_part = -half + np.sqrt(half**2 + outward)
    """,
    discussion=r"""
        It is {eval}`f"{largest_real_part:.2f}"` per second, so the bottom is unstable. Whenever $\Omega^2>g/\ell$ the
        product of the two eigenvalues is negative, and no friction can alter that. The bead settles on one side, where
        $\cos\theta_e=g/(\ell\Omega^2)$. There the slope is $-\Omega^2\sin^2\theta_e$ and the Jacobian is Hurwitz.
    """,
    slips=[
        Slip("-half + np.sqrt", "-half - np.sqrt", "other eigenvalue"),
        Slip("data.friction / 2", "0", "Friction is missing"),
    ],
)

lyapunov_solver = Exercise(
    id="lyapunov-equation-solver",
    title="A Lyapunov solver for any size",
    kind="code",
    difficulty=2,
    minutes=20,
    statement=r"""
        The equation $A^\top P+PA=-Q$ is a set of $n^2$ linear equations for the entries of the $n\times n$ matrix $P$.
        Write `lyapunov_matrix`, which returns $P$, using `np.linalg.solve` and no ready-made Lyapunov solver. It helps
        to know that `(X @ P @ Y).ravel()` equals `np.kron(X, Y.T) @ P.ravel()`.

        Try it with $Q=I$ on $A=\operatorname{diag}(1,-2)$, which has a positive eigenvalue. What must you check about
        $P$ before you offer $z^\top Pz$ as a proof that $\dot z=Az$ is stable?
    """,
    starter="""
        def lyapunov_matrix(A, Q):
            ...
    """,
    answer=FunctionAnswer(
        "lyapunov_matrix",
        lambda A, Q: solve_continuous_lyapunov(A.T, -Q),
        [
            (np.array([[-1.0, 5.0], [0.0, -2.0]]), np.eye(2)),
            (np.array([[0.0, 1.0], [-3.0, -0.7]]), np.array([[2.0, 0.5], [0.5, 1.0]])),
            (np.array([[0.0, 1.0, 0.0], [-2.0, -1.0, 3.0], [-1.0, 0.0, -4.0]]), np.diag([1.0, 2.0, 3.0])),
        ],
        {
            "This solves AP + PAᵀ = −Q. The transpose belongs on the left of P.": lambda A, Q: (
                solve_continuous_lyapunov(A, -Q)
            ),
            "This solves the equation with the identity in place of Q.": lambda A, Q: (
                solve_continuous_lyapunov(A.T, -np.eye(len(A)))
            ),
            "AᵀP and PA are different matrices, so their sum is not 2AᵀP.": lambda A, Q: np.linalg.solve(
                2 * A.T, -Q
            ),
        },
    ),
    solution=r"""
        Write $p$ for `P.ravel()` and $\otimes$ for `np.kron`, the Kronecker product.

        1. The first term is $A^\top PI$, which flattens to $(A^\top\otimes I)\,p$.
        2. The second is $IPA$, which flattens to $(I\otimes A^\top)\,p$.
        3. So the sum of those two matrices, times $p$, equals $-Q$ flattened. Solve for $p$, and fold it back into a
           square.
    """,
    solution_code="""
        def lyapunov_matrix(A, Q):
            identity = np.eye(len(A))
            operator = np.kron(A.T, identity) + np.kron(identity, A.T)  # n² by n²
            return np.linalg.solve(operator, -Q.ravel()).reshape(A.shape)
    """,
    discussion=r"""
        For $A=\operatorname{diag}(1,-2)$ the solver succeeds, and the smallest eigenvalue of $P$ is
        {eval}`f"{np.linalg.eigvalsh(lyapunov_matrix(np.diag([1.0, -2.0]), np.eye(2)))[0]:.1f}"`. The function
        $z^\top Pz$ still falls along every motion, but it has no minimum and can fall for ever. A proof of stability
        needs $P$ to be positive definite. If two eigenvalues of $A$ add up to zero, as for an upright pendulum in a
        vacuum, the equations are singular and the solver fails.
    """,
    slips=[
        Slip("A.T", "A", "transpose belongs"),
        Slip("-Q.ravel()", "-identity.ravel()", "identity in place"),
        Slip("-Q.ravel()", "Q.ravel()", "sign"),
    ],
)


def spectral_radius(matrix: Array) -> float:
    return float(np.abs(np.linalg.eigvals(matrix)).max())


def integrated_cycle(matrices: Sequence[Array], durations: Sequence[float]) -> Array:
    """The transition matrix over one cycle, by integration rather than by matrix exponentials."""

    def rate(t: float, flat: Array, A: Array) -> Array:
        return (A @ flat.reshape(A.shape)).ravel()

    flat = np.eye(len(matrices[0])).ravel()
    for A, duration in zip(matrices, durations, strict=True):
        flat = solve_ivp(rate, (0, duration), flat, args=(A,), rtol=1e-10, atol=1e-12).y[:, -1]
    return flat.reshape(matrices[0].shape)


def from_pieces(combine: Callable[[list[Array]], float]) -> Callable[..., float]:
    """The answer of someone who applies `combine` to the list of products A × duration."""
    return lambda matrices, durations: combine([A * h for A, h in zip(matrices, durations, strict=True)])


def sprung(*stiffnesses: float) -> list[Array]:
    return [np.array([[0, 1], [-k, -0.2]]) for k in stiffnesses]


switching = Exercise(
    id="switched-suspension-growth",
    title="Switching between stable settings",
    kind="code",
    difficulty=2,
    minutes=20,
    statement=r"""
        An adjustable suspension cycles through a list of settings. In setting $i$ it obeys $\dot z=A_iz$, and it stays
        there for the time $h_i$; after the last setting it returns to the first. Write `cycle_growth`, which returns
        the factor by which a typical motion grows per cycle in the long run: the largest absolute eigenvalue of the
        transition matrix over one cycle.

        Try a unit mass with damping 0.2 N·s/m, on a spring of 1 N/m for $\pi/2$ s and then 4 N/m for $\pi/4$ s.
        Explain the result by thinking about the undamped motion.
    """,
    starter="""
        from scipy.linalg import expm


        def cycle_growth(matrices, durations):
            ...
    """,
    answer=FunctionAnswer(
        "cycle_growth",
        lambda matrices, durations: spectral_radius(integrated_cycle(matrices, durations)),
        [
            (sprung(1, 9), [1.5, 0.5]),
            (sprung(2, 5), [0.3, 0.4]),
            (
                [*sprung(1, 6), np.array([[-1.0, 4.0], [0.0, -0.5]]), np.diag([-0.1, -2.0])],
                [1.0, 0.6, 0.8, 0.5],
            ),
        ],
        {
            "The order is reversed. A later setting multiplies on the left.": from_pieces(
                lambda pieces: spectral_radius(reduce(np.matmul, map(expm, pieces)))
            ),
            "Matrix exponentials do not combine by adding exponents unless the matrices commute.": from_pieces(
                lambda pieces: spectral_radius(expm(np.sum(pieces, axis=0)))
            ),
            "You have multiplied the frozen growth factors. Multiply the matrices first.": from_pieces(
                lambda pieces: float(np.prod([spectral_radius(expm(piece)) for piece in pieces]))
            ),
            "np.exp works entry by entry. Use scipy.linalg.expm.": from_pieces(
                lambda pieces: spectral_radius(reduce(np.matmul, [np.exp(piece) for piece in pieces[::-1]]))
            ),
            "The norm is the worst growth in one cycle. The long run is set by the eigenvalues.": (
                lambda matrices, durations: np.linalg.norm(integrated_cycle(matrices, durations), 2)
            ),
        },
        rtol=2e-3,
    ),
    solution="""
        1. Within setting $i$ the matrix is constant, so the setting multiplies the state by $e^{A_ih_i}$.
        2. The first setting acts first, so it stands on the right: for two, the cycle gives $e^{A_2h_2}e^{A_1h_1}$.
           This is the monodromy matrix.
        3. Many cycles apply a high power of it, which is dominated by the eigenvalue of largest size.
    """,
    solution_code="""
        from scipy.linalg import expm


        def cycle_growth(matrices, durations):
            Phi = np.eye(len(matrices[0]))
            for A, h in zip(matrices, durations):
                Phi = expm(A * h) @ Phi  # later settings go on the left
            return np.abs(np.linalg.eigvals(Phi)).max()


        # The suspension of the statement: springs of 1 and 4 N/m, damping 0.2 N·s/m
        settings = [np.array([[0, 1], [-k, -0.2]]) for k in (1, 4)]
        suspension_growth = cycle_growth(settings, [np.pi / 2, np.pi / 4])
    """,
    discussion="""
        The motion grows by a factor of {eval}`f"{suspension_growth:.2f}"` per cycle. Each setting lasts a quarter
        of its own period. Without damping, a mass that leaves the centre at 1 m/s travels 1 m against the soft
        spring, and the stiff one returns it at 2 m/s. This damping is too weak to undo the doubling.
    """,
    slips=[
        Slip("expm(A * h) @ Phi", "Phi @ expm(A * h)", "order is reversed"),
        Slip("expm(A * h)", "np.exp(A * h)", "entry by entry"),
        Slip("np.abs(np.linalg.eigvals(Phi)).max()", "np.linalg.norm(Phi, 2)", "norm"),
    ],
)

rotating = Exercise(
    id="rotating-frozen-matrix",
    title="A schedule that can be solved exactly",
    kind="written",
    difficulty=3,
    minutes=30,
    statement=r"""
        Let $\dot z=A(t)z$, where $A(t)=e^{\alpha S}A_0e^{-\alpha S}$ is a fixed matrix turned through the angle
        $\alpha(t)$:

        $$
        A_0=\begin{pmatrix}-1&0\\k&-1\end{pmatrix},\quad S=\begin{pmatrix}0&-1\\1&0\end{pmatrix}.
        $$

        1. Find the eigenvalues of $A(t)$ at a frozen time.
        2. For $\alpha=\Omega t$, find the equation of $y=e^{-\alpha S}z$. With $k=4$, which $\Omega$ make it diverge?
        3. Show that for $|k|<2$ the motion decays whatever $\alpha(t)$ does.
    """,
    checklist=[
        "Finds both frozen eigenvalues to be $-1$, at every angle.",
        r"Differentiates the rotation too, and gets $\dot y=(A_0-\Omega S)\,y$.",
        r"Finds divergence for $2-\sqrt3<\Omega<2+\sqrt3$, and carries it over to $z$ because $\|z\|=\|y\|$.",
        r"For $|k|<2$, uses one Lyapunov function for all angles, such as $\|z\|^2$, "
        r"without assuming that $\dot\alpha$ is constant or small.",
    ],
    solution=r"""
        1. $A(t)$ is similar to $A_0$, so both eigenvalues are $-1$ at every instant.
        2. The product rule gives $\dot y=(A_0-\Omega S)\,y$, whose matrix is constant, with the rows $(-1,\Omega)$ and
           $(k-\Omega,-1)$. Its eigenvalues are $-1\pm\sqrt{\Omega(k-\Omega)}$. For $k=4$ one is positive when
           $2-\sqrt3<\Omega<2+\sqrt3$. A rotation preserves length, so $z$ diverges with $y$. At $\Omega=2$ it grows as
           $e^t$, although every frozen eigenvalue is $-1$.
        3. Take $V=\|z\|^2$, the same function for every angle. Then $\dot V=y^\top(A_0+A_0^\top)\,y$, and that
           symmetric matrix has the eigenvalues $-2\pm k$. Hence $\dot V\le-(2-|k|)V$. The rate $\dot\alpha$ never
           appears, because this Lyapunov function is common to all the frozen systems.
    """,
)

EXERCISES = [verdicts, hoop, lyapunov_solver, switching, rotating]
