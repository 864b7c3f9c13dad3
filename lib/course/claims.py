"""Checks of what a lesson says. Fatal in the build; advice in a notebook, where the model may have been changed."""

from html import escape

import numpy as np
from numpy.typing import ArrayLike

from lib import host


def expect(holds: bool | np.bool_, claim: str) -> None:
    """Check a statement that the prose makes. Silent when it holds."""
    if not isinstance(holds, bool | np.bool_):
        raise TypeError(
            f"expect needs True or False for {claim!r}, not {holds!r}. Use a comparison, with .all()."
        )
    if holds:
        return
    if host.in_build():
        raise AssertionError(f"The lesson claims something that does not hold: {claim}")
    message = f"This differs from the book, as it may if you changed the model: {claim}"
    host.show_html(f'<p class="tr-note">{escape(message)}</p>', message)


def expect_close(
    value: ArrayLike, expected: ArrayLike, claim: str, *, rtol: float = 1e-6, atol: float = 0.0
) -> None:
    """Check that each entry of `value` is within `atol + rtol * |expected|` of `expected`."""
    got, wanted = np.asarray(value, dtype=float), np.asarray(expected, dtype=float)
    comparable = got.size > 0 and (wanted.ndim == 0 or got.shape == wanted.shape)
    with np.printoptions(precision=9, threshold=8):
        detail = f"{claim} (computed {got}, expected {wanted})"
    expect(comparable and bool(np.allclose(got, wanted, rtol=rtol, atol=atol)), detail)
