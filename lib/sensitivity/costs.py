"""Integrals along a motion, and the gradient of a cost from one backward pass."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array, Differentiable, Input, Output, ShapeError, Trajectory
from lib.dynamics.switches import SAME_TIME
from lib.sensitivity.endpoint import At, end_time, param_columns, partials, time_gradient
from lib.sensitivity.history import History, solve_along, span_of
from lib.sensitivity.switching import jumps
from lib.sensitivity.variations import direction


def accumulate(reference: Trajectory, integrand: Output) -> History:
    """∫ integrand(x, u, s) ds from the start to t, shape (size,): an impulse, say, or a work."""
    span = span_of(reference)
    return _integral(reference, reference.bind(integrand), span)


def cost(
    reference: Trajectory, terminal: Output | None = None, running: Output | None = None, *, at: At = None
) -> float:
    """𝒥 = terminal(x(T), T) + ∫ running(x, u, t) dt, up to the time or event `at`. Both are scalars."""
    T = end_time(reference, at)
    phi, L = _terms(reference, terminal, running)
    total = 0.0 if running is None else _integral(reference, L, (reference.span[0], T)).final[0]
    return float(total + phi(*reference.arguments(phi, T))[0])


@dataclass(frozen=True)
class Adjoint:
    """The gradient of a cost 𝒥 in everything that it depends on."""

    costate: History  # λ(t), shape (nx,): the gradient of the remaining cost in x(t).
    density: History  # L_u + Bᵀλ, shape (nu,): cost per input unit per second.
    initial: Array  # ∂𝒥/∂x₀ = λ(t₀), shape (nx,).
    params: dict[str, float]  # ∂𝒥/∂p for each of the model's parameters.
    reference: Trajectory = field(repr=False)

    def derivative(
        self,
        v: Input = None,
        *,
        initial: ArrayLike | None = None,
        params: Mapping[str, float] | None = None,
        breakpoints: Iterable[float] = (),
    ) -> float:
        """d𝒥/dε = ∫ density·v dt + λ(t₀)·initial + ∂𝒥/∂p·params, for a direction as in `first_variation`."""
        push, eta0, dp = direction(self.reference, v, initial, params)
        total = self.initial @ eta0 + np.dot(list(self.params.values()), dp)
        if v is not None:
            span = self.density.span
            integral = solve_along(
                self.reference, lambda t, _: self.density(t) @ push(t), np.zeros(1), span, breakpoints
            )
            total += integral(span[1])[0]
        return float(total)


def adjoint(
    reference: Trajectory, terminal: Output | None = None, running: Output | None = None, *, at: At = None
) -> Adjoint:
    """The gradient of `cost` with the same arguments, from λ̇ = −Aᵀλ − L_x and λ(T) = φ_x.

    The input history is replayed; under a policy, simulate `closed_loop(model, policy)` as the
    reference. At an `Event`, λ(T) gains −(φ̇ + L) c_x / ċ.
    """
    T, start, model = end_time(reference, at), reference.span[0], reference.model
    phi, L = _terms(reference, terminal, running)
    jacobian, phi_rate = partials(reference, phi, T)
    moment = SAME_TIME * (reference.span[1] - start)
    L_on_arrival = L(*reference.arguments(L, max(start, T - moment / 100)))
    final = jacobian[0] + (phi_rate + L_on_arrival) * time_gradient(reference, at)
    to_model = param_columns(model, L, np.eye(len(L.params)))

    # A parameter is a state with zero rate, so its gradient rides along as more entries of the costate.
    def rate(t: float, y: Array) -> Array:
        x, u, t = reference.arguments(model, t)
        total = y[: model.nx] @ np.concatenate(
            [model.jacobians(x, u, t)[0], model.param_jacobian(x, u, t)], axis=1
        )
        if running is not None:
            u = u if L.nu else None
            total += np.hstack([L.jacobians(x, u, t)[0], L.param_jacobian(x, u, t) @ to_model])[0]
        return -total

    # Where f or L jumps, so does H = L + λ·f, and the cost gains H⁻ − H⁺ for each second that the jump is delayed.
    def across(time: float, y: Array) -> Array:
        total = y.copy()
        for jump in in_model:
            if abs(jump.time - time) < moment:
                total += y[: model.nx] @ jump.gap * np.concatenate([jump.dx, jump.dp])
        for jump in in_cost:
            if abs(jump.time - time) < moment:
                total += jump.gap[0] * np.concatenate([jump.dx, jump.dp])
        return total

    in_model, in_cost = (jumps(reference, g, inputs=True, params=True) for g in (model, L))
    resets: dict[float, Callable[[Array], Array]] = {}
    for jump in (*in_model, *in_cost):
        if jump.time < T and all(abs(jump.time - time) >= moment for time in resets):
            jump.require_density()
            resets[jump.time] = partial(across, jump.time)
    y = solve_along(reference, rate, final, (T, start), resets=resets)

    def density(t: float) -> Array:
        L_u = L.jacobians(*reference.arguments(L, t))[1][0] if L.nu else 0
        return L_u + y(t)[: model.nx] @ reference.jacobians(t)[1]

    initial, params = np.split(y(start), [model.nx])
    return Adjoint(
        History((start, T), lambda t: y(t)[: model.nx]),
        History((start, T), density),
        initial,
        dict(zip(model.params, params.tolist(), strict=True)),
        reference,
    )


def _integral(reference: Trajectory, g: Differentiable, span: tuple[float, float]) -> History:
    total = solve_along(reference, lambda t, _: g(*reference.arguments(g, t)), np.zeros(g.size), span)
    return History(span, total)


def _terms(reference: Trajectory, terminal: Output | None, running: Output | None) -> list[Differentiable]:
    if terminal is None and running is None:
        raise ValueError("There is no cost. Give terminal=, running= or both, as functions of (x, u, t).")
    model = reference.model
    terms = [
        Differentiable(lambda x, u, t: 0.0, model.nx) if term is None else reference.bind(term)
        for term in (terminal, running)
    ]
    for name, term in zip(("terminal", "running"), terms, strict=True):
        if term.size != 1:
            raise ShapeError(f"The {name} cost returns {term.size} numbers; return one.")
    return terms
