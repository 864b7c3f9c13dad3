"""The model being fitted. It sees records of observations and nothing else."""

from collections.abc import Mapping, Sequence
from types import ModuleType

import numpy as np

from lib.dynamics import Array
from lib.identify.experiments import number
from lib.identify.record import Record, as_records, differentiate, per_joint, refuse_unobserved
from lib.identify.results import RESOLUTION, Fit, rms
from lib.identify.signals import Observed, Signal
from lib.identify.terms import Term, catalogue
from lib.identify.trajectory import fit_trajectory
from lib.systems.mechanism import Mechanism, mechanism_of

__all__ = ["Student", "TorqueFit", "fit_trajectory"]

QUIET = 1e-4
"""A column whose root mean square is below this, in SI units, was not excited."""


class Student:
    """A torque model of a `Mechanism`, or of `joint` or `leg`: the `terms` to fit, plus those `known` by value.

    A term is a name from `terms.catalogue(system)` or a `Term`. One that is in neither list is absent from
    the model; one in both is fitted. Where terms cannot be separated, the earlier leads the combination.
    """

    def __init__(
        self,
        system: Mechanism | ModuleType,
        terms: Sequence[str | Term] = (),
        known: Mapping[str, float] | None = None,
    ) -> None:
        refuse_unobserved(terms)
        refuse_unobserved(known)
        chosen = [terms] if isinstance(terms, str | Term) else list(terms)
        self.mechanism = mechanism_of(system)
        self._joints = len(self.mechanism.joints)
        self._terms = catalogue(system) | {term.name: term for term in chosen if isinstance(term, Term)}
        self.terms = tuple(term.name if isinstance(term, Term) else term for term in chosen)
        for name in [*self.terms, *(known or {})]:
            if name not in self._terms:
                raise ValueError(f"There is no term {name!r}. Choose from: {', '.join(self._terms)}.")
        if len(set(self.terms)) < len(self.terms):
            raise ValueError(f"A term is listed twice in {self.terms}; list each once.")
        self.units = {name: self._terms[name].unit for name in self.terms}
        self.kinds = {name: self._terms[name].kind for name in self.terms}
        self.known = {name: number(x, name) for name, x in (known or {}).items() if name not in self.terms}

    def regressor(self, records: Record | Sequence[Record]) -> Array:
        """Y, a column for each of `terms`. Its rows run through the records, their samples, then joints."""
        return np.vstack([self._columns(record, self.terms) for record in as_records(records)])

    def column(self, record: Record, term: str) -> Array:
        """One term's column of Y, shaped (k, joints): a long record need not hold the whole of Y at once."""
        (record,) = as_records([record])
        return self._columns(record, [term]).reshape(-1, self._joints)

    def predict(self, record: Record, **values: float) -> Signal:
        """The model torque along the record's motion, N·m, given a value for each of `terms`."""
        (record,) = as_records([record])
        refuse_unobserved(values)
        if not set(self.terms) <= values.keys() <= {*self.terms, *self.known}:
            raise ValueError(f"Give a value for each of {list(self.terms)}, or fit them; got {list(values)}.")
        every = self.known | {name: number(value, name) for name, value in values.items()}
        torque = self._columns(record, list(every)) @ np.array(list(every.values()))
        return record.kind(
            "model torque", per_joint(torque.reshape(-1, self._joints)), self.mechanism.torque_unit
        )

    def residual(self, record: Record, **values: float) -> Signal:
        """Model torque minus recorded torque, N·m, given a value for each of `terms`."""
        model = self.predict(record, **values)
        return record.kind("torque residual", model.values - record["torque"].values, model.unit)

    def fit(self, records: Record | Sequence[Record], resolution: float = RESOLUTION) -> "TorqueFit":
        """Least squares on the torque residual. `resolution=0` merges only exactly dependent terms."""
        return TorqueFit(self, records, resolution)

    def _columns(self, record: Record, names: Sequence[str]) -> Array:
        shape = (len(record.time), self._joints)
        if record.rows("angle").shape != shape:
            raise ValueError(f"This Student has {self._joints} joint(s); the record is of another system.")
        columns = np.empty((shape[0] * shape[1], len(names)))
        for j, name in enumerate(names):
            column = np.asarray(self._terms[name].column(record), dtype=float)
            if column.shape not in (shape, per_joint(np.empty(shape)).shape) or not np.isfinite(column).all():
                raise ValueError(f"The term {name!r} must return finite torques of shape {shape}.")
            columns[:, j] = column.ravel()
        return columns


class TorqueFit(Fit):
    """A Student fitted by torque residual. In predictions, a combination acts through its first term."""

    title, channel = "Fit by torque residual", "torque"

    def __init__(self, student: Student, records: Record | Sequence[Record], resolution: float) -> None:
        observed = as_records(records, Observed)
        self.student = student
        zero = dict.fromkeys(student.terms, 0.0)
        y = -np.concatenate([student.residual(record, **zero).values.ravel() for record in observed])
        Y = student.regressor(observed)
        rng = np.random.default_rng(0)  # Fixed, so that a fit depends on its records alone.
        noise = student.regressor([_with_more_noise(record, rng) for record in observed]) - Y
        Y[:, np.sqrt(np.mean(Y**2, axis=0)) < QUIET] = 0
        self._kept, self._weights = self._summarise(observed, student.units, Y, y, resolution, noise)
        pairs = zip(student.terms, Y.T, noise.T, strict=True)
        self._noisy = [name for name, column, error in pairs if rms(error) > 0.1 * rms(column) > 0]
        self._values = zero | {next(iter(e.weights)): e.value for e in self.estimates}

    def predict(self, record: Record) -> Signal:
        """The fitted torque along the record's motion, N·m."""
        return self.student.predict(record, **self._values)

    def supports(self, records: Record | Sequence[Record]) -> bool:
        """Whether the estimates settle the torque on this motion, however their combinations are split."""
        return bool((self._missed(records) <= 2 * self._missed(self._records) + QUIET).all())

    def _missed(self, records: Record | Sequence[Record]) -> Array:
        Y = self.student.regressor(records)
        return np.array([rms(column) for column in (Y - Y[:, self._kept] @ self._weights).T])

    def _notes(self, held_out: Sequence[Record]) -> list[str]:
        notes = super()._notes(held_out)
        if self._noisy:
            notes.append(
                f"Differentiated noise is over a tenth of the signal for {', '.join(self._noisy)}, which "
                "biases the fit. Move faster, or widen the window if the noise is the encoder's."
            )
        if held_out and not self.supports(held_out):
            left = ", ".join(name for j, name in enumerate(self.student.terms) if j not in self._kept)
            notes.append(f"The held-out motion needs more than these data gave. Its error leaves out {left}.")
        return notes


def _with_more_noise(record: Record, rng: np.random.Generator) -> Record:
    """The record plus a fresh draw of the noise it already has, to see how much of each column is noise."""
    values = {signal.name: signal.values for signal in record.signals}

    def draw(x: Array) -> Array:
        # Fourth differences remove a smooth signal and multiply the variance of white noise by 70.
        return rng.normal(0, rms(np.diff(x, 4, axis=0)) / np.sqrt(70) if len(x) > 4 else 0, x.shape)

    values["torque"] = values["torque"] + draw(values["torque"])
    if record.window:
        error = draw(values["angle"])
        values["angle"] = values["angle"] + error
        longer = np.arange(3 * len(error)) * np.diff(record.time).mean()
        for order, name in enumerate(("velocity", "acceleration"), start=1):
            # Recorded rates come from a centred window, so keep the far noisier ends out of this sample.
            change = differentiate(longer, np.concatenate([error] * 3), order, record.window)
            values[name] = values[name] + change[len(error) : -len(error)]
    return Record(record.time, [Observed(name, x) for name, x in values.items()], record.commanded)
