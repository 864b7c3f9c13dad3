"""Adaptive integration that is accurate in any units, does not step over a pulse, and says why it stopped.

SciPy takes the steps. This module chooses their error scale, checks each one, and restarts at jumps.
"""

from bisect import insort
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import pairwise
from math import ulp
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import DOP853, Radau

from lib.dynamics import failures, probes, rounding
from lib.dynamics.allowance import Allowance
from lib.dynamics.arrays import Array, vector
from lib.dynamics.rates import ConfinedRate, Rate, Rates
from lib.dynamics.solution import Piece, Solution

MAX_STEPS = 20_000
"""The most steps between two jumps."""

MAX_JUMPS = 20_000
"""The most jumps that the integrator finds for itself."""

SAMPLES = 512
"""The rate is read at this many evenly spaced times, however long the steps. A narrower pulse can be missed."""

MOST_SAMPLES = 2**18
"""When it finds a train of narrower pulses, the integrator starts again with more samples, up to this many."""

DEPTH = 1e-24
"""An entry keeps its relative accuracy until it has decayed to this share of its starting value."""

Resets = Mapping[float, Callable[[Array], Array]]
"""For each of some times, the map from y on arrival to y on departure."""


def integrate(
    rate: Rate,
    y0: Array,
    span: tuple[float, float],
    breakpoints: Iterable[float] = (),
    tolerance: float = 1e-10,
    resets: Resets | None = None,
    samples: ArrayLike = (),
    rates: Rates | None = None,
) -> Solution:
    """Solve ẏ = rate(t, y) from span[0] to span[1], forward or backward; the result is callable at any t.

    `tolerance` bounds each step's error in each entry, relative to that entry. No step crosses a breakpoint,
    and `rate` is only asked about times strictly between two, so either side of a jump may own the instant.
    `samples` are more times at which the rate must be read, because something happens there. `rates` is a
    quicker way to read it at many times, if there is one.
    """
    start, end = map(float, vector(span, 2, "The time span"))
    if start == end:
        raise ValueError(f"The time span starts and ends at {start:g}; give it some length.")
    if not 1e-13 <= tolerance < 1:
        raise ValueError(f"The tolerance is {tolerance:g}; give a value from 1e-13 up to 1.")
    times = {float(vector(t, 1, "A breakpoint")[0]) for t in (*breakpoints, *(resets or ()))}
    jumps = [t for t in times if min(start, end) < t < max(start, end)]

    # An entry that starts at zero has no size yet. Guess 1, and start again if that proves far too large.
    size = np.where(y0 == 0, 1.0, np.abs(y0))
    count, inside = SAMPLES, [t for t in np.ravel(samples) if min(start, end) < t < max(start, end)]
    with np.errstate(all="ignore"):
        while True:
            grid = np.union1d(start + (np.arange(count) + 0.5) / count * (end - start), inside)
            allowance = Allowance(tolerance, DEPTH * tolerance * size)
            run = _Run(ConfinedRate(rate, rates), y0, (start, end), jumps, grid, resets or {}, allowance)
            while run.stops and (count >= MOST_SAMPLES or run.pulse_width() > run.length / count):
                run.advance()
            overestimated = (run.peak > 1e-250) & (run.peak < 1e3 * DEPTH * size)
            if run.stops:
                count = int(min(2 * run.length / run.pulse_width(), MOST_SAMPLES))
            elif overestimated.any():
                size = np.where(overestimated, run.peak, size)
            else:
                return Solution(run.pieces, sorted(run.jumps))


class _Run:
    """One pass over the span. It has reached (t, y), and its last step had the length h."""

    def __init__(
        self,
        rate: ConfinedRate,
        y0: Array,
        span: tuple[float, float],
        jumps: list[float],
        samples: Array,
        resets: Resets,
        allowance: Allowance,
    ) -> None:
        self.rate, self.resets, self.allowance = rate, resets, allowance
        self.anywhere = ConfinedRate(rate.unconfined)
        self.anywhere.confine(*span, y0)
        self.t, end = span
        self.length, self.direction = abs(end - self.t), 1.0 if end > self.t else -1.0
        self.y, self.peak, self.h = y0, np.abs(y0), self.length / 100
        self.samples, self.spacing = samples, np.gradient(samples)
        self.jumps = set(jumps)
        self.suspected: set[float] = set()  # Jumps ahead, seen with y held. They may belong to another y.
        self.found: list[float] = []  # The jumps that were not declared, in order of time.
        self.stops = sorted([*jumps, end], key=self._later_first)  # The next is last.
        self.pieces: list[Piece] = []
        self.measured_at = self.h
        self.method = DOP853
        self.steps_since_jump = self.hops_in_a_row = 0

    def advance(self) -> None:
        """Go on towards the next stop, and pass it if it is reached."""
        self._step_towards(self.stops[-1])
        if self.t == self.stops[-1]:
            self.stops.pop()
            if self.t in self.suspected and self._size_of_break(self.anywhere, self.t).any():
                self.found.append(self.t)
                self.jumps.add(self.t)
            if self.t in self.jumps:
                self.steps_since_jump = 0
            if self.t in self.resets:
                self.y = self.resets[self.t](self.y)

    def pulse_width(self) -> float:
        """The third shortest time between the latest jumps that were found: one narrow pulse is no train."""
        gaps = sorted(abs(b - a) for a, b in pairwise(self.found[-12:]))
        return gaps[2] if len(gaps) > 2 else np.inf

    def _step_towards(self, stop: float) -> None:
        """Step towards `stop`, until it is reached or SciPy's solver has to be started afresh."""
        self.rate.confine(self.t, stop, self.y)
        tolerances = {"rtol": self.allowance.tolerance, "atol": self.allowance.absolute(self.h)}
        first = min(self.h, abs(stop - self.t))
        solver = self.method(self.rate, self.t, self.y, stop, first_step=first, **tolerances)
        while solver.status == "running" and isinstance(solver, self.method):
            solver.atol, self.rate.asked = self.allowance.absolute(self.h), []
            if not self._try_step(solver):
                return self._hop(stop)
            tried = max(abs(t - self.t) for t in self.rate.asked)
            was_rejected = tried > 1.5 * solver.step_size
            if was_rejected and self._stop_at_a_break(self.t + self.direction * tried):
                return None
            if solver.step_size < self.h / 3 and self.allowance.noise.any():
                self.h = solver.step_size  # The allowance for rounding was made for a much longer step.
                return None
            piece = Piece.through(self.t, solver.t, self.y, solver.dense_output())
            if (missed := self._missed_time(piece, solver.y)) is not None:
                if not self._stop_at_a_break(missed):
                    insort(self.stops, missed, key=self._later_first)
                return None
            cut_short = solver.status == "finished" and not was_rejected
            self.h = max(self.h, 2 * solver.step_size) if cut_short else solver.step_size
            self._keep(piece, solver.y)
            if len(self.pieces) % 32 == 0:
                self._review()
            elif self.h > 10 * self.measured_at and self.allowance.local.any():
                self._measure_rounding()  # The steps are leaving the place where it was measured.
        return None

    def _try_step(self, solver: Any) -> bool:
        try:
            solver.step()
        except ValueError:
            if self.method is DOP853 or not self.rate.has_failed:
                raise
            return False  # The implicit method has met the edge of the model's domain in its linear algebra.
        return bool(solver.status != "failed")

    def _keep(self, piece: Piece, y: Array) -> None:
        self.pieces.append(piece)
        self.allowance.last_change = np.abs(y - self.y)
        self.t, self.y, self.peak = piece.end, y, np.maximum(self.peak, np.abs(y))
        self.steps_since_jump += 1
        is_tiny = abs(piece.end - piece.start) < max(1e-9 * self.length, 100 * ulp(self.t))
        if not is_tiny:
            self.hops_in_a_row = 0
        if self.peak.max() > 1e150 or (
            is_tiny and probes.is_pole(self.rate, self.t, y, piece.end - piece.start)
        ):
            raise failures.blow_up(self.t)
        if self.steps_since_jump > MAX_STEPS or len(self.found) > MAX_JUMPS:
            if self.method is Radau:
                raise failures.too_stiff(self.t, self._fastest_mode())
            raise failures.too_long(self.t, MAX_STEPS, MAX_JUMPS)

    def _missed_time(self, piece: Piece, y: Array) -> float | None:
        """A sample inside the step at which the true rate is not the step's own slope, if there is one."""
        low, high = sorted((piece.start, piece.end))
        inside = slice(self.samples.searchsorted(low, "right"), self.samples.searchsorted(high, "left"))
        if len(times := self.samples[inside]) == 0:
            return None
        values, slopes = piece.values_and_rates(times)
        rates = self.rate.at_times(times, values)
        allowed = self.allowance.total(np.abs(np.concatenate([[self.y, y], values])).max(axis=0), self.h)
        effects = np.abs(rates - slopes) * self.spacing[inside, None] / allowed
        return None if effects.max() < 10 else float(times[effects.max(axis=1).argmax()])

    def _stop_at_a_break(self, until: float) -> bool:
        """Look for a jump or a corner in time between here and `until`, and make it the next stop."""
        scale = self.allowance.total(self.y, self.h)
        time = probes.find_break(lambda t: self.rate(t, self.y), self.t, until, scale)
        if time is None or min(abs(time - self.t), abs(time - self.stops[-1])) < 1e-13 * self.length:
            return False
        size = self._size_of_break(self.rate, time)
        if not size.any():
            return False
        noise = self._measure_rounding()
        if not (size > 1e3 * noise + 1e-14 * self._largest_rate).any():
            self._allow_for(lasting=np.minimum(size, 1e-14 * self._largest_rate))
            return False
        self.suspected.add(time)
        insort(self.stops, time, key=self._later_first)
        return True

    def _size_of_break(self, rate: Rate, time: float) -> Array:
        return probes.size_of_break(lambda t: rate(t, self.y), time, max(1e-9 * self.length, 4 * ulp(time)))

    def _review(self) -> None:
        """Many steps have passed. Find out whether rounding, a fast mode or chatter is holding them short."""
        self._measure_rounding()
        if abs(self.stops[-1] - self.t) < 2000 * self.h or self.method is Radau:
            return
        self._allow_for(lasting=rounding.from_cancellation(self.rate, self.t, self.y))
        if self.h * self._fastest_mode() > 1:
            self.method = Radau
        elif failures.makes_no_headway(self.pieces):
            raise failures.chatter(self.t)

    def _hop(self, stop: float) -> None:
        """No step is short enough. At a jump in the rate, cross it with one Euler step of rounding size."""
        h = self.direction * min(64 * max(ulp(self.t), ulp(self.length)), abs(stop - self.t))
        self.hops_in_a_row += 1
        if self.rate.last_error or self.hops_in_a_row > 10:
            if failures.rate_has_soared(self.pieces):
                raise failures.blow_up(self.t)
            raise self.rate.last_error or failures.chatter(self.t)
        change = h * self.rate(self.t, self.y)
        if not np.isfinite(change).all() or probes.is_pole(self.rate, self.t, self.y, h):
            raise failures.blow_up(self.t)
        self._keep(Piece.straight(self.t, self.t + h, self.y, change), self.y + change)
        self.h = abs(h)
        self._measure_rounding()
        self.h = self.length / 100

    def _measure_rounding(self) -> Array:
        """Measure the noise in the rate here, and allow for it in place of what was measured before."""
        noise = rounding.nearby(
            self.rate, self.t, self.y, self.direction * self.h, self.length, self.allowance.local
        )
        self.allowance.local = self.allowance.limiting(noise, self.y, max(self.h, self.length / SAMPLES))
        self.measured_at = self.h
        self._allow_for(lasting=np.zeros(len(noise)))
        return np.maximum(noise, self.allowance.noise)

    def _allow_for(self, lasting: Array) -> None:
        allowance = self.allowance
        limiting = allowance.limiting(lasting, self.y, max(self.h, self.length / SAMPLES))
        allowance.lasting = np.maximum(allowance.lasting, limiting)
        allowance.passed_on = allowance.noise
        if self.method is DOP853 and allowance.noise.any():
            h = self.h / max(1.0, self.h * self._fastest_mode())
            allowance.passed_on = rounding.passed_on(self.rate, self.t, self.y, h, allowance.noise)

    @cached_property
    def _largest_rate(self) -> Array:
        """Over the whole span, with y held. A jump that is lost beside this is rounding, as in 1 − cos t."""
        times = self.samples[:: 1 + len(self.samples) // 256].tolist()
        return np.nan_to_num(np.abs([self.anywhere(t, self.y) for t in times])).max(axis=0)

    def _fastest_mode(self) -> float:
        size = np.maximum(self.peak, self.allowance.floor)
        return probes.fastest_mode(lambda t, y: self.direction * self.rate(t, y), self.t, self.y, size)

    def _later_first(self, t: float) -> float:
        return -self.direction * t
