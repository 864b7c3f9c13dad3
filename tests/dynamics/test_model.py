import math
import warnings

import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from lib.dynamics import Differentiable, Model, NonFiniteError, ShapeError, TraceError, clip, solve, where


def busy(x, u, t, mass=2.0, gain=0.7):
    M = np.array([[mass + x[0] ** 2, np.cos(x[1])], [np.cos(x[1]), 3]])
    load = np.tanh(x) * gain + np.sin(t) * u[0] - np.linalg.norm(x) + 2.0 ** x[0] + np.arctan2(x[0], x[1])
    load += np.array([1.0, 2.0]) * np.maximum(x[0], 0.1) + abs(x[1])
    return solve(M, load) + where((x[0] > 0) & (t < 5), u[0] ** 2, -1.0) + clip(x, -0.5, 0.5)


def central(function, z, h=1e-6):
    return np.stack([(function(z + h * e) - function(z - h * e)) / (2 * h) for e in np.eye(len(z))], axis=-1)


def test_derivatives_match_differences_of_the_plain_function():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model = Model(busy, nx=2, nu=1)
    x, u, t = np.array([0.3, -0.8]), np.array([1.2]), 0.4
    plain = central(lambda z: busy(z[:2], z[2:3], z[5], z[3], z[4]), np.r_[x, u, 2.0, 0.7, t])
    exact = np.column_stack(
        [*model.jacobians(x, u, t), model.param_jacobian(x, u, t), model.time_derivative(x, u, t)]
    )
    np.testing.assert_allclose(exact, plain, atol=1e-8)
    second = central(lambda z: central(lambda w: busy(w[:2], w[2:], t), z, 1e-4), np.r_[x, u], 1e-4)
    np.testing.assert_allclose(model.hessian(x, u, t), second, atol=1e-5)


def test_parameters_change_without_retracing():
    calls = []

    def decay(x, u, t, rate=1.0):
        calls.append(t)
        return -rate * x

    model = Model(decay, nx=1)
    calls.clear()
    faster = model.with_params(rate=3)
    assert (faster(2.0), faster.jacobians(2.0)[0], model(2.0), calls) == (-6, -3, -2, [])
    with pytest.raises(ValueError, match="no parameter 'rat'. It has: rate"):
        model.with_params(rat=2)
    with pytest.raises(NonFiniteError, match="rate"):
        model.with_params(rate=np.nan)


def fills_zeros(x, u, t):
    rates = np.zeros(2)
    rates[0] = x[1]
    return rates


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (lambda x, u, t: [x[1], math.sin(x[0])], "np.sin instead of math.sin"),
        (lambda x, u, t: [x[1], float(x[0])], "leave out float"),
        (lambda x, u, t: np.asarray(x, dtype=float), "dtype=float"),
        (fills_zeros, r"at `rates\[0\] = x\[1\]`.*instead of filling np.zeros"),
        (lambda x, u, t: x if x[0] > 0 else -x, r"where\(condition"),
        (lambda x, u, t: x if t == 0 else -x, r"where\(condition"),
        (lambda x, u, t: np.clip(x, -1, 1), r"clip\(value"),
        (lambda x, u, t: np.linalg.solve(np.eye(2) * x[0], x), r"solve\(M, b\)"),
        (lambda x, u, t: np.linalg.inv(np.eye(2) * x[0]) @ x, r"solve\(M, b\)"),
        (lambda x, u, t: x + np.random.default_rng().normal(), "random numbers"),
        (lambda x, u, t: [x[2], u[0]], "nx=2"),
        (lambda x, u, t: np.interp(x, [0, 1], [0, 1]), "one variable at a time"),
        (lambda x, u, t: [x[1], np.interp(x[0], [1, 0], [0, 1])], "increasing"),
        (lambda x, u, t: [x[1], CubicSpline([0, 1], [0, 1])(x[0])], "For a table write np.interp"),
        (lambda x, u, t: x * {}["mass"], "It raises KeyError"),
        (lambda x, u: x, r"f\(x, u, t\)"),
        (lambda x, u, t, mass: x, "mass=1.0"),
    ],
)
def test_untraceable_function_is_told_what_to_write(function, advice):
    with pytest.raises(TraceError, match=advice):
        Model(function, nx=2, nu=1)


@pytest.mark.parametrize(
    ("function", "advice"),
    [
        (lambda x, u, t: [x[1], u], r"u\[0\]"),
        (lambda x, u, t: np.array([x[1], -x[0] + u / 2]), r"u\[0\]"),
        (lambda x, u, t: None, "nothing"),
        (lambda x, u, t: u, "1 rates"),
    ],
)
def test_wrong_result_shape_is_named(function, advice):
    with pytest.raises(ShapeError, match=advice):
        Model(function, nx=2, nu=1)


@pytest.mark.parametrize(("x", "slope"), [(-5, 0), (-0.5, 2), (1, -0.5), (2.5, 0)])
def test_a_table_has_the_values_of_np_interp_and_the_slope_of_its_segment(x, slope):
    points, values = [-1, 0, 2], [1, 3, 2]
    table = Differentiable(lambda x, u, t: np.interp(x[0], points, values, right=7), nx=1)
    assert table(x)[0] == pytest.approx(np.interp(x, points, values, right=7))
    assert table.jacobians(x)[0] == pytest.approx(slope)


def test_never_returns_nan():
    root = Differentiable(lambda x, u, t: np.sqrt(x[0]), nx=1)
    assert root(4) == 2
    with pytest.raises(NonFiniteError, match="value"):
        root(-1)
    with pytest.raises(NonFiniteError, match="derivative"):
        root.jacobians(0)
    with pytest.raises(ShapeError, match="flat list of 1"):
        root([1, 2])
