"""What a switch inside the model or the cost does to a variation.

If a rate F jumps at a time τ, and τ moves by δτ, then the integral of F changes by (F⁻ − F⁺) δτ.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array, Differentiable, SwitchError, Trajectory
from lib.dynamics.switches import switches
from lib.sensitivity.endpoint import param_columns


@dataclass(frozen=True)
class Jump:
    """A switch at `time`. `gap` is F⁻ − F⁺, and `dx`, `du` and `dp` are ∂τ/∂x, ∂τ/∂u and ∂τ/∂(model's parameters)."""

    time: float
    gap: Array
    dx: Array
    du: Array
    dp: Array

    @property
    def saltation(self) -> Array:
        """For a switch in the model: the matrix that carries a change of state across it."""
        return np.eye(len(self.dx)) + np.outer(self.gap, self.dx)

    def require_density(self) -> None:
        """A kernel or a gradient density is an ordinary function only if the input does not set the switch off."""
        if self.du.any():
            raise SwitchError(
                f"The input sets off a switch at t={self.time:.6g}, so its effect has an impulse there, and no "
                "density. Use first_variation for one direction, or smooth the switch."
            )


def jumps(
    reference: Trajectory, g: Differentiable, *, inputs: bool = False, params: ArrayLike = False
) -> list[Jump]:
    """Where g jumps along the reference. The state may vary, and so may `inputs`, and the `params` that are not 0."""
    model = reference.model
    to_model = param_columns(model, g, np.eye(len(g.params)))
    changed = to_model @ np.broadcast_to(np.not_equal(params, 0), len(model.params))
    found = []
    for switch in switches(reference, g, np.concatenate([np.ones(g.nx), np.full(g.nu, inputs), changed])):
        before, after = (g(*reference.arguments(g, t)) for t in (switch.before, switch.after))
        dx, du, dp = np.split(switch.shift, [g.nx, g.nx + g.nu])
        found.append(Jump(switch.after, before - after, dx, du, dp @ to_model))
    return found
