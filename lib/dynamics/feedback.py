"""A model under a feedback policy is another model."""

from collections.abc import Callable
from typing import Any

from lib.dynamics.errors import ShapeError
from lib.dynamics.model import Differentiable, Model, Output


def closed_loop(model: Model, policy: Output) -> Model:
    """The model ẋ = f(x, κ(x, u, t), t), with the parameters of both `model` and the `policy` κ.

    The new input u is a command to the policy: `lambda x, u, t: u - K @ x` adds it to the feedback. For a
    command of another size, such as a reference state to track, pass `Differentiable(policy, nx, nu)`.
    In an output or a cost read off the closed loop, u is what reaches the plant: κ, not the command.
    """
    if not isinstance(model, Model):
        raise TypeError("closed_loop needs a Model. Wrap your function first: Model(f, nx=..., nu=...).")
    if not isinstance(policy, Differentiable):
        policy = Differentiable(policy, model.nx, model.nu)
    if (policy.nx, policy.size) != (model.nx, model.nu):
        raise ShapeError(
            f"The policy turns {policy.nx} states into {policy.size} inputs; make it take the model's "
            f"{model.nx} states and return its {model.nu} inputs."
        )
    # Sharing a name would hand the controller the plant's true value, which it may not be meant to know.
    if shared := sorted(model.params.keys() & policy.params.keys()):
        raise ValueError(
            f"The model and the policy both have a parameter {shared[0]!r}. Rename the policy's."
        )
    return _ClosedLoop(model, policy)


class _ClosedLoop(Model):
    def __init__(self, plant: Model, policy: Differentiable) -> None:
        self._plant, self._policy = plant, policy
        super().__init__(_compose(plant, policy), plant.nx, policy.nu, {**plant.params, **policy.params})

    def bind(self, output: Output) -> Differentiable:
        g, policy = self._plant.bind(output), self._policy
        if g.nu:
            g = Differentiable(_compose(g, policy), self.nx, self.nu, {**g.params, **policy.params})
        return self._share_params(g)


def _compose(outer: Differentiable, policy: Differentiable) -> Callable[..., Any]:
    def under_policy(x: Any, u: Any, t: Any, **params: Any) -> Any:
        for g in (policy, outer):
            u = g.replay(x, u, t, [params[name] for name in g.params])
        return u

    under_policy.__name__ = f"{outer.name} under {policy.name}"
    return under_policy
