"""What a learner calls while working an exercise."""

from html import escape
from typing import Any

from lib import host
from lib.course import catalogue
from lib.course.checkers import ValueAnswer
from lib.course.exercise import Data

OPENINGS = {"correct": "Correct. ", "incorrect": "Not yet. ", "blank": ""}


def exercise_data(exercise_id: str, seed: int = 0) -> Data:
    """The numbers for an exercise that varies. Another seed gives a fresh problem; give `check` the same one."""
    return catalogue.find(exercise_id).data(seed)


def check(exercise_id: str, answer: Any, seed: int = 0) -> None:
    """Say whether `answer` is right and, if not, what the likely mistake is. In the build it must be right."""
    verdict = catalogue.find(exercise_id).judge(answer, seed)
    if host.in_build() and verdict.status != "correct":
        raise AssertionError(f"The solution of {exercise_id!r} fails its own checker: {verdict.message}")
    message = OPENINGS[verdict.status] + verdict.message
    host.show_html(f'<p class="tr-note tr-{verdict.status} tex2jax_ignore">{escape(message)}</p>', message)


def answer_box(exercise_id: str) -> None:
    """A numeric exercise as a question, so that a reader without a kernel can check a pencil answer."""
    from lib.widgets import numeric_question  # It loads matplotlib, which checking does not need.

    exercise = catalogue.find(exercise_id)
    answer, data = exercise.answer, exercise.data()
    if not isinstance(answer, ValueAnswer):
        raise ValueError(
            f"Exercise {exercise_id!r} is numeric, so its answer must be a ValueAnswer of one number."
        )
    value = float(answer.expected(data))
    mistakes = {-value: "The size is right and the sign is reversed."} if value else {}
    mistakes |= {float(mistake(data)): hint for hint, mistake in answer.mistakes.items()}
    numeric_question(
        "Check your value here, in the units that the exercise asks for.",
        value,
        explanation="The worked solution is below.",
        hint=f"The value must be within {100 * answer.rtol:g} %. Check each term and its units.",
        mistakes=mistakes,
        rtol=answer.rtol,
        atol=answer.atol,
    )
