"""Arrays that need no converting, and many times at once, take shorter routes. These keep every check."""

import numpy as np
import pytest

from lib.dynamics import Differentiable, Model, NonFiniteError, ShapeError, simulate

root = Differentiable(lambda x, u, t: np.sqrt(x[0]), 2, 1)


@pytest.mark.parametrize(
    ("x", "u", "error", "cause"),
    [
        ([1.0, np.nan], [0.0], NonFiniteError, "The state x"),
        ([1.0, 0.0], [np.inf], NonFiniteError, "The input u"),
        ([-1.0, 0.0], [0.0], NonFiniteError, "The value of"),
        ([1.0], [0.0], ShapeError, "The state x"),
    ],
)
def test_a_fault_in_an_array_is_named_even_if_the_function_ignores_that_entry(x, u, error, cause):
    with pytest.raises(error, match=cause):
        root(np.array(x), np.array(u))


def test_finite_entries_whose_sum_overflows_are_accepted():
    assert root(np.array([1e308, 1e308]), np.zeros(1)) == pytest.approx([1e154])


def test_an_output_at_many_times_has_its_closed_form_or_names_the_time_where_it_has_none():
    motion = simulate(Model(lambda x, u, t: [-1.0, u[0]], 2, 1), [1, 0], lambda t: 2 * t, 2)
    t = np.array([0.0, 0.3, 0.75])
    values = motion.output(lambda x, u, t: [np.sqrt(x[0]), x[1] + u[0] * t], t)
    np.testing.assert_allclose(values, np.column_stack([np.sqrt(1 - t), 3 * t**2]), atol=1e-9)
    with pytest.raises(NonFiniteError, match="t=1.5"):
        motion.output(root, [0.5, 1.5])
