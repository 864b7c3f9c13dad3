"""One axis: its range, and its ticks."""

from math import ceil, floor, log10
from typing import Any

import numpy as np

from ._style import needs_notebook

LARGEST = 1e300
"""Larger numbers are left out, like infinity, since their differences could overflow."""
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class Scale:
    """Axes that share an axis hold the same Scale. Its coordinate is the value, or on a log scale its logarithm."""

    def __init__(self) -> None:
        self.log = False
        self.values: list[np.ndarray] = []
        self.fixed: list[float | None] = [None, None]

    def set_kind(self, kind: str) -> None:
        if kind not in ("linear", "log"):
            raise needs_notebook(f"The scale {kind!r}", "Here it is 'linear' or 'log'.")
        self.log = kind == "log"

    def fix(self, first: Any, second: Any) -> tuple[float, float]:
        """Set either limit or both, which may come as a pair. Returns the limits."""
        for i, limit in enumerate(first if np.ndim(first) else (first, second)):
            if limit is not None:
                if not abs(limit) <= LARGEST:
                    raise ValueError("Axis limits cannot be NaN or Inf")
                self.fixed[i] = float(limit)
        start, end = self.span()
        return (10 ** min(start, 308), 10 ** min(end, 308)) if self.log else (start, end)

    def coordinates(self, values: Any) -> np.ndarray:
        """NaN for a value that has no place on this scale."""
        values = np.where(np.abs(values) <= LARGEST, values, np.nan)
        return np.log10(np.where(values > 0, values, np.nan)) if self.log else values

    def span(self) -> tuple[float, float]:
        """The coordinates of the two ends."""
        shown = self.coordinates(np.concatenate([[], *self.values]))
        shown = shown[np.isfinite(shown)]
        low, high = _apart(shown.min(), shown.max()) if shown.size else (0.0, 1.0)
        margin = (high - low) / 20
        start, end = self.coordinates(np.array(self.fixed, dtype=float)).tolist()
        return _apart(low - margin if np.isnan(start) else start, high + margin if np.isnan(end) else end)


def _apart(start: float, end: float) -> tuple[float, float]:
    """Ends that differ only by rounding are moved apart, so that constant data lie across the middle."""
    if abs(end - start) > max(1e-13 * abs(start), 1 / LARGEST):
        return float(start), float(end)
    room = abs(start) / 20 if abs(start) > 1 / LARGEST else 0.05
    return float(start - room), float(end + room)


def ticks(span: tuple[float, float], log: bool, most: int) -> tuple[dict[float, str], str]:
    """The label at each tick's coordinate, and a note of any number that must be added to them all."""
    low, high = sorted(span)
    if not log:
        return _round_numbers(low, high, most)
    if floor(high) - ceil(low) >= 2 or high - low >= 2:
        stride = ceil(_step(high - low, most))
        powers = range(stride * ceil(low / stride), floor(high) + 1, stride)
        return {power: "10" + str(power).translate(SUPERSCRIPTS) for power in powers}, ""
    if high - low >= 0.8:
        values = [digit * 10.0**power for power in range(floor(low), ceil(high) + 1) for digit in (1, 2, 5)]
        return {log10(value): _written(value, 1) for value in values if low <= log10(value) <= high}, ""
    labels, note = _round_numbers(10**low, 10**high, most)
    return {log10(value): label for value, label in labels.items()}, note


def _round_numbers(low: float, high: float, most: int) -> tuple[dict[float, str], str]:
    step = _step(high - low, most)
    values = [k * step for k in range(ceil(low / step - 1e-9), floor(high / step + 1e-9) + 1)]
    digits = floor(log10(max(abs(low), abs(high)))) - floor(log10(step) + 1e-9) + 1
    ordinary = 1e-4 <= step <= 2e4
    if digits > (6 if ordinary else 3):  # Whole labels would not fit, and differ only in their last digits.
        base = min(values, key=lambda value: len(_written(value, digits)))
        labels = {value: _written(round((value - base) / step) * step, 2) for value in values}
        return labels, ("+" if base > 0 else "") + _written(base, digits)
    if ordinary:
        decimals = max(0, -floor(log10(step) + 1e-9))
        return {value: f"{value:.{decimals}f}".replace("-", "−") for value in values}, ""
    return {value: _written(value, digits, scientific=True) for value in values}, ""


def _step(length: float, most: int) -> float:
    """The smallest of 1, 2 and 5 times a power of ten that cuts the length into no more than `most` parts."""
    power = 10.0 ** floor(log10(length / most))
    return next(digit * power for digit in (1, 2, 5, 10, 20) if digit * power * most >= length)


def _written(value: float, digits: int, scientific: bool = False) -> str:
    if value and (scientific or not 1e-4 <= abs(value) < 1e5):
        text = np.format_float_scientific(value, digits - 1, trim="-", exp_digits=1).replace(".e", "e")
    else:
        text = np.format_float_positional(value, digits, fractional=False, trim="-")
    return text.replace("+", "").replace("-", "−")
