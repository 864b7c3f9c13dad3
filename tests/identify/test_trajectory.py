import numpy as np
import pytest

from lib.dynamics import BlowUpError, Model, simulate
from lib.identify.experiments import Experiment, Multisine
from lib.identify.oracle import Oracle
from lib.identify.record import Record
from lib.identify.signals import Observed
from lib.identify.student import fit_trajectory
from lib.identify.trajectory import ConvergenceWarning
from lib.systems import joint, pendulum

EXPERIMENT = Experiment(Multisine([0.6, 0.2], [1, 4]))


def shaft(x, u, t, stiffness=20.0, load=0.5, drag=0.4):
    twist = stiffness * (x[0] - x[1])
    return np.array([x[2], x[3], u[0] - twist - drag * x[2], (twist - np.sin(x[1])) / load])


SHAFT = Model(shaft, nx=4, nu=1)


def recorded(model, x0, state, w=3.0):
    """One state of a motion made by the adaptive integrator, which the fit does not use."""
    t = np.linspace(0, 3, 151)
    x = simulate(model, x0, lambda t: np.sin(w * t), 3).x(t)
    return Record(t, [Observed("angle", x[:, state], "rad"), Observed("torque", np.sin(w * t), "N·m")])


def test_one_observed_state_of_four_gives_parameters_and_hidden_starts():
    true = SHAFT.with_params(stiffness=23, load=0.45, drag=0.6)
    records = [recorded(true, [0, 0, v, 0], 1, w) for v, w in [(0.3, 3.0), (-0.2, 5.0)]]
    fit = fit_trajectory(SHAFT, records, list(SHAFT.params), x0=np.zeros(4), free_x0=[2], states=[1])
    assert fit.converged
    assert [e.value for e in fit.estimates] == pytest.approx([23, 0.45, 0.6, 0.3, -0.2], rel=1e-4)
    assert fit.error.values < 1e-5
    assert fit.score(recorded(true, np.zeros(4), 1, 1.5).hold_out()).values < 1e-5


def test_intervals_cover_the_truth_under_angle_noise():
    clean, rng = recorded(joint.model.with_params(gravity=1.9), [0.8, 0], 0), np.random.default_rng(0)
    hits = []
    for _ in range(200):
        angle = Observed("angle", clean["angle"].values + rng.normal(0, 0.005, len(clean.time)))
        record = Record(clean.time, [angle, clean["torque"]])
        fit = fit_trajectory(joint.model, record, joint.UNITS, x0=[0.8, 0], substeps=1)
        hits.append(
            [abs(e.value - x) <= e.margin for e, x in zip(fit.estimates, [1.9, 0.8, 0.12], strict=True)]
        )
    assert np.mean(hits, axis=0) == pytest.approx([0.95] * 3, abs=0.045)


def test_noisy_encoder_record_from_the_oracle():
    record = Oracle(joint, inertia=0.95, gravity=1.9, encoder_noise=2e-3).run(EXPERIMENT).record
    fit = fit_trajectory(joint.model, record, joint.UNITS, free_x0=[0, 1])
    assert dict(fit.model.params) == pytest.approx(
        {"gravity": 1.9, "inertia": 0.95, "viscous": 0.12}, abs=3e-3
    )
    assert fit["inertia"].unit == "kg·m²"


def test_only_the_ratio_of_gravity_to_length_is_reported():
    t = np.linspace(0, 2, 101)
    q = simulate(pendulum.model.with_params(length=1.1), [0.5, 0], None, 2).x(t)[:, 0]
    record = Record(t, [Observed("angle", q), Observed("torque", 0 * t)])
    fit = fit_trajectory(pendulum.model, record, ["g", "length"], x0=[0.5, 0])
    (only,) = fit.estimates
    assert only.weights == pytest.approx({"g": 1, "length": -9.81 / 1.1}, rel=1e-5)
    assert fit.unresolved == ("g", "length")


@pytest.mark.parametrize(
    "start, options, reason",
    [
        (20, {"max_evaluations": 2}, "out of evaluations"),
        (300, {"max_evaluations": 1000}, "far from the data"),
        (900, {"substeps": 1}, "Raise substeps"),
    ],
)
def test_failure_is_announced(start, options, reason):
    x0 = [0.3, -0.3, 0, 0]
    record = recorded(SHAFT.with_params(stiffness=900 if start == 900 else 23), x0, 1)
    with pytest.warns(ConvergenceWarning, match=reason):
        fit = fit_trajectory(
            SHAFT.with_params(stiffness=start), record, ["stiffness"], x0=x0, states=[1], **options
        )
    assert not fit.converged and "DID NOT CONVERGE" in str(fit)


def test_bad_input_is_explained():
    record = recorded(SHAFT, np.zeros(4), 0)
    with pytest.raises(ValueError, match="Pass x0"):
        fit_trajectory(SHAFT, record, ["load"])
    with pytest.raises(ValueError, match="some of"):
        fit_trajectory(SHAFT, record, ["mass"], x0=np.zeros(4))
    with pytest.raises(BlowUpError, match="diverged"):
        fit_trajectory(SHAFT.with_params(stiffness=1e7), record, ["load"], x0=np.zeros(4))


def test_a_step_input_biases_the_spline_which_says_so_and_holding_it_is_exact():
    t, true = np.linspace(0, 3, 61), SHAFT.with_params(drag=0.6)

    def step(time):
        return np.where(time < t[20], 1.0, -0.5)

    x = simulate(true, np.zeros(4), step, 3, breakpoints=[t[20]]).x(t)
    record = Record(t, [Observed("angle", x[:, 0]), Observed("torque", step(t))])
    joined, held = (fit_trajectory(SHAFT, record, ["drag"], x0=x[0], hold=hold) for hold in (False, True))
    assert held["drag"].value == pytest.approx(0.6, rel=1e-5)
    assert abs(joined["drag"].value - 0.6) > 1e-3
    smooth = fit_trajectory(SHAFT, recorded(true, x[0], 0), ["drag"], x0=x[0])
    assert ["hold=True" in str(fit.table()) for fit in (joined, held, smooth)] == [True, False, False]


def test_starting_values_given_in_place_of_units_are_pointed_out():
    with pytest.warns(UserWarning, match="with_params"):
        fit_trajectory(SHAFT, recorded(SHAFT, np.zeros(4), 0), {"drag": 0.5}, x0=np.zeros(4))


@pytest.mark.parametrize(
    ("values", "cause"), [(np.zeros((2, 3)), r"shape \(2, 3\)"), ([0, np.nan, 0], "row 1 is nan")]
)
def test_a_record_names_what_is_wrong_with_a_signal(values, cause):
    with pytest.raises(ValueError, match=cause):
        Record([0, 1, 2], [Observed("level", values)])
