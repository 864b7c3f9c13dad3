"""Roots, and minima along a line."""

from ._brentq import brentq
from ._fsolve import fsolve
from ._minimize_scalar import minimize_scalar

__all__ = ["brentq", "fsolve", "minimize_scalar"]
