"""Adaptive Gauss–Kronrod quadrature. It starts from the same points as SciPy, and so notices the same features."""

import heapq
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from math import inf, isinf
from typing import Any, NamedTuple

import numpy as np

from .._common import EPS, as_arguments, needs_notebook

MIN_LIMIT = 500
"""At least so many pieces are allowed, since SciPy extrapolates where this goes on halving."""
SEARCH_PIECES, ROUNDING = 30, 50 * EPS
NOT_CONVERGED = (
    "The integral did not converge. Check that the integrand is finite and that the integral exists. "
    "Give any jumps as `points`, or loosen `epsabs` and `epsrel`. An infinity at one end "
    "may need the notebook."
)
Function = Callable[[float], Any]


KRONROD_NODES = {
    7: (0.9914553711208126, 0.8648644233597691, 0.5860872354676911, 0.20778495500789848),
    10: (
        0.9956571630258081,
        0.9301574913557082,
        0.7808177265864169,
        0.5627571346686047,
        0.2943928627014602,
        0,
    ),
}
"""The nodes, from 1 down to 0, that Kronrod adds to Gauss's rule of each order."""


class Piece(NamedTuple):
    """The one with the largest error sorts first. `area` is the integral of the absolute value."""

    minus_error: float
    start: float
    end: float
    integral: Any
    area: float


def quad(
    func: Callable[..., Any],
    a: float,
    b: float,
    args: Any = (),
    full_output: bool = False,
    epsabs: float = 1.49e-8,
    epsrel: float = 1.49e-8,
    limit: int = 50,
    points: Any = None,
    weight: Any = None,
    wvar: Any = None,
    wopts: Any = None,
    maxp1: int = 50,
    limlst: int = 50,
    complex_func: bool = False,
) -> tuple[Any, float]:
    """The integral from a to b, and an estimate of its error. Where SciPy warns that it has failed, this raises."""
    if full_output or weight is not None or complex_func:
        raise needs_notebook(
            "quad with full_output, weight or complex_func",
            "Here it takes args, epsabs, epsrel, limit and points.",
        )
    if points is not None and (isinf(a) or isinf(b)):
        raise ValueError("Infinity inputs cannot be used with break points.")
    if a == b:
        return 0.0, 0.0
    integral, error = _integrate(
        lambda x: float(func(x, *as_arguments(args))), a, b, points, epsabs, epsrel, max(limit, MIN_LIMIT)
    )
    return float(integral), error


def quad_vec(
    f: Callable[..., Any],
    a: float,
    b: float,
    epsabs: float = 1e-200,
    epsrel: float = 1e-8,
    norm: str = "2",
    cache_size: float = 100e6,
    limit: int = 10000,
    workers: Any = 1,
    points: Any = None,
    quadrature: str | None = None,
    full_output: bool = False,
    *,
    args: Any = (),
) -> tuple[Any, float]:
    """The integral of a function that returns an array, and an estimate of the 2-norm of its error."""
    if full_output or quadrature is not None or norm != "2":
        raise needs_notebook(
            "quad_vec with full_output, quadrature or norm",
            "Here it takes args, epsabs, epsrel, limit and points.",
        )
    if points is not None and (isinf(a) or isinf(b)):
        raise needs_notebook("quad_vec with points and an infinite limit", "Here, split the integral.")
    return _integrate(lambda x: np.array(f(x, *as_arguments(args))), a, b, points, epsabs, epsrel, limit)


def _integrate(
    f: Function, a: float, b: float, points: Any, epsabs: float, epsrel: float, limit: int
) -> tuple[Any, float]:
    sign, (a, b) = (1 if a <= b else -1), sorted((float(a), float(b)))
    order, edges = 10, [a, *sorted({float(x) for x in (() if points is None else points) if a < x < b}), b]
    if isinf(a) or isinf(b):
        f, order, edges = _folded(f, a, b), 7, [0.0, 1.0]
    result = _by_halving(f, edges, order, epsabs, epsrel, limit) or _by_halving(
        _eased(f, edges), [*map(float, range(len(edges)))], order, epsabs, epsrel, limit
    )
    if result is None:
        raise RuntimeError(NOT_CONVERGED)
    return sign * result[0], result[1]


def _folded(f: Function, a: float, b: float) -> Function:
    """The integrand on (0, 1) that has the same integral as f on an infinite interval."""

    def folded(t: float) -> Any:
        distance = (1 - t) / t
        above = f((0 if a == -inf else a) + distance) if b == inf else 0
        below = f((0 if b == inf else b) - distance) if a == -inf else 0
        return (above + below) / t / t

    return folded


def _eased(f: Function, edges: list[float]) -> Function:
    """The integrand in a variable that is k at edge k, and slows there. That smooths an infinity like 1/√x."""

    def eased(u: float) -> Any:
        k = min(int(u), len(edges) - 2)
        s, width = u - k, edges[k + 1] - edges[k]
        if not edges[k] < (x := edges[k] + width * s * s * (3 - 2 * s)) < edges[k + 1]:
            raise RuntimeError(NOT_CONVERGED)
        return f(x) * 6 * width * s * (1 - s)

    return eased


def _by_halving(
    f: Function, edges: list[float], order: int, epsabs: float, epsrel: float, limit: int
) -> tuple[Any, float] | None:
    """Halve the worst piece until the total error is small. None if it never is."""
    pieces = sorted(_piece(f, start, end, order) for start, end in pairwise(edges))
    while np.isfinite(error := -sum(piece.minus_error for piece in pieces)):
        integral, area = sum(piece.integral for piece in pieces), sum(piece.area for piece in pieces)
        # Values that are tiny but not yet resolved may be the foot of a narrow peak.
        resolved = error <= area / 100 or len(pieces) >= SEARCH_PIECES
        if resolved and error <= max(epsabs, epsrel * _size(integral), 2 * ROUNDING * area):
            return integral, error
        _, start, end, *_ = heapq.heappop(pieces)
        # In a narrower piece, a node would round to the end, where f may be infinite.
        if len(pieces) >= max(limit, SEARCH_PIECES) or end - start < max(
            1000 * EPS * max(abs(start), abs(end)), 1e-100
        ):
            break
        for half in pairwise((start, (start + end) / 2, end)):
            heapq.heappush(pieces, _piece(f, half[0], half[1], order))
    return None


def _piece(f: Function, start: float, end: float, order: int) -> Piece:
    (nodes, kronrod, gauss), radius = _rule(order), (end - start) / 2
    values = np.stack([f(x) for x in ((start + end) / 2 + radius * nodes).tolist()], axis=-1)
    if not np.isfinite(values).all():
        return Piece(-inf, start, end, 0, 0)
    total = values @ kronrod
    error = _size(total - values[..., 1::2] @ gauss)
    # QUADPACK's estimate: Kronrod's sum is much the better of the two, once they nearly agree.
    if spread := _size(np.abs(values - total[..., None] / 2) @ kronrod):
        error = spread * min(1, 200 * error / spread) ** 1.5
    area = _size(np.abs(values) @ kronrod)
    return Piece(-radius * max(error, ROUNDING * area), start, end, radius * total, radius * area)


@cache
def _rule(order: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Nodes on (−1, 1), Kronrod's weights for them all, and Gauss's for every second one."""
    gauss_nodes, gauss = np.polynomial.legendre.leggauss(order)
    nodes = np.unique([*gauss_nodes, *KRONROD_NODES[order], *np.negative(KRONROD_NODES[order])])
    # Of the Legendre polynomials, only the first has an integral.
    legendre = np.polynomial.legendre.legvander(nodes, 2 * order)
    return nodes, np.linalg.solve(legendre.T, 2 * np.eye(len(nodes))[0]), gauss


def _size(value: Any) -> float:
    """The 2-norm, without squares that could overflow or vanish."""
    return float(np.hypot.reduce(np.abs(np.ravel(value)), initial=0))
