"""Run a submission from top to bottom, and look at each answer where its exercise ends and at the very end."""

import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from tangents.homework.exercise_set import Item
from tangents.homework.judging import Judgement
from tangents.homework.placing import Cell, Placed
from tangents.homework.session import Failure, Limits, Session, Stopped
from tangents.homework.student_notebook import IssuedCell


@dataclass
class Run:
    """Code to run, of the exercise `item`. `cell` is the student's cell that holds it, or None if it was issued."""

    source: str
    item: str
    cell: Cell | None = None
    spare: tuple[str, ...] = ()
    failure: Failure | None = None
    stopped: str = ""


@dataclass
class Look:
    """A look at one answer. `judgement` stays None if the look was not needed, or was stopped."""

    item: Item
    judgement: Judgement | None = None
    stopped: str = ""


@dataclass
class Script:
    """The steps for one submission, which record what became of them."""

    steps: list[Run | Look] = field(default_factory=list)
    out_of_time: bool = False

    @property
    def runs(self) -> list[Run]:
        """The steps that run code."""
        return [step for step in self.steps if isinstance(step, Run)]

    def looks(self, item: Item) -> list[Look]:
        """The one or two looks at this exercise's answer."""
        return [step for step in self.steps if isinstance(step, Look) and step.item is item]


def script(placed: Placed, issued: list[IssuedCell]) -> Script:
    """The notebook's own statements in its own order, with the issued cells that it has lost."""
    given = {cell.id: cell.source for cell in issued}
    present = {cell.issued.id for cell in placed.cells if cell.issued and cell.saved.is_code}
    has_own_data = any("data" in cell.sets for cell in placed.cells)
    items = {item.id: item for item in placed.items if not item.written}
    ends = {id_: _end_of(item, placed.cells) for id_, item in items.items()}
    steps: list[Run | Look] = [Run(given["setup"], "")]
    entered: list[Item] = []
    for i, cell in enumerate(placed.cells):
        item = items.get(cell.item)
        if item and item not in entered:
            entered.append(item)
            if f"data-{item.id}" in given and not has_own_data:
                steps.append(Run(given[f"data-{item.id}"], item.id))
            if f"answer-{item.id}" not in present and present:
                steps.append(Run(item.starter, item.id, spare=_spared(item, entered, placed.cells[:i])))
        if item and cell.role == "answer" and cell.code and not cell.own:
            steps.append(Run(cell.saved.source, item.id, spare=_spared(item, entered, placed.cells[:i])))
        else:
            own = set(cell.own)
            for statement in cell.code:
                if statement in own:
                    steps.append(Run(statement.source, cell.item, cell))
                elif cell.role != "check" or statement.sets or statement.preamble:
                    steps.append(Run(statement.source, cell.item))
        steps += [Look(items[id_]) for id_, end in ends.items() if end == i]
    # By the end, a name that two exercises share holds the answer of the later one.
    for id_, item in items.items():
        later = [other for other in items.values() if ends[other.id] > ends[id_]]
        if not any(other.answer_names & item.answer_names for other in later):
            steps.append(Look(item))
    return Script(steps)


def _spared(item: Item, entered: list[Item], above: list[Cell]) -> tuple[str, ...]:
    """What a starter must not erase: an answer typed further up, unless that was to an earlier exercise."""
    taken = {name for other in entered if other is not item for name in other.answer_names}
    typed = {name for cell in above if cell.item == item.id for name in cell.sets}
    return tuple(item.answer_names - (taken - typed))


def _end_of(item: Item, cells: list[Cell]) -> int:
    """The last of the exercise's cells that follow on from its answer; -1 if it has none."""
    inside = [i for i, cell in enumerate(cells) if cell.item == item.id]
    answers = [i for i in inside if cells[i].sets & item.answer_names]
    end = max(answers or inside, default=-1)
    while end >= 0 and end + 1 in inside:
        end += 1
    return end


def perform(
    todo: Script,
    judge: Callable[[Session, Item], Judgement],
    files: Mapping[str, str],
    limits: Limits,
    cancel: threading.Event,
) -> None:
    """A statement that raises is passed over. After one that has to be stopped, the rest run again without it."""
    deadline = time.monotonic() + limits.total_seconds
    while True:
        with Session(limits, files, cancel) as session:
            for step in todo.steps:
                if cancel.is_set():
                    raise InterruptedError
                if time.monotonic() > deadline:
                    todo.out_of_time = True
                    return
                if step.stopped or (isinstance(step, Look) and not _is_needed(step, todo)):
                    continue
                try:
                    if isinstance(step, Look):
                        with session.timed():
                            step.judgement = judge(session, step.item)
                    else:
                        with session.timed(issued=step.cell is None):
                            step.failure = session.run(step.source, step.spare)
                except Stopped as stopped:
                    step.stopped = str(stopped)
                    break
            else:
                return


def _is_needed(look: Look, todo: Script) -> bool:
    settled = (
        other.stopped or (other.judgement and other.judgement.points == look.item.points)
        for other in todo.looks(look.item)
    )
    return look.judgement is None and not any(settled)
