"""`tangents grade` beside plain `nbgrader autograde` on the same 30 notebooks, and then on a class of 300."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
from nbgrader.api import Gradebook

from lib.course import FunctionAnswer, ValueAnswer
from tangents.homework.key import Key
from tangents.homework.literals import literal
from tests.homework.classroom import Notebook, assign, find, grades

EXERCISES = ["wrist-push", "boat-first-variation", "friction-from-a-loop", "lift-residual", "car-jacobians"]


def measure(out: Path) -> dict[str, float]:
    out = out.resolve() / "grading"
    shutil.rmtree(out, ignore_errors=True)
    small, large = _hand_in(out / "30", 30), _hand_in(out / "300", 300)
    peer_seconds = _nbgrader(out / "30", small)
    seconds, peak = _tangents(out / "30", small)
    serial_seconds, _ = _tangents(out / "30", small, "--jobs=1")
    large_seconds, large_peak = _tangents(out / "300", large)
    return {
        "grade_30_s": seconds,
        "nbgrader_30_s": peer_seconds,
        "grade_vs_nbgrader": seconds / peer_seconds,
        "grade_one_job_vs_nbgrader": serial_seconds / peer_seconds,
        "grade_300_s": large_seconds,
        "grade_300_vs_30": large_seconds / seconds,
        "grade_30_peak_mb": peak / 1e6,
        "grade_300_peak_mb": large_peak / 1e6,
    }


def _hand_in(folder: Path, count: int) -> dict[str, float]:
    """Write a class's submissions, in nbgrader's layout, and return the total that each deserves."""
    students = [f"s{n:03}" for n in range(count)]
    out, totals = assign(folder, EXERCISES, students), {}
    for n, student in enumerate(students):
        notebook, slips = Notebook(out, student).solve(*EXERCISES), EXERCISES[: n % 3]
        for exercise in map(find, slips):
            slip = exercise.slips[0]
            notebook.answer(exercise.id, exercise.solution_code.replace(slip.old, slip.new))
        notebook.save(folder / "submitted" / student / "hw1" / "hw1.ipynb")
        totals[student] = float(len(EXERCISES) - len(slips))
    return totals


def _tangents(folder: Path, totals: dict[str, float], *options: str) -> tuple[float, int]:
    for kept in ("results", "submissions"):
        shutil.rmtree(folder / "hw1" / "key" / kept, ignore_errors=True)
    measured = _run(folder, "tangents", "grade", "hw1", "submitted", *options)
    if {id_: float(row["total"] or "nan") for id_, row in grades(folder / "hw1").items()} != totals:
        sys.exit(f"Some marks in {folder} are lost or wrong, so the time means nothing.")
    return measured


def _nbgrader(folder: Path, totals: dict[str, float]) -> float:
    """It gets the cheapest tests there are: constants, for the one set of data that it restores to everyone."""
    key = Key.load(folder / "hw1")
    source, data = Notebook(key.folder, key.students[0].id), key.data(key.students[0])
    for id_ in EXERCISES:
        answer = find(id_).answer
        if isinstance(answer, FunctionAnswer):
            pairs = [(f"{answer.name}(*{literal(case)})", answer.reference(*case)) for case in answer.cases]
        else:
            assert isinstance(answer, ValueAnswer)
            pairs = [(answer.name, answer.expected(data[id_]))]
        tests = [f"assert np.allclose({a}, {literal(b)}, {answer.rtol}, {answer.atol})" for a, b in pairs]
        source.cell(f"check-{id_}")["source"] = "\n".join(
            ["# BEGIN HIDDEN TESTS", *tests, "# END HIDDEN TESTS"]
        )
    source.save(folder / "source" / "hw1" / "hw1.ipynb")
    _run(folder, "nbgrader", "generate_assignment", "hw1")
    seconds, _ = _run(folder, "nbgrader", "autograde", "hw1")
    with Gradebook(f"sqlite:///{folder / 'gradebook.db'}") as gradebook:
        if {id_: gradebook.find_submission("hw1", id_).score for id_ in totals} != totals:
            sys.exit("nbgrader gave other marks, so the two did different work.")
    return seconds


def _run(folder: Path, program: str, *arguments: str) -> tuple[float, int]:
    """Seconds, and the peak resident bytes of the command itself, without its children."""
    print(f"  {program} {' '.join(arguments)} in {folder.name}", flush=True)
    log, start, peak = folder / f"{program}.log", time.perf_counter(), 0
    with log.open("wb") as output:
        command = [str(Path(sys.executable).with_name(program)), *arguments]
        # nbgrader looks for alembic on the PATH.
        env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        process = psutil.Popen(command, cwd=folder, env=env, stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.1)
    if process.returncode:
        sys.exit(f"{program} failed; see {log}.")
    return time.perf_counter() - start, peak
