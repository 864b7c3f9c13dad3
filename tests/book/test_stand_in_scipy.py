"""The page's SciPy against the real one, and against closed forms."""

import warnings
from statistics import NormalDist

import numpy as np
import pytest
import scipy
from numpy.linalg import LinAlgError
from numpy.testing import assert_allclose

from tests.book.test_stand_ins import load

INF = np.inf


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    return load("scipy", tmp_path_factory.mktemp("page"))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def agree(ours, name, *arguments, tolerance=1e-10, **options):
    """To within this fraction of the largest entry."""
    module, routine = name.split(".")
    got, wanted = (getattr(getattr(each, module), routine)(*arguments, **options) for each in (ours, scipy))
    assert_allclose(got, wanted, rtol=0, atol=tolerance * np.abs(wanted).max(initial=0), strict=True)


def test_expm(ours, rng):
    for size in (1, 2, 3, 6):
        for scale in (0, 1e-9, 0.1, 3, 40):
            A = scale * rng.normal(size=(size, size))
            for matrix in (A, np.triu(A), np.tril(A), A - A.T, 1j * A, [A, -A]):
                agree(ours, "linalg.expm", matrix)
    for matrix in (
        2,
        [[0, 1], [0, 0]],
        [[-49, 24], [-64, 31]],
        [[0, 1], [-1e6, -1e4]],
        [[-1e15, 1e15], [0, -1]],
    ):
        agree(ours, "linalg.expm", matrix)


def test_expm_in_any_units(ours, rng):
    for _ in range(20):
        A, units = rng.normal(size=(4, 4)), 10 ** rng.uniform(-9, 9, 4)
        change = units / units[:, None]
        assert_allclose(ours.linalg.expm(A * change) / change, scipy.linalg.expm(A), rtol=1e-9, atol=1e-11)


def test_solve_inv_and_block_diag(ours, rng):
    A, b = rng.normal(size=(3, 3)) + 4 * np.eye(3), rng.normal(size=(3, 2))
    for options in ({}, {"transposed": True}, {"assume_a": "sym"}, {"assume_a": "pos", "lower": True}):
        agree(ours, "linalg.solve", A, b, **options)
        agree(ours, "linalg.solve", A, b[:, 0], **options)
    agree(ours, "linalg.inv", A)
    agree(ours, "linalg.block_diag", A, 2, [1, 2], b)
    agree(ours, "linalg.block_diag")


@pytest.mark.parametrize("name", ["linalg.solve_continuous_lyapunov", "linalg.solve_discrete_lyapunov"])
def test_lyapunov(ours, rng, name):
    for size in (1, 2, 5, 12):
        A, Q = rng.normal(size=(2, size, size))
        agree(ours, name, A, Q, tolerance=1e-8)
        agree(ours, name, A + 1j * Q, Q + 0j, tolerance=1e-8)
    agree(ours, name, [[-1e-4, 1], [0, -1e5]], np.eye(2))


@pytest.mark.parametrize("name", ["linalg.solve_continuous_are", "linalg.solve_discrete_are"])
def test_riccati(ours, rng, name):
    for n, m in [(1, 1), (2, 1), (4, 1), (4, 2), (12, 4)] * 4:
        A, B, root = (
            rng.normal(size=(n, n)) / n**0.5,
            rng.normal(size=(n, m)),
            rng.normal(size=(n + m, n + m)),
        )
        W = root @ root.T
        agree(ours, name, A, B, W[:n, :n], W[n:, n:], s=W[:n, n:], tolerance=1e-7)
        agree(ours, name, A, B, np.eye(n), 10 ** rng.uniform(-6, 6) * np.eye(m), tolerance=1e-6)
    push = [[0], [1]]
    agree(ours, name, [[0, 1], [0, 0]], push, np.diag([1, 0]), 1)  # A is singular and defective.
    agree(
        ours, name, [[2, 1], [0, 3]], push, np.zeros((2, 2)), 1
    )  # Zero solves it too, but does not stabilise.
    agree(ours, name, np.diag([-0.5, 2]), push, np.eye(2), 1)  # One mode is out of reach, and decays.
    stiff = np.array([[-1e6, 1e6], [0, -1e-3]])
    agree(ours, name, stiff if "continuous" in name else scipy.linalg.expm(stiff / 1000), push, np.eye(2), 1)
    assert_allclose(
        getattr(ours.linalg, name[7:])([[-0.5, 1], [0, -0.2]], push, np.zeros((2, 2)), 1), 0, atol=1e-14
    )


@pytest.mark.parametrize("name", ["solve_continuous_are", "solve_discrete_are"])
def test_riccati_in_any_units(ours, rng, name):
    for _ in range(20):
        A, B, units = rng.normal(size=(4, 4)), rng.normal(size=(4, 1)), 10 ** rng.uniform(-6, 6, 4)
        X = getattr(ours.linalg, name)(A * units / units[:, None], B / units[:, None], np.diag(units**2), 1)
        wanted = getattr(scipy.linalg, name)(A, B, np.eye(4), 1)
        assert_allclose(X / np.outer(units, units), wanted, atol=1e-7 * wanted.max())


def test_riccati_with_free_or_very_cheap_input(ours):
    agree(ours, "linalg.solve_discrete_are", [[1, 0.1], [0, 1]], [[0], [0.1]], np.eye(2), 0)
    for r in (1e-12, 1e12):
        X = ours.linalg.solve_continuous_are([[0, 1], [0, 0]], [[0], [1]], np.diag([1, 0]), r)
        assert_allclose(X, [[2**0.5 * r**0.25, r**0.5], [r**0.5, 2**0.5 * r**0.75]], rtol=1e-9)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("solve_continuous_are", (np.eye(2), [[1], [0]], np.eye(2), 1)),
        ("solve_continuous_are", (np.eye(2), [[1], [1]], np.eye(2), 1)),
        ("solve_continuous_are", ([[0, 1], [-1, 0]], [[0], [0]], np.eye(2), 1)),
        ("solve_continuous_are", ([[0, 1], [-1, 0]], [[0], [1]], np.zeros((2, 2)), 1)),
        ("solve_continuous_are", (0, 1, -1, 1)),
        ("solve_discrete_are", (2 * np.eye(2), [[1], [1]], np.eye(2), 1)),
        ("solve_discrete_are", (np.eye(2), [[1], [0]], np.eye(2), 1)),
        ("solve_discrete_are", (-1, 0, 1, 1)),
        ("solve_continuous_lyapunov", ([[0.3, 1], [-2, -0.3]], np.eye(2))),
        ("solve_discrete_lyapunov", ([[0.6, 0.8], [-0.8, 0.6]], np.eye(2))),
        ("expm", (np.ones((2, 3)),)),
        ("solve", (np.ones((2, 2)), [1, 2])),
    ],
)
def test_an_equation_without_a_solution_is_refused(ours, name, arguments):
    with pytest.raises(LinAlgError):
        getattr(ours.linalg, name)(*arguments)


@pytest.mark.parametrize("method", ["RK45", "RK23", "DOP853", "Radau", "BDF"])
def test_solve_ivp_with_an_event(ours, method):
    def rates(t, x, mu):
        return [x[1], mu * (1 - x[0] ** 2) * x[1] - x[0]]

    def crossing(t, x, mu):
        return x[0]

    crossing.terminal = True
    options = {"events": crossing, "dense_output": True, "args": (1000 if method in ("Radau", "BDF") else 1,)}
    got, wanted = (
        each.integrate.solve_ivp(rates, (0, 2000), [2, 0], method, **options) for each in (ours, scipy)
    )
    assert (got.status, got.success, got.keys()) == (1, True, wanted.keys())
    assert_allclose(got.t_events, wanted.t_events, rtol=1e-7)
    assert_allclose(got.sol(got.t[-1] / 2), wanted.sol(got.t[-1] / 2), rtol=1e-6)


@pytest.mark.parametrize(
    ("f", "a", "b", "options"),
    [
        (np.sin, 3, 0, {}),
        (np.sin, 1, 1, {}),
        (np.sin, -2, 2, {}),
        (lambda x, k: np.cos(k * x), 0, 3, {"args": 40}),
        (lambda x: np.exp(-x * x), -INF, INF, {}),
        (lambda x: np.exp(-((x - 8) ** 2)), -INF, INF, {}),
        (lambda x: 1 / (1 + x * x), 2, INF, {}),
        (lambda x: x**-1.5, 1, INF, {}),
        (np.exp, 1, -INF, {}),
        (np.log, 0, 1, {}),
        (lambda x: x**-0.8, 0, 1, {}),
        (lambda x: (np.cos(x) - np.cos(1)) ** -0.5, -1, 1, {}),
        (lambda x: x > 0.3, 0, 1, {}),
        (lambda x: 5 < x < 5.01, 0, 10, {"points": [5, 5.01, 11]}),
        (lambda x: 1e-20 / (1e-6 + x * x), -1, 2, {"epsabs": 0, "epsrel": 1e-12}),
    ],
)
def test_quad(ours, f, a, b, options):
    (got, error), (wanted, _) = (each.integrate.quad(f, a, b, **options) for each in (ours, scipy))
    allowed = max(options.get("epsabs", 1.5e-8), options.get("epsrel", 1.5e-8) * abs(wanted))
    assert abs(got - wanted) <= allowed
    assert error <= allowed


@pytest.mark.parametrize(
    ("f", "a", "b"),
    [
        (lambda x: 1 / x, 0, 1),
        (lambda x: 1 / x, 1, INF),
        (lambda x: (1 - x) ** -2, 0, 1),
        (np.sin, 0, INF),
        (lambda x: np.nan, 0, 1),
    ],
)
def test_an_integral_that_does_not_exist_is_refused(ours, f, a, b):
    with pytest.raises(RuntimeError, match="did not converge"):
        ours.integrate.quad(f, a, b)


def test_quad_finds_every_narrow_peak_that_scipy_does(ours, rng):
    found = 0
    for centre, width, end in zip(
        rng.uniform(2, 8, 60), 10 ** rng.uniform(-2.5, -1, 60), [10, INF] * 30, strict=True
    ):
        peak = NormalDist(centre, width).pdf
        if scipy.integrate.quad(peak, 0, end)[0] > 0.5:
            assert ours.integrate.quad(peak, 0, end)[0] == pytest.approx(1)
            found += 1
    assert found > 20


def test_quad_vec_gives_a_gramian(ours):
    A = np.array([[0, 1], [-2, -0.7]])
    gramian, _ = ours.integrate.quad_vec(
        lambda t: scipy.linalg.expm(A * t) @ scipy.linalg.expm(A.T * t), 0, INF
    )
    assert_allclose(gramian, scipy.linalg.solve_continuous_lyapunov(A, -np.eye(2)), rtol=1e-8)


@pytest.mark.parametrize("name", ["integrate.trapezoid", "integrate.cumulative_trapezoid"])
def test_trapezoids(ours, rng, name):
    x, y = rng.normal(size=(2, 4, 5))
    for options in ({}, {"dx": 0.1}, {"x": x[0]}, {"x": x[:, 0], "axis": 0}, {"x": x, "axis": 0}):
        agree(ours, name, y, **options)
        if "cumulative" in name:
            agree(ours, name, y, initial=0, **options)


def test_brentq_finds_the_same_one_of_many_roots(ours, rng):
    for k in rng.uniform(1, 30, 50):
        agree(ours, "optimize.brentq", lambda x, k: np.sin(k * x) + x - 0.3, -2, 3, args=(k,))
    for f in (
        lambda x: x,
        lambda x: np.sign(x - 0.3),
        lambda x: 1e-200 * (x**3 - 0.1),
        lambda x: np.exp(90 * x) - 2,
    ):
        agree(ours, "optimize.brentq", f, 0, 1)
    root, report = ours.optimize.brentq(np.cos, 0, 2, full_output=True)
    assert (report.converged, report.root, root) == (True, root, pytest.approx(np.pi / 2))


def test_fsolve_finds_the_same_one_of_many_roots(ours, rng):
    def f(x, A):
        return A @ x + 2 * np.sin(x) - 1

    solved = 0
    for size in [1, 2, 3, 5] * 15:
        A, start = rng.normal(size=(size, size)), rng.normal(size=size)
        wanted, _, status, _ = scipy.optimize.fsolve(f, start, (A,), full_output=True)
        assert (ours.optimize.fsolve(f, start, (A,), full_output=True)[2] == 1) == (status == 1)
        if status == 1:
            assert_allclose(ours.optimize.fsolve(f, start, (A,)), wanted, rtol=1e-6)
            solved += 1
    assert 30 < solved < 60
    agree(
        ours,
        "optimize.fsolve",
        lambda x: [x[0] ** 2 - 2, x[0] * x[1] - 1],
        [1, 1],
        fprime=lambda x: [[2 * x[0], 0], x[::-1]],
    )
    assert ours.optimize.fsolve(lambda x: x**2, 1) == pytest.approx([0], abs=1e-8)


@pytest.mark.parametrize(
    "options", [{}, {"bracket": (-3, -2.9)}, {"tol": 1e-10}, {"bounds": (-2, 5)}, {"bounds": (1, 1.1)}]
)
def test_minimize_scalar_finds_the_same_one_of_many_minima(ours, rng, options):
    def f(x, k, centre):
        return np.sin(k * x) + 0.1 * (x - centre) ** 2

    for k, centre in rng.uniform([1, -30], [6, 30], (30, 2)):
        got, wanted = (
            each.optimize.minimize_scalar(f, args=(k, centre), **options) for each in (ours, scipy)
        )
        assert got.success
        assert (got.x, got.fun) == pytest.approx((wanted.x, wanted.fun), abs=1e-6)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda s: s.optimize.brentq(np.cos, 0, 1), ValueError, "different signs"),
        (lambda s: s.optimize.brentq(lambda x: np.nan, 0, 1), ValueError, "NaN"),
        (lambda s: s.optimize.brentq(np.cos, 0, 3, maxiter=2), RuntimeError, "converge"),
        (lambda s: s.optimize.fsolve(lambda x: x**2 + 1, 1), RuntimeError, "no root"),
        (lambda s: s.optimize.fsolve(lambda x: 1, 1), RuntimeError, "no root"),
        (lambda s: s.optimize.fsolve(lambda x: x * np.nan, 1), RuntimeError, "no root"),
        (lambda s: s.optimize.fsolve(lambda x: x[0], [1, 2]), TypeError, "2 unknowns"),
        (lambda s: s.optimize.minimize_scalar(lambda x: x), RuntimeError, "no minimum"),
        (lambda s: s.optimize.minimize_scalar(lambda x: -x * x), RuntimeError, "no minimum"),
        (lambda s: s.optimize.minimize_scalar(abs, bounds=(1, 0)), ValueError, "lower first"),
        (lambda s: s.optimize.minimize_scalar(lambda x: np.nan, bounds=(0, 1)), ValueError, "NaN"),
        (lambda s: s.linalg.solve_continuous_are(1, 1, 1, 0), ValueError, "singular"),
        (lambda s: s.linalg.solve_discrete_are(np.eye(2), [0, 1], np.eye(2), 1), ValueError, "rows"),
        (lambda s: s.spatial.transform.Rotation.from_matrix(-np.eye(3)), ValueError, "left-handed"),
    ],
)
def test_failures_are_errors(ours, call, error, words):
    with pytest.raises(error, match=words), warnings.catch_warnings(action="error"):
        call(ours)


@pytest.mark.parametrize(
    "call",
    [
        lambda s: s.integrate.solve_ivp(lambda t, x: x, (0, 1), [1], "LSODA"),
        lambda s: s.integrate.solve_ivp(lambda t, x: x, (0, 1), [1], "BDF", jac_sparsity=[[1]]),
        lambda s: s.integrate.quad(np.exp, 0, 1, weight="cos", wvar=1),
        lambda s: s.integrate.quad_vec(np.exp, 0, 1, full_output=True),
        lambda s: s.linalg.solve_continuous_are(1, 1, 1, 1, e=2),
        lambda s: s.linalg.solve_continuous_lyapunov(np.eye(31), np.eye(31)),
        lambda s: s.linalg.solve(np.ones((2, 2)), [1, 2], assume_a="diagonal"),
        lambda s: s.optimize.fsolve(np.sin, 1, band=(0, 0)),
        lambda s: s.optimize.minimize_scalar(np.cos, method="golden"),
    ],
)
def test_an_option_that_is_not_here_needs_the_notebook(ours, call):
    with pytest.raises(ImportError, match=r"needs the notebook\. Here"):
        call(ours)


@pytest.mark.parametrize("name", ["pdf", "cdf", "sf", "ppf", "isf"])
def test_normal_distribution(ours, name):
    points = [-INF, -30, -1, 0, 1e-200, 1e-9, 0.3, 0.975, 1, 8, INF, np.nan]
    for arguments in ((points,), (0.2, 1, 3), (points, [[1], [2]], 3), (0.2, 0, -1)):
        got, wanted = (getattr(each.stats.norm, name)(*arguments) for each in (ours, scipy))
        assert_allclose(got, wanted, rtol=1e-12, strict=True)
    assert getattr(ours.stats.norm(1, 3), name)(0.2) == pytest.approx(
        getattr(scipy.stats.norm(1, 3), name)(0.2)
    )


@pytest.mark.parametrize("angle", [0, 1e-10, 1, np.pi - 1e-9, 5])
@pytest.mark.parametrize("shape", [(3,), (6, 3)])
def test_rotations(ours, rng, angle, shape):
    axis, other, vectors = rng.normal(size=(3, *shape))
    turn = angle * axis / np.linalg.norm(axis, axis=-1, keepdims=True)

    def results(Rotation):
        R, S = Rotation.from_rotvec(turn), Rotation.from_rotvec(50 * other, degrees=True)
        yield from (R.as_matrix(), R.as_rotvec(degrees=True), R.magnitude(), R.as_quat(scalar_first=True))
        yield from (
            (R * S.inv()).as_matrix(),
            (S**0.3).as_matrix(),
            R.apply(vectors),
            R.apply([1, 2, 3], True),
        )
        yield Rotation.from_matrix(R.as_matrix()).as_rotvec()
        yield Rotation.from_quat(3 * S.as_quat(), scalar_first=True).as_quat(canonical=True)
        yield from (Rotation.from_euler(axes, other).as_matrix() for axes in ("xyz", "ZXZ"))
        yield Rotation.from_euler("y", 30, degrees=True).apply(vectors)

    both = (results(each.spatial.transform.Rotation) for each in (ours, scipy))
    for got, wanted in zip(*both, strict=True):
        assert_allclose(got, wanted, rtol=1e-11, atol=1e-14, strict=True)
