"""Exercises for "From a log file to a model"."""

import numpy as np
from scipy.integrate import quad
from scipy.optimize import brentq

from lib import Array
from lib.course import Data, Exercise, FunctionAnswer, Slip, ValueAnswer


def a_flywheel(rng: np.random.Generator) -> Data:
    return Data(
        counts=int(rng.choice([512, 1024, 2048, 4096, 8192, 16384])),
        h=float(rng.choice([0.0005, 0.001, 0.002, 0.004])),
        a_rms=round(float(np.exp(rng.uniform(np.log(0.3), np.log(12)))), 2),
    )


def highest_cutoff(d: Data, rounding: float = 12, turn: float = 2 * np.pi) -> float:
    """Integrates the noise's spectrum, and searches for the cutoff at which the inertia is 10 % low."""

    def shrinking(cutoff: float) -> float:
        variance = (2 * np.pi / d.counts) ** 2 / rounding
        noise = quad(lambda f: 2 * d.h * variance * (turn * f) ** 4, 0, cutoff)[0]
        return d.a_rms**2 / (d.a_rms**2 + noise)

    return brentq(lambda cutoff: shrinking(cutoff) - 0.9, 0.01, 1e4)


cutoff = Exercise(
    id="the-highest-safe-cutoff",
    title="The highest safe cutoff",
    kind="numeric",
    difficulty=1,
    minutes=10,
    statement=r"""
        A flywheel obeys $\tau=J\ddot q$, and moves slowly with the RMS acceleration `a_rms`, in rad/s². Its encoder
        has `counts` steps to a turn and is read every `h` seconds. Treat the rounding as white noise. The angle is
        differentiated twice, both sides pass through a sharp low-pass filter, and $J$ is fitted by least squares. At
        what cutoff, in Hz, does the inertia come out 10 % too small? How much higher could you go with twice the
        counts?
    """,
    generate=a_flywheel,
    starter="f_cut = None  # Hz",
    answer=ValueAnswer(
        "f_cut",
        highest_cutoff,
        {
            "The variance of rounding is a twelfth of the square of one count.": lambda d: highest_cutoff(
                d, 1
            ),
            "Each derivative multiplies by 2πf, when f is in hertz.": lambda d: highest_cutoff(d, turn=1),
        },
        rtol=0.01,
    ),
    solution=r"""
        Least squares multiplies $J$ by $\langle a^2\rangle/(\langle a^2\rangle+\langle w^2\rangle)$, which is 0.9
        when the noise in the acceleration has the power $\langle w^2\rangle=\langle a^2\rangle/9$. A count $\delta$
        gives the variance $\nu^2=\delta^2/12$, of which differentiation and the filter make
        $\tfrac25(2\pi)^4h\nu^2f_{\text{cut}}^5$. Equate the two.
    """,
    solution_code="""
        variance = (2 * np.pi / data.counts) ** 2 / 12
        growth = 0.4 * (2 * np.pi) ** 4 * data.h * variance
        f_cut = (data.a_rms**2 / 9 / growth) ** 0.2
    """,
    discussion=r"""
        The cutoff is {eval}`f"{f_cut:.1f}"` Hz. Twice the counts quarter the variance, and raise the cutoff only by
        the factor $4^{1/5}\approx1.32$. A better encoder buys little bandwidth, and a slightly lower cutoff is worth
        as much.
    """,
    slips=[Slip(" / 12", "", "twelfth"), Slip("(2 * np.pi) ** 4 * ", "", "Each derivative")],
)


def in_two_stages(Y: Array, Z: Array, tau: Array) -> Array:
    return np.linalg.pinv(Z @ np.linalg.pinv(Z) @ Y) @ tau


def _noisy_case(columns: int) -> tuple[Array, Array, Array]:
    rng = np.random.default_rng(columns)
    true, noise, other = rng.normal(size=(3, 80, columns))
    mixed = true @ (np.eye(columns) + np.tri(columns))
    return true + 0.7 * noise, mixed + 0.5 * other, true @ np.arange(1.0, columns + 1)


instrumental = Exercise(
    id="fit-with-an-instrument",
    title="Fit with an instrument",
    kind="code",
    difficulty=1,
    minutes=10,
    statement=r"""
        Torques obey $\tau=Y_0p$, but only a noisy version $Y$ of the regressor $Y_0$ is known. The matrix $Z$ has the
        same shape. It is correlated with $Y_0$ and not with the noise, and its columns may be scaled or mixed in any
        invertible way. Write `instrumental(Y, Z, tau)`, which returns the $\hat p$ whose residual $Y\hat p-\tau$ is
        perpendicular to every column of $Z$. Why does the mixing not matter?
    """,
    starter="""
        def instrumental(Y, Z, tau):
            ...
    """,
    answer=FunctionAnswer(
        "instrumental",
        in_two_stages,
        [_noisy_case(columns) for columns in (2, 3, 4)],
        {
            "That is least squares, in which the noise of Y meets itself.": (
                lambda Y, Z, tau: np.linalg.lstsq(Y, tau)[0]
            ),
            "That fits the torque to Z. The instrument only weights the equations, which still hold Y.": (
                lambda Y, Z, tau: np.linalg.lstsq(Z, tau)[0]
            ),
            "The matrix is not symmetric. Each of its rows belongs to one column of Z.": (
                lambda Y, Z, tau: np.linalg.solve(Y.T @ Z, Z.T @ tau)
            ),
        },
    ),
    solution=r"""
        The condition $Z^\top(Y\hat p-\tau)=0$ is a square linear system for $\hat p$.
    """,
    solution_code="""
        def instrumental(Y, Z, tau):
            return np.linalg.solve(Z.T @ Y, Z.T @ tau)
    """,
    discussion=r"""
        Replacing $Z$ by $ZA$ multiplies both sides by $A^\top$, which cancels. Only the space that the columns of $Z$
        span matters. That is why a simulation with the wrong parameters can still be a good instrument.
    """,
    slips=[
        Slip("Z.T", "Y.T", "least squares"),
        Slip("Z.T @ Y", "Z.T @ Z", "fits the torque to Z"),
        Slip("Z.T @ Y", "Y.T @ Z", "not symmetric"),
    ],
)


def simulated_winding(rng: np.random.Generator) -> Data:
    h, tones = 1e-4, 2 * np.pi * np.array([20.0, 70.0])
    phase = np.outer(h * np.arange(20_000), tones)
    current, rate = np.sin(phase) @ [2.0, 1.0], np.cos(phase) @ (tones * [2.0, 1.0])
    inductance, resistance = rng.uniform([0.002, 0.5], [0.012, 3.0])
    return Data(
        h=h,
        voltage=inductance * rate + resistance * current,
        current=current + rng.normal(0, 0.05, len(current)),
        wanted=np.sin(phase + [0.1, 0.35]) @ [2.1, 1.3],
    )


def winding_columns(current: Array, h: float) -> Array:
    return np.column_stack([np.gradient(current, h), current])


def winding_by_spectrum(d: Data) -> Array:
    """At each of the two tones, the voltage over the current is the impedance R + jωL."""
    bins = np.array([40, 140])
    impedance = np.fft.rfft(d.voltage)[bins] / np.fft.rfft(d.current)[bins]
    return np.array([np.mean(impedance.imag / (np.pi * bins)), np.mean(impedance.real)])


winding = Exercise(
    id="the-inductance-of-a-winding",
    title="The inductance of a winding",
    kind="code",
    difficulty=2,
    minutes=20,
    statement=r"""
        With its rotor clamped, a motor's winding obeys $V=L\,di/dt+Ri$. A simulated log, sampled every `h` seconds,
        has the `voltage` in V and a noisy measurement of the `current` in A. It also has the current that the
        controller `wanted`, which is free of noise but differs from the real current in size and in phase.

        Find $L$ in H and $R$ in Ω, in that order and to within 2 %, without using a filter. Take central differences:
        a one-sided difference is half a sample out of step, and that biases $R$. Which of the two would least
        squares get wrong?
    """,
    generate=simulated_winding,
    starter="L_and_R = None  # from data.voltage, data.current, data.wanted and data.h",
    answer=ValueAnswer(
        "L_and_R",
        winding_by_spectrum,
        {
            "That is least squares: the noise in the current's derivative has shrunk the inductance.": (
                lambda d: np.linalg.lstsq(winding_columns(d.current, d.h), d.voltage)[0]
            ),
            "The wanted current did not flow. Use it as the instrument, and keep the measured one in the equations.": (
                lambda d: np.linalg.lstsq(winding_columns(d.wanted, d.h), d.voltage)[0]
            ),
        },
        rtol=0.02,
    ),
    solution=r"""
        The regressor has the columns $di/dt$ and $i$. The same two columns, computed from the wanted current, follow
        the real ones and know nothing of the sensor's noise. They are an instrument.
    """,
    solution_code="""
        measured = np.column_stack([np.gradient(data.current, data.h), data.current])
        planned = np.column_stack([np.gradient(data.wanted, data.h), data.wanted])
        L_and_R = np.linalg.solve(planned.T @ measured, planned.T @ data.voltage)
        by_least_squares = np.linalg.lstsq(measured, data.voltage)[0]
    """,
    discussion="""
        The winding has {eval}`f"{1000 * L_and_R[0]:.2f}"` mH and {eval}`f"{L_and_R[1]:.2f}"` Ω. Least squares gives
        {eval}`f"{1000 * by_least_squares[0]:.2f}"` mH and {eval}`f"{by_least_squares[1]:.2f}"` Ω: only the
        differentiated column is noisy enough to shrink. Under feedback, a logged reference is often the best
        instrument there is.
    """,
    slips=[
        Slip("planned.T", "measured.T", "least squares"),
        Slip("planned.T @ measured", "planned.T @ planned", "did not flow"),
    ],
)

lagging = Exercise(
    id="a-filter-that-lags",
    title="A filter that lags",
    kind="written",
    difficulty=2,
    minutes=15,
    statement=r"""
        A turntable obeys $\tau=J\ddot q+b\dot q$ and moves as $q=\sin\omega t$. Its drive smooths the angle before
        logging it, which delays the angle by a short time $t_d$ and leaves its amplitude unchanged. The torque is
        logged as it is. There is no noise.

        1. To first order in $t_d$, what inertia and friction does a fit find? Does the residual give any warning?
        2. Would instrumental variables help?
        3. You know the drive's filter, and cannot switch it off. What can you do to the log?
    """,
    checklist=[
        r"Writes the true angle as the logged one *advanced* by $t_d$, or as a shift of phase by $\omega t_d$.",
        r"Finds the inertia $J+bt_d$ and the friction $b-J\omega^2t_d$, which may be negative.",
        "Says that the residual is zero, and so no warning: the two columns fit any sinusoid of that frequency.",
        "Says that instruments do not help, since this error moves with the motion and is not independent noise.",
        "Passes the torque through the same filter, or shifts one signal by $t_d$ to align them, before fitting.",
    ],
    solution=r"""
        1. Call the logged angle $y$, so that $q(t)=y(t+t_d)\approx y+t_d\dot y$. On a sinusoid the third derivative
           is $-\omega^2\dot y$, so $\tau\approx(J+bt_d)\,\ddot y+(b-J\omega^2t_d)\,\dot y$. The inertia hardly
           changes, but the friction falls by $J\omega^2t_d$, and may be negative. The two columns span every sinusoid
           of that frequency, so the residual is zero.
        2. No. With a residual of zero, every instrument gives the same answer. This error moves with the motion.
        3. Pass the torque through the same filter. Both sides are then filtered alike, and the model is linear in
           $q$, so the original $J$ and $b$ solve the equation exactly.
    """,
)

EXERCISES = [cutoff, instrumental, winding, lagging]
