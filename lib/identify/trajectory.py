"""Fitting by trajectory residual: drive a model with the recorded input, and compare the motions."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import CubicSpline
from scipy.optimize import least_squares

from lib.dynamics import Array, BlowUpError, Model
from lib.dynamics.arrays import vector
from lib.identify.experiments import number
from lib.identify.record import Record, as_records, refuse_unobserved
from lib.identify.replay import sensitive_rollout
from lib.identify.results import RESOLUTION, Fit, rms
from lib.identify.signals import Observed, Signal


class ConvergenceWarning(UserWarning):
    """A trajectory fit stopped without an answer that can be trusted."""


class TrajectoryFit(Fit):
    """Fit the `free` parameters of `model`, starting from their values in it, to one or more records.

    `free` lists names, or maps them to units. The record's `output` signal holds the `states` listed, by
    default the first ones; its `input` signal drives the model, joined by a cubic spline or, with `hold`, held
    from each sample to the next. `x0` is the initial state, or a function from a record to it, by default the
    first angle and velocity; the entries listed in `free_x0` are fitted too. Each sample interval takes
    `substeps` Runge–Kutta steps.

    `converged` says whether to trust the result, and `problem` why not. `model` has the fitted values, which
    are one choice among many for any parameter in `unresolved`.
    """

    def __init__(
        self,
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
    ) -> None:
        observed = as_records(records, Observed)
        refuse_unobserved(x0)
        if not isinstance(model, Model):
            raise TypeError(
                "A trajectory fit needs a Model, such as joint.model or Model(f, nx=..., nu=...)."
            )
        units = dict(free) if isinstance(free, Mapping) else dict.fromkeys(free, "")
        if not units or not units.keys() <= model.params.keys():
            raise ValueError(f"free is {free!r}; give a list of some of {list(model.params)}.")
        if not all(isinstance(unit, str) for unit in units.values()):
            warnings.warn(
                "free maps names to units, such as 'kg'. Starting values go in model.with_params(...).",
                stacklevel=2,
            )
        width = observed[0].rows(output).shape[1]
        self._states, starts = list(range(width) if states is None else states), sorted(set(free_x0))
        if len(self._states) != width or not {*self._states, *starts} <= set(range(model.nx)):
            raise ValueError(
                f"states needs {width} index(es), one for each column of {output!r}, and those in states and "
                f"free_x0 run from 0 to {model.nx - 1}."
            )
        self.channel, self._input, self._x0, self.model = output, input, x0, model
        self._hold = hold
        self._substeps = int(number(substeps, "substeps", 1, 1000))
        names, count = list(units), len(units)
        columns = [list(model.params).index(name) for name in names]
        guesses = [self._start(record) for record in observed]
        y = np.concatenate([record[output].values.ravel() for record in observed])

        def unpack(theta: Sequence[float]) -> tuple[Model, Array]:
            initial = np.array(guesses)
            initial[:, starts] = np.reshape(theta[count:], (len(observed), len(starts)))
            return model.with_params(**dict(zip(names, theta[:count], strict=True))), initial

        @lru_cache(maxsize=1)  # The optimiser asks for the residual and its Jacobian separately.
        def evaluate(*theta: float, refine: int = 1) -> tuple[Array, Array]:
            trial, initial = unpack(theta)
            outputs, blocks = [], []
            for i, record in enumerate(observed):
                x, S = self._simulate(trial, initial[i], record, refine)
                own_start = np.zeros((len(S), len(observed), len(starts)))
                own_start[:, i] = S[:, -model.nx :][:, starts]
                outputs.append(x)
                blocks.append(np.hstack([S[:, columns], own_start.reshape(len(S), -1)]))
            jacobian = np.vstack(blocks)
            # An infinite residual makes the optimiser shorten its step.
            usable = (np.abs(jacobian) < 1e100).all()
            return (np.concatenate(outputs) - y if usable else np.full(len(y), np.inf)), jacobian

        first = [*(model.params[name] for name in names), *np.array(guesses)[:, starts].ravel()]
        if not np.isfinite(evaluate(*first)[0]).all():
            raise BlowUpError("The first simulation diverged. Start from better values, or raise substeps.")
        with np.errstate(all="ignore"):
            found = least_squares(
                lambda theta: evaluate(*theta)[0],
                first,
                lambda theta: evaluate(*theta)[1],
                x_scale="jac",
                gtol=1e-14,
                max_nfev=max_evaluations,
            )
        self.model, initial = unpack(found.x)
        self._fitted_starts = dict(zip(observed, initial, strict=True))
        units |= {f"x0[{j}] of run {i + 1}": "" for i in range(len(observed)) for j in starts}
        self._summarise(observed, units, found.jac, found.jac @ found.x - found.fun, resolution)

        spread, self.problem = rms(y.reshape(-1, width) - y.reshape(-1, width).mean(axis=0)), ""
        if not found.success:
            self.problem = "It ran out of evaluations. Start from better values, or raise max_evaluations."
        elif not rms(evaluate(*found.x, refine=2)[0] - found.fun) < 0.1 * rms(found.fun) + 1e-5 * spread:
            self.problem = "Halving the integration step changes the motion. Raise substeps."
        elif rms(found.fun) > 0.5 * spread:
            self.problem = (
                "It stopped far from the data: a local minimum, or a model that lacks a term. Check that "
                f"{output!r} holds the states {self._states}. Then start from better values, such as a torque "
                "fit's, or use a shorter record."
            )
        self._jumps = bool(model.nu) and not hold and any(_rings(r.time, r.rows(input)) for r in observed)
        self.converged = not self.problem
        self.title = "Fit by trajectory residual" + ("" if self.converged else ": DID NOT CONVERGE")
        if self.problem:
            warnings.warn(f"The fit did not converge. {self.problem}", ConvergenceWarning, stacklevel=2)

    def predict(self, record: Record) -> Signal:
        """The fitted model's motion under the record's input."""
        (record,) = as_records([record])
        start = self._fitted_starts[record] if record in self._fitted_starts else self._start(record)
        x, reference = self._simulate(self.model, start, record)[0], record[self.channel]
        return record.kind(f"model {self.channel}", x.reshape(reference.values.shape), reference.unit)

    def _start(self, record: Record) -> Array:
        x0 = self._x0(record) if callable(self._x0) else self._x0
        if x0 is None and "velocity" in (signal.name for signal in record.signals):
            x0 = np.concatenate([record.rows(self.channel)[0], record.rows("velocity")[0]])
        if x0 is None:
            raise ValueError("The record does not give the initial state. Pass x0, and free_x0 for a guess.")
        refuse_unobserved(x0)
        return vector(x0, self.model.nx, "The initial state x0")

    def _simulate(self, model: Model, x0: Array, record: Record, refine: int = 1) -> tuple[Array, Array]:
        """The observed states, flat, and their derivatives in (parameters, x0), a row each."""
        k, every = len(record.time), self._substeps * refine
        inputs = record.rows(self._input) if model.nu else np.zeros((k, 0))
        if inputs.shape[1] != model.nu:
            raise ValueError(f"{self._input!r} has {inputs.shape[1]} column(s); the model takes {model.nu}.")
        t = np.interp(np.arange((k - 1) * every + 1) / every, np.arange(k), record.time)
        # A held input is the same at every stage of a step, including the one at its end.
        held = np.repeat(inputs[:-1], every, axis=0)
        x, S = sensitive_rollout(
            model,
            x0,
            (lambda _: held) if self._hold else CubicSpline(record.time, inputs),
            t,
            np.empty((len(t) - 1, model.nu, 0)),
        )
        return x[::every, self._states].ravel(), S[::every, self._states].reshape(-1, S.shape[-1])

    def _notes(self, held_out: Sequence[Record]) -> list[str]:
        local = ["Combinations are linearised at the fitted values."] if self.unresolved else []
        jumps = f"{self._input!r} jumps, and a spline can then bias the fit. If it was held, pass hold=True."
        return [*filter(None, [self.problem, self._jumps * jumps]), *super()._notes(held_out), *local]


def _rings(time: Array, inputs: Array) -> bool:
    """Whether a spline strays from the chords between samples by 5 % of an input's range. A step gives 10 %."""
    stray = CubicSpline(time, inputs)((time[:-1] + time[1:]) / 2) - (inputs[:-1] + inputs[1:]) / 2
    return bool((np.abs(stray) > 0.05 * np.ptp(inputs, axis=0) + 1e-9 * np.abs(inputs).max()).any())


fit_trajectory = TrajectoryFit
