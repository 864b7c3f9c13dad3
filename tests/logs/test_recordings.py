"""The table in docs/validation.md. The recordings are public, and are not part of this repository."""

import os
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

from lib.logs import fit_logs, read_log

FOLDER = os.environ.get("TANGENTS_RECORDINGS")
pytestmark = pytest.mark.skipif(
    not FOLDER, reason="TANGENTS_RECORDINGS does not point to the recordings; see docs/validation.md"
)


@pytest.fixture(scope="module")
def runs():
    return [read_log(Path(FOLDER, "double-pendulum", f"trajectory_0{i}.csv"), joints=2) for i in range(7)]


@pytest.fixture(scope="module")
def lab():
    p = yaml.safe_load(Path(FOLDER, "double-pendulum", "model_parameters.yml").read_text(encoding="utf-8"))
    return {
        "inertia_1": p["I1"] + p["m2"] * p["l1"] ** 2,
        "inertia_2": p["I2"],
        "rotor_inertia": p["Ir"],
        "moment_1": p["m1"] * p["r1"] + p["m2"] * p["l1"],
        "moment_2": p["m2"] * p["r2"],
    }


def fit(runs, **options):
    return fit_logs(runs[:5], "two-link", link_length=0.2, gear_ratio=6, **options)


@pytest.mark.parametrize("cutoff", [None, 5, 7, 10, 15, 20])
def test_base_parameters_are_within_a_tenth_of_the_labs(runs, lab, cutoff):
    result = fit(runs, cutoff=cutoff)
    assert {name: result[name].value for name in lab} == pytest.approx(lab, rel=0.1)


def test_least_squares_at_20_hz_is_three_quarters_low(runs, lab):
    result = fit(runs, cutoff=20, method="ls")
    for name in ("inertia_1", "inertia_2", "moment_1", "moment_2"):
        assert result[name].value / lab[name] == pytest.approx(0.25, abs=0.05)


@pytest.mark.parametrize("factor", [5, 1 / 5])
def test_slowed_recordings_give_the_equivalent_fit(runs, lab, factor):
    # With the length scaled as well, gravity and inertia keep their balance and only the units change.
    slowed = [replace(run, time=run.time * factor) for run in runs[:5]]
    before, after = fit(runs), fit_logs(slowed, "two-link", link_length=0.2 * factor**2, gear_ratio=6)
    for name in lab:
        assert after[name].value == pytest.approx(
            before[name].value * (factor**2 if "inertia" in name else 1), rel=1e-3
        )


def test_the_model_explains_little_of_joint_2_on_the_held_out_runs(runs):
    (warning,) = [text for text in fit(runs, validate=runs[5:]).warnings if "explains little" in text]
    assert "joint 2 on the held-out data" in warning
