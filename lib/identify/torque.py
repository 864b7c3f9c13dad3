"""Fitting by torque residual: least squares on an exact motion, and instrumental variables on a noisy one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.interpolate import Akima1DInterpolator, CubicSpline

from lib.dynamics import Array
from lib.identify.estimation import METHODS, Regression, Solution, estimate
from lib.identify.filtering import Encoder, gaps, is_noisy, lowpass, motion_band, noise_level
from lib.identify.instruments import projection
from lib.identify.record import Record, as_records
from lib.identify.results import Fit, rms
from lib.identify.signals import Observed, Signal
from lib.identify.terms import MOTION

if TYPE_CHECKING:
    from lib.identify.student import Student

STILL = 1e-4
"""A joint whose whole travel is below this share of its position is holding a posture."""

_FEWEST = 10  # samples that can be smoothed and differentiated


class TorqueFit(Fit):
    """A `student` fitted by `method`, "ls" or "iv". In predictions, a combination acts through its first term."""

    def __init__(
        self,
        student: "Student",
        solution: Solution,
        records: Sequence[Record],
        method: str,
        textbook: bool = False,
    ) -> None:
        super().__init__(solution, records, "torque")
        self.student, self.method = student, method
        if textbook:
            self._pattern_means = "the margins of resolution=0 do not allow for it, and are too narrow"

    @property
    def summary(self) -> list[str]:
        """What was fitted, and how."""
        return [f"Fit by torque residual, with {METHODS[self.method]} [{Observed.mark}]"]

    def predict(self, record: Record) -> Signal:
        """The fitted torque along the record's motion, N·m."""
        return self.student.predict(
            record, **dict(zip(self.student.terms, self.solution.values, strict=True))
        )

    def supports(self, records: Record | Sequence[Record]) -> bool:
        """Whether the estimates settle the torque on this motion, however their combinations are split."""

        def missed(Y: Array) -> Array:
            return np.sqrt(np.mean((Y - Y[:, self.solution.kept] @ self.solution.weights) ** 2, axis=0))

        new, fitted = (
            self.student.regressor(list(map(_settled, as_records(r)))) for r in (records, self.records)
        )
        return bool((missed(new) <= 2 * missed(fitted) + 1e-4 * np.abs(new).max(axis=0)).all())

    def _remarks(self, held_out: Record | Sequence[Record] | None) -> list[str]:
        remarks = super()._remarks(held_out)
        if held_out is not None and not self.supports(held_out):
            left = ", ".join(name for j, name in enumerate(self.student.terms) if j not in self.solution.kept)
            remarks.append(
                f"Warning: The held-out motion needs more than these data gave. Its error leaves out {left}."
            )
        return remarks


def fit_torque(
    student: "Student", records: Sequence[Record], resolution: float, method: str | None
) -> TorqueFit:
    """The work of `Student.fit`."""
    rng = np.random.default_rng(0)  # Fixed, so that a fit depends on its records alone.
    settled = [_settled(record) for record in records]
    Y, y = _equations(student, settled)
    noisier = [_changed(r, {"torque": _with_more_noise(r.rows("torque"), rng)}) for r in settled]
    lengths = [len(record.time) for record in records] if resolution else []
    joints = len(student.mechanism.joints)
    problem = Regression(student.units, Y, y, joints, lengths, noise=student.regressor(noisier) - Y)

    instrumented = None
    if student.terms and (method == "iv" or any(map(_may_be_noisy, records))):
        candidate = _instrumented(student, records, problem, rng)
        if method == "iv" or any(record.window for record in records) or _is_noise(candidate):
            instrumented = estimate(candidate, "iv", resolution)
    if instrumented and method != "ls":
        return TorqueFit(student, instrumented, records, "iv")
    plain = estimate(problem, "ls", resolution)
    solution = plain.compared_with(instrumented) if instrumented else plain
    return TorqueFit(student, solution, records, "ls", textbook=not resolution)


def _equations(student: "Student", records: Sequence[Record]) -> tuple[Array, Array]:
    """Y, and the torque that is left for it when the known terms have had their share."""
    zero = dict.fromkeys(student.terms, 0.0)
    y = -np.concatenate([student.residual(record, **zero).values.ravel() for record in records])
    return student.regressor(records), y


def _instrumented(
    student: "Student", records: Sequence[Record], plain: Regression, rng: np.random.Generator
) -> Regression:
    """The equations with the regressor of the motion's slow part as their instrument, as for a log."""
    pieces = [piece for record in records for piece in _unbroken(record) if len(piece.time) >= _FEWEST]
    if not pieces:
        raise ValueError(
            f"Allowing for noise on the motion takes {_FEWEST} samples in a row. Record for longer, or ask for "
            "plain least squares with method='ls'."
        )
    Y, y, Z, noise = (
        np.concatenate(x) for x in zip(*(_filtered(student, r, rng) for r in pieces), strict=True)
    )
    return replace(plain, Y=Y, y=y, Z=Z, noise=noise, lengths=[len(piece.time) for piece in pieces])


def _filtered(student: "Student", record: Record, rng: np.random.Generator) -> list[Array]:
    """One record's Y, y, instruments and a sample of their noise, all faded at the ends and filtered alike."""
    encoder = _encoder(record)
    band = _band(encoder)
    weight = encoder.fade(len(record.time), band)
    if record.window:
        # A window wide enough to quieten the noise also flattens a fast motion, so start again from the angle.
        record = _moved(record, encoder, 8 * band)
        settling = min(max(round(encoder.rate / (8 * band)), 4), len(weight) // 10)
        weight[:settling] = weight[len(weight) - settling :] = 0
    noisier = replace(encoder, position=encoder.position + encoder.fresh_noise(rng))
    louder = _changed(record, {"torque": _with_more_noise(record.rows("torque"), rng)})
    Z = student.regressor(_moved(record, encoder, band))
    noise = student.regressor(_moved(louder, noisier, band)) - Z
    return [
        lowpass(weight * x.reshape(len(weight), -1), 3 * band, encoder.rate).reshape(x.shape)
        for x in (*_equations(student, [record]), Z, noise)
    ]


def _may_be_noisy(record: Record) -> bool:
    """Whether a signal other than the torque is rough all along, and faster than the motion."""
    if len(record.time) < _FEWEST:
        return False
    if record.window:
        return True
    signals = [record.rows(signal.name) for signal in record.signals if signal.name != "torque"]
    if not any(is_noisy(values, above=0.02) for values in signals):  # The usual case, and quick to tell.
        return False
    encoder = _encoder(record)
    return any(is_noisy(values, min(2 * _band(encoder) / encoder.rate, 1 / 6)) for values in signals)


def _is_noise(problem: Regression) -> bool:
    """Whether the torque clearly fails to follow the part of Y that the instruments miss (Hausman's test)."""
    assert problem.Z is not None
    clean = projection(problem.Y, problem.Z)
    size = np.linalg.norm(clean, axis=0) + 1e-300
    p = np.linalg.lstsq(clean / size, problem.y, rcond=1e-9)[0] / size
    residual, fast = problem.Y @ p - problem.y, (problem.Y - clean) @ p
    return bool(residual @ fast > 3 * rms(residual) * np.linalg.norm(fast))


def _unbroken(record: Record) -> Iterator[Record]:
    for rows in np.split(np.arange(len(record.time)), gaps(record.time)):
        if len(rows) > 1:
            signals = [record.kind(s.name, s.values[rows], s.unit) for s in record.signals]
            yield Record(record.time[rows], signals, record.commanded, record.window)


def _encoder(record: Record) -> Encoder:
    """The record's angles and torques, at even times."""
    time = np.linspace(record.time[0], record.time[-1], len(record.time))
    position, torque = (
        Akima1DInterpolator(record.time, record.rows(name), method="makima")(time)
        for name in ("angle", "torque")
    )
    noise = np.maximum(noise_level(position), 1e-12 * np.abs(position).max(axis=0))
    return Encoder(time, position, torque, noise)


def _band(encoder: Encoder) -> float:
    return max(motion_band([encoder]), 3 / encoder.duration)


def _moved(record: Record, encoder: Encoder, cutoff: float) -> Record:
    """The record with the encoder's motion below `cutoff` in place of its own."""
    motion = (CubicSpline(encoder.time, x)(record.time) for x in encoder.motion(cutoff, _band(encoder)))
    return _changed(record, dict(zip(MOTION, motion, strict=True)))


def _settled(record: Record) -> Record:
    """The record without the last traces of motion at a joint that holds its posture."""
    angle = record.rows("angle")
    moves = np.ptp(angle, axis=0) >= STILL * np.abs(angle).max(axis=0)
    # A joint that keeps turning, or is read far from its zero, is told by having no transient that dies away.
    half = len(angle) // 2
    moves |= np.ptp(angle[half:], axis=0) > 0.1 * np.ptp(angle, axis=0)
    rates = [signal.name for signal in record.signals if signal.name in ("velocity", "acceleration")]
    return record if moves.all() else _changed(record, {name: record.rows(name) * moves for name in rates})


def _with_more_noise(values: Array, rng: np.random.Generator) -> Array:
    return values + rng.normal(0, noise_level(values), values.shape)


def _changed(record: Record, rows: Mapping[str, Array]) -> Record:
    signals = [
        record.kind(s.name, rows.get(s.name, s.values).reshape(s.values.shape), s.unit)
        for s in record.signals
    ]
    return Record(record.time, signals, record.commanded, record.window)
