"""The equations Y p = τ of a log: differentiated, filtered alike on both sides, and thinned."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import CubicSpline
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from lib.dynamics import Array
from lib.identify.estimation import Regression
from lib.identify.filtering import lowpass
from lib.identify.margins import REPLICAS
from lib.identify.record import Record, as_records, per_joint
from lib.identify.signals import Observed, Signal
from lib.identify.student import Student
from lib.identify.terms import MOTION
from lib.logs.filtering import Filters
from lib.logs.models import LogModel
from lib.logs.sampling import Stretch

_MOST_SAMPLES = 100_000  # Each filtered row is a valid equation by itself, so thinning costs only precision.


@dataclass(frozen=True, eq=False)
class Equations:
    """One stretch of a log. `record` holds its filtered motion and torque, as logged, in SI units.

    `regressor`, `instrument`, `noise` and `blur` are (k, joints, terms). `noise` is a sample of the encoder's noise
    in the instrument, and `blur` is what that noise takes from dry friction on average.
    `weight` (k, joints) fades at the ends, and where a joint is `resting`.
    """

    stretch: Stretch
    cutoff: float
    record: Record
    regressor: Array
    instrument: Array
    noise: Array
    blur: Array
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

    def with_delay(self, values: Array) -> "Equations":
        """With a last column for the seconds by which the torque was logged late. `values` are a rough fit."""

        def extended(columns: Array, torque: Array) -> Array:
            return np.dstack([columns, -np.gradient(torque, self.record.time, axis=0)])

        return replace(
            self,
            regressor=extended(self.regressor, self.record.rows("torque")),
            instrument=extended(self.instrument, self.instrument @ values),
            noise=extended(self.noise, self.noise @ values),
        )


def regression(
    parts: Sequence[Equations], student: Student, share: float = 1.0, values: Array | None = None
) -> Regression:
    """The weighted equations of the first `share` of each stretch's travel.

    Given the `values` of a rough fit, the margins will allow for the blur of dry friction, taken as three standard
    deviations of an error.
    """
    as_records([part.record for part in parts], Observed)
    root = np.sqrt(np.vstack([p.weight * p.early(share)[:, None] for p in parts]))[..., None]

    def stacked(blocks: list[Array]) -> Array:
        return (np.vstack(blocks) * root).reshape(root.size, -1)

    return Regression(
        student.units,
        Y=stacked([p.regressor for p in parts]),
        y=stacked([p.record.rows("torque")[..., None] for p in parts])[:, 0],
        channels=root.shape[1],
        Z=stacked([p.instrument for p in parts]),
        noise=stacked([p.noise for p in parts]),
        disturbances=None
        if values is None
        else np.tile(stacked([p.blur @ values[:, None] / 3 for p in parts]), REPLICAS),
    )


@dataclass(frozen=True, eq=False)
class Recipe:
    """How a log becomes equations. `delay` is the time, in s, by which its torque was logged late."""

    model: LogModel
    student: Student
    filters: Filters
    delay: float = 0.0

    def equations(self, parts: Sequence[Stretch], kind: type[Signal] = Observed) -> list[Equations]:
        """The equations of each stretch that is long enough for the filters to settle."""
        total = sum(len(part.time) for part in parts)
        rng = np.random.default_rng(0)  # Fixed, so that a fit depends on its logs alone.
        found = []
        for part in parts:
            # Smoothing bends the ends of the motion. The later filter cannot: it does the same to both sides.
            settling = max(round(2 * part.rate / self.filters.friction), 3)
            if len(part.time) - 2 * settling >= max(2 * part.rate / self.filters.cutoff, 10):
                stride = max(int(part.rate / (10 * self.filters.cutoff)), -(-total // _MOST_SAMPLES))
                found.append(_Sieve(self, part, slice(settling, -settling), stride).equations(kind, rng))
        return found

    def from_down(self, time: Array, motion: Sequence[Array], kind: type[Signal] = Observed) -> Record:
        """A logged motion as the Student takes it, with the first angle measured from straight down."""
        angle = motion[0] + np.radians(self.model.origin) * np.eye(motion[0].shape[1])[0]
        return Record(time, [kind(name, x) for name, x in zip(MOTION, [angle, *motion[1:]], strict=True)])


@dataclass(frozen=True)
class _Sieve:
    """Keeps the `settled` samples of a stretch, filters them, and then keeps one in `stride`."""

    recipe: Recipe
    part: Stretch
    settled: slice
    stride: int

    def equations(self, kind: type[Signal], rng: np.random.Generator) -> Equations:
        part, filters = self.part, self.recipe.filters
        motion = gliding = self._motion(part, filters.smoothing)
        if filters.friction < filters.smoothing:
            gliding = self._motion(part, filters.friction)
        record, resting = self._record(motion, kind), self._resting(gliding[1])
        regressor = self._regressor(motion, gliding, filters.cutoff)
        del motion, gliding  # A long log has no room for these and the instruments too.

        moving = np.clip(2 * self._filter((~resting).astype(float), filters.instrument_cutoff) - 1, 0, 1) ** 2
        weight = moving * part.fade(len(record.time), filters.instrument)
        slow = self._in_band(part)
        instrument, blur = self._regressor(slow, slow, filters.instrument_cutoff), self._blur(slow)
        slow = self._in_band(replace(part, position=part.position + part.fresh_noise(rng)))
        noise = self._regressor(slow, slow, filters.instrument_cutoff) - instrument
        return Equations(
            part, filters.cutoff, record, regressor, instrument, noise, blur, weight, resting[:: self.stride]
        )

    def _motion(self, part: Stretch, cutoff: float) -> list[Array]:
        return [x[self.settled] for x in part.motion(cutoff, self.recipe.filters.instrument)]

    def _filter(self, values: Array, cutoff: float, mirror: str = "even") -> Array:
        return lowpass(values, cutoff, self.part.rate, mirror)[:: self.stride].copy()

    def _record(self, motion: list[Array], kind: type[Signal]) -> Record:
        time, torque, cutoff = self.part.time, self.part.torque, self.recipe.filters.cutoff
        if self.recipe.delay:
            torque = CubicSpline(time, torque)(np.clip(time + self.recipe.delay, time[0], time[-1]))
        signals = [
            kind(name, self._filter(x, cutoff, "odd" if name == "angle" else "even"))
            for name, x in zip(MOTION, motion, strict=True)
        ]
        signals.append(
            kind("torque", per_joint(self._filter(torque[self.settled], cutoff)), self.recipe.model.units[1])
        )
        return Record(time[self.settled][:: self.stride], signals)

    def _resting(self, velocity: Array) -> NDArray[np.bool]:
        """At rest, dry friction is whatever holds the joint, and no term describes it."""
        filters = self.recipe.filters
        if "coulomb" not in self.recipe.model.terms:
            return np.full(velocity.shape, False)
        # One count of the encoder is not motion.
        slow = np.abs(velocity) < np.maximum(5 * filters.slip, 2.5 * self.part.count * filters.friction)
        span = 2 * round(self.part.rate / filters.friction) + 1
        return maximum_filter1d(minimum_filter1d(slow, span, axis=0), 2 * span + 1, axis=0)

    def _in_band(self, part: Stretch) -> list[Array]:
        filters = self.recipe.filters
        return self._motion(replace(part, position=part.smoothed(filters.smoothing)), filters.instrument)

    def _blur(self, motion: list[Array]) -> Array:
        """Near a reversal the measured direction flickers, which on average rounds the corner of dry friction."""
        filters, student, (q, v, a) = self.recipe.filters, self.recipe.student, motion
        rounding = np.hypot(1, 1.25 * filters.flicker / filters.slip)
        time = self.part.time[self.settled]
        sharp, soft = (self.recipe.from_down(time, [q, speed, a]) for speed in (v * rounding, v / rounding))
        blur = np.zeros((*q[:: self.stride].shape, len(student.terms)))
        for j, (term, kind) in enumerate(student.kinds.items()):
            if kind == "coulomb":
                difference = student.column(sharp, term) - student.column(soft, term)
                blur[..., j] = self._filter(difference, filters.instrument_cutoff)
        return blur

    def _regressor(self, motion: list[Array], gliding: list[Array], cutoff: float) -> Array:
        """The Student's columns along `motion`, but those of dry friction along `gliding`."""
        student, time = self.recipe.student, self.part.time[self.settled]
        usual = self.recipe.from_down(time, motion)
        dry = usual if gliding is motion else self.recipe.from_down(time, gliding)
        columns = (
            student.column(dry if kind == "coulomb" else usual, term) for term, kind in student.kinds.items()
        )
        return np.stack([self._filter(column, cutoff) for column in columns], axis=-1)
