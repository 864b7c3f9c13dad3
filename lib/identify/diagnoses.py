"""Many diagnoses of the same records of a mystery, fitted in a fraction of the time of one fit after another."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from lib.dynamics import Array
from lib.identify.estimation import Regression, estimate
from lib.identify.filtering import noise_level
from lib.identify.mystery import DATASHEET, FAULTS, evidence, student
from lib.identify.record import Record, as_records
from lib.identify.signals import Observed, Signal
from lib.identify.torque import TorqueFit


class _QuickFit(TorqueFit):
    def predict(self, record: Record) -> Signal:
        """The fitted torque, from columns that are already computed."""
        residual, columns = evidence(record)
        for name, value in zip(self.student.terms, self.solution.values, strict=True):
            residual = residual + (value - DATASHEET[name]) * columns[name]
        return record.kind("model torque", record["torque"].values + residual, "N·m")


def fit_each(diagnoses: Iterable[Sequence[str]], records: Sequence[Record]) -> Iterator[TorqueFit]:
    """The values of `student(terms).fit(records)` for each list of terms, with the margins of white noise."""
    records = as_records(records, Observed)
    residual = np.concatenate([evidence(record).residual for record in records])
    Y = np.vstack([np.column_stack(list(evidence(record).columns.values())) for record in records])
    noise = _with_more_noise(records) - Y
    for terms in diagnoses:
        chosen, model = [list(FAULTS).index(name) for name in terms], student(terms)
        y = Y[:, chosen] @ [DATASHEET[name] for name in terms] - residual
        solution = estimate(Regression(model.units, Y[:, chosen], y, channels=1, noise=noise[:, chosen]))
        yield _QuickFit(model, solution, records, "ls", textbook=True)


def _with_more_noise(records: Sequence[Record]) -> Array:
    """The regressor with the extra noise by which `Student.fit` judges whether a column is excited."""
    rng = np.random.default_rng(0)
    noisier = []
    for record in records:
        torque = record["torque"].values
        louder = Observed("torque", torque + rng.normal(0, noise_level(torque), len(torque)), "N·m")
        signals = [louder if signal.name == "torque" else signal for signal in record.signals]
        noisier.append(Record(record.time, signals, record.commanded))
    return student(list(FAULTS)).regressor(noisier)
