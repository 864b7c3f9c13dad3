"""The inputs of an explorer. Each has a few stops, and a slider has finer positions between them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np

MIN_POSITIONS = 50
MAX_POSITIONS = 2000
PICTURES_PER_SECOND = 60


@dataclass(frozen=True, eq=False)
class Track:
    """Every position that a reader can give `control`. `stops` are the positions of the control's own values.

    `coordinates` are what the picture is interpolated in: the values, or their logarithms.
    """

    control: "Control"
    values: Sequence[Any]
    texts: Sequence[str]
    stops: range
    coordinates: Sequence[float]

    @property
    def default(self) -> int:
        """The position that the explorer starts from."""
        return self.stops[self.control.index]

    def along(self, positions: Sequence[int]) -> tuple[float, ...]:
        """The coordinates of some positions."""
        return tuple(self.coordinates[position] for position in positions)


class Control:
    """`name` is the argument that `simulate` or `draw` receives; `label` is plain text, with its symbol."""

    def __init__(
        self, name: str, label: str, values: Sequence[Any], texts: Sequence[str], index: int
    ) -> None:
        if len(values) < 2:
            raise ValueError(f"Control {name!r} needs at least two values to choose from.")
        self.name, self.label, self.values, self.texts, self.index = name, label, values, texts, index

    @property
    def default(self) -> Any:
        """The value that the explorer starts from."""
        return self.values[self.index]

    def track(self, fine: bool = True) -> Track:
        """The positions that the reader gets. Unless `fine`, only the stops."""
        stops = range(len(self.values))
        return Track(self, self.values, self.texts, stops, stops)


class Slider(Control):
    """A quantity from `low` to `high`, with `count` stops, evenly spaced or, with `log`, in equal ratios.

    The stops are its `values`, and `default` must be one. The hand lands on them, and the page has them exactly.
    Each gap between stops is divided into `refine` steps: by default enough for 50 positions, and 1 for whole numbers.
    """

    def __init__(
        self,
        name: str,
        label: str,
        low: float,
        high: float,
        *,
        count: int,
        default: float,
        unit: str = "",
        log: bool = False,
        refine: int | None = None,
    ) -> None:
        if not (math.isfinite(high - low) and low < high) or (log and low <= 0):
            raise ValueError(f"Slider {name!r} needs finite low < high, and low > 0 on a log scale.")
        if not 2 <= count <= 1000:
            raise ValueError(f"Slider {name!r} has count={count}; give it from 2 to 1000 values.")
        if refine is not None and not (refine >= 1 and refine * (count - 1) < MAX_POSITIONS):
            raise ValueError(
                f"Slider {name!r} has refine={refine}; that is not 2 to {MAX_POSITIONS} positions."
            )
        self.unit, self.log, self.refine = unit, log, refine
        values = self._spaced(low, high, count)
        index = int(np.argmin(np.abs(np.subtract(values, default))))
        if abs(values[index] - default) > 5e-3 * (default if log else (high - low) / (count - 1)):
            raise ValueError(f"Slider {name!r} has no stop at {default:g}; the nearest is {values[index]:g}.")
        super().__init__(name, label, values, self._written(values), index)

    def track(self, fine: bool = True) -> Track:
        """The positions that the reader gets. Unless `fine`, only the stops."""
        refine = (self.refine or self._round_division()) if fine else 1
        values = self._spaced(self.values[0], self.values[-1], refine * (len(self.values) - 1) + 1)
        if self.log:  # So that the value is the one that is written beside the slider.
            values = _rounded(values)
        values[::refine] = self.values
        coordinates = np.log(values).tolist() if self.log else values
        return Track(self, values, self._written(values), range(0, len(values), refine), coordinates)

    def _least_positions(self) -> int:
        return MIN_POSITIONS

    def _round_division(self) -> int:
        """Of the divisions that give enough positions, a small one whose step is a round number."""
        gaps = len(self.values) - 1
        least = min(math.ceil((self._least_positions() - 1) / gaps), (MAX_POSITIONS - 1) // gaps)
        gap = (self.values[-1] - self.values[0]) / gaps
        digits = {
            r: len(Decimal(f"{gap / r:.9g}").normalize().as_tuple().digits) for r in range(least, 2 * least)
        }
        exact = [r for r, count in digits.items() if count <= 2 and r * gaps < MAX_POSITIONS]
        return exact[0] if exact and not self.log else least

    def _spaced(self, low: float, high: float, count: int) -> list[float]:
        grid = np.geomspace(low, high, count) if self.log else np.linspace(low, high, count)
        # Rounding makes 0.3 and 0 exactly that, so a lesson can compare with them.
        return [float(f"{v:.12g}") if self.log or abs(v) > 1e-12 * (high - low) else 0.0 for v in grid]

    def _written(self, values: list[float]) -> list[str]:
        if self.log:
            numbers = [
                f"{v if v.is_integer() else r:.12g}" for v, r in zip(values, _rounded(values), strict=True)
            ]
        else:
            # The same decimals throughout, so that the text keeps still under the hand.
            least = max(0, math.ceil(-math.log10(values[1] - values[0]) - 1e-6))
            exact = [d for d in range(least, least + 3) if all(round(v, d) == v for v in values)]
            numbers = [f"{v:z.{exact[0] if exact else least + 1}f}" for v in values]
        suffix = self.unit if self.unit == "°" else f" {self.unit}"
        return [f"{number}{suffix}".strip().replace("-", "−") for number in numbers]


def _rounded(values: Sequence[float]) -> list[float]:
    """To three digits, or as many as tell them apart."""
    digits = next(d for d in range(3, 18) if len({f"{v:.{d}g}" for v in values}) == len(values))
    return [float(f"{v:.{digits}g}") for v in values]


class Time(Slider):
    """A slider with a play button, from `start` to `end`. One pass takes `seconds`, at 60 positions a second.

    It rests at `default`, or at the end.
    """

    def __init__(
        self,
        name: str,
        end: float,
        *,
        count: int,
        start: float = 0.0,
        default: float | None = None,
        label: str = "Time t",
        unit: str = "s",
        seconds: float = 2.5,
    ) -> None:
        rest = end if default is None else default
        super().__init__(name, label, start, end, count=count, default=rest, unit=unit)
        self.seconds = seconds

    def _least_positions(self) -> int:
        return max(MIN_POSITIONS, math.ceil(PICTURES_PER_SECOND * self.seconds) + 1)


class Choice(Control):
    """One of a few named options. A mapping gives each its value; the first is the default unless named."""

    def __init__(
        self, name: str, label: str, options: Sequence[str] | Mapping[str, Any], default: str | None = None
    ) -> None:
        texts = list(options)
        if default is not None and default not in texts:
            raise ValueError(f"Choice {name!r} has no option {default!r}; it has {texts}.")
        values = list(options.values()) if isinstance(options, Mapping) else texts
        super().__init__(name, label, values, texts, 0 if default is None else texts.index(default))


class Toggle(Control):
    """A checkbox."""

    def __init__(self, name: str, label: str, default: bool = False) -> None:
        super().__init__(name, label, [False, True], ["off", "on"], int(default))
