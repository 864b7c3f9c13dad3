"""A direction of change, the derivative of the motion along it, and the finite change it predicts."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array, Input, Trajectory, simulate
from lib.dynamics.arrays import vector
from lib.dynamics.inputs import Signal
from lib.sensitivity.history import History, solve_along, span_of
from lib.sensitivity.switching import Jump, jumps


@dataclass(frozen=True)
class Variation(History):
    """A first variation η(t), shape (nx,), with the reference and the direction that it belongs to."""

    reference: Trajectory = field(repr=False)
    v: Signal = field(repr=False)
    params: Array  # One entry for each of the model's parameters, in their order.
    breakpoints: tuple[float, ...]


def direction(
    reference: Trajectory, v: Input, initial: ArrayLike | None, params: Mapping[str, float] | None
) -> tuple[Signal, Array, Array]:
    """The three parts of a direction, checked, with zeros for what was left out. v is kept as it is now."""
    model, push = reference.model, Signal(v, reference.model.nu, "The direction v")
    push.require_repeatable(reference.span)
    changes = model.with_params(**{**dict.fromkeys(model.params, 0.0), **(params or {})}).params
    return (
        push.kept(reference.steps),
        np.zeros(model.nx) if initial is None else vector(initial, model.nx, "The initial variation").copy(),
        np.array(list(changes.values())),
    )


def first_variation(
    reference: Trajectory,
    v: Input = None,
    *,
    initial: ArrayLike | None = None,
    params: Mapping[str, float] | None = None,
    breakpoints: Iterable[float] = (),
) -> Variation:
    """η = ∂x/∂ε at ε = 0 for the input ū + εv, the start x̄₀ + ε·initial and the parameters p̄ + ε·params.

    Solves η̇ = Aη + Bv + f_p·params. `v` has shape (nu,), `initial` (nx,), and `params` maps names to changes.
    `breakpoints` is as in `simulate`. Where the model switches, η jumps by the saltation rule.
    """
    span, model, declared = span_of(reference), reference.model, tuple(breakpoints)
    push, eta0, dp = direction(reference, v, initial, params)

    def rate(t: float, eta: Array) -> Array:
        at = reference.arguments(model, t)
        A, B = model.jacobians(*at)
        return A @ eta + B @ push(t) + (model.param_jacobian(*at) @ dp if params else 0)

    def across(jump: Jump, eta: Array) -> Array:
        return eta + jump.gap * (jump.dx @ eta + jump.du @ push(jump.time) + jump.dp @ dp)

    crossed = jumps(reference, model, inputs=v is not None, params=dp)
    resets = {jump.time: partial(across, jump) for jump in crossed}
    return Variation(
        span, solve_along(reference, rate, eta0, span, declared, resets), reference, push, dp, declared
    )


def parameter_sensitivity(reference: Trajectory, name: str) -> Variation:
    """∂x(t)/∂p for the parameter `name`, in state units per unit of p, with the start and the input held."""
    return first_variation(reference, params={name: 1.0})


def perturb(
    reference: Trajectory,
    epsilon: float,
    v: Input = None,
    *,
    initial: ArrayLike | None = None,
    params: Mapping[str, float] | None = None,
    breakpoints: Iterable[float] = (),
) -> Trajectory:
    """The nonlinear motion x_ε that x̄ + εη approximates. The direction is given as to `first_variation`."""
    span, model = span_of(reference), reference.model
    push, eta0, dp = direction(reference, v, initial, params)
    epsilon = float(vector(epsilon, 1, "The amplitude epsilon")[0])
    moved = {name: p + epsilon * change for (name, p), change in zip(model.params.items(), dp, strict=True)}
    return simulate(
        model.with_params(**moved),
        reference.x(span[0]) + epsilon * eta0,
        lambda t: reference._input(t) + epsilon * push(t),
        span,
        breakpoints=(*reference.breakpoints, *breakpoints),
        tolerance=reference.tolerance,
    )
