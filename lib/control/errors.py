"""The ways an optimal control problem can be badly posed."""

from lib.dynamics import DynamicsError


class BoundsError(DynamicsError, ValueError):
    """A lower bound exceeds its upper bound, or is not a number."""


class IndefiniteError(DynamicsError, ValueError):
    """A weight is not positive definite, or semidefinite, where it has to be."""


class InfeasibleError(DynamicsError):
    """No admissible input was found that meets the constraints from this start."""


class DivergedError(DynamicsError):
    """The first guess gives a motion or a cost that is not finite, or the cost has no minimum."""
