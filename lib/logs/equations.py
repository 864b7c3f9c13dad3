"""The equations Y p = τ of a log: differentiated, filtered alike on both sides, and thinned."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, minimum_filter1d
from scipy.signal.windows import tukey

from lib.dynamics import Array
from lib.identify.record import Record, differentiate
from lib.identify.signals import Observed, Signal
from lib.identify.student import Student
from lib.identify.terms import MOTION
from lib.logs.filtering import Filters, lowpass
from lib.logs.models import LogModel
from lib.logs.sampling import Stretch

_MOST_SAMPLES = 100_000  # Each filtered row is a valid equation by itself, so thinning costs only precision.


@dataclass(frozen=True, eq=False)
class Equations:
    """One stretch of a log. `record` holds its filtered motion and torque, as logged, in SI units.

    `regressor`, `instrument` and `noise` are (k, joints, terms); the last is a sample of the encoder's noise in
    the instrument. `weight` (k, joints) fades at the ends, and where a joint is `resting`.
    """

    stretch: Stretch
    cutoff: float
    record: Record
    regressor: Array
    instrument: Array
    noise: Array
    weight: Array
    resting: NDArray[np.bool]

    def residual(self, values: Array) -> Array:
        """Model minus recorded torque (k, joints), both filtered."""
        return self.regressor @ values - self.record.rows("torque")

    def below(self, band: float, signal: Array) -> Array:
        """A signal at these times, filtered again if `band`, in Hz, is lower than the cutoff."""
        return lowpass(signal, band, 1 / np.diff(self.record.time).mean()) if band < self.cutoff else signal

    def early(self, share: float) -> NDArray[np.bool]:
        """Marks the samples in the first `share` of the distance travelled. A log often ends at rest."""
        travel = np.cumsum(np.abs(self.record.rows("velocity")).sum(axis=1))
        return travel < share * travel[-1] if share < 1 else np.full(len(travel), True)


def equations(
    parts: Sequence[Stretch],
    model: LogModel,
    student: Student,
    filters: Filters,
    kind: type[Signal] = Observed,
) -> list[Equations]:
    """The equations of each stretch that is long enough for the filters to settle."""
    total = sum(len(part.time) for part in parts)
    rng = np.random.default_rng(0)  # Fixed, so that a fit depends on its logs alone.
    found = []
    for part in parts:
        # Smoothing bends the ends of the motion. The later filter cannot: it does the same to both sides.
        settling = max(round(2 * part.rate / filters.friction), 3)
        if len(part.time) - 2 * settling >= max(2 * part.rate / filters.cutoff, 10):
            stride = max(int(part.rate / (10 * filters.cutoff)), -(-total // _MOST_SAMPLES))
            sieve = _Sieve(part, slice(settling, -settling), stride, student, model.origin, kind)
            found.append(sieve.equations(filters, "coulomb" in model.terms, rng))
    return found


@dataclass(frozen=True)
class _Sieve:
    """Keeps the `settled` samples of a stretch, filters them, and then keeps one in `stride`."""

    part: Stretch
    settled: slice
    stride: int
    student: Student
    origin: float
    kind: type[Signal]

    def equations(self, filters: Filters, sticks: bool, rng: np.random.Generator) -> Equations:
        part = self.part
        smooth = lowpass(part.position, filters.smoothing, part.rate, "odd")
        motion = self._motion(smooth)
        signals = {**dict(zip(MOTION, motion, strict=True)), "torque": part.torque[self.settled]}
        record = Record(
            part.time[self.settled][:: self.stride],
            [
                self.kind(name, self._filter(x, filters.cutoff, "odd" if name == "angle" else "even"))
                for name, x in signals.items()
            ],
        )
        gliding = motion
        if filters.friction < filters.smoothing:
            gliding = self._motion(lowpass(part.position, filters.friction, part.rate, "odd"))
        # At rest, dry friction is whatever holds the joint, and no term describes it. One count is not motion.
        span = 2 * round(part.rate / filters.friction) + 1
        slow = (
            np.abs(gliding[1]) < np.maximum(5 * filters.slip, 2.5 * part.count * filters.friction)
        ) & sticks
        resting = maximum_filter1d(minimum_filter1d(slow, span, axis=0), 2 * span + 1, axis=0)
        moving = np.clip(2 * self._filter(1.0 - resting, filters.instrument_cutoff) - 1, 0, 1) ** 2
        resting = resting[:: self.stride]
        # A sudden end would let differentiated noise back into the instrument's band.
        fade = tukey(len(record.time) + 2, min(2 / (filters.instrument * part.duration), 0.3))[1:-1, None]
        regressor = self._regressor(motion, gliding, filters.cutoff)
        del motion, gliding, signals

        def instrument(position: Array) -> Array:
            in_band = self._motion(lowpass(position, filters.instrument, part.rate, "odd"))
            return self._regressor(in_band, in_band, filters.instrument_cutoff)

        clean = instrument(smooth)
        extra = rng.normal(0, part.noise, smooth.shape)
        extra[[0, -1]] = (
            2 * part.noise
        )  # The filters pivot on the end samples, so do not leave these to luck.
        extra = lowpass(extra, filters.smoothing, part.rate, "odd")
        return Equations(
            part,
            filters.cutoff,
            record,
            regressor,
            clean,
            instrument(smooth + extra) - clean,
            fade * moving,
            resting,
        )

    def _motion(self, position: Array) -> list[Array]:
        # Rounding would turn the large angle of a spinning shaft into an acceleration, so set its drift aside.
        wobble = position - np.linspace(position[0], position[-1], len(position))
        velocity, acceleration = (differentiate(self.part.time, wobble, order, window=0) for order in (1, 2))
        velocity += (position[-1] - position[0]) / self.part.duration
        return [x[self.settled] for x in (position, velocity, acceleration)]

    def _filter(self, values: Array, cutoff: float, mirror: str = "even") -> Array:
        return lowpass(values, cutoff, self.part.rate, mirror)[:: self.stride].copy()

    def _regressor(self, motion: list[Array], gliding: list[Array], cutoff: float) -> Array:
        """The Student's columns along `motion`, but those of dry friction along `gliding`."""
        usual = self._record(motion)
        dry = usual if gliding is motion else self._record(gliding)
        columns = (
            self.student.column(dry if kind == "coulomb" else usual, term)
            for term, kind in self.student.kinds.items()
        )
        return np.stack([self._filter(column, cutoff) for column in columns], axis=-1)

    def _record(self, motion: list[Array]) -> Record:
        angle, *rates = motion
        from_down = angle + np.radians(self.origin) * np.eye(angle.shape[1])[0]
        signals = [self.kind(name, x) for name, x in zip(MOTION, [from_down, *rates], strict=True)]
        return Record(self.part.time[self.settled], signals)
