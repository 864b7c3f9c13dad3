"""The surfaces on which a recorded function changes branch: those of where, np.sign, np.abs, clip and the like."""

from collections.abc import Callable
from typing import Any

import casadi as ca


def _zigzag(a: Any) -> Any:
    """A triangle wave that changes sign exactly at each whole number."""
    nearest = ca.floor(a + 0.5)
    return (a - nearest) * (1 - 2 * ca.fabs(ca.fmod(nearest, 2)))


# For each operation, a quantity that changes sign where it changes branch.
_JUMPS: dict[int, Callable[..., Any]] = {
    ca.OP_LT: ca.minus,
    ca.OP_LE: ca.minus,
    ca.OP_EQ: ca.minus,
    ca.OP_NE: ca.minus,
    ca.OP_FLOOR: _zigzag,
    ca.OP_CEIL: _zigzag,
    ca.OP_SIGN: lambda a: a,
    ca.OP_ATAN2: lambda a, b: a,
}
_CORNERS: dict[int, Callable[..., Any]] = {
    ca.OP_FMIN: ca.minus,
    ca.OP_FMAX: ca.minus,
    ca.OP_FABS: lambda a: a,
}


def surfaces_of(value: Any, point: Any) -> tuple[Any, int]:
    """A column s(point) that is zero on each surface, and how many of its first entries can make `value` jump.

    On the others only the derivative can jump. A surface in time alone, the last entry of `point`, is left out.
    """
    function = ca.Function("f", [point], [value])
    operations = [function.instruction_id(k) for k in range(function.n_instructions())]
    if not (_JUMPS.keys() | _CORNERS.keys()) & set(operations):
        return ca.SX(0, 1), 0
    nodes = function.instructions_sx()

    def column(rules: dict[int, Callable[..., Any]]) -> Any:
        found = [(rules[op], nodes[k]) for k, op in enumerate(operations) if op in rules]
        s = ca.vertcat(ca.SX(0, 1), *(rule(*map(node.dep, range(node.n_dep()))) for rule, node in found))
        # A comparison has no derivative, so a surface that is itself made of comparisons drops out here too.
        moves = sorted(set(ca.jacobian(s, point[:-1]).sparsity().row()))
        return ca.vertcat(ca.SX(0, 1), *(s[i] for i in moves))

    jumps = column(_JUMPS)
    return ca.vertcat(jumps, column(_CORNERS)), jumps.numel()
