"""Natural units for a problem, so that nothing in a solver depends on the units that it was written in.

Every derivative has units made of those of the states, the inputs, the cost and the constraints. We choose
these so that no derivative is much above one, by a fit to the logarithms. Rescaling a variable then
rescales its unit and changes nothing else.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lib.control.problem import Problem
from lib.control.recordings import expansion
from lib.dynamics import Array, Differentiable

ROUNDS, STEEPNESS = 40, 10


class Magnitudes(NamedTuple):
    """`values` (…), each of which becomes value · Π unitᵢ^powerᵢ in the new units; `powers` is (…, units).

    `pull` says how much it matters that they are not far below one. A tiny derivative is harmless, and may be
    mere rounding, whereas a unit should not be far above the range that its variable really covers.
    """

    values: ArrayLike
    powers: Array
    pull: float = 0.1


class Units(NamedTuple):
    """A natural size for each state `x` (n,), each input `u` (m,), the `cost`, and each of the `constraints`."""

    x: Array
    u: Array
    cost: float
    constraints: Array


def balance(groups: Sequence[Magnitudes]) -> Array:
    """The units that bring the magnitudes near one, or below it. A unit that nothing determines is about one."""
    values = np.abs(np.concatenate([np.ravel(group.values) for group in groups]))
    powers = np.vstack([group.powers.reshape(-1, group.powers.shape[-1]) for group in groups])
    pulls = np.concatenate([np.full(np.size(group.values), group.pull) for group in groups])
    telling = np.isfinite(values) & (values > 0)
    logs, powers, pulls = np.log(values[telling]), powers[telling], pulls[telling]
    # Steep least squares above one and least absolute values below it, by reweighting.
    weights, anchor = pulls, 1e-10 * np.eye(powers.shape[1])
    for _ in range(ROUNDS):
        weighted = powers.T * weights
        units = np.linalg.solve(weighted @ powers + anchor, -weighted @ logs)
        scaled = logs + powers @ units
        wanted = pulls / np.hypot(1, scaled) + STEEPNESS * np.tanh(np.maximum(scaled, 0))
        weights = np.sqrt(weights * wanted)
    return np.exp(units)


def natural_units(
    problem: Problem,
    x: Array,
    u: Array,
    t0: float,
    path: Differentiable | None = None,
    final: Differentiable | None = None,
) -> Units:
    """The units of `problem` near the motion x (N + 1, n), u (N, m). The path's constraints precede the final."""
    (N, m), n = u.shape, x.shape[1]
    nodes = np.column_stack([x, np.vstack([u, np.zeros(m)]), problem.times(t0)])
    constraints = [(g, points) for g, points in [(path, nodes[:-1]), (final, nodes[-1:])] if g is not None]
    # Row i of `basis` is the power of each unit in unit i itself.
    basis = np.eye(n + m + 1 + sum(g.size for g, _ in constraints))
    variables, states, inputs, cost = basis[: n + m], basis[:n], basis[n : n + m], basis[n + m]

    change = expansion(problem.step, nodes[:-1])[1] - np.eye(n, n + m)
    groups = [
        Magnitudes(np.ptp(x, axis=0) + 1e-6 * _largest(x), -states, pull=1),
        Magnitudes(_largest(u), -inputs, pull=1),
        Magnitudes(
            1 / np.where(problem.upper > problem.lower, problem.upper - problem.lower, np.inf), inputs
        ),
        Magnitudes(N * _largest(change), variables - states[:, None]),
    ]
    for g, points in [(problem.running, nodes[:-1]), (problem.terminal, nodes[-1:])]:
        value, slope, curvature = map(_largest, expansion(g, points, curvature=True))
        groups.append(Magnitudes(len(points) * slope, variables - cost))
        groups.append(Magnitudes(len(points) * curvature, variables + variables[:, None] - cost))
        # How far the cost asks each variable to go, since a first guess may not move at all.
        with np.errstate(all="ignore"):
            distance = np.minimum(value / slope[0], slope[0] / np.diag(curvature))
        groups.append(Magnitudes(distance, -variables))
    first = n + m + 1
    for g, points in constraints:
        (value, slope), own = expansion(g, points), basis[first : first + g.size]
        groups.append(Magnitudes(_largest(slope), variables - own[:, None]))
        groups.append(Magnitudes(_largest(np.maximum(value, 0)), -own, pull=1))
        # The room that a constraint leaves may be vast, so it only settles what nothing else does.
        groups.append(Magnitudes(_largest(value) ** 0.01, -0.01 * own, pull=1))
        first += g.size
    units = balance(groups)
    return Units(units[:n], units[n : n + m], float(units[n + m]), units[n + m + 1 :])


def linear_units(A: Array, B: Array, R: Array, Q: Array) -> Array:
    """Natural units (n,) for the states of a linear system with the weights R and Q, where the cost's unit is one."""
    states = np.eye(len(A))
    reach = np.abs(B) @ (1 / np.sqrt(np.diag(R)))
    return balance(
        [
            Magnitudes(A, states - states[:, None]),
            Magnitudes(reach, -states),
            Magnitudes(np.sqrt(np.diag(Q)), states),
        ]
    )


def _largest(along: Array) -> Array:
    return np.abs(np.nan_to_num(along, posinf=0, neginf=0)).max(axis=0)
