"""The ways a model or a simulation can fail, each with its own name."""


class DynamicsError(Exception):
    """Base of every error raised about a model or its motion."""


class TraceError(DynamicsError):
    """A function cannot be differentiated as written. The message says what to write instead."""


class ShapeError(DynamicsError, ValueError):
    """An array has the wrong number of entries."""


class NonFiniteError(DynamicsError, ValueError):
    """An argument, a value or a derivative is NaN or infinite."""


class IntegrationError(DynamicsError):
    """The integrator did not reach the end of the interval."""


class BlowUpError(IntegrationError):
    """The solution, or its rate, escapes to infinity near `time`."""

    def __init__(self, message: str, time: float = float("nan")) -> None:
        super().__init__(message)
        self.time = time


class MissedEventError(DynamicsError):
    """The motion ends without the event having happened."""


class GrazingEventError(DynamicsError):
    """The motion meets the event's surface tangentially, where the event time has no derivative."""


class SwitchError(DynamicsError):
    """The motion meets a switch in the model or the cost in a way that leaves it without a derivative."""


class StaleModelError(DynamicsError):
    """A variable that a recorded function reads has changed, so the recording no longer says what the code says."""


class NotConvergedWarning(RuntimeWarning):
    """A solver stopped short of its tolerance. Its result is still returned, with `converged` false."""
