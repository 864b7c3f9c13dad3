"""Solve the equations of some logs for whatever they determine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lib.dynamics import Array
from lib.identify.instruments import projection, solve
from lib.identify.record import as_records
from lib.identify.results import RESOLUTION, Estimate, as_estimates, base_columns
from lib.identify.signals import Observed
from lib.logs.equations import Equations

METHODS = {"iv": "instrumental variables", "ls": "least squares"}
_TRACE = RESOLUTION / 10  # A column with a smaller share in a dependent one keeps its own estimate.


@dataclass(frozen=True, eq=False)
class Solution:
    """`values` has an entry for every term. A combination acts through its first, and the others are zero."""

    estimates: tuple[Estimate, ...]
    values: Array


def estimate(
    parts: Sequence[Equations], units: Mapping[str, str], method: str, share: float = 1.0
) -> Solution:
    """Fit the terms in `units` to the first `share` of each stretch's travel."""
    as_records([part.record for part in parts], Observed)
    root = np.sqrt(np.vstack([p.weight * p.early(share)[:, None] for p in parts]))[..., None]

    def stacked(blocks: list[Array]) -> Array:
        return (np.vstack(blocks) * root).reshape(root.size, -1)

    Y, Z = stacked([p.regressor for p in parts]), stacked([p.instrument for p in parts])
    noise, y = (
        stacked([p.noise for p in parts]),
        stacked([p.record.rows("torque")[..., None] for p in parts])[:, 0],
    )
    # Noise makes any two columns differ, so what can be told apart is judged on the instrument's version of Y.
    clean = projection(Y, Z)
    size, own_size, blur = (np.linalg.norm(x, axis=0) for x in (clean, Z, noise))
    clean[:, np.minimum(size, own_size) <= 3 * blur] = 0
    kept, W = base_columns(clean, RESOLUTION, noise)
    W[np.abs(W) * size[kept, None] < _TRACE * size] = 0
    values = np.zeros(len(units))
    if not kept:
        return Solution((), values)
    values[kept], margins = solve(Y[:, kept], y, (clean if method == "iv" else Y)[:, kept], root.shape[1])
    return Solution(as_estimates(units, kept, W, values[kept], margins), values)
