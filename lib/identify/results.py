"""What a fit may claim: the parameters or combinations that the data determine, and how well."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from lib.dynamics import Array
from lib.identify.experiments import number
from lib.identify.record import Record, as_records
from lib.identify.signals import HeldOut, Observed, Signal

RESOLUTION = 0.03
"""A column is told apart from others when at least this share of its length lies outside their span."""


class NotIdentifiedError(LookupError):
    """The data do not determine this parameter on its own."""


@dataclass(frozen=True)
class Estimate:
    """Σ weights[name] · parameter, in the unit of the first, with a 95 % interval of `value` ± `margin`."""

    weights: Mapping[str, float]
    value: float
    margin: float
    unit: str

    @property
    def name(self) -> str:
        """The parameter, or the combination written out."""
        (first, _), *rest = self.weights.items()
        return first + "".join(f" {'−' if w < 0 else '+'} {abs(w):.4g}·{name}" for name, w in rest)

    @property
    def signal(self) -> Observed:
        """The value as a read-out."""
        return Observed(self.name, self.value, self.unit)


def rms(values: Array) -> float:
    """The root mean square of all entries."""
    return float(np.sqrt(np.mean(np.square(values))))


def base_columns(Y: Array, resolution: float, noise: Array | None = None) -> tuple[list[int], Array]:
    """The columns of Y that can be told apart, earlier ones first, and W such that Y ≈ Y[:, kept] @ W.

    The data then determine W @ θ. `noise`, shaped like Y, is a sample of the error in Y itself.
    """
    size = np.linalg.norm(Y, axis=0)
    scale = np.where(size > 0, size, np.inf)
    unit, blur = Y / scale, (0 * Y if noise is None else noise) / scale
    kept: list[int] = []
    for j in range(Y.shape[1]):
        shares = np.linalg.lstsq(unit[:, kept], unit[:, j])[0]
        # Sensor noise makes any two columns differ, so the difference has to stand well clear of it.
        floor = 3 * float(np.linalg.norm(blur[:, j] - blur[:, kept] @ shares)) if resolution else 0.0
        if np.linalg.norm(unit[:, j] - unit[:, kept] @ shares) > max(resolution, floor, 1e-8):
            kept.append(j)
    W = np.linalg.lstsq(unit[:, kept], unit)[0]
    # A share smaller than what the kept columns miss is no sign of dependence. Leaving it out widens the
    # interval a little and keeps the combination short.
    W[np.abs(W) < np.clip(np.linalg.norm(unit - unit[:, kept] @ W, axis=0), 1e-8, 0.1)] = 0
    W = W * size / size[kept, None]
    W[:, kept] = np.eye(len(kept))
    return kept, W


def as_estimates(
    units: Mapping[str, str], kept: Sequence[int], W: Array, values: Array, margins: Array
) -> tuple[Estimate, ...]:
    """One Estimate for each row of the W that `base_columns` gave, for the parameters in `units`."""
    names = list(units)
    return tuple(
        Estimate(
            {names[i]: float(row[i]) for i in [j, *np.flatnonzero(row)]},
            float(value),
            float(margin),
            units[names[j]],
        )
        for j, row, value, margin in zip(kept, W, values, margins, strict=True)
    )


class Findings:
    """The `estimates` that the data determine, read by name, and the parameters left `unresolved`."""

    def _conclude(self, names: Iterable[str], estimates: tuple[Estimate, ...]) -> None:
        self.estimates = estimates
        self.unresolved = tuple(name for name in names if all(e.name != name for e in estimates))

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


class Fit(Findings, ABC):
    """A finished fit. Print it, or read one parameter as `fit["inertia"].value`.

    `estimates` holds the identifiable parameters and combinations; `unresolved` names every parameter with no
    estimate of its own. `singular_values` and `condition` describe the regressor with its columns scaled to
    unit length. `error` is the root mean square residual on the fitted records.
    """

    title: str
    channel: str  # The signal that the fit predicts.

    def _summarise(
        self,
        records: Sequence[Record],
        units: Mapping[str, str],
        Y: Array,
        y: Array,
        resolution: float,
        noise: Array | None = None,
    ) -> tuple[list[int], Array]:
        """Solve Y θ ≈ y, for a Y with a column for each of `units`, and keep what is determined."""
        if len(y) <= len(units):
            raise ValueError(f"{len(y)} samples cannot fit {len(units)} parameters; record for longer.")
        self._records = tuple(records)
        kept, W = base_columns(Y, number(resolution, "The resolution", 0, 0.5), noise)
        size = np.linalg.norm(Y, axis=0)
        scale = np.where(size > 0, size, np.inf)
        U, s, Vt = np.linalg.svd(Y / scale, full_matrices=False)
        live = s > 1e-9
        self.singular_values = s
        self.condition = (float(s[0] / s[-1]) if live.all() else np.inf) if len(s) else 1.0
        gain, projected = (W / scale) @ Vt[live].T / s[live], U[:, live].T @ y
        freedom = len(y) - live.sum()
        sigma = np.linalg.norm(y - U[:, live] @ projected) / np.sqrt(freedom)
        margins = stdtrit(freedom, 0.975) * sigma * np.linalg.norm(gain, axis=1)
        self._conclude(units, as_estimates(units, kept, W, gain @ projected, margins))
        return kept, W

    @abstractmethod
    def predict(self, record: Record) -> Signal:
        """The fitted model's version of the record's `channel`, marked as the record is."""

    def residual(self, record: Record) -> Signal:
        """Model minus reference, marked as the record is."""
        model = self.predict(record)
        return record.kind(f"{self.channel} residual", model.values - record[self.channel].values, model.unit)

    @property
    def error(self) -> Signal:
        """The root mean square residual on the records that were fitted."""
        return self._error(self._records)

    def score(self, held_out: Record | Sequence[Record]) -> Signal:
        """The root mean square residual on held-out records."""
        return self._error(as_records(held_out, HeldOut))

    def _error(self, records: Sequence[Record]) -> Signal:
        residuals = np.concatenate([self.residual(record).values for record in records])
        return records[0].kind("RMS error", rms(residuals), records[0][self.channel].unit)

    def _notes(self, held_out: Sequence[Record]) -> list[str]:
        combined = [name for name in self.unresolved if any(name in e.weights for e in self.estimates)]
        silent = [name for name in self.unresolved if name not in combined]
        notes = [f"Not separated by these data: {', '.join(combined)}."] if combined else []
        notes += [f"Not excited by these data: {', '.join(silent)}."] if silent else []
        r = np.concatenate([self.residual(record).values for record in self._records])
        size = max(rms(record[self.channel].values) for record in self._records)
        if self.estimates and rms(r) > 1e-4 * size and np.sum(r[1:] * r[:-1]) > 0.3 * np.sum(r * r):
            notes.append("The residual has a pattern, so these intervals are too narrow.")
        return notes

    def table(self, held_out: Record | Sequence[Record] | None = None) -> str:
        """The result as plain text, at most 70 characters wide, with the held-out error if asked."""
        tests = () if held_out is None else as_records(held_out, HeldOut)
        lines = [
            f"{self.title} [{Observed.mark}]",
            f"{'parameter':<32}{'estimate':>11}{'± 95 %':>10}  unit",
            "-" * 66,
        ]
        for e in self.estimates:
            *above, last = textwrap.wrap(e.name, 32, subsequent_indent="  ")
            lines += [*above, f"{last:<32}{e.value:>11.4g}{e.margin:>10.2g}  {e.unit}".rstrip()]
        lines += ["-" * 66, f"{'condition number':<32}{self.condition:>11.4g}"]
        for error in [self.error, *([self.score(tests)] if tests else [])]:
            lines.append(f"{'RMS error, ' + error.mark:<32}{float(error.values):>11.3g}{'':12}{error.unit}")
        return "\n".join([*lines, *(textwrap.fill(note, 66) for note in self._notes(tests))])

    def __repr__(self) -> str:
        return self.table()
