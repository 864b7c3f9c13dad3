"""Questions that check themselves: the same HTML form in the static page and in Jupyter.

Prompts, options and feedback are Markdown with $…$ mathematics.
"""

import hashlib
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from lib import host

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).use(
    dollarmath_plugin, renderer=lambda tex, options: rf"\({escape(tex)}\)"
)


@dataclass(frozen=True)
class Option:
    """One choice, the reply to a reader who picks it, and whether it is right: compute that, do not type it."""

    text: str
    feedback: str
    correct: bool


def multiple_choice(prompt: str, options: Sequence[Option]) -> None:
    """Show a question with exactly one right option."""
    right = [option for option in options if option.correct]
    if len(right) != 1:
        _unanswerable(
            f"{len(right)} of the {len(options)} options are right, and exactly one must be", prompt
        )
        return
    name = host.unique_id()
    inputs = "".join(
        f'<label><input type="radio" name="{name}" value="{i}" data-says="{escape(option.text)}">'
        f"<span>{_inline(option.text)}</span></label>"
        for i, option in enumerate(options)
    )
    replies = [
        _reply(f'data-option="{i}"', option.correct, option.feedback) for i, option in enumerate(options)
    ]
    _show(prompt, inputs, replies, f"{right[0].text} {right[0].feedback}")


def numeric_question(
    prompt: str,
    answer: float,
    *,
    explanation: str,
    hint: str,
    unit: str = "",
    mistakes: Mapping[float, str] | None = None,
    rtol: float = 0.02,
    atol: float = 0.0,
) -> None:
    """Show a question whose answer is a number. `mistakes` maps likely wrong values to their feedback.

    A reply matches a value within `atol + rtol * |value|`. Any other number gets `hint`.
    """

    def margin(value: float) -> float:
        return float(atol + rtol * abs(value))

    def near(value: float) -> str:
        return f'data-value="{float(value)!r}" data-margin="{margin(value)!r}"'

    mistakes = mistakes or {}
    if not all(map(math.isfinite, [answer, *mistakes])) or margin(answer) <= 0:
        _unanswerable("a value is not finite, or the answer is zero and there is no atol", prompt)
        return
    if any(abs(wrong - answer) <= margin(answer) for wrong in mistakes):
        _unanswerable("a listed mistake is within the tolerance of the answer", prompt)
        return
    field = (
        '<label><span>Your answer</span><input type="text" size="10" spellcheck="false" autocapitalize="off">'
        f"<span>{escape(unit)}</span></label>"
    )
    replies = [_reply(near(answer), True, explanation)]
    replies += [_reply(near(wrong), False, feedback) for wrong, feedback in mistakes.items()]
    _show(
        prompt,
        field,
        [*replies, _reply("data-otherwise", False, hint)],
        f"{answer:.4g} {unit}. {explanation}",
    )


def _unanswerable(reason: str, prompt: str) -> None:
    """Fatal in the build. In a notebook the learner may have changed the model, and the lesson should go on."""
    message = f"The question {prompt[:60]!r}… cannot be asked with these values: {reason}."
    if host.in_build():
        raise ValueError(message)
    host.show_html(f'<p class="tr-note">{escape(message)}</p>', message)


def _inline(markdown: str) -> str:
    return str(_MARKDOWN.renderInline(markdown))


def _key(prompt: str) -> str:
    """What the book remembers an answer by: the prompt's words, without numbers that a new edition may recompute."""
    words = re.findall(r"[^\W\d_]+", prompt.lower())
    return hashlib.sha256(" ".join(words).encode()).hexdigest()[:12]


def _reply(selector: str, correct: bool, feedback: str) -> str:
    kind, verdict = ("correct", "Right.") if correct else ("incorrect", "Not quite.")
    return (
        f'<p class="tr-note tr-{kind}" {selector} hidden><strong>{verdict}</strong> {_inline(feedback)}</p>'
    )


def _show(prompt: str, inputs: str, replies: list[str], answer: str) -> None:
    # The last two attributes keep JupyterLab from reading typed digits as notebook shortcuts.
    host.show_html(
        f'<form class="question" data-question="{_key(prompt)}" autocomplete="off" data-lm-suppress-shortcuts="true" '
        f'onkeydown="event.stopPropagation()"><fieldset><legend>{_inline(prompt)}</legend>{inputs}'
        '<button type="submit">Check</button></fieldset>'
        f'<div role="status">{"".join(replies)}<p class="tr-note" data-message hidden></p></div>'
        f"<noscript><details><summary>Answer</summary>{_inline(answer)}</details></noscript></form>",
        prompt,
        script="question.js",
    )
