"""A finished fit to logs, as text and as JSON."""

import textwrap
from dataclasses import dataclass, field
from typing import Any

from lib.identify.results import Estimate, Findings
from lib.identify.student import Student
from lib.logs.equations import Equations
from lib.logs.estimation import METHODS, Solution
from lib.logs.filtering import Filters
from lib.logs.models import Mechanism
from lib.logs.reading import Log
from lib.logs.scores import Score

JSON_VERSION = 1
_WIDTH = 78


@dataclass(eq=False, repr=False)
class LogFit(Findings):
    """Print it, or read one parameter as `fit["inertia"].value`, with its 95 % `margin`.

    `error` and `held_out_error` have a Score for each joint, whose `band` is in Hz.
    `notes` say what was assumed and done to the logs,
    `warnings` what is amiss with the result, and `experiments` what to record next.
    """

    mechanism: Mechanism
    student: Student
    method: str
    filters: Filters
    solution: Solution
    logs: list[Log]
    held_out_logs: list[Log]
    fitted: list[Equations]
    held_out: list[Equations]
    error: tuple[Score, ...]
    held_out_error: tuple[Score, ...]
    band: float
    notes: list[str]
    warnings: list[str] = field(default_factory=list)
    experiments: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._conclude(self.student.terms, self.solution.estimates)

    @property
    def combinations(self) -> list[Estimate]:
        """The estimates that are of several parameters together."""
        return [e for e in self.estimates if len(e.weights) > 1]

    @property
    def summary(self) -> list[str]:
        """What was fitted, and how."""
        band = f", with the motion below {self.filters.instrument:.3g} Hz as instrument" * (
            self.method == "iv"
        )
        columns = dict.fromkeys(", ".join(c.name for c in log.columns) for log in self.logs if log.columns)
        samples = sum(len(log.time) for log in self.logs)
        return [
            f"Fit by {METHODS[self.method]}{band}. The cutoff is {self.filters.cutoff:.3g} Hz.",
            self.mechanism.describe(),
            f"{samples:,} samples in {len(self.logs)} log{'s' * (len(self.logs) > 1)}."
            + (f" Columns: {'; '.join(columns)}." if columns else ""),
        ]

    @property
    def held_out_source(self) -> str:
        if self.held_out_logs:
            return ", ".join(log.name for log in self.held_out_logs)
        return "the last quarter of the travel in each log, predicted by a fit to the rest"

    def parameter_rows(self) -> list[tuple[str, str, str, str]]:
        """Name, estimate, margin and unit: a heading, each parameter, and then each combination."""
        rows = [("parameter", "estimate", "± 95 %", "unit")]
        for name, unit in self.student.units.items():
            title = f"{name} ({meaning})" if (meaning := self.mechanism.meaning(name)) else name
            if name in self.unresolved:
                rows.append((title, "not identified", "", ""))
            else:
                rows.append((title, f"{self[name].value:.4g}", f"{self[name].margin:.2g}", unit))
        return rows + [(e.name, f"{e.value:.4g}", f"{e.margin:.2g}", e.unit) for e in self.combinations]

    def error_rows(self) -> list[tuple[str, str, str, str]]:
        """A heading, then for each joint and kind of data: the two errors, and the share explained."""
        bands = (f"to {self.filters.cutoff:.3g} Hz", f"to {self.band:.3g} Hz")
        return [(f"RMS error, {self.mechanism.units[1]}", *bands, "explained")] + [
            (
                f"{kind}, joint {joint}" if self.mechanism.joints > 1 else kind,
                f"{score.error:.3g}",
                f"{score.band_error:.3g}",
                f"{100 * score.explained:.1f} %",
            )
            for kind, scores in [("fitted", self.error), ("held out", self.held_out_error)]
            for joint, score in enumerate(scores, start=1)
        ]

    def table(self) -> str:
        """The result as plain text."""

        def block(rows: list[tuple[str, str, str, str]]) -> list[str]:
            lines = []
            for name, first, second, last in rows:
                *above, name = textwrap.wrap(name, 30, subsequent_indent="  ")
                lines += [*above, f"{name:<30}{first:>15}{second:>13}  {last}".rstrip()]
            return ["", lines[0], "-" * 70, *lines[1:]]

        def filled(prefix: str, texts: list[str]) -> list[str]:
            indent = "  " if prefix else ""
            return [
                textwrap.fill(
                    prefix + text,
                    _WIDTH,
                    subsequent_indent=indent,
                    break_long_words=False,
                    break_on_hyphens=False,
                )
                for text in texts
            ]

        return "\n".join([
            *filled("", self.summary),
            *block(self.parameter_rows()),
            *block(self.error_rows()),
            "",
            *filled("Held out: ", [f"{self.held_out_source}."]),
            *filled("Note: ", self.notes),
            *filled("Warning: ", self.warnings),
            *filled("Next: ", self.experiments[:1]),
        ])  # fmt: skip

    def __repr__(self) -> str:
        return self.table()

    def as_json(self) -> dict[str, Any]:
        """The result in plain types. A parameter with no estimate of its own has the value None."""

        def parameter(name: str, unit: str) -> dict[str, Any]:
            own = None if name in self.unresolved else self[name]
            entry = {
                "value": own and own.value,
                "margin": own and own.margin,
                "unit": unit,
                "identified": bool(own),
            }
            meaning = self.mechanism.meaning(name)
            return {**entry, "meaning": meaning} if meaning else entry

        def scores(scores: tuple[Score, ...]) -> list[dict[str, float]]:
            return [{"rms": s.error, "band_rms": s.band_error, "explained": s.explained} for s in scores]

        def logs(logs: list[Log]) -> list[dict[str, Any]]:
            return [
                {
                    "file": log.name,
                    "columns": [c.name for c in log.columns],
                    "rows": len(log.time),
                    "dropped": log.dropped,
                }
                for log in logs
            ]

        mechanism = self.mechanism
        return {
            "version": JSON_VERSION,
            "parameters": {name: parameter(name, unit) for name, unit in self.student.units.items()},
            "combinations": [
                {
                    "name": e.name,
                    "weights": dict(e.weights),
                    "value": e.value,
                    "margin": e.margin,
                    "unit": e.unit,
                }
                for e in self.combinations
            ],
            "method": METHODS[self.method],
            "cutoff_hz": self.filters.cutoff,
            "instrument_hz": self.filters.instrument if self.method == "iv" else None,
            "band_hz": self.band,
            "model": {
                "name": mechanism.model,
                "linear": mechanism.linear,
                "origin_deg": None if mechanism.linear else mechanism.origin,
                "link_length": mechanism.link_length,
                "gear_ratio": mechanism.gear_ratio,
                "rotor": mechanism.rotor if mechanism.gear_ratio else None,
            },
            "fitted": {"logs": logs(self.logs), "joints": scores(self.error)},
            "held_out": {"logs": logs(self.held_out_logs), "joints": scores(self.held_out_error)},
            "notes": self.notes,
            "warnings": self.warnings,
            "next_experiments": self.experiments,
        }
