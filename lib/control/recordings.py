"""The loops that have been recorded for a problem's functions, kept for the next solve."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lib.dynamics import Array, Differentiable
from lib.dynamics.scan import Scan, hessian, jacobian

KEPT = 128

_scans: dict[tuple[Any, ...], Scan] = {}


def recorded(key: tuple[Any, ...], make: Callable[[], Scan]) -> Scan:
    """The loop stored under `key`, or a new one. A key holds the traces of the functions that it runs."""
    scan = _scans.pop(key, None) or make()
    _scans[key] = scan
    if len(_scans) > KEPT:
        del _scans[next(iter(_scans))]
    return scan


def expansion(g: Differentiable, points: Array, *, curvature: bool = False) -> list[Array]:
    """At k rows (x, u, t): g (k, size), its Jacobian in z = (x, u), and with `curvature` a scalar g's Hessian."""
    width = points.shape[1] - 1

    def body(nothing: Any, row: Any, params: Any) -> Any:
        value = g.replay(row[: g.nx], row[g.nx : -1], row[-1], params)
        second = hessian(value[0], row[:-1]).ravel() if curvature else []
        return nothing, [*value, *jacobian(value, row[:-1]).ravel(), *second]

    scan = recorded(
        ("expansion", g._trace, width, curvature), lambda: Scan(body, 0, width + 1, len(g.params))
    )
    _, outputs = scan(np.empty(0), points, np.array(list(g.params.values())))
    first, second = g.size, g.size * (1 + width)
    parts = [outputs[:, :first], outputs[:, first:second].reshape(-1, g.size, width)]
    if curvature:
        parts.append(outputs[:, second:].reshape(-1, width, width))
    return parts
