from decimal import Decimal

import numpy as np
import pytest
from scipy.signal import butter, lfilter, sosfiltfilt

from lib.identify.experiments import Chirp, Experiment, Multisine, Sine
from lib.identify.oracle import Contact, Oracle
from lib.identify.record import Record, of_joint
from lib.identify.results import NotIdentifiedError, rms
from lib.identify.signals import Observed
from lib.identify.student import Student
from lib.identify.terms import Term, spring
from lib.systems import joint, leg

TRUTH = {"gravity": 1.9, "inertia": 0.95, "viscous": 0.2}
STUDENT = Student(joint, list(TRUTH))
RICH, SMALL = Multisine([0.8, 0.2], [0.7, 4.0]), Sine(0.45, 1.3)
STRIDE = [Multisine([0.25, 0.08], [1.3, 4.1], 0.45), Multisine([0.3, 0.1], [1.9, 5.3], -0.8)]


def observe(motion, system=joint, torque="delivered", **hidden):
    return Oracle(system, **hidden).run(Experiment(motion, torque=torque, contact_force=True)).record


def test_residual_is_model_minus_reference():
    record = observe(RICH, gravity=1.9)
    residual = Student(joint, known=joint.model.params).residual(record)
    np.testing.assert_allclose(residual.values, -0.5 * np.sin(record["angle"].values), atol=1e-12)


@pytest.mark.parametrize(
    "system, motion, surface", [(joint, RICH, Contact(0.6, 8)), (leg, STRIDE, Contact(0.84, 2000))]
)
def test_effects_are_recovered_exactly_without_noise(system, motion, surface):
    record = observe(motion, system, payload=0.3, coulomb=0.15, contact=surface)
    for term, expected in [("contact", 1), (spring(system, surface.position), surface.stiffness)]:
        fit = Student(system, ["payload", "coulomb", term], known=system.model.params).fit(record)
        assert [e.value for e in fit.estimates] == pytest.approx([0.3, 0.15, expected], rel=1e-9)


def test_delay_shows_in_the_command_alone():
    student = Student(joint, ["delay"], known=joint.model.params)
    late = student.fit(observe(RICH, torque="commanded", delay=0.017, torque_noise=0.01))["delay"]
    assert (late.value, late.unit) == (pytest.approx(0.017, rel=0.02), "s")
    with pytest.raises(NotIdentifiedError, match="say nothing of delay"):
        student.fit(observe(RICH, delay=0.017))["delay"]


def test_fit_agrees_with_the_normal_equations():
    record = observe(RICH, torque_noise=0.05, **TRUTH)
    q, v, a, torque = (record[name].values for name in ("angle", "velocity", "acceleration", "torque"))
    Y = np.column_stack([np.sin(q), a, v, np.ones_like(q)])
    theta = np.linalg.solve(Y.T @ Y, Y.T @ torque)
    spread = np.sqrt(np.sum((Y @ theta - torque) ** 2) / (len(q) - 4) * np.diag(np.linalg.inv(Y.T @ Y)))
    fit = Student(joint, [*TRUTH, Term("offset", "N·m", lambda r: np.ones(len(r.time)))]).fit(record)
    np.testing.assert_allclose([e.value for e in fit.estimates], theta, rtol=1e-8)
    np.testing.assert_allclose([e.margin for e in fit.estimates], 1.964 * spread, rtol=1e-3)
    variance = np.sum((Y @ theta - torque) ** 2) / (len(q) - 4)
    np.testing.assert_allclose(fit.covariance, variance * np.linalg.inv(Y.T @ Y), rtol=1e-3)
    assert fit.condition == pytest.approx(np.linalg.cond(Y / np.linalg.norm(Y, axis=0)))
    assert fit.error.values == pytest.approx(rms(Y @ theta - torque))


@pytest.mark.parametrize("motion, count", [(RICH, 3), (SMALL, 2)])
def test_intervals_cover_the_truth_95_times_in_100(motion, count):
    hits = []
    for seed in range(600):
        record = Oracle(joint, torque_noise=0.05, seed=seed, **TRUTH).run(Experiment(motion, 4)).record
        estimates = STUDENT.fit(record).estimates
        truths = [sum(w * TRUTH[name] for name, w in e.weights.items()) for e in estimates]
        hits.append([abs(e.value - true) <= e.margin for e, true in zip(estimates, truths, strict=True)])
    assert np.mean(hits, axis=0) == pytest.approx([0.95] * count, abs=0.027)  # Three standard errors.


@pytest.mark.parametrize("sensors", [{}, {"torque_noise": 0.01}, {"encoder_noise": 3e-4}])
@pytest.mark.parametrize("w", [1.3, 3.0])
def test_small_sinusoid_gives_only_the_combination(w, sensors):
    fit = STUDENT.fit(observe(Sine(0.2, w), **TRUTH, **sensors))
    combination = fit.estimates[0]
    assert combination.weights == pytest.approx({"gravity": 1, "inertia": -(w**2)}, rel=0.015)
    assert combination.value == pytest.approx(1.9 - 0.95 * w**2, abs=0.015 * w**2)
    assert fit.unresolved == ("gravity", "inertia")
    with pytest.raises(NotIdentifiedError, match="only gravity − "):
        fit["inertia"]


def with_motion(record, q, v, a):
    motion = [Observed("angle", q), Observed("velocity", v), Observed("acceleration", a)]
    return Record(record.time, [*motion, record["torque"]])


def noisy(kind, seed):
    if kind in ("window", "fast", "counts"):
        motion = Multisine([0.5, 0.05], [1.5, 18]) if kind == "fast" else RICH
        encoder = {"encoder_step": 6e-3} if kind == "counts" else {"encoder_noise": 4e-3}
        return observe(motion, torque_noise=0.02, seed=seed, **encoder, **TRUTH)
    record, rng = observe(RICH, torque_noise=0.02, seed=seed, **TRUTH), np.random.default_rng(seed)
    q, v, a = (record[name].values for name in ("angle", "velocity", "acceleration"))
    if kind == "accelerometer":
        return with_motion(record, q, v, a + rng.normal(0, 1, len(q)))
    q = q + rng.normal(0, 1e-2 if kind == "smoothed, loud" else 2e-3, len(q))
    if kind in ("smoothed", "smoothed, loud"):
        q = sosfiltfilt(butter(4, 10, fs=100, output="sos"), q)
    v = np.gradient(q, record.time)
    return with_motion(record, q, v, np.gradient(v, record.time))


@pytest.mark.parametrize(
    "kind", ["window", "fast", "counts", "accelerometer", "differences", "smoothed", "smoothed, loud"]
)
def test_noise_on_the_motion_does_not_shrink_the_inertia(kind):
    fits = [STUDENT.fit(noisy(kind, seed)) for seed in range(20)]
    errors = np.array([[fit[name].value - true for name, true in TRUTH.items()] for fit in fits])
    margins = np.array([[fit[name].margin for name in TRUTH] for fit in fits])
    assert abs(errors[:, 1].mean()) < 0.01 * TRUTH["inertia"]
    assert np.mean(np.abs(errors) < margins) > 0.86
    assert np.median(margins[:, 1]) < 0.05 * TRUTH["inertia"]


def test_least_squares_when_asked_for_shrinks_by_the_derived_factor_and_says_so():
    record = observe(RICH, gravity=0, viscous=0)
    q, v, a = (record[name].values for name in ("angle", "velocity", "acceleration"))
    record = with_motion(record, q, v, a + np.random.default_rng(0).normal(0, 1, len(a)))
    fit = Student(joint, ["inertia"]).fit(record, method="ls")
    assert fit["inertia"].value == pytest.approx(0.8 * np.mean(a**2) / (np.mean(a**2) + 1), rel=0.03)
    assert "disagree about inertia" in " ".join(fit.warnings)


@pytest.mark.parametrize("taps", [([1], [1, -0.9]), (np.ones(9), [1])], ids=["drifting", "smoothed"])
def test_intervals_cover_under_coloured_torque_noise(taps):
    clean, rng, hits = observe(RICH, **TRUTH), np.random.default_rng(0), []
    for _ in range(150):
        torque = clean["torque"].values + lfilter(*taps, rng.normal(0, 0.01, 801))[200:]
        fit = STUDENT.fit(Record(clean.time, [*clean.signals[:3], Observed("torque", torque)]))
        hits.append([abs(fit[name].value - true) < fit[name].margin for name, true in TRUTH.items()])
    assert np.mean(hits, axis=0) == pytest.approx([0.95] * 3, abs=0.045)


def test_intervals_cover_when_records_differ_in_noise():
    hits = []
    for seed in range(150):
        records = [
            observe(m, torque_noise=s, seed=seed, **TRUTH) for m, s in [(RICH, 0.2), (Sine(0.1, 1), 0.01)]
        ]
        fit = STUDENT.fit(records)
        hits.append([abs(fit[name].value - true) < fit[name].margin for name, true in TRUTH.items()])
    assert np.mean(hits, axis=0) == pytest.approx([0.95] * 3, abs=0.045)


def test_leg_has_one_base_parameter_fewer_than_link_parameters():
    fit = Student(leg, list(leg.UNITS)).fit(observe(STRIDE, leg, thigh_inertia=0.5))
    first, second = fit.estimates[:2]
    assert first.weights == pytest.approx({"thigh_inertia": 1, "shank_mass": 0.45**2})
    assert second.weights == pytest.approx({"thigh_moment": 1, "shank_mass": 0.45})
    assert first.value == pytest.approx(0.5 + 2.5 * 0.45**2)
    assert len(fit.estimates) == 6 and fit.condition == np.inf
    assert max(map(len, str(fit).splitlines())) <= 70


def test_held_out_error_tells_a_supported_fit_from_an_unsupported_one():
    test = observe(Chirp(0.4, 1, 5, 0.5), torque_noise=0.02).hold_out()
    rich, small = (STUDENT.fit(observe(motion, torque_noise=0.02)) for motion in (RICH, SMALL))
    assert rich.score(test).values == pytest.approx(0.02, rel=0.1)
    assert rich.supports(test) and not small.supports(test)
    assert small.supports(observe(Sine(0.45, 1.3, phase=1)))
    assert "leaves out inertia" in " ".join(small.table(test).split())
    assert "RMS error, held out" in rich.table(test) and "kg·m²" in rich.table()


def test_table_says_what_is_amiss():
    clean = str(STUDENT.fit(observe(RICH, torque_noise=0.02)))
    assert "pattern" not in clean and "noise" not in clean
    assert "pattern" in str(STUDENT.fit(observe(RICH, torque_noise=0.02, coulomb=0.2)))
    assert "do not allow" in STUDENT.fit(observe(RICH, coulomb=0.2), resolution=0).warnings[0]
    assert "say nothing of inertia, viscous" in str(STUDENT.fit(observe(Sine(posture=0.7))))


@pytest.mark.parametrize("noise", [1e-4, 0.02, 3])
def test_table_gives_a_value_and_its_margin_to_the_same_place(noise):
    for _, value, margin, _ in STUDENT.fit(observe(RICH, torque_noise=noise)).parameter_rows()[1:]:
        assert Decimal(value).as_tuple().exponent == Decimal(margin).as_tuple().exponent
        assert len(Decimal(margin).as_tuple().digits) == 2


def test_coupling_and_delay_agree_on_the_designed_motion_only():
    def correlation(motion):
        records = [
            observe(motion, leg, "commanded", **fault) for fault in ({"coupling": 0.03}, {"delay": 0.02})
        ]
        knee = [of_joint(Student(leg, known=leg.model.params).residual(r), 1).values for r in records]
        assert rms(knee[0]) == pytest.approx(rms(knee[1]), rel=0.25)
        return np.corrcoef(knee)[0, 1]

    assert correlation([Sine(0.15, 3), Sine(0.214, 3, phase=1.643)]) > 0.95
    assert abs(correlation([Sine(0.4, 2), Sine()])) < 0.2


@pytest.mark.parametrize(
    "attempt, message",
    [
        (lambda: Student(joint, ["friction"]), "Choose from"),
        (lambda: Student(joint, ["inertia", "inertia"]), "twice"),
        (lambda: STUDENT.fit([]), "empty"),
        (lambda: STUDENT.fit(observe(RICH), method="tls"), "no method"),
        (lambda: STUDENT.fit(observe(STRIDE, leg)), "another system"),
        (lambda: STUDENT.predict(observe(RICH), inertia=1), "value for each"),
    ],
)
def test_bad_input_is_explained(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()
