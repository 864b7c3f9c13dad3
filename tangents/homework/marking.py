"""Mark one submission: rebuild its notebook round the student's work, run it, and score the test cells."""

import json
import re
import tempfile
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle
from nbformat import NotebookNode, from_dict
from nbgrader.utils import determine_grade

from lib.course import Data, Exercise, FunctionAnswer
from lib.course.exercise import Verdict
from tangents.homework import execution, in_kernel, mending, release
from tangents.homework.key import Key
from tangents.homework.plan import Item
from tangents.homework.roster import Student
from tangents.homework.submissions import UnreadableError

LONGEST_SHOWN = 20_000  # characters of one cell, in feedback

_HELPER = f"__import__('importlib').import_module('{in_kernel.__name__}')"
# Installing a package would change the environment of the rest of the class, and a plot window cannot open.
_SKIPPED = re.compile(
    r"^([ \t]*)(?:%matplotlib|(?:[%!] *(?:\S+ -m )?)?(?:pip3?|conda|mamba|uv pip) +(?:un)?install)\b.*", re.M
)


@dataclass
class Mark:
    """`points` is None where a person must decide. `mistake` is the message, if it names a known mistake."""

    points: float | None
    message: str
    mistake: str = ""
    work: list[str] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


@dataclass
class Result:
    """`marks` is by exercise id, and lacks any that could not be graded."""

    marks: dict[str, Mark]
    notes: list[str]


def mark(
    key: Key,
    student: Student,
    content: bytes,
    book: Mapping[str, Exercise],
    limits: execution.Limits,
    stop: threading.Event,
) -> Result:
    data = key.data(student)
    issued = release.cells(key, student, data)
    work = mending.recover(content, issued, key.items)
    if not work.recognised:
        raise UnreadableError("It holds none of this assignment's exercises.")
    items = [item for item in key.items if item.id not in work.lost]
    with tempfile.TemporaryDirectory(prefix="tangents-", ignore_cleanup_errors=True) as folder:
        for name, text in release.data_files(data).items():
            (Path(folder) / name).write_text(text, encoding="utf-8")
        start = f"{_HELPER}.prepare()\nimport numpy as np"
        sections = {"": [_code(start, issued=True), *_section("", issued, work, folder)]}
        for item in items:
            test = [] if item.written else [_test(item, book)]
            sections[item.id] = _section(item.id, issued, work, folder) + test
        execution.run([cell for cells in sections.values() for cell in cells], Path(folder), limits, stop)

    if failure := _errors(sections[""][:1]):
        raise RuntimeError(f"the kernel did not start properly: {failure[0]}")
    marks = {}
    for item in items:
        own, cells = work.cells[item.id], sections[item.id]
        if item.written:
            found = Mark(None, "To be marked by hand.") if own else Mark(0, "Not attempted.")
        elif cells[-1].metadata.get("ran"):
            found = _score(cells[-1], item, book.get(item.id), data.get(item.id, Data()))
            if not found.points and not own:
                found = Mark(0, "Not attempted.")
            elif not found.points:
                found.errors = _errors(sections[""] + cells[:-1])
                if found.errors and found.message == "Not attempted.":
                    found.message = "Your code did not produce an answer."
        else:
            continue
        shown = [cell for cell in own if cell.get("role") not in ("data", "check")]
        parts = ["source", "printed"] if item.written else ["source"]
        found.work = [cell[part][:LONGEST_SHOWN] for cell in shown for part in parts if cell[part]]
        found.images = [image for cell in own for image in cell["images"]]
        marks[item.id] = found
    stopped = [
        (id_, c.metadata.limit) for id_, cells in sections.items() for c in cells if "limit" in c.metadata
    ]
    notes = [f"A cell {f'of {id_}' if id_ else 'at the top'} was stopped. {why}" for id_, why in stopped]
    notes += [
        f"{id_} may have lost its marks to this: {error}"
        for id_, found in marks.items()
        for error in found.errors
        if error.startswith(("ModuleNotFoundError", "input()"))
    ]
    if len(marks) < len(items):
        notes.append(f"The notebook ran for over {limits.total_seconds} s in all, and was stopped.")
    return Result(marks, work.notes + list(dict.fromkeys(notes)))


def _code(source: str, **metadata: Any) -> NotebookNode:
    return from_dict({"cell_type": "code", "source": source, "metadata": metadata, "outputs": []})


def _section(id_: str, issued: list[release.Cell], work: mending.Work, folder: str) -> list[NotebookNode]:
    """The issued data and starter, then the student's code. Their version of the data runs first, and so loses."""
    own = [cell for cell in work.cells[id_] if cell["code"]]
    given = [c.source for c in issued if c.item == id_ and c.cell_type == "code" and c.role != "check"]
    theirs = [(cell.get("role"), _SKIPPED.sub(r"\1pass", cell["source"])) for cell in own]
    return [
        *(_code(source) for role, source in theirs if role == "data"),
        *([_code("\n".join([f"__import__('os').chdir({folder!r})", *given]), issued=True)] if given else []),
        *(_code(source) for role, source in theirs if role != "data"),
    ]


def _test(item: Item, book: Mapping[str, Exercise]) -> NotebookNode:
    if item.tests:
        source = f"{item.checks}\n{item.tests}\n{_HELPER}.send()"
    else:
        answer = book[item.id].answer
        cases = cloudpickle.dumps(list(answer.cases)) if isinstance(answer, FunctionAnswer) else b""
        source = f"{_HELPER}.send({item.answer_name!r}, {cases!r})"
    nbgrader = {"grade_id": item.id, "grade": True, "solution": False, "locked": True, "points": item.points}
    return _code(source, nbgrader=nbgrader)


def _errors(cells: list[NotebookNode]) -> list[str]:
    errors = (output for cell in cells for output in cell.outputs if output.output_type == "error")
    return list(dict.fromkeys(_explained(error.ename, error.evalue) for error in errors))[:5]


def _explained(name: str, value: str) -> str:
    if name == "StdinNotImplementedError":
        return "input() was called, and nobody can type while a notebook is graded."
    return f"{name}: {value}".removesuffix(": ")


def _score(test: NotebookNode, item: Item, exercise: Exercise | None, data: Data) -> Mark:
    sent = [output.data[in_kernel.MIME] for output in test.outputs if output.output_type == "display_data"]
    if "limit" in test.metadata:
        verdict = Verdict("incorrect", f"Your code was stopped during its test. {test.metadata.limit}")
    elif errors := _errors([test]):
        verdict = Verdict("incorrect", f"A test failed. {errors[0]}", diagnosed=bool(item.tests))
    elif not sent:  # nbgrader gives full marks to a test that is merely silent.
        verdict = Verdict("incorrect", "The test did not finish.")
    else:
        verdict = (
            _judge(exercise, sent[-1], data) if exercise else Verdict("correct", "It passes every test.")
        )
    if verdict.status != "correct":
        test.outputs.append(NotebookNode(output_type="error"))
    message = "Not attempted." if verdict.status == "blank" else verdict.message
    return Mark(determine_grade(test)[0], message, message if verdict.diagnosed else "")


def _judge(exercise: Exercise, text: str, data: Data) -> Verdict:
    """Here, outside the student's kernel, with the data as they were issued."""
    assert exercise.answer
    sent = json.loads(text)
    calls = iter(sent.get("calls", []))

    def replay(*_: Any) -> Any:
        call = next(calls)
        if "error" in call:
            name, message = call["error"]
            raise (
                NotImplementedError
                if name == "NotImplementedError"
                else type(name, (Exception,), {})(message)
            )
        return call["value"]

    verdict = exercise.answer.judge(replay if "calls" in sent else sent["value"], data)
    if (
        verdict.status == "incorrect"
        and exercise.varies
        and exercise.judge(sent["value"]).status == "correct"
    ):
        return Verdict(
            "incorrect", "This is the answer for the data printed in the book. Yours differ.", True
        )
    return verdict
