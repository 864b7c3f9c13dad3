"""Every way to play one case, as the tables that game.js looks up. It fits nothing and judges nothing itself."""

import math
from collections.abc import Iterator, Mapping
from copy import copy
from decimal import Decimal
from itertools import combinations
from typing import Any

from lib import Array
from lib.identify.diagnoses import fit_each
from lib.identify.experiments import Experiment
from lib.identify.mystery import DATASHEET, FAULTS, Mystery, evidence, student
from lib.identify.record import Record
from lib.identify.results import rms
from lib.identify.torque import TorqueFit
from lib.identify.verdict import Reveal
from lib.widgets.game.views import INTERIOR, features

DIAGNOSES = [terms for count in (1, 2) for terms in combinations(FAULTS, count)]


def count_plays(experiments: int, budget: int) -> int:
    """The orders in which runs can be spent, times the diagnoses."""
    return sum(math.perm(experiments, spent) for spent in range(budget + 1)) * len(DIAGNOSES)


def every_play(mystery: Mystery, menu: Mapping[str, Experiment]) -> dict[str, Any]:
    """`outcomes` by the runs spent and then the faults named; `runs` by their place and name; and the truth."""
    finished = copy(mystery)
    finished.submit(student().fit(mystery.records))
    truth = finished.reveal()

    runs, outcomes = {}, {}
    for spent, played in _orders(mystery, menu, ()):
        # A run's noise depends on its place in the order, and not on what came before.
        place = f"{len(spent)} {spent[-1] if spent else ''}"
        if place not in runs:
            runs[place] = _curves(played.records[-1])
        fits = fit_each(DIAGNOSES, played.records)
        outcomes[",".join(spent)] = {",".join(fit.student.terms): _outcome(copy(played), fit) for fit in fits}
    return {
        "runs": runs,
        "heldOut": _curves(finished.held_out),
        "outcomes": outcomes,
        "truth": _truth(truth),
    }


def _orders(
    mystery: Mystery, menu: Mapping[str, Experiment], spent: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], Mystery]]:
    """The mystery as it stands, and after each further sequence of different runs that its budget allows."""
    yield spent, mystery
    for name, experiment in menu.items():
        if mystery.remaining and name not in spent:
            further = copy(mystery)
            further.run(experiment)
            yield from _orders(further, menu, (*spent, name))


def _curves(record: Record) -> dict[str, Any]:
    """The datasheet's residual. Adding each column times a fit's change to its term gives that fit's residual."""
    residual, columns = evidence(record)
    return {
        "features": [_plotted(feature) for feature in features(record)],
        "residual": _plotted(residual),
        "columns": {name: _plotted(column) for name, column in columns.items()},
        "rms": f"{rms(residual):.3f} N·m",
    }


def _plotted(values: Array) -> list[float]:
    return list(values[INTERIOR][::3].round(3).tolist())


def _outcome(mystery: Mystery, fit: TorqueFit) -> dict[str, Any]:
    mystery.submit(fit)
    reveal = mystery.reveal()
    values = zip(fit.student.terms, fit.solution.values, strict=True)
    return {
        "changes": {name: round(float(value) - DATASHEET[name], 5) for name, value in values},
        "fitted": _fitted(fit),
        "left": f"{float(fit.error.values):.3f} N·m",
        "score": f"{float(reveal.error.values):.3f} N·m",
        "solved": reveal.solved,
        "verdict": reveal.verdict,
        "explanation": reveal.explanation,
    }


def _fitted(fit: TorqueFit) -> dict[str, str]:
    texts = {}
    for name, value, margin, unit in fit.parameter_rows()[1:]:
        if name in fit.unexcited:
            texts[name] = "no value: not excited"
        elif name in fit.unresolved:
            texts[name] = "no value: not separated"
        elif name in FAULTS:
            texts[name] = _size(unit, value, margin)
    return texts


def _size(unit: str, *numbers: str) -> str:
    """A value and any margin, with a delay in milliseconds, as the rules give it."""
    if unit == "s":
        unit, numbers = "ms", tuple(f"{Decimal(number).scaleb(3):f}" for number in numbers)
    return f"{' ± '.join(numbers).replace('-', '−')} {unit}"


def _truth(reveal: Reveal) -> dict[str, Any]:
    return {
        "faults": {
            name: _size(true.unit, f"{float(true.values):#.3g}") for name, true in reveal.faults.items()
        },
        "score": f"{float(reveal.best_error.values):.3f} N·m",
    }
