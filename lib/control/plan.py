"""What every planner returns."""

from dataclasses import dataclass, field

from lib.dynamics import Array


@dataclass(frozen=True)
class Plan:
    """States `x` (N + 1, n), inputs `u` (N, m) and their `cost`. `status` says why the solver stopped.

    `violation` is the largest excess over a limit or constraint, or defect in the dynamics, in its own units.
    """

    status: str
    cost: float
    violation: float
    x: Array = field(repr=False)
    u: Array = field(repr=False)

    @property
    def converged(self) -> bool:
        """Whether the plan meets its constraints and the solver's test for a local minimum."""
        return self.status == "converged"
