"""Changes to a page's MyST text before it is parsed: exercises written out, or the page reduced to its outline."""

import re
from collections.abc import Sequence

from lib.course.exercise import DIFFICULTIES, Exercise

EXERCISES_MARKER = re.compile(r"^```\{exercises\}[ \t]*\n```[ \t]*$", re.M)
SOLUTION_START = '<details class="solution"><summary>Worked solution</summary>'
SOLUTION_END = "</details><!-- solution -->"
PAGE_ONLY = "page-only"
"""The tag of a cell, or the class of a block, that the notebook leaves out."""

_KINDS = {"written": "Written", "numeric": "By hand, checked", "code": "Code, checked"}


_IMPORTS = """\
# Imports for the exercises
import numpy as np

from lib.course import answer_box, check, exercise_data"""


def exercises_markdown(exercises: Sequence[Exercise]) -> str:
    blocks = [_cell(_IMPORTS, "remove-cell")]
    for number, exercise in enumerate(exercises, start=1):
        facts = [_KINDS[exercise.kind], DIFFICULTIES[exercise.difficulty], f"about {exercise.minutes} min"]
        facts += ["varies with a seed"] * exercise.varies + [f"`{exercise.id}`"]
        blocks += [f"(ex-{exercise.id})=\n### Exercise {number}. {exercise.title}", f"*{' · '.join(facts)}*"]
        blocks += [exercise.statement, *_workspace(exercise), SOLUTION_START, exercise.solution]
        if exercise.answer:
            blocks.append(_cell(_with_check(exercise, exercise.solution_code)))
        blocks += [exercise.discussion, SOLUTION_END]
    return "\n\n".join(filter(None, blocks))


def run_removed_cells(text: str) -> str:
    """myst-nb runs a remove-cell cell only when a later cell needs it: too late for {eval}, and never if last."""
    return re.sub(r"^(:tags: .*)remove-cell", r"\1remove-input, remove-output", text, flags=re.M)


def outline(text: str) -> str:
    """The title and the link targets of a page, so that links to it resolve without it being run."""
    prose = re.sub(r"^(`{3,}).*?^\1[ \t]*$", "", text, flags=re.M | re.S)
    headings = re.findall(r"^(?:\(\S+\)=|#{1,3} .*)$", prose, re.M)
    return "\n\n".join([*headings, "This page was not run. Build the whole book to see it.\n"])


def _workspace(exercise: Exercise) -> list[str]:
    if exercise.answer is None:
        return []
    blocks = [_cell(f'exercise_data("{exercise.id}")', "remove-input", PAGE_ONLY)] if exercise.varies else []
    if exercise.kind == "numeric":
        blocks.append(_cell(f'answer_box("{exercise.id}")', "remove-input", PAGE_ONLY))
    starter = _with_check(exercise, exercise.starter, "print(data)\n")
    return [*blocks, f"```{{code-block}} python\n:class: starter starter-{exercise.kind}\n\n{starter}\n```"]


def _with_check(exercise: Exercise, code: str, after_data: str = "") -> str:
    assert exercise.answer is not None
    if not exercise.varies:
        return f'{code}\n\ncheck("{exercise.id}", {exercise.answer.name})'
    return (
        f'seed = 0  # another seed gives a fresh problem\ndata = exercise_data("{exercise.id}", seed)\n'
        f'{after_data}\n{code}\n\ncheck("{exercise.id}", {exercise.answer.name}, seed)'
    )


def _cell(code: str, *tags: str) -> str:
    return f"```{{code-cell}} ipython3\n:tags: [{', '.join(tags)}]\n\n{code}\n```"
