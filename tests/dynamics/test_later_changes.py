"""A motion is fixed once it is computed, and a model never goes on in silence with a value that has changed."""

import functools
import sys
import types

import numpy as np
import pytest

from lib.dynamics import Model, ShapeError, StaleModelError, closed_loop, explicit_step, simulate
from lib.sensitivity import cost, first_variation, interaction, perturb, second_variation

DECAY = Model(lambda x, u, t: -u * x, nx=1, nu=1)


def run(source, **names):
    """Run `source` as a notebook would, and return its globals."""
    names |= {"__name__": "__main__", "np": np, "functools": functools, "types": types, "Model": Model}
    exec(source, names)
    return names


def test_inputs_made_in_a_loop_keep_their_own_values():
    runs = [simulate(DECAY, [1], lambda t: a, 1) for a in (1, 2, 3)]  # noqa: B023
    slopes = [first_variation(motion, initial=[1]).final[0] for motion in runs]
    np.testing.assert_allclose(slopes, np.exp([-1, -2, -3]), rtol=1e-8)


# Each defines value(t) = 2, and then makes it 5.
CHANGES = [
    ("a = 2\ndef value(t): return a", "a = 5"),
    ("a = np.array([1.0, 2.0])\ndef value(t): return a[1]", "a[1] = 5"),
    ("p = {'a': [2]}\ndef value(t): return p['a'][0]", "p['a'][0] = 5"),
    ("a = 2\ndef inner(): return a\ndef value(t): return sum(inner() for _ in [t])", "a = 5"),
    ("def inner(): return 2\ndef value(t): return inner()", "def inner(): return 5"),
    ("p = types.SimpleNamespace(a=2)\nvalue = lambda t: p.a", "p.a = 5"),
    ("class C:\n def at(self, t): return self.a\nc = C(); c.a = 2; value = c.at", "c.a = 5"),
    ("class C:\n def __call__(self, t): return self.a\nvalue = C(); value.a = 2", "value.a = 5"),
    ("a = [2]\nvalue = functools.partial(lambda a, t: a[0], a)", "a[0] = 5"),
    ("a = [2]\ndef value(t, a=a): return a[0]", "a[0] = 5"),
]


@pytest.mark.parametrize(("before", "change"), CHANGES)
def test_a_motion_and_a_variation_keep_their_inputs(before, change):
    names = run(before)
    motion, still = simulate(DECAY, [1], names["value"], 1), simulate(DECAY, [1], None, 1)
    eta, moved = first_variation(still, names["value"]), perturb(still, 1, names["value"])
    both = interaction(still, 1, names["value"], names["value"]).x11
    exec(change, names)
    assert names["value"](0.5) == 5
    assert cost(motion, running=lambda x, u, t: u[0] ** 2) == pytest.approx(4)
    assert (motion.u(0.5), moved.u(0.5), both.u(0.5)) == (2, 2, 4)
    assert second_variation(eta).final[0] == pytest.approx(4)  # x = exp(−2εt)


def test_an_input_that_cannot_be_copied_is_refused_once_it_changes(monkeypatch):
    monkeypatch.setattr(sys, "gain", 2, raising=False)
    motion = simulate(DECAY, [1], lambda t: sys.gain * (0.7 < t < 0.8), 1)
    sys.gain = 5
    with pytest.raises(ValueError, match="no longer gives"):
        first_variation(motion, initial=[1])


def test_an_input_may_keep_a_log_but_not_be_random():
    log, rng = [], np.random.default_rng(0)
    simulate(DECAY, [1], lambda t: log.append(t) or 1, 1)
    assert len(log) > 100
    with pytest.raises(ValueError, match="two different values"):
        simulate(DECAY, [1], lambda t: rng.normal(), 1)


def test_a_ragged_input_is_named():
    with pytest.raises(ShapeError, match="input u mixes numbers and arrays"):
        simulate(DECAY, [1], lambda t: np.array([1, np.ones(1)]), 1)


SPLINE = "from scipy.interpolate import PPoly\np = PPoly([[2.0]], [0, 1])\ndef value(t): return p.c[0, 0]"


@pytest.mark.parametrize(("before", "change"), [*CHANGES, (SPLINE, "p.c[0, 0] = 5")])
def test_a_model_whose_global_changed_is_refused_and_its_motions_stand(before, change):
    names = run(f"{before}\nmodel = Model(lambda x, u, t: u - value(0) * x, 1, 1)")
    model = names["model"]
    motion, step = simulate(model, [1], None, 1), explicit_step(model, 0.1)
    loop = closed_loop(model, lambda x, u, t: u)
    exec(change, names)
    for use in (model, model.jacobians, step, loop, lambda x: simulate(model.with_params(), x, None, 1)):
        with pytest.raises(StaleModelError, match="build the model again"):
            use([1])
    assert first_variation(motion, initial=[1]).final[0] == pytest.approx(np.exp(-2))
    assert Model(model.function, 1, 1)([1]) == -5


def test_the_refusal_names_the_variable_and_ends_when_it_is_restored():
    names = run("stiffness, mass = 2, 1\nmodel = Model(lambda x, u, t: -stiffness / mass * x, 1)")
    names["stiffness"] = "something else"
    with pytest.raises(StaleModelError, match="reads 'stiffness', which"):
        names["model"]([1])
    names["stiffness"] = 2.0
    assert names["model"]([1]) == -2


def test_a_change_that_makes_no_difference_is_let_through():
    names = run("p = {'k': 2, 'other': 0}\nmodel = Model(lambda x, u, t: -p['k'] * x, 1)\np['other'] = 1")
    assert names["model"]([1]) == -2


def test_models_built_in_a_loop_keep_their_own_values():
    names = run("models = []\nfor k in (1, 2, 3): models.append(Model(lambda x, u, t: -k * x, 1))")
    assert [model([1])[0] for model in names["models"]] == [-1, -2, -3]


def test_building_a_twin_does_not_hide_a_later_change():
    names = run("k = 1\ndef f(x, u, t): return -k * x\nfirst, second = Model(f, 1), Model(f, 1)\nk = 2")
    with pytest.raises(StaleModelError):
        names["first"]([1])
