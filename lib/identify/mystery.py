"""A simulated joint that departs from its datasheet in one or two hidden ways."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from lib.dynamics import Array
from lib.identify.experiments import Experiment, Multisine, Sine
from lib.identify.oracle import Contact, Oracle, checked_seed
from lib.identify.record import Record
from lib.identify.results import rms
from lib.identify.signals import Diagnostic, Signal
from lib.identify.student import Student, TorqueFit
from lib.identify.terms import catalogue, spring
from lib.identify.verdict import Reveal, explain
from lib.systems import joint

FAULTS = {
    "payload": (0.05, 0.2),
    "viscous": (0.25, 0.5),
    "coulomb": (0.1, 0.35),
    "delay": (0.01, 0.025),
    "contact": (3.0, 8.0),
}
"""The possible faults and their ranges. "contact" is the stiffness of a pad that starts at PAD."""

DATASHEET = {name: float(joint.model.params.get(name, 0)) for name in FAULTS}
"""The size of each fault's term in a sound joint."""

PAD = 0.9  # rad
NOISE = 0.03  # N·m, on every recorded torque
TRAVEL, ACCELERATION, DURATION = 1.6, 20.0, 10.0  # The rig's limits: rad either way, rad/s², s.
TOLERANCE = 1.5  # A solution's held-out error is at most this many times that of the true values.
FIRST = Experiment(Sine(0.45, 1.3), 6.0, torque="commanded")
"""The routine check that every mystery opens with. It costs nothing."""
SURVEY = Multisine([1.1, 0.3], [0.9, 4.0], posture=0.15)
"""A motion that shows every fault, for those who cannot choose their own."""

_TERMS = catalogue(joint) | {"contact": spring(joint, PAD, "contact")}


class RuleError(RuntimeError):
    """A step of the mystery was taken out of turn, or past the budget."""


def student(faults: Sequence[str] = ()) -> Student:
    """The datasheet model, with a term to fit for each fault named."""
    names = [faults] if isinstance(faults, str) else list(faults)
    if not set(names) <= FAULTS.keys():
        raise ValueError(f"The faults named are {names}; choose from {', '.join(FAULTS)}.")
    return Student(joint, [_TERMS[name] for name in names], known=joint.model.params)


class Evidence(NamedTuple):
    """The datasheet's `residual` on a record, and the `columns`: the torque that one unit of each fault adds."""

    residual: Array
    columns: dict[str, Array]


@lru_cache(maxsize=32)
def evidence(record: Record) -> Evidence:
    """What a record says of the faults. It is kept for the next call, so read it and do not change it."""
    columns = student(list(FAULTS)).regressor(record).T
    return Evidence(student().residual(record).values, dict(zip(FAULTS, columns, strict=True)))


class Mystery:
    """Study `records[0]`, `run` up to `budget` experiments, `submit` one fit, then `reveal` the truth."""

    def __init__(self, seed: int, budget: int = 3) -> None:
        if not isinstance(budget, int) or budget < 0:
            raise ValueError(f"The budget counts experiments; give a whole number from 0 up, not {budget!r}.")
        rng = np.random.default_rng(checked_seed(seed))
        chosen = rng.choice(list(FAULTS), rng.integers(1, 3), replace=False)
        self._faults = {name: rng.uniform(*limits) for name, limits in FAULTS.items() if name in chosen}
        effects: dict[str, Any] = {
            n: Contact(PAD, x) if n == "contact" else x for n, x in self._faults.items()
        }
        self._oracle = Oracle(joint, torque_noise=NOISE, seed=int(rng.integers(2**62)), **effects)
        # Wide and brisk enough to show every fault, and different for each seed.
        frequencies, phases = rng.uniform([0.9, 3.2], [1.3, 4.0]), rng.uniform(0, 2 * np.pi, 2)
        exam = Multisine([0.9, 0.35], list(frequencies), 0.3, list(phases))
        self._exam = Experiment(exam, 8.0, torque="commanded")
        self._fit: TorqueFit | None = None
        self._budget = budget
        self._experiments: tuple[Experiment, ...] = (FIRST,)
        self.records: tuple[Record, ...] = (self._oracle.run(FIRST).record,)

    def __repr__(self) -> str:
        return f"Mystery({self.remaining} of {self._budget} experiments left)"

    @property
    def remaining(self) -> int:
        """The experiments left in the budget."""
        return self._budget + 1 - len(self.records)

    def run(self, experiment: Experiment) -> Record:
        """Spend one experiment, and add its record to `records`. One that is refused costs nothing."""
        if self._fit or not self.remaining:
            reason = "A fit has been submitted" if self._fit else "The budget is spent"
            raise RuleError(f"{reason}, so no more experiments run. Use mystery.records, or start a new one.")
        record = self._oracle.run(experiment, repeat=len(self.records)).record
        q, _, a = np.abs(experiment.reference(record.time)).max(axis=(1, 2))
        if q > TRAVEL or a > ACCELERATION or experiment.duration > DURATION:
            raise ValueError(
                f"This asks for {q:.3g} rad, {a:.3g} rad/s² and {experiment.duration:g} s. Keep within the "
                f"rig's {TRAVEL} rad, {ACCELERATION:g} rad/s² and {DURATION:g} s."
            )
        self._experiments += (experiment,)
        self.records += (record,)
        return record

    def run_once(self, experiment: Experiment) -> Record:
        """Like `run`, but an experiment that has been run gives its record again, at no cost."""
        if experiment in self._experiments:
            return self.records[self._experiments.index(experiment)]
        return self.run(experiment)

    def submit(self, fit: TorqueFit) -> Signal:
        """Commit to a fit, whose fitted terms name the faults. Returns its held-out error, N·m.

        The same fit may be submitted again. A different one is refused.
        """
        if not isinstance(fit, TorqueFit):
            raise TypeError("Submit a fit, such as student(['payload']).fit(mystery.records).")
        if self._fit and not self._is_the_same(fit, self._fit):
            raise RuleError(
                f"A fit of {list(self._fit.student.terms)} has been submitted, and a different one would be "
                "tuned to the held-out motion. Call reveal() for the verdict on the first, or start a Mystery "
                "with another seed."
            )
        error = fit.score(self._exam_record)
        self._fit = self._fit or fit
        return error

    @property
    def held_out(self) -> Record:
        """The motion that the submitted fit was scored on."""
        self._submitted()
        return self._exam_record

    def reveal(self) -> Reveal:
        """The score, the truth, and whether the fit named exactly the faults and predicted about as well."""
        fit, exam = self._submitted(), evidence(self._exam_record)
        changes = {name: size - DATASHEET[name] for name, size in self._faults.items()}
        best = rms(exam.residual + sum(change * exam.columns[name] for name, change in changes.items()))
        error = fit.score(self._exam_record)
        named = set(fit.student.terms) == set(self._faults)
        solved = named and float(error.values) <= TOLERANCE * best
        traces = {
            name: change * max(rms(evidence(record).columns[name]) for record in fit.records)
            for name, change in changes.items()
        }
        source = "your runs" if len(self.records) > 1 else "the routine test alone"
        return Reveal(
            faults={name: Diagnostic(name, size, _TERMS[name].unit) for name, size in self._faults.items()},
            best_error=Diagnostic("RMS error of the true values", best, "N·m"),
            named_correctly=named,
            solved=solved,
            fit=fit,
            error=error,
            explanation=explain(fit, traces, NOISE, solved, source),
        )

    @property
    def _exam_record(self) -> Record:
        return _held_out(self._oracle, self._exam)

    def _is_the_same(self, fit: TorqueFit, other: TorqueFit) -> bool:
        gap = fit.predict(self._exam_record).values - other.predict(self._exam_record).values
        return set(fit.student.terms) == set(other.student.terms) and rms(gap) < 1e-9

    def _submitted(self) -> TorqueFit:
        if self._fit is None:
            raise RuleError("The held-out motion and the truth stay hidden until you call submit(fit).")
        return self._fit


@lru_cache(maxsize=8)
def _held_out(oracle: Oracle, exam: Experiment) -> Record:
    """Simulated once, however many copies of a mystery are scored on it."""
    return oracle.run(exam).record.hold_out()


def homework(seed: int) -> tuple[dict[str, Record], dict[str, float]]:
    """Records for a solver who has no Oracle to question, with the held-out one; and the faults, for the key."""
    mystery = Mystery(seed)
    records = {
        "routine": mystery.records[0],
        "delivered": mystery.run(Experiment(SURVEY, DURATION, torque="delivered")),
        "commanded": mystery.run(Experiment(SURVEY, DURATION, torque="commanded")),
        "held_out": mystery._exam_record,
    }
    return records, dict(mystery._faults)
