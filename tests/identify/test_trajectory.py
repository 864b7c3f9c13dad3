import re

import numpy as np
import pytest
from scipy.signal import lfilter

from lib.dynamics import BlowUpError, Model, NotConvergedWarning, simulate, solve
from lib.identify.experiments import Experiment, Multisine
from lib.identify.oracle import Oracle
from lib.identify.record import Record
from lib.identify.signals import Observed
from lib.identify.trajectory import fit_trajectory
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
    assert fit.unresolved == ("g", "length") and only.margin == np.inf


@pytest.mark.parametrize(
    "start, options, reason",
    [
        (20, {"max_evaluations": 2}, "out of evaluations"),
        (300, {"max_evaluations": 1000}, "far from the data"),
    ],
)
def test_failure_is_announced(start, options, reason):
    x0 = [0.3, -0.3, 0, 0]
    record = recorded(SHAFT.with_params(stiffness=23), x0, 1)
    with pytest.warns(NotConvergedWarning, match=reason):
        fit = fit_trajectory(
            SHAFT.with_params(stiffness=start), record, ["stiffness"], x0=x0, states=[1], **options
        )
    assert not fit.converged and "DID NOT CONVERGE" in str(fit) and fit["stiffness"].margin == np.inf


def test_bad_input_is_explained():
    record = recorded(SHAFT, np.zeros(4), 0)
    with pytest.raises(ValueError, match="Pass x0"):
        fit_trajectory(SHAFT, record, ["load"])
    with pytest.raises(ValueError, match="some of"):
        fit_trajectory(SHAFT, record, ["mass"], x0=np.zeros(4))
    with pytest.raises(BlowUpError, match="diverged"):
        fit_trajectory(SHAFT.with_params(stiffness=1e7), record, ["load"], x0=np.zeros(4))


def misses(fit, truth):
    """How many of its margins each estimate lies from the truth."""
    return [
        abs(e.value - sum(w * truth[name] for name, w in e.weights.items())) / e.margin for e in fit.estimates
    ]


TRUE = SHAFT.with_params(stiffness=23, load=0.45, drag=0.6)
TIME = np.linspace(0, 3, 151)
SWAY = simulate(TRUE, np.zeros(4), lambda t: np.sin(3 * t), 3).x(TIME)


def sensed(errors, states=(0, 1)):
    return Record(TIME, [Observed("angle", SWAY[:, states] + errors), Observed("torque", np.sin(3 * TIME))])


def fit_shaft(records, **options):
    return fit_trajectory(SHAFT, records, list(SHAFT.params), x0=np.zeros(4), **options)


@pytest.mark.parametrize("memory", [0, 0.9], ids=["white", "filtered"])
def test_a_poor_extra_sensor_does_no_harm(memory):
    rng, alone, extra = np.random.default_rng(0), [], []
    for _ in range(40):
        errors = rng.normal(size=(151, 3)) * [0.002, 0.002, 0.5]
        errors[:, 2] = lfilter([np.sqrt(1 - memory**2)], [1, -memory], errors[:, 2])
        alone.append(fit_shaft(sensed(errors[:, :2])))
        extra.append(fit_shaft(sensed(errors, (0, 1, 2))))
    before, after = (np.std([fit["drag"].value - 0.6 for fit in fits]) for fits in (alone, extra))
    assert after < 1.02 * before
    assert np.mean(np.less([misses(fit, TRUE.params) for fit in extra], 1)) > 0.88


def test_a_good_extra_sensor_and_a_poor_extra_record_count_for_what_they_are_worth():
    errors = np.random.default_rng(1).normal(size=(151, 5)) * [0.01, 0.01, 0.001, 0.3, 0.3]
    plain = fit_shaft(sensed(errors[:, :2]))["drag"]
    assert fit_shaft(sensed(errors[:, :3], (0, 1, 2)))["drag"].margin < plain.margin / 5
    both = fit_shaft([sensed(errors[:, :2]), sensed(errors[:, 3:])])["drag"]
    assert both.value == pytest.approx(plain.value, abs=plain.margin / 5)
    assert both.margin == pytest.approx(plain.margin, rel=0.1)


def test_the_table_does_not_pool_an_angles_error_with_a_speeds():
    rng = np.random.default_rng(3)
    fitted, held = (rng.normal(size=(151, 2)) * sizes for sizes in ([0.002, 0.3], [0.004, 0.1]))
    table = fit_shaft(sensed(fitted, (0, 2)), states=[0, 2]).table(sensed(held, (0, 2)).hold_out())
    rows = re.findall(r"RMS error of x\[(\d)\], \D+ (\S+)", table)
    assert [state for state, _ in rows] == ["0", "2", "0", "2"]
    noise = np.sqrt(np.mean(np.hstack([fitted, held]) ** 2, axis=0))
    assert [float(error) for _, error in rows] == pytest.approx(noise, rel=0.05)


@pytest.mark.parametrize("fault", ["coloured", "shared", "input", "start"])
def test_intervals_cover_under_other_noises(fault):
    rng, found = np.random.default_rng(2), []
    true = joint.model.with_params(gravity=1.9)
    t = np.linspace(0, 6, 301)
    torque = np.sin(3 * t) + 0.5 * np.cos(t)
    x = simulate(true, [0.8, 0], lambda t: np.sin(3 * t) + 0.5 * np.cos(t), 6).x(t)
    for _ in range(40):
        white = rng.normal(0, 0.005, (401, 2))
        signals, options = {"angle": x[:, 0] + white[100:, 0], "torque": torque}, {"x0": x[0]}
        if fault == "coloured":
            signals["angle"] = x[:, 0] + lfilter([0.4], [1, -0.9], white[:, 0])[100:]
        elif fault == "shared":
            signals["angle"] = x + white[100:, :1] + 0.2 * white[100:]
        elif fault == "input":
            signals |= {"angle": x[:, 0] + 0.1 * white[100:, 0], "torque": torque + 10 * white[100:, 1]}
        else:
            signals["velocity"], options = x[:, 1] + 10 * white[100:, 1], {}
        record = Record(t, [Observed(*signal) for signal in signals.items()])
        fit = fit_trajectory(joint.model, record, joint.UNITS, **options)
        found.append([abs(fit[name].value - value) / fit[name].margin for name, value in true.params.items()])
    assert np.mean(np.less(found, 1)) > 0.87
    assert np.median(found) > 0.1  # Not by being wide: exact intervals would give 0.34.


def stepped(times, levels, noise=0.0, seed=0):
    t = np.linspace(0, 3, 61)

    def torque(time):
        return np.asarray(levels)[np.searchsorted(times, time, side="right")]

    x = simulate(TRUE, np.zeros(4), torque, 3, breakpoints=times).x(t)[:, :2]
    x += np.random.default_rng(seed).normal(0, noise, x.shape)
    return Record(t, [Observed("angle", x), Observed("torque", torque(t))])


SAMPLES = np.linspace(0, 3, 61)[1:-1]
STEPS = {
    "at a sample": ([1.0], [1, -0.5]),
    "just after one": ([1.0 + 1e-9], [1, -0.5]),
    "between samples": ([0.52, 1.235, 2.01], [0, 1, -1, 0.5]),
    "random bits": (SAMPLES[2::3], np.random.default_rng(0).choice([-1.0, 1.0], 20)),
    "a new level at each sample": (SAMPLES, np.random.default_rng(0).normal(size=60)),
    "a held sine": (SAMPLES, np.sin(0.15 * np.arange(60))),
}


@pytest.mark.parametrize("name", STEPS)
def test_a_stepped_input_needs_no_option(name):
    assert max(misses(fit_shaft(stepped(*STEPS[name], noise=5e-4)), TRUE.params)) < 1.3
    fit = fit_shaft(stepped(*STEPS[name]))
    assert dict(fit.model.params) == pytest.approx(dict(TRUE.params), rel=0.003)
    assert fit.score(stepped(*STEPS[name]).hold_out()).values < (0.02 if name == "between samples" else 5e-4)


def out_of_step(seed, noise):
    rng = np.random.default_rng(seed)
    return stepped(
        SAMPLES[2:-2:4] + rng.uniform(0, 0.05, 14),
        rng.choice([0.5, 1], 15) * (-1) ** np.arange(15),
        noise,
        seed,
    )


def test_many_jumps_that_are_out_of_step_are_each_timed():
    fit = fit_shaft(out_of_step(0, 0))
    assert dict(fit.model.params) == pytest.approx(dict(TRUE.params), rel=0.005)


def test_jumps_too_many_to_time_widen_the_margins(monkeypatch):
    monkeypatch.setattr("lib.identify.trajectory._MOST_TIMINGS", 8)
    found = [misses(fit_shaft(out_of_step(seed, 5e-4)), TRUE.params) for seed in range(8)]
    assert np.mean(np.less(found, 1)) > 0.85


@pytest.mark.parametrize("hold", [False, True])
def test_a_held_step_without_noise_is_exact(hold):
    fit = fit_shaft(stepped(*STEPS["at a sample"]), hold=hold)
    assert [e.value for e in fit.estimates] == pytest.approx([23, 0.45, 0.6], rel=1e-5)


def test_a_step_too_long_for_the_model_is_shortened():
    x0 = [0.3, -0.3, 0, 0]
    record = recorded(SHAFT.with_params(stiffness=400), x0, 1)
    fit = fit_trajectory(SHAFT.with_params(stiffness=399), record, ["stiffness"], x0=x0, states=[1])
    assert fit.converged and fit["stiffness"].value == pytest.approx(400, rel=1e-6)


def test_a_step_that_stays_too_long_is_announced():
    t = np.linspace(0, 3, 8)
    buzz = Model(lambda x, u, t, rate=9.0: np.array([np.cos(360 * t) * rate - 0.1 * x[0]]), nx=1)
    record = Record(t, [Observed("angle", simulate(buzz, [0], None, 3).x(t))])
    with pytest.warns(NotConvergedWarning, match="Raise substeps"):
        fit_trajectory(buzz, record, ["rate"], x0=[0], substeps=1)


def furuta(x, u, t, m1=0.3, l1=0.15, J1=0.02, L1=0.28, m2=0.1, l2=0.15, J2=0.002, b1=0.01, b2=0.001, g=9.81):
    s, c, pendulum_inertia = np.sin(x[1]), np.cos(x[1]), J2 + m2 * l2**2
    arm_inertia, coupling = J1 + m1 * l1**2 + m2 * L1**2, m2 * L1 * l2
    M = np.array([[arm_inertia + pendulum_inertia * s**2, coupling * c], [coupling * c, pendulum_inertia]])
    on_arm = u[0] - b1 * x[2] + coupling * s * x[3] ** 2 - 2 * pendulum_inertia * s * c * x[2] * x[3]
    on_pendulum = pendulum_inertia * s * c * x[2] ** 2 - b2 * x[3] - g * m2 * l2 * s
    return np.concatenate([x[2:], solve(M, np.array([on_arm, on_pendulum]))])


@pytest.mark.parametrize("seed", range(3))
def test_nonlinear_combinations_get_no_interval_and_the_rest_keep_theirs(seed):
    rng, model = np.random.default_rng(seed), Model(furuta, nx=4, nu=1)
    true = model.with_params(**{name: value * rng.uniform(0.9, 1.1) for name, value in model.params.items()})

    def drive(t):
        return 0.15 * np.sin(4 * t) + 0.1 * np.sin(9 * t)

    angles = simulate(true, np.zeros(4), drive, 3).x(TIME)[:, :2] + rng.normal(0, 0.002, (151, 2))
    record = Record(TIME, [Observed("angle", angles), Observed("torque", drive(TIME))])
    fit = fit_trajectory(model, record, list(model.params), x0=np.zeros(4))
    assert fit.converged and max(misses(fit, true.params)) < 1.5
    assert [e.name for e in fit.estimates if e.margin < np.inf] == ["b1", "b2"]
    assert "nonlinear function" in " ".join(fit.warnings) and "unknown" in fit.table()

    spare = re.search(r"measure (.*) and leave", " ".join(fit.warnings))[1].split(", ")
    measured = model.with_params(**{name: true.params[name] for name in spare})
    again = fit_trajectory(
        measured, record, [name for name in model.params if name not in spare], x0=np.zeros(4)
    )
    assert min(misses(again, true.params)) > 0 and max(misses(again, true.params)) < 1.5


def geared_furuta(
    x, u, t, m1=0.3, m2=0.075, l1=0.15, l2=0.148, L1=0.278, J1=0.0248, J2=0.00386, b1=0.01, b2=0.002, k=1.0
):
    s, c = np.sin(x[1]), np.cos(x[1])
    A, B = J2 + m2 * l2**2, m2 * L1 * l2
    M = np.array([[J1 + m1 * l1**2 + m2 * L1**2 + A * s**2, B * c], [B * c, A]])
    arm = k * u[0] - b1 * x[2] + B * s * x[3] ** 2 - 2 * A * s * c * x[2] * x[3]
    pole = -b2 * x[3] + A * s * c * x[2] ** 2 - 9.81 * m2 * l2 * s
    return np.concatenate([x[2:], solve(M, np.array([arm, pole]))])


@pytest.mark.parametrize("seed", range(4))
def test_a_combination_gets_no_interval_because_its_bends_cancel_along_one_way(seed):
    rng, model = np.random.default_rng(seed), Model(geared_furuta, nx=4, nu=1)
    true = model.with_params(
        **{name: value * rng.uniform(0.85, 1.15) for name, value in model.params.items()}
    )

    def drive(t):
        return 0.1 * np.sin(3 * t) + 0.1 * np.sin(7 * t)

    angles = simulate(true, np.zeros(4), drive, 3).x(TIME)[:, :2] + rng.normal(0, 0.002, (151, 2))
    record = Record(TIME, [Observed("angle", angles), Observed("torque", drive(TIME))])
    fit = fit_trajectory(model, record, list(model.params), x0=np.zeros(4))
    # With the gain unknown, the motion gives only ratios of inertias, and L1 is the one parameter that is a ratio.
    assert [e.name for e in fit.estimates if e.margin < np.inf] == ["L1"]


def test_a_linear_combination_keeps_its_interval():
    def loaded(x, u, t, own=0.5, extra=0.2, drag=0.3):
        return np.array([x[1], (u[0] - drag * x[1] - np.sin(x[0])) / (own + 4 * extra)])

    model = Model(loaded, nx=2, nu=1)
    true = model.with_params(own=0.9, extra=0.15)
    angle = recorded(true, [0, 0], 0)["angle"].values + np.random.default_rng(0).normal(0, 0.002, 151)
    record = Record(TIME, [Observed("angle", angle), Observed("torque", np.sin(3 * TIME))])
    fit = fit_trajectory(model, record, list(model.params), x0=[0, 0])
    assert fit.estimates[0].weights == pytest.approx({"own": 1, "extra": 4})
    assert fit.estimates[0].margin < 0.02 and max(misses(fit, true.params)) < 1.5


def test_starting_values_given_in_place_of_units_are_pointed_out():
    with pytest.warns(UserWarning, match="with_params"):
        fit_trajectory(SHAFT, recorded(SHAFT, np.zeros(4), 0), {"drag": 0.5}, x0=np.zeros(4))


@pytest.mark.parametrize(
    ("values", "cause"), [(np.zeros((2, 3)), r"shape \(2, 3\)"), ([0, np.nan, 0], "row 1 is nan")]
)
def test_a_record_names_what_is_wrong_with_a_signal(values, cause):
    with pytest.raises(ValueError, match=cause):
        Record([0, 1, 2], [Observed("level", values)])
