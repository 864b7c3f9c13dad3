import gc
import subprocess
import sys

import numpy as np
import pytest

import lib.identify
from lib.identify import oracle as oracle_module
from lib.identify.experiments import Experiment, Multisine
from lib.identify.oracle import Contact, Oracle
from lib.identify.record import Record, SeparationError, of_joint
from lib.identify.signals import Diagnostic, HeldOut, Illustrative, Observed
from lib.identify.student import Student, fit_trajectory
from lib.systems import joint

HIDDEN = {"inertia": 0.913, "gravity": 1.773, "delay": 0.0123, "encoder_noise": 1e-4, "torque_noise": 0.011}
ORACLE = Oracle(joint, contact=Contact(0.75, 1.3), seed=4242, **HIDDEN)
EXPERIMENT = Experiment(Multisine([0.6, 0.2], [1, 4]), 3)
RUN = ORACLE.run(EXPERIMENT)
STUDENT = Student(joint, list(joint.UNITS))
FITS = pytest.mark.parametrize("fit", [STUDENT.fit, lambda r: fit_trajectory(joint.model, r, joint.UNITS)])


def reachable(root):
    """Everything an object holds, stopping at classes. NumPy hides an array's base from the collector."""
    seen, waiting = {}, [root]
    while waiting:
        item = waiting.pop()
        if id(item) not in seen and not isinstance(item, type):
            seen[id(item)] = item
            waiting += [item.base] if isinstance(item, np.ndarray) else gc.get_referents(item)
    return list(seen.values())


def test_nothing_hidden_can_be_reached_from_a_record():
    found = reachable(RUN.record)
    plain = {Record, Observed, np.ndarray, tuple, dict, bytes, str, bool, float}
    assert {type(item) for item in found} <= plain
    assert [item for item in found if type(item) is float] == [EXPERIMENT.window]
    arrays = [item for item in found if isinstance(item, np.ndarray)]
    secret = [*HIDDEN.values(), *(x for s in RUN.diagnostics.values() for x in s.values if x)]
    assert arrays and not any(np.isin(array, secret).any() for array in arrays)
    assert Diagnostic in map(type, reachable(RUN))  # The walk does find what is there.


def test_record_sheds_whatever_was_attached_to_its_signals():
    signal = Observed("angle", [0, 1])
    object.__setattr__(signal, "source", HIDDEN)
    assert not any(item is HIDDEN for item in reachable(Record([0, 1], [signal])))


def test_record_is_immutable():
    with pytest.raises(AttributeError):
        RUN.record.signals = ()
    for array in (RUN.record.time, RUN.record["torque"].values, RUN.record.rows("angle")):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.flags.writeable = True


def test_importing_the_student_does_not_import_the_oracle():
    code = "import sys; from lib.identify import Record, Student, fit_trajectory; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "lib.identify.student" in loaded.split()
    assert not {"lib.identify.oracle", "lib.identify.mystery", "matplotlib"} & set(loaded.split())


def test_the_package_exports_its_names():
    assert all(getattr(lib.identify, name).__name__ == name for name in lib.identify.__all__)
    assert lib.identify.Oracle is Oracle and not hasattr(lib.identify, "Orakel")


@FITS
@pytest.mark.parametrize(
    "offered", [RUN, RUN.terms, RUN.terms["gravity"], [RUN.record, RUN.terms["gravity"]]]
)
def test_fits_refuse_diagnostics_and_explain(fit, offered):
    with pytest.raises(SeparationError, match=r"diagnostic.*no sensor recorded"):
        fit(offered)


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: Record(RUN.record.time, [RUN.record["angle"], RUN.diagnostics["delivered"]]),
        lambda: Record([0, 1], [Illustrative("torque", [0, 1])]),
        lambda: Student(joint, ["viscous"], known=ORACLE.truth),
        lambda: Student(joint, [RUN.terms["contact"]]),
        lambda: fit_trajectory(joint.model, RUN.record, ["inertia"], x0=RUN.diagnostics["angle"]),
    ],
)
def test_diagnostics_have_no_side_door(attempt):
    with pytest.raises(SeparationError, match="observed"):
        attempt()


@FITS
def test_held_out_is_refused_until_relabelled(fit):
    held = RUN.record.hold_out()
    for offered in (held, [RUN.record, held]):
        with pytest.raises(SeparationError, match="relabel_as_observed"):
            fit(offered)
    result = fit(held.relabel_as_observed())
    assert result.estimates == fit(RUN.record).estimates
    assert {type(result.score(held)), type(of_joint(result.residual(held), 0))} == {HeldOut}
    assert {type(result.error), type(result.residual(RUN.record))} == {Observed}
    with pytest.raises(SeparationError, match="hold_out"):
        result.score(RUN.record)
    with pytest.raises(TypeError, match="all Observed, or all HeldOut"):
        Record(held.time, [held["angle"], RUN.record["torque"]])


def outcome(fit, record):
    result = fit(record)
    return result.estimates, result.covariance.tobytes(), result.predict(record).values.tobytes()


COARSE = {**HIDDEN, "encoder_noise": 0.0, "encoder_step": 1e-3}


@FITS
def test_what_no_sensor_sees_changes_no_bit_of_a_fit(fit, monkeypatch):
    """The truth is spoiled where it is made, before the record is built from it."""
    honest, track = Oracle(joint, **COARSE).run(EXPERIMENT), oracle_module.track

    def spoiled_track(*arguments):
        true, rng = track(*arguments), np.random.default_rng(0)
        # The encoder reads the same anywhere within a count. Only it and the delivered torque are observed.
        angle = 1e-3 * (np.round(true["angle"] / 1e-3) + rng.uniform(-0.4, 0.4, true["angle"].shape))
        rubbish = {name: rng.normal(size=rows.shape) for name, rows in true.items()}
        return rubbish | {"angle": angle, "delivered": true["delivered"]}

    monkeypatch.setattr(oracle_module, "track", spoiled_track)
    spoiled = Oracle(joint, **COARSE).run(EXPERIMENT)
    same = [
        name
        for name, s in honest.diagnostics.items()
        if np.array_equal(s.values, spoiled.diagnostics[name].values)
    ]
    assert same == ["delivered"]
    assert outcome(fit, spoiled.record) == outcome(fit, honest.record)


@FITS
def test_a_fit_needs_nothing_but_the_numbers_in_its_record(fit):
    """Another machine runs in between, so that anything that an Oracle left behind would be the wrong one's."""
    record = ORACLE.run(EXPERIMENT).record
    first = outcome(fit, record)
    Oracle(joint, inertia=0.6, gravity=1.1, viscous=0.4, encoder_noise=1e-3).run(EXPERIMENT)
    signals = [Observed(s.name, s.values.tolist(), s.unit) for s in record.signals]
    assert outcome(fit, Record(record.time.tolist(), signals, record.commanded, record.window)) == first
