"""Filters without phase lag, and their frequencies, which are read from the motion. All are in Hz."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.signal import butter, periodogram, sosfiltfilt

from lib.dynamics import Array
from lib.errors import UserError
from lib.logs.sampling import Stretch

HIGHEST = 0.45
"""The highest cutoff, as a share of the sampling rate. Above it `lowpass` does nothing."""


def lowpass(values: Array, cutoff: float, rate: float, mirror: str = "even") -> Array:
    """A fourth-order Butterworth filter along the first axis, run forwards and then backwards.

    Beyond its ends the signal is mirrored: "odd" continues its slope, as suits a position.
    """
    if cutoff > HIGHEST * rate:
        return values
    padding = min(len(values) - 1, round(4 * rate / cutoff))
    # A ramp passes unchanged, but would start the filter with a jolt.
    ramp = np.linspace(values[0], values[-1], len(values)) if mirror == "odd" else 0.0
    sections = butter(4, cutoff, fs=rate, output="sos")
    return ramp + sosfiltfilt(sections, values - ramp, axis=0, padtype=mirror, padlen=padding)


def motion_band(parts: Sequence[Stretch]) -> float:
    """The cutoff that passes 99 % of the velocity's power, and every strong tone of the acceleration."""
    frequencies, powers = [np.empty(0)], [np.empty(0)]
    for part in parts:
        for q, noise in zip(part.position.T, part.noise, strict=True):
            f, density = periodogram(q, part.rate, window="hann", detrend="linear")
            # Differentiation would let the noise win, so stop where little more than noise is left.
            audible = np.cumsum(density[::-1])[::-1] * f[1] > 3 * noise**2
            frequencies.append(f[audible])
            powers.append(density[audible] * f[audible] ** 2)
    f, power = np.concatenate(frequencies), np.concatenate(powers)
    if not power.any():
        return 0.0
    band = np.quantile(f, 0.99, weights=power, method="inverted_cdf")
    # A small ripple may hold little of the velocity and much of the acceleration. Far above, it is vibration.
    acceleration = power * f**2 * (f <= 10 * band)
    return 1.5 * float(
        max(band, f[acceleration >= 0.1 * acceleration.max()].max())
    )  # A filter sags at its cutoff.


def speed_noise(part: Stretch, smoothing: float) -> Array:
    """The standard deviation (joints,) of the velocity that the encoder's noise gives after smoothing."""
    top = min(smoothing, part.rate / 2)
    return part.noise * 2 * np.pi * top * np.sqrt(2 * top / (3 * part.rate))


@dataclass(frozen=True, eq=False)
class Filters:
    """`smoothing` is applied before differentiating, and `cutoff` to the regressor and the torque alike.

    The instrument is the regressor of the motion below `instrument`, filtered at `instrument_cutoff`.
    Dry friction takes its direction from the motion below `friction`, and is uncertain below the speeds `slip`.
    """

    smoothing: float
    cutoff: float
    instrument: float
    instrument_cutoff: float
    friction: float
    slip: Array


def check_cutoff(cutoff: float, parts: Sequence[Stretch]) -> None:
    """Raise unless every stretch is sampled fast enough for this cutoff."""
    slowest = min(parts, key=lambda part: part.rate)
    if not 0 < cutoff <= HIGHEST * slowest.rate:
        raise UserError(
            f"{slowest.log.name} has {slowest.rate:.4g} samples a second, so --cutoff must be above 0 and at most "
            f"{HIGHEST * slowest.rate:.4g} Hz, not {cutoff:g}."
        )


def choose_filters(parts: Sequence[Stretch], cutoff: float | None, gravity: bool) -> Filters:
    """Every frequency is a multiple of one in the data, so the result does not depend on the unit of time."""
    durations = np.array([part.duration for part in parts])
    duration = float(np.quantile(durations, 0.5, weights=durations, method="inverted_cdf"))
    band = max(motion_band(parts), 3 / duration)
    # On a shaft that keeps turning, gravity acts once a turn, however steady the speed is.
    turning = max(float(np.ptp(part.position, axis=0).max()) / (2 * np.pi * part.duration) for part in parts)
    natural = min(max(3 * band, 20 / duration, 3 * turning * gravity), min(part.rate for part in parts) / 4)
    cutoff = natural if cutoff is None else cutoff
    speeds = np.vstack([np.diff(lowpass(p.position, natural, p.rate, "odd"), axis=0) * p.rate for p in parts])
    slip = 0.002 * np.sqrt(np.mean(speeds**2, axis=0))
    # Smoothing blurs the instant at which dry friction reverses, so use as little as the encoder allows.
    noise = np.median([speed_noise(part, natural) for part in parts], axis=0)
    friction = natural * float(np.clip(np.min(slip / noise) ** (2 / 3), 2, 8))
    slip = np.maximum(slip, np.median([speed_noise(part, friction) for part in parts], axis=0) / 2)
    return Filters(max(2 * cutoff, friction), cutoff, min(band, cutoff), min(natural, cutoff), friction, slip)
