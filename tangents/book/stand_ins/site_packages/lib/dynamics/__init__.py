"""What `lib.rigid_body.groups` needs. Models need CasADi, and so the notebook."""

from lib.dynamics.arrays import Array
from lib.dynamics.errors import ShapeError
from lib.dynamics.symbols import solve, where

__all__ = ["Array", "ShapeError", "solve", "where"]
