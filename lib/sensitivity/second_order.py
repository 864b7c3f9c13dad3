"""What first variations leave out: second variations, and the residual of four finite motions."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array, Input, Output, SwitchError, Trajectory
from lib.dynamics.arrays import vector
from lib.dynamics.inputs import Signal
from lib.dynamics.switches import Switch, switches
from lib.sensitivity.history import History, solve_along, span_of
from lib.sensitivity.switching import jumps
from lib.sensitivity.variations import Variation, perturb


def second_variation(first: Variation, second: Variation | None = None) -> History:
    """η₁₂ = ∂²x/∂ε₁∂ε₂, shape (nx,), from two first variations in the input or the initial state.

    Solves η̇₁₂ = Aη₁₂ + f_zz[z₁, z₂] with zᵢ = (ξᵢ, vᵢ); the interaction is r ≈ ε²η₁₂, with no ½. Given one
    variation, it is the self variation η₁₁, and x_ε ≈ x̄ + εξ + ½ε²η₁₁.
    """
    pair = (first, first if second is None else second)
    if not all(isinstance(xi, Variation) for xi in pair):
        raise TypeError("second_variation takes results of first_variation(reference, v).")
    reference, model = first.reference, first.reference.model
    if pair[1].reference is not reference:
        raise ValueError("The two variations are about different references. Compute both from the same one.")
    if any(xi.params.any() for xi in pair):
        raise ValueError(
            "Second variations in a parameter are not available. Make it a state with zero rate."
        )
    span = span_of(reference)
    for xi in pair:
        xi.v.require_unchanged()
    inputs = not all(xi.v.is_zero for xi in pair)
    if crossed := jumps(reference, model, inputs=inputs):
        raise SwitchError(
            f"The model jumps at t={crossed[0].time:.6g}, and saltation carries only first variations across "
            "a jump. Stop before it, smooth the switch, or use interaction for finite changes."
        )

    def directions(t: float) -> list[Array]:
        return [np.concatenate([xi(t), xi.v(t)]) for xi in pair]

    def rate(t: float, eta: Array) -> Array:
        at, (z1, z2) = reference.arguments(model, t), directions(t)
        return model.jacobians(*at)[0] @ eta + model.hessian(*at) @ z2 @ z1

    # At a corner of f, such as a saturation, f_zz holds an impulse: [A, B] jumps, at a time that z₁ moves.
    def across(corner: Switch, eta: Array) -> Array:
        before, after = (np.hstack(reference.jacobians(t)) for t in (corner.before, corner.after))
        z1, z2 = directions(corner.before)
        return eta + (before - after) @ z2 * (corner.shift[: len(z1)] @ z1)

    varied = np.concatenate([np.ones(model.nx), np.full(model.nu, inputs), np.zeros(len(model.params))])
    resets = {corner.after: partial(across, corner) for corner in switches(reference, model, varied, order=1)}
    declared = (*pair[0].breakpoints, *pair[1].breakpoints)
    return History(span, solve_along(reference, rate, np.zeros(model.nx), span, declared, resets))


@dataclass(frozen=True)
class Interaction:
    """Four motions from one start: under ū, ū + εv₁, ū + εv₂ and ū + ε(v₁ + v₂)."""

    x00: Trajectory
    x10: Trajectory
    x01: Trajectory
    x11: Trajectory

    def residual(self, t: ArrayLike, output: Output | None = None) -> Array:
        """r = x₁₁ − x₁₀ − x₀₁ + x₀₀, or that sum for an `output`: shape (size,), or (k, size) at k times."""
        y00, y10, y01, y11 = (
            run.x(t) if output is None else run.output(output, t)
            for run in (self.x00, self.x10, self.x01, self.x11)
        )
        return (y11 - y10) - (y01 - y00)

    def chi(
        self, t: ArrayLike, output: Output | None = None, *, scales: ArrayLike, size: float = 1.0
    ) -> Array:
        """χ = ‖r / scales‖₂ / size: a number, or shape (k,) at k times.

        `scales` has one entry for each entry of r, in its units. `size` is the response that r is compared
        with, measured in those scales.
        """
        r = self.residual(t, output)
        divisors = vector(scales, r.shape[-1], "scales"), vector(size, 1, "size")
        if any((divisor <= 0).any() for divisor in divisors):
            raise ValueError(
                f"scales is {scales!s} and size is {size}; χ divides by them, so make all positive."
            )
        return np.linalg.norm(r / divisors[0], axis=-1) / divisors[1][0]


def interaction(
    reference: Trajectory, epsilon: float, v1: Input, v2: Input, *, breakpoints: Iterable[float] = ()
) -> Interaction:
    """Simulate the input directions `v1` and `v2`, shape (nu,), times `epsilon`: apart, then together."""
    span_of(reference)
    a = Signal(v1, reference.model.nu, "The direction v1").kept(reference.steps)
    b = Signal(v2, reference.model.nu, "The direction v2").kept(reference.steps)
    declared = tuple(breakpoints)
    runs = (perturb(reference, epsilon, v, breakpoints=declared) for v in (a, b, lambda t: a(t) + b(t)))
    return Interaction(reference, *runs)
