"""The four kinds of signal. A signal's type says who may use it, and decides how it is drawn."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from lib.dynamics import Array


@dataclass(frozen=True, init=False, eq=False)
class Signal:
    """A named quantity with a unit: one number, or samples along the first axis. `values` is a frozen copy."""

    mark: ClassVar[str]
    name: str
    unit: str
    values: Array

    def __init__(self, name: str, values: ArrayLike, unit: str = "") -> None:
        if type(self) is Signal:
            raise TypeError("Say what kind of signal this is: Observed, HeldOut, Diagnostic or Illustrative.")
        array = np.asarray(values, dtype=float)
        # An array over bytes cannot be made writeable again, and holds no reference to its source.
        object.__setattr__(self, "values", np.frombuffer(array.tobytes()).reshape(array.shape))
        object.__setattr__(self, "name", str(name))
        object.__setattr__(self, "unit", str(unit))


class Observed(Signal):
    """Recorded by a sensor, or computed from recordings and the Student alone. A fit may use it."""

    mark = "observed"


class HeldOut(Signal):
    """Recorded, but set aside to score a finished fit."""

    mark = "held out"


class Diagnostic(Signal):
    """Known only to the Oracle. It explains a result and never enters a fit."""

    mark = "Oracle diagnostic"


class Illustrative(Signal):
    """Made up to show an idea. It is evidence of nothing."""

    mark = "illustrative"
