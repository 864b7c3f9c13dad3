"""The end of a mystery: the player's score beside the truth, and why the case was won or lost."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from tabulate import tabulate

from lib.identify.signals import Diagnostic, Observed, Signal
from lib.identify.torque import TorqueFit

_WIDTH = 70


class Clue(NamedTuple):
    """A fault in words, the motion that provokes it, and the pattern that it then leaves."""

    name: str
    needs: str
    pattern: str


CLUES = {
    "payload": Clue("payload", "a wide or a raised motion", "a tilt against the angle"),
    "viscous": Clue("extra viscous friction", "speed", "a line against the velocity at every frequency"),
    "coulomb": Clue("dry friction", "a moving joint", "a step where the velocity changes sign"),
    "delay": Clue(
        "delay",
        "a torque that changes quickly, with the command logged",
        "a falling line against the rate of the torque, on a quick motion",
    ),
    "contact": Clue("pad", "a motion that goes well into it", "a corner against the angle"),
}


@dataclass(frozen=True)
class Reveal:
    """The submitted `fit` and its held-out `error`; the true `faults`, and the `best_error` that they leave.

    It prints as a table of both, with the `verdict` and an `explanation`.
    """

    faults: dict[str, Diagnostic]
    best_error: Diagnostic
    named_correctly: bool
    solved: bool
    fit: TorqueFit
    error: Signal
    explanation: str

    @property
    def verdict(self) -> str:
        """The outcome in a few words."""
        if self.solved:
            return "Solved."
        return "Not solved: right names, poor values." if self.named_correctly else "Not solved: wrong names."

    def __repr__(self) -> str:
        named, units = self.fit.student.terms, self.fit.student.units
        rows = [["fault", f"your fit\n[{Observed.mark}]", f"truth\n[{Diagnostic.mark}]", "unit"]]
        for name in dict.fromkeys([*named, *self.faults]):
            true = self.faults.get(name)
            truth = f"{float(true.values):#.3g}" if true else "not a fault"
            rows.append([name, self._fitted(name), truth, true.unit if true else units[name]])
        scores = (
            f"Your score: {float(self.error.values):.3f} N·m RMS [{self.error.mark}]\n"
            f"The true values score {float(self.best_error.values):.3f} N·m [{Diagnostic.mark}]"
        )
        table = tabulate(rows[1:], rows[0], disable_numparse=True)
        return "\n\n".join([scores, table, textwrap.fill(f"{self.verdict} {self.explanation}", _WIDTH)])

    def _fitted(self, name: str) -> str:
        if name not in self.fit.student.terms:
            return "not named"
        return "not identified" if name in self.fit.unresolved else f"{self.fit[name].value:#.3g}"


def explain(fit: TorqueFit, traces: Mapping[str, float], noise: float, solved: bool, source: str) -> str:
    """A sentence or two on each mistake. `traces` has the RMS torque of each true fault on its best run.

    `source` names the data that the player had, such as "your runs".
    """
    if solved:
        return (
            f"You named exactly the faults, and {source} measured them well enough to predict a new motion."
        )
    missed = [name for name in traces if name not in fit.student.terms]
    innocent = [
        CLUES[name].name if name in CLUES else name for name in fit.student.terms if name not in traces
    ]
    left = float(fit.error.values)
    sentences = [_why_missed(CLUES[name], traces[name], left, noise, source) for name in missed]
    if innocent:
        sentences.append(
            f"There is no {' and no '.join(innocent)} to find. An idle term fits only noise, or whatever else "
            "the model lacks."
        )
    return " ".join(sentences) or _why_poor(fit, traces, noise, source)


def _why_missed(clue: Clue, trace: float, left: float, noise: float, source: str) -> str:
    if trace < noise:
        return f"No run excited the {clue.name} above the noise. It needs {clue.needs}."
    if left < 1.2 * noise:
        return (
            f"{source.capitalize()} excited the {clue.name}, but your fit left little more than noise "
            "without it. A different motion would have told the explanations apart."
        )
    return (
        f"You missed the {clue.name}, which left up to {trace:.2f} N·m RMS on a run. Look for {clue.pattern}."
    )


def _why_poor(fit: TorqueFit, traces: Mapping[str, float], noise: float, source: str) -> str:
    if unexcited := [CLUES[name] for name, trace in traces.items() if trace < noise]:
        return " ".join(
            f"No run excited the {clue.name} above the noise, so its size is a guess. It needs {clue.needs}."
            for clue in unexcited
        )
    if fit.unresolved:
        return (
            f"{source.capitalize()} did not separate the terms. Add a motion on which their patterns differ."
        )
    weakest = min(traces, key=traces.__getitem__)
    clue = CLUES[weakest]
    return (
        f"{source.capitalize()} did not measure the sizes well enough for the held-out motion. The "
        f"{clue.name} had at most {traces[weakest]:.2f} N·m RMS to show itself, and it needs {clue.needs}."
    )
