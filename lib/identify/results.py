"""What every fit offers: its estimates, its predictions, what is amiss with it, and one table of them."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
from tabulate import tabulate

from lib.dynamics import Array
from lib.identify.estimation import Estimate, Solution
from lib.identify.record import Record, as_records
from lib.identify.signals import HeldOut, Signal

_WIDTH = 56
"""The characters in a line, which a phone can show."""


class NotIdentifiedError(LookupError):
    """The data do not determine this parameter on its own."""


def rms(values: Array) -> float:
    """The root mean square of all entries."""
    return float(np.sqrt(np.mean(np.square(values))))


class Fit(ABC):
    """A finished fit. Print it, or read one parameter as `fit["inertia"].value`, with its 95 % `margin`.

    `estimates` holds the parameters and combinations that the data determine, and `covariance` (n, n) is theirs,
    in the same order. `unresolved` names every parameter with no estimate of its own. `singular_values` are those
    of the regressor with its columns scaled to unit length. `records` were fitted, and `channel` names the signal
    that the fit predicts.
    """

    _pattern_means = (
        "the margins allow for correlated noise. They cannot allow for a term that the model lacks"
    )

    def __init__(self, solution: Solution, records: Sequence[Record], channel: str) -> None:
        self.solution, self.records, self.channel = solution, tuple(records), channel
        self.estimates, self.covariance = solution.estimates, solution.covariance
        self.singular_values = solution.singular_values
        self.unresolved = tuple(
            name for name in solution.units if all(e.name != name for e in self.estimates)
        )

    def __getitem__(self, name: str) -> Estimate:
        for estimate in self.estimates:
            if estimate.name == name:
                return estimate
        if name not in self.unresolved:
            raise KeyError(f"{name!r} was not fitted. This fit has: {[e.name for e in self.estimates]}.")
        within = " and ".join(e.name for e in self.estimates if name in e.weights)
        raise NotIdentifiedError(
            f"These data {f'determine only {within}' if within else f'say nothing of {name}'}. See "
            "fit.estimates; add a motion that excites the term by itself, or hold a term at a known value."
        )

    def __repr__(self) -> str:
        return self.table()

    @property
    def combinations(self) -> list[Estimate]:
        """The estimates that are of several parameters together."""
        return [e for e in self.estimates if len(e.weights) > 1]

    @property
    def unexcited(self) -> list[str]:
        """The parameters that are in no estimate at all."""
        return [name for name in self.unresolved if all(name not in e.weights for e in self.estimates)]

    @property
    def condition(self) -> float:
        """The largest of `singular_values` over the smallest. It is infinite if columns are dependent."""
        s = self.singular_values
        if not len(s):
            return 1.0
        return float(s[0] / s[-1]) if s[-1] > 1e-9 else np.inf

    @property
    @abstractmethod
    def summary(self) -> list[str]:
        """What was fitted, and how."""

    @abstractmethod
    def predict(self, record: Record) -> Signal:
        """The fitted model's version of the record's `channel`, marked as the record is."""

    def residual(self, record: Record) -> Signal:
        """Model minus reference, marked as the record is."""
        model = self.predict(record)
        return record.kind(f"{self.channel} residual", model.values - record[self.channel].values, model.unit)

    @property
    def error(self) -> Signal:
        """The root mean square residual on the records that were fitted, over all columns together."""
        return self._error(self.records)

    def score(self, held_out: Record | Sequence[Record]) -> Signal:
        """The root mean square residual on held-out records, over all columns together."""
        return self._error(as_records(held_out, HeldOut))

    @property
    def warnings(self) -> list[str]:
        """Reasons not to take the estimates at their face value."""
        return list(self._warnings())

    def parameter_rows(self) -> list[list[str]]:
        """Name, estimate, margin and unit: a heading, each parameter, and then each combination."""

        def cells(e: Estimate) -> list[str]:
            return [*_to_the_same_place(e.value, e.margin), e.unit]

        rows = [["parameter", "estimate", "± 95 %", "unit"]]
        for name in self.solution.units:
            found = ["not identified", "", ""] if name in self.unresolved else cells(self[name])
            rows.append([self._title(name), *found])
        return rows + [[e.name, *cells(e)] for e in self.combinations]

    def error_rows(self, held_out: Record | Sequence[Record] | None = None) -> list[list[str]]:
        """A heading, then the error on the fitted records and on any that are held out."""
        errors = [self.error] if held_out is None else [self.error, self.score(held_out)]
        rows = [[f"RMS error, {e.mark}", f"{float(e.values):.3g}", e.unit] for e in errors]
        return [["quality", "value", "unit"], ["condition number", f"{self.condition:.4g}", ""], *rows]

    def table(self, held_out: Record | Sequence[Record] | None = None) -> str:
        """The result as plain text, with the error on `held_out` records if there are any."""
        tables = [tabulated(self.parameter_rows()), tabulated(self.error_rows(held_out))]
        blocks = [filled(self.summary), *tables, filled(self._remarks(held_out), indent="  ")]
        return "\n\n".join(filter(None, blocks))

    def _error(self, records: Sequence[Record]) -> Signal:
        residuals = np.concatenate([self.residual(record).values for record in records])
        return records[0].kind("RMS error", rms(residuals), records[0][self.channel].unit)

    def _title(self, parameter: str) -> str:
        return parameter

    def _remarks(self, held_out: Record | Sequence[Record] | None) -> list[str]:
        return [f"Warning: {text}" for text in self.warnings]

    def _warnings(self) -> Iterator[str]:
        if combined := [name for name in self.unresolved if name not in self.unexcited]:
            yield f"These data do not separate {', '.join(combined)}, and determine only their combinations."
        if self.unexcited:
            names, them = ", ".join(self.unexcited), "them" if len(self.unexcited) > 1 else "it"
            yield f"These data say nothing of {names}: the motion does not excite {them} above the noise."
        if self.solution.patterned and self._beyond_rounding():
            yield f"The residual has a pattern: {self._pattern_means}."
        if self.solution.biased:
            yield (
                f"Instrumental variables disagree about {', '.join(self.solution.biased)}. Noise in the regressor "
                "biases least squares, and the margins do not allow for that."
            )

    def _beyond_rounding(self) -> bool:
        return bool(
            self.error.values > 1e-4 * max(rms(record[self.channel].values) for record in self.records)
        )


def _to_the_same_place(value: float, margin: float) -> tuple[str, str]:
    """The margin to two digits, and the value to the same decimal place, with seven digits at most."""
    if not 0 < margin < np.inf:
        return f"{value:.4g}", "0" if margin == 0 else "unknown"
    size, spread = (int(f"{number:.1e}".partition("e")[2]) for number in (value, margin))
    if spread >= -6 and size - spread <= 5:
        places = max(0, 1 - spread)
        return f"{value:z.{places}f}", f"{margin:.{places}f}"
    return f"{value:#.{np.clip(size - spread + 2, 2, 7)}g}".removesuffix("."), f"{margin:#.2g}".removesuffix(
        "."
    )


def tabulated(rows: list[list[str]]) -> str:
    """Long names take several lines, in the room that the other columns leave."""
    heading, *body = rows
    if not body:
        return ""
    alignment = ["left", *["right"] * (len(heading) - 2), "left"]

    def laid_out(names: list[str]) -> str:
        named = [[name, *cells] for name, (_, *cells) in zip(names, body, strict=True)]
        return tabulate(named, heading, disable_numparse=True, colalign=alignment)

    names = [name for name, *_ in body]
    rule = laid_out(names).splitlines()[1]
    room = len(rule.split()[0]) + _WIDTH - len(rule)
    wrapper = textwrap.TextWrapper(max(room, 12), subsequent_indent="  ", break_long_words=False)
    return laid_out([wrapper.fill(name) for name in names])


def filled(paragraphs: list[str], indent: str = "") -> str:
    """Paragraphs wrapped to the tables' width, with all but their first lines indented."""
    wrapper = textwrap.TextWrapper(
        _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(map(wrapper.fill, paragraphs))
