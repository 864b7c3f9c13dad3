"""The immutable record of observations: the only thing that passes from an Oracle to a Student."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.signal import savgol_filter

from lib.dynamics import Array
from lib.identify.signals import Diagnostic, HeldOut, Illustrative, Observed, Signal

AnySignal = TypeVar("AnySignal", bound=Signal)


class SeparationError(TypeError):
    """Something other than an observation was offered as evidence."""


def refuse_unobserved(offered: Any) -> None:
    """Raise if `offered` is, or directly holds, a diagnostic or an illustrative signal."""
    held = offered.values() if isinstance(offered, Mapping) else offered
    for item in held if isinstance(offered, Mapping | list | tuple) else [offered]:
        if isinstance(item, Diagnostic):
            raise SeparationError(
                f"{item.name!r} is an Oracle diagnostic: the simulation knows it, but no sensor recorded it. "
                "A diagnostic may explain a result; a fit may use only what was observed, as on a real "
                "machine. Fit run.record, and declare in the Experiment what is to be observed."
            )
        if isinstance(item, Illustrative):
            raise SeparationError(f"{item.name!r} is illustrative: made up, not observed. Fit a Record.")


@dataclass(frozen=True, init=False, eq=False, repr=False, slots=True)
class Record:
    """Signals sampled at `time` (k,), in s, all observed or all held out. Read one as `record["angle"]`.

    A signal is (k,) for one joint and (k, n) for n. `commanded` says that "torque" is the command, not what
    was delivered. `window` is the span in s over which "angle" was differentiated, or None if it was not.
    """

    time: Array
    signals: tuple[Signal, ...]
    commanded: bool
    window: float | None

    def __init__(
        self, time: ArrayLike, signals: Iterable[Signal], commanded: bool = False, window: float | None = None
    ) -> None:
        given, t = tuple(signals), Observed("time", time).values
        refuse_unobserved(given)
        if {type(signal) for signal in given} not in ({Observed}, {HeldOut}):
            raise TypeError("Give a Record a list of signals that are all Observed, or all HeldOut.")
        if t.ndim != 1 or len(t) < 2 or not np.isfinite(t).all() or not (np.diff(t) > 0).all():
            raise ValueError("The time must be a flat list of two or more finite, increasing numbers.")
        if len({signal.name for signal in given}) < len(given):
            raise ValueError("Two signals share a name; give each its own.")
        for signal in given:
            values = signal.values
            needs = f"{signal.name!r} needs a finite value or row at each of {len(t)} times"
            if values.ndim not in (1, 2) or len(values) != len(t):
                raise ValueError(f"{needs}, and has shape {values.shape}.")
            if len(bad := np.argwhere(~np.isfinite(values))):
                raise ValueError(
                    f"{needs}, and row {bad[0, 0]} is {values[bad[0, 0]]}. Drop or fill that row."
                )
        # Fresh copies, so that nothing attached to the originals comes along.
        object.__setattr__(self, "signals", tuple(type(s)(s.name, s.values, s.unit) for s in given))
        object.__setattr__(self, "time", t)
        object.__setattr__(self, "commanded", bool(commanded))
        object.__setattr__(self, "window", None if window is None else float(window))

    def __getitem__(self, name: str) -> Signal:
        for signal in self.signals:
            if signal.name == name:
                return signal
        raise KeyError(
            f"{name!r} was not observed in this {self!r}. Use one of those names or, for an Oracle's record, "
            "declare it in the Experiment."
        )

    def __repr__(self) -> str:
        names = ", ".join(signal.name for signal in self.signals)
        return f"Record({self.kind.mark}, {len(self.time)} samples of {names})"

    @property
    def kind(self) -> type[Signal]:
        """Observed or HeldOut. Whatever is computed from this record is of the same kind."""
        return type(self.signals[0])

    def rows(self, name: str) -> Array:
        """A signal's values, always shaped (k, n)."""
        return self[name].values.reshape(len(self.time), -1)

    def hold_out(self) -> "Record":
        """A copy that can score a fit, and that every fit refuses."""
        return self._as(HeldOut)

    def relabel_as_observed(self) -> "Record":
        """A copy that a fit accepts. It can no longer test that fit."""
        return self._as(Observed)

    def _as(self, kind: type[Signal]) -> "Record":
        signals = [kind(signal.name, signal.values, signal.unit) for signal in self.signals]
        return Record(self.time, signals, self.commanded, self.window)


def as_records(offered: Any, kind: type[Signal] | None = None) -> tuple[Record, ...]:
    """The gate to every fit and score: a Record or a list of them, of the given kind if there is one."""
    records = tuple(offered) if isinstance(offered, list | tuple) else (offered,)
    if not records:
        raise ValueError("The list of records is empty; give at least one.")
    for record in records:
        refuse_unobserved(record)
        if type(record) is not Record:
            raise SeparationError(
                f"Expected a Record of observations, not {type(record).__name__}. An Oracle's run also holds "
                "diagnostics, which no sensor recorded and no fit may see: pass run.record."
            )
        if kind is Observed and record.kind is HeldOut:
            raise SeparationError(
                "This record is held out: it tests a fit only while the fit has not seen it. To spend it on "
                "fitting, pass record.relabel_as_observed(), and hold out a new motion."
            )
        if kind is HeldOut and record.kind is Observed:
            raise SeparationError("A score needs a motion set aside for it: pass other_record.hold_out().")
    return records


def of_joint(signal: AnySignal, joint: int) -> AnySignal:
    """One column, counted from 0, of a signal (k, n), as a signal (k,) of the same kind."""
    return type(signal)(signal.name, signal.values.reshape(len(signal.values), -1)[:, joint], signal.unit)


def per_joint(rows: Array) -> Array:
    """Rows (k, n) in the shape that signals have: (k,) when there is one joint."""
    return rows[:, 0] if rows.shape[1] == 1 else rows


def differentiate(time: Array, values: Array, order: int, window: float) -> Array:
    """The derivative along the first axis, from a quintic fitted over `window` s around each sample.

    The window is centred, so there is no phase lag except within half a window of either end.
    """
    step = (time[-1] - time[0]) / (len(time) - 1)
    points = max(2 * round(window / step / 2) + 1, 7)
    if len(time) < points or not np.allclose(np.diff(time), step, rtol=1e-3, atol=0):
        raise ValueError(f"Differentiating needs {points} or more evenly spaced samples; resample first.")
    return savgol_filter(values, points, 5, deriv=order, delta=step, axis=0)
