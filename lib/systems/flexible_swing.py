"""The swing of `swing.py` with one elastic shaft mode: an arm, a grip, and a head on a sprung shaft.

The shaft's bending is lumped into a torsion spring and damper at the end of the grip, which stands for the
hands and the stiff upper part of the club. Beyond the spring a light rod carries the head, a point mass m.

State x = (q₁, q₂, q₃, q̇₁, q̇₂, q̇₃) in rad and rad/s. q₁ is the arm's angle from straight down, q₂ the
grip's from the line of the arm, and q₃ the shaft's from the line of the grip: all positive anticlockwise,
the direction of the downswing, so q₃ < 0 when the head lags. Input u = (shoulder torque, wrist torque) in
N·m. Positions are in metres from the shoulder, to the right and up.

In the angles from straight down, θ = (q₁, q₁ + q₂, q₁ + q₂ + q₃), the Lagrangian is

    L = ½ Σᵢⱼ Jᵢⱼ cos(θᵢ − θⱼ) θ̇ᵢ θ̇ⱼ + g Σᵢ μᵢ cos θᵢ − ½ k q₃²

and the other generalised forces on q are (u₁, u₂, −d q̇₃). With link lengths ℓ = (ℓ₁, ℓ₂, ℓ₃), and inertias
I, moments S and mass m_g of the arm (a) and grip (g),

    J = m ℓ ℓᵀ + [[I_a + m_g ℓ₁², S_g ℓ₁, 0], [S_g ℓ₁, I_g, 0], [0, 0, 0]],    μ = m ℓ + (S_a + m_g ℓ₁, S_g, 0).

With the grip clamped the shaft rings at √(k / m ℓ₃²) / 2π = 4.5 Hz; with the wrist free the light grip
recoils and it rings faster. Held straight, the club is that of `swing.py`. The parameters are illustrative.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array, Differentiable, Model, ShapeError, Trajectory, simulate
from lib.dynamics.arrays import vector
from lib.systems.chain import Chain, Link, points

TOP = (-2.4, -1.6, 0.0, 0.0, 0.0, 0.0)
"""The state at the top of the backswing, at rest with a straight shaft."""

TORQUE = (110.0, 18.0)
"""The torques that the reference downswing builds up to, N·m."""

RISE_TIME = 0.03
"""The time constant of that build-up, s."""

DURATION = 0.36
"""How long the reference is simulated, s. It runs past the ball, so that slower swings reach it too."""

# A Bézier curve rounds off the kink at the spring. It leaves along the grip and ends at the head.
_SHARES_OF_LINKS = np.array([[0, 0, 0], *([1, s * (2 - s), s * s] for s in np.linspace(0, 1, 13))])


class Parameters(NamedTuple):
    """A moment is a mass times the distance from the link's pivot to its centre of mass."""

    arm_length: float = 0.62  # m, shoulder to wrist
    arm_inertia: float = 1.15  # kg·m², about the shoulder
    arm_moment: float = 2.0  # kg·m
    grip_length: float = 0.35  # m, wrist to spring
    grip_mass: float = 0.11  # kg
    grip_inertia: float = 0.0138  # kg·m², about the wrist
    grip_moment: float = 0.028  # kg·m
    shaft_length: float = 0.75  # m, spring to head
    head_mass: float = 0.22  # kg
    stiffness: float = 100.0  # N·m/rad
    damping: float = 0.3  # N·m·s/rad
    g: float = 9.81  # m/s²

    def lengths(self) -> Any:
        """ℓ, shape (3,)."""
        return np.array([self.arm_length, self.grip_length, self.shaft_length])

    def chain(self) -> Chain:
        """The three rigid links, without the spring and damper."""
        arm = Link(self.arm_length, 0.0, self.arm_moment, self.arm_inertia)  # Its mass adds nothing to these.
        grip = Link(self.grip_length, self.grip_mass, self.grip_moment, self.grip_inertia)
        return Chain.of([arm, grip, Link.point_mass(self.shaft_length, self.head_mass)], self.g)


def _forces(x: Array, u: Array, p: Parameters) -> dict[str, Any]:
    shoulder, wrist = x[6:] if len(x) > 6 else u  # `activated` keeps its torques in the state.
    return {
        "shoulder": np.array([shoulder, 0, 0]),
        "wrist": np.array([0, wrist, 0]),
        "gravity": -p.chain().gravity(x[:3]),
        "spring": np.array([0, 0, -p.stiffness * x[2]]),
        "damping": np.array([0, 0, -p.damping * x[5]]),
        "inertial": p.chain().inertial_force(x[:3], x[3:6]),
    }


def rates(x: Array, u: Array, t: float, **params: float) -> Any:
    """ẋ, from M(q) q̈ + h(q, q̇) = the applied, gravity, spring and damping forces. See `Parameters`."""
    p = Parameters(**params)
    return p.chain().rates(x, np.array([*u, -p.stiffness * x[2] - p.damping * x[5]]))


def activated_rates(x: Array, u: Array, t: float, activation_time: float = RISE_TIME, **params: float) -> Any:
    """ẋ with two more states, torques that lag the excitation u (N·m): τ̇ = (u − τ) / activation_time."""
    return np.concatenate([rates(x[:6], x[6:], t, **params), (u - x[6:]) / activation_time])


def _clubhead(x: Array, p: Parameters) -> Any:
    theta = np.cumsum(x[:3])
    return np.array([np.sin(theta), -np.cos(theta)]) @ p.lengths()


def _clubhead_velocity(x: Array, p: Parameters) -> Any:
    theta, omega = np.cumsum(x[:3]), np.cumsum(x[3:6])
    return np.array([np.cos(theta), np.sin(theta)]) @ (p.lengths() * omega)


def _clubhead_speed(x: Array, p: Parameters) -> Any:
    return np.hypot(*_clubhead_velocity(x, p))


def _deflection(x: Array, p: Parameters) -> Any:
    return p.shaft_length * np.sin(x[2])


def _contact(x: Array, p: Parameters) -> Any:
    # Measured from the arm, so that the angle does not wrap at the top of the backswing.
    right, up = _clubhead(x - np.eye(len(x))[0] * x[0], p)
    return x[0] + np.arctan2(right, -up)


def _momentum(x: Array, p: Parameters) -> Any:
    return p.chain().mass_matrix(x[:3]) @ x[3:6]


def _kinetic_energy(x: Array, p: Parameters) -> Any:
    return x[3:6] @ _momentum(x, p) / 2


def _potential_energy(x: Array, p: Parameters) -> Any:
    return p.stiffness * x[2] ** 2 / 2 + p.chain().potential_energy(x[:3])


@cache
def _record(formula: Callable[[Array, Parameters], Any], nx: int) -> Differentiable:
    def output(x: Array, u: Array, t: float, **params: float) -> Any:
        return formula(x, Parameters(**params))

    output.__name__ = formula.__name__.lstrip("_")
    return Differentiable(output, nx, params=Parameters()._asdict())


@cache
def _record_load(name: str, nx: int, as_power: bool) -> Differentiable:
    def load(x: Array, u: Array, t: float, **params: float) -> Any:
        force = _forces(x, u, Parameters(**params))[name]
        return force @ x[3:6] if as_power else force

    return Differentiable(load, nx, 2, Parameters()._asdict())


class _Output:
    """A `Differentiable` of the state, with the parameters of the model it is read from."""

    def __init__(self, formula: Callable[[Array, Parameters], Any]) -> None:
        self._formula = formula

    def __get__(self, swing: "FlexibleSwing | None", owner: type) -> Any:
        return self if swing is None else swing.bind(_record(self._formula, swing.nx))


class FlexibleSwing(Model):
    """The model with its outputs as attributes, so that those of `with_params(...)` have the new values."""

    clubhead = _Output(_clubhead)
    """The head's position, shape (2,), m."""
    clubhead_velocity = _Output(_clubhead_velocity)
    """Shape (2,), m/s."""
    clubhead_speed = _Output(_clubhead_speed)
    """m/s. It has no derivative at rest."""
    deflection = _Output(_deflection)
    """The head's distance from the line of the grip, m, positive when it leads."""
    contact = _Output(_contact)
    """The head's angle from straight below the shoulder, rad. It rises through zero at the ball."""
    momentum = _Output(_momentum)
    """p = M(q) q̇, shape (3,), N·m·s."""
    kinetic_energy = _Output(_kinetic_energy)
    """½ q̇ᵀ M q̇, J."""
    potential_energy = _Output(_potential_energy)
    """Of gravity, zero at shoulder height, and of the spring, J."""

    @property
    def forces(self) -> dict[str, Differentiable]:
        """Generalised forces, shape (3,) in N·m, which sum to ṗ. "inertial" is ∂(kinetic energy)/∂q."""
        return self._loads("shoulder wrist gravity spring damping inertial", as_power=False)

    @property
    def powers(self) -> dict[str, Differentiable]:
        """Force times q̇, W. Their sum is the rate of change of kinetic energy."""
        return self._loads("shoulder wrist gravity spring damping", as_power=True)

    def inertia(self, x: ArrayLike) -> Array:
        """M(q), shape (3, 3), kg·m²."""
        return self._parameters().chain().mass_matrix(vector(x, self.nx, "The state x")[:3])

    def points(self, x: ArrayLike) -> Array:
        """Shoulder, wrist, then 12 points along the bent club to the head: shape (14, 2), or (k, 14, 2)."""
        states = np.asarray(x, dtype=float)
        if states.shape[-1:] != (self.nx,):
            raise ShapeError(
                f"x has shape {states.shape}; give one state of {self.nx} numbers, or rows of them."
            )
        links = np.diff(points(states, self._parameters().lengths()), axis=-2)
        return _SHARES_OF_LINKS @ links

    def _parameters(self) -> Parameters:
        return Parameters(*(self.params[name] for name in Parameters._fields))

    def _loads(self, names: str, as_power: bool) -> dict[str, Differentiable]:
        return {name: self.bind(_record_load(name, self.nx, as_power)) for name in names.split()}


model = FlexibleSwing(rates, nx=6, nu=2, params=Parameters()._asdict())

activated = FlexibleSwing(activated_rates, nx=8, nu=2, params=Parameters()._asdict())
"""Driven by excitations. From (*TOP, 0, 0) under the constant `TORQUE` it makes the reference swing."""


def torque(t: float) -> Array:
    """The reference input, shape (2,), N·m. It builds up smoothly: a step would set the shaft ringing."""
    return -np.expm1(-t / RISE_TIME) * np.array(TORQUE)


def downswing(swing: Model = model, *, tolerance: float = 1e-10) -> Trajectory:
    """The reference: `torque` applied from `TOP` for `DURATION`, to `model` or a changed copy."""
    return simulate(swing, TOP, torque, DURATION, tolerance=tolerance)
