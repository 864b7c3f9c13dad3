"""From log files to a fitted model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lib.dynamics import Array
from lib.errors import UserError
from lib.identify.estimation import METHODS, Solution, estimate
from lib.identify.filtering import motion_band
from lib.identify.signals import HeldOut
from lib.logs.columns import Columns
from lib.logs.equations import Equations, Recipe, regression
from lib.logs.filtering import choose_filters
from lib.logs.models import JOINTS, log_model
from lib.logs.reading import Progress
from lib.logs.result import Evidence, LogFit
from lib.logs.sampling import refuse_stillness
from lib.logs.scores import score
from lib.logs.sources import Reader, Source, assumptions, cut, listed, prepare

_FITTED_SHARE = 0.75  # of each stretch, when no log is held out
_LONG = 200_000  # rows, above which progress is reported


def fit_logs(
    logs: Source | Sequence[Source],
    model: str = "joint",
    *,
    terms: str | Sequence[str] | None = None,
    cutoff: float | None = None,
    method: str = "iv",
    validate: Source | Sequence[Source] = (),
    origin: str | float = "down",
    link_length: float | None = None,
    gear_ratio: float | None = None,
    rotor: str | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    progress: Progress | None = None,
) -> LogFit:
    """Fit "joint" or "two-link" to logs. The arguments are the options of `tangents fit`.

    `cutoff` is in Hz, `link_length` in m, and a numerical `origin` in degrees from straight down.
    Anything that the user can mend raises `UserError`.
    """
    if model not in JOINTS:
        raise UserError(f"There is no model {model!r}. Choose {' or '.join(JOINTS)}.")
    if method not in METHODS:
        raise UserError(f"There is no method {method!r}. Choose {' or '.join(METHODS)}.")
    if not (sources := listed(logs)):
        raise UserError("There is no log to fit. Give one or more files.")
    reader = Reader(JOINTS[model], columns, encoding, progress)
    every = reader.read([*sources, *listed(validate)])
    fitted_logs, test_logs = every[: len(sources)], every[len(sources) :]
    chosen = log_model(model, every[0].linear, terms, origin, link_length, gear_ratio, rotor)
    if progress and (rows := sum(len(log.time) for log in every)) > _LONG:
        progress(f"Filtering and fitting {rows:,} rows")

    notes = assumptions(every)
    parts, test_parts = cut(fitted_logs, notes), cut(test_logs, notes)
    refuse_stillness(parts)
    filters = choose_filters(parts, cutoff, chosen)
    recipe = Recipe(chosen, chosen.student(filters.slip), filters)
    fitted = prepare(recipe, fitted_logs, parts, notes)
    rough = estimate(regression(fitted, recipe.student), "iv").values
    recipe, fitted = _aligned(recipe, fitted, rough)
    held_out = prepare(recipe, test_logs, test_parts, notes, HeldOut)
    if recipe.delay:
        notes.append(
            f"The {chosen.drive} was logged {abs(recipe.delay):.3g} s {'after' if recipe.delay > 0 else 'before'} "
            "the motion that it caused, and has been shifted to match."
        )

    solution = _solve(recipe, fitted, rough, method)
    # A held-out motion may be faster than the fitted one, and must be scored on all of it.
    band = min(max(filters.instrument, motion_band(test_parts)), filters.cutoff)
    if held_out:
        test_scores = score(held_out, solution.values, band)
    else:
        earlier = estimate(regression(fitted, recipe.student, _FITTED_SHARE), method)
        test_scores = score(fitted, earlier.values, band, after=_FITTED_SHARE)
    return LogFit(
        solution,
        recipe,
        reader,
        method=method,
        fitted=Evidence(fitted_logs, fitted, score(fitted, solution.values, band)),
        held_out=Evidence(test_logs, held_out, test_scores),
        band=band,
        notes=notes,
    )


def _aligned(recipe: Recipe, parts: list[Equations], values: Array) -> tuple[Recipe, list[Equations]]:
    """Shift the torque in time, if the logs show beyond doubt that it is out of step with the motion."""
    student, stretches = recipe.student, [part.stretch for part in parts]
    for _ in range(4):  # The column is only the first-order effect of a delay.
        problem = regression([part.with_delay(values) for part in parts], student)
        found = estimate(replace(problem, units={**student.units, "delay": "s"}), "iv").estimates
        delay = next((e for e in found if e.name == "delay"), None)
        if delay is None or abs(delay.value) <= (0.5 if recipe.delay else 2) * delay.margin + 0.01 * abs(
            recipe.delay
        ):
            break
        recipe = replace(recipe, delay=recipe.delay + delay.value)
        parts = recipe.equations(stretches)
    return recipe, parts


def _solve(recipe: Recipe, parts: list[Equations], values: Array, method: str) -> Solution:
    if recipe.delay:  # The margins must allow for its having been fitted.
        parts = [part.with_delay(values) for part in parts]
    problem = regression(parts, recipe.student, values=values)
    solution = estimate(problem, "iv")
    if method == "ls":
        solution = estimate(problem, "ls").compared_with(solution)
    return solution.without_intervals(np.full(len(solution.estimates), bool(recipe.filters.obstacle)))
