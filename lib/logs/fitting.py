"""From log files to a fitted model."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from lib.errors import UserError
from lib.identify.signals import HeldOut
from lib.logs import advice
from lib.logs.columns import Columns
from lib.logs.equations import Equations, equations
from lib.logs.estimation import METHODS, estimate
from lib.logs.filtering import check_cutoff, choose_filters, motion_band
from lib.logs.models import JOINTS, log_model
from lib.logs.reading import MOST_ROWS, Log, Progress, read_log
from lib.logs.result import LogFit
from lib.logs.sampling import Stretch, refuse_stillness, stretches
from lib.logs.scores import score

Source = str | Path | Log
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
    fitted_logs, test_logs = _read(logs, validate, JOINTS[model], columns, progress)
    every = [*fitted_logs, *test_logs]
    machine = log_model(model, every[0].linear, terms, origin, link_length, gear_ratio, rotor)
    rows = sum(len(log.time) for log in every)
    if progress and rows > _LONG:
        progress(f"Filtering and fitting {rows:,} rows")

    notes = [*(note for log in every for note in log.notes), *_assumptions(every)]
    parts, test_parts = _stretches(fitted_logs, notes), _stretches(test_logs, notes)
    refuse_stillness(parts)
    filters = choose_filters(parts, cutoff, "gravity" in machine.terms and not machine.linear)
    check_cutoff(filters.cutoff, [*parts, *test_parts])
    student = machine.student(filters.slip)
    fitted = equations(parts, machine, student, filters)
    held_out = equations(test_parts, machine, student, filters, HeldOut)
    notes += _left_out(fitted_logs, fitted, filters.cutoff) + _left_out(test_logs, held_out, filters.cutoff)

    solution = estimate(fitted, student.units, method)
    # A held-out motion may be faster than the fitted one, and must be scored on all of it.
    band = min(max(filters.instrument, motion_band(test_parts)), filters.cutoff)
    error = score(fitted, solution.values, band)
    if held_out:
        test_error = score(held_out, solution.values, band)
    else:
        earlier = estimate(fitted, student.units, method, _FITTED_SHARE)
        test_error = score(fitted, earlier.values, band, after=_FITTED_SHARE)
    fit = LogFit(
        machine, student, method, filters, solution, fitted_logs, test_logs, fitted, held_out, error, test_error,
        band, notes,
    )  # fmt: skip
    fit.warnings += advice.warnings(fit)
    fit.experiments += advice.experiments(fit)
    return fit


def _read(
    logs: Source | Sequence[Source],
    validate: Source | Sequence[Source],
    joints: int,
    columns: Columns | None,
    progress: Progress | None,
) -> tuple[list[Log], list[Log]]:
    """The logs to fit and those to hold out: all different, of one kind of machine, and within the limit."""
    first, second = ([given] if isinstance(given, Source) else list(given) for given in (logs, validate))
    if not first:
        raise UserError("There is no log to fit. Give one or more files.")
    read: list[Log] = []
    for source in [*first, *second]:
        log = source if isinstance(source, Log) else read_log(source, joints, columns, progress)
        if {log.position.shape, log.torque.shape} != {(len(log.time), joints)}:
            raise UserError(
                f"{log.name}: this model needs a position and a torque for {joints} joint(s) at each time."
            )
        for other in read:
            if np.array_equal(log.position, other.position) and np.array_equal(log.torque, other.torque):
                raise UserError(
                    f"{log.name} holds the same data as {other.name}. Give each recording once: a copy adds no "
                    "evidence, and cannot test a fit that has seen it."
                )
            if log.linear != other.linear:
                raise UserError(
                    f"{other.name} and {log.name} are not both of a linear axis, or both of a turning joint. "
                    "If they should be, give --position-unit."
                )
        read.append(log)
        if sum(len(each.time) for each in read) > MOST_ROWS:
            raise UserError(
                f"{log.name}: with this, the logs are over the limit of {MOST_ROWS:,} rows. Give fewer."
            )
    return read[: len(first)], read[len(first) :]


def _assumptions(logs: list[Log]) -> list[str]:
    """What had to be taken on trust about the columns."""
    linear = logs[0].linear
    assumed = {"position": "m" if linear else "rad", "torque": "N" if linear else "N·m"}
    columns = [column for log in logs for column in log.columns if column.role in assumed]
    notes = []
    if bare := dict.fromkeys(f"{c.name} in {assumed[c.role]}" for c in columns if not c.unit):
        unsure = not linear and any(c.role == "position" and not c.unit for c in columns)
        notes.append(
            f"With no unit stated, took {', '.join(bare)}."
            + " For degrees or a linear axis, give --position-unit deg or m." * unsure
        )
        if unsure and (turns := max(np.ptp(log.position, axis=0).max() for log in logs) / (2 * np.pi)) > 2:
            notes.append(
                f"Read in radians, the position spans {turns:.0f} turns. Check that it is not in degrees."
            )
    if commanded := dict.fromkeys(c.name for c in columns if c.role == "torque" and c.commanded):
        notes.append(
            f"{', '.join(commanded)} seems to be a command, so the actuator's gain and lag enter the fit."
        )
    return notes


def _stretches(logs: list[Log], notes: list[str]) -> list[Stretch]:
    parts = []
    for log in logs:
        found, remarks = stretches(log)
        parts += found
        notes += remarks
    return parts


def _left_out(logs: list[Log], parts: list[Equations], cutoff: float) -> list[str]:
    """Count what gave no equations. A log that gave none at all is refused."""
    notes = []
    for log in logs:
        own = [part for part in parts if part.stretch.log is log]
        if not own:
            raise UserError(
                f"{log.extent}: too few samples in an unbroken stretch for a filter at {cutoff:.3g} Hz to settle. "
                "Record for longer, or raise --cutoff."
            )
        if lost := len(log.time) - sum(len(part.stretch.time) for part in own):
            notes.append(f"{log.name}: dropped {lost:,} row(s) in stretches too short to filter.")
    shares = np.vstack([part.resting for part in parts]).mean(axis=0) if parts else []
    for joint, share in enumerate(shares, start=1):
        if share >= 0.005:
            notes.append(
                f"{f'Joint {joint}' if len(shares) > 1 else 'The motion'} is at rest in {100 * share:.0f} % of the "
                f"{parts[0].record.kind.mark} samples. These are left out, since dry friction can then take any value."
            )
    return notes
