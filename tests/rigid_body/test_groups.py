import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import expm, expm_frechet

from lib.dynamics import Differentiable
from lib.rigid_body import exp_se3, exp_so3, hat, hat_se3, log_se3, log_so3, vee, vee_se3

quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)
vectors = st.tuples(*[st.floats(-3, 3)] * 3).map(np.array)
axes = vectors.filter(lambda v: np.linalg.norm(v) > 0.1).map(lambda v: v / np.linalg.norm(v))
small = st.floats(-14, -1).map(lambda power: 10**power)
angles = st.one_of(small, small.map(lambda gap: np.pi - max(gap, 1e-12)), st.floats(0, 3.1))
turns = st.builds(np.multiply, axes, angles)
twists = st.builds(lambda rho, phi: np.concatenate([rho, phi]), vectors, turns)


@quick
@given(vectors, vectors)
def test_hat_is_the_cross_product_and_vee_undoes_it(w, v):
    assert_allclose(hat(w) @ v, np.cross(w, v), atol=1e-14)
    assert_allclose(vee(hat(w)), w)
    assert_allclose(vee_se3(hat_se3([*v, *w])), [*v, *w])
    assert_allclose(hat_se3([*v, *w]) @ [1, 2, 3, 1], [*(v + np.cross(w, [1, 2, 3])), 0], atol=1e-14)


@quick
@given(twists)
def test_exponentials_are_the_matrix_exponential(xi):
    assert_allclose(exp_so3(xi[3:]), expm(hat(xi[3:])), atol=1e-13)
    assert_allclose(exp_se3(xi), expm(hat_se3(xi)), atol=1e-13)


@quick
@given(twists)
def test_logarithms_keep_their_digits_near_zero_and_near_pi(xi):
    assert np.linalg.norm(log_so3(exp_so3(xi[3:])) - xi[3:]) <= 1e-14 * np.linalg.norm(xi[3:]) + 1e-150
    assert_allclose(log_se3(exp_se3(xi)), xi, atol=1e-13)


@quick
@given(axes, vectors)
def test_a_half_turn_has_a_logarithm(axis, position):
    T = np.block([[2 * np.outer(axis, axis) - np.eye(3), position[:, None]], [np.eye(4)[3]]])
    assert abs(log_se3(T)[3:] @ axis) == pytest.approx(np.pi, abs=1e-14)
    assert_allclose(exp_se3(log_se3(T)), T, atol=1e-13)


@quick
@given(twists, twists, st.floats(-1, 1))
def test_group_laws(a, b, s):
    A, B = exp_se3(a), exp_se3(b)
    assert_allclose(exp_se3(log_se3(A @ B)), A @ B, atol=1e-12)
    assert_allclose(A @ exp_se3(-a), np.eye(4), atol=1e-13)
    assert_allclose(exp_se3(s * a) @ exp_se3((1 - s) * a), A, atol=1e-12)
    R, p = A[:3, :3], A[:3, 3]
    carried = [*(R @ b[:3] + np.cross(p, R @ b[3:])), *(R @ b[3:])]
    assert_allclose(A @ B @ exp_se3(-a), exp_se3(carried), atol=1e-12)


POSE = Differentiable(lambda x, u, t: exp_se3(x).ravel(), 6)
THERE_AND_BACK = Differentiable(lambda x, u, t: vee_se3(hat_se3(log_se3(exp_se3(x)))), 6)


@pytest.mark.parametrize("angle", [0, 1e-200, 1e-9, 0.0999, 0.1001, 1, 2.5, np.pi - 1e-6])
@pytest.mark.parametrize("axis", [[2, -1, 2], [0, -3, 0], [1, 2, -2]])
def test_the_maps_have_exact_derivatives_inside_a_model(angle, axis):
    xi = np.array([0.3, -1, 2, *np.multiply(axis, angle / 3)])
    slopes = [expm_frechet(hat_se3(xi), hat_se3(e))[1].ravel() for e in np.eye(6)]
    assert_allclose(POSE(xi), expm(hat_se3(xi)).ravel(), atol=1e-13)
    assert_allclose(POSE.jacobians(xi)[0], np.transpose(slopes), atol=1e-12)
    assert_allclose(THERE_AND_BACK.jacobians(xi)[0], np.eye(6), atol=1e-11)
    assert_allclose(THERE_AND_BACK.hessian(xi), 0, atol=1e-9)


def test_the_second_derivative_at_zero_is_that_of_the_series():
    basis = [hat(e) for e in np.eye(3)]
    wanted = [[(a @ b + b @ a).ravel() / 2 for a in basis] for b in basis]
    found = Differentiable(lambda x, u, t: exp_so3(x).ravel(), 3).hessian(np.zeros(3))
    assert_allclose(found, np.moveaxis(wanted, -1, 0), atol=1e-15)


def test_a_rotation_held_in_the_state_has_a_logarithm():
    turn = Differentiable(lambda x, u, t: log_so3(x.reshape(3, 3)), 9)
    assert_allclose(turn(exp_so3([1, -2, 0.5]).ravel()), [1, -2, 0.5])
    assert_allclose(turn.jacobians(np.eye(3).ravel())[0] @ hat([1, 2, 3]).ravel(), [1, 2, 3])


def test_senses():
    assert_allclose(exp_so3([0, 0, np.pi / 2]) @ [1, 0, 0], [0, 1, 0], atol=1e-15)
    assert_allclose(exp_se3([np.pi / 2, 0, 0, 0, 0, np.pi / 2])[:3, 3], [1, 1, 0], atol=1e-15)
    assert_allclose(log_so3(exp_so3([0, 0, 4])), [0, 0, 4 - 2 * np.pi], atol=1e-15)


@pytest.mark.parametrize(
    ("function", "argument", "message"),
    [
        (log_so3, 1.01 * np.eye(3), "not a rotation"),
        (log_so3, -np.eye(3), "reflection"),
        (log_se3, exp_se3(np.arange(6)).T, "last row"),
        (log_se3, exp_se3([1e-9, 0, 0, 0, 0, 1]).T, "last row"),
        (exp_se3, [1, 2, 3], "6 numbers"),
        (exp_so3, [0, np.nan, 0], "finite"),
    ],
)
def test_refusals(function, argument, message):
    with pytest.raises(ValueError, match=message):
        function(argument)
