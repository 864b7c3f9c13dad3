import numpy as np
import pytest

from lib.dynamics import Model, simulate


def awkward(x, u, t, k=2.0, c=0.3):
    """Time-varying, with every second derivative present."""
    return [
        x[1] + 0.2 * u[1] * x[0],
        -k * (1 + 0.5 * np.sin(3 * t)) * np.sin(x[0]) - c * x[1] ** 3 + u[0] * np.cos(x[0]) + u[0] * u[1],
    ]


@pytest.fixture(scope="session")
def run():
    """Simulate the awkward model directly, a distance e along a direction in input, start and parameters."""
    model = Model(awkward, nx=2, nu=2)

    def run(e=0.0, v=lambda t: (0, 0), initial=(0, 0), k=0.0):
        return simulate(
            model.with_params(k=2.5 + e * k),
            np.array([0.8, 0.1]) + e * np.array(initial),
            lambda t: np.array([0.5 * (t < 1), np.cos(t)]) + e * np.array(v(t)),
            (0.2, 2),
            breakpoints=(1, 0.6, 0.7) if e else (1,),
            tolerance=1e-11,
        )

    return run


@pytest.fixture(scope="session")
def reference(run):
    return run()


@pytest.fixture(scope="session")
def v():
    """An input direction that jumps at 0.6 and 0.7."""
    return lambda t: np.array([3.0 * (0.6 < t < 0.7), t])


@pytest.fixture(scope="session")
def slope(run, v):
    """The central difference of any function of a motion, along the `direction` fixture."""
    plus, minus = (run(e, v, (0.3, -0.5), k=0.7) for e in (1e-4, -1e-4))
    return lambda measure: (measure(plus) - measure(minus)) / 2e-4


@pytest.fixture(scope="session")
def direction(v):
    return {"v": v, "initial": (0.3, -0.5), "params": {"k": 0.7}, "breakpoints": (0.6, 0.7)}


@pytest.fixture(scope="session")
def lag():
    """ẋ = −x + u at rest on [0, 1]."""
    return simulate(Model(lambda x, u, t: u - x, nx=1, nu=1), 0, None, 1)
