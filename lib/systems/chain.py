"""The equations of n rigid links hinged end to end in a vertical plane, the first on a fixed pivot.

q₁ is the first link's angle from straight down, and each later qᵢ is measured from the line of the link before,
all positive anticlockwise. In the links' angles from straight down, θᵢ = q₁ + … + qᵢ, the Lagrangian is

    L = ½ Σᵢⱼ Jᵢⱼ cos(θᵢ − θⱼ) θ̇ᵢ θ̇ⱼ + g Σᵢ μᵢ cos θᵢ

with constant J and μ. So the net torque on link i, that of its own joint less that of the next, is

    τᵢ − τᵢ₊₁ = Σⱼ Jᵢⱼ cos(θᵢ − θⱼ) θ̈ⱼ + Σⱼ Jᵢⱼ sin(θᵢ − θⱼ) θ̇ⱼ² + g μᵢ sin θᵢ
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array

G = 9.81  # m/s²


@dataclass(frozen=True)
class Link:
    """A rigid link, whose centre of mass lies on the line from its own joint to the next."""

    length: float
    """From its joint to the next, or to the tip, m."""
    mass: float
    """kg."""
    moment: float
    """The mass times the distance from its joint to its centre of mass, kg·m."""
    inertia: float
    """About its joint, kg·m²."""

    @classmethod
    def point_mass(cls, length: float, mass: float) -> "Link":
        """A light rod with all its mass at the far end."""
        return cls(length, mass, mass * length, mass * length**2)

    @classmethod
    def rod(cls, length: float, mass: float) -> "Link":
        """A thin, uniform rod."""
        return cls(length, mass, mass * length / 2, mass * length**2 / 3)


@dataclass(frozen=True)
class Chain:
    """The equations of motion of n links hinged end to end in a vertical plane.

    J (n, n) is in kg·m² and μ (n,) in kg·m. `origin` is where q₁ is zero, in rad from straight down.
    q, v and a are the joints' angles, rates and accelerations, shape (n,). Every method works inside a `Model`.
    """

    J: Sequence[Sequence[float]]
    mu: Sequence[float]
    g: float = G
    origin: float = 0.0

    @classmethod
    def of(cls, links: Sequence[Link], g: float = G, origin: float = 0.0) -> "Chain":
        """The chain of these links, listed from the fixed pivot outwards."""
        n = len(links)
        carried = [sum(link.mass for link in links[i + 1 :]) for i in range(n)]
        mu = [link.moment + mass * link.length for link, mass in zip(links, carried, strict=True)]
        J = [[links[min(i, j)].length * mu[max(i, j)] for j in range(n)] for i in range(n)]
        for i, link in enumerate(links):
            J[i][i] = link.inertia + carried[i] * link.length**2
        return cls(J, mu, g, origin)

    def rates(self, x: Array, torque: Any) -> Any:
        """The forward dynamics: ẋ for the state x = (q, q̇), under the joints' torques (n,) in N·m."""
        q, v = np.split(np.asarray(x), 2)
        # Solving for θ̈ takes half the arithmetic of solving for q̈, since that matrix has a constant diagonal.
        net = np.asarray(torque) - np.append(torque[1:], 0) - self._whirl(q, v) - self._weights(q)
        absolute = _solve(np.array(self._link_matrix(q)), net)
        return np.concatenate([v, absolute[:1], np.diff(absolute)])

    def torques(self, q: Array, v: Array, a: Array) -> dict[str, Array]:
        """The inverse dynamics, as parts that sum to τ, in N·m. The motion may also be rows, (k, n).

        "inertia" is the diagonal of M times q̈; "coupling" is the rest of M q̈, with C q̇; "gravity" is g(q).
        """
        M, joints = self._joint_matrix(q), range(len(self.mu))
        coriolis = _outboard(self._whirl(q, v))
        coupling = [sum((M[i][j] * a.T[j] for j in joints if j != i), coriolis[i]) for i in joints]
        return {
            "inertia": np.array([M[i][i] * a.T[i] for i in joints]).T,
            "coupling": np.array(coupling).T,
            "gravity": self.gravity(q),
        }

    def mass_matrix(self, q: Array) -> Any:
        """M(q), shape (n, n), kg·m²."""
        return np.array(self._joint_matrix(q))

    def gravity(self, q: Array) -> Any:
        """g(q), the torques that hold the chain still, N·m. The posture may also be rows, (k, n)."""
        return np.array(_outboard(self._weights(q))).T

    def inertial_force(self, q: Array, v: Array) -> Any:
        """∂(kinetic energy)/∂q at fixed q̇, shape (n,), N·m."""
        rate, force = np.cumsum(v), [0.0] * len(self.mu)
        for i, j in combinations(range(len(self.mu)), 2):
            pull = self.J[i][j] * np.sin(_bend(q, i, j)) * rate[i] * rate[j]
            for joint in range(
                i + 1, j + 1
            ):  # Only the joints between two links change the angle between them.
                force[joint] = force[joint] - pull
        return np.array(force)

    def potential_energy(self, q: Array) -> Any:
        """Of gravity, J. It is zero with every link level with the pivot."""
        return -self.g * sum(mu * np.cos(theta) for mu, theta in zip(self.mu, self._angles(q), strict=True))

    # Below, a list has one entry for each link: a number, a symbol, or an array over the rows of a record.

    def _angles(self, q: Array) -> list[Any]:
        return list(accumulate(q.T, initial=self.origin))[1:]

    def _weights(self, q: Array) -> list[Any]:
        """g μᵢ sin θᵢ."""
        return [self.g * mu * np.sin(theta) for mu, theta in zip(self.mu, self._angles(q), strict=True)]

    def _whirl(self, q: Array, v: Array) -> list[Any]:
        """Σⱼ Jᵢⱼ sin(θᵢ − θⱼ) θ̇ⱼ²."""
        squared = [rate**2 for rate in accumulate(v.T)]
        whirl = [0 * rate for rate in squared]
        for i, j in combinations(range(len(self.mu)), 2):
            lever = self.J[i][j] * np.sin(_bend(q, i, j))
            whirl[i] = whirl[i] - lever * squared[j]
            whirl[j] = whirl[j] + lever * squared[i]
        return whirl

    def _link_matrix(self, q: Array) -> list[list[Any]]:
        """Jᵢⱼ cos(θᵢ − θⱼ)."""
        matrix = [list(row) for row in self.J]
        for i, j in combinations(range(len(self.mu)), 2):
            matrix[i][j] = matrix[j][i] = self.J[i][j] * np.cos(_bend(q, i, j))
        return matrix

    def _joint_matrix(self, q: Array) -> list[list[Any]]:
        rows = [_outboard(row) for row in self._link_matrix(q)]
        return [_outboard(column) for column in zip(*rows, strict=True)]


def _solve(matrix: Any, forces: Any) -> Any:
    """Gaussian elimination from the last link inwards. It records fewer operations than a general solver."""
    if len(forces) == 1:
        return forces / matrix[0]
    shared, own = matrix[-1, :-1], matrix[-1, -1]
    ratios, alone = shared / own, forces[-1] / own
    inner = _solve(matrix[:-1, :-1] - np.outer(shared, ratios), forces[:-1] - shared * alone)
    return np.append(inner, alone - ratios @ inner)


def _bend(q: Array, i: int, j: int) -> Any:
    """θⱼ − θᵢ, for i < j."""
    return sum(q.T[i + 2 : j + 1], q.T[i + 1])


def _outboard(per_link: Sequence[Any]) -> list[Any]:
    """For each joint, the sum over the links that it carries."""
    return list(accumulate(per_link[::-1]))[::-1]


def points(x: ArrayLike, lengths: Sequence[float], origin: float = 0.0) -> Array:
    """The pivot and the far end of each link in m, to the right and up, from a posture q or a state (q, q̇).

    The shape is (n + 1, 2), or (k, n + 1, 2) for k rows. `origin` is as for a `Chain`.
    """
    theta = origin + np.asarray(x, dtype=float)[..., : len(lengths)].cumsum(axis=-1)
    links = np.zeros((*theta.shape[:-1], len(lengths) + 1, 2))
    links[..., 1:, 0], links[..., 1:, 1] = np.sin(theta) * lengths, -np.cos(theta) * lengths
    return links.cumsum(axis=-2)


def depth(q: Array, lengths: Sequence[float]) -> tuple[Any, Array]:
    """How far the tip is below the pivot, m, and the gradient of that in q, which is (n,) or (k, n)."""
    links = list(zip(lengths, accumulate(q.T), strict=True))
    gradient = _outboard([-length * np.sin(theta) for length, theta in links])
    return sum(length * np.cos(theta) for length, theta in links), np.array(gradient).T
