"""Models written in NumPy, their exact derivatives, and their motions."""

from lib.dynamics.arrays import Array
from lib.dynamics.errors import (
    BlowUpError,
    DynamicsError,
    IntegrationError,
    NonFiniteError,
    ShapeError,
    TraceError,
)
from lib.dynamics.model import Differentiable, Model
from lib.dynamics.simulation import Input, Trajectory, simulate
from lib.dynamics.symbols import clip, solve, where

__all__ = [
    "Array",
    "BlowUpError",
    "Differentiable",
    "DynamicsError",
    "Input",
    "IntegrationError",
    "Model",
    "NonFiniteError",
    "ShapeError",
    "TraceError",
    "Trajectory",
    "clip",
    "simulate",
    "solve",
    "where",
]
