import numpy as np
import pytest

from lib.control import Problem, quadratic_cost
from lib.dynamics import explicit_step
from lib.systems import arm


@pytest.fixture(scope="module")
def lift():
    """The arm, from hanging to upright in two seconds."""
    h = 0.02
    running = quadratic_cost(arm.UPRIGHT, h * np.array([1, 1, 0.1, 0.1]), h * 0.01)
    return Problem(
        explicit_step(arm.model, h), 100, running, quadratic_cost(arm.UPRIGHT, [1000, 1000, 100, 100])
    )
