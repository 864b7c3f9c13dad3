"""Why an integration could not go on, read from the steps that it took, and what to do about it."""

from collections.abc import Sequence

import numpy as np

from lib.dynamics.errors import BlowUpError, IntegrationError
from lib.dynamics.solution import Piece


def rate_has_soared(pieces: Sequence[Piece]) -> bool:
    """Whether, in the last millionth of the time so far, a rate has grown a thousandfold."""
    if not pieces:
        return False
    ages = np.abs([pieces[-1].end - piece.start for piece in pieces])
    rates = np.abs([piece.coefficients[1] / (piece.end - piece.start) for piece in pieces])
    earlier = rates[ages > 1e-6 * ages[0]].max(axis=0)
    return bool(((earlier > 0) & ~(rates[-1] < 1e3 * earlier)).any())


def makes_no_headway(pieces: Sequence[Piece]) -> bool:
    """Whether the last 2,000 steps have covered next to nothing of the time so far."""
    now = pieces[-1].end
    return len(pieces) >= 2000 and abs(now - pieces[-2000].start) < 1e-5 * abs(now - pieces[0].start)


def blow_up(t: float) -> BlowUpError:
    """The solution, or its rate, has no bound near t."""
    return BlowUpError(
        f"The solution or its rate blows up near t={t:.6g}. End the interval earlier, start from a smaller "
        "state or input, or look for a division by zero.",
        t,
    )


def chatter(t: float) -> IntegrationError:
    """The motion is caught on a switch."""
    return IntegrationError(
        f"The integrator stalled at t={t:.6g}. The rate switches back and forth there, as dry friction does when "
        "it sticks. Smooth the switch, with np.tanh(v / 0.01) for np.sign(v), say."
    )


def too_stiff(t: float, fastest: float) -> IntegrationError:
    """Even the implicit method has run out of steps. `fastest` is in 1/s."""
    return IntegrationError(
        f"The integrator stalled at t={t:.6g}. The model is stiff: its fastest mode has a rate of {fastest:.2g} "
        "per second. Loosen the tolerance, shorten the interval, or leave that mode out."
    )


def too_long(t: float, steps: int, jumps: int) -> IntegrationError:
    """The run has reached one of its two limits."""
    return IntegrationError(
        f"The integrator stalled at t={t:.6g}: it needs more than {steps:,} steps, or finds more than {jumps:,} "
        "jumps. Shorten the interval, loosen the tolerance, or list the input's jumps as breakpoints. If "
        "the motion has settled on a switch or an infinite slope, smooth that."
    )
