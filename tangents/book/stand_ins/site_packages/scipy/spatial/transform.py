"""Rotations in three dimensions."""

import re
from typing import Any

import numpy as np

from .._common import needs_notebook

__all__ = ["Rotation"]


class Rotation:
    """One rotation, or a stack of them, held as unit quaternions (x, y, z, w)."""

    def __init__(self, quat: Any) -> None:
        quat = _shaped(quat, (4,), "quat")
        length = np.linalg.norm(quat, axis=-1, keepdims=True)
        if not length.all():
            raise ValueError("Found zero norm quaternions in `quat`.")
        self._quat = quat / length

    @classmethod
    def identity(cls, num: int | None = None) -> "Rotation":
        return cls.from_rotvec(np.zeros(3 if num is None else (num, 3)))

    @classmethod
    def from_quat(cls, quat: Any, *, scalar_first: bool = False) -> "Rotation":
        return cls(np.roll(quat, -1, axis=-1) if scalar_first else quat)

    @classmethod
    def from_rotvec(cls, rotvec: Any, degrees: bool = False) -> "Rotation":
        half = _shaped(np.radians(rotvec) if degrees else rotvec, (3,), "rotvec") / 2
        angle = np.linalg.norm(half, axis=-1, keepdims=True)
        return cls(np.concatenate([half * np.sinc(angle / np.pi), np.cos(angle)], axis=-1))

    @classmethod
    def from_matrix(cls, matrix: Any, *, assume_valid: bool = False) -> "Rotation":
        """The nearest rotation to each matrix."""
        R = _shaped(np.asarray_chkfinite(matrix), (3, 3), "matrix")
        if (np.linalg.det(R) <= 0).any():
            raise ValueError("Non-positive determinant (left-handed or null coordinate frame) in `matrix`.")
        if np.abs(R @ R.mT - np.eye(3)).max(initial=0) > 1e-12:
            left, _, right = np.linalg.svd(R)
            R = left @ right
        # Every row of 4 q qᵀ is a multiple of q. The one with the largest diagonal entry loses no digits.
        trace, rows = np.linalg.trace(R), np.empty((*R.shape[:-2], 4, 4))
        rows[..., :3, :3] = R + R.mT + np.multiply.outer(1 - trace, np.eye(3))
        rows[..., 3, :3] = rows[..., :3, 3] = (R - R.mT)[..., [2, 0, 1], [1, 2, 0]]
        rows[..., 3, 3] = 1 + trace
        best = np.asarray(np.linalg.diagonal(rows).argmax(axis=-1))
        return cls(np.take_along_axis(rows, best[..., None, None], axis=-2)[..., 0, :])

    @classmethod
    def from_euler(cls, seq: str, angles: Any, degrees: bool = False) -> "Rotation":
        """Turns about the fixed axes ("xyz"), or about the body's own ("XYZ")."""
        if not re.fullmatch("[xyz]{1,3}|[XYZ]{1,3}", seq) or re.search(r"(.)\1", seq):
            raise ValueError(f"Give up to three axes from xyz or from XYZ, none twice running, not {seq!r}.")
        angles, total = _shaped(np.atleast_1d(angles), (len(seq),), "angles"), cls.identity()
        for i, axis in enumerate(seq.lower()):
            turn = cls.from_rotvec(angles[..., i, None] * np.eye(3)["xyz".index(axis)], degrees)
            total = total * turn if seq.isupper() else turn * total
        return total

    def as_quat(self, canonical: bool = False, *, scalar_first: bool = False) -> np.ndarray:
        """With `canonical`, the first of w, x, y and z that is not zero is positive."""
        quat = np.roll(self._quat, 1, axis=-1)
        if canonical:
            quat *= np.sign(np.take_along_axis(quat, (quat != 0).argmax(axis=-1, keepdims=True), axis=-1))
        return quat if scalar_first else np.roll(quat, -1, axis=-1)

    def as_rotvec(self, degrees: bool = False) -> np.ndarray:
        half = np.asarray(self.magnitude())[..., None] / 2
        rotvec = 2 * self.as_quat(canonical=True)[..., :3] / np.sinc(half / np.pi)
        return np.degrees(rotvec) if degrees else rotvec

    def as_matrix(self) -> np.ndarray:
        skew = np.cross(np.eye(3), self._quat[..., None, :3])
        return np.eye(3) + 2 * self._quat[..., 3, None, None] * skew + 2 * skew @ skew

    def magnitude(self) -> Any:
        """The angle, in rad, from 0 to π."""
        return 2 * np.arctan2(np.linalg.norm(self._quat[..., :3], axis=-1), np.abs(self._quat[..., 3]))

    def inv(self) -> "Rotation":
        return Rotation(self._quat * [-1, -1, -1, 1])

    def apply(self, vectors: Any, inverse: bool = False) -> np.ndarray:
        R = self.as_matrix()
        return ((R.mT if inverse else R) @ _shaped(vectors, (3,), "vectors")[..., None])[..., 0]

    def __mul__(self, other: "Rotation") -> "Rotation":
        """`other` first, then this one."""
        if not isinstance(other, Rotation):
            return NotImplemented
        (u, a), (v, b) = np.split(self._quat, [3], axis=-1), np.split(other._quat, [3], axis=-1)
        scalar = a * b - (u * v).sum(axis=-1, keepdims=True)
        return Rotation(np.concatenate([a * v + b * u + np.cross(u, v), scalar], axis=-1))

    def __pow__(self, n: float) -> "Rotation":
        if np.ndim(n):
            raise needs_notebook("A rotation to several powers", "Here, take one at a time.")
        return Rotation.from_rotvec(n * self.as_rotvec())

    @property
    def single(self) -> bool:
        return self._quat.ndim == 1

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        if self.single:
            raise TypeError("Single rotation has no len().")
        return len(self._quat)

    def __getitem__(self, index: Any) -> "Rotation":
        if self.single:
            raise TypeError("Single rotation is not subscriptable.")
        return Rotation(self._quat[index, :])

    def __repr__(self) -> str:
        return f"Rotation.from_matrix({self.as_matrix()!r})"


def _shaped(value: Any, shape: tuple[int, ...], name: str) -> np.ndarray:
    array = np.asarray(value, dtype=float)
    if array.shape[-len(shape) :] != shape:
        raise ValueError(
            f"Expected `{name}` to have shape {shape}, or be a stack of those, got {array.shape}."
        )
    return array
