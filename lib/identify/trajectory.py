"""Fitting by trajectory residual: drive a model with the recorded input, and compare the motions."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.fft import dct

from lib.dynamics import Array, BlowUpError, Model, NotConvergedWarning
from lib.identify.estimation import RESOLUTION, Solution, estimate
from lib.identify.experiments import number
from lib.identify.filtering import is_noisy, noise_level
from lib.identify.instruments import projection
from lib.identify.margins import REPLICAS, alike
from lib.identify.record import Record, as_records, refuse_unobserved
from lib.identify.results import Fit, rms
from lib.identify.shooting import Setup, Shooting, Trial
from lib.identify.signals import HeldOut, Observed, Signal
from lib.identify.unstable import (
    UNSTABLE,
    Disturbance,
    disturbance_sizes,
    fit_predictions,
    is_unstable,
    predictor,
)

_HALVINGS = 3  # of the integration step, before giving up
_MOST_TIMINGS = 64  # in a record, if its jumps are out of step with each other
_MOST_STARTS = 8  # rows for fitted initial states in a table


def fit_trajectory(
    model: Model,
    records: Record | Sequence[Record],
    free: Sequence[str] | Mapping[str, str],
    *,
    x0: ArrayLike | Callable[[Record], ArrayLike] | None = None,
    free_x0: Sequence[int] = (),
    output: str = "angle",
    states: Sequence[int] | None = None,
    input: str = "torque",
    hold: bool = False,
    substeps: int = 2,
    max_evaluations: int = 60,
    resolution: float = RESOLUTION,
) -> "TrajectoryFit":
    """Fit the `free` parameters of `model`, starting from their values in it, to one or more records.

    `free` lists names, or maps them to units. The record's `output` signal holds the `states` listed, by
    default the first ones; each column is weighted by the noise that it turns out to have. The `input` signal
    drives the model. The fit finds out whether that was smooth, had jumps, or was held from each sample to the
    next; `hold=True` says that it was held. `x0` is the initial state, or a function from a record to it, and the
    entries listed in `free_x0` are fitted too. By default it is the first angle and velocity, and is fitted if they
    are noisy. Each sample interval takes `substeps` Runge–Kutta steps, or up to eight times as many if need be.

    An unstable motion, such as balancing, cannot be replayed. The fit notices that, and minimises the errors of
    one-step predictions instead. Then `x0` is only a guess, and `free_x0` is not needed.
    """
    observed = as_records(records, Observed)
    refuse_unobserved(x0)
    units = _units(model, free)
    width = observed[0].rows(output).shape[1]
    seen, starts = list(range(width) if states is None else states), sorted(set(free_x0))
    if len(seen) != width or not {*seen, *starts} <= set(range(model.nx)):
        raise ValueError(
            f"states needs {width} index(es), one for each column of {output!r}, and those in states and "
            f"free_x0 run from 0 to {model.nx - 1}."
        )
    if x0 is None and any(_starts_noisily(record, output) for record in observed):
        starts = list(range(model.nx))
    resolution = number(resolution, "The resolution", 0, 0.5)
    setup = Setup(output, seen, input, x0, hold, int(number(substeps, "substeps", 1, 1000)))

    # Until the noise is known, each sensor counts in proportion to its range.
    spread = np.vstack([record.rows(output) for record in observed]).std(axis=0)
    spread = np.where(spread > 0, spread, spread.max() or 1.0)
    shooting = Shooting(
        model, observed, units, starts, setup, np.tile(spread, (len(observed), 1)), max_evaluations
    )
    trial, disturbance = _by_replay_or_prediction(shooting, spread)
    problem = _problem(trial, spread, disturbance)
    regression = replace(trial.regression(), disturbances=None if problem else _disturbances(trial))
    solution = estimate(regression, "ls", resolution)
    if disturbance and not problem:  # The regression took the gains as known.
        solution = _widened(solution, 1 + disturbance.through_gains)
    if problem:
        warnings.warn(f"The fit did not converge. {problem}", NotConvergedWarning, stacklevel=2)
    doubtful = np.full(len(solution.estimates), True) if problem else _curved(trial, solution)
    return TrajectoryFit(solution.without_intervals(doubtful), trial, problem, disturbance)


class TrajectoryFit(Fit):
    """What `fit_trajectory` returns. `converged` says whether to trust it, and `problem` why not.

    `model` has the fitted values, which are one choice among many for any parameter in `unresolved`.
    `one_step` says that the motion was unstable, so that predictions and errors look only one sample ahead.
    """

    def __init__(
        self, solution: Solution, trial: Trial, problem: str, disturbance: Disturbance | None
    ) -> None:
        self._setup = trial.shooting.setup
        super().__init__(solution, trial.shooting.records, self._setup.output)
        self.model, starts, timings = trial.shooting.unpack(trial.unknowns)
        self._runs = dict(zip(self.records, zip(starts, timings, strict=True), strict=True))
        self.problem, self.converged = problem, not problem
        self._disturbance, self.one_step = disturbance, disturbance is not None
        self._starts = [name for name in solution.units if name not in trial.shooting.free]
        self._sizes = disturbance_sizes(trial.shooting)

    @property
    def summary(self) -> list[str]:
        """What was fitted, and how."""
        method = "prediction error" if self.one_step else "trajectory residual"
        lines = [f"Fit by {method}{'' if self.converged else ': DID NOT CONVERGE'} [{Observed.mark}]"]
        if self.one_step:
            lines.append("The motion is unstable, so each sample is predicted from those before it.")
        if len(self._starts) > _MOST_STARTS:
            lines.append(f"{len(self._starts)} entries of initial states were fitted too; see fit.estimates.")
        if self._setup.hold:
            lines.append(f"{self._setup.input!r} is held from each sample to the next.")
        elif any(len(timings) for _, timings in self._runs.values()):
            lines.append(f"{self._setup.input!r} jumps, and when it does so between samples was fitted too.")
        return lines

    def parameter_rows(self) -> list[list[str]]:
        """Name, estimate, margin and unit, without the initial states if there are many."""
        hidden = self._starts if len(self._starts) > _MOST_STARTS else []
        return [row for row in super().parameter_rows() if row[0] not in hidden]

    def error_rows(self, held_out: Record | Sequence[Record] | None = None) -> list[list[str]]:
        """A heading, then the errors. Sensors that state no common unit each have their own."""
        rows = super().error_rows(held_out)
        if self.records[0][self.channel].unit or len(self._setup.states) == 1:
            return rows
        rows = rows[:2]
        for records in [self.records] if held_out is None else [self.records, as_records(held_out, HeldOut)]:
            columns = np.vstack([self.residual(record).values for record in records]).T
            for state, column in zip(self._setup.states, columns, strict=True):
                rows.append([f"RMS error of x[{state}], {records[0].kind.mark}", f"{rms(column):.3g}", ""])
        return rows

    def predict(self, record: Record) -> Signal:
        """The fitted model's motion under the record's input. Its jumps have the mean of the fitted timings.

        If the fit is `one_step`, each sample is predicted from the record's earlier ones.
        """
        (record,) = as_records([record])
        drive = self._setup.drive(self.model, record)
        if record in self._runs:
            start, timings = self._runs[record]
        else:
            fitted = np.concatenate([timings for _, timings in self._runs.values()]).clip(0, 1)
            start = self._setup.start(self.model, record)
            timings = np.full(drive.jumps.shape[2], fitted.mean() if len(fitted) else 0.0)
        if self._disturbance:
            ahead = predictor(self._setup, self.model, record, self._sizes)
            x = ahead.run(
                self.model, timings, self._setup.substeps, self._disturbance.share * self._disturbance.sizes
            ).x
        else:
            x = drive.motion(self.model, start, timings, self._setup.substeps)[0]
        x, reference = x[:, self._setup.states], record[self.channel]
        return record.kind(f"model {self.channel}", x.reshape(reference.values.shape), reference.unit)

    def _warnings(self) -> Iterator[str]:
        if self.problem:
            yield self.problem
        yield from super()._warnings()
        if self.converged and any(e.margin == np.inf for e in self.estimates):
            spare = [name for j, name in enumerate(self.solution.units) if j not in self.solution.kept]
            yield (
                "Where the margin is unknown, the data fix a nonlinear function of the parameters, and the estimate "
                f"is only its tangent at the fitted values. For intervals, measure {', '.join(spare)} and leave "
                "that out of free, or write the model in fewer parameters."
            )


def _units(model: Model, free: Sequence[str] | Mapping[str, str]) -> dict[str, str]:
    if not isinstance(model, Model):
        raise TypeError("A trajectory fit needs a Model, such as joint.model or Model(f, nx=..., nu=...).")
    units = dict(free) if isinstance(free, Mapping) else dict.fromkeys(free, "")
    if not units or not units.keys() <= model.params.keys():
        raise ValueError(f"free is {free!r}; give a list of some of {list(model.params)}.")
    if not all(isinstance(unit, str) for unit in units.values()):
        advice = "free maps names to units, such as 'kg'. Starting values go in model.with_params(...)."
        warnings.warn(advice, stacklevel=3)
        return dict.fromkeys(units, "")
    return units


def _starts_noisily(record: Record, output: str) -> bool:
    names = [signal.name for signal in record.signals if signal.name in (output, "velocity")]
    return bool(record.window) or any(is_noisy(record.rows(name)) for name in names)


def _by_replay_or_prediction(shooting: Shooting, spread: Array) -> tuple[Trial, Disturbance | None]:
    """The fit by replay if the records allow one. Otherwise that by prediction, with the disturbance it found."""
    first = shooting.run(shooting.guess())
    strays = not rms(first.residual) < 0.3  # of the records' own spread
    unstable = strays and is_unstable(shooting, shooting.model, UNSTABLE)
    if unstable and (predicted := _by_prediction(shooting, spread)):
        return predicted
    if not np.isfinite(first.residual).all():
        raise BlowUpError("The first simulation diverged. Start from better values, or raise substeps.")
    trial = _reweighted(shooting.minimise(first.unknowns), spread)
    if shooting.model.nu and not shooting.setup.hold:
        trial = _reweighted(_retimed_if_better(_held_if_better(trial)), spread)
    trial = _refined(trial, spread)
    # A milder instability can defeat a replay too, and poor starting values can hide a strong one.
    if _problem(trial, spread) and not unstable and (predicted := _by_prediction(shooting, spread)):
        fitted = predicted[0].shooting.unpack(predicted[0].unknowns)[0]
        if is_unstable(shooting, fitted, UNSTABLE / 100):
            return predicted
    return trial, None


def _by_prediction(shooting: Shooting, spread: Array) -> tuple[Trial, Disturbance] | None:
    """The prediction-error fit, or None if its filter diverges."""
    if not (found := fit_predictions(shooting)):
        return None
    trial = found[0]
    if shooting.model.nu and not trial.shooting.setup.hold:
        trial = _retimed_if_better(_held_if_better(trial))
    trial = _refined(trial, spread)
    # The gains were chosen for the old input and step, whose errors passed for a disturbance.
    return found if trial is found[0] else fit_predictions(trial.shooting, trial)


def _refined(trial: Trial, spread: Array) -> Trial:
    """Halve the integration step until it no longer matters."""
    for _ in range(_HALVINGS):
        if trial.settled and _coarseness(trial, spread) > 0.2:
            trial = trial.shooting.finer().minimise(trial.unknowns)
    return trial


def _reweighted(trial: Trial, spread: Array) -> Trial:
    """Weight each sensor by the noise in its residual and fit again, until the weights stop changing."""
    for _ in range(5):
        noise = np.maximum(_sensor_noise(trial), 1e-7 * spread)
        change = noise / trial.shooting.noise
        if change.max() < (1.05 if np.ptp(noise) else 1 + 1e-9) * change.min():
            break
        trial = replace(trial.shooting, noise=noise).minimise(trial.unknowns)
    return trial


def _sensor_noise(trial: Trial) -> Array:
    """The noise (records, sensors) in the residual. Series are pooled unless they clearly differ."""
    residuals, shooting = trial.residuals, trial.shooting
    counts = np.array([len(r) for r in residuals])
    total = np.array([np.mean(r**2, axis=0) for r in residuals])
    white = np.array([noise_level(r) ** 2 for r in residuals])
    independent = counts / 2.6  # Neighbouring fourth differences overlap.
    # A slow error does more harm than its variance suggests, because it does not average away.
    slow = np.array([np.mean(dct(r, norm="ortho", axis=0)[:REPLICAS] ** 2, axis=0) for r in residuals])
    power = np.where(slow > 2.5 * total, slow, total)
    if alike(white.ravel(), np.repeat(independent, white.shape[1])) and total.max() < 9 * total.min():
        return np.full(total.shape, np.sqrt(total.mean()))
    for j in range(power.shape[1]):
        exact = not any(is_noisy(record.rows(shooting.setup.output)[:, [j]]) for record in shooting.records)
        if exact or alike(white[:, j], independent):
            power[:, j] = np.average(power[:, j], weights=counts)
    return np.sqrt(power)


def _held_if_better(trial: Trial) -> Trial:
    """The fit with its input held, if the records clearly ask for that, and otherwise the fit as it is."""
    shooting = trial.shooting
    holding = replace(shooting, setup=replace(shooting.setup, hold=True))
    start = trial.unknowns[: len(shooting.units)]
    difference = holding.run(start).residual - trial.residual
    if not np.isfinite(difference).all() or np.linalg.norm(difference) <= 0.1 * rms(trial.residual):
        return trial
    # How much of the difference between the two motions do the records show? Holding gives all of it.
    plain = trial.regression()
    test = replace(plain, units={"share": ""}, Y=np.column_stack([difference, plain.Y]), y=-trial.residual)
    (share,) = estimate(test).estimates
    if share.value > max(0.5, 1.5 * share.margin):
        other = holding.minimise(start)
        if rms(other.residual) < rms(trial.residual):
            return other
    return trial


def _retimed_if_better(trial: Trial) -> Trial:
    """The fit with a timing for each jump, if sharing one leaves a pattern in the residual that this removes."""
    shooting, count = trial.shooting, len(trial.shooting.units)
    separate = replace(shooting, setup=replace(shooting.setup, most_timings=_MOST_TIMINGS))
    start = np.concatenate([trial.unknowns[:count], separate.guess()[count:]])
    if not len(trial.unknowns) < len(start) < len(trial.residual) / 2:
        return trial
    if not estimate(trial.regression()).patterned or not np.isfinite(separate.run(start).residual).all():
        return trial
    other = separate.minimise(start)
    # More unknowns always leave less, so compare the variances for each degree of freedom.
    before, after = (t.residual @ t.residual / (len(t.residual) - len(t.unknowns)) for t in (trial, other))
    return other if other.settled and after < 0.9 * before else trial


def _disturbances(trial: Trial) -> Array:
    """Draws of the errors that look like a change in the parameters: the integrator's, and the input's noise."""
    integration = np.tile(trial.integration_error[:, None], REPLICAS)
    # A predictor already allows for noise on the input, as a disturbance.
    draws = None if trial.shooting.corrections else trial.shooting.shaken(trial, REPLICAS)
    if draws is None or not np.isfinite(draws).all():
        return integration
    # An input may be rough and yet exact. Then the residual has far less in common with the draws than they have
    # with each other.
    left = draws - projection(draws, trial.jacobian)
    mutual = (left.T @ left)[np.triu_indices(REPLICAS, 1)]
    return integration + draws if rms(trial.residual @ left) > rms(mutual) / 5 else integration


def _widened(solution: Solution, factor: float) -> Solution:
    estimates = tuple(replace(e, margin=factor * e.margin) for e in solution.estimates)
    return replace(solution, estimates=estimates, covariance=factor**2 * solution.covariance)


def _coarseness(trial: Trial, spread: Array) -> float:
    """The most standard deviations by which halving the integration step could move an estimate."""
    exact = 1e-6 * rms(spread / trial.shooting.noise) * np.sqrt(len(trial.residual))
    return float(np.linalg.norm(trial.integration_error) / max(rms(trial.residual), exact))


def _problem(trial: Trial, spread: Array, disturbance: Disturbance | None = None) -> str:
    """Why the fit cannot be trusted, or nothing."""
    setup = trial.shooting.setup
    if disturbance and disturbance.share > 0.5:
        return (
            "Unrecorded forces would have to be about as large as the input. Check that "
            f"{setup.output!r} holds the states {setup.states}, and that the model lacks no term. Under feedback, "
            "add an excitation to the controller's output."
        )
    if disturbance and disturbance.through_gains > 0.5:
        return (
            "For some parameters, the record shows little but noise and the controller's answer to it. Add a "
            "larger or richer excitation to the controller's output or its reference, or free fewer parameters."
        )
    if not trial.settled:
        return "It ran out of evaluations. Start from better values, or raise max_evaluations."
    if not rms(trial.integration_error) < 0.1 * rms(trial.residual) + 1e-3 * rms(
        spread / trial.shooting.noise
    ):
        return "Halving the integration step changes the motion. Raise substeps."
    # A poor sensor's noise is no sign of a poor fit, so take it out of both the residual and the signal.
    noise = np.mean([noise_level(r) ** 2 for r in trial.residuals], axis=0)
    missed = np.mean(np.vstack(trial.residuals) ** 2, axis=0) - 1.5 * noise
    weights = np.mean(trial.shooting.noise**-2.0, axis=0)
    if weights @ missed > 0.25 * weights @ np.maximum(spread**2 - noise, 0):
        return (
            "It stopped far from the data: a local minimum, or a model that lacks a term. Check that "
            f"{setup.output!r} holds the states {setup.states}. Then start from better values, such as a torque "
            "fit's, or use a shorter record."
        )
    return ""


def _curved(trial: Trial, solution: Solution) -> NDArray[np.bool]:
    """Marks the estimates that mean something else at other parameters which fit the records as well.

    Their weights are the slopes of a nonlinear function, so their intervals would not hold the truth.
    """
    spare = [j for j in range(len(solution.units)) if j not in solution.kept and trial.jacobian[:, j].any()]
    if not spare:
        return np.full(len(solution.estimates), False)
    way = np.linspace(0.25, 0.1, len(spare))
    # The bends along several spare parameters can cancel, so a combination must pass a second way too.
    other_way = -way[::-1] * (-1) ** np.arange(len(spare))
    combined = np.array([len(e.weights) > 1 for e in solution.estimates], dtype=bool)
    first, second = (_changed_along(trial, solution, spare, each) for each in (way, other_way))
    return first | (combined & second)


def _changed_along(trial: Trial, solution: Solution, spare: list[int], way: Array) -> NDArray[np.bool]:
    """Move the `spare` parameters by the shares `way` of themselves, or as far as the records allow.

    The others follow along the valley. Marks the estimates whose value or variance then differs.
    """
    count, Y = len(solution.units), trial.jacobian
    others = [j for j in range(Y.shape[1]) if j not in spare]
    unit = Y[:, others] / trial.scales[others]
    shares = np.linalg.lstsq(unit, Y[:, spare])[0]
    own = np.linalg.norm(Y[:, spare] - unit @ shares, axis=0)
    reach = np.abs(trial.unknowns[spare]) + 1e-3 * np.linalg.norm(Y @ trial.unknowns) / trial.scales[spare]
    step = np.zeros(Y.shape[1])
    step[spare] = reach * way
    step[spare] /= np.maximum(
        1, own * np.abs(step[spare]) / (2 * rms(trial.residual) + 1e-7 * reach * trial.scales[spare])
    )
    step[others] = -shares @ step[spare] / trial.scales[others]
    if not np.isfinite(trial.shooting.run(trial.unknowns + step).residual).all():
        return np.full(len(solution.estimates), True)
    there = trial.shooting.minimise(trial.unknowns + step, others, target=trial.residual)

    def variances(point: Trial) -> Array:
        gain = np.linalg.pinv(point.jacobian[:, others] / trial.scales[others], rcond=1e-9)
        return np.sum(gain[[others.index(j) for j in solution.kept]] ** 2, axis=1)

    margins = np.array([e.margin for e in solution.estimates])
    drift = np.abs(solution.weights @ (there.unknowns - trial.unknowns)[:count])
    rounding = 1e-6 * np.abs(solution.weights) @ np.abs(trial.unknowns[:count])
    tilted = np.abs(variances(there) / variances(trial) - 1) > 0.1
    return (drift > 0.1 * margins + rounding) | tilted
