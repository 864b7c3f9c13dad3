import numpy as np
import pytest

from lib.course import expect, expect_close


@pytest.mark.parametrize(
    ("value", "expected"), [(1.001, 1), (np.nan, np.nan), ([], 1), ([1, 1], [[1], [1]]), (1e-12, 0)]
)
def test_a_false_claim_fails_the_build(value, expected, in_build):
    with pytest.raises(AssertionError, match="the published value"):
        expect_close(value, expected, "the published value")


def test_in_a_notebook_only_a_false_claim_leaves_a_note(shown):
    expect_close([1, 1 + 1e-9], 1, "this holds")
    expect_close(2, 1, "this does not")
    assert len(shown) == 1
    assert "this does not" in shown[0]


def test_a_claim_that_could_not_fail_is_refused():
    with pytest.raises(TypeError, match="True or False"):
        expect([False], "a non-empty list is truthy")
