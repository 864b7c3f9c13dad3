"""The one gate that a reader's lists, scalars and arrays pass through."""

from math import isfinite
from typing import TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from lib import Array
from lib.dynamics.errors import NonFiniteError, ShapeError

_FLOAT = np.dtype(float)


def is_finite(array: Array) -> bool:
    """Whether a flat array holds no NaN or infinity. For a short one, Python is four times as quick as NumPy."""
    return all(map(isfinite, array.tolist())) if len(array) < 32 else bool(np.isfinite(array).all())


def is_vector(value: object, size: int) -> TypeGuard[Array]:
    """Whether `value` is already a plain array of floats with shape (size,). It need not be finite."""
    return type(value) is np.ndarray and value.dtype is _FLOAT and value.shape == (size,)


def vector(value: ArrayLike, size: int, name: str) -> Array:
    """Return `value` as a finite array of shape (size,). A scalar counts as one entry."""
    try:
        array = np.array(value, dtype=float, ndmin=1, copy=None)
    except (TypeError, ValueError) as error:
        raise ShapeError(f"{name} must be a flat list of {size} numbers, not {value!r}.") from error
    if array.shape != (size,):
        raise ShapeError(f"{name} has shape {array.shape}; give a flat list of {size} numbers.")
    if not is_finite(array):
        raise NonFiniteError(f"{name} is {array}; every entry must be a finite number.")
    return array


def matrix(value: ArrayLike, rows: int, columns: int | None, name: str) -> Array:
    """Return `value` as a finite array of shape (rows, columns); None admits any number of columns."""
    wanted = f"{rows} rows" + ("" if columns is None else f" and {columns} columns")
    try:
        array = np.atleast_2d(np.asarray(value, dtype=float))
    except (TypeError, ValueError) as error:
        raise ShapeError(f"{name} must be a matrix of numbers with {wanted}.") from error
    if array.shape != (rows, array.shape[-1] if columns is None else columns):
        raise ShapeError(f"{name} has shape {np.shape(value)}; give a matrix with {wanted}.")
    if not np.isfinite(array).all():
        raise NonFiniteError(f"{name} holds NaN or infinity; every entry must be a finite number.")
    return array
