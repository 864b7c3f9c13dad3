"""The inputs of an explorer. Each is a list of values, of which the reader picks one."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np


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

    def refined(self) -> "Control":
        """The control as Jupyter shows it, where frames are computed on demand."""
        return self


class Slider(Control):
    """`count` values from `low` to `high`, evenly spaced or, with `log`, in equal ratios.

    `default` must be one of them. Jupyter divides each step into `refine`; use 1 for whole numbers.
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
        refine: int = 4,
    ) -> None:
        if not (math.isfinite(high - low) and low < high) or (log and low <= 0):
            raise ValueError(f"Slider {name!r} needs finite low < high, and low > 0 on a log scale.")
        if not 2 <= count <= 1000:
            raise ValueError(f"Slider {name!r} has count={count}; give it from 2 to 1000 values.")
        grid = np.geomspace(low, high, count) if log else np.linspace(low, high, count)
        # Rounding makes 0.3 and 0 exactly that, so a lesson can compare with them.
        values = [float(f"{v:.12g}") if log or abs(v) > 1e-12 * (high - low) else 0.0 for v in grid]
        index = int(np.argmin(np.abs(grid - default)))
        if abs(values[index] - default) > 5e-3 * (default if log else (high - low) / (count - 1)):
            raise ValueError(f"Slider {name!r} has no stop at {default:g}; the nearest is {values[index]:g}.")
        digits = next(d for d in range(3, 13) if len({f"{v:.{d}g}" for v in values}) == count)
        suffix = unit if unit == "°" else f" {unit}"
        texts = [
            f"{v if v.is_integer() else float(f'{v:.{digits}g}'):.12g}{suffix}".strip().replace("-", "−")
            for v in values
        ]
        super().__init__(name, label, values, texts, index)
        self.unit, self.log, self.refine = unit, log, refine

    def refined(self) -> Control:
        """The same range in finer steps, for Jupyter."""
        count = min(self.refine, 999 // (len(self.values) - 1)) * (len(self.values) - 1) + 1
        ends = self.values[0], self.values[-1]
        return Slider(
            self.name, self.label, *ends, count=count, default=self.default, unit=self.unit, log=self.log
        )


class Time(Slider):
    """A slider with a play button, from `start` to `end`. One pass takes `seconds`; it rests at the end."""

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
        super().__init__(name, label, start, end, count=count, default=rest, unit=unit, refine=2)
        self.seconds = seconds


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
