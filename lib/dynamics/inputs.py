"""Input histories: checked as they are read, and kept as they were when a motion was computed."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics.arrays import Array, vector
from lib.dynamics.errors import NonFiniteError, ShapeError
from lib.dynamics.freezing import frozen

Input = ArrayLike | Callable[[float], ArrayLike] | None
"""An input history: a function of time, a constant, or None for zero."""


class Signal:
    """Any `Input` as a function from a time to a finite array of shape (size,). `name` appears in errors."""

    def __init__(self, u: Input, size: int, name: str = "The input u") -> None:
        self._size, self._name = size, name
        self._function = u if callable(u) else None
        self._constant = np.zeros(size) if u is None or callable(u) else vector(u, size, name).copy()
        self._witnesses: list[tuple[float, Array]] = []

    @property
    def is_zero(self) -> bool:
        """Whether this is the constant zero."""
        return self._function is None and not self._constant.any()

    def __call__(self, t: float) -> Array:
        """The value at time t, shape (size,)."""
        if self._function is None:
            return self._constant.copy()
        try:
            value = self._function(t)
        except ValueError as error:
            if "with a sequence" not in str(error):
                raise
            raise ShapeError(
                f"{self._name} mixes numbers and arrays in one list. Return a flat list of {self._size} "
                "numbers: index each one-entry array with [0], or join them with np.hstack."
            ) from error
        try:
            return vector(value, self._size, self._name).copy()
        except (NonFiniteError, ShapeError) as error:
            raise type(error)(
                str(error).replace(self._name, f"{self._name} at t={round(t, 200):g}")
            ) from None

    def at_times(self, times: Array) -> Array:
        """The values at k times, shape (k, size)."""
        if self._function is None:
            return self._constant[None].repeat(len(times), axis=0)
        return np.array([self(t) for t in times.tolist()])

    def require_repeatable(self, span: tuple[float, float]) -> None:
        """Refuse a function that is random, or has a memory. An integrator asks for times in no fixed order."""
        if self._function is not None:
            times = np.linspace(*span, 9)[1::2].tolist()
            with suppress(NonFiniteError):  # The integrator will find the first time at which that happens.
                self._witnesses = [(t, self(t)) for t in times][::-1]
            if not self._agrees():
                raise ValueError(
                    f"{self._name} gave two different values for the same time. Make it depend on t alone: draw "
                    "any random numbers beforehand, and look them up by time."
                )

    def kept(self, steps: Array) -> "Signal":
        """A copy that later changes to the function's variables do not reach. `steps` are the integrator's."""
        if self._function is None:
            return self
        signal = Signal(frozen(self._function), self._size, self._name)
        times = ((steps[:-1] + steps[1:]) / 2)[:: 1 + len(steps) // 32].tolist()
        samples = [(t, self(t)) for t in times]
        largest = set(np.abs([value for _, value in samples]).argmax(axis=0).tolist())
        signal._witnesses = [samples[i] for i in largest | {len(samples) // 2}]
        return signal

    def require_unchanged(self) -> None:
        """Refuse to go on if something that `kept` could not copy has changed, such as a module's attribute."""
        if not self._agrees():
            raise ValueError(
                f"{self._name} no longer gives the values that it gave when the motion was computed: something "
                "that its function reads has changed. Restore that, or compute the motion again."
            )

    def _agrees(self) -> bool:
        return all(self(t).tolist() == value.tolist() for t, value in self._witnesses)
